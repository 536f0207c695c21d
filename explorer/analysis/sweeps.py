"""Scalars along and across inputs, with the other inputs held at a design."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.analysis.answers import Answers
from explorer.study.arrays import Array
from explorer.study.geometry import Design
from explorer.surrogates.contract import Estimate

POINTS = 25


class Sweep(NamedTuple):
    positions: Array  # (inputs, POINTS)
    curves: dict[str, Estimate]  # each (inputs, POINTS)
    here: dict[str, Estimate]  # each (1,), at the design itself


def along_each(model: Answers, design: Design, names: Sequence[str]) -> Sweep:
    """Sweep each input over its range."""
    description = model.description
    low, high = description.ranges
    positions = np.linspace(low, high, POINTS).T
    swept = np.eye(len(positions), dtype=bool)[:, None]
    row = description.row(design)
    designs = np.where(swept, positions[..., None], row).reshape(-1, len(row))
    found = model.scalars(np.vstack([row, designs]), names).items()
    return Sweep(
        positions,
        {n: _shaped(Estimate(mean[1:], std[1:]), positions.shape) for n, (mean, std) in found},
        {n: Estimate(mean[:1], std[:1]) for n, (mean, std) in found},
    )


def across(
    model: Answers, design: Design, name: str, x: tuple[str, Array], y: tuple[str, Array]
) -> Estimate:
    """One scalar, (y, x), at every pairing of two inputs' values."""
    inputs = [*model.description.inputs]
    designs = np.tile(model.description.row(design), (len(y[1]), len(x[1]), 1))
    designs[..., inputs.index(x[0])] = x[1]
    designs[..., inputs.index(y[0])] = y[1][:, None]
    found = model.scalars(designs.reshape(-1, len(inputs)), [name])
    return _shaped(found[name], designs.shape[:2])


def _shaped(estimate: Estimate, shape: tuple[int, ...]) -> Estimate:
    return Estimate(*(values.reshape(shape) for values in estimate))
