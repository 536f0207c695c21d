"""On Train: choose a kind and its settings, see how long it will take, and start it."""

from collections.abc import Callable
from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from pydantic.fields import FieldInfo

from explorer.errors import ExplorerError
from explorer.figures import labels
from explorer.jobs.timing import seconds_a_fit
from explorer.surrogates.kinds import DEFAULT_KIND, KINDS, kind_named
from explorer.surrogates.recipe import Recipe
from explorer.web import components as ui
from explorer.web.view import Library, View


def _entry(key: Any, label: str, value: str = "", hint: str = "", title: str = "") -> Component:
    field = dcc.Input(value, "text", id=key, placeholder=hint, debounce=0.4)
    return html.Label([html.Span(label), field], className="control entry", title=title)


def _default(name: str, field: FieldInfo) -> str:
    if field.default in (None, ()):
        return {"fields": "all", "preset": "none"}.get(name, "Table 5")
    return str(field.default).lower()


def layout(view: View) -> Component:
    study, kind = view.study, view.choice("kind", KINDS, DEFAULT_KIND)
    chosen = kind_named(kind)
    cases = len(study.usable("train"))
    source = f"On {cases} training cases, source: {labels.data_source(study.description)}"
    settings = [
        _entry({"option": name}, name, "", _default(name, field), field.description)
        for name, field in chosen.settings_type.model_fields.items()
        if field.description
    ]
    tuning = ui.box(
        "bar",
        html.Button("Tune", id="start-tuning"),
        _entry("trials", "Trials", "20"),
        html.Span(id="tuning-time", className="heading"),
        html.Span("A Bayesian search of the settings that are left empty", className="note"),
        hidden=not chosen.is_tunable,
    )
    return ui.box(
        "panel",
        ui.box(
            "bar",
            ui.select("kind", "Kind", {name: name for name in KINDS}, kind, True),
            html.Span(chosen.label),
            html.Span(source, className="note"),
        ),
        ui.box("bar settings", *settings),
        ui.box(
            "bar",
            html.Button("Train", id="start-training", className="primary"),
            _entry("seed", "Seed", "0"),
            html.Span("Estimating the time…", id="training-time", className="heading"),
        ),
        tuning,
    )


def _whole(text: str | None, what: str) -> int:
    if not str(text).strip().isdecimal():
        raise ExplorerError(f"{what} must be a whole number from 0 up, but it is {text!r}.")
    return int(str(text))


def _request(view: View, entries: list[dict[str, Any]], seed: str) -> dict[str, Any]:
    given = {e["id"]["option"]: text for e in entries if (text := (e.get("value") or "").strip())}
    kind = view.choice("kind", KINDS, DEFAULT_KIND)
    return {"kind": kind, "options": given, "seed": _whole(seed, "The seed")}


def _time(view: View, recipe: Recipe, fits: int) -> str:
    total = fits * seconds_a_fit(view.library.workspace, recipe)
    return "under a minute" if total < 45 else f"about {labels.duration(max(90, total))}"


def callbacks(app: Dash, library: Library, jobs: Callable[[View], list[Component]]) -> None:
    @app.callback(
        Output("training-time", "children"),
        Output("tuning-time", "children"),
        Input({"option": ALL}, "value"),
        Input("trials", "value"),
        State("view", "data"),
    )
    def estimate(_: Any, trials: str, state: dict[str, str]) -> tuple[str, str]:
        view = View(library, state["query"])
        request, texts = _request(view, ctx.inputs_list[0], "0"), ["", ""]
        try:
            recipe = Recipe.of(view.study, **request)
            texts[0] = f"Takes {_time(view, recipe, recipe.effort)} here"
            if recipe.kind.is_tunable:
                from explorer.surrogates.tuning import Search

                each = Search.of(view.study, **request).recipe
                fits = each.fold_count * _whole(trials, "The number of trials")
                which = ", ".join(each.description.outputs)
                texts[1] = f"Takes {_time(view, each, fits)} for {which}, less what is pruned"
        except ExplorerError as error:
            texts[texts.index("")] = str(error)
        return texts[0], texts[1]

    @app.callback(
        Output("jobs", "children", allow_duplicate=True),
        Input("start-training", "n_clicks"),
        Input("start-tuning", "n_clicks"),
        State({"option": ALL}, "value"),
        State("seed", "value"),
        State("trials", "value"),
        State("view", "data"),
        prevent_initial_call=True,
    )
    def start(*values: Any) -> list[Component]:
        *_, seed, trials, state = values
        view = View(library, state["query"])
        request = _request(view, ctx.states_list[0], seed)
        if ctx.triggered_id == "start-tuning":
            from explorer.surrogates.tuning import Search

            Search.of(view.study, **request)
            count = _whole(trials, "The number of trials")
            library.queue.submit("tune", view.study.name, **request, trials=count)
        else:
            Recipe.of(view.study, **request)
            library.queue.submit("train", view.study.name, **request)
        return jobs(view)
