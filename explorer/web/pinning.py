"""Pin the current design, from any page."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from explorer.study.pins import LONGEST_NAME, LONGEST_NOTE, pin, pins
from explorer.web import components as ui
from explorer.web.view import Library, View


def form() -> Component:
    """Opens under its button."""
    return html.Details(
        [
            html.Summary("Pin…"),
            ui.box(
                "panel menu",
                dcc.Input("", "text", id="pin-name", placeholder="Name", maxLength=LONGEST_NAME),
                dcc.Input("", "text", id="pin-note", placeholder="Note", maxLength=LONGEST_NOTE),
                html.Button("Pin this design", className="primary", **ui.data(send="pin-request")),
                html.Span(id="pinned", className="note"),
                dcc.Store(id="pin-request"),
            ),
        ],
        className="dropdown",
    )


def callbacks(app: Dash, library: Library) -> None:
    @app.callback(
        Output("pinned", "children"),
        Output("pin-name", "value"),
        Output("pin-note", "value"),
        Input("pin-request", "data"),
        State("pin-name", "value"),
        State("pin-note", "value"),
        prevent_initial_call=True,
    )
    def store(request: dict[str, str], name: str | None, note: str | None) -> tuple[Any, str, str]:
        view = View(library, request["query"])
        key = pin(view.study, view.design, name or "", note or "")
        done = f"Pinned as {pins(view.study)[key].name}. "
        return [done, ui.action("Compare pins", {"pins": ""}, "compare")], "", ""
