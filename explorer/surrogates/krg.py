"""SMT's kriging with a squared-exponential kernel, kept as tensors so that nothing is pickled."""

import warnings
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor

from explorer.errors import ExplorerError
from explorer.study.arrays import Array
from explorer.surrogates.contract import Estimate
from explorer.surrogates.zscores import ZScores

Trend = Literal["constant", "linear"]
_CHUNK = 1000  # designs at a time: SMT holds all their differences from the training designs


class Krg:
    """Columns of values share one kernel, as in equation 6 of the hydrogen paper.

    Only the search for the kernel is slow. Its result is stored with the training values, and
    SMT conditions on them again when the model is first used.
    """

    def __init__(self, trend: Trend, tensors: dict[str, Tensor]) -> None:
        self.trend, self.tensors = trend, tensors
        self._stored = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        self._scale = ZScores.stored(tensors["scale"])
        self._varying = self._scale.std[0] > 0
        self._inputs = np.ptp(self._stored["x"], axis=0) > 0

    @classmethod
    def fit(cls, x: Array, y: Array, trend: Trend, noise: bool, seed: int, starts: int) -> Self:
        """x (designs, inputs), y (designs, columns). Repeats of a design are averaged."""
        scale = ZScores.of(y)
        x, design, repeats = np.unique(x, axis=0, return_inverse=True, return_counts=True)
        means = np.zeros((len(x), y.shape[1]))
        np.add.at(means, design, (y - scale.mean) / np.where(scale.std > 0, scale.std, 1))
        arrays = {"x": x, "y": means / repeats[:, None], "scale": np.array(scale)}
        found = cls(trend, {name: torch.as_tensor(values) for name, values in arrays.items()})
        if not found._varying.any():
            return found
        terms = np.c_[np.ones(len(x)), x[:, found._inputs]]
        if trend == "linear" and min(len(x) - 1, np.linalg.matrix_rank(terms)) < terms.shape[1]:
            raise ExplorerError(
                f"A fold's {len(x)} designs cannot fix kriging's linear trend: they are too few, "
                "or two inputs vary together. Give more folds, or use pod-gp."
            )
        model = found._train(hyper_opt="Cobyla", eval_noise=noise, seed=seed, n_start=starts)
        kernel = {"theta": model.optimal_theta, "noise": np.ravel(model.optimal_noise)}
        return cls(trend, found.tensors | {name: torch.tensor(v) for name, v in kernel.items()})

    def _train(self, **options: Any) -> Any:
        from smt.surrogate_models import KRG

        # Wider than SMT's own bounds only by rounding, so that a stored θ is never outside them.
        slack = 2 if options["hyper_opt"] == "NoOp" else 1
        model = KRG(  # type: ignore[no-untyped-call]
            poly=self.trend,
            corr="squar_exp",
            theta_bounds=[1e-6 / slack, 20 * slack],
            nugget=1e-12,
            print_global=False,
            **options,
        )
        with warnings.catch_warnings(action="ignore"):  # of each θ that it tries and rejects
            model.set_training_values(
                self._stored["x"][:, self._inputs], self._stored["y"][:, self._varying]
            )
            model.train()
        return model

    @cached_property
    def _model(self) -> Any:
        theta, noise = (self._stored[name].tolist() for name in ("theta", "noise"))
        return self._train(hyper_opt="NoOp", theta0=theta, noise0=noise, n_start=1)

    @property
    def parameters(self) -> int:
        """The kernel's, and for each column its trend and a weight a design."""
        designs, inputs = self._stored["x"].shape
        trend = 1 + inputs * (self.trend == "linear")
        return int(inputs + 1 + self._varying.sum() * (designs + trend))

    def mean(self, x: Array) -> Array:
        """(designs, columns)"""
        values: Array = self._scale.mean + self._scale.std * self._ask("predict_values", x)
        return values

    def estimate(self, x: Array) -> Estimate:
        variance = self._ask("predict_variances", x)
        if self._varying.any():  # of a new run, so with the noise
            variance += self._model.optimal_par["sigma2"] * (self._stored["noise"] + 1e-12)
        return Estimate(self.mean(x), self._scale.std * np.sqrt(variance))

    def _ask(self, question: str, x: Array) -> Array:
        found = np.zeros((len(x), len(self._varying)))
        for first in range(0, len(x), _CHUNK) if self._varying.any() else ():
            rows = slice(first, first + _CHUNK)
            found[rows, self._varying] = getattr(self._model, question)(x[rows, self._inputs])
        return found
