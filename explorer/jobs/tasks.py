"""What a job can do. A task computes, and returns the quick step that publishes its result."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from pydantic import BaseModel

from explorer.jobs.importing import attach, import_and_train
from explorer.study.case import Case, Split, census
from explorer.study.progress import Progress
from explorer.study.workspace import Workspace

Publish = Callable[[], str]  # returns the name of what was made


class Reporter(Protocol):
    def __call__(self, fraction: float, message: str, /) -> None: ...

    def show(self, live: BaseModel, /) -> None:
        """Keep this for the page to draw."""


def _train(
    root: Path,
    name: str,
    progress: Reporter,
    kind: str,
    seed: int,
    options: dict[str, Any] | None = None,
) -> Publish:
    from explorer.surrogates.recipe import Recipe
    from explorer.surrogates.storage import Shelf
    from explorer.surrogates.workshop import prepare

    shelf = Shelf(Workspace(root), Workspace(root).study(name))
    publish = prepare(shelf, Recipe.of(shelf.study, kind, options, seed), progress, progress.show)
    return lambda: publish().name


def _tune(root: Path, name: str, progress: Reporter, trials: int, **request: Any) -> Publish:
    from explorer.surrogates.tuning import Search, tune

    search = Search.of(Workspace(root).study(name), **request)
    tune(root, search, trials, progress, progress.show)
    return lambda: search.name


def _simulate(root: Path, name: str, progress: Progress, design: dict[str, float]) -> Publish:
    (case,) = _compute(root, name, progress, [design], "check")
    return lambda: case.name


def _extend(root: Path, name: str, progress: Progress, designs: list[dict[str, float]]) -> Publish:
    cases = _compute(root, name, progress, designs, "train")
    return lambda: census(cases)


def _compute(
    root: Path, name: str, progress: Progress, designs: list[dict[str, float]], split: Split
) -> list[Case]:
    from explorer.cfd.designs import listed
    from explorer.cfd.simulate import check_none_crashed, simulate

    study = Workspace(root).study(name)
    requests = listed(study.description, designs, split)
    cases = simulate(study, requests, retry=True, workers=1, progress=progress)
    check_none_crashed(cases, "The Data page shows it too.")
    return cases


TASKS: dict[str, Callable[..., Publish]] = {
    "train": _train,
    "tune": _tune,
    "simulate": _simulate,
    "extend": _extend,
    "import": import_and_train,
    "attach": attach,
}
