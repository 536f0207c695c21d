"""Which cases cross-validation leaves out together."""

import numpy as np

from explorer.study.arrays import Array, Indices

FOLDS = 10


def assign_folds(designs: Array, seed: int, count: int = FOLDS) -> Indices:
    """A fold for each case. Repeats of a design share one, or they would predict each other.

    A count of 1 gives the first of ten folds, and −1 for the cases that are never left out.
    """
    if count == 1:
        return -np.sign(assign_folds(designs, seed))
    unique, design = np.unique(designs, axis=0, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(unique))[design] % count
