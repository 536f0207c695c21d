"""What one solver file holds, whatever its format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError
from explorer.study.arrays import Array
from explorer.study.limits import MOST_FILE_POINTS, check_count


@dataclass(frozen=True)
class Results:
    blocks: dict[str, pv.DataSet]  # by name; a table of points is a block without cells
    length_unit: str = ""  # if the file or its format states it
    is_si: bool = False  # the format stores every quantity in SI units
    coordinates: tuple[str, ...] = ()  # arrays that only repeat the points' positions
    profiles: dict[str, tuple[Array, Array]] = field(default_factory=dict)  # of a stored case

    def __post_init__(self) -> None:
        if not self.blocks:
            raise ExplorerError("it holds no points. Is it empty, or cut short?")
        check_size(sum(block.n_points for block in self.blocks.values()))
        for block in self.blocks.values():
            _check_whole(block)

    @cached_property
    def body(self) -> dict[str, pv.DataSet]:
        """The blocks of the most dimensions. The others are their boundaries."""
        most = max(map(dimensions, self.blocks.values()))
        return {name: block for name, block in self.blocks.items() if dimensions(block) == most}

    def summary(self) -> dict[str, Any]:
        """What `inspect` prints."""
        ranges: dict[str, list[Array]] = {}
        for block in self.body.values():
            for name, values in arrays(block):
                finite = np.where(np.isfinite(values), values, np.nan).reshape(len(values), -1)
                ranges.setdefault(name, []).extend([np.fmin.reduce(finite), np.fmax.reduce(finite)])
        bounds = np.array([block.bounds for block in self.body.values()])
        return {
            "points": sum(block.n_points for block in self.body.values()),
            "arrays": {name: _extremes(np.array(ends)) for name, ends in ranges.items()},
            "bounds": np.c_[bounds[:, ::2].min(0), bounds[:, 1::2].max(0)].ravel().tolist(),
            "length_unit": self.length_unit,
            "blocks": {
                name: {"points": b.n_points, "cells": b.n_cells, "dimensions": dimensions(b)}
                for name, b in self.blocks.items()
            },
        }


def _extremes(ends: Array) -> dict[str, Any]:
    known = ends[~np.isnan(ends)].tolist()
    found = {"min": min(known, default=None), "max": max(known, default=None)}
    parts = {"components": [_extremes(part[:, None]) for part in ends.T if ends.shape[1] > 1]}
    return found | parts if parts["components"] else found


def arrays(block: pv.DataSet) -> Iterator[tuple[str, Array]]:
    """The arrays of numbers on a block's nodes, then those on its cells."""
    for data in (block.point_data, block.cell_data):
        for name in data.keys():  # noqa: SIM118 (it is not a dict)
            if (values := np.asarray(data[name])).dtype.kind in "biuf" and len(values):
                yield name, values


def dimensions(block: pv.DataSet) -> int:
    return int(block.GetMaxSpatialDimension()) if block.n_cells else 0


def check_size(points: int) -> None:
    check_count(points, MOST_FILE_POINTS, "points", "Export a plane of it.")


def padded(points: Array) -> Array:
    """(n, 3) from points of two or three coordinates."""
    return np.pad(np.asarray(points, float), ((0, 0), (0, 3 - points.shape[1])))


def cloud(points: Array) -> pv.PolyData:
    block = pv.PolyData()
    block.points = padded(points)
    return block


def polygons(points: Array, faces: Any) -> pv.PolyData:
    """`faces` is (cells, corners)."""
    check_nodes(faces, len(points))
    block: pv.PolyData = pv.PolyData.from_regular_faces(cloud(points).points, faces)
    return block


def with_arrays(block: pv.DataSet, values: Mapping[str, Array]) -> pv.DataSet:
    for name, array in values.items():
        block.point_data[name] = array
    return block


def check_nodes(nodes: Any, count: int) -> None:
    """VTK follows a cell's node numbers without checking them."""
    if len(nodes) and not 0 <= nodes.min() <= nodes.max() < count:
        raise ExplorerError(f"its cells name nodes beyond the {count:,} that it has.")


def _check_whole(block: pv.DataSet) -> None:
    if not np.isfinite(block.points).all():
        raise ExplorerError("some of its coordinates are not numbers.")
    if block.CheckAttributes():
        raise ExplorerError("an array is shorter than its mesh. Is the file cut short?")
    if isinstance(block, pv.UnstructuredGrid):
        check_nodes(block.cell_connectivity, block.n_points)
    elif isinstance(block, pv.PolyData):
        check_nodes(pv.convert_array(block.GetPolys().GetConnectivityArray()), block.n_points)
