import cantera
import numpy as np
import pytest

from explorer.cfd import hydrogen, injector
from explorer.cfd.gas import Gas


def flame_temperature(gas: Gas, inlet: float) -> float:
    """Of the one-step reaction, with the polynomials that the solver is given."""
    none = dict.fromkeys(gas.tables, 0.0)
    fuel = 1 / (1 + gas.oxygen_ratio)
    fresh = {"FUEL": fuel} | {name: (1 - fuel) * y for name, y in gas.oxygen.items()}
    burnt = gas.fitted_enthalpy(none | gas.burnt, gas.temperatures)
    enthalpy = gas.fitted_enthalpy(none | fresh, np.array(inlet))
    return float(np.interp(enthalpy, burnt, gas.temperatures))


def equilibrium(moles: dict[str, float], inlet: float, pressure: float) -> float:
    phase = cantera.Solution("gri30.yaml", transport_model=None)
    phase.TPX = inlet, pressure, moles
    phase.equilibrate("HP")
    return float(phase.T)


def test_the_injectors_one_step_flame_is_as_hot_as_equilibrium() -> None:
    expected = equilibrium({"CH4": 1, "O2": 1.7}, 278, 20e5)
    assert flame_temperature(injector.gas(), 278) == pytest.approx(expected, abs=10)


@pytest.mark.parametrize(("methane", "tabulated"), [(0, 3080), (1, 3053)])
def test_the_pure_fuels_reach_their_textbook_temperatures(methane: float, tabulated: float) -> None:
    gas = hydrogen.burner({"x_ch4": methane, "phi_h2o": 0}, 0.5).gas
    assert flame_temperature(gas, 300) == pytest.approx(tabulated, abs=10)


def test_the_injector_is_fed_62_grams_a_second_at_its_mixture_ratio() -> None:
    burner = injector.burner({"l_r": 3, "d_c": 8, "of": 2.875}, 0.5)
    assert burner.mass_flow("fuel") == pytest.approx(0.016)
    assert burner.mass_flow("oxygen") == pytest.approx(0.046)


def test_the_nozzle_is_fed_stoichiometrically_with_its_share_of_steam() -> None:
    burner = hydrogen.burner({"x_ch4": 0.5, "phi_h2o": 0.25}, 0.5)
    fuel, oxygen, steam = (burner.mass_flow(name) for name in ("fuel", "oxygen", "steam"))
    fuel, oxygen, steam = fuel / 9.0295, oxygen / 31.998, steam / 18.015  # kmol/s
    assert oxygen / fuel == pytest.approx(1.25, rel=1e-3)
    assert steam * 500 / (steam * 500 + (fuel + oxygen) * 300) == pytest.approx(0.25, rel=1e-3)
