"""Optimise: the problem on the left; its optimum, sensitivities, tolerances and next runs."""

from dash import Dash, html
from dash.development.base_component import Component

from explorer.errors import ExplorerError
from explorer.figures import labels, verdicts
from explorer.web import components as ui
from explorer.web import pinning
from explorer.web.deciding import next_runs, optimum, sensitivity, tolerances
from explorer.web.page import Page, Scene
from explorer.web.view import GOALS, Library, View

_TASKS = {
    "optimum": optimum,
    "sensitivity": sensitivity,
    "tolerances": tolerances,
    "next": next_runs,
}


def _task(view: View) -> str:
    return view.choice("task", _TASKS, "optimum" if view.description.scalars else "sensitivity")


def _problem(view: View) -> Component:
    description, goals = view.description, view.goals
    rows = [
        [
            html.Span(ui.with_unit(spec, False), title=spec.label),
            ui.select(f"goal.{name}", "", {goal: goal for goal in GOALS}, goals[name], True),
            *(
                ui.entry(f"{key}.{name}", "", view.values.get(f"{key}.{name}", ""))
                for key in ("over", "under")
            ),
        ]
        for name, spec in description.scalars.items()
    ]
    sure = {"no": "as predicted", "yes": "with 95 % probability"}
    controls = [ui.select("sure", "Limits hold", sure, view.choice("sure", sure))]
    if view.corrected:
        uses = {"own": description.called, "corrected": view.corrected.label}
        controls.append(ui.select("use", "Values", uses, view.choice("use", uses)))
    return ui.box(
        "panel problem",
        ui.table(["", "Aim for", "At least", "At most"], rows) if rows else None,
        *(controls if rows else []),
        html.H3("This design"),
        ui.live_text("this-design", "symbols"),
        ui.box("buttons", pinning.form(), ui.action("Open in Explore", {}, "explore")),
        ui.box("note", labels.provenance(view.model)),
    )


def layout(view: View) -> Component:
    task = _task(view)
    if not view.description.scalars and task in ("optimum", "tolerances"):
        raise ExplorerError(f"The study {view.study.name} has no scalars to work this out for.")
    offered = [key for key in _TASKS if view.description.scalars or key in ("sensitivity", "next")]
    tabs = (
        ui.action(_TASKS[k].TITLE, {"task": k}, "optimise", "on" * (k == task)) for k in offered
    )
    heading = ui.box("panel bar", ui.box("segments", *tabs), ui.live_text("basis", "note"))
    return ui.box(
        "sheet deciding", _problem(view), ui.box("stack", heading, *_TASKS[task].layout(view))
    )


def scene(view: View) -> Scene:
    charts, texts = _TASKS[_task(view)].scene(view)
    names = view.problem.names or view.description.headlines
    basis = verdicts.basis(view.model, view.corrected if view.uses_corrected else None, names)
    texts = {
        "basis": (basis, ""),
        "this-design": (labels.design_words(view.description, view.design), ""),
    } | texts
    provenance = f"{labels.provenance(view.model)}. {basis}"
    return Scene(provenance, charts, texts, view.model.name)


def callbacks(app: Dash, library: Library) -> None:
    optimum.callbacks(app, library)
    next_runs.callbacks(app, library)
    ui.follow_zoom(app, "influence")


PAGE = Page("Optimise", "optimise", layout, scene, callbacks)
