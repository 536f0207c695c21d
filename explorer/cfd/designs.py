"""Which designs to compute: Latin hypercubes, corners, published points and listed designs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import get_args

import numpy as np

from explorer.errors import ExplorerError, one_of
from explorer.study.case import Split
from explorer.study.description import Description

MAX_HYPERCUBE = 2000


@dataclass(frozen=True)
class Request:
    design: dict[str, float]
    split: Split
    name: str = ""  # of the case; without one, cases are numbered within their split


def hypercube(description: Description, size: int, split: Split, seed: int = 0) -> list[Request]:
    """A Latin hypercube, spread out by the enhanced stochastic evolutionary algorithm (ESE).

    Each split draws from its own random stream, so one seed gives independent sets.
    """
    from smt.sampling_methods import LHS

    if not 0 <= size <= MAX_HYPERCUBE:
        raise ExplorerError(f"A hypercube takes 0 to {MAX_HYPERCUBE} designs, not {size}.")
    if seed < 0:
        raise ExplorerError(f"The seed must not be negative, but is {seed}.")
    if size == 0:
        return []
    stream = np.random.default_rng([seed, get_args(Split).index(split)])
    # ESE swaps coordinates between designs, which takes at least three of them.
    criterion = "ese" if size > 2 else "center"
    # Distances only mean something in the unit cube, where no input outweighs another.
    cube = np.array([[0.0, 1.0]] * len(description.inputs))
    shares = LHS(xlimits=cube, criterion=criterion, seed=stream)(size)  # type: ignore[no-untyped-call]
    low, high = description.ranges
    decimals = [spec.decimals + 2 for spec in description.inputs.values()]
    rows = (np.clip([*map(round, row, decimals)], low, high) for row in low + shares * (high - low))
    return listed(description, (dict(zip(description.inputs, r, strict=True)) for r in rows), split)


def corners(description: Description) -> list[Request]:
    """The corners of the design space, for training: with them no design extrapolates."""
    return [Request(d, "train", f"corner-{n}") for n, d in enumerate(description.corners)]


def published(description: Description) -> list[Request]:
    """The designs with published results, as check cases."""
    if description.published is None:
        raise ExplorerError(f"The study {description.title!r} has no published points.")
    points = description.published.points
    return [Request(description.design(p.design), "check", name) for name, p in points.items()]


def listed(
    description: Description, designs: Iterable[Mapping[str, object]], split: Split
) -> list[Request]:
    one_of(split, get_args(Split), "split")
    return [Request(description.design(design), split) for design in designs]
