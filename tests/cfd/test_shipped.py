"""The shipped databases are what docs/data.md says they are."""

from collections import Counter

import cantera
import pytest

from explorer.cfd import designs
from explorer.cfd.simulate import simulate
from explorer.study.tables import read_designs
from explorer.study.workspace import Workspace


@pytest.mark.usefixtures("no_openfoam")
def test_the_documented_plan_is_the_injector_database(home: Workspace) -> None:
    study = home.study("injector")
    plan = [
        *designs.published(study.description),
        *designs.corners(study.description),
        *designs.hypercube(study.description, 100, "train"),
        *designs.hypercube(study.description, 20, "test"),
    ]
    cases = simulate(study, plan)
    assert {case.name for case in cases} == set(study.cases)
    assert Counter(c.split for c in cases if c.status == "ok") == {
        "train": 108,
        "test": 20,
        "check": 3,
    }


@pytest.mark.usefixtures("no_openfoam")
def test_the_documented_plan_is_the_hydrogen_database(home: Workspace) -> None:
    study = home.study("hydrogen")
    tests = read_designs(study.folder / "test-designs.csv", study.description)
    plan = [
        *designs.corners(study.description),
        *designs.hypercube(study.description, 16, "train"),
        *designs.listed(study.description, (dict(row) for _, row in tests.iterrows()), "test"),
    ]
    cases = simulate(study, plan)
    assert {case.name for case in cases} == set(study.cases)
    assert Counter(c.split for c in cases if c.status == "ok") == {"train": 20, "test": 4}


def test_c_star_and_wall_heat_are_within_3_and_20_percent_of_the_les(home: Workspace) -> None:
    study = home.study("injector")
    assert study.description.published
    for name, les in study.description.published.points.items():
        rans = study.case(name).scalars
        assert rans["c_star"] == pytest.approx(les.scalars["c_star"], rel=0.03)
        assert rans["q_wall"] == pytest.approx(les.scalars["q_wall"], rel=0.2)


def test_no_hydrogen_flame_is_hotter_than_undiluted_equilibrium(home: Workspace) -> None:
    phase = cantera.Solution("gri30.yaml", transport_model=None)
    for case in home.study("hydrogen").usable("train", "test"):
        methane = case.design["x_ch4"]
        phase.TP = 300, cantera.one_atm
        phase.set_equivalence_ratio(1, {"CH4": methane, "H2": 1 - methane}, "O2")
        phase.equilibrate("HP")
        assert case.solution().fields["T"].max() <= case.scalars["t_peak"] + 0.01 < phase.T
