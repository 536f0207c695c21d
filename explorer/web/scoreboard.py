"""The tables on Validate."""

from collections.abc import Mapping

from dash import html
from dash.development.base_component import Component

from explorer.analysis.evidence import Evidence
from explorer.figures import labels
from explorer.study.case import Case
from explorer.study.description import Description, Quantity
from explorer.surrogates import validation
from explorer.surrogates.metrics import NEAR_ZERO
from explorer.surrogates.model import Model
from explorer.surrogates.scoring import Scores
from explorer.web import components as ui
from explorer.web.page import Texts
from explorer.web.view import View


def _heading(spec: Quantity) -> Component:
    return ui.with_unit(spec, label=False)


def case_table(description: Description) -> Component:
    """One case's design and scalars beside their prediction, filled by `case_texts`."""
    quantities = description.inputs | description.scalars
    rows = {
        "computed": description.called,
        "predicted": "Predicted",
        "band": "95 % band",
        "miss": "Error",
    }
    cells = [
        [label, *(ui.live_text(f"{row}-{name}") for name in quantities)]
        for row, label in rows.items()
    ]
    return ui.box(
        "panel", ui.table(["", *map(_heading, quantities.values())], cells, id="case-table")
    )


def case_texts(model: Model, case: Case) -> Texts:
    found = {f"computed-{name}": f"{value:g}" for name, value in case.design.items()}
    for name, estimate in validation.left_out_scalars(model, case).items():
        digits, truth = labels.decimals_for(model.typical_band(name)), case.scalars[name]
        error = estimate.mean[0] - truth
        found |= {
            f"computed-{name}": f"{truth:.{digits}f}",
            f"predicted-{name}": f"{estimate.mean[0]:.{digits}f}",
            f"band-{name}": f"± {estimate.band[0]:.{digits}f}",
            f"miss-{name}": f"{error:+.{digits}f}".replace("-", "−"),
        }
    return {name: (text, "") for name, text in found.items()}


def _scores(
    model: Model, title: str, key: str, scores: Scores, rebuilt: Mapping[str, float]
) -> Component:
    headings = ["", *labels.SCORE_HEADINGS, *[labels.RECONSTRUCTION] * bool(rebuilt)]
    rows = (
        [
            ui.symbol(model.description.outputs[name].symbol),
            *labels.score_cells(dict(score)),
            *([labels.percent(rebuilt[name])] if rebuilt else []),
        ]
        for name, score in scores.outputs.items()
    )
    table = ui.table([*map(ui.symbol, headings)], rows, id=f"metrics-{key}")
    return ui.box("panel", ui.box("bar", html.H3(title)), table)


def metrics(view: View) -> Component:
    """Of the model's own outputs, then of every output against each set of attached cases."""
    model, scores = view.model, view.scores(view.model)
    card = model.card
    tables = [
        _scores(model, labels.validation(card), "train", scores["train"], card.reconstruction)
    ]
    if test := scores.get("test"):
        tables.append(_scores(model, f"{len(test.cases)} test cases", "test", test, {}))
    attached = []
    for name, study in view.study.attached.items():
        cases, of = study.usable("check"), study.description
        found = validation.against(view.library.workspace, model, of, cases)
        title = f"{len(cases)} attached cases ({name}), source: {labels.data_source(of)}"
        attached.append(_scores(model, title, f"attached-{name}", found, {}))
    method = (
        f"Errors are against the {model.description.called} itself, for fields over the fluid "
        "cells of a 128×256 grid. Coverage is the share of values inside the 95 % band, and "
        "band ± its mean half-width over the output's mean. A relative error is undefined where "
        f"the true value is near zero (under {NEAR_ZERO:.0%} of its mean magnitude): the last "
        "column gives the share of such cells, which relative errors and AARD leave out."
    )
    if card.reconstruction:
        method += " Reconstruction encodes and decodes the fitted cases, with no kriging."
    return ui.box("stack", ui.box("row wrap", *tables), *attached, ui.box("note", method))


def record(model: Model) -> Component:
    card = model.card
    settings = labels.options({"seed": card.seed} | card.settings)
    took = f"one fit took {labels.duration(card.seconds)} on {card.device}"
    lines = [
        f"{model.surrogate.label}: {card.parameters:,} parameters; {took}.",
        f"Settings: {settings}",
    ]
    lines += [
        f"{name}: {labels.options(found) if isinstance(found, dict) else found}"
        for name, found in card.facts.items()
    ]
    return ui.box("panel prose", html.H3(model.name), *map(html.P, lines), id="record")


def published(evidence: Evidence) -> Component | None:
    """The study's own source against the published values, and their changes from the first."""
    description = evidence.model.description
    if description.published is None:
        return None
    own, better = description.source, description.published.source
    first = next(iter(description.published.points))
    rows = [
        [
            _heading(description.scalars[name]),
            gap.name + " (fitted)" * gap.point.fitted,
            *(f"{gap.point.design[key]:g}" for key in description.inputs),
            f"{gap.own:.1f}" + " (surrogate)" * (not gap.simulated),
            f"{gap.published:.1f}",
            labels.signed_percent(gap.percent),
            labels.signed_percent(100 * (gap.own / gaps[0].own - 1)) * (gap is not gaps[0]),
            labels.signed_percent(100 * (gap.published / gaps[0].published - 1))
            * (gap is not gaps[0]),
        ]
        for name, gaps in evidence.gaps.items()
        for gap in gaps
    ]
    changes = (f"{source}: change from {first}" for source in (own, better))
    headings = [
        "",
        "Point",
        *map(_heading, description.inputs.values()),
        own,
        better,
        "Gap",
        *changes,
    ]
    caveats = [spec.caveat for spec in description.scalars.values() if spec.caveat]
    return ui.box(
        "panel",
        ui.box("bar", html.H3(f"The {own} against the published {better}")),
        ui.table(headings, rows, id="published"),
        ui.box(
            "note",
            " ".join([f"{description.published.citation}.", description.published.note, *caveats]),
        ),
    )
