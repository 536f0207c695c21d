"""Interpolation onto rectangular grids: from a solver's own mesh, or from another grid."""

from typing import NamedTuple

import numpy as np

from explorer.study.arrays import Array, Indices
from explorer.study.case import Solution
from explorer.study.geometry import Window

PAPER_SHAPE = (128, 256)
# How far outside a triangle a point may lie, as a share of the triangle's size. Stored
# coordinates are float32, so points on a wall miss the mesh by rounding.
_SLACK = 0.02


class Grid(NamedTuple):
    """Every pairing of two ascending axes. Values on it have the shape (y, x)."""

    x: Array
    y: Array

    @classmethod
    def over(cls, window: Window, shape: tuple[int, int] = PAPER_SHAPE) -> "Grid":
        """The centres of (rows, columns) equal cells."""
        x0, x1, y0, y1 = window
        y, x = ((np.arange(n) + 0.5) / n for n in shape)
        return cls(x0 + (x1 - x0) * x, y0 + (y1 - y0) * y)


def sample(solution: Solution, grid: Grid) -> dict[str, Array]:
    """Interpolate every field linearly in its triangles; NaN where there is no mesh.

    Each triangle is tested only against the grid points in its bounding box, so the cost is
    linear in cells plus points and no search tree is built.
    """
    cx, cy = solution.points.T[:, solution.triangles.T]  # each (3, cells)
    area = (cx[1] - cx[0]) * (cy[2] - cy[0]) - (cx[2] - cx[0]) * (cy[1] - cy[0])

    def covered(axis: Array, corners: Array) -> tuple[Indices, Indices]:
        low, high = corners.min(axis=0), corners.max(axis=0)
        first = np.searchsorted(axis, low - _SLACK * (high - low))
        return first, np.searchsorted(axis, high + _SLACK * (high - low), "right") - first

    (column0, columns), (row0, rows) = covered(grid.x, cx), covered(grid.y, cy)
    counts = np.where(area != 0, columns * rows, 0)
    cell = np.repeat(np.arange(len(counts)), counts)
    down, along = np.divmod(np.arange(len(cell)) - (counts.cumsum() - counts)[cell], columns[cell])
    row, column = row0[cell] + down, column0[cell] + along

    dx, dy = cx[:, cell] - grid.x[column], cy[:, cell] - grid.y[row]
    weights = (dx[[1, 2, 0]] * dy[[2, 0, 1]] - dx[[2, 0, 1]] * dy[[1, 2, 0]]) / area[cell]
    depth, point = weights.min(axis=0), row * len(grid.x) + column
    deepest = np.full(len(grid.x) * len(grid.y), -_SLACK)
    np.maximum.at(deepest, point, depth)
    chosen = depth == deepest[point]
    nodes, weights = solution.triangles[cell[chosen]].T, weights[:, chosen].clip(min=0)
    weights /= weights.sum(axis=0)

    def interpolate(values: Array) -> Array:
        flat = np.full(len(deepest), np.nan)
        flat[point[chosen]] = (weights * values[nodes]).sum(axis=0)
        return flat.reshape(len(grid.y), len(grid.x))

    return {name: interpolate(values) for name, values in solution.fields.items()}


def _bracket(nodes: Array, at: Array) -> tuple[Indices, Array]:
    """The node below each position, and the fraction of the way to the next."""
    position = np.interp(at, nodes, np.arange(len(nodes)))
    below = np.minimum(position.astype(np.intp), len(nodes) - 2)
    return below, (position - below).astype(np.float32)


def regrid(values: Array, source: Grid, target: Grid) -> Array:
    """Bilinear interpolation between two grids, one axis at a time."""
    (i, s), (j, t) = _bracket(source.x, target.x), _bracket(source.y, target.y)
    columns = values.take(i, axis=1) * (1 - s) + values.take(i + 1, axis=1) * s
    result = np.diff(columns, axis=0).take(j, axis=0)
    result *= t[:, None]
    result += columns.take(j, axis=0)
    return result


def probe(values: Array, source: Grid, x: Array, y: Array) -> Array:
    """Bilinear interpolation at scattered points."""
    (i, s), (j, t) = _bracket(source.x, x), _bracket(source.y, y)
    below, above = (values[row, i] * (1 - s) + values[row, i + 1] * s for row in (j, j + 1))
    return below * (1 - t) + above * t
