import numpy as np
import pytest

from explorer import api
from explorer.analysis.leaderboard import entries
from explorer.surrogates.learning import runs_needed
from explorer.surrogates.storage import Shelf
from tests import duct


def test_the_floor_is_the_error_of_the_closest_training_run(ducted):
    study = ducted.study("duct")
    model, floor = entries(Shelf(ducted, study))

    def miss(case):
        def distance(run):
            return np.hypot(*((run.design[k] - case.design[k]) / w for k, w in widths.items()))

        return abs(
            min(study.usable("train"), key=distance).scalars["gain"] / case.scalars["gain"] - 1
        )

    widths = {"gap": 4, "height": 2}
    expected = 100 * np.mean([*map(miss, study.usable("test"))])
    assert floor.test.outputs["gain"].E_r == pytest.approx(expected)
    for name in ("gain", "flux", "heat"):
        assert floor.cross_validation.outputs[name].E_n > 3 * model.test.outputs[name].E_n > 0


def test_the_learning_curve_falls_to_the_cross_validated_error(ducted):
    card = api.train("duct", options={"learning_curve": True, "folds": 4}).card
    errors = {size: found["gain"] for size, found in card.learning_curve.items()}
    assert (min(errors), max(errors)) == (6, 12)
    assert errors[6] > 2 * errors[12]
    assert errors[12] == pytest.approx(card.cross_validation.outputs["gain"].E_r)


@pytest.mark.parametrize(
    ("wanted", "runs"), [(100 / 30**2, 30), (100 / 80**2, 80), (5, 10), (100 / 200**2, None)]
)
def test_runs_needed_follow_a_known_power_law(wanted, runs):
    assert runs_needed({n: 100 / n**2 for n in (10, 20, 40)}, wanted) == runs


def test_a_small_study_without_test_cases_is_scored_by_leaving_one_out(workspace):
    duct.create(workspace, train=12, test=0, fields={}, profiles={}, geometry=None)
    model = api.train("duct")
    found = api.evaluate("duct")
    assert (model.card.folds, found["n_test"]) == (12, 0)
    assert found["models"][model.name]["gain"]["E_r"] == model.cross_validated("gain").E_r
