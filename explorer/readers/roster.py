"""From a table's rows to cases: their names, files, status and splits."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import cast

import numpy as np

from explorer.errors import ExplorerError
from explorer.readers.case_table import CaseTable, Row
from explorer.readers.report import Report
from explorer.readers.splits import hold_out
from explorer.study.case import Case, Split
from explorer.study.files import check_inside


@dataclass(frozen=True)
class Entry:
    line: int
    case: Case
    shown: str = ""  # its file, as the table has it
    file: Path | None = None
    mesh: Path | None = None

    def __str__(self) -> str:
        return f"{self.shown} (line {self.line})"


def entries(
    table: CaseTable,
    folder: Path,
    root: Path | None,
    ranges: Mapping[str, tuple[float, float]],
    earlier: list[Case],
) -> list[Entry]:
    """The rows without a fault. `earlier` are the cases of the study that they are added to."""
    report, found = table.report, []
    has_files = any(row.texts["file"] for row in table.rows)
    for row, name in zip(table.rows, _names(table.rows, earlier, report), strict=True):
        try:
            entry = _entry(row, name, folder, root, table, has_files)
            for input_name, (low, high) in ranges.items():
                if row.is_sound and not low <= row.design.get(input_name, low) <= high:
                    raise ExplorerError(_out_of_range(table, input_name, row, low, high))
        except ExplorerError as error:
            report.faults += [f"Line {row.line}: {error}"] * row.is_sound
            continue
        if row.is_sound or (entry.file and np.isfinite([*row.design.values()]).all()):
            found.append(entry)  # a faulty row's file is read as well, to report all at once
    return _with_splits(found, table, earlier)


def _entry(
    row: Row, name: str, folder: Path, root: Path | None, table: CaseTable, has_files: bool
) -> Entry:
    shown = row.texts["file"]
    file, mesh = (_locate(text, folder, root) for text in (shown, row.texts["mesh"]))
    case = Case(name, "train", row.design, row.scalars)
    # A file's name is often filled in for every run, and before any has finished.
    no_results = not row.scalars and not (file and (file.exists() or not table.scalars))
    if row.has_crashed or no_results:
        reason = f"in the table: {row.texts['reason'] or row.texts['status'] or 'no results'}"
        return Entry(row.line, replace(case, scalars={}, status="crashed", reason=reason[:200]))
    lacking = [table.scalars[n].origin for n in table.scalars if n not in row.scalars]
    if row.is_sound and (lacking := lacking + ["file"] * (has_files and not file)):
        table.report.faults.append(
            f"Line {row.line} has no {', '.join(lacking)}. Fill it in, clear all results of a "
            "crashed run, or leave the column out with --ignore."
        )
    return Entry(row.line, case, shown, file, mesh)


def _locate(text: str, folder: Path, root: Path | None) -> Path | None:
    if not text:
        return None
    name = text.replace("\\", "/")
    if root and PureWindowsPath(name).anchor:
        raise ExplorerError(f"{text} points outside the upload.")
    path = folder / (name if root else Path(name).expanduser())
    check_inside(path, root, text)
    if root and not path.exists():
        # Zipping a folder puts that folder's name in front of everything in it.
        tops = () if ".." in Path(name).parts else root.iterdir()
        wrapped = [top / name for top in tops if (top / name).exists()]
        path = wrapped[0] if len(wrapped) == 1 else path
    return path


def _out_of_range(table: CaseTable, name: str, row: Row, low: float, high: float) -> str:
    match, options = table.inputs[name], table.options
    unit = f' If it has another unit, head its column "{name} [UNIT]".' * (not match.stated)
    wider = f" --range {name}=LOW:HIGH widens it." * (not options.append and not options.attach)
    span, hints = f"{low:g} to {high:g} {match.unit}".strip(), unit * bool(match.unit) + wider
    return f"{name} = {row.design[name]:g} is outside the range, {span}.{hints}"


def _names(rows: list[Row], earlier: list[Case], report: Report) -> list[str]:
    """From the column `case`, else from the files, else numbers."""

    def tidy(text: str) -> str:
        return re.sub(r"[^A-Za-z0-9_.=+-]+", "_", text)[-90:].lstrip("_.=+-")

    def is_distinct(names: list[str]) -> bool:
        given = [name.lower() for name in names if name]
        return bool(given) and len(set(given)) == len(given)

    paths = [PureWindowsPath(row.texts["file"]) for row in rows]
    choices = (
        [tidy(row.texts["case"]) for row in rows],
        [tidy(path.stem) for path in paths],
        [tidy(path.parent.name) for path in paths],
    )
    names = next(filter(is_distinct, choices), [""] * len(rows))
    taken = {case.name.lower() for case in earlier if case.status != "crashed"}
    for row, name in zip(rows, names, strict=True) if names is choices[0] else ():
        if name.lower() in taken:
            report.faults.append(f"Line {row.line}: the study already has a case {name}.")
    names = ["" if name.lower() in taken else name for name in names]
    taken |= {name.lower() for name in [*names, *(case.name for case in earlier)]}
    numbered = (name for n in count() if (name := f"case-{n:03d}") not in taken)
    return [name or next(numbered) for name in names]


def _with_splits(found: list[Entry], table: CaseTable, earlier: list[Case]) -> list[Entry]:
    options, stated = table.options, {row.line: row.split for row in table.rows}

    def design(case: Case) -> tuple[float, ...]:
        return tuple(case.design[name] for name in table.inputs)

    if options.attach:
        return [replace(entry, case=replace(entry.case, split="check")) for entry in found]
    finished = [entry for entry in found if entry.case.status == "ok"]
    if finished and not earlier and not any(stated.values()):
        held = hold_out(np.array([design(entry.case) for entry in finished]))
        stated |= {e.line: "test" for e, is_held in zip(finished, held, strict=True) if is_held}
        table.report.notes.append(
            f"With no column `split`, {held.sum()} space-filling cases are held out for testing."
            if held.any()
            else "The study is too small for a test set, so it is scored by cross-validation alone."
        )
    places: dict[tuple[float, ...], dict[str, str]] = defaultdict(dict)
    for case in (case for case in earlier if case.status != "crashed"):
        places[design(case)] = {case.split: f"case {case.name}"}
    for entry in (entry for entry in finished if stated[entry.line]):
        places[design(entry.case)].setdefault(stated[entry.line], f"line {entry.line}")
    for splits in (splits for splits in places.values() if len(splits) > 1):
        where = " and ".join(f"{place} ({split})" for split, place in splits.items())
        table.report.faults.append(f"The same design is in {where}. Repeats must share a split.")

    def split(entry: Entry) -> Split:
        return cast(Split, stated[entry.line] or next(iter(places[design(entry.case)]), "train"))

    return [replace(entry, case=replace(entry.case, split=split(entry))) for entry in found]
