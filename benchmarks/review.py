"""The design review on the shipped injector.

python -m benchmarks.review runs     what `suggest` saves, with the training cases as a pool
python -m benchmarks.review front    three points of a Pareto front, rerun in OpenFOAM
"""

import sys
import tempfile

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import gmean, qmc

from benchmarks.harness import heading, machine, row
from explorer import api
from explorer.analysis.suggestion import choose
from explorer.surrogates.contract import Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import one_thread
from explorer.surrogates.kinds.pod_gp import PodGp
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.scoring import compare
from explorer.surrogates.settings import Settings

SEEDS, SIZES = range(6), range(8, 65, 4)


def runs(folder):
    """Both orders start from the same 8 spread-out cases, and add 4 at a time."""
    study = api.open_study("injector", workspace=folder)
    description = study.description.only([*study.description.scalars, "T"])
    data, tests = Dataset.of(description, study.usable("train")), study.usable("test")
    cube, targets = description.unit_cube(data.designs), qmc.Sobol(3, rng=1).random_base2(8)

    def farthest(chosen, count):
        while len(chosen) < count:
            chosen = [*chosen, int(cdist(cube, cube[chosen]).min(axis=1).argmax())]
        return chosen

    def errors(seed, suggested):
        chosen = farthest([int(np.random.default_rng(seed).integers(len(cube)))], SIZES[0])
        for size in SIZES:
            surrogate = PodGp.fit(data.subset(np.array(chosen)), Settings(), Fitting())
            found = [compare(Predictor(description, surrogate), case) for case in tests]
            yield gmean(
                [
                    100 * np.mean([abs(c[n].error).mean() / abs(c[n].truth).mean() for c in found])
                    for n in description.outputs
                ]
            )
            rest = np.setdiff1d(np.arange(len(cube)), chosen)
            more = rest[choose(surrogate.processes, cube[rest], targets, SIZES.step)]
            chosen = [*chosen, *more] if suggested else farthest(chosen, size + SIZES.step)

    curves = np.array([[[*errors(seed, way)] for seed in SEEDS] for way in (False, True)])
    heading("Test error, geometric mean", "Runs in a space-filling order", "Runs by `suggest`")
    for target in (0.5, 0.2, 0.1, 0.05, 0.03):
        reached = curves <= target
        needed = np.where(reached.any(axis=2), np.array(SIZES)[reached.argmax(axis=2)], np.inf)
        row(f"{target} %", *(f"{np.median(n):g} ({n.min():g} to {n.max():g})" for n in needed))


def front(folder):
    model, names = api.load_model("injector", workspace=folder), ("c_star", "q_wall", "dp_ox")
    found = api.optimise(model, maximise="c_star", minimise="q_wall", at_most={"dp_ox": 0.6})
    inputs = [*model.description.inputs]
    designs = found[inputs].iloc[[2, len(found) // 2, -4]].round(3)
    cases = api.simulate("injector", designs, "check", workspace=folder)
    heading(", ".join(inputs), *(f"{name}: predicted, OpenFOAM" for name in names))
    for case in cases:
        guess = api.predict(model, case.design).iloc[0]
        cells = (
            f"{guess[n]:.6g} ± {1.96 * guess[f'{n}_std']:.2g}, {case.scalars[n]:.6g}" for n in names
        )
        row(", ".join(f"{value:g}" for value in case.design.values()), *cells)


if __name__ == "__main__":
    print(f"{machine()}\n")
    with tempfile.TemporaryDirectory() as scratch, one_thread():
        {"runs": runs, "front": front}[sys.argv[1]](scratch)
