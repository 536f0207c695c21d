"""Errors against the solver's own results, in per cent.

E_r and E_n are equations 11, 16 and 17 of Zapata Usandivaras et al. (2022); AARD and RRMSE
are equations 7 and 8 of Zhang et al. (2025).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from explorer.study.arrays import Array
from explorer.study.sampling import filled
from explorer.surrogates.contract import Z_95, Estimate

LEVEL = 0.95
NEAR_ZERO = 0.01  # of the output's mean magnitude in training: below it, no relative error


class Scale(NamedTuple):
    """An output over the training cases."""

    mean: float  # μ of equation 14
    magnitude: float  # the mean of its absolute value
    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[Array]) -> "Scale":
        known = (case[np.isfinite(case)].astype(float) for case in values)
        parts = [(len(v), v.sum(), np.abs(v).sum(), v.min(), v.max()) for v in known if len(v)]
        count, total, size, low, high = np.transpose(parts)
        return cls(total.sum() / count.sum(), size.sum() / count.sum(), low.min(), high.max())


class Comparison(NamedTuple):
    """One output of one case: a value for a scalar, one a fluid cell for a field."""

    truth: Array
    estimate: Estimate

    @classmethod
    def where_fluid(cls, truth: Array, estimate: Estimate) -> "Comparison":
        """Where a predicted outline misses some of the fluid, its nearest value is scored."""
        fluid = np.isfinite(truth)
        whole = (filled(values) if np.isnan(values[fluid]).any() else values for values in estimate)
        return cls(truth[fluid], Estimate(*(values[fluid] for values in whole)))

    @property
    def error(self) -> Array:
        return self.estimate.mean - self.truth

    @property
    def z_scores(self) -> Array:
        """Errors in standard deviations. What is exact has none, even without a band."""
        miss = np.abs(self.error) - 1e-12 * np.abs(self.truth)
        scores: Array = miss.clip(min=0) / np.maximum(self.estimate.std, 1e-30)
        return scores


class Score(BaseModel):
    E_r: float | None  # mean of |error| / |truth| over all cells; None if it is nowhere defined
    E_n: float | None  # mean of |error| / |μ|
    AARD: float | None  # as E_r, but a mean of each case's mean
    RRMSE: float | None  # root mean square error / largest |truth|; for a field, case by case
    coverage: float  # share of the values inside the 95 % band, 0..1
    band: float | None  # its mean half-width / |μ|
    near_zero: float  # share of the values left out of E_r and AARD, 0..1


def relative_error(error: Array, truth: Array, scale: Scale) -> Array:
    """error / |truth| in per cent, and NaN where the truth is too near zero for that."""
    size = np.abs(truth)
    return 100 * error / np.where(size > NEAR_ZERO * scale.magnitude, size, np.nan)


def share(part: float, whole: float) -> float | None:
    """In per cent."""
    return 100 * float(part) / abs(float(whole)) if whole else None


def score(cases: Sequence[Comparison], scale: Scale) -> Score:
    def mean(values: Sequence[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return sum(known) / len(known) if known else None

    def sums(case: Comparison) -> list[float]:
        """Case by case, so that a thousand fields are never copied at once."""
        miss = np.abs(case.error)
        relative = relative_error(miss, case.truth, scale)
        defined, inside = relative[np.isfinite(relative)], case.z_scores <= Z_95
        parts = defined, miss, miss**2, inside, case.estimate.band
        sizes = len(miss), len(defined), np.abs(case.truth).max()
        return [*sizes, *(part.sum(dtype=float) for part in parts)]

    cells, defined, peak, relative, miss, squares, inside, band = np.array([*map(sums, cases)]).T
    roots, peaks = np.sqrt(squares / cells), peak
    if cells.max() == 1:  # a scalar
        roots, peaks = np.sqrt([squares.mean()]), peak.max(keepdims=True)
    return Score(
        E_r=relative.sum() / defined.sum() if defined.any() else None,
        E_n=share(miss.sum() / cells.sum(), scale.mean),
        AARD=mean([*(relative[defined > 0] / defined[defined > 0])]),
        RRMSE=mean([*map(share, roots, peaks)]),
        coverage=inside.sum() / cells.sum(),
        band=share(band.sum() / cells.sum(), scale.mean),
        near_zero=1 - defined.sum() / cells.sum(),
    )


def band_factor(z_scores: Array) -> float:
    """The factor on std with which the band holds 95 % of new values: a conformal quantile."""
    rank = min(len(z_scores), math.ceil(LEVEL * (len(z_scores) + 1))) - 1
    return float(np.partition(z_scores, rank)[rank]) / Z_95
