"""The way in for whatever a user brings: a table, a folder, a zip of both, or an exported study."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from explorer.errors import ExplorerError
from explorer.readers import isolation
from explorer.readers.importing import Import
from explorer.readers.options import Options
from explorer.readers.report import Report
from explorer.study import archive
from explorer.study.case import Solution, census
from explorer.study.progress import Progress
from explorer.study.store import Study
from explorer.study.tables import WORKBOOKS
from explorer.study.workspace import Workspace

_TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS)
_MOST_OFFERED = 50


class Imported(NamedTuple):
    study: Study
    report: Report


class Preview(NamedTuple):
    report: Report
    caption: str
    solution: Solution | None = None
    length_unit: str = ""


def import_study(
    table: Path | str,
    *,
    workspace: Path | str | None = None,
    progress: Progress = lambda fraction, message: None,
    **options: Any,
) -> Imported:
    """Import a table of cases, a folder or zip that holds one, or an exported study.

    The options are those of the `import` command: `name`, `inputs`, `like`, `source`, `mapping`...
    """
    home, path, root = Workspace.at(workspace), Path(table).expanduser().absolute(), None
    chosen = Options.of(**options)
    with ExitStack() as stack:
        if path.suffix.lower() == ".zip":
            stack.enter_context(named_plainly(home))
            root = stack.enter_context(home.draft())
            archive.unpack(path, root)
            path = root
        with prepared(home, path, chosen, root, progress) as publish:
            return publish()


@contextmanager
def prepared(
    workspace: Workspace, path: Path, options: Options, root: Path | None, progress: Progress
) -> Iterator[Callable[[], Imported]]:
    """Read and check everything, and give the quick step that puts it in the workspace."""
    with workspace.draft() as draft:
        if path.is_dir() and (exported := archive.archived_name(path)):
            if options.like or options.append or options.attach:
                raise ExplorerError("An exported study opens as it is: give it only --name.")
            name = options.name or exported
            workspace.check_free(name, options.replace)
            archive.draft_of(path, draft)

            def open_it() -> Imported:
                workspace.publish(draft, name, options.replace)
                return Imported(workspace.study(name), Report())

            yield open_it
        else:
            job = Import(workspace, _table(path), options, draft, root)
            description, cases = job.prepare(progress)
            yield lambda: Imported(job.publish(description, cases), job.report)


def preview(workspace: Workspace, table: Path, options: Options, root: Path | None) -> Preview:
    """What an import would match, going by the table and by its first field file."""
    with workspace.draft() as draft:
        job = Import(workspace, table, options, draft, root)
        entry = next((entry for entry in job.entries if entry.file), None)
        found = Preview(job.report, census(entry.case for entry in job.entries))
        if entry is None:
            return found
        try:
            converted = isolation.convert(request := job.request(entry))
        except ExplorerError as error:
            job.report.faults.append(str(error))
            return found
        job.report.matches += converted.matches
        job.report.notes += converted.notes
        caption = f"{found.caption}. This is {entry.shown}."
        return Preview(job.report, caption, Solution.read(request.target), converted.length_unit)


def plainly(workspace: Workspace, message: str) -> str:
    """A message about unpacked or uploaded files, without the folders that they were put in."""
    folder = re.escape(str(workspace.root / "scratch")) + r"[/\\][\w-]+(?:[/\\]files\b(?![.-]))?"
    return re.sub(rf"{folder}([/\\])?", lambda found: "" if found[1] else "the upload", message)


@contextmanager
def named_plainly(workspace: Workspace) -> Iterator[None]:
    try:
        yield
    except (ExplorerError, OSError) as error:
        raise ExplorerError(plainly(workspace, str(error))) from None


def tables_in(folder: Path) -> list[Path]:
    """The files that could be the table of cases, the likeliest first."""
    paths = [p for p in folder.rglob("*") if p.suffix.lower() in _TABLES and p.name[0] not in ".~"]

    def unlikelihood(path: Path) -> tuple[bool, int, int]:
        return path.stem.lower() != "cases", len(path.parts), path.stat().st_size

    return sorted(filter(Path.is_file, paths), key=unlikelihood)[:_MOST_OFFERED]


def _table(path: Path) -> Path:
    if not path.is_dir():
        return path
    first, *others = tables_in(path) or [path]
    rivals = [p for p in others if len(p.parts) == len(first.parts)]
    if first.stem.lower() == "cases":
        rivals = [p for p in rivals if p.stem.lower() == "cases"]
    if first == path or rivals:
        raise ExplorerError("Name the table of cases itself, or call it cases.csv or cases.xlsx.")
    return first
