"""What a kind of surrogate must offer, and what it answers with."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

from torch import Tensor

from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.sampling import Grid
from explorer.surrogates.dataset import Dataset

Z_95 = 1.959964


class Estimate(NamedTuple):
    """Values in physical units. The 95 % band is mean ± 1.96 std."""

    mean: Array
    std: Array

    @property
    def band(self) -> Array:
        return Z_95 * self.std


class Surrogate(Protocol):
    """Raw answers. `Model` checks the designs, calibrates the band and applies the bounds."""

    def __init__(self, description: Description, tensors: dict[str, Tensor]) -> None: ...

    @classmethod
    def fit(cls, data: Dataset) -> Self: ...

    @property
    def tensors(self) -> dict[str, Tensor]:
        """All that it has learnt."""

    @property
    def settings(self) -> dict[str, object]: ...

    def scalars(self, designs: Array, names: Sequence[str]) -> dict[str, Estimate]:
        """(designs, inputs) -> each (designs,)"""

    def profile(self, design: Design, name: str) -> tuple[Array, Estimate]:
        """Positions along x, and the values there."""

    def fields(self, design: Design, names: Sequence[str]) -> tuple[Grid, dict[str, Estimate]]:
        """Fields on a grid of its own choice that spans the fluid, finite everywhere."""
