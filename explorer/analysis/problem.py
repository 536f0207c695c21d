"""What a review asks for: objectives, and limits on the scalars."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from explorer.errors import ExplorerError, one_of
from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.surrogates.contract import Estimate

MOST_OBJECTIVES = 3
_ONE_SIDED_95 = 1.644854


class Limit(NamedTuple):
    name: str
    sign: int  # +1 for at most, −1 for at least
    value: float

    def excess(self, estimate: Estimate, sure: bool = False) -> Array:
        """Positive where it is broken, or with `sure`, where it holds with under 95 % chance."""
        margin: Array = sure * _ONE_SIDED_95 * estimate.std
        return margin + self.sign * (estimate.mean - self.value)

    def text(self, description: Description) -> str:
        spec = description.scalars[self.name]
        return f"{spec.symbol} {'≤' if self.sign > 0 else '≥'} {self.value:g} {spec.unit}".strip()


@dataclass(frozen=True)
class Problem:
    objectives: tuple[tuple[str, int], ...] = ()  # each with +1 to minimise, −1 to maximise
    limits: tuple[Limit, ...] = ()
    sure: bool = False  # each limit must hold with 95 % probability

    @classmethod
    def of(
        cls,
        description: Description,
        maximise: Sequence[str] | str = (),
        minimise: Sequence[str] | str = (),
        at_most: Mapping[str, float | str] | None = None,
        at_least: Mapping[str, float | str] | None = None,
        sure: bool = False,
    ) -> Self:
        objectives = tuple(
            (one_of(name, description.scalars, "scalar"), sign)
            for names, sign in ((maximise, -1), (minimise, 1))
            for name in ([names] if isinstance(names, str) else names)
        )
        if len(dict(objectives)) < len(objectives) or len(objectives) > MOST_OBJECTIVES:
            raise ExplorerError(f"Choose up to {MOST_OBJECTIVES} objectives, and each only once.")
        limits = tuple(
            Limit(
                one_of(name, description.scalars, "scalar"),
                sign,
                number(value, f"The limit on {name}"),
            )
            for given, sign in ((at_most, 1), (at_least, -1))
            for name, value in (given or {}).items()
        )
        return cls(objectives, limits, sure)

    @property
    def names(self) -> list[str]:
        return [*dict.fromkeys([*dict(self.objectives), *(limit.name for limit in self.limits)])]

    def text(self, description: Description) -> str:
        goals = (
            f"{'least' if sign > 0 else 'most'} {description.scalars[name].symbol}"
            for name, sign in self.objectives
        )
        limits = ", ".join(limit.text(description) for limit in self.limits)
        limits += " (each with 95 % probability)" * (self.sure and bool(limits))
        text = " with ".join(filter(None, [" and ".join(goals), limits]))
        return text[:1].upper() + text[1:]


def number(value: float | str, what: str) -> float:
    try:
        if math.isfinite(found := float(value)):
            return found
    except (TypeError, ValueError):
        pass
    raise ExplorerError(f"{what} must be a number, but it is {value!r}.")
