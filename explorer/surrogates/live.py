"""What training and tuning show while they run."""

from typing import Any, NamedTuple

from pydantic import BaseModel

from explorer.surrogates.contract import Curve


class Trial(NamedTuple):
    number: int
    options: dict[str, Any]
    error: float | None  # cross-validated E_n in per cent; if pruned, as far as it got
    pruned: bool


class Live(BaseModel):
    curves: dict[str, Curve] = {}  # of the fit in progress
    trials: list[Trial] = []
    fixed: dict[str, Any] = {}  # the options that all trials share

    @property
    def best(self) -> Trial | None:
        whole = (trial for trial in self.trials if not trial.pruned)
        return min(whole, key=lambda trial: trial.error or 0, default=None)

    @property
    def best_options(self) -> dict[str, Any]:
        """What to train with."""
        return self.fixed | (self.best.options if self.best else {})
