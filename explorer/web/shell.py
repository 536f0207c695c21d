"""What all pages share: the header, routing, and the callback that draws a settled view."""

from typing import Any

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from explorer.errors import ExplorerError, one_of
from explorer.figures import export, style
from explorer.figures.rendering import FORMATS
from explorer.surrogates.kinds import DEFAULT_KIND
from explorer.web import components as ui
from explorer.web.pages import PAGES
from explorer.web.view import DEFAULT_STUDY, Library, View

_MODEL = {"control": "model", "rebuild": True}


def layout() -> Component:
    """`assets/view.js` writes `route` to build a page, and `status` when it has changed."""
    stores = [dcc.Store(id=name) for name in ("route", "status", "refusal")]
    return html.Div([*stores, html.Div(id="page"), html.Div(id="notice", role="alert")])


def _model_options(view: View) -> dict[str, str]:
    cards = view.shelf.cards()
    return {card.kind: f"newest {card.kind}" for card in cards.values()} | {n: n for n in cards}


def _exports(view: View, page: str) -> Component:
    def row(title: str, *buttons: Component) -> Component:
        return ui.box("fact", html.Span(title), ui.box("buttons", *buttons))

    sizes = {name: f"{name}, {size.millimetres} mm" for name, size in export.SIZES.items()}
    description = view.study.description
    sweeps = [
        row(f"Sweep of {spec.label}", ui.download("GIF", f"export/sweep/{name}.gif"))
        for name, spec in description.inputs.items()
        if page == "explore" and description.fields
    ]
    present = "" if view.values.get("present") else "1"
    menu = ui.box(
        "panel menu",
        row("Report", *(ui.download(e.upper(), f"export/report.{e}") for e in ("html", "pdf"))),
        ui.select("size", "Figure size", sizes, view.choice("size", sizes)),
        row(
            "This page's figures",
            *(ui.download(e.upper(), f"figures/{page}.{e}.zip") for e in FORMATS),
        ),
        *sweeps,
        ui.action("Present" if present else "End the presentation", {"present": present}, page),
    )
    return html.Details([html.Summary("Share"), menu], className="dropdown", id="share")


def _header(view: View, current: str, models: dict[str, str]) -> Component:
    studies = {name: name for name in view.library.workspace.studies()}
    links = [
        html.A(
            page.title,
            href=f"./{page.path}",
            className="on" * (name == current),
            **ui.data(page=name),
        )
        for name, page in PAGES.items()
    ]
    return html.Header(
        [
            html.H1("Injector Explorer"),
            ui.select("study", "Study", studies, view.values.get("study", DEFAULT_STUDY), True),
            ui.select("model", "Model", models, view.values.get("model", DEFAULT_KIND), True),
            html.A(id="job-badge", href="./train", **ui.data(page="train")),
            html.Nav(links),
            *([_exports(view, current)] if models else []),
        ]
    )


def _page(library: Library, route: dict[str, str]) -> Component:
    view, models = View(library, route["query"]), {}
    try:
        view.choice("size", export.SIZES)
        models = _model_options(view)
        body = PAGES[one_of(route["page"], PAGES, "page")].layout(view)
        stores = [dcc.Store(id="view", data=route), dcc.Store(id="drawn"), dcc.Store(id="move")]
    except ExplorerError as error:
        afresh = f"./?study={view.study.name}" if models else "./"
        body = ui.box(
            "panel prose refusal", html.P(str(error)), html.A("Reset the view", href=afresh)
        )
        stores = []
    header = _header(view, route["page"], models)
    parts = [header, html.Main(body), *stores, dcc.Store(id="chosen"), dcc.Store(id="go")]
    return html.Div(
        parts, key=route["serial"], className="present" * bool(view.values.get("present"))
    )


def callbacks(app: Dash, library: Library) -> None:
    def script(name: str, *wiring: Any, **options: Any) -> None:
        app.clientside_callback(ClientsideFunction("explorer", name), *wiring, **options)

    script("start", Output("route", "data"), Input("page", "id"))
    script("show", Input("drawn", "data"))
    script("refused", Input("refusal", "data"))
    script("go", Input("go", "data"), prevent_initial_call=True)
    script("move", Input("move", "data"), prevent_initial_call=True)
    controls = Input({"control": ALL, "rebuild": ALL}, "value")
    script("chosen", Output("chosen", "data"), controls, prevent_initial_call=True)

    @app.callback(Output("page", "children"), Input("route", "data"))
    def build(route: dict[str, str]) -> Component:
        return _page(library, route)

    @app.callback(Output("drawn", "data"), Input("view", "data"))
    def draw(state: dict[str, str]) -> dict[str, Any]:
        try:
            view = View(library, state["query"])
            scene = PAGES[state["page"]].scene(view)
            figures = {name: export.packed(figure()) for name, figure in scene.charts.items()}
            for figure in figures.values() if view.values.get("present") else ():
                figure["layout"] = style.enlarged(figure["layout"])
        except ExplorerError as error:
            return state | {"error": str(error)}
        # As one string, which Dash neither walks nor copies.
        content = {"figures": figures, "texts": scene.texts, "model": scene.model}
        return state | {"scene": export.to_json(content).decode()}

    @app.callback(
        Output("job-badge", "children"),
        Output("job-badge", "className"),
        Output(_MODEL, "options"),
        Input("status", "data"),
        State("route", "data"),
    )
    def report(_: Any, route: dict[str, str]) -> tuple[str, str, list[Any]]:
        options = ui.dropdown_options(_model_options(View(library, route["query"])))
        jobs = library.queue.jobs()
        if not jobs:
            return "", "", options
        active = [job for job in jobs if job.active]
        job = active[-1] if active else jobs[0]
        state = f"{job.fraction:.0%}" if job.state == "running" else job.state
        waiting = f", {len(active) - 1} waiting" * (len(active) > 1)
        return f"{job.task.capitalize()} {job.study}: {state}{waiting}", job.state, options

    for page in PAGES.values():
        page.callbacks(app, library)
