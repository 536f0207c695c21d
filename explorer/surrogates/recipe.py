"""A checked request to train: a study, a kind, its settings and a seed."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from explorer.errors import ExplorerError
from explorer.study.arrays import Indices
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.store import Study
from explorer.surrogates.contract import Curve, Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import Stopwatch
from explorer.surrogates.folds import assign_folds
from explorer.surrogates.kinds import Kind, kind_named
from explorer.surrogates.settings import Options, Settings

_LEAVE_ONE_OUT = 30  # designs, up to which a study without test cases is scored that way
_TIMED_CASES = 8


class _Timed(Exception):
    pass


@dataclass(frozen=True)
class Recipe:
    study: Study
    kind_name: str
    settings: Settings
    seed: int

    @classmethod
    def of(cls, study: Study, kind: str, options: Options | None = None, seed: int = 0) -> Self:
        chosen, options = kind_named(kind), options or {}
        recipe = cls(study, kind, chosen.settings_type.of(options), seed)
        if seed < 0:
            raise ExplorerError(f"The seed must not be negative, but it is {seed}.")
        if not recipe.description.outputs:
            raise ExplorerError(f"{study.name} has no output that {kind} covers: {chosen.label}.")
        distinct = len(np.unique(study.designs(recipe.cases), axis=0))
        if distinct < (needed := len(study.description.inputs) + chosen.spare_designs):
            raise ExplorerError(
                f"Training {kind} needs at least {needed} different designs, "
                f"{chosen.spare_designs} more than the study has inputs, but {study.name} has "
                f"{distinct} usable training designs."
            )
        is_small = distinct <= _LEAVE_ONE_OUT and not study.usable("test")
        if is_small and not chosen.is_network and "folds" not in options:
            return replace(recipe, settings=chosen.settings_type.of({**options, "folds": distinct}))
        return recipe

    @property
    def kind(self) -> Kind:
        return kind_named(self.kind_name)

    @cached_property
    def description(self) -> Description:
        """With only the outputs that the model will cover."""
        return self.study.description.only(self.settings.outputs(self.study.description))

    @cached_property
    def cases(self) -> list[Case]:
        """The usable training cases. No other case is ever read."""
        return self.study.usable("train")

    @cached_property
    def folds(self) -> Indices:
        return assign_folds(self.study.designs(self.cases), self.seed, self.settings.folds)

    @property
    def fold_count(self) -> int:
        return int(self.folds.max()) + 1

    @property
    def fits(self) -> int:
        """One a fold, and one on every case unless there is just one fold."""
        return self.fold_count + (self.fold_count > 1)

    def read(self, most: int | None = None) -> Dataset:
        return Dataset.of(self.description, self.cases[:most], self.settings.grid(self.description))

    @property
    def effort(self) -> int:
        """In fits. A learning curve's smaller fits come to about three whole ones a fold."""
        return self.fits + 3 * self.fold_count * self.settings.learning_curve

    def trial(self) -> float:
        """Estimate the seconds of one fit, or of one epoch for a network, in a second or two."""
        first = self.description.only([*self.description.outputs][:1])
        if not self.kind.is_network:
            data, watch = Dataset.of(first, self.cases), Stopwatch()
            self.kind.fit(data, self.settings, Fitting())
            return watch.seconds * len(self.description.outputs)
        # The first epochs pay for setting up, so the third is timed.
        settings, times = self.settings.model_copy(update={"epochs": 3}), []

        def watch_epoch(network: str, curve: Curve) -> None:
            times.append(curve.seconds)
            if len(times) == 3:
                raise _Timed

        data = self.read(max(_TIMED_CASES, 2 * (self.settings.model_dump()["batch"] or 0)))
        with suppress(_Timed):
            self.kind.fit(data, settings, Fitting(watch=watch_epoch))
        networks = self.kind.networks(self.description)
        return (times[2] - times[1]) * networks * len(self.cases) / len(data.designs)
