"""The Data page's import: upload, say what is what, preview one case, then import as a job."""

from typing import Any, get_args

from dash import Dash, Input, Output, State, dcc, html, no_update
from dash.development.base_component import Component

from explorer.errors import ExplorerError, one_of
from explorer.figures.export import packed
from explorer.figures.preview import field_preview
from explorer.readers import intake
from explorer.readers.case_table import column_names
from explorer.readers.options import Options
from explorer.readers.uploads import Upload
from explorer.study.archive import archived_name
from explorer.study.description import Source
from explorer.study.typed import parse_list, parse_pairs
from explorer.web import components as ui
from explorer.web.job_bar import job_bar
from explorer.web.view import Library, View

_TYPED = {  # label and example
    "name": ("Name", "e.g. my-les"),
    "solver": ("Solver", "e.g. AVBP 7.8"),
    "plane": ("Plane", "z=0, or wedge"),
    "length_unit": ("Length unit", "as stated, or as fits"),
    "sector": ("Degrees that q_wall covers", "30"),
    "ignore": ("Ignore", "columns and arrays"),
    "fields": ("Only these fields", "e.g. T, u"),
    "blocks": ("Only these blocks", "e.g. internalMesh"),
    "coordinates": ("Coordinates", "e.g. x, y"),
    "sheet": ("Sheet", "of a workbook"),
    "ranges": ("Range", "e.g. l_r=0:20"),
}
_CHOSEN = ("table", "purpose", "inputs", "source", "axis", "mapping")
_FORM = {name: State(f"import-{name}", "value") for name in (*_CHOSEN, *_TYPED)}
_AXES = {"x": "along x", "y": "along y", "z": "along z"}
_AXES |= {f"{axis} round": f"axisymmetric about {axis}" for axis in "xyz"}


def _asked(label: str, control: Component, classes: str = "for-tables") -> Component:
    return ui.box(f"asked {classes}", html.Span(label), control)


def _typed(name: str, classes: str = "for-tables") -> Component:
    label, example = _TYPED[name]
    return _asked(label, dcc.Input("", id=f"import-{name}", placeholder=example), classes)


def _choice(name: str, options: dict[str, str], value: Any = None, **more: Any) -> Component:
    choices = ui.dropdown_options(options)
    return dcc.Dropdown(choices, value, id=f"import-{name}", clearable=False, **more)


def panel(view: View) -> Component:
    study = view.study.name
    purposes = {"new": "A new study"}
    purposes |= {f"like {n}": f"A new study like {n}" for n in view.library.workspace.studies()}
    purposes |= {
        "append": f"More cases for {study}",
        "attach": f"Higher-fidelity cases for {study}",
    }
    mapping = dcc.Textarea("", id="import-mapping", placeholder="e.g. T=Temp [degC], one a line")
    form = [
        _asked("Import as", _choice("purpose", purposes, "new"), "for-tables double"),
        _typed("name", ""),
        _asked("Source", _choice("source", {s: s for s in get_args(Source)}, "unstated")),
        _typed("solver"),
        _asked("Table", _choice("table", {})),
        _asked(
            "Inputs",
            _choice("inputs", {}, [], multi=True, placeholder="those of the other study, if any"),
            "for-tables double",
        ),
        _asked("Flow", _choice("axis", _AXES, "x")),
        *map(_typed, ("plane", "length_unit", "sector")),
        _asked("Map: which column or array a quantity is", mapping, "for-tables double"),
        *map(_typed, ("ignore", "fields", "blocks", "coordinates", "sheet", "ranges")),
        ui.box(
            "buttons",
            html.Button("Preview", id="preview-import", className="for-tables"),
            html.Button("Import and train", id="start-import", className="primary"),
            html.Span(id="import-kind", className="note"),
        ),
    ]
    hint = (
        "or drop them here: a table of cases with a zip of its field files, or an exported study."
    )
    return ui.box(
        "panel",
        ui.box(
            "bar",
            html.H3("Import"),
            html.Button("Choose files", id="choose-files"),
            html.Span(hint, id="upload-state", className="note"),
        ),
        dcc.Store(id="upload"),
        html.Div(form, id="import-form", hidden=True),
        html.Div(id="import-job"),
        dcc.Loading(html.Div(id="import-preview"), type="dot", delay_show=300),
        id="importer",
    )


def _options(form: dict[str, Any], study: str) -> Options:
    purpose, _, like = form["purpose"].partition(" ")
    text = {name: (form[name] or "").strip() for name in _TYPED}
    return Options.of(
        name=study if purpose == "append" else text["name"],
        like=like,
        append=purpose == "append",
        attach=study * (purpose == "attach"),
        inputs=form["inputs"] or (),
        source=form["source"],
        axis=form["axis"][0],
        axisymmetric=len(form["axis"]) > 1,
        mapping=parse_pairs("Map", filter(str.strip, (form["mapping"] or "").splitlines())),
        sector=text["sector"] or None,
        ranges=parse_pairs("Range", parse_list(text["ranges"])),
        **{name: text[name] for name in ("solver", "plane", "length_unit", "sheet")},
        **{name: parse_list(text[name]) for name in ("ignore", "fields", "blocks", "coordinates")},
    )


def _preview(upload: Upload, found: intake.Preview) -> list[Component]:
    report = found.report
    rows = [[m.name, m.kind, m.origin, m.conversion] for m in report.matches]
    remarks = [html.Li(upload.plainly(f), **ui.data(tone="warn")) for f in report.faults]
    remarks += [html.Li(note) for note in report.notes]
    maps = [
        dcc.Tab(
            dcc.Graph(
                figure=packed(field_preview(found.solution, match, found.length_unit)),
                config={"displayModeBar": False},
                className="preview-map",
            ),
            label=match.name,
            className="preview-tab",
        )
        for match in report.matches
        if found.solution and match.kind == "field"
    ]
    return [
        ui.box("matches", ui.table(["Name", "Kind", "From", "Unit"], rows)),
        html.Div([html.H3(found.caption), *[dcc.Tabs(maps)] * bool(maps), html.Ul(remarks)]),
    ]


def callbacks(app: Dash, library: Library) -> None:
    @app.callback(
        Output("import-form", "hidden"),
        Output("import-table", "options"),
        Output("import-table", "value"),
        Output("import-name", "value"),
        Output("import-kind", "children"),
        Output("import-preview", "children", allow_duplicate=True),
        Input("upload", "data"),
        prevent_initial_call=True,
    )
    def uploaded(name: str) -> tuple[Any, ...]:
        upload = Upload(library.workspace, name)
        upload.unpack()
        if exported := archived_name(upload.root):
            kind = html.Span("An exported study, with its models.", **ui.data(exported=True))
            return False, [], None, exported, kind, []
        if not (tables := upload.tables()):
            raise ExplorerError("The upload has no table of cases: add a .csv or an .xlsx.")
        return False, tables, tables[0], no_update, "", []

    @app.callback(
        Output("import-inputs", "options"),
        Output("import-inputs", "value"),
        Input("import-table", "value"),
        Input("import-sheet", "n_blur"),
        Input("upload", "data"),
        State("import-sheet", "value"),
        State("import-inputs", "value"),
        prevent_initial_call=True,
    )
    def offer(table: str, _: int, name: str, sheet: str, chosen: list[str]) -> tuple[Any, Any]:
        upload = Upload(library.workspace, name)
        with upload.named_plainly():
            names = column_names(upload.table(table), sheet or "") if table else []
        return names, [name for name in chosen or () if name in names]

    form = {"form": _FORM, "name": State("upload", "data"), "state": State("view", "data")}

    @app.callback(
        Output("import-preview", "children"),
        inputs={"_": Input("preview-import", "n_clicks")} | form,
        prevent_initial_call=True,
    )
    def preview(_: int, form: dict[str, Any], name: str, state: dict[str, str]) -> list[Component]:
        upload = Upload(library.workspace, name)
        options = _options(form, View(library, state["query"]).study.name)
        with upload.named_plainly():
            table = upload.table(one_of(form["table"], upload.tables(), "table"))
            return _preview(upload, intake.preview(library.workspace, table, options, upload.root))

    @app.callback(
        Output("import-job", "children", allow_duplicate=True),
        inputs={"_": Input("start-import", "n_clicks")} | form,
        prevent_initial_call=True,
    )
    def start(_: int, form: dict[str, Any], name: str, state: dict[str, str]) -> Component:
        view = View(library, state["query"])
        upload, study = Upload(library.workspace, name), view.study
        is_export = bool(archived_name(upload.root))
        options = Options(name=form["name"] or "") if is_export else _options(form, study.name)
        if not options.name:
            raise ExplorerError("Give it a name first.")
        if not options.append:
            library.workspace.check_free(options.name, parent=study if options.attach else None)
        job = library.queue.submit(
            "attach" if options.attach else "import",
            options.attach or options.name,
            upload=upload.id,
            table="" if is_export else form["table"],
            options=options.model_dump(exclude_defaults=True),
        )
        return job_bar(view, job)

    @app.callback(Output("start-import", "children"), Input("import-purpose", "value"))
    def label(purpose: str) -> str:
        return "Attach" if purpose == "attach" else "Import and train"

    @app.callback(Output("import-job", "children"), Input("status", "data"), State("view", "data"))
    def follow(_: Any, state: dict[str, str]) -> Component | None:
        job = next(iter(library.queue.jobs()), None)
        if job and job.task in ("import", "attach"):
            return job_bar(View(library, state["query"]), job)
        return None
