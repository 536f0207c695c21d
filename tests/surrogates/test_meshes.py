"""Studies with no block geometry, whose meshes alone say where the fluid is."""

import numpy as np
import pytest
from scipy.spatial import Delaunay

from explorer import api
from explorer.errors import ExplorerError
from explorer.study.case import Case, Solution
from tests import duct


def nozzle(workspace, alignment, moves=True):
    """Its wall falls from y = height at x = 0 to y = height − gap / 2 at x = 10."""
    meshes = {"window": (0, 10, 0, 5), "alignment": alignment, "axisymmetric": True}
    study = workspace.create_study("n", duct.description(geometry=None, meshes=meshes, profiles={}))
    for n, (gap, height) in enumerate(np.random.default_rng(0).random((16, 2)) * [4, 2] + [0, 3]):
        cells = 25 + n * (alignment == "box")
        x, share = (a.ravel() for a in np.meshgrid(*[np.linspace(0, 1, cells)] * 2))
        points = np.c_[10 * x, share * (height - gap / 2 * x if moves else 5 - x)]
        solution = Solution(
            points, Delaunay(np.c_[x, share]).simplices, duct.fields(*points.T, gap, height)
        )
        design, split = {"gap": gap, "height": height}, "test" if n > 13 else "train"
        study.add_case(Case(f"c{n}", split, design, duct.scalars(gap, height)), solution)


@pytest.mark.parametrize("alignment", ["nodes", "box"])
def test_the_fields_and_the_moving_wall_are_both_predicted(workspace, alignment):
    nozzle(workspace, alignment)
    model = api.train("n", options={"folds": 3})
    x, y = np.array([(1, 0.5), (5, -2), (8, 3.1), (8, 3.3), (1, 3.8), (1, 4.0), (10.5, 1)]).T
    found = api.predict(model, {"gap": 2, "height": 4}, {"x": x, "y": y})["heat"]
    inside = (np.abs(y) < 4 - x / 10) & (x < 10)
    assert found.notna().tolist() == inside.tolist()
    np.testing.assert_allclose(found[inside], duct.fields(x, y, 2, 4)["heat"][inside], atol=1)
    assert api.evaluate("n")["models"][model.name]["heat"]["E_n"] < 0.2
    picture = api.plot_field(model, {"gap": 2, "height": 4}, "heat").data[0]["z"]
    assert np.isfinite(picture).mean() == pytest.approx(35 / 50, abs=0.02)


def test_a_network_needs_an_outline_that_stays_put(workspace):
    nozzle(workspace, "nodes")
    with pytest.raises(ExplorerError, match="must be told where the fluid is"):
        api.train("n", "cae", options={"epochs": 1, "rows": 16})


def test_a_network_takes_its_mask_from_a_mesh_that_all_cases_share(workspace):
    nozzle(workspace, "nodes", moves=False)
    model = api.train("n", "cae", options={"epochs": 1, "rows": 16})
    found = api.predict(model, {"gap": 2, "height": 4}, {"x": [1, 9], "y": [4.5, 4.5]})
    assert found["heat"].notna().tolist() == [True, False]
