"""NumPy archives: points with optional triangles, a grid, or a case as this product stores it."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError
from explorer.readers import coordinates
from explorer.readers.results import Results, cloud, padded, polygons, with_arrays
from explorer.study.archive import check_unpacked_size
from explorer.study.arrays import Array
from explorer.study.case import Solution
from explorer.study.tables import Heading


def read_npz(path: Path, given: Sequence[str] = ()) -> Results:
    with ZipFile(path) as archive:
        check_unpacked_size(archive)
    with np.load(path, allow_pickle=False) as stored:
        found = {name: array for name, array in stored.items() if array.dtype.kind in "biuf"}
    profiles = {}
    if "triangle_steps" in found:
        solution = Solution.read(path)
        found = {"points": solution.points, "triangles": solution.triangles, **solution.fields}
        profiles = solution.profiles
    faces = next((found.pop(n) for n in ("triangles", "cells", "faces") if n in found), None)
    shape: tuple[int, ...]
    names: tuple[str, ...]
    if name := next((n for n in ("points", "coordinates", "coords", "xy") if n in found), ""):
        points, unit, names = found.pop(name), "", ()
        if points.ndim != 2 or points.shape[1] not in (2, 3):
            raise ExplorerError(f"{name} must have the shape (n, 2) or (n, 3).")
        points, shape = padded(points), (len(points),)
    else:
        headings = [Heading.of(name) for name in found]
        if len(axes := coordinates.locate(headings, given)) < 2:
            raise ExplorerError(f"it has no array points, nor {coordinates.ADVICE}.")
        names = tuple(headings[n].text for n in axes.values())
        grids = _broadcast([found.pop(name) for name in names], found)
        columns = {n: grid.ravel() for n, grid in zip(axes.values(), grids, strict=True)}
        (points, unit), shape = coordinates.positions(headings, axes, columns), grids[0].shape

    block: pv.DataSet = cloud(points)
    if faces is not None:
        if faces.ndim != 2 or faces.shape[1] not in (3, 4) or faces.dtype.kind not in "iu":
            raise ExplorerError("its cells must be integers of the shape (n, 3) or (n, 4).")
        block = polygons(points, faces)
    elif len(shape) > 1:
        block = pv.StructuredGrid()
        block.points, block.dimensions = points, (*shape[::-1], 1)[:3]
    for name, values in found.items():
        if values.shape[: len(shape)] == shape:
            with_arrays(block, {name: values.reshape(len(points), -1).squeeze().astype(float)})
        elif faces is not None and values.shape[:1] == faces.shape[:1]:
            block.cell_data[name] = values
        elif values.size > 16:  # smaller ones are settings
            raise ExplorerError(f"{name} has the shape {values.shape}, but the points {shape}.")
    return Results({"arrays": block}, unit, coordinates=names, profiles=profiles)


def _broadcast(axes: list[Array], fields: dict[str, Array]) -> Sequence[Array]:
    """Coordinates in the fields' shape, whether they are stored in full or one axis each."""
    sizes, shapes = tuple(map(len, axes)), {values.shape for values in fields.values()}
    if axes[0].ndim == 1 and shapes & {sizes, sizes[::-1]}:
        if sizes == sizes[::-1]:
            raise ExplorerError(
                "its grid is square, so nothing tells rows from columns. "
                "Save the coordinates in the fields' shape, as numpy.meshgrid gives them."
            )
        grids = np.meshgrid(*axes, indexing="ij")
        return grids if sizes in shapes else [grid.T for grid in grids]
    if len({axis.shape for axis in axes}) > 1:
        raise ExplorerError("its coordinates fit neither each other nor its fields.")
    return axes
