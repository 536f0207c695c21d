"""What a kind of surrogate must offer, and what it answers with."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

from pydantic import BaseModel
from torch import Tensor

from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.layout import Layout
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import device
from explorer.surrogates.settings import Settings

Z_95 = 1.959964
S = TypeVar("S", bound=Settings)


class Estimate(NamedTuple):
    """Values in physical units. The 95 % band is mean ± 1.96 std."""

    mean: Array
    std: Array

    @property
    def band(self) -> Array:
        return Z_95 * self.std


class Curve(BaseModel):
    """How one network's training has gone so far."""

    planned: int  # epochs
    epochs: list[int] = []
    loss: list[float] = []  # on the training cases
    validation: list[float] = []  # error in per cent on cases held out; empty if there are none
    seconds: float = 0.0

    @property
    def fraction(self) -> float:
        return self.epochs[-1] / self.planned if self.epochs else 0.0

    @property
    def late_gain(self) -> float | None:
        """The share by which the validation error fell from the fourth fifth to the last."""
        fifths = [math.ceil(5 * epoch / self.planned) for epoch in self.epochs]
        points = [*zip(fifths, self.validation, strict=False)]
        before, last = ([error for fifth, error in points if fifth == k] for k in (4, 5))
        return 1 - fmean(last) / fmean(before) if any(before) and last else None


@dataclass(frozen=True)
class Fitting:
    """The circumstances of one fit. Only the seed may affect its result."""

    seed: int = 0
    held_out: Dataset | None = None  # for the validation curves
    watch: Callable[[str, Curve], None] = lambda network, curve: None
    checkpoints: Path | None = None  # where networks are saved as they train, to resume from


class Surrogate(ABC, Generic[S]):
    """Raw answers. `Predictor` checks the designs, calibrates the band and applies the bounds.

    A kind implements those of `scalars`, `profile` and `fields` that its outputs call for.
    """

    label: ClassVar[str]
    settings_type: type[S]
    is_network: ClassVar[bool] = False
    is_tunable: ClassVar[bool] = False
    is_quick: ClassVar[bool] = False  # enough to refit a fold while a user waits
    spare_designs: ClassVar[int] = 2  # that training needs, beyond one for each input

    def __init__(self, description: Description, settings: S, tensors: dict[str, Tensor]) -> None:
        """`description` has only the outputs that it covers. `tensors` are all that it learnt."""
        self.description, self.settings = description, settings
        self.tensors = {name: tensor.to(device()) for name, tensor in tensors.items()}

    @classmethod
    @abstractmethod
    def fit(cls, data: Dataset, settings: S, fitting: Fitting) -> Self: ...

    @classmethod
    def networks(cls, description: Description) -> int:
        """How many curves one fit reports."""
        return int(cls.is_network)

    @property
    @abstractmethod
    def parameters(self) -> int:
        """How many numbers were fitted."""

    @property
    def facts(self) -> dict[str, object]:
        """What the fit chose or found, for the record."""
        return {}

    @property
    def reconstruction(self) -> dict[str, float]:
        """E_n in per cent of each field's training cases, compressed and expanded again."""
        return {}

    def scalars(self, designs: Array, names: Sequence[str]) -> dict[str, Estimate]:
        """(designs, inputs) -> each (designs,)"""
        raise NotImplementedError

    def profile(self, design: Design, name: str) -> tuple[Array, Estimate]:
        """Positions along x, and the values there."""
        raise NotImplementedError

    def fields(self, design: Design, names: Sequence[str]) -> tuple[Layout, dict[str, Estimate]]:
        """Fields in a layout of its own choice, finite everywhere."""
        raise NotImplementedError


def prefixed(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
