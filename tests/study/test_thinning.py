import numpy as np
import pytest
from scipy.spatial import Delaunay

from explorer.study import thinning
from explorer.study.case import Solution
from explorer.study.mesh_alignment import NodeAlignment
from explorer.study.sampling import locate_points


@pytest.fixture
def coarsely(monkeypatch):
    monkeypatch.setattr(thinning, "MOST_NODES", 1000)
    monkeypatch.setattr(thinning, "_LINES", 30)


def split_square():
    """A plate thinner than any cell parts it along y = 0.51."""
    points = np.array(np.meshgrid(*[np.linspace(0, 1, 150)] * 2)).reshape(2, -1).T
    triangles = Delaunay(points).simplices
    above = points[triangles, 1] > 0.51
    return points, triangles[above.all(axis=1) | ~above.any(axis=1)]


def test_a_thinned_mesh_covers_the_same_fluid_and_keeps_a_thin_wall(coarsely):
    points, triangles = split_square()
    kept, coarse = thinning.thinned(points, triangles)
    assert kept.sum() < len(points) / 8
    x, y = np.random.default_rng(0).random((2, 5000))
    side = 1.0 * (points[:, 1] > 0.51)
    found = locate_points(points[kept], coarse, x, y).apply(side[kept])
    fluid = (y < 75 / 149) | (y > 76 / 149)
    np.testing.assert_allclose(found[fluid], y[fluid] > 0.51, atol=1e-9)
    assert np.isnan(found[np.abs(y - 75.5 / 149) < 0.002]).all()


def test_what_thinning_loses_is_estimated_for_the_band(coarsely):
    points, triangles = split_square()
    field = np.sin(9 * points[:, 0]) + 5 * points[:, 1]
    alignment = NodeAlignment.of([solution := Solution(points, triangles, {"f": field})])
    snapshot = alignment.snapshots("a", {}, solution)["f"]
    stencil = locate_points(alignment.points, alignment.triangles, *points.T)
    lost = np.abs(stencil.apply(snapshot) - field)
    assert 0.5 < stencil.apply(alignment.unresolved(snapshot)).mean() / lost.mean() < 2
