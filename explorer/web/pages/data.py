"""Data: the cases, which of them count, and where they lie."""

from collections import Counter
from functools import partial
from typing import Any

import dash_ag_grid
import pandas as pd
from dash import Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from explorer.errors import ExplorerError
from explorer.figures import labels
from explorer.figures.experiments import joint_plots
from explorer.study.quality import Decision
from explorer.study.store import Study
from explorer.study.tables import to_csv
from explorer.web import components as ui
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
        style={"height": 400},
    )
    return grid


def layout(view: View) -> Component:
    description = view.study.description
    return ui.box(
        "sheet",
        ui.box(
            "panel prose",
            html.H2(description.title),
            html.P(f"Source: {labels.data_source(description)}. {description.summary}"),
            ui.live_text("case-count"),
        ),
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
            html.Pre(id="case-log"),
        ),
        ui.chart(
            "joint-plots",
            html.H3("Design of experiments"),
            height=240 * len(description.inputs) + 60,
        ),
    )


def scene(view: View) -> Scene:
    cases = view.study.cases.values()
    counts = Counter(case.split if case.status == "ok" else case.status for case in cases)
    summary = f"{len(cases)} cases: " + ", ".join(f"{n} {kind}" for kind, n in counts.most_common())
    source = f"Source: {labels.data_source(view.study.description)}"
    return Scene(
        source, {"joint-plots": partial(joint_plots, view.study)}, {"case-count": (summary, "")}
    )


def callbacks(app: Dash, library: Library) -> None:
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
        for name in finished:
            study.decide(name, _DECISIONS[str(ctx.triggered_id)][1])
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
        study = View(library, state["query"]).study
        name = f"{study.name}-{study.description.source}-cases.csv"
        return {"filename": name, "content": to_csv(pd.DataFrame(_rows(study)))}


PAGE = Page("Data", "data", layout, scene, callbacks)
