"""c*, wall heat and flame length from a case's own fields, by the code that `simulate` uses."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from explorer.cfd import performance
from explorer.errors import ExplorerError
from explorer.readers.report import Match
from explorer.study.arrays import Array
from explorer.study.case import Solution
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.sampling import Grid, sample
from explorer.study.units import convert

# What each output may be computed from, in the vocabulary's units.
INGREDIENTS = {
    "c_star": ("gamma", "cp", "R", "W", "p", "p_abs", "rho", "T", "T0", "u", "V"),
    "l_flame": ("heat_release",),
    "q_wall": (),  # these two come from the wall, and not from the plane
    "q_flux": (),
}
_UNIVERSAL = 8314.462618  # J/(kmol K)
_STATIONS = 200  # along the wall
_ON_WALL = 0.985  # share of the radius; the flat faces of a 5° wedge are at 0.999


def possible(like: Description | None) -> list[str]:
    """The outputs of a study that fields can give: it must be a chamber, with its face at x = 0."""
    if not (like and (geometry := like.geometry) and geometry.axisymmetric):
        return []
    is_chamber = 0 in geometry.x and isinstance(geometry.y[-1], str)
    return [name for name in INGREDIENTS if is_chamber and name in like.outputs]


@dataclass
class Chamber:
    like: Description
    design: Design
    solution: Solution  # of the ingredients
    origins: dict[str, str]
    wall: Array  # (3, n): x, r and heat flux, wherever the file has one
    scalars: dict[str, float] = field(default_factory=dict)
    profiles: dict[str, tuple[Array, Array]] = field(default_factory=dict)
    matches: list[Match] = field(default_factory=list)

    def derive(self, names: list[str]) -> None:
        """Compute those of `names` whose ingredients are there."""
        assert self.like.geometry
        x, r = (marks[-1] for marks in self.like.geometry.landmarks(self.design))
        if "c_star" in names:
            with suppress(KeyError):
                self._characteristic_velocity(x, r)
        if "l_flame" in names and "heat_release" in self.solution.fields:
            grid = Grid(np.linspace(0, x, 2 * _STATIONS), Grid.over((0, 1, 0, r), (400, 1)).y)
            release = np.ma.masked_invalid(sample(self.solution, grid)["heat_release"])
            mean = np.ma.average(release, axis=0, weights=grid.y)
            known = ~np.ma.getmaskarray(mean)
            length = performance.flame_length(grid.x[known], np.ma.compressed(mean), x)
            self._keep("l_flame", length, self.like.length_unit, "equation 7", ["heat_release"])
        if {"q_wall", "q_flux"} & {*names}:
            self._wall_heat(x, r, names)

    def _characteristic_velocity(self, x: float, radius: float) -> None:
        # Cell centres stop short of the outlet.
        last = min(x, self.solution.points[:, 0].max())
        grid = Grid(np.array([last]), Grid.over((0, 1, 0, radius), (1000, 1)).y)
        found = {name: values[:, 0] for name, values in sample(self.solution, grid).items()}
        meshed = np.isfinite([*found.values(), grid.y] if found else [grid.y]).all(axis=0)
        used = []

        def get(name: str) -> Array:
            used.append(name)
            return found[name][meshed]

        if "R" in found or "W" in found:
            r = get("R") if "R" in found else _UNIVERSAL / get("W")
        else:
            r = get("p_abs" if "p_abs" in found else "p") / (get("rho") * get("T"))
        gamma = get("gamma") if "gamma" in found else get("cp") / (get("cp") - r)
        if "T0" in found:
            total = get("T0")
        else:
            speed = get("V" if "V" in found else "u")
            total = get("T") + speed**2 * (gamma - 1) / (2 * gamma * r)
        if not (meshed.any() and 20 < r.min() <= r.max() < 9000 and 1 < gamma.min() < 1.7):
            raise ExplorerError(
                f"the gas at its outlet is not physical, going by {self._named(used)}, so c_star "
                "cannot be computed. The pressure must be absolute; --map states units."
            )
        value = performance.characteristic_velocity(gamma, r, total, grid.y[meshed])
        self._keep("c_star", value, "m/s", "equation 5", used)

    def _wall_heat(self, length: float, radius: float, names: list[str]) -> None:
        x, r, flux = self.wall
        on_wall = (r > _ON_WALL * min(radius, r.max(initial=0))) & (x > 1e-6 * length)
        x, r, flux = self.wall[:, on_wall]
        if not flux.any():
            return
        # Of the points at one x, those of the outermost layer count, all the way round.
        stations, station = np.unique(x.round(6), return_inverse=True)
        outermost = np.zeros(len(stations))
        np.maximum.at(outermost, station, r)
        weight = (r > 0.9995 * outermost[station]) & (flux != 0)
        count = np.bincount(station, weight)
        mean = np.bincount(station, flux * weight)[count > 0] / count[count > 0]
        edges = np.linspace(0, length, 20 * _STATIONS + 1)
        fine = np.interp((edges[1:] + edges[:-1]) / 2, stations[count > 0], mean)
        fine *= np.sign(fine.sum())  # solvers disagree on the sign of heat that leaves the gas
        if not np.isfinite(fine).all():
            raise ExplorerError(f"{self.origins['q_flux']} is NaN or infinite on the wall.")
        if "q_wall" in names:
            metres = convert(np.r_[edges, radius], self.like.length_unit, "m")
            heat = performance.wall_heat(metres[:-1], fine, metres[-1])
            self._keep("q_wall", heat, "W", "equation 6", ["q_flux"])
        if "q_flux" in names:
            unit = self.like.profiles["q_flux"].unit
            coarse = convert(fine.reshape(_STATIONS, -1).mean(axis=1), "W/m²", unit)
            self.profiles["q_flux"] = (edges[10::20], coarse)
            self.matches.append(Match("q_flux", "profile", self.origins["q_flux"], unit, "W/m²"))

    def _named(self, ingredients: list[str]) -> str:
        return ", ".join(self.origins[name] for name in dict.fromkeys(ingredients))

    def _keep(self, name: str, value: float, unit: str, how: str, used: list[str]) -> None:
        wanted = self.like.scalars[name].unit
        self.scalars[name] = float(convert(np.array([value]), unit, wanted)[0])
        self.matches.append(Match(name, "scalar", f"{how}, from {self._named(used)}", wanted, unit))
