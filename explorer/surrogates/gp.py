"""A batch of noise-aware Gaussian processes over one set of designs in the unit cube.

Each process has the covariance

    k(x, x') = (1 + r + r²/3) exp(−r) + 1 + η δ(x, x'),    r = √5 |z(x) − z(x')|,

a Matérn 5/2 kernel, a constant and noise. z warps each input and divides it by its length:
z = log(1 + (eʷ − 1) x) / (w ℓ), which spends resolution near 0 for w > 0 and near 1 for w < 0.
A process may serve several columns of values, which share ℓ, w, η and the amplitude.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import torch
from torch import Tensor

from explorer.surrogates.bfgs import minimise

# For each hyperparameter: its prior's mean and standard deviation, and where the search starts.
# With a score of cases, wider priors let the hyperparameters overfit.
_LOG_LENGTH, _WARP, _LOG_NOISE = (1.0, 0.7, 1.0), (0.0, 0.7, 0.0), (-14.0, 3.0, -10.0)
_LEAST_NOISE = 1e-10
_STEPS, _TOLERANCE = 40, 0.02  # the tolerance is in log-likelihood
_CHUNK = 2**17  # covariance entries at a time, to stay in the processor's cache
_TOGETHER = 2**20  # entries of the factors that are worked on as one batch
_BLOCK = 128
MOST_SEARCHED = 320  # designs in the search for hyperparameters, each step of which costs n³


def _warp(hyper: Tensor) -> tuple[Tensor, Tensor]:
    """a and b, each (batch, 1, inputs), such that √5 z = b log(1 + a x)."""
    log_length, warp = hyper[:, None, :-1].chunk(2, dim=-1)
    warp = warp + 2e-6 * (warp.abs() < 1e-6)  # w = 0 is a removable singularity
    return torch.expm1(warp), 5**0.5 * torch.exp(-log_length) / warp


def _features(x: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return torch.log1p(a * x) * b


def _noise(hyper: Tensor) -> Tensor:
    return hyper[:, -1:].exp() + _LEAST_NOISE


def _covariance(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """The noise-free covariance, and (1 + r) exp(−r), which is −6 dk/d(r²)."""
    squared = (a * a).sum(-1)[:, :, None] + (b * b).sum(-1)[:, None]
    squared = squared.baddbmm_(a, b.mT, alpha=-2).clamp_(min=0)
    r = squared.sqrt()
    decay = r.neg().exp_()
    slope = r.add_(1).mul_(decay)
    return torch.addcmul(slope, squared, decay, value=1 / 3).add_(1), slope


def _whitening(z: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """L⁻¹ for the training covariance L Lᵀ (NaN if it has no factor), and the kernel's slope."""
    covariance, slope = _covariance(z, z)
    covariance.diagonal(dim1=1, dim2=2).add_(noise)
    factor, failed = torch.linalg.cholesky_ex(covariance)
    inverse = torch.linalg.solve_triangular(factor, torch.eye(z.shape[1]).to(z), upper=False)
    inverse[failed > 0] = torch.nan
    return inverse, slope


def _log_determinant(whitening: Tensor) -> Tensor:
    return -2 * whitening.diagonal(dim1=1, dim2=2).log().sum(1)


class Pooled(NamedTuple):
    """Repeats of a design as their mean and their scatter, which give the same likelihood."""

    x: Tensor  # (distinct designs, inputs)
    y: Tensor  # (batch, distinct designs, columns)
    repeats: Tensor  # (distinct designs,)
    scatter: Tensor  # (batch,): the sum of squares about the means

    @classmethod
    def of(cls, x: Tensor, y: Tensor) -> Self:
        x, design, repeats = x.unique(dim=0, return_inverse=True, return_counts=True)
        sums = y.new_zeros(len(y), len(x), y.shape[2]).index_add_(1, design, y)
        means = sums / repeats[:, None]
        return cls(x, means, repeats.to(y), (y - means[:, design]).square().sum((1, 2)))

    def rows(self, which: Tensor) -> Self:
        return self._replace(y=self.y[which], scatter=self.scatter[which])


def sample(x: Tensor) -> Tensor:
    """A mask of at most `MOST_SEARCHED` distinct designs, with their repeats."""
    distinct, design = x.unique(dim=0, return_inverse=True)
    order = torch.randperm(len(distinct), generator=torch.Generator().manual_seed(0))
    return order.to(design)[design] < MOST_SEARCHED


def negative_log_likelihood(data: Pooled, hyper: Tensor) -> tuple[Tensor, Tensor]:
    """n/2 log tr(yᵀK⁻¹y) + ½ log|K|, or 0 if y is, and its gradient in `hyper`.

    The amplitude is at its optimum. The columns count as one observation: a field's nodes are far
    from independent. The gradient in K is written out, because autograd through the
    factorisation takes three times as long.
    """
    x, y, repeats, scatter = data
    count, hyper = repeats.sum(), hyper.detach().requires_grad_()
    with torch.enable_grad():
        z, noise = _features(x, *_warp(hyper)), _noise(hyper)[:, 0]
    with torch.no_grad():
        whitening, slope = _whitening(z, noise[:, None] / repeats)
        precision, white = whitening.mT @ whitening, whitening @ y
        misfit = white.square().sum((1, 2)) + scatter / noise
        used, again = misfit != 0, count - len(x)
        misfit = torch.where(used, misfit, 1)
        value = count * misfit.log() + used * (_log_determinant(whitening) + again * noise.log())
        alpha = whitening.mT @ white * (count / misfit).sqrt()[:, None, None]
        by_k = precision.mul_(used[:, None, None]).baddbmm_(alpha, alpha.mT, beta=0.5, alpha=-0.5)
        by_noise = (by_k.diagonal(dim1=1, dim2=2) / repeats).sum(1)
        by_noise += (used * again - count * scatter / noise / misfit) / (2 * noise)
        pull = by_k.mul_(slope)
        by_z = 2 / 3 * (pull @ z - pull.sum(2, keepdim=True) * z)
    return value / 2, torch.autograd.grad([z, noise], hyper, [by_z, by_noise])[0]


@dataclass(frozen=True, eq=False)
class GaussianProcesses:
    x: Tensor  # (designs, inputs)
    y: Tensor  # (batch, designs, columns), centred; a column of zeros is padding
    hyper: Tensor  # (batch, 2·inputs + 1): log ℓ, w, log η

    @classmethod
    def fit(
        cls,
        x: Tensor,
        y: Tensor,
        start: Tensor | None = None,
        log_length: tuple[float, float, float] = _LOG_LENGTH,
    ) -> Self:
        """Maximise each marginal likelihood, under normal priors on the hyperparameters.

        Of many designs, a seeded sample gives the likelihood. All of them give the predictions.
        """
        inputs = x.shape[1]
        centre, width, first = x.new_tensor(
            [log_length] * inputs + [_WARP] * inputs + [_LOG_NOISE]
        ).T
        start = first.repeat(len(y), 1) if start is None else start
        searched = sample(x)
        data = Pooled.of(x[searched], y[:, searched])
        size = max(1, _CHUNK // len(data.x) ** 2) if x.is_cpu else len(y)

        def objective(hyper: Tensor, which: Tensor) -> tuple[Tensor, Tensor]:
            parts = zip(hyper.split(size), which.split(size), strict=True)
            results = [negative_log_likelihood(data.rows(rows), h) for h, rows in parts]
            value, slope = (torch.cat(part) for part in zip(*results, strict=True))
            offset = (hyper - centre) / width
            return value + offset.square().sum(1) / 2, slope + offset / width

        return cls(x, y, minimise(objective, start, _STEPS, _TOLERANCE) if len(y) else start)

    @cached_property
    def _conditioned(self) -> tuple[Tensor, ...]:
        x, y, repeats, _ = Pooled.of(self.x, self.y)
        warp, noise = _warp(self.hyper), _noise(self.hyper)
        z = _features(x, *warp)
        whitening, size = z.new_empty(len(z), len(x), len(x)), max(1, _TOGETHER // len(x) ** 2)
        for rows, *part in zip(
            *(t.split(size) for t in (whitening, z, noise / repeats)), strict=True
        ):
            rows.copy_(_whitening(*part)[0].mT)
        return z, whitening, whitening.mT @ y, noise, *warp

    @property
    def whitened(self) -> Tensor:
        """L⁻¹y, (batch, distinct designs, columns)."""
        return self._conditioned[2]

    @property
    def log_determinant(self) -> Tensor:
        return _log_determinant(self._conditioned[1])

    @cached_property
    def amplitude(self) -> Tensor:
        """(batch,): the factor on k."""
        scatter = Pooled.of(self.x, self.y).scatter / _noise(self.hyper)[:, 0]
        return (self.whitened.square().sum((1, 2)) + scatter) / len(self.x)

    @property
    def noise(self) -> Tensor:
        """(batch, 1): η"""
        return self._conditioned[3]

    def covariance(self, a: Tensor, b: Tensor) -> Tensor:
        """(batch, a, b), for unit amplitude and without noise, given the training designs."""
        z, whitening, _, _, *warp = self._conditioned
        za, zb = _features(a, *warp), _features(b, *warp)
        seen_a, seen_b = (_covariance(points, z)[0] @ whitening for points in (za, zb))
        return _covariance(za, zb)[0] - seen_a @ seen_b.mT

    def predict(self, x: Tensor, which: list[int] | None = None) -> tuple[Tensor, Tensor]:
        """The mean (which, designs, columns), and the variance of a new run (which, designs).

        The variance is for unit amplitude, and includes the noise.
        """
        parts = self._conditioned
        if which and parts[1][0].numel() * len(which) > _TOGETHER:  # too large to copy out
            each = (_predict(x, *(part[n : n + 1] for part in parts)) for n in which)
            mean, variance = map(torch.cat, zip(*each, strict=True))
            return mean, variance
        if which is not None:
            rows = torch.tensor(which, dtype=torch.long, device=x.device)
            parts = tuple(part.index_select(0, rows) for part in parts)
        return _predict(x, *parts)


def _predict(
    x: Tensor, z: Tensor, whitening: Tensor, white: Tensor, noise: Tensor, *warp: Tensor
) -> tuple[Tensor, Tensor]:
    means, variances = [], []
    for part in x.split(max(1, _CHUNK // max(1, z.shape[0] * z.shape[1]))):
        seen = _times_upper(_covariance(_features(part, *warp), z)[0], whitening)
        means.append(seen @ white)
        variances.append((2 - seen.square_().sum(2)).clamp_(min=0))
    return torch.cat(means, 1), torch.cat(variances, 1) + noise


def _times_upper(rows: Tensor, upper: Tensor) -> Tensor:
    """rows @ upper. Of a large triangle, only the blocks that hold something are read."""
    if (count := upper.shape[1]) <= 2 * _BLOCK:
        return rows @ upper
    ends = range(_BLOCK, count + _BLOCK, _BLOCK)
    return torch.cat([rows[..., :end] @ upper[:, :end, end - _BLOCK : end] for end in ends], 2)
