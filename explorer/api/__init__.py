"""The Python interface. The commands are thin layers over these functions."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explorer.analysis.answers import as_design
from explorer.analysis.fidelity import Corrected
from explorer.api.review import (
    Folder,
    load_corrected,
    open_shelf,
    optimise,
    pin,
    pins,
    report,
    scalar_table,
    sensitivity,
    suggest,
    tolerances,
)
from explorer.errors import ExplorerError, one_of
from explorer.readers.intake import import_study
from explorer.readers.isolation import inspect_file
from explorer.study.arrays import Array
from explorer.study.case import Case, Split
from explorer.study.progress import Progress
from explorer.study.store import Study
from explorer.study.workspace import Workspace
from explorer.surrogates import validation, workshop
from explorer.surrogates.device import one_thread
from explorer.surrogates.kinds import DEFAULT_KIND
from explorer.surrogates.live import Live
from explorer.surrogates.model import Model
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.settings import Options

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = [
    "ExplorerError",
    "evaluate",
    "import_study",
    "inspect_file",
    "load_corrected",
    "load_model",
    "open_study",
    "optimise",
    "pin",
    "pins",
    "plot_field",
    "predict",
    "report",
    "sensitivity",
    "simulate",
    "suggest",
    "tolerances",
    "train",
    "tune",
]

Table = pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, float]]
MOST_ROWS = 20_000_000


def open_study(study: str, *, workspace: Folder = None) -> Study:
    """A study's `description` and `cases`."""
    return Workspace.at(workspace).study(study)


def load_model(study: str, name: str | None = None, *, workspace: Folder = None) -> Model:
    """A model by name. A kind means its newest model; None, the newest `pod-gp`."""
    return open_shelf(study, workspace).load(name)


def train(
    study: str,
    kind: str = DEFAULT_KIND,
    *,
    options: Options | None = None,
    seed: int = 0,
    workspace: Folder = None,
    progress: Progress = lambda fraction, message: None,
) -> Model:
    """Train and cross-validate a model, and store it in the workspace."""
    shelf = open_shelf(study, workspace)
    return workshop.prepare(shelf, Recipe.of(shelf.study, kind, options, seed), progress)()


def tune(
    study: str,
    kind: str = "unet",
    trials: int = 20,
    *,
    options: Options | None = None,
    seed: int = 0,
    workers: int = 1,
    scheduler: str | None = None,
    workspace: Folder = None,
    progress: Progress = lambda fraction, message: None,
) -> Live:
    """Search a network's settings. The result has `trials`, and `best_options` for `train`."""
    from explorer.surrogates import tuning

    place = Workspace.at(workspace)
    search = tuning.Search.of(place.study(study), kind, options, seed)
    return tuning.tune(place.root, search, trials, progress, workers=workers, scheduler=scheduler)


def evaluate(study: str, model: str | None = None, *, workspace: Folder = None) -> dict[str, Any]:
    """Scores on the test cases, of one model or of all; what `evaluate --json` prints.

    A study with no test cases gets the cross-validated scores.
    """
    shelf, scores = open_shelf(study, workspace), {}
    cases = shelf.study.usable("test")
    for name in [model] if model else [*shelf.cards()] or [DEFAULT_KIND]:
        own = shelf.own(name)
        with one_thread():
            found = validation.evaluate(shelf.workspace, own, cases) if cases else None
        outputs = (found or own.card.cross_validation).outputs
        scores[name] = {output: score.model_dump() for output, score in outputs.items()}
    return {"n_train": len(shelf.study.usable("train")), "n_test": len(cases), "models": scores}


def _numbers(table: Table, names: Sequence[str], noun: str) -> Array:
    """(rows, names) from a data frame, a mapping of numbers or columns, or a list of rows."""
    try:
        if isinstance(table, Mapping):
            columns = np.broadcast_arrays(*map(np.atleast_1d, table.values()))
            table = dict(zip(table, columns, strict=True))
        frame = pd.DataFrame(table)
        for name in frame.columns:
            one_of(name, names, noun)
        if missing := [name for name in names if name not in frame.columns]:
            raise ExplorerError(f"A value for {', '.join(missing)} is missing.")
        return frame[list(names)].to_numpy(dtype=float)
    except ExplorerError:
        raise
    except (TypeError, ValueError) as error:
        raise ExplorerError(f"Each {noun} must be a number or a column of them: {error}") from None


def predict(model: Model | Corrected, designs: Table, at: Table | None = None) -> pd.DataFrame:
    """One row a design: its inputs, then NAME and NAME_std for each scalar.

    With points `at` (columns x and y), one row for each design and point, with the fields
    instead. They are NaN outside the fluid.
    """
    inputs = [*model.description.inputs]
    rows = _numbers(designs, inputs, "input")
    model.description.check(rows)
    with one_thread():
        if at is None:
            return scalar_table(model, rows, model.scalars(rows))
        x, y = _numbers(at, ("x", "y"), "coordinate").T
        if not np.isfinite([x, y]).all():
            raise ExplorerError("Every point needs a finite x and y.")
        if len(rows) * len(x) > MOST_ROWS:
            raise ExplorerError(
                f"{len(rows):,} designs at {len(x):,} points pass the limit of {MOST_ROWS:,} rows."
            )
        names = [name + suffix for name in model.description.fields for suffix in ("", "_std")]
        values = np.empty((len(names), len(rows), len(x)), np.float32)
        for index, row in enumerate(rows):
            flow = model.flow(as_design(model.description, row))
            values[:, index] = [part for name in flow.fields for part in flow.at(name, x, y)]
    return pd.DataFrame(
        dict(zip(inputs, rows.repeat(len(x), axis=0).T, strict=True))
        | {"x": np.tile(x, len(rows)), "y": np.tile(y, len(rows))}
        | {name: column.ravel() for name, column in zip(names, values, strict=True)}
    )


def simulate(
    study: str,
    designs: Table,
    split: Split = "train",
    *,
    workspace: Folder = None,
    progress: Progress = lambda fraction, message: None,
) -> list[Case]:
    """Each design's case, after computing with OpenFOAM those that the study lacks."""
    from explorer.cfd import designs as plan
    from explorer.cfd import simulate as cfd

    target = open_study(study, workspace=workspace)
    inputs = [*target.description.inputs]
    rows = (as_design(target.description, row) for row in _numbers(designs, inputs, "input"))
    return cfd.simulate(target, plan.listed(target.description, rows, split), progress=progress)


def plot_field(
    model: Model, design: Mapping[str, float], field: str, lower: str | None = None
) -> "Figure":
    """The Explore page's map with its caption. `T:band` shows the uncertainty of T."""
    from plotly.graph_objects import Figure

    from explorer.figures import export, labels, maps

    figure = maps.predicted_map(model, design, [field, lower] if lower else [field])
    return Figure(export.captioned(figure, labels.provenance(model)))
