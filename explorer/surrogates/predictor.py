"""Any surrogate's answers made fit for use: checked, calibrated, bounded and masked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from explorer.errors import one_of
from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.layout import Layout, mirrored
from explorer.study.sampling import Grid
from explorer.surrogates.contract import Estimate, Surrogate


@dataclass(frozen=True)
class Flow:
    """The predicted fields of one design. What it returns is NaN outside the fluid."""

    axisymmetric: bool
    fields: dict[str, Estimate]  # each as its layout holds it, not masked
    layouts: dict[str, Layout]

    def on(self, name: str, grid: Grid, band: bool = False) -> Array:
        """A field on a grid, or the half-width of its band."""
        estimate = self.fields[name]
        return self._carry(name, estimate.band if band else estimate.mean, grid)

    def estimate(self, name: str, grid: Grid) -> Estimate:
        return Estimate(*(self._carry(name, values, grid) for values in self.fields[name]))

    def at(self, name: str, x: Array, y: Array) -> Estimate:
        """A field at scattered points."""
        y = np.abs(y) if self.axisymmetric else y
        return Estimate(*(self.layouts[name].at(values, x, y) for values in self.fields[name]))

    def gridded(self, name: str) -> tuple[Grid, Array]:
        """A field on a grid that resolves it, on one side of the axis."""
        return self.layouts[name].gridded(self.fields[name].mean)

    def _carry(self, name: str, values: Array, grid: Grid) -> Array:
        return mirrored(self.axisymmetric, grid, partial(self.layouts[name].on, values))


@dataclass(frozen=True, eq=False)
class Predictor:
    description: Description
    surrogate: Surrogate[Any]
    calibration: Mapping[str, float] = field(default_factory=dict)  # factor on each output's std
    rest: Self | None = None  # gives the outputs that the surrogate does not cover

    @property
    def outputs(self) -> Collection[str]:
        """Its own."""
        return self.surrogate.description.outputs.keys()

    def giver(self, output: str) -> Self:
        return self.rest if self.rest and output not in self.outputs else self

    def scalars(self, designs: Array, names: Sequence[str] | None = None) -> dict[str, Estimate]:
        """(designs, inputs) -> each (designs,)"""
        self.description.check(designs)
        chosen = _chosen(names, self.description.scalars, "scalar")
        if not chosen:
            return {}
        giver = self.giver(chosen[0])  # a kind covers all scalars or none
        return {n: giver._finish(n, e) for n, e in giver.surrogate.scalars(designs, chosen).items()}

    def profile(self, design: Design, name: str) -> tuple[Array, Estimate]:
        giver = self.giver(one_of(name, self.description.profiles, "profile"))
        x, estimate = giver.surrogate.profile(self.description.design(design), name)
        return x, giver._finish(name, estimate)

    def flow(self, design: Design, names: Sequence[str] | None = None) -> Flow:
        axisymmetric, design = self.description.shape.axisymmetric, self.description.design(design)
        chosen = _chosen(names, self.description.fields, "field")
        fields: dict[str, Estimate] = {}
        layouts: dict[str, Layout] = {}
        for giver in {self.giver(name) for name in chosen}:
            own = [name for name in chosen if self.giver(name) is giver]
            layout, found = giver.surrogate.fields(design, own)
            fields |= {name: giver._finish(name, raw) for name, raw in found.items()}
            layouts |= dict.fromkeys(own, layout)
        return Flow(axisymmetric, {name: fields[name] for name in chosen}, layouts)

    def _finish(self, name: str, raw: Estimate) -> Estimate:
        mean = raw.mean.clip(*self.description.outputs[name].bounds)
        return Estimate(mean, raw.std * self.calibration.get(name, 1.0))


def _chosen(names: Sequence[str] | None, known: Collection[str], noun: str) -> list[str]:
    return [one_of(name, known, noun) for name in (known if names is None else names)]
