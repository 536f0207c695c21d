"""A trained model: a predictor with the record of what it saw and how well it did."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from explorer.study.description import Description
from explorer.study.files import FORMAT
from explorer.study.store import Study
from explorer.surrogates.contract import Curve
from explorer.surrogates.kinds import kind_named
from explorer.surrogates.metrics import Scale, Score
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.scoring import Scores


class SeenCase(BaseModel):
    digest: str
    fold: int  # in which it was left out; −1 if in none


class Card(BaseModel):
    """The content of `model.json`."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    kind: str
    created: datetime
    seed: int
    settings: dict[str, Any]
    facts: dict[str, Any]
    parameters: int
    device: str
    seconds: float  # of one fit
    weights_sha256: str
    description: Description  # as it was in training
    calibration: dict[str, float]  # for each output that the model covers
    fold_calibration: list[dict[str, float]]  # for each fold, from the other folds
    scales: dict[str, Scale]
    cases: dict[str, SeenCase]
    cross_validation: Scores
    reconstruction: dict[str, float]  # an autoencoder's E_n on its training cases
    curves: dict[str, Curve]  # of each network, in the first fold
    learning_curve: dict[int, dict[str, float | None]]  # each output's error, by number of cases

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        settings = kind_named(self.kind).settings_type.of(self.settings)
        outputs = {*settings.outputs(self.description)}
        parts = self.calibration, self.scales, self.cross_validation.outputs
        if not outputs or any(part.keys() != outputs for part in parts):
            raise ValueError(f"its scores are not of the outputs that this {self.kind} covers")
        if any(seen.fold >= self.folds for seen in self.cases.values()):
            raise ValueError(f"a case lies in none of its {self.folds} folds")
        return self

    @property
    def folds(self) -> int:
        return len(self.fold_calibration)

    @cached_property
    def fitted(self) -> list[str]:
        """The cases that shaped the weights. A model of one fold is that fold's fit."""
        return [name for name, seen in self.cases.items() if self.folds > 1 or seen.fold]

    @property
    def digests(self) -> dict[str, str]:
        return {name: seen.digest for name, seen in self.cases.items()}

    def is_current(self, study: Study) -> bool:
        """Whether the study's training cases are still the ones that the model saw."""
        return not study.changes(self.digests)


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Predictor):
    name: str
    card: Card

    @property
    def fingerprint(self) -> list[object]:
        """The model's own content, for cache keys."""
        return [self.card.weights_sha256, self.card.calibration, self.card.scales]

    @property
    def names(self) -> list[str]:
        """Its own, and that of the model that completes it."""
        return [self.name, *([self.rest.name] if self.rest else [])]

    def scale(self, output: str) -> Scale:
        return self.giver(output).card.scales[output]

    def cross_validated(self, output: str) -> Score:
        return self.giver(output).card.cross_validation.outputs[output]

    def typical_band(self, output: str) -> float:
        """The mean half-width of an output's band in cross-validation, in its own unit."""
        return (self.cross_validated(output).band or 0) / 100 * abs(self.scale(output).mean)
