"""Tables of numbers as people save them, and tables that open safely in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.errors import ExplorerError, reading
from explorer.study.description import Description

MAX_BYTES = 200 * 2**20
_HEADER_WITHIN = 50  # lines
_HEADING = re.compile(r"#?\s*(?P<name>.*?)\s*(?:[\[(](?P<unit>[^\])]*)[\])])?")


def read_designs(path: Path, description: Description) -> pd.DataFrame:
    """One checked design a row. Other columns are ignored."""
    table = read_columns(path, {name: spec.unit for name, spec in description.inputs.items()})
    try:
        description.check(table.to_numpy())
    except ExplorerError as error:
        raise ExplorerError(f"{path}: {error}") from None
    return table


def read_columns(path: Path, units: Mapping[str, str]) -> pd.DataFrame:
    """The columns that `units` names, as numbers.

    The header is the first line that holds all the names, in any letter case, and it settles
    the separator. A heading may carry its unit, as in `l_r [mm]`.
    """
    with reading(path, csv.Error):
        if path.stat().st_size > MAX_BYTES:
            raise ExplorerError(f"it is larger than the limit of {MAX_BYTES // 2**20} MB.")
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        start, separator, positions = _find_header(lines, units)
        header, *rows = _split(lines[start:], separator)
        kept = {start + 2 + n: row for n, row in enumerate(rows) if "".join(row).strip()}
        if not kept:
            raise ExplorerError("it has a header but no rows.")
        for line, row in kept.items():
            if "".join(row[len(header) :]).strip():
                raise ExplorerError(f"line {line} has more values than the header has names.")
            if separator == " " and len(row) < len(header):
                raise ExplorerError(f"line {line} has fewer values than the header has names.")
        cells = pd.DataFrame(kept.values(), index=list(kept)).reindex(columns=range(len(header)))
        return pd.DataFrame(
            {name: _numbers(cells[column], name, separator) for name, column in positions.items()}
        ).reset_index(drop=True)


def _key(name: str) -> str:
    """`L R`, `l-r` and `l_r` are one name, and so are `O/F` and `of`."""
    return re.sub(r"[\s_/-]", "", name.casefold())


def _split(lines: list[str], separator: str) -> Iterable[list[str]]:
    if separator == " ":
        return (re.split(r"\s+(?![\s\[(])", line.strip(" \t#")) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_header(lines: list[str], units: Mapping[str, str]) -> tuple[int, str, dict[str, int]]:
    missing = list(units)
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for separator in ";\t,| ":
            if separator != ";" and separator not in line:
                continue
            cells = next(iter(_split([line], separator)), [])
            headings = [m for cell in cells if (m := _HEADING.fullmatch(cell.strip()))]
            names = [_key(m["name"]) for m in headings]
            absent = [name for name in units if _key(name) not in names]
            missing = min(missing, absent, key=len)
            if absent:
                continue
            positions = {name: names.index(_key(name)) for name in units}
            for name, column in positions.items():
                if names.count(_key(name)) > 1:
                    raise ExplorerError(f"it has more than one column {name}.")
                unit, wanted = (headings[column]["unit"] or "").strip(), units[name]
                if unit and unit.casefold() != (wanted or "-").casefold():
                    raise ExplorerError(
                        f"column {name} is in {unit}, but the study has {wanted or 'no unit'}."
                    )
            return number, separator, positions
    raise ExplorerError(f"it has no column {', '.join(missing)}; it needs {', '.join(units)}.")


def _numbers(cells: "pd.Series[str]", name: str, separator: str) -> "pd.Series[float]":
    text = cells.fillna("").astype(str).str.strip().str.replace("−", "-")
    if (commas := text.str.contains(",", regex=False)).any():
        # 1,234 could group thousands, unless a semicolon or another value shows the comma to be
        # the decimal mark. Where it is, 1.234 could.
        grouped = text.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
        is_decimal = separator == ";" or (commas & ~grouped).any()
        if (doubtful := grouped & ~commas if is_decimal else commas).any():
            line = text.index[doubtful][0]
            raise ExplorerError(
                f"{name} = {text[line]} on line {line} is ambiguous. Write a point for decimals "
                "throughout, and no mark between thousands."
            )
        text = text.str.replace(",", ".")
    if (bad := ~np.isfinite(pd.to_numeric(text, errors="coerce"))).any():
        line = text.index[bad][0]
        raise ExplorerError(f"{name} on line {line} is {text[line]!r}, which is not a number.")
    return text.astype(float)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can be taken for a formula."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky else cell

    text = {str(name): table[name].map(inert) for name in table.select_dtypes(exclude="number")}
    return table.assign(**text).rename(columns=inert).to_csv(index=False, lineterminator="\n")
