"""The steam-diluted H₂/CH₄ oxy-flame of a triple-coaxial nozzle. Lengths are in mm."""

import math

import numpy as np

from explorer.cfd.burner import Burner, Inlet, Opening, Relaxation, Stream, Wall
from explorer.cfd.flow import Flow, Values
from explorer.cfd.gas import tabulate
from explorer.cfd.mesh import MM, Mesh, Side, graded, two_sided
from explorer.study.case import Solution
from explorer.study.geometry import Design

REVISION = 1  # raise it with any change that alters the results
INPUTS: tuple[str, ...] = ("x_ch4", "phi_h2o")

# Inner and outer radius of each passage. The lips between them are 1 mm thick.
PASSAGES = {"fuel": (0.0, 3.5), "steam": (4.5, 7.0), "oxygen": (8.0, 10.0), "coflow": (11.0, 160.0)}
X_INLET = -20.0
X_SECTION = 360.0  # where the paper's domain ends, and with it the stored fields
X_OUTLET = 500.0  # holds the longest flame, while the jet is still clear of the open side
PRESSURE, T_REACTANTS, T_STEAM = 101325.0, 300.0, 500.0
FUEL_SPEED, COFLOW_SPEED = 42.66, 0.3
INTENSITY = 0.05
# The share of the fuel that has burnt at the flame length. With no oxygen to spare,
# the last of the fuel never burns, so the flame has no tip.
BURNT = 0.5


def mesh(level: float) -> Mesh:
    """`level` multiplies the number of cells in each direction."""

    def n(cells: int) -> int:
        return round(cells * level)

    dx, dr = 0.4 / level, 0.25 / level
    fuel, steam, oxygen, coflow = PASSAGES.values()
    columns = [
        graded(0, X_INLET, n(8), dx),
        graded(0, X_SECTION, n(72), dx),
        graded(X_SECTION, X_OUTLET, n(6), 20 / level),
    ]
    rows = [
        graded(fuel[1], 0, n(10), dr),
        np.linspace(fuel[1], steam[0], n(4) + 1),
        two_sided(*steam, [n(4)] * 2, [dr] * 2),
        np.linspace(steam[1], oxygen[0], n(4) + 1),
        np.linspace(*oxygen, n(8) + 1),
        np.linspace(oxygen[1], coflow[0], n(4) + 1),
        graded(*coflow, n(30), dr),
    ]

    def patch_name(column: int, row: int, side: Side) -> str:
        match column, row, side:
            case 0, _, "upstream":
                return [*PASSAGES][row // 2]
            case (2, _, "downstream") | (_, 6, "outer"):
                return "ambient"
        return "nozzle"

    blocks = [(column, row) for column in range(3) for row in range(7) if column or row % 2 == 0]
    return Mesh(columns, rows, blocks, patch_name)


def burner(design: Design, level: float) -> Burner:
    methane, dilution = design["x_ch4"], design["phi_h2o"]
    oxygen_moles = 0.5 + 1.5 * methane  # the equivalence ratio is 1
    blend = {"CH4": methane, "H2": 1 - methane}
    gas = tabulate(blend, oxygen_moles, PRESSURE, hottest=3300.0, weighed_at=2400.0, steam=True)

    def inlet(passage: str, species: dict[str, float], t: float, volume_flow: float) -> Inlet:
        inner, outer = PASSAGES[passage]
        speed = volume_flow / (outer**2 - inner**2)
        k = 1.5 * INTENSITY**2 * (speed**2 + COFLOW_SPEED**2)  # above zero with the steam off
        return Inlet(Stream(species, t, speed, k, 0.07 * 2 * (outer - inner) * MM))

    fuel = FUEL_SPEED * PASSAGES["fuel"][1] ** 2
    oxygen = fuel * oxygen_moles
    steam = (fuel + oxygen) * dilution / (1 - dilution)
    vapour = {"STEAM": 1.0}
    coflow = Stream(vapour, T_STEAM, COFLOW_SPEED, 1.5 * (INTENSITY * COFLOW_SPEED) ** 2, 10 * MM)
    boundaries: dict[str, Inlet | Opening | Wall] = {
        "fuel": inlet("fuel", {"FUEL": 1.0}, T_REACTANTS, fuel),
        "steam": inlet("steam", vapour, T_STEAM, steam),
        "oxygen": inlet("oxygen", gas.oxygen, T_REACTANTS, oxygen),
        "coflow": Inlet(coflow),
        "ambient": Opening(coflow),
        "nozzle": Wall(),
    }
    filling = Stream(vapour, T_STEAM, speed=0.0, k=5.0, mixing_length=1 * MM)
    return Burner(
        mesh(level), gas, PRESSURE, boundaries, filling, Relaxation.for_mesh(level, density=0.03)
    )


def scalars(flow: Flow) -> dict[str, float]:
    from scipy.interpolate import PchipInterpolator

    burnt = flow.burnt_fuel() / flow.burner.mass_flow("fuel")
    crossings = PchipInterpolator(flow.burner.mesh.x, burnt).solve(BURNT, extrapolate=False)
    return {
        "t_peak": float(flow.cells["T"].max()),
        "l_flame": float(min(crossings, default=math.nan)),
    }


def solution(flow: Flow) -> Solution:
    def fields(values: Values) -> Values:
        moles = np.maximum(flow.mix("moles", values), 1e-12)  # solid cells hold none
        return {
            "T": values["T"],
            "V": np.linalg.norm(values["U"], axis=-1),
            **{f"X_{n}": np.clip(flow.mix(n, values) / moles, 0, 1) for n in ("H2", "H2O")},
        }

    return flow.solution(fields, X_SECTION, {})
