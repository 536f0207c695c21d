"""Text exports with one point a row: Fluent, CFX, STAR-CCM+, ParaView, SU2 and OpenFOAM's raw."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError, reading
from explorer.readers import coordinates
from explorer.readers.results import Results, cloud, with_arrays
from explorer.study.arrays import Array
from explorer.study.tables import Heading, Table

_CFX_DATA = re.compile(rb"^\"?\[Data\].*?[\r\n]+(.*?)(?=^\"?\[|\Z)", re.MULTILINE | re.DOTALL)
_RAW_COUNT = re.compile(rb"#.*\b(?:POINT|FACE)_DATA\s+(\d+)")


def read_export(path: Path, given: Sequence[str] = ()) -> Results:
    content = path.read_bytes()
    sections = _CFX_DATA.findall(content) if b"[Data]" in content[: 2**16] else []

    def lacks(headings: list[Heading]) -> str:
        # A CFX profile may depend on one coordinate alone.
        enough = len(coordinates.locate(headings, given)) > (0 if sections else 1)
        return "" if enough else ", ".join(given) or coordinates.ADVICE

    parts = [_points(Table.parse(s, lacks, as_text=False), given) for s in sections or [content]]
    block, unit, names = parts[0]
    if (stated := _RAW_COUNT.match(content)) and int(stated[1]) != block.n_points:
        raise ExplorerError(f"it announces {int(stated[1])} rows, but has {block.n_points}.")
    blocks = {f"data {n}": part[0] for n, part in enumerate(parts, 1)}
    return Results(blocks, unit or "m" * bool(stated), coordinates=names)


def read_samples(paths: list[Path]) -> Results:
    """OpenFOAM writes each field of a sampled surface to a raw file of its own."""
    first = read_export(paths[0])
    (block,) = first.blocks.values()
    for path in paths[1:]:
        with reading(path):
            (other,) = read_export(path).blocks.values()
            if not np.array_equal(other.points, block.points):
                raise ExplorerError(f"its points are not those of {paths[0].name}.")
        block.point_data.update(other.point_data)
    return first


def _points(table: Table, given: Sequence[str]) -> tuple[pv.DataSet, str, tuple[str, ...]]:
    axes = coordinates.locate(table.headings, given)
    columns: dict[int, Array] = {}
    arrays: dict[str, Array] = {}
    for column, heading in enumerate(table.headings):
        is_axis = column in axes.values()
        values, faults = (table.whole(column), {}) if is_axis else table.numbers(column)
        is_text = np.isnan(values).all() and "ambiguous" not in "".join(faults.values())
        if is_text or not heading.text:
            continue
        if faults:
            raise ExplorerError(next(iter(faults.values())))
        # Fluent repeats a column that was asked for and is a coordinate as well.
        if not np.array_equal(arrays.setdefault(heading.text, values), values, equal_nan=True):
            raise ExplorerError(f"it has two different columns {heading.text}.")
        columns[column] = values
    points, unit = coordinates.positions(table.headings, axes, columns)
    names = tuple(table.headings[column].text for column in axes.values())
    return with_arrays(cloud(points), arrays), unit, names
