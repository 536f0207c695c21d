"""`predict`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from explorer.cli.options import (
    JsonOption,
    ModelOption,
    SetOption,
    StudyArgument,
    WorkspaceOption,
    parse_design,
    show,
)
from explorer.errors import ExplorerError


def predict(
    study: StudyArgument,
    settings: SetOption = None,
    designs: Annotated[Path | None, typer.Option(help="CSV with one design a row.")] = None,
    at: Annotated[Path | None, typer.Option(help="CSV of points x, y: predict fields.")] = None,
    out: Annotated[Path | None, typer.Option(help="CSV to write. Default: print it.")] = None,
    model: ModelOption = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Correct by the higher-fidelity cases.")
    ] = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Predict the scalars of one design or many, or the fields at points."""
    from explorer.study.files import write_atomically
    from explorer.study.tables import read_columns, read_designs, to_csv
    from explorer.study.workspace import Workspace

    if bool(settings) == bool(designs):
        raise ExplorerError("Give one design with --set NAME=VALUE, or a table with --designs.")
    if as_json and (designs or at or out):
        raise ExplorerError("--json prints one design's scalars: drop --designs, --at and --out.")
    if out and out.resolve() in [path.resolve() for path in (designs, at) if path]:
        raise ExplorerError(f"--out would overwrite the input {out}. Choose another file.")
    description = Workspace.at(workspace).study(study).description
    rows = (
        read_designs(designs, description) if designs else parse_design(description, settings or [])
    )
    points = read_columns(at, dict.fromkeys("xy", description.length_unit)) if at else None

    from explorer import api  # only now, so that bad input is refused before torch loads
    from explorer.figures import labels, verdicts
    from explorer.surrogates.contract import Z_95

    chosen = api.load_model(study, model, workspace=workspace)
    better = api.load_corrected(study, model, workspace=workspace) if corrected else None
    table, source = api.predict(better or chosen, rows, points), f"{labels.provenance(chosen)}."
    if better:
        names = [*(description.fields if at else description.scalars)]
        source += f" {verdicts.basis(chosen, better, names)}"
    if out:
        write_atomically(out, to_csv(table).encode())
        typer.echo(f"Wrote {len(table):,} rows to {out}. {source}", err=True)
    elif designs or at:
        typer.echo(to_csv(table), nl=False)
    else:
        row, scalars = table.iloc[0], chosen.description.scalars
        found = {name: {"mean": row[name], "std": row[f"{name}_std"]} for name in scalars}
        if as_json:
            typer.echo(json.dumps(found))
            return
        lines = Table("scalar", "value", "95 % band", "unit", "note", box=None)
        for name, spec in scalars.items():
            mean, band = found[name]["mean"], Z_95 * found[name]["std"]
            digits = labels.decimals_for(max(band, chosen.typical_band(name)))
            lines.add_row(name, f"{mean:.{digits}f}", f"± {band:.{digits}f}", spec.unit, spec.note)
        show(lines, source + " The band is the error against that source." * (not better))
