"""Train: start a job, watch the queue, and pick among the models."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from explorer.errors import ExplorerError, one_of
from explorer.figures import labels
from explorer.jobs.queue import Job
from explorer.surrogates.model import DEFAULT_KIND, KINDS
from explorer.web import components as ui
from explorer.web.page import Page
from explorer.web.view import Library, View


def _follow_up(view: View, job: Job) -> Component | None:
    if job.active:
        return html.Button("Cancel", id={"cancel": job.id})
    if job.state != "done":
        return None
    study = {} if job.study == view.study.name else {"study": job.study}
    if job.task == "train":
        return ui.action("Use this model", study | {"model": job.result}, "explore")
    return ui.action("Error maps", study | {"case": job.result}, "validate")


def _job(view: View, job: Job, is_latest: bool) -> Component:
    arguments = job.arguments.get("design", job.arguments)
    settings = ", ".join(f"{name} {value}" for name, value in arguments.items())
    log = html.Pre(view.library.queue.log(job))
    return ui.box(
        "job",
        ui.box(
            "bar",
            html.Span(job.state, className="state"),
            html.Strong(f"{job.task.capitalize()} {job.study}"),
            html.Span(f"{settings}; {job.created:%Y-%m-%d %H:%M:%S} UTC", className="note"),
            html.Progress(value=f"{job.fraction:.3f}", max="1"),
            html.Span(job.message, className="message"),
            _follow_up(view, job),
        ),
        html.Details(
            [html.Summary("Log"), log],
            open=job.state == "running" or (is_latest and not job.active),
        ),
        **ui.data(state=job.state),
    )


def _jobs(view: View) -> list[Component]:
    rows = [_job(view, job, not index) for index, job in enumerate(view.library.queue.jobs())]
    return rows or [ui.box("note", "No jobs yet.")]


def _models(view: View) -> Component:
    description = view.study.description
    metrics = dict.fromkeys(description.headlines, "E_r") | dict.fromkeys(description.fields, "E_n")
    errors = [
        ui.symbol(f"{m} of {description.outputs[name].symbol}") for name, m in metrics.items()
    ]
    rows = [
        [
            name,
            f"{card.created:%Y-%m-%d %H:%M}",
            f"{len(card.cases)}" + " (the study has changed)" * (not card.is_current(view.study)),
            f"{card.seconds:.1f} s, {card.device}",
            *(
                labels.percent(getattr(card.cross_validation.outputs.get(output), metric, None))
                for output, metric in metrics.items()
            ),
            ui.action("Use", {"model": name}, "explore"),
        ]
        for name, card in view.shelf.cards().items()
    ]
    return ui.table(["Model", "Trained (UTC)", "Cases", "Took", *errors, ""], rows)


def layout(view: View) -> Component:
    study = view.study
    cases = f"{len(study.usable('train'))} training cases"
    kind = dcc.Dropdown([*KINDS], DEFAULT_KIND, id="kind", clearable=False, searchable=False)
    return ui.box(
        "sheet",
        ui.box(
            "panel bar",
            ui.box("control select", html.Span("Kind"), kind),
            html.Label([html.Span("Seed"), dcc.Input("0", id="seed")], className="control entry"),
            html.Button("Train", id="start-training", className="primary"),
            html.Span(
                f"On {cases}, source: {labels.data_source(study.description)}", className="note"
            ),
        ),
        ui.box("panel", ui.box("bar", html.H3("Jobs")), html.Div(id="jobs")),
        ui.box(
            "panel",
            ui.box("bar", html.H3("Models, with their cross-validated errors")),
            html.Div(id="models"),
        ),
    )


def callbacks(app: Dash, library: Library) -> None:
    @app.callback(
        Output("jobs", "children"),
        Output("models", "children"),
        Input("status", "data"),
        State("view", "data"),
    )
    def refresh(_: Any, state: dict[str, str]) -> tuple[list[Component], Component]:
        view = View(library, state["query"])
        return _jobs(view), _models(view)

    @app.callback(
        Output("jobs", "children", allow_duplicate=True),
        Input("start-training", "n_clicks"),
        State("kind", "value"),
        State("seed", "value"),
        State("view", "data"),
        prevent_initial_call=True,
    )
    def start(_: int, kind: str, seed: str, state: dict[str, str]) -> list[Component]:
        if not str(seed).strip().isdecimal():
            raise ExplorerError(f"The seed must be a whole number from 0 up, but it is {seed!r}.")
        view = View(library, state["query"])
        library.queue.submit(
            "train", view.study.name, kind=one_of(kind, KINDS, "kind"), seed=int(seed)
        )
        return _jobs(view)

    @app.callback(Input({"cancel": ALL}, "n_clicks"), prevent_initial_call=True)
    def cancel(_: list[int | None]) -> None:
        if ctx.triggered_id and ctx.triggered[0]["value"]:
            library.queue.cancel(ctx.triggered_id["cancel"])


PAGE = Page("Train", "train", layout, callbacks=callbacks)
