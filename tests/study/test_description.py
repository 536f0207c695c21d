import math

import pytest

from explorer.errors import ExplorerError
from explorer.study.description import Description
from explorer.study.workspace import SHIPPED
from tests import duct

GOOD = {"l_r": 7.5, "d_c": 7.5, "of": 2.77}


@pytest.fixture
def injector(workspace):
    return workspace.study("injector").description


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (GOOD | {"l_r": 15.01}, "l_r = 15.01 is outside the study's range, 0 to 15 mm"),
        (GOOD | {"of": math.nan}, "of = nan is not a number"),
        (GOOD | {"of": "inf"}, "outside"),
        (GOOD | {"of": "rich"}, "'rich' is not a number"),
        (GOOD | {"lr": 1}, "Unknown input 'lr'. Choose from: l_r, d_c, of"),
        ({"l_r": 1}, "needs a value for d_c, of"),
    ],
)
def test_a_bad_design_is_refused_by_name(injector, design, message):
    with pytest.raises(ExplorerError, match=message):
        injector.design(design)


def test_derived_numbers_follow_from_the_inlet_states(injector):
    density = {"ox": 20e5 * 31.998 / 8314.46 / 278, "fuel": 20e5 * 16.043 / 8314.46 / 269}
    u_ox = 0.062 * 2.77 / 3.77 / density["ox"] / (math.pi * 2e-3**2)
    u_fuel = 0.062 / 3.77 / density["fuel"] / (math.pi * (3e-3**2 - 2.5e-3**2))
    found = {name: spec.at(GOOD | {"d_c": 6.77}) for name, spec in injector.derived.items()}
    assert found["VR"] == pytest.approx(u_fuel / u_ox, rel=1e-5)
    assert found["J"] == pytest.approx(density["fuel"] / density["ox"] * (u_fuel / u_ox) ** 2, 1e-5)
    assert found["confinement"] == pytest.approx(5.09, abs=0.005)  # the paper's section 3.2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "format version 2"),
        ('"-l_r"', '"-recess"', "Unknown input 'recess'"),
        ('"##.",', '"##",', "4 rows of 3 characters"),
        ("range = [0, 15]", "range = [15, 0]", "low to high"),
        ("[fields.Z]", "[fields.of]", "of names more than one"),
    ],
)
def test_a_faulty_description_is_refused(tmp_path, old, new, message):
    text = (SHIPPED / "data/injector/study.toml").read_text(encoding="utf-8")
    (tmp_path / "study.toml").write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(ExplorerError, match=message):
        Description.read(tmp_path / "study.toml")


def test_a_description_survives_being_stored(workspace):
    assert workspace.create_study("duct", duct.description()).description == duct.description()
