"""A user's table of cases: one row a run, with its inputs, its scalars and its field file."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from explorer.errors import ExplorerError, reading
from explorer.readers.options import Options
from explorer.readers.report import Match, Report
from explorer.readers.vocabulary import identifier
from explorer.study.arrays import Array
from explorer.study.description import Description, Quantity
from explorer.study.limits import MOST_CASES, MOST_INPUTS, MOST_SCALARS, check_count
from explorer.study.tables import TABLE_ERRORS, Heading, Table, find, key
from explorer.study.units import plain

ROLES = {
    "file": ("file", "filename", "fieldfile", "path", "filepath"),
    "mesh": ("mesh", "meshfile"),
    "split": ("split",),
    "status": ("status",),
    "reason": ("reason",),
    "case": ("case", "casename", "caseid", "name", "run", "runid", "id", "sample"),
    "settings": ("settings",),
}
_SPLITS = {"training": "train", "testing": "test"} | {s: s for s in ("train", "test", "check", "")}
_CRASHED = re.compile(r"(?i)crash\w*|fail\w*|diverged|error|not converged")
_COUNTER = re.compile(r"(?i)|n|no\.?|nr\.?|num(ber)?|#|i|idx|index|row|run|id|sample|unnamed.*")


@dataclass(frozen=True)
class Row:
    line: int
    design: dict[str, float]
    scalars: dict[str, float]  # those that it has
    texts: dict[str, str]  # by role
    is_sound: bool  # none of its cells is at fault

    @property
    def split(self) -> str:
        return _SPLITS.get(self.texts["split"].lower(), "")

    @property
    def has_crashed(self) -> bool:
        return bool(_CRASHED.fullmatch(self.texts["status"]))


@dataclass
class CaseTable:
    table: Table
    options: Options
    like: Description | None
    report: Report
    inputs: dict[str, Match] = field(default_factory=dict)
    scalars: dict[str, Match] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)
    _used: set[int] = field(default_factory=set)
    _faulty: set[int] = field(default_factory=set)

    @classmethod
    def read(cls, path: Path, options: Options, like: Description | None, report: Report) -> Self:
        """Faults in its cells go to `report`, so that one run finds them all."""
        inputs = _inputs(options, like)

        def lacks(headings: list[Heading]) -> str:
            absent = ", ".join(n for n, texts in inputs.items() if _find(headings, texts) is None)
            return absent and f"{absent}; name another with --map NAME=COLUMN"

        with reading(path, *TABLE_ERRORS):
            found = cls(Table.read(path, lacks, options.sheet, MOST_CASES), options, like, report)
            found._read(inputs)
        return found

    def _read(self, inputs: dict[str, list[str]]) -> None:
        known = self.like.inputs if self.like else {}
        designs = {
            name: self._numbers(name, "input", texts, known.get(name), self.inputs)
            for name, texts in inputs.items()
        }
        texts = {role: self._texts(role) for role in ROLES}
        results = self._results()
        for index, line in enumerate(self.table.cells.index):
            if texts["split"][index].lower() not in _SPLITS:
                split = texts["split"][index][:40]
                self._fault(line, f"split on line {line} is {split!r}: use train, test or check.")
            self.rows.append(
                Row(
                    line,
                    {name: float(values[index]) for name, values in designs.items()},
                    {n: float(v[index]) for n, v in results.items() if np.isfinite(v[index])},
                    {role: column[index] for role, column in texts.items()},
                    line not in self._faulty,
                )
            )
        self.report.matches += [*self.inputs.values(), *self.scalars.values()]

    def _results(self) -> dict[str, Array]:
        headings, like, mapping = self.table.headings, self.like, self.options.mapping
        self._used |= {n for text in self.options.ignore if (n := find(headings, text)) is not None}
        known = like.scalars if like else {}
        wanted = {name: _spellings(name, spec, mapping) for name, spec in known.items()}
        taken = {*self.inputs, *ROLES, *(like.outputs if like else ())}
        wanted |= {name: [text] for name, text in mapping.items() if name not in taken}
        results = {
            name: self._numbers(name, "scalar", texts, known.get(name), self.scalars)
            for name, texts in wanted.items()
            if _find(headings, texts) not in (None, *self._used)
        }
        skipped = []
        for column, (text, name, _) in enumerate(headings):
            if column in self._used or not self.table.text(column).any():
                continue
            joins = self.options.append or self.options.attach or (like and name in like.derived)
            if joins or not self._is_result(column):
                skipped.append(text or f"column {column + 1}")
                continue
            name = identifier(name)
            while name in self.inputs or name in results or name.lower() in ROLES:
                name += "_2"
            results[name] = self._numbers(name, "scalar", [text], None, self.scalars)
            check_count(len(results), MOST_SCALARS, "scalars", "Leave some out with --ignore.")
        if skipped:
            self.report.notes.append(f"Columns not imported: {', '.join(skipped)}.")
        return results

    def _is_result(self, column: int) -> bool:
        """Not remarks, and not the rows' numbers."""
        values, faults = self.table.numbers(column)
        heading, numbers = self.table.headings[column], values[np.isfinite(values)]
        if _COUNTER.fullmatch(heading.name) and (not heading.name or (np.diff(numbers) == 1).all()):
            return False
        doubtful = sum("ambiguous" in fault for fault in faults.values())
        words = self.table.text(column)[[*faults]]
        remarks = (~words.str.match(_CRASHED)).sum() - doubtful
        return bool(len(numbers) + doubtful > (0 if heading.unit else remarks))

    def _numbers(
        self, name: str, kind: str, texts: list[str], spec: Quantity | None, into: dict[str, Match]
    ) -> Array:
        table, column = self.table, _find(self.table.headings, texts) or 0
        self._used.add(column)
        heading = table.headings[column]
        if name in self.options.mapping or kind == "input":
            heading = heading._replace(unit=Heading.of(texts[0]).unit or heading.unit)
            table.headings[column] = heading
        unit = spec.unit if spec else plain(heading.unit)
        into[name] = Match(name, kind, heading.text, unit, plain(heading.unit), heading.name)
        values, faults = table.numbers(column)
        for line in table.cells.index[np.isnan(values)]:
            if kind == "input" or (line in faults and not _CRASHED.match(table.text(column)[line])):
                self._fault(line, faults.get(line) or table.fault(column, line, "not a number"))
        try:
            return table.in_unit(column, values, unit)
        except ExplorerError as error:
            self.report.faults.append(str(error).replace("column", "Column", 1))
            self._faulty.update(table.cells.index)
            return values

    def _texts(self, role: str) -> list[str]:
        mapped = self.options.mapping.get(role)
        column = _find(self.table.headings, [mapped] if mapped else [*ROLES[role]])
        if column is None or column in self._used:
            return [""] * len(self.table.cells)
        cells = self.table.text(column)
        if role == "mesh" and not cells.str.endswith((".h5", ".hdf5")).any():  # a size or a level
            return [""] * len(cells)
        self._used.add(column)
        return [*cells.mask(cells.str.fullmatch(r"(?i)-|n/?a|nan|none"), "")]

    def _fault(self, line: int, message: str) -> None:
        self._faulty.add(line)
        self.report.faults.append(message)


def column_names(path: Path, sheet: str = "") -> list[str]:
    """The headings of a table whose inputs are not known yet."""

    def lacks(headings: list[Heading]) -> str:
        words = [h.name for h in headings if h.name]
        return "" if len(words) > 1 and all(re.search(r"[^\W\d]", w) for w in words) else "names"

    with reading(path, *TABLE_ERRORS):
        headings = Table.read(path, lacks, sheet, MOST_CASES).headings
    return [heading.text for heading in headings if heading.text]


def _inputs(options: Options, like: Description | None) -> dict[str, list[str]]:
    """Each input's name, and the headings that may stand for it."""
    known = {n: _spellings(n, s, options.mapping) for n, s in like.inputs.items()} if like else {}
    found: dict[str, list[str]] = {}
    for text in options.inputs:
        given = Heading.of(text).name
        name = next((n for n in known if key(given) in map(key, (n, *known[n]))), identifier(given))
        mapped = options.mapping.get(name)
        found[name] = [mapped] if mapped else [text, *known.get(name, ())]
    if not (found := found or known):
        raise ExplorerError("Name the table's input columns with --inputs, as in --inputs a,b,c.")
    if len(found) < len(options.inputs):
        raise ExplorerError("--inputs names an input twice. Rename one with --map NAME=COLUMN.")
    check_count(len(found), MOST_INPUTS, "inputs")
    return {name: found[name] for name in (*known, *found) if name in found}


def _spellings(name: str, spec: Quantity, mapping: Mapping[str, str]) -> list[str]:
    return [mapping[name]] if name in mapping else [name, spec.label, spec.symbol]


def _find(headings: list[Heading], texts: list[str]) -> int | None:
    names = [name for text in texts for name in (text, Heading.of(text).name)]
    return next((n for name in names if (n := find(headings, name)) is not None), None)
