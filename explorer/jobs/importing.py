"""The jobs that the Data page starts on an upload."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from explorer.errors import ExplorerError
from explorer.jobs.queue import Queue
from explorer.readers.intake import prepared
from explorer.readers.options import Options
from explorer.readers.uploads import Upload
from explorer.study.case import census
from explorer.study.progress import Progress
from explorer.study.store import Study
from explorer.study.workspace import Workspace

READING = 0.6  # share of the progress bar; training takes the rest


def import_and_train(
    root: Path, name: str, progress: Progress, **request: Any
) -> Callable[[], str]:
    from explorer.surrogates.kinds import DEFAULT_KIND
    from explorer.surrogates.recipe import Recipe
    from explorer.surrogates.storage import Shelf
    from explorer.surrogates.workshop import prepare

    def part(start: float, end: float) -> Progress:
        return lambda done, message: progress(start + (end - start) * done, message)

    study = _take_in(root, part(0, READING), **request)
    shelf = Shelf(Workspace(root), study)
    if current := shelf.up_to_date():
        return lambda: current.name  # an exported study brings its own
    try:
        publish = prepare(shelf, Recipe.of(study, DEFAULT_KIND), part(READING, 1))
    except ExplorerError as error:
        raise ExplorerError(f"The cases were imported, but training failed. {error}") from None
    return lambda: publish().name


def attach(root: Path, name: str, progress: Progress, **request: Any) -> Callable[[], str]:
    study = _take_in(root, progress, **request)
    first = next(case for case in study.cases.values() if case.status != "crashed")
    return lambda: f"{study.name}/{first.name}"


def _take_in(
    root: Path, progress: Progress, upload: str, table: str, options: dict[str, Any]
) -> Study:
    files = Upload(Workspace(root), upload)
    path, chosen = files.table(table), Options.of(**options)
    with (
        files.named_plainly(),
        prepared(files.workspace, path, chosen, files.root, progress) as publish,
        Queue(root).lock,  # a cancel comes before the study appears, or after
    ):
        study, report = publish()
    for match in report.matches:
        print(f"{match.name} ({match.kind}) from {match.origin}  {match.conversion}")
    print(*report.notes, census(study.cases.values()), sep="\n")
    shutil.rmtree(files.folder)
    return study
