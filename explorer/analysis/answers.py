"""What the analyses ask of a model, or of a model corrected by a better source."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.surrogates.contract import Estimate


class Answers(Hashable, Protocol):
    @property
    def description(self) -> Description: ...

    def scalars(
        self, designs: Array, names: Sequence[str] | None = None
    ) -> dict[str, Estimate]: ...


def from_cube(description: Description, cube: Array) -> Array:
    low, high = description.ranges
    designs: Array = np.clip(low + cube * (high - low), low, high)
    return designs


def as_design(description: Description, row: Array) -> dict[str, float]:
    return dict(zip(description.inputs, row.tolist(), strict=True))


def sobol_points(inputs: int, power: int, seed: int) -> Array:
    """2^power quasi-random points of the unit cube."""
    from scipy.stats import qmc  # slow to import, and neither a slider nor `predict` needs it

    return qmc.Sobol(inputs, rng=seed).random_base2(power)


def spread_out(inputs: int, power: int) -> Array:
    """The same with some on the cube's faces, where optima and errors often lie."""
    return (1.16 * sobol_points(inputs, power, 0) - 0.08).clip(0, 1)
