"""On Validate: the leaderboard, and how many runs an accuracy needs."""

from collections.abc import Sequence
from functools import partial
from statistics import geometric_mean

from dash import Dash, Input, dcc, html
from dash.development.base_component import Component

from explorer.analysis import leaderboard
from explorer.analysis.leaderboard import Entry
from explorer.errors import ExplorerError
from explorer.figures import labels, learning, style
from explorer.study.description import Description, Quantity
from explorer.surrogates.kinds import DEFAULT_KIND
from explorer.surrogates.learning import MOST_GROWTH, runs_needed
from explorer.surrogates.scoring import Scores, headline_metric
from explorer.web import components as ui
from explorer.web.page import Charts, Texts
from explorer.web.view import Library, View


def _errors(description: Description, scores: Scores, names: Sequence[str]) -> list[float | None]:
    """Of each output, then their geometric mean if it has them all."""
    errors = scores.errors(description)
    found = [errors.get(name) for name in names]
    known = [error for error in found if error]
    return [*found, geometric_mean(known) if known and errors.keys() >= {*names} else None]


def _row(view: View, entry: Entry, names: Sequence[str], best: list[float]) -> list[ui.Child]:
    description, model, judged = view.description, entry.model, entry.test or entry.cross_validation
    own = [name for name in names if name in judged.outputs]
    cells: list[ui.Child] = []
    pairs = (_errors(description, scores, names) for scores in (judged, entry.cross_validation))
    for error, folded, least in zip(*pairs, best, strict=True):
        text = labels.percent(error).removesuffix(" %")
        below = html.Small(labels.percent(folded).removesuffix(" %")) if entry.test else None
        cells.append(None if error is None else ui.box("best" * (error == least), text, below))
    if model is None:
        return [ui.box("", entry.name, html.Small("the floor")), *cells, *[None] * 4]
    card = model.card
    folds = "1 fold" if card.folds == 1 else f"{card.folds} folds"
    standing = f"{len(card.fitted)} runs, {folds}" + ", outdated" * (
        not card.is_current(view.study)
    )
    return [
        ui.box("", entry.name, html.Small(standing)),
        *cells,
        f"{100 * sum(judged.outputs[name].coverage for name in own) / len(own):.0f} %",
        f"{card.parameters:,}",
        labels.duration(card.seconds),
        labels.duration(leaderboard.prediction_seconds(model, own)),
    ]


def _table(view: View, entries: list[Entry], title: str, names: Sequence[str]) -> Component:
    description = view.description
    errors = {
        entry.name: _errors(description, entry.test or entry.cross_validation, names)
        for entry in entries
        if entry.cross_validation.outputs.keys() & {*names}
    }
    known = ([e for e in column if e is not None] for column in zip(*errors.values(), strict=True))
    best = [min(column, default=0) for column in known]
    ranked = sorted(
        (entry for entry in entries if entry.name in errors),
        key=lambda entry: (entry.model is None, errors[entry.name][-1] or float("inf")),
    )
    symbols = (ui.symbol(description.outputs[name].symbol) for name in names)
    headings = ["Model", *symbols, "Mean", "Coverage", "Parameters", "Training", "Prediction"]
    metric = ui.symbol(headline_metric(description, names[0]))
    cases = "on the test cases; below it, in cross-validation"
    cases = cases if view.study.usable("test") else "in cross-validation"
    return ui.box(
        "panel",
        ui.box("bar", html.H3(title), html.Span([metric, f" in % {cases}"], className="note")),
        ui.table(
            headings,
            (_row(view, entry, names, best) for entry in ranked),
            id=f"leaderboard-{title.lower()}",
            className="leaderboard",
        ),
    )


def _curves(view: View, output: str) -> dict[str, dict[int, float]]:
    """By model, newest first."""
    found = {
        name: {n: e for n, errors in card.learning_curve.items() if (e := errors.get(output))}
        for name, card in view.shelf.cards().items()
    }
    return {name: points for name, points in found.items() if points}


def _output(view: View) -> str:
    description = view.description
    return view.choice("output", description.outputs, next(iter(description.fields), None))


def layout(view: View) -> list[ui.Child]:
    description, entries = view.description, leaderboard.entries(view.shelf)
    groups = {"Fields": [*description.fields], "Scalars": [*description.scalars]}
    method = (
        f"Errors are against the {description.called} itself; the best of each column is bold, "
        "and Mean is geometric. Coverage is the share of values inside the 95 % band. Parameters "
        "and Training (one fit, on the machine that trained it) are for all of a model's outputs. "
        "Prediction is for one design and the table's outputs, timed on this server just now."
    )
    heading = html.H3("Learning curve")
    if _curves(view, output := _output(view)):
        curve = ui.chart(
            "learning-curve",
            heading,
            ui.select("output", "of", ui.labels_of(description.outputs), output, True),
            ui.entry("wanted", "Error wanted, %", view.values.get("wanted", ""), "auto"),
            ui.live_text("runs-needed", "heading"),
            height=380,
        )
    else:
        title = f"Trains {DEFAULT_KIND} again, and also on parts of the cases"
        measure = html.Button("Measure it", title=title, **ui.data(send="curve-request"))
        output_choice = ui.select("output", "of", ui.labels_of(description.outputs), output, True)
        curve = ui.box("panel bar", heading, output_choice, measure, dcc.Store(id="curve-request"))
    tables = (_table(view, entries, title, names) for title, names in groups.items() if names)
    faults = (ui.box("note", fault, **ui.data(tone="warn")) for fault in view.shelf.faults())
    return [*faults, *tables, ui.box("note", method), curve]


def scene(view: View) -> tuple[Charts, Texts]:
    description, output = view.description, _output(view)
    if not (curves := _curves(view, output)):
        return {}, {}
    own = view.model.giver(output).name
    name = own if own in curves else next(iter(curves))
    points, wanted = curves[name], view.number("wanted", "The error wanted")
    if wanted is not None and wanted <= 0:
        raise ExplorerError("The error wanted must be above zero.")
    wanted = wanted or style.round_up(1.5 * points[max(points)])
    runs = runs_needed(points, wanted)
    if runs is None:
        answer = f"more than {MOST_GROWTH * max(points)} runs, too far to estimate"
    elif runs == min(points):
        answer = f"at most {runs} runs"
    else:
        answer = f"about {runs} runs" + " (extrapolated)" * (runs > max(points))
    metric, symbol = headline_metric(description, output), description.outputs[output].symbol
    error = Quantity(label=metric, symbol=f"{metric} of {symbol}", unit="%")
    return (
        {"learning-curve": partial(learning.learning_curve, error, curves, wanted)},
        {"runs-needed": (f"{wanted:g} % takes {answer} with {name}", "")},
    )


def callbacks(app: Dash, library: Library) -> None:
    @app.callback(Input("curve-request", "data"), prevent_initial_call=True)
    def measure(request: dict[str, str]) -> None:
        study, options = View(library, request["query"]).study, {"learning_curve": "true"}
        library.queue.submit("train", study.name, kind=DEFAULT_KIND, seed=0, options=options)
