"""A coarser mesh on some of a fine mesh's own nodes, with the same outline."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from explorer.study.arrays import Array, Indices, Mask
from explorer.study.layout import following

MOST_NODES = 50_000  # a mesh with more is thinned, to about this many or fewer
_LINES = 224


def thinned(points: Array, triangles: Indices) -> tuple[Mask, Indices]:
    """Which nodes stay, and their triangles, by vertex clustering (Rossignac and Borrel, 1993).

    The nodes in a cell of a grid merge into the one nearest their centre. Only those joined by
    edges merge, so never across a thin wall, and the outline's nodes all stay.
    """
    count = len(points)
    if count <= MOST_NODES:
        return np.ones(count, bool), triangles
    column, row = (np.searchsorted(following(axis, _LINES), axis) for axis in points.T)
    cell = row * (_LINES + 1) + column
    ends = np.sort([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()], axis=0)
    edges, uses = np.unique(ends[0].astype(np.int64) * count + ends[1], return_counts=True)
    a, b = np.divmod(edges, count)
    outline = np.union1d(a[uses == 1], b[uses == 1])
    cell[outline] = -1 - outline
    within = cell[a] == cell[b]
    graph = coo_array((np.ones(within.sum()), (a[within], b[within])), (count, count))
    cluster = connected_components(graph, directed=False)[1]

    offsets = [v - (np.bincount(cluster, v) / np.bincount(cluster))[cluster] for v in points.T]
    order = np.lexsort((np.hypot(*offsets), cluster))
    central = order[np.unique(cluster[order], return_index=True)[1]]
    kept = np.zeros(count, bool)
    kept[central] = True
    merged = (kept.cumsum() - 1)[central[cluster]][triangles]
    return kept, merged[(merged != np.roll(merged, 1, axis=1)).all(axis=1)]


def between_nodes(points: Array, triangles: Indices, values: Array) -> Array:
    """What linear interpolation misses around each node: on average h² f″ / 8 along its edges."""
    corners, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    edges, rises = points[ends] - points[corners], values[ends] - values[corners]

    def around(each: Array) -> Array:
        return np.bincount(corners, each, len(points)).astype(float)

    # Each node's gradient, by least squares over its edges.
    normal = np.array([[around(u * v) for u in edges.T] for v in edges.T]).T
    pulls = np.array([around(u * rises) for u in edges.T]).T
    slopes = np.einsum("nij,nj->ni", np.linalg.pinv(normal), pulls)
    bends = np.abs(((slopes[ends] - slopes[corners]) * edges).sum(axis=1))
    missed: Array = around(bends) / around(np.ones(len(corners))).clip(min=1) / 8
    return missed
