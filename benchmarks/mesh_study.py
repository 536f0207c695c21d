"""The mesh, conservation and equilibrium tables of docs/data.md. Needs OpenFOAM.

Usage: python benchmarks/mesh_study.py [injector] [hydrogen] [equilibrium]
"""

import argparse
import time
from collections.abc import Sequence
from typing import Any

import cantera
import numpy as np

from explorer.cfd import hydrogen
from explorer.cfd.flow import Flow, mixture_fraction
from explorer.cfd.run import Outcome, Solver, solve
from explorer.cfd.spread import spread
from explorer.study.geometry import Design

LEVELS = (0.5, 0.7, 1.0, 1.4)  # each has twice the cells of the one before
DESIGNS: dict[str, list[Design]] = {
    "injector": [{"l_r": 7.5, "d_c": radius, "of": 2.77} for radius in (7.5, 13.41)],
    "hydrogen": [{"x_ch4": 0.5, "phi_h2o": 0.25}],
}
Task = tuple[Solver, Design]


def timed(task: Task) -> tuple[Outcome, Flow | None, float]:
    start = time.perf_counter()
    return *solve(*task), time.perf_counter() - start


def solve_all(tasks: list[Task]) -> list[tuple[Outcome, Flow | None, float]]:
    finest_first = sorted(range(len(tasks)), key=lambda n: -tasks[n][0].level)
    results = dict(spread(lambda n: timed(tasks[n]), finest_first))
    return [results[n] for n in range(len(tasks))]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def mesh_levels(setup: str) -> None:
    tasks = [(Solver(setup, level), design) for design in DESIGNS[setup] for level in LEVELS]
    for (solver, design), (outcome, flow, seconds) in zip(tasks, solve_all(tasks), strict=True):
        if flow is None:
            row(design, solver.level, outcome.reason)
            continue
        row(
            design,
            f"level {solver.level:g}",
            f"{flow.burner.mesh.fluid.sum()} cells",
            f"{outcome.iterations} iterations",
            f"{seconds:.0f} s",
            *(f"{name} {value:.5g}" for name, value in outcome.scalars.items()),
            *(f"{name} imbalance {value:.0e}" for name, value in outcome.imbalances.items()),
        )


def adiabatic_temperature(methane: float, fuel: float, oxygen: float, steam: float) -> float:
    """Cantera's equilibrium of these masses of the three streams, each at its inlet temperature."""
    phase = cantera.Solution("gri30.yaml", transport_model=None)
    streams = (
        (fuel, hydrogen.T_REACTANTS, {"CH4": methane, "H2": 1 - methane}),
        (oxygen, hydrogen.T_REACTANTS, {"O2": 1}),
        (steam, hydrogen.T_STEAM, {"H2O": 1}),
    )
    enthalpy, species = 0.0, np.zeros(phase.n_species)
    for mass, temperature, moles in streams:
        phase.TPX = temperature, hydrogen.PRESSURE, moles
        enthalpy, species = enthalpy + mass * phase.enthalpy_mass, species + mass * phase.Y
    phase.HPY = enthalpy / species.sum(), hydrogen.PRESSURE, species
    phase.equilibrate("HP")
    return float(phase.T)


def equilibrium() -> None:
    """The hydrogen study's peak temperature at its corners and centre, against equilibrium."""
    points = [(0, 0), (1, 0), (0.5, 0.25), (0, 0.5), (1, 0.5)]
    tasks: list[Task] = [(Solver("hydrogen"), {"x_ch4": x, "phi_h2o": phi}) for x, phi in points]
    for (_, design), (outcome, flow, _) in zip(tasks, solve_all(tasks), strict=True):
        if flow is None:
            row(design, outcome.reason)
            continue
        hottest = flow.cells["T"].argmax()
        fuel, steam = (v.flat[hottest] for v in (mixture_fraction(flow.cells), flow.cells["STEAM"]))
        flows = [flow.burner.mass_flow(name) for name in ("fuel", "oxygen", "steam")]
        mixtures: dict[str, Sequence[Any]] = {
            "hottest cell": (fuel, 1 - fuel - steam, steam),
            "nozzle streams": flows,
            "no steam": (*flows[:2], 0.0),
        }
        row(
            design,
            f"RANS {outcome.scalars['t_peak']:.0f} K",
            *(
                f"{n} {adiabatic_temperature(design['x_ch4'], *m):.0f} K"
                for n, m in mixtures.items()
            ),
        )


def main() -> None:
    parts = [*DESIGNS, "equilibrium"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {parts}; default: all")
    chosen = parser.parse_args().parts or parts
    if unknown := set(chosen) - set(parts):
        parser.error(f"unknown part {', '.join(sorted(unknown))}")
    for part in chosen:
        print(f"\n{part}")
        if part in DESIGNS:
            mesh_levels(part)
        else:
            equilibrium()


if __name__ == "__main__":
    main()
