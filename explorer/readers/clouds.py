"""Points without cells: where a plane cuts them, and which triangles between them are fluid."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import Delaunay, KDTree, QhullError

from explorer.errors import ExplorerError
from explorer.study.arrays import Array, Indices, Mask

_BRIDGE = 4.0  # times the size of the smallest triangle at each of its corners
_SPECK = 6  # triangles: a smaller hole is only a gap in scattered points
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


def delaunay(points: Array) -> Delaunay:
    try:
        return Delaunay(points - points.mean(axis=0))
    except (QhullError, ValueError):
        raise ExplorerError("its points lie on a line, so they make no 2-D field.") from None


def fluid_triangles(points: Array) -> Indices:
    """Delaunay's triangles without those that bridge a hole or a concave wall.

    A bridge is far longer than the smallest triangle at each of its corners. Sizes are longest
    edges, so that the flat cells of a boundary layer count as large.
    """
    mesh = delaunay(points)
    triangles: Indices = mesh.simplices
    corners = points[triangles]
    size = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    local = np.full(len(points), np.inf)
    np.minimum.at(local, triangles.ravel(), size.repeat(3))
    excess = size / local[triangles].max(axis=1)
    bridge: Mask = excess > _BRIDGE

    cell, side = np.nonzero(bridge[:, None] & (mesh.neighbors >= 0) & bridge[mesh.neighbors])
    touching = coo_array((np.ones(len(cell)), (cell, mesh.neighbors[cell, side])), (len(size),) * 2)
    _, hole = connected_components(touching, directed=False)
    is_sure = np.bincount(hole, (mesh.neighbors < 0).any(axis=1) | (excess > 3 * _BRIDGE)) > 0
    return triangles[~(bridge & (is_sure | (np.bincount(hole) >= _SPECK))[hole])]


def area(points: Array, triangles: Indices) -> float:
    return float(np.abs(_signed(points, triangles)).sum() / 2)


def _signed(points: Array, triangles: Indices) -> Array:
    """Twice the signed area of each triangle."""
    (ax, ay), (bx, by) = ((points[triangles[:, n]] - points[triangles[:, 0]]).T for n in (1, 2))
    doubled: Array = ax * by - ay * bx
    return doubled


def fits(points: Array, other: Array, triangles: Indices) -> bool:
    """Whether `points` are `other` in the same order, moved without folding their triangles."""
    if points.shape != other.shape:
        return False
    moved = _signed(points, triangles) * np.sign(_signed(other, triangles))
    return bool(-moved[moved < 0].sum() < 1e-4 * moved.sum())
