"""The jobs that the Data page starts on an upload."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from explorer.errors import ExplorerError
from explorer.jobs.queue import Queue
from explorer.study.case import census
from explorer.study.progress import Progress
from explorer.study.store import Study
from explorer.study.workspace import Workspace

_READING = 0.6  # share of the progress bar; training takes the rest


def _take_in(
    root: Path, progress: Progress, upload: str, table: str, options: dict[str, Any]
) -> Study:
    from explorer.readers.intake import prepared
    from explorer.readers.options import Options
    from explorer.readers.uploads import Upload

    workspace = Workspace(root)
    files = Upload(workspace, upload)
    with (
        files.named_plainly(),
        prepared(
            workspace, files.table(table), Options.of(**options), files.root, progress
        ) as publish,
        Queue(root).lock,  # a cancel comes before the study appears, or after
    ):
        study, report = publish()
    for match in report.matches:
        print(f"{match.name} ({match.kind}) from {match.origin}  {match.conversion}")
    print(*report.notes, census(study.cases.values()), sep="\n")
    shutil.rmtree(files.folder)
    return study


def import_and_train(
    root: Path, name: str, progress: Progress, upload: str, table: str, options: dict[str, Any]
) -> Callable[[], str]:
    from explorer.jobs.tasks import TASKS

    study = _take_in(
        root, lambda done, text: progress(_READING * done, text), upload, table, options
    )
    if not table and (models := sorted((root / "models" / study.name).glob("pod-gp*/model.json"))):
        return lambda: models[-1].parent.name  # an exported study brings its own

    def training(done: float, text: str) -> None:
        progress(_READING + (1 - _READING) * done, text)

    try:
        return TASKS["train"](root, study.name, training, kind="pod-gp", seed=0)
    except ExplorerError as error:
        raise ExplorerError(f"The cases were imported, but training failed. {error}") from None


def attach(
    root: Path, name: str, progress: Progress, upload: str, table: str, options: dict[str, Any]
) -> Callable[[], str]:
    study = _take_in(root, progress, upload, table, options)
    first = next(case for case in study.cases.values() if case.status != "crashed")
    return lambda: f"{study.name}/{first.name}"
