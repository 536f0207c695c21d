"""Bayesian search for a network's settings, scored by cross-validation on the training cases."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import optuna
from filelock import FileLock, Timeout
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState

from explorer.cfd.spread import spread
from explorer.errors import ExplorerError
from explorer.study.arrays import Indices
from explorer.study.progress import Progress
from explorer.study.store import Study
from explorer.surrogates.contract import Curve, Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.descent import Diverged
from explorer.surrogates.kinds import kind_named
from explorer.surrogates.live import Live, Trial
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.settings import Options
from explorer.surrogates.spaces import rounded, space

FOLDS = 3
MOST_TRIALS = 1000
_RANDOM_TRIALS = 5  # before the sampler's model of the error is used
_FULL_TRIALS = 3  # before any is pruned
_GRACE = 0.3  # of the first fold's epochs, before a trial can be pruned
_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED)


@dataclass(frozen=True)
class Search:
    """Options that the user gave are held fixed, and the rest of the space is searched."""

    recipe: Recipe
    options: dict[str, Any]

    @classmethod
    def of(cls, study: Study, kind: str, options: Options | None = None, seed: int = 0) -> Self:
        options = dict(options or {})
        recipe = Recipe.of(study, kind, {"folds": FOLDS} | options, seed)
        if recipe.kind.networks(recipe.description) > 1:
            if "fields" in options:
                raise ExplorerError(f"Each field has its own {kind}: tune one field at a time.")
            first = next(iter(recipe.description.fields))
            recipe = Recipe.of(study, kind, {"folds": FOLDS, "fields": first} | options, seed)
        search = cls(recipe, options)
        if not search.ranges:
            raise ExplorerError("Every setting that could be searched is fixed by an option.")
        return search

    @property
    def ranges(self) -> dict[str, optuna.distributions.BaseDistribution]:
        ranges = space(self.recipe).items()
        return {k: v for k, v in ranges if not {k, k.rpartition(".")[2]} & {*self.options}}

    @property
    def name(self) -> str:
        """The same request on the same cases resumes the same search."""
        recipe = self.recipe
        request = [recipe.settings, recipe.seed, [*self.ranges], [c.digest for c in recipe.cases]]
        return f"{recipe.kind_name}-{hashlib.sha256(repr(request).encode()).hexdigest()[:12]}"


@dataclass(frozen=True, eq=False)
class _Attempt:
    """One trial with all that it needs, so that it can run on another machine."""

    kind: str
    options: dict[str, Any]
    data: Dataset
    folds: Indices
    earlier: list[FrozenTrial]
    fitting: Fitting


def _attempt(task: _Attempt) -> tuple[float | None, dict[int, float], dict[str, Curve]]:
    """The error, or None if the trial was stopped; the error at each step; the last curves."""
    kind, finals, curves = kind_named(task.kind), list[float](), {}
    settings = kind.settings_type.of(task.options)
    # Optuna's pruner judges against a copy of the search so far, as no storage is shared.
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    pruner = optuna.pruners.MedianPruner(_FULL_TRIALS, int(_GRACE * settings.epochs))
    history = optuna.create_study(pruner=pruner)
    history.add_trials(task.earlier)
    trial, steps = history.ask(), {}

    def watch(network: str, curve: Curve) -> None:
        curves[network] = curve
        task.fitting.watch(network, curve)
        for epoch, error in zip(curve.epochs, curve.validation, strict=True):
            if (step := len(finals) * curve.planned + epoch) not in steps:
                steps[step] = float(np.mean([*finals, error]))
                trial.report(steps[step], step)
        if trial.should_prune():
            raise optuna.TrialPruned

    try:
        for out in (task.folds == fold for fold in range(task.folds.max() + 1)):
            fitting = replace(task.fitting, held_out=task.data.subset(out), watch=watch)
            kind.fit(task.data.subset(~out), settings, fitting)
            finals += [curve.validation[-1] for curve in curves.values()]
    except (optuna.TrialPruned, Diverged):
        return None, steps, curves
    return float(np.mean(finals)), steps, curves


@contextmanager
def _journal(folder: Path, search: Search) -> Iterator[optuna.Study]:
    folder.mkdir(parents=True, exist_ok=True)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with FileLock(folder / ".lock", timeout=0):
            storage = optuna.storages.JournalStorage(JournalFileBackend(str(folder / "trials.log")))
            journal = optuna.create_study(storage=storage, study_name="search", load_if_exists=True)
            # Another seed for each stretch, or a resumed search would draw its first trials again.
            journal.sampler = optuna.samplers.TPESampler(
                n_startup_trials=_RANDOM_TRIALS, seed=search.recipe.seed + len(journal.trials)
            )
            for trial in journal.get_trials(states=[TrialState.RUNNING]):
                journal.tell(trial.number, state=TrialState.FAIL)
                journal.enqueue_trial(trial.params)
            yield journal
    except Timeout:
        raise ExplorerError("This search is already running. Wait for it, or stop it.") from None


def tune(
    workspace: Path,
    search: Search,
    trials: int,
    progress: Progress = lambda fraction, message: None,
    show: Callable[[Live], None] = lambda live: None,
    workers: int = 1,
    scheduler: str | None = None,
) -> Live:
    """Go on until the search has `trials` finished trials, `workers` at a time."""
    if not 1 <= trials <= MOST_TRIALS:
        raise ExplorerError(f"The number of trials must be 1 to {MOST_TRIALS}, not {trials}.")
    recipe, folder = search.recipe, workspace / "searches" / search.recipe.study.name / search.name
    base = {"fields": [*recipe.description.fields]} | search.options
    progress(0.0, f"Reading {len(recipe.cases)} training cases")
    data = recipe.read()
    with _journal(folder, search) as journal:

        def live(curves: dict[str, Curve]) -> Live:
            history = [
                Trial(n, rounded(t.params), t.value, t.state == TrialState.PRUNED)
                for n, t in enumerate(journal.get_trials(False, _FINISHED), 1)
            ]
            kept = {k: v for k, v in search.options.items() if k != "folds"}
            return Live(curves=curves, trials=history, fixed=kept)

        def watch(network: str, curve: Curve) -> None:
            show(found := live({network: curve}))
            stage = f"Trial {len(found.trials) + 1} of {trials}, {network}"
            progress(len(found.trials) / trials, f"{stage}: epoch {curve.epochs[-1]}")

        here = Fitting(recipe.seed, watch=watch, checkpoints=folder / "checkpoints")
        fitting = Fitting(recipe.seed) if scheduler else here  # which no other machine can reach
        found = live({})
        while (left := trials - len(found.trials)) > 0:
            earlier, tasks = journal.get_trials(states=_FINISHED), {}
            for _ in range(max(1, min(left, workers))):
                trial = journal.ask(search.ranges)
                options = base | rounded(trial.params)
                task = _Attempt(recipe.kind_name, options, data, recipe.folds, earlier, fitting)
                tasks[task] = trial
            with closing(spread(_attempt, tasks, workers=workers, scheduler=scheduler)) as results:
                for task, (error, steps, curves) in results:
                    trial = tasks[task]
                    for step, value in steps.items():
                        trial.report(value, step)
                    journal.tell(trial, error, TrialState.PRUNED if error is None else None)
                    show(found := live(curves))
                    verdict = "pruned" if error is None else f"E_n {error:.3g} %"
                    progress(len(found.trials) / trials, f"Trial {len(found.trials)}: {verdict}")
            shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    if found.best is None:
        raise ExplorerError("Every trial diverged. Fix a lower learning_rate, and tune again.")
    show(found)
    return found
