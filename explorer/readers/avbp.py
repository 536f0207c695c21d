"""AVBP's pair of HDF5 files: a mesh, and a solution on its nodes."""

from pathlib import Path

import h5py
import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError
from explorer.readers.results import Results, check_nodes, check_size, padded, with_arrays
from explorer.study.arrays import Array, Indices

_ELEMENTS = {
    "tri": (pv.CellType.TRIANGLE, 3),
    "qua": (pv.CellType.QUAD, 4),
    "tet": (pv.CellType.TETRA, 4),
    "pyr": (pv.CellType.PYRAMID, 5),
    "pri": (pv.CellType.WEDGE, 6),
    "hex": (pv.CellType.HEXAHEDRON, 8),
}
_PRISMS = ([0, 1, 2, 3, 4, 5], [0, 3, 5, 1, 2, 4])  # a triangle first, or a quadrilateral
_MESH_GROUPS = ("Boundary", "Connectivity", "Coordinates", "Parameters", "Patch", "VertexData")


def is_mesh(path: Path) -> bool:
    with h5py.File(path) as file:
        return "Coordinates" in file and "Connectivity" in file


def partner(path: Path) -> Path:
    """The mesh of a solution, or the solution of a mesh. A mesh may stand alone."""
    stem = path.name.removesuffix(path.suffix).rpartition(".")[0]
    if is_mesh(path):
        return found if (found := path.with_name(f"{stem}.sol.h5")).is_file() else path
    folder = path.resolve().parent
    for meshes in (
        [mesh for mesh in [path.with_name(f"{stem}.mesh.h5")] if mesh.is_file()],
        [*folder.glob("*mesh.h5")],
        [*folder.glob("MESH/*mesh.h5"), *folder.parent.glob("MESH/*mesh.h5")],
    ):
        if len(meshes) == 1:
            return meshes[0]
        if meshes:
            break
    raise ExplorerError(
        "as an AVBP solution, it needs one *.mesh.h5 beside it or in a MESH folder. "
        "Name its mesh with --mesh, or in a column `mesh`. For XDMF, name the .xdmf file."
    )


def read_avbp(path: Path, other: Path) -> Results:
    mesh, solution = (other, path) if is_mesh(other) else (path, other)
    with h5py.File(mesh) as file:
        axes = [file["Coordinates"][axis] for axis in "xyz" if axis in file["Coordinates"]]
        check_size(axes[0].size)
        points, cells = padded(np.column_stack(axes)), {}
        for name, (kind, corners) in _ELEMENTS.items():
            if (stored := file["Connectivity"].get(f"{name}->node")) is not None:
                nodes = stored[()].reshape(-1, corners) - 1
                check_nodes(nodes, len(points))
                cells[kind] = _prisms(nodes, points) if name == "pri" else nodes
    values = _variables(solution, len(points))
    if not values and solution != mesh:
        raise ExplorerError(f"none of its arrays fits the {len(points):,} nodes of {mesh.name}.")
    block = with_arrays(pv.UnstructuredGrid(cells, points), values)
    return Results({"mesh": block}, "m", is_si=True)


def _prisms(nodes: Indices, points: Array) -> Indices:
    """In VTK's order: the one in which the edges from one triangle to the other run alike."""

    def twist(order: list[int]) -> float:
        corners = points[nodes[:1000, order]]
        return float((corners[:, 3:] - corners[:, :3]).std(axis=1).sum())

    return nodes[:, min(_PRISMS, key=twist)]


def _variables(path: Path, nodes: int) -> dict[str, Array]:
    """The stored arrays, then the conservative ones divided by the density."""
    found: dict[str, Array] = {}
    with h5py.File(path) as file:
        for name, group in file.items():
            if name not in _MESH_GROUPS and isinstance(group, h5py.Group):
                for leaf, stored in group.items():
                    if isinstance(stored, h5py.Dataset) and stored.shape == (nodes,):
                        in_full = name == "RhoSpecies" or leaf in found
                        found[f"{name}/{leaf}" if in_full else leaf] = stored[()]
    for name in [*found] if "rho" in found else ():
        if (primitive := name.replace("RhoSpecies/", "Y_").removeprefix("rho")) not in (name, ""):
            with np.errstate(all="ignore"):  # NaN is refused later, by name and place
                found.setdefault(primitive, found[name] / found["rho"])
    return found
