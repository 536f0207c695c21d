"""One-step combustion of a fuel with oxygen, as pseudo-species tabulated with Cantera.

The burnt gas carries its chemical-equilibrium enthalpy h(T), so dissociation in the flame and
recombination at a cold wall both appear as an effective heat capacity.

OpenFOAM's semi-implicit source conserves the elements only if fuel and "O2" react 1:1 by mass.
So of the oxygen, which burns at s:1, a share 1/s is "O2" and the rest a passive CARRIER.
PRODUCT is defined so that PRODUCT and CARRIER together are the real burnt gas.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.study.arrays import Array

Fractions = Mapping[str, Array | float]  # mass fractions of the pseudo-species

R_UNIVERSAL = 8314.462618  # J/kmol/K
T_JOIN = 1000.0  # where the two polynomials of a species meet
T_FROZEN = 1200.0  # below it the composition is fixed: no methanation in a wall layer
# Sutherland's As and Ts. Approximate: molecular transport matters little beside the turbulent.
SUTHERLAND = {
    "FUEL": (1.0e-6, 165.0),
    "O2": (1.69e-6, 127.0),
    "CARRIER": (1.69e-6, 127.0),
    "PRODUCT": (1.8e-6, 800.0),
    "STEAM": (1.8e-6, 800.0),
}
COLUMNS = ("enthalpy", "frozen_cp", "gas_constant", "moles", "H2", "H2O")


@dataclass(frozen=True)
class Gas:
    """`tables` holds COLUMNS over `temperatures` for each pseudo-species, all per kg."""

    oxygen_ratio: float  # s: kg of oxygen that burn with one kg of fuel
    temperatures: Array
    tables: dict[str, Array]

    @property
    def oxygen(self) -> dict[str, float]:
        return {"O2": 1 / self.oxygen_ratio, "CARRIER": 1 - 1 / self.oxygen_ratio}

    @property
    def burnt(self) -> dict[str, float]:
        product = 2 / (1 + self.oxygen_ratio)
        return {"PRODUCT": product, "CARRIER": 1 - product}

    @property
    def heat_of_reaction(self) -> float:
        """J per kg of fuel, at 298.15 K."""
        return float(self.mix("enthalpy", {"FUEL": 1, "O2": 1, "PRODUCT": -2}, 298.15))

    def mix(self, column: str, fractions: Fractions, temperature: Array | float) -> Array:
        """One of COLUMNS for a mixture of pseudo-species."""
        n = COLUMNS.index(column)
        shares = [
            y * np.interp(temperature, self.temperatures, self.tables[name][n])
            for name, y in fractions.items()
        ]
        return np.asarray(sum(shares))

    def fitted_enthalpy(self, fractions: Fractions, t: Array) -> Array:
        """J/kg as the solver has it, from the polynomials rather than the tables."""
        shares = [
            fractions[name]
            * np.where(t < T_JOIN, self._fit(name, hot=False)(t), self._fit(name, hot=True)(t))
            for name in self.tables
        ]
        return np.asarray(sum(shares))

    def thermo(self) -> dict[str, Any]:
        """The species as OpenFOAM's JANAF polynomials."""
        t = self.temperatures

        def polynomial(name: str, hot: bool) -> list[float]:
            a = np.array(self._fit(name, hot).convert().coef, dtype=float)
            a *= self._weight(name) / R_UNIVERSAL
            return [*(float(n * a[n]) for n in range(1, 6)), float(a[0]), 0.0]

        return {
            name: {
                "specie": {"molWeight": self._weight(name)},
                "thermodynamics": {
                    "Tlow": float(t[0]),
                    "Thigh": float(t[-1]),
                    "Tcommon": T_JOIN,
                    "lowCpCoeffs": polynomial(name, hot=False),
                    "highCpCoeffs": polynomial(name, hot=True),
                },
                "transport": dict(zip(("As", "Ts"), SUTHERLAND[name], strict=True)),
            }
            for name in self.tables
        }

    def reaction(self) -> str:
        oxygen, product = (self._weight("FUEL") / self._weight(n) for n in ("O2", "PRODUCT"))
        return f"FUEL + {oxygen:.10f}O2 = {2 * product:.10f}PRODUCT"

    def _fit(self, name: str, hot: bool) -> np.polynomial.Polynomial:
        t = self.temperatures[self.temperatures >= T_JOIN if hot else self.temperatures <= T_JOIN]
        # The heavy weight keeps h continuous between the two ranges.
        weights = np.where(t == T_JOIN, 1e4, 1.0)
        return np.polynomial.Polynomial.fit(t, self.mix("enthalpy", {name: 1}, t), 5, w=weights)

    def _weight(self, name: str) -> float:
        return R_UNIVERSAL / float(self.mix("gas_constant", {name: 1}, T_JOIN))


def tabulate(
    fuel: Mapping[str, float],
    oxygen_moles: float,
    pressure: float,
    *,
    hottest: float,
    weighed_at: float,
    steam: bool = False,
) -> Gas:
    """Pseudo-species for one mole of `fuel` (mole fractions) that burns with `oxygen_moles`.

    The tables end at `hottest` kelvin. A pseudo-species has one molar mass: the burnt gas gets
    the one of its equilibrium at `weighed_at` kelvin.
    """
    import cantera

    phase = cantera.Solution("gri30.yaml", transport_model=None)
    temperatures = np.arange(200.0, hottest + 1, 25.0)

    def table(moles: Mapping[str, float], reacts: bool, weighed_at: float = T_FROZEN) -> Array:
        def settle(t: float) -> None:
            phase.TPX = max(t, T_FROZEN), pressure, dict(moles)
            if reacts:
                phase.equilibrate("TP")
            phase.TP = t, pressure

        settle(weighed_at)
        gas_constant = R_UNIVERSAL / phase.mean_molecular_weight
        rows = []
        for t in temperatures:
            settle(t)
            amounts = np.r_[1, phase["H2", "H2O"].X] / phase.mean_molecular_weight
            rows.append([phase.enthalpy_mass, phase.cp_mass, gas_constant, *amounts])
        return np.array(rows).T

    unburnt, oxygen = table(fuel, False), table({"O2": 1}, False)
    burnt = table({**fuel, "O2": oxygen_moles}, True, weighed_at)
    moles = COLUMNS.index("moles")
    s = float(oxygen_moles * unburnt[moles, 0] / oxygen[moles, 0])
    product = ((1 + s) * burnt - (s - 1) * oxygen) / 2
    tables = {"FUEL": unburnt, "O2": oxygen, "CARRIER": oxygen, "PRODUCT": product}
    return Gas(s, temperatures, tables | ({"STEAM": table({"H2O": 1}, True)} if steam else {}))
