"""Which cases are held out for testing. Repeats of a design always stay together."""

import numpy as np

from explorer.study.arrays import Array, Mask

_TEST_SHARE = 5  # one design in five
_FEWEST = 2  # test designs; a smaller study is scored by leaving one out


def hold_out(designs: Array) -> Mask:
    """A space-filling test set: the design nearest the centre of each of k equal clusters.

    For each input, a design at either end of its span stays in training.
    """
    from scipy.cluster.vq import kmeans

    unique, design = np.unique(designs, axis=0, return_inverse=True)
    count, chosen = len(unique) // _TEST_SHARE, np.zeros(len(unique), bool)
    if count < _FEWEST or len(unique) - count < 2 * (designs.shape[1] + 1):
        return chosen[design]
    cube = (unique - unique.min(axis=0)) / np.where(spans := np.ptp(unique, axis=0), spans, 1)
    free = ~chosen
    free[[*cube.argmin(axis=0), *cube.argmax(axis=0)]] = False
    for centre in kmeans(cube, count, iter=3, seed=0)[0][: free.sum()]:
        distance = np.linalg.norm(cube - centre, axis=1)
        chosen[np.where(free & ~chosen, distance, np.inf).argmin()] = True
    return chosen[design]
