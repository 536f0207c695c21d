"""A trained model: a predictor with the record of what it saw and how well it did."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict

from explorer.study.description import Description
from explorer.study.files import FORMAT
from explorer.study.store import Study
from explorer.surrogates.contract import Surrogate
from explorer.surrogates.metrics import Scale
from explorer.surrogates.pod_gp import PodGp
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.scoring import Scores

KINDS: dict[str, type[Surrogate]] = {"pod-gp": PodGp}
DEFAULT_KIND = "pod-gp"


class SeenCase(BaseModel):
    digest: str
    fold: int


class Card(BaseModel):
    """The content of `model.json`."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    kind: str
    created: datetime
    seed: int
    settings: dict[str, object]
    device: str
    seconds: float
    weights_sha256: str
    description: Description  # as it was in training
    calibration: dict[str, float]
    fold_calibration: list[dict[str, float]]  # for each fold, from the other folds
    scales: dict[str, Scale]
    cases: dict[str, SeenCase]
    cross_validation: Scores

    def typical_band(self, name: str) -> float:
        """The mean half-width of an output's band in cross-validation, in its own unit."""
        return (self.cross_validation.outputs[name].band or 0) / 100 * abs(self.scales[name].mean)

    def is_current(self, study: Study) -> bool:
        """Whether the study's training cases are still the ones that the model saw."""
        now = {case.name: case.digest for case in study.usable("train")}
        return now == {name: seen.digest for name, seen in self.cases.items()}


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Predictor):
    name: str
    card: Card

    @property
    def fingerprint(self) -> list[object]:
        """The model's content, for cache keys."""
        return [self.card.weights_sha256, self.card.calibration, self.card.scales]
