"""Train: start a job, watch the queue, and pick among the models."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, html
from dash.development.base_component import Component

from explorer.errors import ExplorerError, reading
from explorer.figures import labels, learning
from explorer.jobs.queue import Job, Queue
from explorer.surrogates.live import Live
from explorer.web import components as ui
from explorer.web import training_form
from explorer.web.job_bar import job_bar
from explorer.web.page import Page
from explorer.web.view import Library, View


def _fault(message: str) -> Component:
    return ui.box("bar", message, **ui.data(tone="warn"))


def _live(queue: Queue, job: Job) -> Live:
    with reading(path := queue.live_file(job)):
        return Live.model_validate_json(path.read_bytes()) if path.exists() else Live()


def _charts(queue: Queue, job: Job) -> Component | None:
    try:
        live = _live(queue, job)
    except ExplorerError as error:
        return _fault(str(error))
    figures = [
        *([learning.training_curves(live.curves)] if live.curves else []),
        *([learning.trial_history(live.trials)] if live.trials else []),
    ]
    if not figures:
        return None
    best = (
        live.best
        and f"Best: {labels.options(live.best.options)}, {labels.percent(live.best.error)}"
    )
    return ui.box("", ui.box("row live", *map(ui.graph, figures)), best and ui.box("bar", best))


def _job(view: View, job: Job, is_latest: bool) -> Component:
    arguments = dict(job.arguments.get("design", job.arguments))
    arguments |= arguments.pop("options", {})
    if "designs" in arguments:
        arguments = {"runs": len(arguments["designs"])}
    if "table" in arguments:
        arguments = {"table": arguments["table"]}
    settings = ", ".join(f"{name} {value}" for name, value in arguments.items())
    note = html.Span(f"{settings}; {job.created:%Y-%m-%d %H:%M:%S} UTC", className="note")
    is_open = job.state == "running" or (is_latest and not job.active)
    charts = _charts(view.library.queue, job) if is_open else None
    log = html.Pre(view.library.queue.log(job))
    return ui.box(
        "job",
        job_bar(view, job, note),
        charts,
        html.Details([html.Summary("Log"), log], open=is_open and not charts),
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
            f"{len(card.fitted)}" + " (the study has changed)" * bool(view.shelf.changes(card)),
            f"{labels.duration(card.seconds)}, {card.device}",
            *(
                labels.percent(getattr(score, metric))
                if (score := card.cross_validation.outputs.get(output))
                else ""
                for output, metric in metrics.items()
            ),
            ui.action("Use", {"model": name}, "explore"),
        ]
        for name, card in view.shelf.cards().items()
    ]
    return ui.box(
        "",
        *map(_fault, view.shelf.faults()),
        ui.table(["Model", "Trained (UTC)", "Cases", "One fit", *errors, ""], rows),
    )


def layout(view: View) -> Component:
    return ui.box(
        "sheet",
        training_form.layout(view),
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

    training_form.callbacks(app, library, _jobs)

    @app.callback(Input({"train-best": ALL}, "n_clicks"), prevent_initial_call=True)
    def train_best(_: list[int | None]) -> None:
        if ctx.triggered_id and ctx.triggered[0]["value"]:
            job = library.queue.job(ctx.triggered_id["train-best"])
            request = {key: job.arguments[key] for key in ("kind", "seed")}
            best = _live(library.queue, job).best_options
            library.queue.submit("train", job.study, **request, options=best)

    @app.callback(Input({"cancel": ALL}, "n_clicks"), prevent_initial_call=True)
    def cancel(_: list[int | None]) -> None:
        if ctx.triggered_id and ctx.triggered[0]["value"]:
            library.queue.cancel(ctx.triggered_id["cancel"])


PAGE = Page("Train", "train", layout, callbacks=callbacks)
