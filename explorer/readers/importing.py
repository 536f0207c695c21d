"""An import: a table and its field files become a study, or join one. All of it, or nothing."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from explorer.errors import ExplorerError
from explorer.readers import agreement, describing, isolation
from explorer.readers.case_table import ROLES, CaseTable
from explorer.readers.options import Options
from explorer.readers.report import Converted, Report
from explorer.readers.roster import Entry, entries
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.limits import MOST_CASES, check_count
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
        count = len(self.earlier) + len(self.table.rows)
        check_count(count, MOST_CASES, "cases, with the study's own,")
        ranges = describing.fixed_ranges(self.like, self.options)
        return entries(self.table, self.path.parent, self.root, ranges, self.earlier)

    @property
    def _arrays(self) -> dict[str, str]:
        """The part of the mapping that is not about the table's columns."""
        columns = {*self.table.inputs, *self.table.scalars, *ROLES}
        return {name: text for name, text in self.options.mapping.items() if name not in columns}

    def request(self, entry: Entry, template: Path | None = None) -> isolation.Request:
        assert entry.file
        (folder := self.draft / "cases").mkdir(exist_ok=True)
        return isolation.Request(
            entry.file,
            folder / f"{entry.case.name}.npz",
            entry.case.design,
            self.options.model_copy(update={"mapping": self._arrays}),
            self.like,
            tuple(self.table.scalars),
            entry.mesh or (self.path.parent / self.options.mesh if self.options.mesh else None),
            self.root,
            template,
        )

    def prepare(self, progress: Progress) -> tuple[Description, list[Case]]:
        self._check_destination()
        read = self._convert([entry for entry in self.entries if entry.file], progress)
        files, folder = [file for _, file in read], self.draft / "cases"
        derived = {entry.line: file.scalars for entry, file in read}
        cases = [
            replace(e.case, scalars=e.case.scalars | derived.get(e.line, {}), folder=folder)
            for e in self.entries
        ]
        if read:
            agreement.compare(read, folder, self.report)
        elif not self.report.faults:
            self.report.faults += [f"There is no column {c}." for c in self._arrays.values()]
        if self.other and not self.report.faults:
            agreement.check_magnitudes(cases, self.other, self.report)
        if not self.report.faults and all(case.status == "crashed" for case in cases):
            self.report.faults.append("No row has results: neither scalars nor a `file`.")
        self.report.refuse_if_faulty()
        if "q_wall" in self.table.scalars:
            cases = agreement.per_sector(cases, self.options.sector, files, self.other, self.report)
        elif self.options.sector:
            self.report.notes.append("--sector rescales a column q_wall, and the table has none.")
        if self.options.append:
            return self._appended(cases, files)
        first = next((entry for entry in self.entries if entry.file), None)
        axisymmetric = bool(first and self.request(first).is_axisymmetric)
        description = describing.describe(
            self.options, self.like, cases, files, axisymmetric, self.report
        )
        designs = {
            tuple(c.design.values()) for c in cases if (c.split, c.status) == ("train", "ok")
        }
        if len(designs) < (needed := len(description.inputs) + 2) and not self.options.attach:
            self.report.notes.append(
                f"Training needs {needed} different designs, and there are {len(designs)}. "
                "Add more with --append, or use --attach to compare a study's models with them."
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

    def _convert(self, todo: list[Entry], progress: Progress) -> list[tuple[Entry, Converted]]:
        """The first goes alone, so that others can take over its triangles."""
        done: list[tuple[Entry, Converted]] = []
        failed: dict[str, list[str]] = defaultdict(list)
        template = next((case.solution_file for case in self.earlier if case.solution_file), None)

        def attempt(entry: Entry) -> Converted | str:
            try:
                return isolation.convert(self.request(entry, template))
            except ExplorerError as error:
                return str(error).removeprefix(f"Cannot read {entry.file}: ")

        pool = ThreadPoolExecutor(self.options.workers)
        try:
            for batch in (todo[:1], todo[1:]):
                for entry, outcome in zip(batch, pool.map(attempt, batch), strict=True):
                    if isinstance(outcome, str):
                        failed[outcome].append(str(entry))
                    else:
                        done.append((entry, outcome))
                        template = template or self.request(entry).target
                    count = len(done) + sum(map(len, failed.values()))
                    progress(count / len(todo), f"Read {count} of {len(todo)}: {entry.shown}")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        self.report.faults += [f"{', '.join(files)}: {cause}" for cause, files in failed.items()]
        return done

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
