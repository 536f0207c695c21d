import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from explorer import api
from explorer.analysis.evidence import Evidence
from explorer.analysis.sweeps import across, along_each
from tests import duct


@pytest.fixture(scope="module")
def evidence(trained_duct):
    return Evidence(trained_duct.study("duct"), api.load_model("duct", workspace=trained_duct.root))


@given(gap=st.floats(0, 4), height=st.floats(3, 5))
def test_support_agrees_with_a_triangulation_of_the_runs(evidence, gap, height):
    support = evidence.support({"gap": gap, "height": height})
    runs = np.array([[*case.design.values()] for case in evidence.study.usable("train")])
    assert support.inside == (Delaunay(runs).find_simplex([gap, height]) >= 0)
    assert support.distance == pytest.approx(np.hypot(*((runs - [gap, height]) / [4, 2]).T).min())


def test_sweeps_vary_the_input_that_they_name(evidence):
    design = {"gap": 1.0, "height": 4.0}
    positions, curves, here = along_each(evidence.model, design, ["gain"])
    expected = [duct.scalars(positions[0], 4)["gain"], duct.scalars(1, positions[1])["gain"]]
    np.testing.assert_allclose(curves["gain"].mean, expected, rtol=0.01)
    assert here["gain"].mean[0] == pytest.approx(23, rel=0.01)
    heights, gaps = np.array([3.5, 4, 4.5]), np.array([1.0, 3])
    found = across(evidence.model, design, "gain", ("height", heights), ("gap", gaps))
    np.testing.assert_allclose(found.mean, duct.scalars(gaps[:, None], heights)["gain"], rtol=0.01)


@pytest.mark.parametrize(
    ("design", "points"),
    [
        ((0, 7.5, 2.77), ["DP-A"]),
        ((10, 7.5, 2.77), ["DP-B", "DP-C"]),
        ((14.5, 7.5, 2.77), []),
        ((7.5, 7.6, 2.77), []),
        ((7.5, 7.5, 2.78), []),
    ],
)
def test_the_gap_is_known_only_along_the_published_line(design, points):
    evidence = Evidence(api.open_study("injector"), api.load_model("injector"))
    gaps = evidence.gaps_around(dict(zip(("l_r", "d_c", "of"), design, strict=True)), "q_wall")
    assert [gap.name for gap in gaps] == points
    table_6 = {"DP-A": 2029.2, "DP-B": 2621.2, "DP-C": 2887.3}
    for gap in gaps:
        rans = evidence.study.case(gap.name).scalars["q_wall"]
        assert gap.percent == pytest.approx(100 * (rans - table_6[gap.name]) / table_6[gap.name])
