"""Validate: the surrogate against the solver, case by case and over all cases."""

from collections.abc import Callable
from functools import cache, partial

from dash import Dash, html
from dash.development.base_component import Component

from explorer.errors import ExplorerError
from explorer.figures import accuracy, labels
from explorer.figures.case import CaseFigures, FieldFigures
from explorer.figures.style import Figure
from explorer.study.case import Case, Split
from explorer.surrogates import validation
from explorer.surrogates.scoring import Scores
from explorer.web import components as ui
from explorer.web import scoreboard
from explorer.web.page import Charts, Page, Scene, Texts
from explorer.web.view import Library, View

MAPS = ("map-error", "map-relative", "map-predicted", "map-computed", "map-split")
_HELD_OUT: tuple[Split, ...] = ("test", "check")


def _cases(view: View) -> dict[str, Case]:
    cases = [case for split in (*_HELD_OUT, "train") for case in view.study.usable(split)]
    return {case.name: case for case in cases}


def _scores(view: View) -> dict[str, Scores]:
    """By split. Those of the training cases come from cross-validation."""
    workspace, model = view.library.workspace, view.model
    held_out = {split: cases for split in _HELD_OUT if (cases := view.study.usable(split))}
    found: dict[str, Scores] = {"train": model.card.cross_validation}
    return found | {s: validation.evaluate(workspace, model, c) for s, c in held_out.items()}


def _cuts(view: View) -> tuple[float, float]:
    """The axial cut's height and the radial cut's x. By default, through the near field."""
    x0, x1, y0, y1 = [*view.windows.values()][-1]
    height, station = view.number("cut_y", "The axial cut"), view.number("cut_x", "The radial cut")
    default = (float(f"{value:.2g}") for value in (y0 + 0.75 * (y1 - y0), x0 + 0.75 * (x1 - x0)))
    given = (height, station)
    y, x = (d if value is None else value for value, d in zip(given, default, strict=True))
    return y, x


def _field_panels(view: View) -> list[Component]:
    description = view.description
    along, across = labels.coordinates(description)
    shown = MAPS if description.shape.axisymmetric else MAPS[:-1]
    limit = ui.entry("limit", "Range ±", view.values.get("limit", ""), "auto")
    extras = {"map-error": limit, "map-relative": ui.live_text("undefined", "note")}
    cut_y, cut_x = (f"{value:g}" for value in _cuts(view))
    return [
        ui.box("panel bar levels-row", html.H3("Iso-line levels"), *ui.level_entries(view)),
        *(
            ui.chart(name, ui.live_text(f"title-{name}", "heading"), extras.get(name), height=350)
            for name in shown
        ),
        ui.box(
            "row",
            ui.chart(
                "cut-axial",
                html.H3("Axial cut"),
                ui.entry("cut_y", f"at {labels.column(across)}", cut_y),
                height=340,
            ),
            ui.chart(
                "cut-radial",
                html.H3("Radial cut"),
                ui.entry("cut_x", f"at {labels.column(along)}", cut_x),
                height=340,
            ),
        ),
    ]


def layout(view: View) -> Component:
    description, cases = view.description, _cases(view)
    options = {name: f"{name} ({case.split})" for name, case in cases.items()}
    fields, outputs = ui.labels_of(description.fields), ui.labels_of(description.outputs)
    field_controls = (
        [
            ui.select("map", "Field", fields, view.choice("map", fields)),
            ui.live_text("field-note", "note"),
            ui.window_buttons(view),
        ]
        if fields
        else []
    )
    output = ui.select("output", "Error of", outputs, view.choice("output", outputs))
    parity_height = 90 + 250 * accuracy.parity_rows(description)
    return ui.box(
        "sheet",
        ui.box(
            "case-view",
            ui.box(
                "panel bar sticky",
                ui.select("case", "Case", options, view.choice("case", cases)),
                *field_controls,
                ui.live_text("case-status", "status"),
            ),
            scoreboard.case_table(description) if description.scalars else None,
            *(_field_panels(view) if fields else []),
            *(
                ui.chart(f"profile-{name}", html.H3(spec.label), height=320)
                for name, spec in description.profiles.items()
            ),
        ),
        html.H2("All cases"),
        scoreboard.metrics(view.model, _scores(view)),
        ui.chart("parity", html.H3("Parity"), height=parity_height)
        if description.scalars
        else None,
        ui.chart("error-by-input", output, height=340),
        scoreboard.published(view.evidence),
        ui.box("note", labels.provenance(view.model)),
    )


def scene(view: View) -> Scene:
    model, description, cases = view.model, view.description, _cases(view)
    case = cases[view.choice("case", cases)]
    predictor = validation.without(view.library.workspace, view.study, model, case.name)
    scores: Callable[[], dict[str, Scores]] = cache(partial(_scores, view))
    output = view.choice("output", description.outputs)
    figures = CaseFigures(model, predictor, case)
    charts: Charts = {f"profile-{n}": partial(figures.profile, n) for n in description.profiles}
    charts["error-by-input"] = lambda: accuracy.error_by_input(
        description, view.study, scores(), output
    )
    if description.scalars:
        charts["parity"] = lambda: accuracy.parity(description, view.study, scores())

    left_out = "Training case, shown with its left-out prediction from cross-validation"
    status = (
        (left_out, "known") if case.name in model.card.cases else ("Not seen in training", "good")
    )
    texts: Texts = {"case-status": status} | scoreboard.case_texts(model, predictor, case)
    if description.fields:
        name, limit = (
            view.choice("map", description.fields),
            view.number("limit", "The error range"),
        )
        if limit is not None and limit <= 0:
            raise ExplorerError("The error range must be above zero.")
        field = FieldFigures(model, predictor, case, name, view.levels, view.window)
        height, station = _cuts(view)
        drawn: dict[str, tuple[Callable[[], Figure], str]] = {
            "map-error": (partial(field.error, limit), f"Error: {field.error_title}"),
            "map-relative": (field.relative, "Relative deviation"),
            "map-predicted": (field.predicted, field.prediction),
            "map-computed": (field.computed, field.source),
        }
        if description.shape.axisymmetric:
            drawn["map-split"] = field.split, field.split_title
        charts |= {key: draw for key, (draw, _) in drawn.items()}
        charts["cut-axial"] = partial(field.cut, True, height)
        charts["cut-radial"] = partial(field.cut, False, station)
        texts |= {f"title-{key}": (title, "") for key, (_, title) in drawn.items()}
        texts["field-note"] = description.fields[name].note, ""
        texts["undefined"] = field.undefined_note, ""
    return Scene(labels.provenance(model), charts, texts)


def callbacks(app: Dash, library: Library) -> None:
    ui.follow_zoom(app, *MAPS)


PAGE = Page("Validate", "validate", layout, scene, callbacks)
