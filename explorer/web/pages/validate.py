"""Validate: the surrogate against the solver, and against the other models."""

from functools import partial

from dash import Dash, html
from dash.development.base_component import Component

from explorer.figures import accuracy, labels, learning
from explorer.figures.style import Figure
from explorer.web import case_view, contest, scoreboard
from explorer.web import components as ui
from explorer.web.page import Page, Scene
from explorer.web.view import Library, View

_PARTS = {"model": "This model", "leaderboard": "Leaderboard"}


def _over_all_cases(view: View) -> list[ui.Child]:
    description, card = view.description, view.model.card
    outputs = ui.labels_of(description.outputs)
    output = ui.select("output", "Error of", outputs, view.choice("output", outputs))
    parity_height = 90 + 250 * accuracy.parity_rows(description)
    parity = ui.chart("parity", html.H3("Parity"), height=parity_height)
    late = html.Span(labels.levelling(card.curves), className="note")
    curves = ui.chart("training-curves", html.H3("Training"), late, height=340)
    return [
        html.H2("All cases"),
        scoreboard.metrics(view),
        parity if description.scalars else None,
        ui.chart("error-by-input", output, height=340),
        curves if card.curves else None,
        scoreboard.record(view.model),
        scoreboard.published(view.evidence),
    ]


def layout(view: View) -> Component:
    part = view.choice("part", _PARTS)
    tabs = (ui.action(t, {"part": k}, "validate", "on" * (k == part)) for k, t in _PARTS.items())
    source = html.Span(labels.provenance(view.model), className="note", id="gives")
    if part == "leaderboard":
        body = contest.layout(view)
        source.children = f"Source: {labels.data_source(view.description)}"
    else:
        body = [case_view.layout(view), *_over_all_cases(view)]
    return ui.box("sheet", ui.box("panel bar", ui.box("segments", *tabs), source), *body)


def scene(view: View) -> Scene:
    model, description = view.model, view.description
    if view.choice("part", _PARTS) == "leaderboard":
        return Scene(f"Source: {labels.data_source(description)}", *contest.scene(view))
    charts, texts = case_view.scene(view)

    def by_input() -> Figure:
        name = view.choice("output", description.outputs)
        return accuracy.error_by_input(
            description, view.study, view.scores(model.giver(name)), name
        )

    def parity() -> Figure:
        scores = view.scores(model.giver(next(iter(description.scalars))))
        return accuracy.parity(description, view.study, scores)

    charts["error-by-input"] = by_input
    if description.scalars:
        charts["parity"] = parity
    if model.card.curves:
        charts["training-curves"] = partial(learning.training_curves, model.card.curves)
    return Scene(labels.provenance(model), charts, texts)


def callbacks(app: Dash, library: Library) -> None:
    ui.follow_zoom(app, *case_view.MAPS)
    contest.callbacks(app, library)


PAGE = Page("Validate", "validate", layout, scene, callbacks)
