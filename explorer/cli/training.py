"""`train`, `tune` and `evaluate`."""

import json
import shlex
from collections.abc import Mapping
from typing import Annotated, Any

import typer
from rich.table import Table

from explorer.cli.options import (
    JsonOption,
    ModelOption,
    StudyArgument,
    WorkspaceOption,
    progress_bar,
    show,
)
from explorer.study.typed import parse_pairs

Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="A setting of the kind; repeat for each."),
]
Seed = Annotated[int, typer.Option(help="Sets the folds, and a network's first weights.")]


def train(
    study: StudyArgument,
    model: Annotated[
        str, typer.Option(metavar="KIND", help="pod-gp, mlp, kriging, unet, cae or fcae.")
    ] = "pod-gp",
    options: Options = None,
    seed: Seed = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Train and cross-validate a model, and store it in the workspace.

    If a network's training is stopped, the same command resumes it.
    """
    chosen = parse_pairs("--option", options)
    from explorer import api
    from explorer.figures import labels

    with progress_bar() as progress:
        trained = api.train(
            study, model, options=chosen, seed=seed, workspace=workspace, progress=progress
        )
    card = trained.card
    scores = card.cross_validation.model_dump()["outputs"]
    heading = f"{labels.provenance(trained)}. {labels.validation(card)}:"
    show(heading, _score_table(scores, card.reconstruction))


def tune(
    study: StudyArgument,
    model: Annotated[str, typer.Option(metavar="KIND", help="unet, cae or fcae.")] = "unet",
    trials: Annotated[int, typer.Option(help="In all, with those of earlier runs.")] = 20,
    options: Options = None,
    seed: Seed = 0,
    workers: Annotated[int, typer.Option(help="Trials at a time.")] = 1,
    scheduler: Annotated[str | None, typer.Option(help="Address of a Dask scheduler.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Search a network's settings by cross-validation. The same command resumes the search.

    Settings given with --option are held fixed.
    """
    chosen = parse_pairs("--option", options)
    from explorer import api
    from explorer.figures import labels

    with progress_bar() as progress:
        found = api.tune(
            study,
            model,
            trials,
            options=chosen,
            seed=seed,
            workers=workers,
            scheduler=scheduler,
            workspace=workspace,
            progress=progress,
        )
    table = Table("trial", "E_n", *found.trials[0].options, "", box=None)
    for trial in found.trials:
        verdict = "pruned" if trial.pruned else "best" * (trial == found.best)
        values = map(str, trial.options.values())
        table.add_row(str(trial.number), labels.percent(trial.error), *values, verdict)
    command = ["injector-explorer", "train", study, "--model", model]
    command += [word for k, v in found.best_options.items() for word in ("--option", f"{k}={v}")]
    command += ["--workspace", str(workspace)] * bool(workspace)
    show(table, f"Train the best with:\n{shlex.join(command)}")


def evaluate(
    study: StudyArgument,
    model: ModelOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Score one model, or all, on the study's test cases; without any, by cross-validation."""
    from explorer import api

    found = api.evaluate(study, model, workspace=workspace)
    if as_json:
        typer.echo(json.dumps(found))
        return
    source = api.open_study(study, workspace=workspace).description.source
    cases = f"{found['n_test']} test cases" if found["n_test"] else "training cases left out"
    for name, scores in found["models"].items():
        show(f"{name} on {cases}, source: {source}", _score_table(scores, {}))


def _score_table(scores: Mapping[str, Mapping[str, Any]], rebuilt: Mapping[str, float]) -> Table:
    from explorer.figures import labels

    table = Table("output", *labels.SCORE_HEADINGS, box=None)
    if rebuilt:
        table.add_column(labels.RECONSTRUCTION)
    for name, score in scores.items():
        more = [labels.percent(rebuilt[name])] if rebuilt else []
        table.add_row(name, *labels.score_cells(score), *more)
    return table
