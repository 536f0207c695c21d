"""The optimum, the Pareto front and the feasible region."""

from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html, no_update

from explorer.analysis.answers import as_design
from explorer.figures import decisions, responses, style, verdicts
from explorer.figures.style import Figure
from explorer.web import components as ui
from explorer.web.page import Charts, Texts
from explorer.web.view import Library, View

TITLE = "Optimum"


def layout(view: View) -> list[ui.Child]:
    description, goals = view.description, [g for g in view.goals.values() if g != "–"]
    load = html.Button("Load the optimum", className="primary", **ui.data(send="optimum-request"))
    lines = (ui.live_text(name, "line symbols") for name in ("optimum-verdict", "optimum-standing"))
    summary = ui.box(
        "bar", ui.live_text("optimum", "heading symbols"), load, dcc.Store(id="optimum-request")
    )
    panels: list[ui.Child] = [ui.box("panel verdict", summary, *lines)]
    if len(goals) > 1:
        hint = html.Span("Click to load a design", className="note")
        panels += [
            ui.box(
                "row",
                ui.chart("front", html.H3("Pareto front"), hint, height=340),
                ui.chart("parallel", html.H3("Its designs"), height=340),
            )
        ]
    if len(description.inputs) > 1:
        (scalar, x, y), inputs = view.chart_axes, ui.labels_of(description.inputs)
        controls = (
            ui.select("scalar", "", ui.labels_of(description.scalars), scalar),
            ui.select("x", "over", inputs, x, True),
            ui.select("y", "and", {k: v for k, v in inputs.items() if k != x}, y),
        )
        panels += [
            ui.chart(
                "feasible",
                html.H3("Feasible region"),
                *controls,
                height=340 if len(goals) > 1 else 600,
            )
        ]
    return panels


def scene(view: View) -> tuple[Charts, Texts]:
    description, problem, design, charts = view.description, view.problem, view.design, Charts()

    def feasible() -> Figure:
        scalar, x, y = view.chart_axes
        chart = responses.design_contours(view.evidence, design, scalar, x, y, view.answers)
        best = view.outcome.designs[:1] if problem.objectives else None
        return decisions.with_limits(chart, view.answers, problem, design, (x, y), best)

    if len(description.inputs) > 1:
        charts["feasible"] = feasible
    texts = dict.fromkeys(("optimum", "optimum-verdict", "optimum-standing"), ("", ""))
    if not problem.objectives:
        return charts, texts | {"optimum": ("Choose what to aim for.", "")}
    outcome = view.outcome
    for name, draw in {"front": decisions.front, "parallel": decisions.parallel}.items():
        if len(problem.objectives) > 1:
            drawn = partial(draw, description, problem, outcome, design)
            charts[name] = (
                drawn if len(outcome.designs) else partial(style.nothing, "No feasible design")
            )
    if not len(outcome.designs):
        return charts, texts | {
            "optimum": ("Infeasible", "warn"),
            "optimum-verdict": (outcome.verdict, "warn"),
        }
    best = as_design(description, outcome.designs[0])
    return charts, {
        "optimum": (verdicts.optimum(view.model, problem, outcome), ""),
        "optimum-verdict": (f"{problem.text(description)}. {outcome.verdict}", ""),
        "optimum-standing": (verdicts.standing(view.evidence, best, problem.names), "warn"),
    }


def _loading(view: View, row: int) -> dict[str, Any]:
    if row >= len(designs := view.outcome.designs):
        return {"set": {}}
    values = zip(view.description.inputs.items(), designs[row], strict=True)
    return {"set": {f"set.{name}": spec.snapped(value, 3) for (name, spec), value in values}}


def callbacks(app: Dash, library: Library) -> None:
    go = Output("go", "data", allow_duplicate=True)

    @app.callback(go, Input("optimum-request", "data"), prevent_initial_call=True)
    def load(request: dict[str, str]) -> dict[str, Any]:
        return _loading(View(library, request["query"]), 0)

    @app.callback(
        go,
        Input("front", "clickData"),
        Input("parallel", "clickData"),
        State("view", "data"),
        prevent_initial_call=True,
    )
    def pick(_: Any, __: Any, state: dict[str, str]) -> Any:
        point = (ctx.triggered[0]["value"] or {"points": [{}]})["points"][0]
        return (
            _loading(View(library, state["query"]), int(point["id"]))
            if "id" in point
            else no_update
        )

    @app.callback(
        go, Input("feasible", "clickData"), State("view", "data"), prevent_initial_call=True
    )
    def move(click: Any, state: dict[str, str]) -> Any:
        if not click:
            return no_update
        view, point = View(library, state["query"]), click["points"][0]
        moved = dict(zip(view.chart_axes[1:], (point["x"], point["y"]), strict=True))
        return {
            "set": {f"set.{k}": view.description.inputs[k].snapped(v) for k, v in moved.items()}
        }
