"""Tecplot ASCII files. VTK's reader scrambles block data and drops line zones, without a word."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError
from explorer.readers import coordinates
from explorer.readers.results import Results, check_nodes, check_size, cloud, with_arrays
from explorer.study.arrays import Array, Indices
from explorer.study.tables import Heading

_RECORD = re.compile(
    r"^[ \t]*(title(?=\s*=)|filetype|variables|zone|text|geometry|customlabels|\w+auxdata)\b",
    re.IGNORECASE | re.MULTILINE,
)
_DATA = re.compile(r"^[ \t]*[-+]?(?:\.?\d|nan\b|inf)", re.IGNORECASE | re.MULTILINE)
_SETTING = re.compile(r'([A-Za-z]+)\s*=\s*("[^"]*"|\([^)]*\)|[-+]?[\d.]+(?:[eE][-+]?\d+)?|\w+)')
_ELEMENTS = {
    "LINESEG": (pv.CellType.LINE, 2),
    "TRIANGLE": (pv.CellType.TRIANGLE, 3),
    "QUADRILATERAL": (pv.CellType.QUAD, 4),
    "TETRAHEDRON": (pv.CellType.TETRA, 4),
    "BRICK": (pv.CellType.HEXAHEDRON, 8),
}
_LONGEST_RUN = 10**8  # values that a file may abbreviate as 100*0.0


def is_tecplot(head: bytes) -> bool:
    return bool(re.search(rb"(?i)(?:^|[\r\n]|\xef\xbb\xbf)[ \t]*variables\s*=", head))


@dataclass(frozen=True)
class _Zone:
    settings: dict[str, str]
    values: dict[int, Array]  # by variable
    on_cells: set[int]
    shape: tuple[int, ...]  # of an ordered zone
    element: str  # of a finite-element zone
    nodes: Indices


def read_tecplot(path: Path, given: Sequence[str] = ()) -> Results:
    text = re.sub(r"(?m)^[ \t]*#.*$", "", path.read_text(encoding="utf-8-sig"))
    _, *parts = _RECORD.split(text)
    headings: list[Heading] = []
    zones: list[_Zone] = []
    for record, content in zip(map(str.lower, parts[::2]), parts[1::2], strict=True):
        start = found.start() if (found := _DATA.search(content)) else len(content)
        header, data = content[:start], content[start:]
        if record == "variables":
            words = re.findall(r"\"([^\"]*)\"|'([^']*)'|([^\s,=]+)", header)
            headings = [Heading.of("".join(word)) for word in words]
        if record == "zone" or (record == "variables" and data):
            zones.append(_zone(header * (record == "zone"), data, len(headings), zones))
    if not (axes := coordinates.locate(headings, given)):
        raise ExplorerError(f"it has no variables {', '.join(given) or coordinates.ADVICE}.")

    # Of a zone that is written at several times, the last counts.
    times = [float(zone.settings.get("SOLUTIONTIME", "nan")) for zone in zones]
    latest = np.fmax.reduce(times, initial=-np.inf)
    blocks, unit = {}, ""
    for number, (zone, time) in enumerate(zip(zones, times, strict=True), 1):
        if time < latest and zone.settings.get("STRANDID") != "0":
            continue
        points, unit = coordinates.positions(headings, axes, zone.values)
        name = zone.settings.get("T", "").strip('" ')
        blocks[name if name and name not in blocks else f"zone {number}"] = _block(
            zone, points, headings
        )
    return Results(blocks, unit, coordinates=tuple(headings[n].text for n in axes.values()))


def _zone(header: str, data: str, variables: int, earlier: list[_Zone]) -> _Zone:
    settings = {name.upper(): value for name, value in _SETTING.findall(header)}
    numbers, where = _numbers(data), f"zone {len(earlier) + 1}"

    def count(*names: str) -> int:
        return next((int(settings[name]) for name in names if name in settings), 0)

    kind = settings.get("ZONETYPE") or settings.get("ET") or "ORDERED"
    element = kind.upper().removeprefix("FE").replace("ORDERED", "")
    if element and element not in _ELEMENTS:
        raise ExplorerError(f"{where} is of the type {kind}, which is not read. Export it as CGNS.")
    # Old files default to point and new ones to block, which programs' own writers overlook.
    is_row = len(_numbers(data[: data.find("\n")])) == variables
    usual = "BLOCK" if {"ZONETYPE", "VARLOCATION"} & settings.keys() and not is_row else "POINT"
    by_point = "POINT" in settings.get("DATAPACKING", settings.get("F", usual)).upper()
    located = _lists(settings.get("VARLOCATION", ""), variables)
    on_cells = {n for n, place in located.items() if place.upper() == "CELLCENTERED"}
    shared = _lists(settings.get("VARSHARELIST", settings.get("D", "")), variables)
    passive = _lists(settings.get("PASSIVEVARLIST", ""), variables)
    own = [n for n in range(variables) if n not in shared and n not in passive]

    rows = count("I") or len(numbers) // max(1, len(own))
    shape = (rows, count("J") or 1, count("K") or 1)
    points = count("N", "NODES", "I") if element else math.prod(shape)
    cells = count("E", "ELEMENTS", "J") if element else math.prod(max(1, n - 1) for n in shape)
    check_size(points)
    sizes = [cells if n in on_cells else points for n in own]
    previous = len(earlier) * ("FECONNECT" in settings.get("D", "").upper())
    lender = count("CONNECTIVITYSHAREZONE") or previous
    corners = _ELEMENTS[element][1] * cells if element and not lender else 0
    if not points or len(numbers) != sum(sizes) + corners:
        raise ExplorerError(
            f"{where} announces {sum(sizes) + corners:,} numbers, but has {len(numbers):,}."
        )
    stored, nodes = np.split(numbers, [sum(sizes)])
    columns = stored.reshape(points, -1).T if by_point else np.split(stored, np.cumsum(sizes)[:-1])
    values = dict(zip(own, columns, strict=True))
    for n, zone in shared.items():
        source = earlier[int(zone or len(earlier)) - 1]
        values[n] = source.values[n]
        on_cells |= source.on_cells & {n}
    connectivity = earlier[lender - 1].nodes if lender else nodes.astype(int) - 1
    return _Zone(settings, values, on_cells, shape, element, connectivity)


def _numbers(data: str) -> Array:
    data = data.translate(str.maketrans(",dD", " eE"))
    if "*" in data:
        runs = re.compile(r"(?<!\S)(\d+)\*(\S+)")
        if sum(int(count) for count, _ in runs.findall(data)) > _LONGEST_RUN:
            raise ExplorerError(f"it repeats more than the limit of {_LONGEST_RUN:,} values.")
        data = runs.sub(lambda run: f"{run[2]} " * int(run[1]), data)
    # Fortran drops the E of a three-digit exponent.
    data = re.sub(r"(?<=\.)(\d+)([-+]\d{3})\b", r"\1E\2", data)
    try:
        return np.fromstring(data, sep=" ") if data.strip() else np.empty(0)
    except ValueError:
        bad = re.search(r"(?i)(?<!\S)(?![-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?(?!\S)|nan\b)\S+", data)
        raise ExplorerError(f"{bad[0][:40] if bad else 'a value'!r} is not a number.") from None


def _lists(setting: str, variables: int) -> dict[int, str]:
    """`([1-2,4]=A, [5])` as the value that each variable has, counting from 0."""
    setting = setting.strip("() ")
    if "[" not in setting:
        words = [word for word in re.findall(r"\w+", setting) if word.upper() != "FECONNECT"]
        return {int(w) - 1: "" for w in words if w.isdecimal()} or dict(enumerate(words))
    return {
        n: value
        for spans, value in re.findall(r"\[([^\]]*)\]\s*(?:=\s*(\w+))?", setting)
        for first, last in re.findall(r"(\d+)(?:\s*-\s*(\d+))?", spans)
        for n in range(int(first) - 1, min(variables, int(last or first)))
    }


def _block(zone: _Zone, points: Array, headings: list[Heading]) -> pv.DataSet:
    block: pv.DataSet
    if zone.element:
        kind, corners = _ELEMENTS[zone.element]
        check_nodes(zone.nodes, len(points))
        block = pv.UnstructuredGrid({kind: zone.nodes.reshape(-1, corners)}, points)
    elif max(zone.shape) == len(points):
        block = cloud(points)
    else:
        block = pv.StructuredGrid()
        block.points, block.dimensions = points, zone.shape
    for n in zone.on_cells & zone.values.keys():
        block.cell_data[headings[n].text] = zone.values[n]
    nodal = {headings[n].text: v for n, v in sorted(zone.values.items()) if n not in zone.on_cells}
    return with_arrays(block, nodal)
