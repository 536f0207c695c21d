"""One written state of the solver, on the mesh's grid, and how well it conserves."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from explorer.cfd.burner import Burner, Wall
from explorer.cfd.mesh import MM, SECTORS
from explorer.study.arrays import Array
from explorer.study.case import Solution

Values = dict[str, Array]  # by OpenFOAM's field name, in SI units


@dataclass(frozen=True)
class Flow:
    burner: Burner
    cells: Values  # grids
    faces: dict[str, Values]  # by patch; "phi" is the outflow through a full ring, in kg/s

    @classmethod
    def read(cls, burner: Burner, folder: Path) -> Self:
        from foamlib import FoamFile

        mesh = burner.mesh
        cells: Values = {}
        faces: dict[str, Values] = {patch: {} for patch in mesh.patches}
        for name in ("U", "p", "T", "k", "epsilon", "Qdot", "phi", *burner.gas.tables):
            content: Any = FoamFile(folder / name).as_dict()
            if name != "phi":
                cells[name] = mesh.grid(content["internalField"])
            for patch, behind in mesh.patches.items():
                # A patch with no value of its own has that of the cells behind it.
                inner = cells["p" if name == "phi" else name][behind.cells]
                value = content["boundaryField"][patch].get("value", inner)
                faces[patch][name] = np.broadcast_to(value, inner.shape) * (
                    SECTORS if name == "phi" else 1
                )
        return cls(burner, cells, faces)

    def mix(self, column: str, values: Values) -> Array:
        """A property of the gas (see `gas.COLUMNS`) in the cells or on a patch."""
        gas = self.burner.gas
        return gas.mix(column, {name: values[name] for name in gas.tables}, values["T"])

    def burnt_fuel(self) -> Array:
        """The fuel that burns upstream of each mesh line in x, in kg/s."""
        release = (self.cells["Qdot"] * self.burner.mesh.volumes).sum(axis=1)
        return np.r_[0, release.cumsum()] / self.burner.gas.heat_of_reaction  # type: ignore[no-any-return]

    def heat_flux(self, patch: str) -> Array:
        """Into a wall, in W/m²: what the wall conducts on to its coolant."""
        wall = self.burner.boundaries[patch]
        assert isinstance(wall, Wall)
        return wall.conductance * (self.faces[patch]["T"] - wall.coolant)

    def imbalances(self) -> dict[str, float]:
        """What leaves less what enters: as shares of the inflow of mass, fuel and fuel energy."""
        burner, mesh = self.burner, self.burner.mesh
        mass = fuel = energy = 0.0
        for patch, values in self.faces.items():
            enthalpy = burner.gas.fitted_enthalpy(values, values["T"])
            enthalpy = enthalpy + (values["U"] ** 2).sum(axis=-1) / 2
            mass += values["phi"].sum()
            fuel += float(values["phi"] @ mixture_fraction(values))
            energy += float(values["phi"] @ enthalpy)
            if isinstance(burner.boundaries[patch], Wall):
                ends = mesh.patches[patch].ends
                x, r = mesh.x[ends[..., 0]] * MM, mesh.r[ends[..., 1]] * MM
                areas = np.pi * r.sum(axis=1) * (np.diff(x) + np.diff(r))[:, 0]
                energy += float(areas @ self.heat_flux(patch))
        supply = burner.mass_flow("fuel")
        return {
            "mass": float(mass / sum(map(burner.mass_flow, burner.inlets))),
            "fuel": float(fuel / supply),
            "energy": float(energy / (supply * burner.gas.heat_of_reaction)),
        }

    def solution(
        self,
        fields: Callable[[Values], Values],
        x_end: float,
        profiles: dict[str, tuple[Array, Array]],
    ) -> Solution:
        """What `fields` derives from the solver's values, on the nodes up to `x_end`."""
        mesh = self.burner.mesh
        used, points, triangles = mesh.plane(x_end)
        faces = {patch: fields(values) for patch, values in self.faces.items()}
        nodes = {
            name: mesh.on_nodes(grid, {patch: faces[patch][name] for patch in faces})[used]
            for name, grid in fields(self.cells).items()
        }
        return Solution(points, triangles, nodes, profiles)


def mixture_fraction(values: Values) -> Array:
    """The mass fraction that entered as fuel, burnt or not."""
    return values["FUEL"] + values["PRODUCT"] / 2
