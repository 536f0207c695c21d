"""An import: a table and its field files become a study, or join one. All of it, or nothing."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from explorer.cfd.performance import SECTOR
from explorer.errors import ExplorerError
from explorer.readers import describing, isolation
from explorer.readers.case_table import CaseTable
from explorer.readers.options import Options
from explorer.readers.report import Converted, Report
from explorer.readers.roster import Entry, entries
from explorer.study.case import Case, Solution
from explorer.study.description import Description
from explorer.study.progress import Progress
from explorer.study.quality import solver_settings
from explorer.study.store import Study, write_cases, write_description
from explorer.study.workspace import Workspace


@dataclass
class Import:
    """`prepare` reads everything into `draft`; only then can `publish` change the workspace."""

    workspace: Workspace
    path: Path  # of the table
    options: Options
    draft: Path
    root: Path | None = None  # of an upload
    report: Report = field(default_factory=Report)

    @cached_property
    def other(self) -> Study | None:
        """The study that this one is like, or that these cases join."""
        options = self.options
        name = options.like or options.attach or options.name * options.append
        return self.workspace.study(name) if name else None

    @property
    def like(self) -> Description | None:
        return self.other.description if self.other else None

    @cached_property
    def table(self) -> CaseTable:
        table = CaseTable.read(self.path, self.options, self.like, self.report)
        if self.like:
            describing.check_inputs([*table.inputs], self.like, self.options)
        return table

    @cached_property
    def earlier(self) -> list[Case]:
        return self.other.stored() if self.other and self.options.append else []

    @cached_property
    def entries(self) -> list[Entry]:
        ranges = describing.limits(self.like, self.options)
        return entries(self.table, self.path.parent, self.root, ranges, self.earlier)

    def request(self, entry: Entry, template: Path | None = None) -> isolation.Request:
        assert entry.file
        (folder := self.draft / "cases").mkdir(exist_ok=True)
        columns = {*self.table.inputs, *self.table.scalars, "file", "mesh", "split", "case"}
        mapping = {n: text for n, text in self.options.mapping.items() if n not in columns}
        return isolation.Request(
            entry.file,
            folder / f"{entry.case.name}.npz",
            entry.case.design,
            self.options.model_copy(update={"mapping": mapping}),
            self.like,
            tuple(self.table.scalars),
            entry.mesh or (self.path.parent / self.options.mesh if self.options.mesh else None),
            self.root,
            template,
        )

    def prepare(self, progress: Progress) -> tuple[Description, list[Case]]:
        self._check_destination()
        files = self._convert([entry for entry in self.entries if entry.file], progress)
        cases = [
            replace(e.case, scalars=e.case.scalars | derived, folder=self.draft / "cases")
            for e in self.entries
            for derived in [files[e.case.name].scalars if e.case.name in files else {}]
        ]
        self._compare(files)
        if not files:
            known = {match.name for match in self.report.matches} | {"file", "split", "case"}
            for name in self.options.mapping.keys() - known if not self.report.faults else ():
                self.report.faults.append(f"There is no column {self.options.mapping[name]}.")
        if not self.report.faults and all(case.status == "crashed" for case in cases):
            self.report.faults.append("No row has results: neither scalars nor a `file`.")
        self.report.refuse_if_faulty()
        cases = self._per_sector(cases, [*files.values()])
        if self.options.append:
            return self._appended(cases, [*files.values()])
        first = next((entry for entry in self.entries if entry.file), None)
        axisymmetric = bool(first and self.request(first).is_axisymmetric)
        description = describing.describe(
            self.options, self.like, cases, [*files.values()], axisymmetric, self.report
        )
        if self.like and (absent := [n for n in self.like.outputs if n not in description.outputs]):
            self.report.notes.append(f"Not found, and so left out: {', '.join(absent)}.")
        return description, cases

    def publish(self, description: Description, cases: list[Case]) -> Study:
        options = self.options
        if options.append:
            assert self.other
            self.other.add_cases(cases, description if description != self.like else None)
            return self.workspace.study(options.name)
        write_description(self.draft, description)
        write_cases(self.draft, description, cases)
        parent = self.other if options.attach else None
        self.workspace.publish(self.draft, options.name, options.replace, parent)
        if parent:
            return self.workspace.study(parent.name).attached[options.name]
        return self.workspace.study(options.name)

    def _check_destination(self) -> None:
        options = self.options
        if not options.name:
            raise ExplorerError("Give the study a name with --name.")
        if not options.append:
            parent = self.other if options.attach else None
            self.workspace.check_free(options.name, options.replace, parent)
        elif self.like and options.source not in ("unstated", self.like.source):
            raise ExplorerError(
                f"The source of {options.name} is {self.like.source}, and sources are never mixed. "
                f"To compare its models with these {options.source} cases, use --attach."
            )

    def _convert(self, todo: list[Entry], progress: Progress) -> dict[str, Converted]:
        """By case. The first goes alone, so that others can take over its triangles."""
        done: dict[str, Converted] = {}
        failed: dict[str, list[str]] = defaultdict(list)
        template = next((case.solution_file for case in self.earlier if case.solution_file), None)

        def attempt(entry: Entry) -> Converted | str:
            try:
                return isolation.convert(self.request(entry, template))
            except ExplorerError as error:
                return str(error).removeprefix(f"Cannot read {entry.file}: ")

        with _threads(self.options.workers) as pool:
            for batch in (todo[:1], todo[1:]):
                for entry, outcome in zip(batch, pool(attempt, batch), strict=True):
                    if isinstance(outcome, str):
                        failed[outcome].append(f"{entry.shown} (line {entry.line})")
                    else:
                        done[entry.case.name] = outcome
                        template = template or self.request(entry).target
                    count = len(done) + sum(map(len, failed.values()))
                    progress(count / len(todo), f"Read {count} of {len(todo)}: {entry.shown}")
        self.report.faults += [f"{', '.join(files)}: {cause}" for cause, files in failed.items()]
        return done

    def _compare(self, files: dict[str, Converted]) -> None:
        """Report what most files hold, and refuse those that differ."""

        def content(file: Converted) -> frozenset[str]:
            units = {f"coordinates in {file.length_unit or 'no unit'}"}
            return frozenset(
                {f"{'mean ' * m.averaged}{m.name} {m.unit}".strip() for m in file.matches} | units
            )

        if not files:
            return
        usual = Counter(map(content, files.values())).most_common(1)[0][0]
        mesh, alike = Counter(file.topology for file in files.values()).most_common(1)[0]
        model = next(name for name, file in files.items() if file.topology == mesh)
        for entry in (entry for entry in self.entries if entry.case.name in files):
            file, where = files[entry.case.name], f"{entry.shown} (line {entry.line})"
            if content(file) != usual:
                has, others = (
                    ", ".join(sorted(names)) or "nothing"
                    for names in (content(file) - usual, usual - content(file))
                )
                self.report.faults.append(f"{where}: it has {has} where others have {others}.")
            elif file.topology != mesh and alike > 1 and self._is_start_of(entry.case.name, model):
                self.report.faults.append(
                    f"{where}: it has only the first points of the others' mesh. Is it cut short?"
                )
        self.report.matches += next(f for f in files.values() if content(f) == usual).matches
        self.report.notes += dict.fromkeys(note for file in files.values() for note in file.notes)

    def _is_start_of(self, name: str, other: str) -> bool:
        part, whole = (
            Solution.read(self.draft / "cases" / f"{n}.npz").points for n in (name, other)
        )
        return len(part) < len(whole) and np.array_equal(part, whole[: len(part)])

    def _per_sector(self, cases: list[Case], files: list[Converted]) -> list[Case]:
        """A wall heat from the table, as that of the sector that the paper uses."""
        sector = self.options.sector
        if "q_wall" not in self.table.scalars:
            if sector:
                raise ExplorerError("--sector rescales a column q_wall, and the table has none.")
            return cases
        if sector:
            self.report.notes.append(f"q_wall is rescaled from {sector:g}° to {SECTOR:g}°.")
            scaled = [c.scalars.get("q_wall", 0) * SECTOR / sector for c in cases]
            return [
                replace(case, scalars=case.scalars | {"q_wall": heat}) if case.scalars else case
                for case, heat in zip(cases, scaled, strict=True)
            ]
        if self.other and "q_wall" in self.other.description.scalars:
            ours, theirs = (
                np.median([abs(c.scalars["q_wall"]) for c in group if c.scalars])
                for group in (cases, self.other.stored())
            )
            spanned = next((file.sector for file in files if file.sector), SECTOR)
            if spanned / SECTOR > 2 < ours / theirs or spanned / SECTOR < 0.5 > ours / theirs:
                raise ExplorerError(
                    f"q_wall is {ours / theirs:.2g} times that of {self.other.name}, which is per "
                    f"{SECTOR:g}°, and the meshes span {spanned:.3g}°. Say what angle the column "
                    f"covers: --sector {spanned:.3g}, or --sector {SECTOR:g}."
                )
            self.report.notes.append(f"q_wall is taken as per {SECTOR:g}°; --sector rescales it.")
        return cases

    def _appended(
        self, cases: list[Case], files: list[Converted]
    ) -> tuple[Description, list[Case]]:
        assert self.like
        found = {match.name for match in self.report.matches}
        if missing := [name for name in self.like.outputs if name not in found]:
            self.report.faults.append(
                f"The cases lack {', '.join(missing)}, which every case of the study has."
            )
        designs = [case.design for case in cases]
        known = {
            c.digest: c.name
            for c in self.earlier
            if c.scalars or c.solution_file
            if c.design in designs
        }
        self.report.faults += [
            f"Line {entry.line} is already in the study, as {known[case.digest]}."
            for entry, case in zip(self.entries, cases, strict=True)
            if case.digest in known
        ]
        self.report.refuse_if_faulty()
        if solver_settings(self.earlier):
            cases = [
                replace(case, settings=f"imported {self.options.solver}".strip()) for case in cases
            ]
            self.report.notes.append(
                "The study's own cases were simulated here, and solver settings never mix "
                "unnoticed: these count once you choose Keep for them on the Data page."
            )
        first = next((case for case in self.earlier if case.solution_file), None)
        same = {file.topology for file in files} <= {first.solution().topology if first else ""}
        return describing.widened(self.like, cases, files, same), cases


@contextmanager
def _threads(count: int) -> Iterator[Callable[..., Iterator[Converted | str]]]:
    pool = ThreadPoolExecutor(count)
    try:
        yield pool.map
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def scratch(workspace: Workspace) -> Iterator[Path]:
    folder = workspace.scratch()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
