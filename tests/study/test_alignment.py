from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.interpolate import LinearNDInterpolator, RegularGridInterpolator
from scipy.spatial import Delaunay

from explorer.errors import ExplorerError
from explorer.study.alignment import BlockAlignment
from explorer.study.case import Solution
from explorer.study.sampling import Grid, locate_points, probe, regrid, sample
from tests import duct

seeds = st.integers(0, 10_000)
MESHES = [
    (d, duct.solution(**d).points) for d in ({"gap": 1, "height": 4}, {"gap": 3, "height": 5})
]
ALIGNMENT = BlockAlignment.of(duct.description().shape, duct.description().middle, MESHES)


@given(seeds)
def test_sampling_a_mesh_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    mesh, values = Delaunay(rng.random((60, 2))), rng.normal(size=60)
    grid = Grid.over((-0.2, 1.2, -0.2, 1.2), (17, 23))
    found = sample(Solution(mesh.points, mesh.simplices, {"f": values}), grid)["f"]
    expected = LinearNDInterpolator(mesh, values)(*np.meshgrid(*grid))
    inside = np.isfinite(expected)
    np.testing.assert_allclose(found[inside], expected[inside], atol=1e-9)
    assert np.isnan(found[[0, -1]]).all()
    assert np.isfinite(found[~inside]).mean() < 0.02


@given(seeds, st.integers(1, 300))
def test_probing_a_mesh_at_scattered_points_agrees_with_scipy(seed, count):
    rng = np.random.default_rng(seed)
    corners = [(0, 0), (0, 1), (1, 0), (1, 1)]
    mesh, values = Delaunay(np.vstack([corners, rng.random((56, 2))])), rng.normal(size=60)
    x, y = np.vstack([rng.random((count, 2)).round(1 + seed % 3), (1.5, 0.5)]).T
    found = locate_points(mesh.points, mesh.simplices, x, y).apply(values)
    np.testing.assert_allclose(found, LinearNDInterpolator(mesh, values)(x, y), atol=1e-9)


@given(seeds)
def test_interpolating_a_grid_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    source = Grid(*(np.r_[0, np.sort(rng.random(n)), 1] for n in (7, 5)))
    values, target = rng.normal(size=(7, 9)), Grid(np.linspace(0, 1, 11), np.linspace(0, 1, 6))
    x, y = np.meshgrid(*target)
    expected = RegularGridInterpolator(source[::-1], values)((y, x))
    np.testing.assert_allclose(regrid(values, source, target), expected, atol=1e-5)
    np.testing.assert_allclose(probe(values, source, x, y), expected, atol=1e-5)


@given(st.floats(0, 4), st.floats(3, 5))
@example(0.0, 3.0)
def test_a_field_survives_the_trip_through_the_reference_grid(gap, height):
    design = {"gap": gap, "height": height}
    snapshot = ALIGNMENT.snapshots("a", design, duct.solution(gap, height))["heat"]
    grid = Grid.over((-6, 10, 0, 5), (40, 64))
    back = regrid(ALIGNMENT.expand(snapshot), ALIGNMENT.grid(design), grid)
    x, y = np.meshgrid(*grid)
    fluid = (y < 1) | ((y < 2) & (x > -gap)) | ((y < height) & (x > 0))
    np.testing.assert_allclose(back[fluid], duct.fields(x, y, gap, height)["heat"][fluid], atol=0.3)


def test_the_same_nodes_sit_on_the_landmarks_of_every_design():
    tip, faceplate = np.searchsorted(ALIGNMENT.lines.x, [1, 2])
    for gap in (0.0, 0.3, 4.0):
        grid = ALIGNMENT.grid({"gap": gap, "height": 3 + gap / 2})
        assert (grid.x[tip], grid.x[faceplate], grid.y[-1]) == (-gap, 0, 3 + gap / 2)
        assert (np.diff(grid.x) >= 0).all()


def test_mesh_lines_that_all_cases_share_become_reference_lines():
    y = ALIGNMENT.grid({"gap": 2, "height": 3}).y
    assert np.abs(y[:, None] - np.linspace(0, 1, 12)).min(axis=0).max() < 1e-4


def test_the_injector_is_solid_where_its_hardware_is(workspace):
    geometry = workspace.study("injector").description.shape
    fluid = [(-20, 1), (-20, 2.75), (-3, 2.25), (-3, -2.25), (50, 8), (96.67, 0)]
    solid = [(-20, 2.25), (-3, 4), (50, 8.01), (97, 0), (-41, 1)]
    found = geometry.fluid({"l_r": 5, "d_c": 8}, *np.array(fluid + solid).T)
    assert found.tolist() == [True] * len(fluid) + [False] * len(solid)


def test_a_mesh_in_the_wrong_unit_is_refused():
    solution = duct.solution(1, 4)
    with pytest.raises(ExplorerError, match="case a covers only"):
        ALIGNMENT.snapshots(
            "a", {"gap": 1, "height": 4}, replace(solution, points=solution.points / 1e3)
        )
