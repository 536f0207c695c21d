"""The review's analyses, against functions whose answers are known."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from scipy.stats import norm
from smt.applications.mfk import MFK

from explorer import api
from explorer.analysis.fidelity import Corrected
from explorer.analysis.suggestion import choose
from explorer.errors import ExplorerError
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.store import write_cases, write_description
from explorer.surrogates.contract import Estimate
from explorer.surrogates.gp import GaussianProcesses
from tests import duct


@dataclass
class Formulas:
    """Stands in for a model."""

    span: tuple
    inputs: int
    functions: dict
    std: float = 0.0

    @property
    def description(self):
        space = duct.quantity("x", range=self.span, reference=self.span[0])
        return Description(
            title="Formulas",
            inputs={f"x{n}": space for n in range(self.inputs)},
            scalars={name: duct.quantity(name) for name in self.functions},
        )

    def scalars(self, designs, names=None):
        std = np.full(len(designs), self.std)
        return {n: Estimate(self.functions[n](*designs.T), std) for n in names or self.functions}


def test_sobol_indices_are_ishigamis_and_the_intervals_hold_them():
    def ishigami(a, b, c):
        return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)

    model = Formulas((-np.pi, np.pi), 3, {"f": ishigami, "flat": lambda a, b, c: 0 * a})
    found = api.sensitivity(model)
    for order, known in {"first": [0.3139, 0.4424, 0], "total": [0.5576, 0.4424, 0.2437]}.items():
        miss = (found.loc["f", order] - known).abs()
        assert (miss <= 1.5 * found.loc["f", f"{order}_band"]).all()
        assert miss.max() < 0.02
    assert (found.loc["flat"] == 0).all(axis=None)


def test_the_front_of_zdt2_is_found_although_it_is_not_convex():
    def second(a, b, c):
        g = 1 + 4.5 * (b + c)
        return g * (1 - (a / g) ** 2)

    front = api.optimise(
        Formulas((0, 1), 3, {"f": lambda a, b, c: a, "g": second}), minimise=["f", "g"]
    )
    np.testing.assert_allclose(front["g"], 1 - front["f"] ** 2, atol=1e-4)
    assert (front["f"].iloc[0], front["f"].iloc[-1]) == pytest.approx((0, 1), abs=1e-3)
    assert np.abs(np.diff(front["g"])).max() < 0.06


DISC = {"sum": lambda a, b: a + b, "radius": lambda a, b: np.hypot(a, b), "gap": lambda a, b: a - b}


@pytest.mark.parametrize(("sure", "radius"), [(False, 1), (True, 1 - 0.1 * norm.ppf(0.95))])
def test_the_optimum_sits_on_the_limit_that_binds(sure, radius):
    model, limits = Formulas((0, 2), 2, DISC, std=0.1), {"radius": 1, "gap": 1}
    best = api.optimise(model, maximise="sum", at_most=limits, sure=sure)
    assert best[["x0", "x1"]].to_numpy() == pytest.approx(
        np.full((1, 2), radius / 2**0.5), abs=2e-3
    )
    assert best["radius"][0] <= radius
    assert best.attrs["binding"] == ["radius"]


@pytest.mark.parametrize(
    ("at_least", "message"),
    [
        ({"sum": 5}, r"limits\. sum ≥ 5 binds: the best anywhere in the ranges is 4\.$"),
        ({"sum": 2}, r"radius ≤ 1 binds: the best within the other limits is 1\.414"),
    ],
)
def test_an_infeasible_problem_names_the_limit_and_how_near_it_can_get(at_least, message):
    with pytest.raises(ExplorerError, match=message):
        api.optimise(
            Formulas((0, 2), 2, DISC), maximise="gap", at_most={"radius": 1}, at_least=at_least
        )


def test_tolerances_of_a_linear_output_are_normal_with_the_known_spread():
    model = Formulas((-9, 9), 2, {"f": lambda a, b: 3 * a - 4 * b}, std=1.2)
    found = api.tolerances(model, {"x0": 1, "x1": 0}, {"x0": 0.1, "x1": 0.1}, at_most={"f": 5})
    assert (found.samples["f"].mean(), found.samples["f"].std()) == pytest.approx(
        (3, 1.3), rel=0.01
    )
    assert (
        found.chances["f <= 5"]
        == found.chances["any"]
        == pytest.approx(norm.sf(2 / 1.3), abs=0.003)
    )
    assert found.clipped == 0
    assert api.tolerances(model, {"x0": 9, "x1": 0}, {"x0": 1}).clipped == pytest.approx(
        0.5, abs=0.01
    )


def test_the_correction_meets_the_les_points_and_knows_nothing_of_radius():
    better, own = api.load_corrected("injector"), api.load_model("injector")
    designs = {"l_r": [0, 7.5, 14, 4, 7.5], "d_c": [7.5] * 4 + [13], "of": 2.77}
    found, plain = (api.predict(model, designs) for model in (better, own))
    np.testing.assert_allclose(found["q_wall"][:3], [2029.2, 2621.2, 2887.3], rtol=1e-3)
    band = 1.96 * found["q_wall_std"] / found["q_wall"]
    assert band[:3].max() < 0.005 < band[3] < band[4] / 3
    assert band[4] > 2621.2 / plain["q_wall"][1] - 1  # as wide as the largest gap seen
    assert found["dp_ox"].equals(plain["dp_ox"])


def finer(gap, height):
    return duct.scalars(gap, height)["gain"] * (1.1 + 0.04 * np.sin(gap) - 0.02 * height)


@pytest.mark.filterwarnings("ignore")
def test_the_correction_agrees_with_smts_multi_fidelity_kriging(ducted):
    study, model = ducted.study("duct"), api.load_model("duct")
    low = study.designs(study.usable("train"))
    high, new = low[:9], study.designs(study.usable("test"))
    cases = [Case("c", "check", {"gap": g, "height": h}, {"gain": finer(g, h)}) for g, h in high]
    mean, std = Corrected(model, "LES", "", cases).scalars(new, ["gain"])["gain"]
    peer = MFK(print_global=False, seed=0)
    peer.set_training_values(low, duct.scalars(*low.T)["gain"], name=0)
    peer.set_training_values(high, finer(*high.T))
    peer.train()
    np.testing.assert_allclose(mean, peer.predict_values(new).ravel(), rtol=0.01)
    assert (np.abs(mean - finer(*new.T)) < np.minimum(1.96 * std, 0.01 * mean)).all()


def attach_hotter(workspace):
    """Three cases whose `heat` is 20 K above the duct's."""
    folder, of = (
        workspace.study("duct").overlay / "attached" / "fine",
        duct.description(source="LES"),
    )
    cases = [Case(f"c{g}", "check", {"gap": g, "height": 4}, duct.scalars(g, 4)) for g in (1, 2, 3)]
    write_description(folder, of := of.only(["gain", "heat"]))
    write_cases(folder, of, cases)
    (folder / "cases").mkdir()
    for case in cases:
        solution = duct.solution(**case.design, cells=15)
        solution.fields["heat"] += 20
        (folder / "cases" / f"{case.name}.npz").write_bytes(solution.to_bytes())


def test_attached_cases_correct_the_fields_that_they_have(ducted):
    attach_hotter(ducted)
    designs, at = {"gap": [2, 1.5, 2], "height": [4, 4, 5]}, {"x": 3, "y": 1}
    found = api.predict(api.load_corrected("duct"), designs, at)
    plain = api.predict(api.load_model("duct"), designs, at)
    np.testing.assert_allclose((found - plain)["heat"][:2], 20, atol=0.5)
    assert found["heat_std"][0] < 0.5 < 3 < found["heat_std"][2]
    assert found["mix"].equals(plain["mix"])


def test_suggestions_fill_the_gaps_and_keep_away_from_a_crash():
    x = torch.tensor([[0.0], [0.1], [0.2], [1.0]]).double()
    processes = GaussianProcesses(x, torch.zeros(1, 4, 1).double(), x.new_tensor([[-1, 0, -20]]))
    line = np.linspace(0, 1, 101)[:, None]
    first, *rest = line[choose(processes, line, line, 3), 0]
    assert first == pytest.approx(0.6, abs=0.05)
    assert min(rest) < first - 0.1 < first + 0.1 < max(rest)
    for keyword in ("crashed", "pending"):
        (other,) = line[choose(processes, line, line, 1, **{keyword: np.array([[0.6]])}), 0]
        assert abs(other - 0.6) > 0.1


def test_suggestions_for_an_optimum_lie_near_it(ducted):
    found = api.suggest("duct", 3, maximise="gain")
    assert len(found.drop_duplicates()) == 3
    assert ((found["gap"] > 3) & (found["height"] > 4.5)).all()
