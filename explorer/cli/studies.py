"""`import`, `inspect` and `export`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from explorer.cli.options import (
    JsonOption,
    ModelOption,
    SetOption,
    StudyArgument,
    WorkspaceOption,
    parse_design,
    progress_bar,
    show,
)
from explorer.cli.training import train
from explorer.errors import ExplorerError
from explorer.study.typed import parse_list, parse_pairs


def _option(text: str, panel: str, *flags: str, metavar: str | None = None) -> Any:
    return typer.Option(*flags, help=text, metavar=metavar, rich_help_panel=panel)


_STUDY, _NAMES, _FILES = "The study", "Names and units", "Field files"
Coordinates = Annotated[str, _option("The columns with positions.", _FILES, metavar="X,Y[,Z]")]
Mesh = Annotated[Path | None, _option("The mesh of AVBP solutions.", _FILES)]


def import_cases(
    table: Annotated[
        Path, typer.Argument(help="CSV or xlsx, a folder or zip with one, or an exported study.")
    ],
    name: Annotated[str, _option("Of the study, or of the attached set.", _STUDY)] = "",
    inputs: Annotated[str, _option("The design's columns.", _STUDY, metavar="A,B,C")] = "",
    like: Annotated[
        str, _option("Take ranges, geometry and units from this study.", _STUDY, metavar="STUDY")
    ] = "",
    source: Annotated[str, _option("RANS, LES, DNS or experiment.", _STUDY)] = "unstated",
    solver: Annotated[str, _option("Shown beside the source.", _STUDY)] = "",
    title: Annotated[str, _option("Default: the name.", _STUDY)] = "",
    ranges: Annotated[
        list[str] | None, _option("An input's range.", _STUDY, "--range", metavar="NAME=LOW:HIGH")
    ] = None,
    append: Annotated[bool, _option("Add to the study --name.", _STUDY, "--append")] = False,
    attach: Annotated[
        str, _option("Attach to this study as a better source.", _STUDY, metavar="STUDY")
    ] = "",
    replace: Annotated[bool, _option("Replace what has this name.", _STUDY, "--replace")] = False,
    then_train: Annotated[bool, _option("Train the default model too.", _STUDY, "--train")] = False,
    mapping: Annotated[
        list[str] | None,
        _option(
            "A quantity's column or array, and its unit.", _NAMES, "--map", metavar="NAME=FROM"
        ),
    ] = None,
    fields: Annotated[str, _option("Import only these fields.", _NAMES, metavar="A,B")] = "",
    ignore: Annotated[str, _option("Columns and arrays to leave out.", _NAMES, metavar="A,B")] = "",
    sheet: Annotated[str, _option("Of a workbook.", _NAMES)] = "",
    length_unit: Annotated[str, _option("Of the files' coordinates.", _NAMES)] = "",
    sector: Annotated[
        float | None, _option("Degrees that the column q_wall covers.", _NAMES)
    ] = None,
    plane: Annotated[
        str, _option("A cut such as y=0, or wedge to average. Default: z=0.", _FILES)
    ] = "",
    axis: Annotated[str, _option("The direction of the flow: x, y or z.", _FILES)] = "x",
    axisymmetric: Annotated[bool, _option("y is a radius.", _FILES, "--axisymmetric")] = False,
    block: Annotated[list[str] | None, _option("Read only this block; repeatable.", _FILES)] = None,
    coordinates: Coordinates = "",
    mesh: Mesh = None,
    workers: Annotated[int, _option("Files read at once.", _FILES)] = 1,
    workspace: WorkspaceOption = None,
) -> None:
    """Make a study from a table of cases and their field files, or add the cases to one."""
    from explorer.readers.intake import import_study
    from explorer.study.case import census

    if then_train and attach:
        raise ExplorerError("Attached cases never enter training: drop --train.")
    with progress_bar() as progress:
        study, report = import_study(
            table,
            workspace=workspace,
            progress=progress,
            name=name,
            inputs=parse_list(inputs),
            like=like,
            source=source,
            solver=solver,
            title=title,
            ranges=parse_pairs("--range", ranges),
            append=append,
            attach=attach,
            replace=replace,
            mapping=parse_pairs("--map", mapping),
            fields=parse_list(fields),
            ignore=parse_list(ignore),
            sheet=sheet,
            length_unit=length_unit,
            sector=sector,
            plane=plane,
            axis=axis,
            axisymmetric=axisymmetric,
            blocks=block or (),
            coordinates=parse_list(coordinates),
            mesh=str(mesh.absolute()) if mesh else "",
            workers=workers,
        )
    matched = Table("name", "kind", "from", "unit", box=None)
    for match in report.matches:
        matched.add_row(match.name, match.kind, match.origin, match.conversion)
    show(*[matched] * bool(report.matches), *report.notes)
    show(f"{study.name}, source: {study.description.source}. {census(study.cases.values())}.")
    if attach:
        show(f"The Validate page of {attach} now draws error maps against these cases.")
    elif then_train:
        train(study.name, workspace=workspace)
    elif report.matches:
        show(f"Next: injector-explorer train {study.name}")


def inspect(
    file: Annotated[Path, typer.Argument(help="A CFD file, or an OpenFOAM case folder.")],
    coordinates: Coordinates = "",
    mesh: Mesh = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show what the readers see in one CFD file."""
    from explorer.readers.isolation import inspect_file

    found = inspect_file(file, parse_list(coordinates), mesh)
    if as_json:
        typer.echo(json.dumps(found))
        return
    spans = zip("xyz", found["bounds"][::2], found["bounds"][1::2], strict=True)
    box = ", ".join(f"{axis} {low:.6g} to {high:.6g}" for axis, low, high in spans)
    arrays = Table("array", "min", "max", box=None)
    for name, array in found["arrays"].items():
        for index, part in enumerate(array.get("components", [array])):
            ends = ("NaN" if part[end] is None else f"{part[end]:.6g}" for end in ("min", "max"))
            arrays.add_row(f"{name}:{index}" if "components" in array else name, *ends)
    blocks = Table("block", "points", "cells", "dimensions", box=None)
    for name, block in found["blocks"].items():
        blocks.add_row(name, *(f"{number:,}" for number in block.values()))
    show(f"{found['points']:,} points: {box} {found['length_unit']}", "", arrays, "", blocks)


def export(
    study: StudyArgument,
    out: Annotated[Path, typer.Option(help="A .zip for the study, or a .vtu for its fields.")],
    settings: SetOption = None,
    model: ModelOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a study as one archive, or the predicted fields of one design for ParaView."""
    from explorer.study.archive import export_study
    from explorer.study.files import replacing, write_atomically
    from explorer.study.workspace import Workspace

    home = Workspace.at(workspace)
    chosen = home.study(study)
    if out.suffix.lower() == ".zip" and not settings and not model:
        with replacing(out) as file:
            export_study(home, chosen, file)
    elif out.suffix.lower() == ".vtu":
        from explorer import api
        from explorer.figures.paraview import predicted_fields

        description = chosen.description
        design = parse_design(description, settings) if settings else description.reference
        content = predicted_fields(api.load_model(study, model, workspace=workspace), design)
        write_atomically(out, content)
    else:
        raise ExplorerError("--out must end in .vtu, or in .zip without --set and --model.")
    typer.echo(f"Wrote {out}.", err=True)
