"""Run CFD here: queue the design on Explore, then show the prediction beside the result."""

from typing import Any

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from explorer.figures import labels
from explorer.jobs.queue import Job
from explorer.web import components as ui
from explorer.web import scoreboard
from explorer.web.view import Library, View


def button() -> Component:
    title = "Compute this design with OpenFOAM, and add it to the study as a check case"
    return html.Button("Run CFD here", title=title, **ui.data(send="cfd-request"))


def panel() -> Component:
    return html.Div([dcc.Store(id="cfd-request"), html.Div(id="cfd-run")], className="cfd")


def _report(view: View, job: Job) -> list[ui.Child]:
    description = view.description
    where = ", ".join(f"{value:g}" for value in job.arguments["design"].values())
    heading = html.H3(f"CFD at ({where})")
    if job.state != "done" or job.result not in view.study.cases:
        bar = html.Progress(value=f"{job.fraction:.3f}", max="1") if job.active else None
        return [
            heading,
            bar,
            ui.box("note", job.message, **ui.data(tone="warn" * (not job.active))),
        ]
    case = view.study.case(job.result)
    texts = scoreboard.case_texts(view.model, case)
    rows = [
        [
            ui.symbol(labels.column(description.scalars[name])),
            " ".join(texts[f"{row}-{name}"][0] for row in ("predicted", "band")),
            texts[f"computed-{name}"][0],
        ]
        for name in description.headlines
    ]
    maps = (
        ui.action("Error maps", {"case": case.name, "part": ""}, "validate")
        if case.status == "ok"
        else case.reason
    )
    return [ui.box("fact", heading, maps), ui.table(["", "Predicted", description.source], rows)]


def callbacks(app: Dash, library: Library) -> None:
    @app.callback(Input("cfd-request", "data"), prevent_initial_call=True)
    def start(request: dict[str, str]) -> None:
        from explorer.cfd.simulate import check_installed, solver_for

        view = View(library, request["query"])
        solver_for(view.study)
        check_installed()
        library.queue.submit("simulate", view.study.name, design=view.design)

    @app.callback(Output("cfd-run", "children"), Input("status", "data"), State("view", "data"))
    def show(_: Any, state: dict[str, str]) -> list[ui.Child]:
        view = View(library, state["query"])
        runs = (
            j for j in library.queue.jobs() if (j.task, j.study) == ("simulate", view.study.name)
        )
        return _report(view, job) if (job := next(runs, None)) else []
