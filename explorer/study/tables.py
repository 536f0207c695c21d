"""Tables of numbers as people save them, and tables that open safely in a spreadsheet."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple, Self
from xml.etree.ElementTree import ParseError
from zipfile import ZipFile

import numpy as np
import orjson
import pandas as pd

from explorer.errors import ExplorerError, one_of, reading
from explorer.study import limits, numerals
from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.units import convert, plain

WORKBOOKS = (".xlsx", ".xlsm")
TABLE_ERRORS = csv.Error, ParseError, zlib.error  # beside those that any file can raise
_HEADER_WITHIN = 100  # lines
_HEAD_BYTES = 2**18
_LINES_A_ROW = 10  # at most, with empty lines and remarks
# A bracket holds a unit, unless it holds a component, as in Velocity[i].
_HEADING = re.compile(r"(?s)(.{0,200}?)\s*+(?:(?:\[(?![ijkXYZ0-8]\])|\()([^\[\]]{0,80}?)[\])])?")
_FUNCTION = re.compile(r"(mag|magSqr|sqr|grad|div|curl|log)\(\w+\)(?!\s*[\[(])")  # OpenFOAM's
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_WORD = re.compile(r'"([^"]*)"|(\S+(?:\s+(?:\[[^\]]{0,80}\]|\([^)]{0,80}\)))?)')
_NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*(?:[eEdD][-+]?\d+)?\s*")
# Where a cell may start: in much of Europe, a spreadsheet splits a CSV file at semicolons.
_FORMULA = re.compile(r'^(?=[\t\r]|\s*[-+=@－＋＝＠])|(?<=[;\t\r\n])(?=[" ]*[-+=@－＋＝＠])')
_CHUNK = 10_000  # rows written at a time


@lru_cache(maxsize=4 * limits.MOST_COLUMNS)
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
    def read(cls, path: Path, lacks: Lacks, sheet: str = "", most_rows: int = 0) -> "Table":
        """A text file or an Excel workbook, with every cell as text."""
        limits.check_bytes(path.stat().st_size, limits.MOST_TABLE_BYTES)
        if path.suffix.lower() not in WORKBOOKS:
            try:
                return cls.parse(path.read_bytes(), lacks, most_rows=most_rows)
            except UnicodeDecodeError:
                raise ExplorerError("it is not UTF-8 text. Save it as CSV UTF-8 or xlsx.") from None
        from openpyxl import load_workbook  # slow to import

        with ZipFile(path) as packed:
            size = sum(member.file_size for member in packed.infolist())
        limits.check_bytes(size, limits.MOST_TABLE_BYTES, "unpacked, it")
        tables, errors = {}, []
        with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
            sheets = {found.title: found for found in workbook.worksheets}
            for name in [one_of(sheet, sheets, "sheet")] if sheet else sheets:
                try:
                    tables[name] = cls.parse(_as_csv(sheets[name]), lacks, most_rows=most_rows)
                except ExplorerError as error:
                    errors.append(error)
        if len(tables) > 1:
            raise ExplorerError(f"the sheets {', '.join(tables)} all fit. Choose with --sheet.")
        if not tables:
            raise errors[0] if errors else ExplorerError("it has no sheet of cells.")
        return tables.popitem()[1]

    @classmethod
    def parse(
        cls, content: bytes, lacks: Lacks, as_text: bool = True, most_rows: int = 0
    ) -> "Table":
        """The header is the first line that `lacks` nothing, and it settles the separator.

        Without `as_text`, columns of plain numbers are converted while reading, many times faster.
        """
        if most_rows:
            content = content.rstrip(b",;\t\r\n ")  # a spreadsheet can save a million empty rows
            count = max(content.count(b"\n"), content.count(b"\r"))
            if count > _LINES_A_ROW * most_rows:  # too many to be worth parsing
                limits.check_count(count, most_rows, "rows")
        head = content[:_HEAD_BYTES].splitlines(keepends=True)[:_HEADER_WITHIN]
        whole = head[:-1] if len(content) > _HEAD_BYTES else head
        lines = [line.decode("utf-8-sig").rstrip("\r\n") for line in whole]
        start, separator, headings = _find_header(lines, lacks)
        below = lines[start + 1 :]
        as_text |= separator != "," and any("," in line for line in below)
        width = max([len(headings), *(len(_split(line, separator)) for line in below)]) + 1
        limits.check_count(width - 1, limits.MOST_COLUMNS, "columns")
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
        for column, heading in enumerate(headings):
            if (unit := _unit_in(cells[column])) and heading.unit in ("", unit):
                cells[column] = cells[column].str.strip().str.removesuffix(unit)
                headings[column] = heading._replace(unit=unit)
        if cells.empty:
            raise ExplorerError("it has a header but no rows.")
        limits.check_count(len(cells), most_rows or len(cells), "rows")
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

    def whole(self, column: int) -> Array:
        """A column that must have a number on every line."""
        values, faults = self.numbers(column)
        for line in self.cells.index[np.isnan(values)][:1]:
            raise ExplorerError(faults.get(line) or self.fault(column, line, "not a number"))
        return values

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
        sample = pd.Series(self.cells.head(_HEADER_WITHIN).to_numpy().ravel(), dtype="string")
        marks = numerals.decimal_marks(sample)
        if self.separator == ";" and not marks:
            return "," if sample.str.fullmatch(r"[-+\d]+,\d+").any() else "."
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


def _as_csv(sheet: Any) -> bytes:
    """`read_excel` would first fill the memory up to the farthest cell, however far that is."""
    sheet.reset_dimensions()  # some programs state wrong ones
    rows, width, advice = [], 1, "Copy the table alone to a new workbook."
    for row in sheet.values:
        rows.append(row)
        width = max(width, len(row))
        limits.check_count(len(rows) * width, limits.MOST_SHEET_CELLS, "cells", advice)
    columns = (column for column in zip_longest(*rows) if column.count(None) < len(column))
    csv.writer(text := io.StringIO()).writerows(zip(*columns, strict=True))
    return text.getvalue().encode()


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
    first = cells[0].dropna().astype(str).str.strip()
    is_remark = first.str.match(r"(?i)#(?:\s|$)|(?:total|sum|average):?$")
    alone = first[(filled == 1) & (width > 1)]
    sentences = alone.index[alone.str.fullmatch(r"\W*|[^\W\d].*\s.*")]
    return (filled == 0) | cells.index.isin([*first.index[is_remark], *sentences])


def _unit_row(row: "pd.Series[str]") -> dict[int, str]:
    """The units, if this row under the header holds nothing else."""
    cells = {int(column): str(row[column]).strip() for column in row.index}
    if len(cells) and not any(_NUMBER.match(c) or len(c) > 12 for c in cells.values()):
        return {column: cell.strip("[]() ") for column, cell in cells.items()}
    return {}


def _unit_in(column: "pd.Series[str]") -> str:
    """The unit that every cell ends in, as in `7.5 mm`."""
    cells, number = column.dropna(), r"\s*[-+−\d.,eE]+\s*"
    found = re.fullmatch(number + r"(%|(?<=\s)[^\s.\d]\S{0,7})\s*", str(next(iter(cells), "")))
    is_shared = found and cells.str.fullmatch(rf"{number}{re.escape(found[1])}\s*").all()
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
    with reading(path, *TABLE_ERRORS):
        table, found = Table.read(path, needing(*units)), {}
        for name, unit in units.items():
            column = table.find(name) or 0
            others = (h for n, h in enumerate(table.headings) if n != column)
            if any(key(h.name) == key(name) and h.name not in units for h in others):
                raise ExplorerError(f"it has more than one column {name}.")
            found[name] = table.in_unit(column, table.whole(column), unit)
        return pd.DataFrame(found)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can be taken for a formula."""

    def inert(cell: object) -> object:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    table = table.rename(columns=inert)
    if all(kind.kind == "f" for kind in table.dtypes) and not np.isinf(table).any(axis=None):
        parts = (_lines(table.iloc[n : n + _CHUNK]) for n in range(0, len(table), _CHUNK))
        return "".join([table.head(0).to_csv(index=False, lineterminator="\n"), *parts])
    text = {str(name): table[name].map(inert) for name in table.select_dtypes(exclude="number")}
    return table.assign(**text).to_csv(index=False, lineterminator="\n")


def _lines(numbers: pd.DataFrame) -> str:
    """orjson spells the same digits as pandas, ten times faster."""
    arrays = (np.ascontiguousarray(column) for _, column in numbers.items())
    lists = (orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY) for array in arrays)
    columns = (text[1:-1].decode().replace("null", "").split(",") for text in lists)
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"
