"""Proper orthogonal decomposition by the method of snapshots."""

from typing import NamedTuple

import torch
from torch import Tensor

_NEGLIGIBLE = 1e-6  # singular value against the snapshots' norm: the rounding of float32 data


class Pod(NamedTuple):
    """snapshots ≈ mean + coefficients @ modes"""

    mean: Tensor  # (nodes,)
    modes: Tensor  # (rank, nodes), each with a largest magnitude of 1
    coefficients: Tensor  # (cases, rank)
    truncation: Tensor  # (nodes,): the root mean square of what the modes leave out


def pod(snapshots: Tensor, weights: Tensor, rank: int) -> Pod:
    """The at most `rank` modes that hold the most energy in the product ⟨a, b⟩ = Σ w a b.

    They come from the eigenvectors of the (cases, cases) Gram matrix, so the cost is linear
    in the number of nodes.
    """
    mean = snapshots.mean(0)
    centred = snapshots - mean
    energies, vectors = torch.linalg.eigh((centred * weights) @ centred.T)
    total = energies.sum() + len(snapshots) * (mean.square() * weights).sum()
    vectors = vectors[:, energies > _NEGLIGIBLE**2 * total].flip(1)[:, :rank]
    modes = vectors.T @ centred
    truncation = centred.addmm_(vectors, modes, alpha=-1).square_().mean(0).sqrt()
    peaks = modes.abs().amax(1)
    return Pod(mean, modes / peaks[:, None], vectors * peaks, truncation)
