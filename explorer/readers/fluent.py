"""Fluent's pair of HDF5 files. VTK builds the cells, but mixes up values stored in sections."""

from pathlib import Path

import h5py
import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError
from explorer.readers.meshes import latest, watched
from explorer.readers.results import Results
from explorer.study.arrays import Array

ENDINGS = (".cas.h5", ".dat.h5")


def pair(path: Path) -> list[Path]:
    """The case file, then the data file."""
    return [path.with_name(path.name[: -len(ending)] + ending) for ending in ENDINGS]


def read_fluent(path: Path) -> Results:
    case, data = pair(path)
    if not case.is_file():
        raise ExplorerError(f"its mesh, {case.name}, must lie beside it.")
    with h5py.File(case) as file:
        stored = file["meshes/1/cells/zoneTopology"]
        zones = sorted(
            zip(*(stored[n][()].tolist() for n in ("minId", "maxId", "id")), strict=True)
        )
    values = _cell_values(data, zones[-1][1]) if data.is_file() else {}
    meshes = {}
    with watched():
        reader = pv.FLUENTCFFReader(case).reader
        reader.DisableAllCellArrays()
        meshes = latest(reader)
    if [mesh.n_cells for mesh in meshes.values()] != [b - a + 1 for a, b, _ in zones]:
        raise ExplorerError("its mesh is adapted or overset, which is not read. Export it as CGNS.")
    blocks = {}
    for (first, last, zone), mesh in zip(zones, meshes.values(), strict=True):
        block = blocks[f"zone {zone}"] = mesh.remove_unused_points()  # each has every zone's nodes
        parts = {name: array[first - 1 : last] for name, array in values.items()}
        block.cell_data.update({n: part for n, part in parts.items() if not np.isnan(part).all()})
    return Results(blocks, "m", is_si=True)


def _cell_values(path: Path, cells: int) -> dict[str, Array]:
    """Of the mixture. An array is NaN in the zones that it is not stored for."""
    found: dict[str, Array] = {}
    with h5py.File(path) as file:
        for name, group in file["results/1/phase-1/cells"].items():
            for section in group.values() if isinstance(group, h5py.Group) else ():
                first, last = (int(np.ravel(section.attrs[end])[0]) for end in ("minId", "maxId"))
                if last > cells or len(section) != last - first + 1:
                    raise ExplorerError(f"{path.name} does not belong to its {cells:,} cells.")
                if name not in found:
                    found[name] = np.full((cells, *section.shape[1:]), np.nan)
                found[name][first - 1 : last] = section
    return found
