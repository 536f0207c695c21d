"""An injector's figures of merit, from arrays of any solver.

The equation numbers are those of Zapata Usandivaras et al., Aerospace 9(10) 594, 2022.
Positions `x` ascend, and are measured from the faceplate.
"""

import math

import numpy as np

from explorer.errors import ExplorerError
from explorer.study.arrays import Array

SECTOR = 30.0  # degrees of the chamber that the paper computes
SAMPLES = 2001  # of a curve that is resampled, so that a result does not depend on mesh grading


def characteristic_velocity(
    gamma: Array, gas_constant: Array, stagnation_temperature: Array, weights: Array
) -> float:
    """Equation 5, in m/s: c* = √(((γ + 1) / 2)^((γ + 1) / (γ − 1)) R T₀ / γ).

    γ, R and T₀ are first averaged over a cross-section with `weights`: areas, or mass flows.
    """
    g, r, t = (
        float(np.average(values, weights=weights))
        for values in (gamma, gas_constant, stagnation_temperature)
    )
    return math.sqrt(((g + 1) / 2) ** ((g + 1) / (g - 1)) * r * t / g)


def wall_heat(edges: Array, flux: Array, radius: float, sector: float = SECTOR) -> float:
    """Equation 6, in W: Q̇ = ∫ q dS over `sector` degrees of a cylindrical wall.

    `flux` (n,) in W/m² holds between the axial positions `edges` (n + 1,). Lengths are in m.
    """
    return math.radians(sector) * radius * float(flux @ np.diff(edges))


def flame_length(x: Array, heat_release: Array, chamber: float) -> float:
    """Equation 7: where the section-mean heat release ends, in the unit of `x`.

    A flame that outlasts the `chamber` length is continued by a straight line,
    fitted to the second half of the chamber.
    """
    tail, release = _second_half(x, heat_release, chamber)
    if release[-1] <= 0 < heat_release.max():
        return float(x[np.flatnonzero(heat_release[x <= chamber] > 0)[-1] + 1])
    slope, offset = np.polyfit(tail, release, 1)
    if slope >= 0:
        raise ExplorerError(
            "The heat release does not fall in the second half of the chamber, "
            "so the flame length is undefined."
        )
    return float(-offset / slope)


def burnout_length(x: Array, burnt: Array, chamber: float) -> float:
    """Where the oxygen would run out at the mean burning rate of the chamber's second half.

    `burnt` is the share of the oxygen that has burnt upstream of each `x`.
    """
    tail, share = _second_half(x, burnt, chamber)
    if share[-1] <= share[0]:
        raise ExplorerError(
            "No oxygen burns in the second half of the chamber, "
            "so the burn-out length is undefined."
        )
    return float(chamber + (1 - share[-1]) * (tail[-1] - tail[0]) / (share[-1] - share[0]))


def peak(x: Array, values: Array) -> float:
    """The top of a cubic spline through a curve: it moves smoothly from one cell to the next."""
    from scipy.interpolate import CubicSpline

    return float(CubicSpline(x, values)(np.union1d(x, np.linspace(x[0], x[-1], SAMPLES))).max())


def _second_half(x: Array, values: Array, chamber: float) -> tuple[Array, Array]:
    tail = np.linspace(chamber / 2, chamber, SAMPLES)
    return tail, np.interp(tail, x, values)
