"""Tables of numbers as people save them, and tables that open safely in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self
from zipfile import ZipFile

import numpy as np
import pandas as pd

from explorer.errors import ExplorerError, one_of, reading
from explorer.study import numerals
from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.units import convert, plain

MAX_BYTES = 200 * 2**20
WORKBOOKS = (".xlsx", ".xlsm")
_HEADER_WITHIN = 100  # lines
_HEAD_BYTES = 2**18
# A bracket holds a unit, unless it holds a component, as in Velocity[i].
_HEADING = re.compile(r"(.*?)\s*(?:(?:\[(?![ijkXYZ0-8]\])|\()([^\[\]]*?)[\])])?", re.DOTALL)
_FUNCTION = re.compile(r"(mag|magSqr|sqr|grad|div|curl|log)\(\w+\)(?!\s*[\[(])")  # OpenFOAM's
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_WORD = re.compile(r'"([^"]*)"|(\S+(?:\s+(?:\[[^\]]*\]|\([^)]*\)))?)')
_NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*(?:[eEdD][-+]?\d+)?\s*")


def key(name: str) -> str:
    """`L R`, `l-r` and `l_r` are one name, and so are `O/F` and `of`."""
    return re.sub(r"[\s_/-]", "", name.casefold())


class Heading(NamedTuple):
    text: str  # as it is written, such as "l_r [mm]"
    name: str
    unit: str

    @classmethod
    def of(cls, text: str) -> Self:
        match = _HEADING.fullmatch((text := text.strip()).translate(_WIDE_BRACKETS))
        name, unit = match.groups("") if match and not _FUNCTION.match(text) else (text, "")
        return cls(text, name or text, unit.strip() if name else "")


# What a line lacks to be the header, or "" if it is the header.
Lacks = Callable[[list[Heading]], str]


@dataclass(frozen=True)
class Table:
    headings: list[Heading]
    cells: pd.DataFrame  # a row's label is its line in the file; a column's, its position
    separator: str

    @classmethod
    def read(cls, path: Path, lacks: Lacks, sheet: str = "") -> "Table":
        """A text file or an Excel workbook, with every cell as text."""
        _check_size(path.stat().st_size)
        if path.suffix.lower() not in WORKBOOKS:
            return cls.parse(path.read_bytes(), lacks)
        with ZipFile(path) as workbook:
            _check_size(sum(member.file_size for member in workbook.infolist()))
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
        tables, errors = {}, []
        for name in [one_of(sheet, sheets, "sheet")] if sheet else sheets:
            try:
                content = sheets[name].to_csv(index=False, header=False).encode()
                tables[name] = cls.parse(content, lacks)
            except ExplorerError as error:
                errors.append(error)
        if len(tables) > 1:
            raise ExplorerError(f"the sheets {', '.join(tables)} all fit. Choose with --sheet.")
        if not tables:
            raise errors[0]
        return tables.popitem()[1]

    @classmethod
    def parse(cls, content: bytes, lacks: Lacks, as_text: bool = True) -> "Table":
        """The header is the first line that `lacks` nothing, and it settles the separator.

        Without `as_text`, columns of plain numbers are converted while reading, many times faster.
        """
        head = content[:_HEAD_BYTES].splitlines(keepends=True)[:_HEADER_WITHIN]
        whole = head[:-1] if len(content) > _HEAD_BYTES else head
        lines = [line.decode("utf-8-sig").rstrip("\r\n") for line in whole]
        start, separator, headings = _find_header(lines, lacks)
        below = lines[start + 1 :]
        as_text |= separator != "," and any("," in line for line in below)
        width = max([len(headings), *(len(_split(line, separator)) for line in below)]) + 1
        stream = io.BytesIO(content)
        stream.seek(sum(map(len, head[: start + 1])))
        cells = pd.read_csv(
            stream,
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            dtype=str if as_text else None,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
        cells.index += start + 2
        cells = cells[~_is_remark(cells, len(headings))]
        if len(cells) and (units := _unit_row(cells.iloc[0, : len(headings)].dropna())):
            headings = [
                h._replace(unit=plain(units.get(n, "")) or h.unit) for n, h in enumerate(headings)
            ]
            cells = cells.iloc[1:]
        for column, heading in enumerate(headings) if as_text else ():
            if (unit := _unit_in(cells[column])) and heading.unit in ("", unit):
                cells[column] = cells[column].str.strip().str.removesuffix(unit)
                headings[column] = heading._replace(unit=unit)
        if cells.empty:
            raise ExplorerError("it has a header but no rows.")
        for line in cells.index[cells.iloc[:, len(headings) :].notna().any(axis=1)][:1]:
            raise ExplorerError(f"line {line} has more values than the header has names.")
        for line in cells.index[cells[len(headings) - 1].isna()][:1] if separator == " " else ():
            raise ExplorerError(f"line {line} has fewer values than the header has names.")
        return cls(headings, cells.iloc[:, : len(headings)], separator)

    def find(self, name: str) -> int | None:
        return find(self.headings, name)

    def text(self, column: int) -> "pd.Series[str]":
        return self.cells[column].fillna("").astype(str).str.strip()

    def numbers(self, column: int) -> tuple[Array, dict[int, str]]:
        """A column, NaN where it has no number, and by line a sentence on each bad cell."""
        cells = self.cells[column]
        if cells.dtype.kind in "if":
            return cells.to_numpy(float), {}
        values, faults = numerals.parse(cells, self._decimal_mark)
        return values, {line: self.fault(column, line, what) for line, what in faults.items()}

    def fault(self, column: int, line: int, what: str) -> str:
        cell = self.cells[column].loc[line]
        shown = "" if pd.isna(cell) else str(cell).strip()[:40]
        return f"{self.headings[column].name} on line {line} is {shown!r}, which is {what}."

    def in_unit(self, column: int, values: Array, wanted: str) -> Array:
        """A column whose heading has no unit is taken to be in the one wanted."""
        _, name, unit = self.headings[column]
        try:
            converted = convert(values, unit or wanted, wanted)
        except ExplorerError as error:
            raise ExplorerError(f"column {name} does not fit the study: {error}.") from None
        # Without the rounding, 0.015 m would lie outside a range that ends at 15 mm.
        return values if converted is values else np.char.mod("%.12g", converted).astype(float)

    @cached_property
    def _decimal_mark(self) -> str:
        sample = self.cells.head(_HEADER_WITHIN).astype("string")
        marks = numerals.decimal_marks(sample[column] for column in sample)
        if self.separator == ";" and not marks:
            return "," if sample.stack().str.fullmatch(r"[-+\d]+,\d+").any() else "."
        return "," if marks == {","} else "."


def find(headings: list[Heading], name: str) -> int | None:
    """The column of that name. Letter case and punctuation matter only to tell two apart."""
    found = [n for n, h in enumerate(headings) if name and key(name) in (key(h.name), key(h.text))]
    exact = [n for n in found if name in headings[n][:2]]
    if len(exact or found) > 1:
        raise ExplorerError(f"it has more than one column {name}.")
    return next(iter(exact or found), None)


def needing(*names: str) -> Lacks:
    return lambda headings: ", ".join(name for name in names if find(headings, name) is None)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ExplorerError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB.")


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [quoted or bare for quoted, bare in _WORD.findall(line)]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _candidates(lines: list[str]) -> Iterator[tuple[int, str, list[Heading]]]:
    """Each way to read a line as a header. A title may hold the names too, so it comes last."""
    later = []
    for number, line in enumerate(lines):
        rows = [row for row in lines[number + 1 :] if re.search(r"\w", row)][:2]
        for separator in ";\t,| ":
            if separator == ";" or separator in line:
                cells = _split(line.lstrip("# "), separator)
                candidate = number, separator, [Heading.of(cell) for cell in cells]
                first = _split(rows[0], separator) if rows else []
                if len(first) > 1 and (any(map(_NUMBER.fullmatch, first)) or separator != " "):
                    yield candidate
                else:
                    later.append(candidate)
    yield from later


def _find_header(lines: list[str], lacks: Lacks) -> tuple[int, str, list[Heading]]:
    missing = lacks([])
    for number, separator, headings in _candidates(lines):
        if not (absent := lacks(headings)):
            return number, separator, headings
        missing = min(missing, absent, key=len)
    raise ExplorerError(f"it has no column {missing}." if lines else "it is empty.")


def _is_remark(cells: pd.DataFrame, width: int) -> "pd.Series[bool]":
    """Empty rows, comments, totals, and a sentence on a line of its own."""
    filled = cells.notna().sum(axis=1)
    if cells[0].dtype.kind in "if":
        return filled == 0
    first = cells[0].fillna("").astype(str).str.strip()
    sentence = (
        (filled == 1) & cells[0].notna() & (width > 1) & first.str.fullmatch(r"\W*|[^\W\d].*\s.*")
    )
    return (filled == 0) | sentence | first.str.match(r"(?i)#(?:\s|$)|(?:total|sum|average):?$")


def _unit_row(row: "pd.Series[str]") -> dict[int, str]:
    """The units, if this row under the header holds nothing else."""
    cells = {int(column): str(row[column]).strip() for column in row.index}
    if len(cells) and not any(_NUMBER.match(c) or len(c) > 12 for c in cells.values()):
        return {column: cell.strip("[]() ") for column, cell in cells.items()}
    return {}


def _unit_in(column: "pd.Series[str]") -> str:
    """The unit that every cell ends in, as in `7.5 mm`."""
    cells = column.dropna().str.strip()
    found = re.fullmatch(r"[-+−\d.,eE]+\s*(%|(?<=\s)[^\s.\d]\S{0,7})", next(iter(cells), ""))
    is_shared = found and cells.str.fullmatch(rf"[-+−\d.,eE]+\s*{re.escape(found[1])}").all()
    return found[1] if found and is_shared and "." not in found[1] else ""


def read_designs(path: Path, description: Description) -> pd.DataFrame:
    """One checked design a row. Other columns are ignored."""
    table = read_columns(path, {name: spec.unit for name, spec in description.inputs.items()})
    try:
        description.check(table.to_numpy())
    except ExplorerError as error:
        raise ExplorerError(f"{path}: {error}") from None
    return table


def read_columns(path: Path, units: Mapping[str, str]) -> pd.DataFrame:
    """The columns that `units` names, as numbers in those units."""
    with reading(path, csv.Error):
        table, found = Table.read(path, needing(*units)), {}
        for name, unit in units.items():
            column = table.find(name) or 0
            others = (h for n, h in enumerate(table.headings) if n != column)
            if any(key(h.name) == key(name) and h.name not in units for h in others):
                raise ExplorerError(f"it has more than one column {name}.")
            values, faults = table.numbers(column)
            for line in table.cells.index[np.isnan(values)][:1]:
                raise ExplorerError(faults.get(line) or table.fault(column, line, "not a number"))
            found[name] = table.in_unit(column, values, unit)
        return pd.DataFrame(found)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can be taken for a formula."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky else cell

    text = {str(name): table[name].map(inert) for name in table.select_dtypes(exclude="number")}
    return table.assign(**text).rename(columns=inert).to_csv(index=False, lineterminator="\n")
