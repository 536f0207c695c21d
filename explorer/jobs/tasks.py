"""What a job can do. A task computes, and returns the quick step that publishes its result."""

from collections.abc import Callable
from pathlib import Path

from explorer.study.workspace import Workspace
from explorer.surrogates.storage import Shelf
from explorer.surrogates.training import Progress, train

Publish = Callable[[], str]  # returns the name of what was made


def _train(root: Path, name: str, progress: Progress, kind: str, seed: int) -> Publish:
    workspace = Workspace(root)
    study = workspace.study(name)
    model = train(study, kind, seed, progress)
    return lambda: Shelf(workspace, study).publish(model).name


TASKS: dict[str, Callable[..., Publish]] = {"train": _train}
