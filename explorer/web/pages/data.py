"""Data: the cases, which of them count, and where they lie."""

from functools import partial
from typing import Any

import dash_ag_grid
import pandas as pd
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component

from explorer.errors import ExplorerError
from explorer.figures import labels
from explorer.figures.experiments import joint_plots
from explorer.study.case import census
from explorer.study.quality import Decision
from explorer.study.store import Study
from explorer.study.tables import to_csv
from explorer.web import components as ui
from explorer.web import importer
from explorer.web.page import Page, Scene
from explorer.web.view import Library, View

_DECISIONS: dict[str, tuple[str, Decision | None]] = {
    "exclude-cases": ("Exclude", "exclude"),
    "keep-cases": ("Keep", "keep"),
    "reset-cases": ("Leave to the filters", None),
}
_LOG_TAIL = 4000  # characters


def _rows(study: Study) -> list[dict[str, Any]]:
    """Cases with something to say come first."""
    return [
        {"case": c.name, "split": c.split, "status": c.status, "reason": c.reason}
        | c.design
        | c.scalars
        for c in sorted(study.cases.values(), key=lambda case: not case.reason)
    ]


def _grid(study: Study) -> Component:
    description = study.description
    texts = {"case": 130, "split": 85, "status": 95, "reason": 260}
    columns: list[dict[str, Any]] = [
        {"field": name, "minWidth": width, "tooltipField": name} for name, width in texts.items()
    ]
    columns += [
        {
            "field": name,
            "headerName": labels.column(spec),
            "headerTooltip": spec.label,
            "type": "rightAligned",
            "minWidth": 110,
            "valueFormatter": {
                "function": "params.value == null ? '' : d3.format('.5~g')(params.value)"
            },
        }
        for name, spec in (description.inputs | description.scalars).items()
    ]
    grid: Component = dash_ag_grid.AgGrid(
        id="cases",
        columnDefs=columns,
        rowData=_rows(study),
        getRowId="params.data['case']",  # its parser takes .case for a keyword
        defaultColDef={"flex": 1},
        rowClassRules={s: f"params.data.status == '{s}'" for s in ("crashed", "filtered")},
        dashGridOptions={"rowSelection": {"mode": "multiRow"}, "rowHeight": 30, "headerHeight": 34},
        style={"height": min(400, 82 + 30 * len(study.cases))},
    )
    return grid


def _standing(view: View) -> list[Component]:
    """Which models have seen the present training cases, what is attached, and what is amiss."""
    lines: list[ui.Child] = []
    for name, card in view.shelf.cards().items():
        since = view.shelf.changes(card)
        state = f"out of date (training cases: {since})" if since else "up to date"
        lines.append(html.Span(f"{name}: {state}", **ui.data(tone="known" if since else "good")))
    faults = [*view.study.faults(), *view.shelf.faults()]
    parts = [ui.box("", fault, **ui.data(tone="warn")) for fault in faults]
    parts.append(ui.box("models", html.H3("Models"), *lines or ["none yet"]))
    for name, attached in view.study.attached.items():
        maps = [
            ui.action("Error maps", {"case": f"{name}/{case.name}", "part": ""}, "validate")
            for case in attached.usable("check")[:1]
        ]
        about = f"{name}: {labels.data_source(attached.description)}, {len(attached.cases)} cases"
        parts.append(ui.box("models", html.H3("Attached"), about, *maps))
    return parts


def layout(view: View) -> Component:
    description = view.study.description
    downloads = {
        "export/study.zip": ("Export study", "Cases and models, for a colleague to import")
    }
    if description.fields and view.shelf.cards():
        hint = "The model's fields at the design on Explore, for ParaView"
        downloads["export/fields.vtu"] = "Predicted fields as VTK", hint
    buttons = (ui.download(label, path, title) for path, (label, title) in downloads.items())
    return ui.box(
        "sheet",
        ui.box(
            "panel prose",
            ui.box("fact", html.H2(description.title), ui.box("buttons", *buttons)),
            html.P(f"Source: {labels.data_source(description)}. {description.summary}"),
            ui.live_text("case-count"),
            html.Div(id="data-standing"),
        ),
        importer.panel(view),
        ui.box(
            "panel",
            ui.box(
                "bar",
                html.H3("Selected cases"),
                *(html.Button(label, id=name) for name, (label, _) in _DECISIONS.items()),
                html.Span("Applies to the next training. Nothing is deleted.", className="note"),
                ui.box("save", html.Button("CSV", id="save-cases"), dcc.Download(id="cases-file")),
            ),
            _grid(view.study),
            dcc.Store(id="cases-listed", data=len(view.study.cases)),
            html.Pre(id="case-log"),
        ),
        ui.chart(
            "joint-plots",
            html.H3("Design of experiments"),
            height=min(240 * len(description.inputs), 1400) + 60,
        ),
    )


def scene(view: View) -> Scene:
    summary = census(view.study.cases.values())
    source = f"Source: {labels.data_source(view.study.description)}"
    return Scene(
        source, {"joint-plots": partial(joint_plots, view.study)}, {"case-count": (summary, "")}
    )


def callbacks(app: Dash, library: Library) -> None:
    importer.callbacks(app, library)

    @app.callback(
        Output("data-standing", "children"),
        Output("cases", "rowData", allow_duplicate=True),
        Output("cases-listed", "data"),
        Input("status", "data"),
        State("cases-listed", "data"),
        State("view", "data"),
        prevent_initial_call="initial_duplicate",
    )
    def refresh(_: Any, listed: int, state: dict[str, str]) -> tuple[Any, ...]:
        view = View(library, state["query"])
        count = len(view.study.cases)
        return _standing(view), no_update if count == listed else _rows(view.study), count

    @app.callback(
        Output("cases", "rowData"),
        [Input(name, "n_clicks") for name in _DECISIONS],
        State("cases", "selectedRows"),
        State("view", "data"),
        prevent_initial_call=True,
    )
    def decide(*arguments: Any) -> list[dict[str, Any]]:
        selected, state = arguments[-2:]
        study = View(library, state["query"]).study
        finished = [row["case"] for row in selected or () if row["status"] != "crashed"]
        if not finished:
            raise ExplorerError("Tick at least one case that did not crash.")
        study.decide_all(dict.fromkeys(finished, _DECISIONS[str(ctx.triggered_id)][1]))
        return _rows(library.study(study.name))

    @app.callback(
        Output("case-log", "children"), Input("cases", "selectedRows"), State("view", "data")
    )
    def show_log(selected: list[dict[str, Any]] | None, state: dict[str, str]) -> str:
        log = selected and View(library, state["query"]).study.case(selected[-1]["case"]).log_file
        return log.read_text(errors="replace")[-_LOG_TAIL:] if log else ""

    @app.callback(
        Output("cases-file", "data"),
        Input("save-cases", "n_clicks"),
        State("view", "data"),
        prevent_initial_call=True,
    )
    def save(_: int, state: dict[str, str]) -> dict[str, str]:
        view = View(library, state["query"])
        table = pd.DataFrame(_rows(view.study))
        return {"filename": view.filename("cases.csv"), "content": to_csv(table)}


PAGE = Page("Data", "data", layout, scene, callbacks)
