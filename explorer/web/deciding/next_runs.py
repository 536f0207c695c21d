"""What to simulate next."""

from typing import Any

import pandas as pd
from dash import Dash, Input, Output, State, dcc, html

from explorer.analysis.suggestion import suggest
from explorer.errors import ExplorerError
from explorer.surrogates.kinds import DEFAULT_KIND
from explorer.web import components as ui
from explorer.web.page import Charts, Texts
from explorer.web.view import Library, View

TITLE = "Next runs"


def _purposes(view: View) -> dict[str, str]:
    return {"accuracy": "accuracy everywhere"} | (
        {"optimum": "the optimum"} if view.description.scalars else {}
    )


def suggested(view: View) -> pd.DataFrame:
    count = view.number("runs", "The number of runs")
    aim = (view.answers, view.problem) if view.choice("for", _purposes(view)) == "optimum" else None
    designs = suggest(view.study, view.shelf.own(), 5 if count is None else round(count), aim)
    return pd.DataFrame(designs, columns=[*view.description.inputs])


def layout(view: View) -> list[ui.Child]:
    run = html.Button("Run with OpenFOAM, then retrain", **ui.data(send="runs-request"))
    note = (
        "In order of worth. Each most reduces the default model's variance, given the runs before "
        "it and the study's own. Designs near a crashed run are passed over."
    )
    return [
        ui.box(
            "panel",
            ui.box(
                "bar",
                ui.entry("runs", "Runs", view.values.get("runs", "5")),
                ui.select("for", "for", _purposes(view), view.choice("for", _purposes(view))),
                ui.download("Save as CSV", "export/next-runs.csv"),
                run if view.description.setup else None,
                dcc.Store(id="runs-request"),
            ),
            html.Div(id="next-runs"),
            ui.box("note", note),
        )
    ]


def scene(view: View) -> tuple[Charts, Texts]:
    return {}, {"basis": (f"Chosen by the variance of {view.shelf.own().name}.", "")}


def callbacks(app: Dash, library: Library) -> None:
    @app.callback(Output("next-runs", "children"), Input("view", "data"), State("next-runs", "id"))
    def show(state: dict[str, str], _: str) -> Any:
        view = View(library, state["query"])
        try:
            rows = suggested(view).to_numpy()
        except ExplorerError as error:
            return ui.box("bar", str(error), **ui.data(tone="warn"))
        headings = ["Run", *map(ui.with_unit, view.description.inputs.values())]
        return ui.table(headings, ([n, *(f"{v:g}" for v in row)] for n, row in enumerate(rows, 1)))

    @app.callback(
        Output("go", "data", allow_duplicate=True),
        Input("runs-request", "data"),
        prevent_initial_call=True,
    )
    def run(request: dict[str, str]) -> dict[str, Any]:
        from explorer.cfd.simulate import check_installed, solver_for

        view = View(library, request["query"])
        solver_for(view.study)
        check_installed()
        library.queue.submit("extend", view.study.name, designs=suggested(view).to_dict("records"))
        library.queue.submit("train", view.study.name, kind=DEFAULT_KIND, seed=0)
        return {"page": "train", "set": {}}
