"""Explore: sliders on the left, and all that they move on the right."""

from functools import partial
from typing import Any

from dash import Dash, Input, Output, State, ctx, html
from dash.development.base_component import Component

from explorer.analysis.sweeps import along_each
from explorer.figures import labels, maps, responses
from explorer.figures.style import Figure
from explorer.study.geometry import Design
from explorer.web import cards, pinning, verification
from explorer.web import components as ui
from explorer.web.page import Charts, Page, Scene
from explorer.web.view import Library, View

_MIRROR = "mirror"


def _layers(view: View) -> dict[str, str]:
    fields = ui.labels_of(view.description.fields)
    return fields | {
        name + maps.BAND_SUFFIX: f"{label}: uncertainty" for name, label in fields.items()
    }


def _shown(view: View) -> list[str]:
    upper, lower = (
        view.choice("field", _layers(view)),
        view.choice("lower", [_MIRROR, *_layers(view)]),
    )
    return [upper] if lower in (_MIRROR, upper) else [upper, lower]


def _tabs(view: View) -> dict[str, str]:
    several = len(view.description.inputs) > 1
    return {"profiler": "Profiler"} | ({"charts": "Design charts"} if several else {})


def _attached(view: View) -> list[Component]:
    """For each set of higher-fidelity cases, the way to the model's errors against it."""
    return [
        ui.action(f"Error maps against {name}", {"case": f"{name}/{case}", "part": ""}, "validate")
        for name, study in view.study.attached.items()
        for case in [*study.cases][:1]
    ]


def _slider(view: View, name: str) -> Component:
    spec, title = view.description.inputs[name], "Play a sweep of this input"
    play = html.Button("▶", title=title, className="play", **ui.data(play=name))
    return ui.box("slider", ui.named(spec), ui.Slider(name, spec, view.design[name]), play)


def _corrections(view: View) -> list[Component]:
    if not view.corrected:
        return []
    uses = {"own": view.description.called, "corrected": f"Also {view.corrected.label}"}
    sets = {name: name for name in view.evidence.corrections}
    better = [ui.select("better", "Correct by", sets, view.choice("better", sets), True)]
    return [ui.select("use", "Charts", uses, view.choice("use", uses)), *better * (len(sets) > 1)]


def field_map(view: View, design: Design) -> Figure:
    corrected = view.corrected if view.uses_corrected else None
    return maps.predicted_map(view.model, design, _shown(view), view.levels, view.window, corrected)


def _sidebar(view: View) -> Component:
    description = view.description
    sliders = [_slider(view, name) for name in description.inputs]
    outputs = ui.select("outputs", "Outputs", ui.labels_of(description.scalars), view.outputs, True)
    levels = ui.box("levels", html.H3("Iso-line levels"), *ui.level_entries(view))
    link = html.Button("Copy link", id="copy-link", title="A link to this view, with this model")
    return ui.box(
        "panel sidebar",
        *sliders,
        *cards.standing(view.model),
        outputs if description.scalars else None,
        *_corrections(view),
        levels if description.fields else None,
        ui.box(
            "buttons", pinning.form(), link, verification.button() if description.setup else None
        ),
        *_attached(view),
        verification.panel() if description.setup else None,
        ui.live_text("provenance", "note source"),
    )


def _map(view: View) -> Component:
    shown, layers = _shown(view), _layers(view)
    lower = ui.select(
        "lower", "Below the axis", {_MIRROR: "The same"} | layers, [*shown, _MIRROR][1]
    )
    return ui.chart(
        "field-map",
        ui.select("field", "Field", layers, shown[0]),
        lower if view.description.shape.axisymmetric else None,
        ui.window_buttons(view),
        ui.live_text("field-note", "note"),
        classes="map",
    )


def _responses(view: View) -> list[Component]:
    description, tab = view.description, view.choice("tab", _tabs(view))
    tabs = ui.box(
        "segments",
        *(ui.action(t, {"tab": k}, "explore", "on" * (k == tab)) for k, t in _tabs(view).items()),
    )
    if tab == "profiler":
        return [ui.chart("profiler", tabs, classes="wide")] + [
            ui.chart(f"profile-{name}", html.H3(spec.label))
            for name, spec in description.profiles.items()
        ]
    scalar, x, y = view.chart_axes
    inputs = ui.labels_of(description.inputs)
    caveat = description.scalars[scalar].caveat
    return [
        ui.chart(
            "design-contours",
            tabs,
            ui.select("scalar", "", ui.labels_of(description.scalars), scalar, True),
        ),
        ui.chart(
            "design-families",
            ui.select("x", "Over", inputs, x, True),
            ui.select("y", "and", {k: v for k, v in inputs.items() if k != x}, y),
        ),
        ui.box(
            "caveat",
            caveat or "Click a chart to move the design.",
            **ui.data(tone="warn" * bool(caveat)),
        ),
    ]


def layout(view: View) -> Component:
    description = view.description
    return ui.box(
        "explore",
        _sidebar(view),
        ui.box(
            "results",
            ui.box("cards", *(cards.card(view.model, name) for name in view.outputs)),
            _map(view) if description.fields else None,
            ui.box("responses", *_responses(view)) if description.scalars else None,
        ),
    )


def scene(view: View) -> Scene:
    model, evidence, design, description = view.model, view.evidence, view.design, view.description
    charts: Charts = {}
    sweep = along_each(model, design, view.outputs)
    texts = cards.texts(evidence, design, sweep.here, view.corrected)
    corrected = view.corrected if view.uses_corrected else None
    texts["provenance"] = labels.provenance(model), ""
    if description.fields:
        shown = _shown(view)
        charts["field-map"] = partial(field_map, view, design)
        specs = [description.fields[name.removesuffix(maps.BAND_SUFFIX)] for name in shown]
        notes = {f"{spec.label}: {spec.note}": None for spec in specs if spec.note}
        givers = {
            model.giver(name.removesuffix(maps.BAND_SUFFIX)).card.kind: None for name in shown
        }
        by = [f"By {' and '.join(givers)}"] if model.rest else []
        texts["field-note"] = "; ".join([*by, *notes]), ""
    if description.scalars and view.choice("tab", _tabs(view)) == "profiler":
        charts["profiler"] = partial(responses.profiler, evidence, design, sweep, corrected)
        for name in description.profiles:
            charts[f"profile-{name}"] = partial(responses.profile, model, design, name)
    elif description.scalars:
        arguments = evidence, design, *view.chart_axes
        charts["design-contours"] = partial(responses.design_contours, *arguments)
        charts["design-families"] = partial(responses.design_families, *arguments, corrected)
    return Scene(labels.provenance(model), charts, texts, model.name)


def clicked_design(view: View, chart: str, point: dict[str, Any]) -> dict[str, float]:
    """The inputs that a click on a design chart sets."""
    _, x, y = view.chart_axes
    moved = {x: point["x"]}
    if chart == "design-contours":
        moved[y] = point["y"]
    elif point["curveNumber"] < responses.FAMILY_SIZE:
        moved[y] = point["customdata"]
    return moved


def callbacks(app: Dash, library: Library) -> None:
    ui.follow_zoom(app, "field-map")
    verification.callbacks(app, library)
    pinning.callbacks(app, library)

    @app.callback(
        Output("move", "data"),
        Input("design-contours", "clickData"),
        Input("design-families", "clickData"),
        State("view", "data"),
        prevent_initial_call=True,
    )
    def move(contours: Any, families: Any, state: dict[str, str]) -> dict[str, float]:
        click = ctx.triggered[0]["value"]
        if not click:
            return {}
        return clicked_design(
            View(library, state["query"]), str(ctx.triggered_id), click["points"][0]
        )


PAGE = Page("Explore", "", layout, scene, callbacks)
