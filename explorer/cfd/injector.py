"""The GOx/CH₄ shear-coaxial injector of Zapata Usandivaras et al. (2022). Lengths are in mm."""

import math
from functools import cache

import numpy as np

from explorer.cfd import performance
from explorer.cfd.burner import Burner, Inlet, Opening, Relaxation, Stream, Wall
from explorer.cfd.flow import Flow, Values, mixture_fraction
from explorer.cfd.gas import Gas, tabulate
from explorer.cfd.mesh import MM, Mesh, Side, graded, two_sided
from explorer.study.arrays import Array
from explorer.study.case import Solution
from explorer.study.geometry import Design

REVISION = 1  # raise it with any change that alters the results
INPUTS: tuple[str, ...] = ("l_r", "d_c", "of")

R_OXYGEN, R_POST, R_FUEL = 2.0, 2.5, 3.0
X_INLET = -40.0
X_SECTION = 96.67  # where the LES ends, and with it every stored result
X_OUTLET = 290.0  # the whole chamber is solved, so that no recirculation reaches the outlet
MASS_FLOW, PRESSURE, T_OXYGEN, T_FUEL = 0.062, 20e5, 278.0, 269.0
LINER = Wall(conductance=401.0 / 1e-3, coolant=350.0)  # 1 mm of copper
INTENSITY = 0.01  # the LES injects no turbulence, but k-ε needs some
WALL_CELL = 0.05  # the wall functions set this size, so it is the same on every mesh level
FLUSH = 0.025  # a recess shorter than this would make sliver cells, and is meshed as none

# The two constants that are fitted to the LES; docs/data.md has the calibration.
C_EPSILON_1, C_EPSILON_3 = 1.10, 1.15


@cache
def gas() -> Gas:
    # 1.7 rather than 2 moles of oxygen: the products of this rich flame keep CO and H₂.
    return tabulate({"CH4": 1.0}, 1.7, PRESSURE, hottest=3900.0, weighed_at=3450.0)


def mesh(recess: float, radius: float, level: float) -> Mesh:
    """`level` multiplies the number of cells in each direction."""
    recess = recess if recess >= FLUSH else 0.0

    def n(cells: int) -> int:
        return round(cells * level)

    dx, dr = 0.06 / level, 0.06 / level
    # A short recess gets fewer cells rather than thinner ones: the pressure drops depend on
    # the size of the cell at the post tip, so that size must not change with the design.
    half = min(n(16), math.floor(recess / (2 * dx)))
    gap = two_sided(-recess, 0, [half] * 2, [dx] * 2) if half else np.unique([-recess, 0.0])
    columns = {
        "channels": graded(-recess, X_INLET, n(16), dx),
        "recess": gap,
        "chamber": graded(0, X_SECTION, n(78), dx),
        "tail": graded(X_SECTION, X_OUTLET, n(14), 6 / level),
    }
    rows = [
        graded(R_OXYGEN, 0, n(14), dr),
        np.linspace(R_OXYGEN, R_POST, n(6) + 1),
        np.linspace(R_POST, R_FUEL, n(8) + 1),
        two_sided(R_FUEL, radius, [n(18), n(16)], [dr, WALL_CELL]),
    ]
    wet = {"channels": (0, 2), "recess": (0, 1, 2), "chamber": range(4), "tail": range(4)}
    parts = [part for part, lines in columns.items() if len(lines) > 1]

    def patch_name(column: int, row: int, side: Side) -> str:
        match parts[column], row, side:
            case "channels", _, "upstream":
                return "fuel" if row else "oxygen"
            case "tail", _, "downstream":
                return "outlet"
            case _, 3, "outer":
                return "liner"
            case "recess", _, "outer":
                return "recess"
        return "injector"

    blocks = [(column, row) for column, part in enumerate(parts) for row in wet[part]]
    return Mesh([columns[part] for part in parts], rows, blocks, patch_name)


def burner(design: Design, level: float) -> Burner:
    def inlet(
        species: dict[str, float], flow: float, t: float, inner: float, outer: float
    ) -> Inlet:
        density = PRESSURE / (float(gas().mix("gas_constant", species, t)) * t)
        speed = flow / (density * math.pi * (outer**2 - inner**2) * MM**2)
        length = 0.07 * 2 * (outer - inner) * MM  # 7 % of the hydraulic diameter
        return Inlet(Stream(species, t, speed, 1.5 * (INTENSITY * speed) ** 2, length))

    fuel = MASS_FLOW / (1 + design["of"])
    wedge = mesh(design["l_r"], design["d_c"], level)
    boundaries: dict[str, Inlet | Opening | Wall] = {
        "oxygen": inlet(gas().oxygen, MASS_FLOW - fuel, T_OXYGEN, 0, R_OXYGEN),
        "fuel": inlet({"FUEL": 1.0}, fuel, T_FUEL, R_POST, R_FUEL),
        "outlet": Opening(),
        "liner": LINER,
        "recess": Wall(slip=True),
        "injector": Wall(),
    }
    # σ_ε is not free: this value keeps the logarithmic law of the wall, with κ = 0.41.
    sigma = 0.41**2 / ((1.92 - C_EPSILON_1) * math.sqrt(0.09))
    return Burner(
        wedge,
        gas(),
        PRESSURE,
        {name: boundaries[name] for name in wedge.patches},
        filling=Stream(gas().burnt, 3000.0, speed=0.0, k=150.0, mixing_length=0.3 * MM),
        relaxation=Relaxation.for_mesh(level, density=0.01),
        k_epsilon={"C1": C_EPSILON_1, "C3": C_EPSILON_3, "sigmaEps": sigma},
    )


def scalars(flow: Flow) -> dict[str, float]:
    grid = flow.burner.mesh
    x = grid.x_centres
    chamber = (x > 0) & (x < X_SECTION)

    # The section lies on a mesh line, between two columns of cells.
    before = int(np.flatnonzero(chamber)[-1])
    share = (X_SECTION - x[before]) / (x[before + 1] - x[before])
    section = {n: (1 - share) * v[before] + share * v[before + 1] for n, v in flow.cells.items()}
    # The frozen cp gives γ; the solver's own includes the heat of dissociation.
    cp, r = flow.mix("frozen_cp", section), flow.mix("gas_constant", section)
    state = cp / (cp - r), r, section["T"] + (section["U"] ** 2).sum(axis=-1) / (2 * cp)
    mass_flux = section["p"] / (r * section["T"]) * section["U"][:, 0]

    flux = flow.heat_flux("liner")[: chamber.sum()]
    edges = grid.x[(grid.x >= 0) & (grid.x <= X_SECTION)]
    release = np.average(flow.cells["Qdot"], axis=1, weights=grid.rings)
    burnt = flow.burnt_fuel() * gas().oxygen_ratio / flow.burner.mass_flow("oxygen")
    pressure = np.average(flow.cells["p"][chamber], weights=grid.volumes[chamber])

    def drop(inlet: str) -> float:
        """Equation 8, in bar."""
        rings = grid.rings[grid.patches[inlet].cells[1]]
        return float(np.average(flow.faces[inlet]["p"], weights=rings) - pressure) / 1e5

    return {
        "c_star": performance.characteristic_velocity(*state, grid.rings),
        "c_star_mass": performance.characteristic_velocity(*state, grid.rings * mass_flux),
        "q_wall": performance.wall_heat(edges * MM, flux, grid.r[-1] * MM),
        "q_peak": performance.peak(*_flux_profile(flow)),
        "l_flame": performance.flame_length(x, release, X_SECTION),
        "l_burnout": performance.burnout_length(grid.x, burnt, X_SECTION),
        "o2_burnt": float(np.interp(X_SECTION, grid.x, burnt)),
        "dp_ox": drop("oxygen"),
        "dp_fuel": drop("fuel"),
    }


def solution(flow: Flow) -> Solution:
    def fields(values: Values) -> Values:
        return {
            "T": values["T"],
            "Y_O2": np.clip(gas().oxygen_ratio * values["O2"], 0, 1),
            "Z": np.clip(mixture_fraction(values), 0, 1),
            "u": values["U"][..., 0],
            "u_rms": np.sqrt(2 * values["k"] / 3),
        }

    return flow.solution(fields, X_SECTION, {"q_flux": _flux_profile(flow)})


def _flux_profile(flow: Flow) -> tuple[Array, Array]:
    """MW/m² into the liner, at the mesh lines from the faceplate to the section."""
    grid = flow.burner.mesh
    x = grid.x[(grid.x >= 0) & (grid.x <= X_SECTION)]
    centres = grid.x_centres[grid.patches["liner"].cells[0]]
    return x, np.interp(x, centres, flow.heat_flux("liner") / 1e6)
