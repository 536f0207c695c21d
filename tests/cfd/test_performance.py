import numpy as np
import pytest

from explorer.cfd import performance
from explorer.errors import ExplorerError

X = 200 * np.linspace(0, 1, 150) ** 2  # graded, as a mesh is


def test_c_star_of_air_matches_the_choked_mass_flux() -> None:
    # Fliegner's formula for air: ṁ √T₀ / (p₀ A) = 0.040418, and c* = p₀ A / ṁ.
    air = np.array([1.4]), np.array([287.0]), np.array([300.0])
    c_star = performance.characteristic_velocity(*air, np.ones(1))
    assert c_star == pytest.approx(300**0.5 / 0.040418, rel=1e-4)


def test_c_star_averages_the_state_and_not_the_velocity() -> None:
    gamma, gas_constant, weights = np.full(2, 1.4), np.full(2, 287.0), np.array([3.0, 1.0])
    c_star = performance.characteristic_velocity(
        gamma, gas_constant, np.array([200.0, 600.0]), weights
    )
    assert c_star == pytest.approx(300**0.5 / 0.040418, rel=1e-4)


def test_wall_heat_is_a_twelfth_of_the_cylinder() -> None:
    # 20 mm at 1 MW/m² and 80 mm at 5 MW/m², around a circumference of 60 mm: 25.2 kW.
    heat = performance.wall_heat(np.array([0, 0.02, 0.1]), np.array([1e6, 5e6]), 0.03 / np.pi)
    assert heat == pytest.approx(25200 / 12)


def test_flame_length_extends_only_the_second_half_of_the_chamber() -> None:
    release = np.select([X < 30, X < 110], [X, 130 - X], default=50)
    assert performance.flame_length(X, release, 100) == pytest.approx(130)


def test_flame_length_of_a_parabola_is_that_of_its_least_squares_line() -> None:
    # On 50..100 the best line through 200² − x² is 200² − 150 x + 75² − 50² / 12.
    expected = (200**2 + 75**2 - 50**2 / 12) / 150
    assert performance.flame_length(X, 200**2 - X**2, 100) == pytest.approx(expected, rel=1e-3)


def test_a_flame_that_ends_in_the_chamber_is_not_extrapolated() -> None:
    x = np.arange(101.0)
    assert performance.flame_length(x, np.maximum(0, 70 - x), 100) == 70


def test_a_growing_flame_has_no_length() -> None:
    with pytest.raises(ExplorerError, match="does not fall"):
        performance.flame_length(X, X, 100)


def test_burnout_length_continues_the_rate_of_the_second_half() -> None:
    x, burnt = np.array([0.0, 50, 100, 200]), np.array([0, 0.4, 0.6, 0.65])
    assert performance.burnout_length(x, burnt, 100) == pytest.approx(200)
    with pytest.raises(ExplorerError, match="No oxygen burns"):
        performance.burnout_length(x, np.zeros(4), 100)


@pytest.mark.parametrize("top", [4.0, 4.3, 4.5])
def test_peak_does_not_depend_on_where_the_samples_fall(top: float) -> None:
    x = np.arange(10.0)
    assert performance.peak(x, 7 - (x - top) ** 2) == pytest.approx(7, abs=1e-4)
