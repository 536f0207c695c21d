"""`suggest` and `report`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.cli.options import ModelOption, StudyArgument, WorkspaceOption, progress_bar
from explorer.study.typed import parse_pairs

Goal = Annotated[list[str] | None, typer.Option(metavar="SCALAR", help="An objective.")]
Limit = Annotated[list[str] | None, typer.Option(metavar="SCALAR=VALUE", help="A limit.")]
Sure = Annotated[bool, typer.Option("--sure", help="Limits must hold with 95 % probability.")]


def _problem(maximise: Goal, minimise: Goal, at_most: Limit, at_least: Limit) -> dict[str, Any]:
    return {
        "maximise": maximise or (),
        "minimise": minimise or (),
        "at_most": parse_pairs("--at-most", at_most),
        "at_least": parse_pairs("--at-least", at_least),
    }


def suggest(
    study: StudyArgument,
    count: Annotated[int, typer.Option(help="How many designs.")] = 5,
    maximise: Goal = None,
    minimise: Goal = None,
    at_most: Limit = None,
    at_least: Limit = None,
    sure: Sure = False,
    out: Annotated[Path | None, typer.Option(help="CSV to write. Default: print it.")] = None,
    simulate: Annotated[bool, typer.Option("--simulate", help="Run them, and retrain.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Propose designs to simulate next: for accuracy everywhere, or for an optimum."""
    problem = _problem(maximise, minimise, at_most, at_least)
    from explorer import api
    from explorer.study.files import write_atomically
    from explorer.study.tables import to_csv

    designs = api.suggest(study, count, workspace=workspace, sure=sure, **problem)
    if out:
        write_atomically(out, to_csv(designs).encode())
    else:
        typer.echo(to_csv(designs), nl=False)
    if simulate:
        with progress_bar() as progress:
            api.simulate(study, designs, workspace=workspace, progress=progress)
            model = api.train(study, workspace=workspace, progress=progress)
        typer.echo(f"Trained {model.name} on {len(model.card.fitted)} runs.", err=True)


def report(
    study: StudyArgument,
    out: Annotated[Path, typer.Option(help="The file to write: .html or .pdf.")],
    model: ModelOption = None,
    field: Annotated[str, typer.Option(help="The field to map. Default: the first.")] = "",
    maximise: Goal = None,
    minimise: Goal = None,
    at_most: Limit = None,
    at_least: Limit = None,
    sure: Sure = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a report of the pinned designs, or else of the reference design."""
    problem = _problem(maximise, minimise, at_most, at_least)
    from explorer import api

    api.report(study, out, model, field, workspace=workspace, sure=sure, **problem)
    typer.echo(f"Wrote {out}.", err=True)
