import numpy as np
import pytest

from explorer.surrogates.contract import Estimate
from explorer.surrogates.metrics import Comparison, Scale, band_factor, score


def comparison(truth, mean, std):
    return Comparison(
        np.array(truth, float), Estimate(np.array(mean, float), np.full(len(mean), std))
    )


def test_field_scores_match_a_calculation_by_hand():
    cases = [comparison([10, 20, 0], [11, 18, 3], 1.2), comparison([40], [41], 1.2)]
    found = score(cases, Scale(mean=20, magnitude=20, low=0, high=40))
    assert found.E_r == pytest.approx((10 + 10 + 2.5) / 3)  # the zero is left out
    assert found.near_zero == 0.25
    assert found.E_n == pytest.approx(100 * (1 + 2 + 3 + 1) / 4 / 20)
    assert pytest.approx((10 + 2.5) / 2) == found.AARD
    assert pytest.approx((100 * (14 / 3) ** 0.5 / 20 + 2.5) / 2) == found.RRMSE
    assert found.coverage == 0.75
    assert found.band == pytest.approx(100 * 1.96 * 1.2 / 20, rel=1e-4)


def test_a_scalars_rrmse_is_taken_over_the_cases():
    found = score([comparison([10], [13], 1), comparison([50], [54], 1)], Scale(30, 30, 10, 50))
    assert pytest.approx(100 * 12.5**0.5 / 50) == found.RRMSE


def test_errors_relative_to_zero_are_undefined():
    found = score([comparison([0, 0], [1, 0], 1)], Scale(0, 0, 0, 0))
    assert (found.E_r, found.E_n, found.AARD, found.RRMSE, found.near_zero) == (*[None] * 4, 1)


def test_calibration_recovers_how_much_too_narrow_a_band_is():
    errors = np.abs(np.random.default_rng(0).normal(scale=3, size=20_000))
    assert band_factor(errors) == pytest.approx(3, rel=0.02)
