"""Interpolation onto rectangular grids: from a solver's own mesh, or from another grid."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import distance_transform_edt

from explorer.study.arrays import Array, Indices, Mask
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

    @classmethod
    def line(cls, axial: bool, along: Array, at: float) -> "Grid":
        """Along x at the height `at`, or across the flow at x = `at`."""
        return cls(along, np.array([at])) if axial else cls(np.array([at]), along)


class Stencil(NamedTuple):
    """Linear interpolation from a mesh's nodes to some places."""

    shape: tuple[int, ...]  # of the places
    found: Indices  # those that are in the mesh, as flat indices
    nodes: Indices  # (3, found)
    weights: Array  # (3, found)

    def apply(self, values: Array) -> Array:
        """NaN where there is no mesh."""
        result = np.full(self.shape, np.nan)
        result.put(self.found, np.einsum("ij,ij->j", self.weights, values.take(self.nodes)))
        return result


def sample(solution: Solution, grid: Grid) -> dict[str, Array]:
    """Interpolate every field linearly in its triangles; NaN where there is no mesh."""
    stencil = locate(solution.points, solution.triangles, grid)
    return {name: stencil.apply(values) for name, values in solution.fields.items()}


def locate(points: Array, triangles: Indices, grid: Grid) -> Stencil:
    """Each triangle is tested only against the grid points in its bounding box.

    So the cost is linear in cells plus points, and no search tree is built.
    """
    for axis, positions in zip(grid, points.T, strict=True):  # in a fine mesh, most cover none
        if len(triangles) > 2 * len(grid.x) * len(grid.y):
            triangles = triangles[_covered(axis, positions.take(triangles.T))[1] > 0]
    corners = points.T.take(triangles.T, axis=1)  # (2, 3, cells)
    (column0, columns), (row0, rows) = map(_covered, grid, corners)
    cell, offset = _ranges(columns * rows)
    down, along = np.divmod(offset, columns[cell])
    row, column = row0[cell] + down, column0[cell] + along
    place, shape = row * len(grid.x) + column, (len(grid.y), len(grid.x))
    return _stencil(corners, triangles, cell, place, grid.x[column], grid.y[row], shape)


def locate_points(points: Array, triangles: Indices, x: Array, y: Array) -> Stencil:
    """The same for scattered places, which are first sorted into the bins of a grid."""
    shares = np.linspace(0, 1, math.isqrt(len(x)) + 1)[:-1]
    edges = Grid(*(np.quantile(axis, shares, method="lower") for axis in (x, y)))
    width, corners = len(shares) + 1, points.T.take(triangles.T, axis=1)
    bins = np.searchsorted(edges.y, y, "right") * width + np.searchsorted(edges.x, x, "right")
    order = np.argsort(bins)
    starts = np.searchsorted(bins[order], np.arange(width**2 + 1))
    (column0, columns), (row0, rows) = map(_covered, edges, corners)
    cell, down = _ranges(rows + 1)  # a box reaches one more bin than it holds edges
    first = (row0[cell] + down) * width + column0[cell]
    strip, offset = _ranges(starts[first + columns[cell] + 1] - starts[first])
    place = order[starts[first[strip]] + offset]
    return _stencil(corners, triangles, cell[strip], place, x[place], y[place], x.shape)


def _covered(axis: Array, corners: Array) -> tuple[Indices, Indices]:
    """The first of the lines that cross each triangle, and how many do."""
    low, high = corners.min(axis=0), corners.max(axis=0)
    first = np.searchsorted(axis, low - _SLACK * (high - low))
    return first, np.searchsorted(axis, high + _SLACK * (high - low), "right") - first


def _ranges(counts: Indices) -> tuple[Indices, Indices]:
    """All pairs (i, j) with j < counts[i]."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts)[owner]


def _stencil(
    corners: Array,
    triangles: Indices,
    cell: Indices,
    place: Indices,
    x: Array,
    y: Array,
    shape: tuple[int, ...],
) -> Stencil:
    """Of candidate pairs of a cell and a place, keep for each place the cell it is deepest in."""
    cx, cy = corners - corners[:, :1]
    area = cx[1] * cy[2] - cx[2] * cy[1]
    scale = 1 / np.where(area != 0, area, np.nan)
    # Row by row and in place: on a moving mesh this runs for every frame of a drag.
    dx, dy = x - corners[0, 0].take(cell), y - corners[1, 0].take(cell)
    weights = np.empty((3, len(cell)))
    for row, other, factor in ((weights[1], 2, scale), (weights[2], 1, -scale)):
        np.multiply((factor * cy[other]).take(cell), dx, out=row)
        row -= (factor * cx[other]).take(cell) * dy
    weights[0] = 1 - weights[1] - weights[2]
    depth, deepest = np.fmax(weights.min(axis=0), -1), np.full(math.prod(shape), -_SLACK)
    np.maximum.at(deepest, place, depth)
    chosen = np.flatnonzero(depth == deepest[place])
    weights = weights.take(chosen, axis=1)
    weights /= weights.clip(min=0, out=weights).sum(axis=0)
    return Stencil(shape, place[chosen], triangles.T.take(cell[chosen], axis=1), weights)


def nearest(known: Mask) -> tuple[Indices, ...]:
    """An index that replaces each unknown entry of an array by the nearest known one."""
    return tuple(distance_transform_edt(~known, return_distances=False, return_indices=True))


def filled(values: Array) -> Array:
    """With each NaN replaced by the nearest number."""
    found: Array = values[nearest(np.isfinite(values))]
    return found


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
