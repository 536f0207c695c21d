"""A job in one line, on Train and under the Data page's import."""

from dash import html
from dash.development.base_component import Component

from explorer.jobs.queue import Job
from explorer.web import components as ui
from explorer.web.view import View


def _follow_up(view: View, job: Job) -> Component | None:
    if job.active:
        return html.Button("Cancel", id={"cancel": job.id})
    if job.state != "done" or job.task == "extend":
        return None
    study = {} if job.study == view.study.name else {"study": job.study}
    if job.task == "tune":
        return html.Button("Train the best", id={"train-best": job.id})
    if job.task in ("train", "import"):
        label = "Use this model" if job.task == "train" else "Explore it"
        return ui.action(label, study | {"model": job.result}, "explore")
    return ui.action("Error maps", study | {"case": job.result, "part": ""}, "validate")


def job_bar(view: View, job: Job, *details: Component) -> Component:
    return ui.box(
        "bar",
        html.Span(job.state, className="state"),
        html.Strong(f"{job.task.capitalize()} {job.study}"),
        *details,
        html.Progress(value=f"{job.fraction:.3f}", max="1") if job.active else None,
        html.Span(job.message, className="message"),
        _follow_up(view, job),
        **ui.data(state=job.state),
    )
