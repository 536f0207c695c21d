"""A study on disk: `study.toml`, `cases.csv`, and one file of fields a case in `cases/`."""

import io
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import cast, get_args

import numpy as np
import pandas as pd
import tomli_w
from filelock import FileLock

from explorer.errors import ExplorerError, one_of, reading, writing
from explorer.study.arrays import Array
from explorer.study.cache import cached
from explorer.study.case import Case, Solution, Split, Status
from explorer.study.description import Description
from explorer.study.files import write_atomically
from explorer.study.limits import MOST_CASES, check_count
from explorer.study.quality import Decision, screen

LABELS = ("case", "split", "status", "reason", "settings")
_HASHED_TOGETHER = 200  # cases, so that one more does not have them all read again


def check_name(name: str, noun: str) -> str:
    """Names become file names, so they can never point into another folder."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.=+-]{0,99}", name):
        raise ExplorerError(
            f"{name!r} cannot name a {noun}: use up to 100 letters, digits and _ . = + -, "
            "starting with a letter or digit."
        )
    return name


def write_description(folder: Path, description: Description) -> None:
    content = tomli_w.dumps(description.model_dump(exclude_none=True))
    write_atomically(folder / "study.toml", content.encode())


def write_cases(folder: Path, description: Description, cases: Iterable[Case]) -> None:
    rows = [
        dict(zip(LABELS, (c.name, c.split, c.status, c.reason, c.settings), strict=True))
        | c.design
        | c.scalars
        for c in cases
    ]
    numbers = [*description.inputs, *description.scalars]
    table = pd.DataFrame(rows, columns=[*LABELS[:3], *numbers, *LABELS[3:]])
    write_atomically(folder / "cases.csv", table.to_csv(index=False).encode())


def _check(description: Description, case: Case) -> Case:
    check_name(case.name, "case")
    one_of(case.split, get_args(Split), "split")
    one_of(case.status, ("ok", "crashed"), "status")
    description.design(case.design)
    for name in description.scalars if case.status == "ok" else ():
        if not math.isfinite(case.scalars.get(name, math.nan)):
            raise ExplorerError(f"Case {case.name} has no finite value of {name}.")
    return case


def _some(names: set[str]) -> str:
    return min(names) + f" and {len(names) - 1} more" * (len(names) > 1)


@dataclass(frozen=True)
class Study:
    """A study as it was when first read; open it again to see later changes.

    `folder` holds the description and is never written to, unless it is also `overlay`:
    the workspace folder that takes added cases and the user's decisions about cases.
    """

    name: str
    folder: Path
    overlay: Path
    cache: Path | None = None

    @cached_property
    def description(self) -> Description:
        return Description.read(self.folder / "study.toml")

    @cached_property
    def cases(self) -> dict[str, Case]:
        """Every case by name, whatever its status, after the quality filters."""
        return {c.name: c for c in screen(self.description, self.stored(), self._decisions())}

    def stored(self) -> list[Case]:
        """The cases before the quality filters."""
        return [*(self._read(self.folder) | self._read(self.overlay)).values()]

    @cached_property
    def attached(self) -> dict[str, "Study"]:
        """Higher-fidelity cases by the name of their set. They never enter training."""
        folders = [path.parent for path in sorted(self.overlay.glob("attached/*/study.toml"))]
        return {folder.name: Study(folder.name, folder, folder) for folder in folders}

    def case(self, name: str) -> Case:
        return self.cases[one_of(name, self.cases, "case")]

    def usable(self, *splits: Split) -> list[Case]:
        return [c for c in self.cases.values() if c.status == "ok" and c.split in splits]

    def designs(self, cases: list[Case]) -> Array:
        """(cases, inputs)"""
        rows = [self.description.row(case.design) for case in cases]
        return np.array(rows).reshape(len(cases), len(self.description.inputs))

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of every case. The cache remembers them, as hashing means reading each field file."""

        def hashed(cases: list[Case]) -> bytes:
            return " ".join(case.digest for case in cases).encode()

        cases, found = [*self.cases.values()], []
        for start in range(0, len(cases), _HASHED_TOGETHER):
            batch = cases[start : start + _HASHED_TOGETHER]
            key, compute = ["digests", *(case.stamp for case in batch)], partial(hashed, batch)
            found += (
                (cached(self.cache, key, compute) if self.cache else compute()).decode().split()
            )
        return dict(zip(self.cases, found, strict=True))

    def changes(self, seen: Mapping[str, str]) -> str:
        """How the training cases differ from those with the digests `seen`; empty if they don't."""
        now = {case.name for case in self.usable("train")}
        counts = {
            "added": len(now - seen.keys()),
            "left out": len(seen.keys() - now),
            "changed": sum(self.digests[name] != seen[name] for name in now & seen.keys()),
        }
        return ", ".join(f"{count} {how}" for how, count in counts.items() if count)

    def faults(self) -> list[str]:
        """Where the table and the field files disagree. No field file is opened."""
        folder, found = self.overlay / "cases", []
        files = {path.name for path in folder.glob("*.npz")}
        own = {f"{c.name}.npz": c for c in self.cases.values() if c.folder == folder}
        needed = {name for name, case in own.items() if case.status != "crashed"}
        if (self.description.fields or self.description.profiles) and (lost := needed - files):
            found.append(f"{folder} lacks {_some(lost)}.")
        if unlisted := files - own.keys():
            found.append(
                f"{self.overlay / 'cases.csv'} has no row for {_some(unlisted)}. "
                "Storing was interrupted, or the table is damaged."
            )
        return found

    @property
    def revision(self) -> tuple[int, ...]:
        """Differs once a case, a decision or an attached set has been stored."""
        changing = (self.overlay / name for name in ("cases.csv", "decisions.json", "attached"))
        files = (self.folder / "study.toml", *changing)
        return tuple(path.stat().st_mtime_ns if path.exists() else 0 for path in files)

    def add_case(self, case: Case, solution: Solution | None = None, log: str = "") -> None:
        """Store a case in the overlay, whole or not at all. Only a crashed one is replaced."""
        _check(self.description, case)
        if case.status != "crashed":
            found = {*solution.fields, *solution.profiles} if solution else set()
            if missing := {*self.description.fields, *self.description.profiles} - found:
                raise ExplorerError(f"Case {case.name} lacks {', '.join(sorted(missing))}.")
        files = {".npz": solution.to_bytes() if solution else b"", ".log": log.encode()}
        self._store([case], ((case.name + end, data) for end, data in files.items() if data))

    def add_cases(self, cases: list[Case], description: Description | None = None) -> None:
        """Copy in cases that are stored elsewhere, all or none.

        `description` takes the place of the study's own, to widen it for these cases.
        """
        paths = (path for case in cases for path in (case.solution_file, case.log_file) if path)
        self._store(cases, ((path.name, path.read_bytes()) for path in paths), description)

    def _store(
        self,
        cases: list[Case],
        files: Iterable[tuple[str, bytes]],
        description: Description | None = None,
    ) -> None:
        with self.lock():
            own = self._read(self.overlay)
            stored = self._read(self.folder) | own
            check_count(len({*stored, *(case.name for case in cases)}), MOST_CASES, "cases")
            for case in cases:
                _check(description or self.description, case)
                if case.name in stored and stored[case.name].status != "crashed":
                    raise ExplorerError(f"The study {self.name} already has a case {case.name}.")
            written = []
            try:
                for name, content in files:
                    write_atomically(path := self.overlay / "cases" / name, content)
                    written.append(path)
                if description:
                    write_description(self.overlay, description)
                # The table is written last: a case exists only once its row does.
                rows = own | {case.name: case for case in cases}
                write_cases(self.overlay, self.description, rows.values())
            except ExplorerError:  # give a full disk its room back
                for path in written:
                    path.unlink()
                raise

    def decide(self, name: str, decision: Decision | None) -> None:
        """Overrule the quality filters for one case; None hands it back to them."""
        self.decide_all({name: decision})

    def decide_all(self, decisions: Mapping[str, Decision | None]) -> None:
        for name in decisions:
            if self.case(name).status == "crashed":
                raise ExplorerError(
                    f"Case {name} crashed, so it has no results to keep or exclude."
                )
        with self.lock():
            kept = {k: v for k, v in {**self._decisions(), **decisions}.items() if v}
            write_atomically(self.overlay / "decisions.json", json.dumps(kept).encode())

    def lock(self) -> FileLock:
        with writing(self.overlay):
            self.overlay.mkdir(parents=True, exist_ok=True)
        return FileLock(self.overlay / ".lock")

    def _decisions(self) -> dict[str, Decision]:
        path = self.overlay / "decisions.json"
        with reading(path, TypeError):
            return dict(json.loads(path.read_bytes())) if path.exists() else {}

    def _read(self, folder: Path) -> dict[str, Case]:
        path = folder / "cases.csv"
        if not path.exists():
            return {}
        inputs, scalars = self.description.inputs, self.description.scalars
        with reading(path, TypeError):
            if not (content := path.read_bytes()).endswith(b"\n"):
                raise ExplorerError(
                    "it may have been cut short. If its last line is whole, add a line break."
                )
            table = pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)
            cases = [
                Case(
                    name=row["case"],
                    split=cast(Split, row["split"]),
                    design={name: float(row[name]) for name in inputs},
                    scalars={name: float(row[name]) for name in scalars if row[name]},
                    status=cast(Status, row["status"]),
                    reason=row["reason"],
                    settings=row["settings"],
                    folder=folder / "cases",
                )
                for row in table.to_dict("records")
            ]
            return {case.name: _check(self.description, case) for case in cases}
