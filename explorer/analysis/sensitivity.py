"""Which inputs matter, with each uniform over its range: Sobol's indices, and where in the flow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.analysis.answers import Answers, as_design, from_cube, sobol_points
from explorer.errors import one_of
from explorer.study.arrays import Array
from explorer.study.sampling import Grid
from explorer.surrogates.predictor import Predictor

_REPEATS, _POWER = 8, 9  # independent scramblings, each of 2⁹ points
_MAP_POWER = 5


class Indices(NamedTuple):
    """Each (inputs,). A band is the half-width of the 95 % interval of the sampling error."""

    first: Array
    first_band: Array
    total: Array
    total_band: Array


def _saltelli(inputs: int, power: int, seed: int) -> Array:
    """(2 + inputs, points, inputs): A, B, and A with each column in turn taken from B."""
    a, b = np.split(sobol_points(2 * inputs, power, seed), 2, axis=1)
    return np.concatenate([[a, b], np.where(np.eye(inputs, dtype=bool)[:, None], b, a)])


def sobol(answers: Answers, names: Sequence[str]) -> dict[str, Indices]:
    """Repeats give the interval. A bootstrap would not see what quasi-random points gain."""
    from scipy import stats

    inputs = len(answers.description.inputs)
    cube = np.array([_saltelli(inputs, _POWER, seed) for seed in range(_REPEATS)])
    found = answers.scalars(from_cube(answers.description, cube.reshape(-1, inputs)), names)
    indices = {}
    for name, estimate in found.items():
        a, b, *mixed = estimate.mean.reshape(cube.shape[:-1]).swapaxes(0, 1)
        first = total = np.zeros((_REPEATS, inputs))
        if np.ptp(estimate.mean):
            result = stats.sobol_indices(
                func={"f_A": a.copy(), "f_B": b.copy(), "f_AB": np.array(mixed)}, n=2**_POWER
            )
            first, total = (
                v.reshape(_REPEATS, inputs) for v in (result.first_order, result.total_order)
            )
        factor = stats.t.ppf(0.975, _REPEATS - 1)
        indices[name] = Indices(
            *(p for v in (first, total) for p in (v.mean(0), factor * stats.sem(v)))
        )
    return indices


def influence(model: Predictor, field: str, name: str, grid: Grid) -> Array:
    """The standard deviation that the input `name` causes in a field, alone and with others.

    It is the root of the total-effect variance, by Jansen's estimator. At each point it is taken
    over the designs that have fluid there.
    """
    description = model.description
    column = [*description.inputs].index(one_of(name, description.inputs, "input"))
    cube = _saltelli(len(description.inputs), _MAP_POWER, 0)[[0, 2 + column]]
    squares, counts = np.zeros((2, len(grid.y), len(grid.x)))
    for pair in from_cube(description, cube).swapaxes(0, 1):
        a, b = (model.flow(as_design(description, row), [field]).on(field, grid) for row in pair)
        counts += (fluid := np.isfinite(change := a - b))
        squares += np.where(fluid, change**2, 0)
    spread: Array = np.sqrt(squares / np.where(counts, 2 * counts, np.nan))
    return spread
