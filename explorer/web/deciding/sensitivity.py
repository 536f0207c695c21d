"""Which inputs matter, and where in the flow."""

from functools import partial

from dash import html

from explorer.analysis.sensitivity import sobol
from explorer.figures import decisions
from explorer.web import components as ui
from explorer.web.page import Charts, Texts
from explorer.web.view import View

TITLE = "Sensitivity"


def layout(view: View) -> list[ui.Child]:
    description, panels = view.description, list[ui.Child]()
    if description.scalars:
        outputs = ui.select("outputs", "of", ui.labels_of(description.scalars), view.outputs)
        panels.append(ui.chart("sobol", html.H3("Sobol indices"), outputs, height=370))
    if fields := ui.labels_of(description.fields):
        inputs = ui.labels_of(description.inputs)
        controls = (
            ui.select("cause", "Effect of", inputs, view.choice("cause", inputs)),
            ui.select("map", "on", fields, view.choice("map", fields)),
            ui.window_buttons(view),
        )
        panels.append(ui.chart("influence", *controls, height=390))
    return panels


def scene(view: View) -> tuple[Charts, Texts]:
    description, charts = view.description, Charts()
    if description.scalars:
        charts["sobol"] = lambda: decisions.sobol_bars(
            description, sobol(view.answers, view.outputs)
        )
    if description.fields:
        field, cause = (
            view.choice("map", description.fields),
            view.choice("cause", description.inputs),
        )
        charts["influence"] = partial(
            decisions.influence_map, view.model, view.design, field, cause, view.window
        )
    return charts, {}
