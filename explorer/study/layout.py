"""Where a prediction's values sit in the plane, and how to read them anywhere else.

All of these work on one side of the axis, and give NaN outside the fluid.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np

from explorer.study.arrays import Array, Indices, Mask
from explorer.study.geometry import Design, Geometry
from explorer.study.sampling import Grid, Stencil, locate, locate_points, probe, regrid


class Layout(Protocol):
    def on(self, values: Array, grid: Grid) -> Array: ...

    def at(self, values: Array, x: Array, y: Array) -> Array: ...

    def gridded(self, values: Array) -> tuple[Grid, Array]:
        """On a grid that resolves them, for contouring."""


def mirrored(axisymmetric: bool, grid: Grid, compute: Callable[[Grid], Array]) -> Array:
    """(..., y, x) on a grid that may cross the axis. Mirror images are computed once."""
    rows, back = np.unique(np.abs(grid.y).round(12) if axisymmetric else grid.y, False, True)
    return compute(Grid(grid.x, rows)).take(back, axis=-2)


@dataclass(frozen=True)
class Blocks:
    """On a grid over a block geometry."""

    geometry: Geometry
    design: Design
    grid: Grid

    def on(self, values: Array, grid: Grid) -> Array:
        # Rows beyond the outer wall, which can be half of a picture, are not computed.
        wall = self.geometry.landmarks(self.design)[1][-1]
        near = Grid(grid.x, grid.y[: np.searchsorted(grid.y, wall) + 1])
        found = regrid(values, self.grid, near)
        found[~self.geometry.fluid(self.design, near.x[None], near.y[:, None])] = np.nan
        beyond = np.full((len(grid.y) - len(near.y), len(grid.x)), np.nan, found.dtype)
        return np.concatenate([found, beyond])

    def at(self, values: Array, x: Array, y: Array) -> Array:
        fluid = self.geometry.fluid(self.design, x, y)
        return np.where(fluid, probe(values, self.grid, x, y), np.nan)

    def gridded(self, values: Array) -> tuple[Grid, Array]:
        return self.grid, np.where(self._fluid, values, np.nan)

    @cached_property
    def _fluid(self) -> Mask:
        return self.geometry.fluid(self.design, self.grid.x[None], self.grid.y[:, None])


@dataclass(frozen=True)
class Masked:
    """On a grid, in which `depth` is positive in the fluid and negative outside."""

    grid: Grid
    depth: Array

    def on(self, values: Array, grid: Grid) -> Array:
        fluid = (regrid(self.depth, self.grid, grid) >= 0) & self._spans(grid.x, grid.y[:, None])
        return np.where(fluid, regrid(values, self.grid, grid), np.nan)

    def at(self, values: Array, x: Array, y: Array) -> Array:
        fluid = (probe(self.depth, self.grid, x, y) >= 0) & self._spans(x, y)
        return np.where(fluid, probe(values, self.grid, x, y), np.nan)

    def gridded(self, values: Array) -> tuple[Grid, Array]:
        return self.grid, np.where(self.depth >= 0, values, np.nan)

    def _spans(self, x: Array, y: Array) -> Mask:
        """The outermost lines each stand for half a cell beyond them."""
        across, up = (
            (at >= 1.5 * axis[0] - 0.5 * axis[1]) & (at <= 1.5 * axis[-1] - 0.5 * axis[-2])
            for at, axis in zip((x, y), self.grid, strict=True)
        )
        inside: Mask = across & up
        return inside


class Mesh:
    """On the nodes of triangles."""

    def __init__(self, points: Array, triangles: Indices) -> None:
        self.points, self.triangles = points, triangles

        @lru_cache(maxsize=6)
        def stencil(x: bytes, y: bytes) -> Stencil:
            return locate(points, triangles, Grid(np.frombuffer(x), np.frombuffer(y)))

        @lru_cache(maxsize=1)  # for the mean and the band of each field
        def scattered(x: bytes, y: bytes) -> Stencil:
            return locate_points(points, triangles, np.frombuffer(x), np.frombuffer(y))

        self._stencil, self._scattered = stencil, scattered

    def on(self, values: Array, grid: Grid) -> Array:
        return self._stencil(*(axis.astype(float).tobytes() for axis in grid)).apply(values)

    def at(self, values: Array, x: Array, y: Array) -> Array:
        return self._scattered(*(axis.astype(float).tobytes() for axis in (x, y))).apply(values)

    def gridded(self, values: Array) -> tuple[Grid, Array]:
        return self._grid, self.on(values, self._grid)

    @cached_property
    def _grid(self) -> Grid:
        return Grid(*(following(axis, 128) for axis in self.points.T))


def following(positions: Array, count: int) -> Array:
    """At most `count` lines: half of them evenly spread, half where the positions crowd."""
    low, span, shares = positions.min(), np.ptp(positions), np.linspace(0, 1, count // 2)
    crowded = np.quantile((positions - low) / span, shares, method="nearest")
    lines: Array = low + span * np.unique(np.concatenate([shares, crowded]).round(6))
    return lines
