"""Whether the cases of an import agree with each other, and with the study that they are like."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from explorer.cfd.performance import SECTOR
from explorer.errors import ExplorerError
from explorer.readers.report import Converted, Report
from explorer.readers.roster import Entry
from explorer.study.case import Case, Solution
from explorer.study.store import Study

_FAR = 100  # times


def compare(files: list[tuple[Entry, Converted]], folder: Path, report: Report) -> None:
    """Report what most files hold, and refuse those that differ. `folder` has their cases."""

    def is_start_of(entry: Entry, other: Entry) -> bool:
        part, whole = (Solution.read(folder / f"{e.case.name}.npz").points for e in (entry, other))
        return np.array_equal(part, whole[:-1][: len(part)])

    usual = Counter(_content(file) for _, file in files).most_common(1)[0][0]
    mesh, alike = Counter(file.topology for _, file in files).most_common(1)[0]
    typical = next(entry for entry, file in files if file.topology == mesh)
    for entry, file in files:
        if (content := _content(file)) != usual:
            has, others = (
                ", ".join(sorted(s)) or "nothing" for s in (content - usual, usual - content)
            )
            report.faults.append(f"{entry}: it has {has} where others have {others}.")
        elif file.topology != mesh and alike > 1 and is_start_of(entry, typical):
            cause = "it has only the first points of the others' mesh. Is it cut short?"
            report.faults.append(f"{entry}: {cause}")
    report.matches += next(file for _, file in files if _content(file) == usual).matches
    report.notes += dict.fromkeys(note for _, file in files for note in file.notes)


def _content(file: Converted) -> frozenset[str]:
    found = (f"{'mean ' * m.averaged}{m.name} {m.unit}".strip() for m in file.matches)
    return frozenset([*found, f"coordinates in {file.length_unit or 'no unit'}"])


def check_magnitudes(cases: list[Case], like: Study, report: Report) -> None:
    """A column without a unit that is a hundred times off the study's is in another unit."""

    def largest(group: list[Case], name: str) -> float:
        return max((abs((c.design | c.scalars).get(name, 0)) for c in group), default=0)

    known = like.stored()
    for match in (m for m in report.matches if m.unit and not m.stated):
        ours, theirs = largest(cases, match.name), largest(known, match.name)
        if ours and theirs and not 1 / _FAR < ours / theirs < _FAR:
            report.faults.append(
                f"{match.origin} reaches {ours:.4g}, and in {like.name} {theirs:.4g} {match.unit}. "
                f'Give its unit in the heading, or by --map "{match.name}={match.origin} [UNIT]".'
            )


def per_sector(
    cases: list[Case],
    sector: float | None,
    files: list[Converted],
    like: Study | None,
    report: Report,
) -> list[Case]:
    """The table's wall heat, which covers `sector` degrees, as that of the paper's sector."""
    if sector:
        report.notes.append(f"q_wall is rescaled from {sector:g}° to {SECTOR:g}°.")
        heats = (
            {"q_wall": c.scalars["q_wall"] * SECTOR / sector} if c.scalars else {} for c in cases
        )
        return [replace(c, scalars=c.scalars | heat) for c, heat in zip(cases, heats, strict=True)]
    if like and "q_wall" in like.description.scalars:
        ours, theirs = (
            np.median([abs(case.scalars["q_wall"]) for case in group if case.scalars])
            for group in (cases, like.stored())
        )
        spanned = next((file.sector for file in files if file.sector), SECTOR)
        if min(spanned / SECTOR, ours / theirs) > 2 or max(spanned / SECTOR, ours / theirs) < 0.5:
            raise ExplorerError(
                f"q_wall is {ours / theirs:.2g} times that of {like.name}, which is per "
                f"{SECTOR:g}°, and the meshes span {spanned:.3g}°. Say what angle the column "
                f"covers: --sector {spanned:.3g}, or --sector {SECTOR:g}."
            )
        report.notes.append(f"q_wall is taken as per {SECTOR:g}°; --sector rescales it.")
    return cases
