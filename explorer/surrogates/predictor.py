"""Any surrogate's answers made fit for use: checked, calibrated, bounded and masked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.errors import one_of
from explorer.study.arrays import Array, Mask
from explorer.study.description import Description
from explorer.study.geometry import Design, Geometry
from explorer.study.sampling import Grid, probe, regrid
from explorer.surrogates.contract import Estimate, Surrogate


@dataclass(frozen=True)
class Flow:
    """The predicted fields of one design. What it returns is NaN outside the fluid."""

    geometry: Geometry
    design: Design
    grid: Grid
    fields: dict[str, Estimate]  # on `grid`, not masked

    def on(self, grid: Grid, values: Array) -> Array:
        """Carry values from this flow's grid to another."""
        # Each distinct row is computed once: mirror images are alike, and so is all that is wall.
        wall = 2 * self.grid.y[-1] - self.grid.y[-2]
        rows, back = np.unique(
            np.minimum(self._radius(grid.y), wall).round(12), return_inverse=True
        )
        result = regrid(values, self.grid, Grid(grid.x, rows))
        result[~self.geometry.fluid(self.design, grid.x[None], rows[:, None])] = np.nan
        return result.take(back, axis=0)

    def estimate(self, name: str, grid: Grid) -> Estimate:
        return Estimate(*(self.on(grid, values) for values in self.fields[name]))

    def at(self, name: str, x: Array, y: Array) -> Estimate:
        """A field at scattered points."""
        fluid = self.geometry.fluid(self.design, x, y)
        found = (probe(values, self.grid, x, self._radius(y)) for values in self.fields[name])
        return Estimate(*(np.where(fluid, values, np.nan) for values in found))

    def masked(self, name: str) -> Array:
        """A field on the flow's own grid."""
        return np.where(self._fluid, self.fields[name].mean, np.nan)

    @cached_property
    def _fluid(self) -> Mask:
        return self.geometry.fluid(self.design, self.grid.x[None], self.grid.y[:, None])

    def _radius(self, y: Array) -> Array:
        return np.abs(y) if self.geometry.axisymmetric else y


@dataclass(frozen=True, eq=False)
class Predictor:
    description: Description
    surrogate: Surrogate
    calibration: Mapping[str, float] = field(default_factory=dict)  # factor on each output's std

    def scalars(self, designs: Array, names: Sequence[str] | None = None) -> dict[str, Estimate]:
        """(designs, inputs) -> each (designs,)"""
        self.description.check(designs)
        known = self.description.scalars
        chosen = [one_of(name, known, "scalar") for name in (known if names is None else names)]
        return {n: self._finish(n, e) for n, e in self.surrogate.scalars(designs, chosen).items()}

    def profile(self, design: Design, name: str) -> tuple[Array, Estimate]:
        one_of(name, self.description.profiles, "profile")
        x, estimate = self.surrogate.profile(self.description.design(design), name)
        return x, self._finish(name, estimate)

    def flow(self, design: Design, names: Sequence[str] | None = None) -> Flow:
        geometry, known = self.description.shape, self.description.fields
        design = self.description.design(design)
        chosen = [one_of(name, known, "field") for name in (known if names is None else names)]
        grid, fields = self.surrogate.fields(design, chosen)
        return Flow(geometry, design, grid, {n: self._finish(n, e) for n, e in fields.items()})

    def _finish(self, name: str, raw: Estimate) -> Estimate:
        mean = raw.mean.clip(*self.description.outputs[name].bounds)
        return Estimate(mean, raw.std * self.calibration.get(name, 1.0))
