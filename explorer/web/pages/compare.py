"""Compare: up to four pinned designs side by side."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from explorer.errors import ExplorerError
from explorer.figures import comparison, labels, verdicts
from explorer.figures.comparison import MOST_DESIGNS, Comparison
from explorer.study.pins import Pin, pin, unpin
from explorer.web import components as ui
from explorer.web.page import Page, Scene
from explorer.web.view import Library, View

_MAPS = [f"{kind}-{n}" for kind in ("design", "difference") for n in range(MOST_DESIGNS)]


def _shown(view: View) -> dict[str, Pin]:
    """By default the latest. A further choice replaces the oldest."""
    known = view.pins
    chosen = view.choices("pins", known, [*known])[-MOST_DESIGNS:]
    return {key: known[key] for key in chosen}


def _comparison(view: View) -> Comparison:
    shown = [*_shown(view).values()] or [Pin(name="The design on Explore", design=view.design)]
    if not view.description.fields:
        return Comparison(view.model, shown)
    field = view.choice("map", view.description.fields)
    return Comparison(view.model, shown, field, view.levels, view.window, view.cuts)


def _table(view: View, found: Comparison) -> Component:
    def heading(one: Pin, key: str) -> Component:
        design = {f"set.{name}": str(value) for name, value in one.design.items()}
        remove = html.Button("Unpin", id={"unpin": key}) if key else None
        buttons = ui.box("buttons", ui.action("Explore", design, "explore"), remove)
        return ui.box("pin", html.Strong(one.name), html.Small(one.note), buttons)

    rows: list[list[ui.Child]] = [
        [ui.with_unit(spec), *(ui.box("", value, html.Small(change)) for value, change in cells)]
        for spec, cells in comparison.changes(view.model, found.pins)
    ]
    if corrected := view.corrected:
        best = [verdicts.corrected_values(corrected, one.design) for one in found.pins]
        for name in best[0]:
            title = html.Span([f"{corrected.label} ", ui.with_unit(view.description.scalars[name])])
            rows.append([title, *(values[name] for values in best)])
    headings = map(heading, found.pins, [*_shown(view), ""])
    table = ui.table(["", *headings], rows, id="changes", className="leaderboard")
    return ui.box("panel", table, ui.box("note", comparison.CHANGES_NOTE))


def layout(view: View) -> Component:
    description, found, names = (
        view.description,
        _comparison(view),
        {k: p.name for k, p in view.pins.items()},
    )
    controls: list[ui.Child] = [ui.select("pins", "Designs", names, [*_shown(view)], True)]
    if not names:
        controls = [html.Span("Nothing is pinned yet. Pin designs on Explore or Optimise.")]
    if published := description.published:
        title = f"Pins and shows {', '.join(published.points)}: {published.citation}"
        controls += [
            html.Button("The published designs", title=title, **ui.data(send="published-request"))
        ]
    extras = {}
    if description.fields:
        controls += [
            ui.select("map", "Field", ui.labels_of(description.fields), found.field),
            ui.window_buttons(view),
        ]
        extras = dict(zip(("cut-along", "cut-across"), ui.cut_entries(view), strict=True))
    panels: dict[str, list[Component]] = {}
    for key, (title, _) in found.charts().items():
        group, height = ("maps", 260) if key in (*_MAPS, "iso-lines") else ("curves", 320)
        height += 120 * (key == "iso-lines")
        panels.setdefault(group, []).append(
            ui.chart(key, html.H3(title), extras.get(key), height=height)
        )
    return ui.box(
        "sheet",
        ui.box("panel bar sticky", *controls, dcc.Store(id="published-request")),
        *(ui.box(f"tiles {group}", *charts) for group, charts in panels.items()),
        _table(view, found),
        ui.box("note", labels.provenance(view.model)),
    )


def scene(view: View) -> Scene:
    charts = {key: draw for key, (_, draw) in _comparison(view).charts().items()}
    return Scene(labels.provenance(view.model), charts, {}, view.model.name)


def callbacks(app: Dash, library: Library) -> None:
    ui.follow_zoom(app, *_MAPS, "iso-lines")
    go = Output("go", "data", allow_duplicate=True)

    @app.callback(go, Input("published-request", "data"), prevent_initial_call=True)
    def set_up(request: dict[str, str]) -> dict[str, Any]:
        study = View(library, request["query"]).study
        if not (published := study.description.published):
            raise ExplorerError(f"The study {study.name} has no published designs.")
        keys = [pin(study, point.design, name) for name, point in published.points.items()]
        return {"page": "compare", "set": {"pins": " ".join(keys)}}

    @app.callback(
        go, Input({"unpin": ALL}, "n_clicks"), State("view", "data"), prevent_initial_call=True
    )
    def remove(_: list[int | None], state: dict[str, str]) -> Any:
        if not (ctx.triggered_id and ctx.triggered[0]["value"]):
            return no_update
        view, key = View(library, state["query"]), ctx.triggered_id["unpin"]
        others = [other for other in _shown(view) if other != key]
        unpin(view.study, [key])
        return {"page": "compare", "set": {"pins": " ".join(others)}}


PAGE = Page("Compare", "compare", layout, scene, callbacks)
