"""A few Gaussian processes share a field between them, each taking the nodes that it suits.

The flow in a recess ignores the chamber's radius, and a shear layer turns faster with the design
than the far field does. One set of length scales for all of them is a poor compromise.
"""

import torch
from torch import Tensor

from explorer.surrogates.gp import GaussianProcesses, sample

_MOST_IGNORED = 4  # inputs that each get a process which starts out paying them less heed
_SOFTNESS = 4.0  # log-likelihoods are divided by it, so that the regions' borders are gradual


def shares(processes: GaussianProcesses, which: slice, modes: Tensor) -> tuple[Tensor, Tensor]:
    """Each process's share of each node, and its amplitude there. Both (which, nodes).

    Their columns are the coefficients of one field's `modes` (modes, nodes).
    """
    roots = torch.linalg.qr(processes.whitened[which, :, : len(modes)], mode="r").R
    size = roots.norm().clamp(min=1e-100)  # taken out, so that any unit suits float32
    misfits = torch.stack([(root.to(modes) @ modes).square_().sum(0) for root in roots / size])
    designs = processes.whitened.shape[1]
    likelihood = -designs / 2 * (misfits + 1e-30).log() - processes.log_determinant[which, None] / 2
    return (likelihood / _SOFTNESS).softmax(0).to(modes), misfits.double() * size**2 / designs


def fit_regions(
    x: Tensor, coefficients: Tensor, modes: list[Tensor], areas: list[Tensor]
) -> Tensor:
    """Hyperparameters (fields, processes, ·), for coefficients (fields, designs, modes).

    One process is fitted to each whole field. Variations of it then share out the nodes by
    likelihood, and each is fitted again to its own: one step of expectation-maximisation.
    """
    searched = sample(x)
    x, coefficients = x[searched], coefficients[:, searched]
    inputs, starts, own = x.shape[1], [], []
    energies = [
        _weighted(y, shapes, area[None])[0]
        for y, shapes, area in zip(coefficients, modes, areas, strict=True)
    ]
    whole = GaussianProcesses.fit(x, torch.stack(energies)).hyper
    lengths = torch.eye(whole.shape[1]).to(x)[:inputs]
    for hyper, y, shapes, area in zip(whole, coefficients, modes, areas, strict=True):
        ignored = lengths[hyper[:inputs].argsort()[:_MOST_IGNORED].sort().values]
        start = torch.vstack([hyper, hyper + 1.5 * ignored, hyper - lengths.sum(0)])
        trial = GaussianProcesses(x, y.expand(len(start), -1, -1), start)
        share, amplitude = shares(trial, slice(None), shapes)
        # Weighted so that a node counts by its error, and not by the square of it.
        spread = (amplitude / amplitude.max().clamp(min=1e-200)).sqrt() + 1e-6
        starts.append(start)
        own.append(_weighted(y, shapes, share * area / spread))
    found = GaussianProcesses.fit(x, torch.cat(own), torch.cat(starts))
    return found.hyper.view(len(modes), -1, whole.shape[1])


def _weighted(coefficients: Tensor, modes: Tensor, weights: Tensor) -> Tensor:
    """For each row of weights, columns with the same Gram matrix as the weighted snapshots."""
    weights = (weights / weights.amax(1, keepdim=True).clamp(min=1e-200)).to(modes)
    values, vectors = torch.linalg.eigh(
        torch.stack([(modes * w) @ modes.T for w in weights]).double()
    )
    columns = coefficients[:, : len(modes)] @ vectors * values.clamp(min=0).sqrt()[:, None]
    return torch.nn.functional.pad(columns, (0, coefficients.shape[1] - len(modes)))
