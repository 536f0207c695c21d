"""The injector paper's normalisation (equations 10 and 14), from training cases alone."""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from explorer.study.arrays import Array
from explorer.surrogates.device import device


class ZScores(NamedTuple):
    mean: Array
    std: Array  # 0 for a constant, whose z-scores are 0 and come back as that constant

    @classmethod
    def of(cls, values: Array, axis: int | tuple[int, ...] = 0) -> Self:
        """NaN is left out."""
        low, high = (f(values, axis, keepdims=True) for f in (np.nanmin, np.nanmax))
        mean, std = (f(values, axis, float, keepdims=True) for f in (np.nanmean, np.nanstd))
        return cls(np.where(low == high, low, mean), np.where(low == high, 0, std))

    @classmethod
    def stored(cls, tensor: Tensor) -> Self:
        return cls(*tensor.cpu().numpy())

    @property
    def tensor(self) -> Tensor:
        return torch.as_tensor(np.array(self))

    def apply(self, values: Array) -> Tensor:
        """On the device, as float32; NaN becomes 0."""
        scores = np.nan_to_num((values - self.mean) / np.where(self.std > 0, self.std, np.inf))
        return torch.as_tensor(scores, dtype=torch.float32, device=device())

    def undo(self, scores: Tensor) -> Array:
        values: Array = self.mean + self.std * scores.cpu().numpy()
        return values

    def normalised_error(self, scores: Tensor, truth: Array) -> float:
        """E_n in per cent; its mean, if there are several columns. NaN is left out."""
        sizes = np.where(self.mean != 0, np.abs(self.mean), np.where(self.std > 0, self.std, 1))
        return float(100 * np.nanmean(np.abs(self.undo(scores) - truth) / sizes))
