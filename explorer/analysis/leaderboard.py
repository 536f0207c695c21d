"""Every model of a study on the same cases, with the nearest run as the floor."""

import statistics
import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from explorer.analysis.answers import as_design
from explorer.errors import ExplorerError
from explorer.study.arrays import Array
from explorer.study.cache import cached
from explorer.study.case import Case
from explorer.study.sampling import Grid, filled
from explorer.study.store import Study
from explorer.surrogates import validation
from explorer.surrogates.contract import Estimate
from explorer.surrogates.folds import assign_folds
from explorer.surrogates.metrics import Comparison, Scale
from explorer.surrogates.model import Model
from explorer.surrogates.scoring import Scores, truths
from explorer.surrogates.storage import Shelf

NEAREST = "nearest run"


@dataclass(frozen=True)
class Entry:
    name: str
    cross_validation: Scores
    test: Scores | None  # None without test cases, or if the model has seen one
    model: Model | None = None  # the nearest run has none


def entries(shelf: Shelf) -> list[Entry]:
    """The models that predict what the study now describes, then the nearest run."""
    study, found = shelf.study, []
    tests = study.usable("test")
    for name, card in shelf.cards().items():
        if card.description.essentials == study.description.essentials:
            model = shelf.own(name)
            is_fair = tests and not any(case.name in card.cases for case in tests)
            test = validation.evaluate(shelf.workspace, model, tests) if is_fair else None
            found.append(Entry(name, card.cross_validation, test, model))
    key = [NEAREST, repr(study.description.essentials)]
    key += [f"{c.split} {c.name} {c.digest}" for c in study.usable("train", "test")]
    content = cached(
        shelf.workspace.root / "cache",
        key,
        lambda: b"\n".join(scores.model_dump_json().encode() for scores in nearest_run(study)),
    )
    folds, test = map(Scores.model_validate_json, content.splitlines())
    return [*found, Entry(NEAREST, folds, test if tests else None)]


def nearest_run(study: Study) -> tuple[Scores, Scores]:
    """Answer with the closest training case: in cross-validation, and on the test cases.

    Where that case is solid, it gives its nearest fluid value.
    """
    description, train = study.description, study.usable("train")
    x = description.unit_cube(study.designs(train))
    folds = assign_folds(x, seed=0)
    if not folds.any():
        raise ExplorerError(f"The study {study.name} has too few training designs to compare.")
    truth = cache(lambda name: truths(description, study.cases[name]))
    scales = {n: Scale.of([truth(case.name)[n] for case in train]) for n in description.outputs}

    def answer(case: Case, run: Case, name: str) -> Array:
        values = truth(run.name)[name]
        if name in description.profiles:
            return np.interp(case.solution().profiles[name][0], *run.solution().profiles[name])
        return filled(values) if name in description.fields else values

    def scores(cases: Sequence[Case], own_folds: Sequence[int]) -> Scores:
        found = {}
        for case, fold in zip(cases, own_folds, strict=True):
            offsets = x - description.unit_cube(description.row(case.design))
            run = train[np.where(folds == fold, np.inf, np.linalg.norm(offsets, axis=1)).argmin()]
            found[case.name] = {
                name: Comparison.where_fluid(wanted, Estimate(answer(case, run, name), 0 * wanted))
                for name, wanted in truth(case.name).items()
            }
        return Scores.of(description, found, scales)

    tests = study.usable("test")
    return scores(train, folds.tolist()), scores(tests, [-1] * len(tests))


def prediction_seconds(model: Model, names: Sequence[str]) -> float:
    """For one design on this machine: these scalars, or these fields on the 128×256 grid."""
    description = model.description
    # Another design each time, as a model may keep its last answer.
    low, high = description.ranges
    rows = iter(np.linspace(low, high, 8)[1:-1])

    def predict() -> object:
        row = next(rows)
        if names[0] in description.scalars:
            return model.scalars(row[None], names)
        flow = model.flow(as_design(description, row), names)
        return [flow.on(name, Grid.over(description.extent)) for name in names]

    return statistics.median(timeit.repeat(predict, number=1, repeat=6)[1:])
