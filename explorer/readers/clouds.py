"""Points without cells: where a plane cuts them, and which triangles between them are fluid."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree, QhullError

from explorer.errors import ExplorerError
from explorer.study.arrays import Array, Indices

_BRIDGE = 4.0  # times the size of the smallest triangle at each of its corners
_SPECK = 6  # triangles: a smaller hole is only a gap in scattered points
_SPARSEST = 8  # crossings of their lines for each point, up to which points count as a grid
_LAYER = 0.002  # share of the points that, lying in a plane, make it a layer of the mesh


def cut(points: Array, values: Array, height: Array, normal: Array) -> tuple[Array, Array]:
    """The points of a volume on the plane `height` = 0, and their (n, arrays) values.

    Without a layer of points there, each pair of neighbours across the plane gives one.
    """
    on = np.abs(height) < 1e-6 * np.ptp(points, axis=0).max()
    above, below = np.flatnonzero(~on & (height > 0)), np.flatnonzero(~on & (height < 0))
    # The points on the axis lie in every plane through it, and are no layer.
    spread = [np.sort(np.ptp(part, axis=0))[1] for part in (points[on], points) if len(part)]
    is_layer = on.mean() > _LAYER and spread[0] > 0.1 * spread[-1]
    if is_layer or not (len(above) and len(below)):
        return points[on], values[on]
    feet = points[above] - height[above, None] * normal
    nearest = np.unique(KDTree(points[above]).query(feet)[1])
    upper = above[nearest]
    lower = below[KDTree(points[below]).query(feet[nearest])[1]]
    share = (height[upper] / (height[upper] - height[lower]))[:, None]
    crossings, found = (
        np.vstack([v[on], (1 - share) * v[upper] + share * v[lower]]) for v in (points, values)
    )
    return crossings, found


def without_repeats(points: Array, values: Array) -> tuple[Array, Array]:
    """Points that coincide become one, with their mean. The order stays."""
    place = np.round((points - points.min(axis=0)) / (1e-8 * np.ptp(points, axis=0).max() or 1))
    _, first, group = np.unique(place @ [1, 1j], return_index=True, return_inverse=True)
    sums = np.column_stack([np.bincount(group, column) for column in values.T])
    order = np.argsort(first)
    return points[first[order]], (sums / np.bincount(group)[:, None])[order]


def delaunay(points: Array) -> Indices:
    """Qhull is slowest on a grid's rectangles, which are Delaunay cells: it gets only the rest."""
    (x, column), (y, row) = (np.unique(axis, return_inverse=True) for axis in points.T)
    if len(x) * len(y) > _SPARSEST * len(points):
        return _qhull(points)
    node = np.full((len(x), len(y)), -1)
    node[column, row] = np.arange(len(points))
    corners = node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]
    is_whole = np.minimum.reduce(corners) >= 0
    boxes = np.column_stack([corner[is_whole] for corner in corners])
    rim = np.flatnonzero(np.bincount(boxes.ravel(), minlength=len(points)) < 4)
    rest = rim[_qhull(points[rim])]
    centres = points[rest].mean(axis=1).T
    i, j = (np.searchsorted(a[1:-1], at) for a, at in zip((x, y), centres, strict=True))
    return np.vstack([boxes[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), rest[~is_whole[i, j]]])


def _qhull(points: Array) -> Indices:
    try:
        triangles: Indices = Delaunay(points - points.mean(axis=0)).simplices
    except (QhullError, ValueError):
        raise ExplorerError("its points lie on a line, so they make no 2-D field.") from None
    return triangles


def fluid_triangles(points: Array) -> Indices:
    """Delaunay's triangles without those that bridge a hole or a concave wall.

    A bridge is far longer than the smallest triangle at each of its corners. Sizes are longest
    edges, so that the flat cells of a boundary layer count as large.
    """
    triangles = delaunay(points)
    x, y = (axis[triangles] for axis in points.T)
    size = np.hypot(x - x[:, [1, 2, 0]], y - y[:, [1, 2, 0]]).max(axis=1)
    local = np.full(len(points), np.inf)
    np.minimum.at(local, triangles.ravel(), size.repeat(3))
    excess = size / local[triangles].max(axis=1)
    bridges = np.flatnonzero(excess > _BRIDGE)

    def edges(cells: Indices) -> Indices:
        ends = np.sort([cells, cells[:, [1, 2, 0]]], axis=0).astype(np.int64)
        keys: Indices = ends[0] * len(points) + ends[1]
        return keys

    near = triangles[np.isin(triangles, triangles[bridges]).any(axis=1)]
    keys, uses = np.unique(edges(near), return_counts=True)
    sides = np.searchsorted(keys, edges(triangles[bridges]))
    cell = np.arange(len(bridges)).repeat(3)
    has = coo_array((np.ones(len(cell)), (cell, sides.ravel())), (len(bridges), len(keys)))
    _, hole = connected_components(has @ has.T, directed=False)
    is_open = (uses[sides] == 1).any(axis=1)  # it lies on the hull
    is_sure = np.bincount(hole, is_open | (excess[bridges] > 3 * _BRIDGE)) > 0
    return np.delete(triangles, bridges[(is_sure | (np.bincount(hole) >= _SPECK))[hole]], axis=0)


def area(points: Array, triangles: Indices) -> float:
    return float(np.abs(_signed(points, triangles)).sum() / 2)


def _signed(points: Array, triangles: Indices) -> Array:
    """Twice the signed area of each triangle."""
    (x0, x1, x2), (y0, y1, y2) = (axis.take(triangles).T for axis in points.T)
    doubled: Array = (x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)
    return doubled


def fits(points: Array, other: Array, triangles: Indices) -> bool:
    """Whether `points` are `other` in the same order, moved without folding their triangles."""
    if points.shape != other.shape:
        return False
    moved = _signed(points, triangles) * np.sign(_signed(other, triangles))
    return bool(-moved[moved < 0].sum() < 1e-4 * moved.sum())
