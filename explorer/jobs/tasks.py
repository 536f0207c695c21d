"""What a job can do. A task computes, and returns the quick step that publishes its result."""

from collections.abc import Callable
from pathlib import Path

from explorer.errors import ExplorerError
from explorer.study.progress import Progress
from explorer.study.workspace import Workspace

Publish = Callable[[], str]  # returns the name of what was made


def _train(root: Path, name: str, progress: Progress, kind: str, seed: int) -> Publish:
    from explorer.surrogates.storage import Shelf
    from explorer.surrogates.training import train

    workspace = Workspace(root)
    study = workspace.study(name)
    model = train(study, kind, seed, progress)
    return lambda: Shelf(workspace, study).publish(model).name


def _simulate(root: Path, name: str, progress: Progress, design: dict[str, float]) -> Publish:
    from explorer.cfd.designs import listed
    from explorer.cfd.simulate import simulate

    study = Workspace(root).study(name)
    requests = listed(study.description, [design], "check")
    (case,) = simulate(study, requests, retry=True, progress=progress)
    if case.status == "crashed":
        raise ExplorerError(f"{case.name} crashed: {case.reason}. Its log is on the Data page.")
    return lambda: case.name


TASKS: dict[str, Callable[..., Publish]] = {"train": _train, "simulate": _simulate}
