"""The design review in Python. `explorer.api` offers all of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from explorer.analysis import optimisation, suggestion
from explorer.analysis import tolerances as scattering
from explorer.analysis.answers import Answers
from explorer.analysis.evidence import Evidence
from explorer.analysis.fidelity import Corrected, better_sources
from explorer.analysis.problem import Problem
from explorer.analysis.sensitivity import sobol
from explorer.errors import ExplorerError
from explorer.study import pins as pinned
from explorer.study.files import write_atomically
from explorer.study.workspace import Workspace
from explorer.surrogates.contract import Estimate
from explorer.surrogates.device import one_thread
from explorer.surrogates.storage import Shelf

Folder = Path | str | None
Limits = Mapping[str, float | str] | None


class Tolerances(NamedTuple):
    samples: pd.DataFrame
    chances: dict[str, float]  # of breaking each limit, and "any"
    clipped: float  # the share of samples that were held at the edge of the ranges


def open_shelf(study: str, workspace: Folder) -> Shelf:
    place = Workspace.at(workspace)
    return Shelf(place, place.study(study))


def scalar_table(answers: Answers, designs: Any, found: Mapping[str, Estimate]) -> pd.DataFrame:
    columns = dict(zip(answers.description.inputs, designs.T, strict=True))
    for name, (mean, std) in found.items():
        columns |= {name: mean, f"{name}_std": std}
    return pd.DataFrame(columns)


def load_corrected(
    study: str, name: str | None = None, better: str | None = None, *, workspace: Folder = None
) -> Corrected:
    """A model corrected by an attached set of cases, or by `"published"`; by default, the first."""
    shelf = open_shelf(study, workspace)
    return Corrected.by(shelf.study, shelf.load(name), better)


@one_thread()
def sensitivity(model: Answers, outputs: Sequence[str] | None = None) -> pd.DataFrame:
    """Sobol's indices by output and input, with the half-widths of their 95 % intervals."""
    found = sobol(model, [*model.description.scalars] if outputs is None else outputs)
    inputs = [*model.description.inputs]
    tables = {name: pd.DataFrame(indices._asdict(), inputs) for name, indices in found.items()}
    return pd.concat(tables, names=["output", "input"])


@one_thread()
def optimise(model: Answers, **problem: Any) -> pd.DataFrame:
    """The optimum, or the Pareto front, in `predict`'s columns. An infeasible problem raises.

    Give `maximise`, `minimise`, `at_most`, `at_least` and `sure`.
    """
    outcome = optimisation.optimise(model, Problem.of(model.description, **problem))
    if not len(outcome.designs):
        raise ExplorerError(outcome.verdict)
    table = scalar_table(model, outcome.designs, outcome.values)
    table.attrs["binding"] = [limit.name for limit in outcome.binding]
    return table


@one_thread()
def tolerances(
    model: Answers,
    design: Mapping[str, float],
    scatter: Mapping[str, float],
    at_most: Limits = None,
    at_least: Limits = None,
) -> Tolerances:
    """Every scalar when the inputs are normal about `design`, with these standard deviations."""
    description = model.description
    limits = Problem.of(description, at_most=at_most, at_least=at_least).limits
    found = scattering.scatter(model, design, scatter, [*description.scalars], limits)
    chances = {
        f"{k.name} {'<=' if k.sign > 0 else '>='} {k.value:g}": v for k, v in found.chances.items()
    }
    return Tolerances(
        pd.DataFrame(found.samples), chances | {"any": found.any_chance}, found.clipped
    )


@one_thread()
def suggest(
    study: str, count: int = 5, *, workspace: Folder = None, **problem: Any
) -> pd.DataFrame:
    """Designs to simulate next: for accuracy everywhere, or for a problem's optimum."""
    shelf = open_shelf(study, workspace)
    model = shelf.own()
    posed = Problem.of(model.description, **problem)
    designs = suggestion.suggest(shelf.study, model, count, (model, posed) if posed.names else None)
    return scalar_table(model, designs, {})


def pin(
    study: str,
    design: Mapping[str, float],
    name: str = "",
    note: str = "",
    *,
    workspace: Folder = None,
) -> None:
    """Keep a design for Compare and for the report."""
    pinned.pin(open_shelf(study, workspace).study, design, name, note)


def pins(study: str, *, workspace: Folder = None) -> list[pinned.Pin]:
    return [*pinned.pins(open_shelf(study, workspace).study).values()]


@one_thread()
def report(
    study: str,
    out: Path | str,
    model: str | None = None,
    field: str = "",
    *,
    workspace: Folder = None,
    **problem: Any,
) -> None:
    """Write the pinned designs, and any problem's optimum, to an .html or .pdf file."""
    from explorer.figures.report import Review

    shelf, path = open_shelf(study, workspace), Path(out)
    chosen = shelf.load(model)
    review = Review(
        shelf.workspace,
        Evidence(shelf.study, chosen),
        pins(study, workspace=workspace),
        field,
        Problem.of(chosen.description, **problem),
        Corrected.by(shelf.study, chosen) if better_sources(shelf.study) else None,
    )
    write_atomically(path, review.render(path.suffix.removeprefix(".")))
