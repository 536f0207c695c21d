"""How the error falls as cases are added, and so how many runs an accuracy needs."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from explorer.surrogates.contract import Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.metrics import Comparison, Scale
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.scoring import Scores, compare

_SIZES = 7
MOST_GROWTH = 4  # times the largest measured size, up to which the curve is extended


def learning_curve(
    recipe: Recipe, data: Dataset, scales: Mapping[str, Scale], checkpoints: Path | None
) -> dict[int, dict[str, float | None]]:
    """Cross-validated errors by number of designs. Each fold keeps a random part of its own."""
    description, folds = recipe.description, recipe.folds
    design = np.unique(data.designs, axis=0, return_inverse=True)[1]
    random = np.random.default_rng(recipe.seed)
    kept = [random.permutation(np.unique(design[folds != k])) for k in range(recipe.fold_count)]
    most = min(map(len, kept))
    fewest = min(most, 2 * (len(description.inputs) + 1))
    found = {}
    for size in np.unique(np.geomspace(fewest, most, _SIZES).round().astype(int)).tolist():
        comparisons: dict[str, dict[str, Comparison]] = {}
        for fold, order in enumerate(kept):
            part = data.subset(np.isin(design, order[:size]))
            fitting = Fitting(recipe.seed, checkpoints=checkpoints)
            predictor = Predictor(description, recipe.kind.fit(part, recipe.settings, fitting))
            left_out = (recipe.cases[i] for i in np.flatnonzero(folds == fold))
            comparisons |= {case.name: compare(predictor, case) for case in left_out}
        found[size] = Scores.of(description, comparisons, scales).errors(description)
    return found


def runs_needed(errors: Mapping[int, float], target: float) -> int | None:
    """The fewest runs from which the error stays within `target`; None if that is out of sight.

    Between measured sizes the error follows a power law. Beyond them it follows that of the
    last three.
    """
    sizes, values = np.log([*errors]), np.log(np.maximum([*errors.values()], 1e-12))
    goal = math.log(target)
    if values[-1] <= goal:
        above = np.flatnonzero(values > goal)
        if not len(above):
            return min(errors)
        pair = [above[-1] + 1, above[-1]]
        return math.ceil(math.exp(np.interp(goal, values[pair], sizes[pair])) - 1e-9)
    slope = np.polyfit(sizes[-3:], values[-3:], 1)[0] if len(sizes) > 1 else 0
    if slope >= 0 or (growth := (goal - values[-1]) / slope) > math.log(MOST_GROWTH):
        return None
    return math.ceil(math.exp(sizes[-1] + growth) - 1e-9)
