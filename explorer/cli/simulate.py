"""`simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from explorer.cli.options import (
    SetOption,
    StudyArgument,
    WorkspaceOption,
    parse_design,
    progress_bar,
)
from explorer.errors import ExplorerError

if TYPE_CHECKING:
    from explorer.study.case import Split


def simulate(
    study: StudyArgument,
    settings: SetOption = None,
    designs: Annotated[Path | None, typer.Option(help="CSV with one design a row.")] = None,
    split: Annotated[
        str, typer.Option(help="Of --set and --designs: train, test, check.")
    ] = "train",
    train: Annotated[int, typer.Option(help="Size of a Latin hypercube for training.")] = 0,
    test: Annotated[int, typer.Option(help="Size of an independent one for testing.")] = 0,
    seed: Annotated[int, typer.Option(help="Of both hypercubes.")] = 0,
    corners: Annotated[
        bool, typer.Option("--corners", help="Train on the range's corners.")
    ] = False,
    published: Annotated[
        bool, typer.Option("--published", help="Add the published designs as check cases.")
    ] = False,
    into: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compute into a new study like STUDY.")
    ] = None,
    level: Annotated[
        float | None, typer.Option(help="Multiplies the cells each way. Default: the study's.")
    ] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds that one run may take.")] = 1800,
    retry: Annotated[bool, typer.Option("--retry", help="Run crashed designs again.")] = False,
    workers: Annotated[int | None, typer.Option(help="Runs at once. Default: one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Compute designs with OpenFOAM and add them to a study. Repeat the command to resume."""
    from explorer.cfd import designs as plan
    from explorer.cfd import simulate as cfd
    from explorer.cfd.run import Solver
    from explorer.study.tables import read_designs
    from explorer.study.workspace import Workspace

    home = Workspace.at(workspace)
    target = home.study(study)
    description = target.description
    cfd.check_simulable(target)

    listed = [parse_design(description, settings)] if settings else []
    if designs:
        table = read_designs(designs, description)
        listed += [dict(zip(table.columns, row, strict=True)) for row in table.to_numpy()]
    requests = [
        *(plan.published(description) if published else ()),
        *(plan.corners(description) if corners else ()),
        *plan.hypercube(description, train, "train", seed),
        *plan.hypercube(description, test, "test", seed),
        *plan.listed(description, listed, cast("Split", split)),
    ]
    if not requests:
        raise ExplorerError(
            "Say what to compute: --set, --designs, --train, --test, --corners or --published."
        )
    if into in home.studies():
        target = home.study(into)
    elif into is not None:
        # A command that will be refused must not leave an empty study behind.
        Solver(description.setup, Solver.level if level is None else level, time_limit)
        if not scheduler:
            cfd.check_installed()
        target = home.create_study(into, description)

    with progress_bar() as progress:
        cases = cfd.simulate(
            target,
            requests,
            level=level,
            time_limit=time_limit,
            retry=retry,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
        )
    for case in cases:
        values = " ".join(f"{n}={v:.6g}" for n, v in (case.design | case.scalars).items())
        typer.echo(f"{case.name} {case.split} {case.status} {values} {case.reason}".rstrip())
    cfd.check_none_crashed(cases, "--retry runs them again.")
