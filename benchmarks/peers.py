"""EZyRB and SMT at their best: scaled inputs, filled solid cells, settings by cross-validation.

A peer is `fit(x, snapshots) -> predict(x)`, with one row a design throughout.
"""

from functools import partial
from itertools import product
from math import comb
from typing import NamedTuple

import ezyrb
import numpy as np
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from smt.applications import PODI
from smt.surrogate_models import KRG

from benchmarks.harness import timed
from explorer.study.sampling import filled
from explorer.surrogates.folds import assign_folds

_KERNELS = [
    *({"kernel": k, "degree": d} for k in ("linear", "thin_plate_spline", "cubic") for d in (1, 2)),
    {"kernel": "quintic", "degree": 2},
    *(
        {"kernel": kernel, "epsilon": epsilon}
        for kernel in ("multiquadric", "inverse_multiquadric")
        for epsilon in (0.5, 1, 2, 4)
    ),
]
_MOST_MODES = 24  # for PODI, which takes over a second for each
_KRG_KERNELS = ("squar_exp", "matern52")


def _gpr(inputs, nu, normalizer):
    lengths = np.ones(inputs), (0.01, 1000)
    shape = Matern(*lengths, nu=nu) if nu else RBF(*lengths)
    kernel = ConstantKernel(1, (1e-6, 1e8)) * shape + WhiteKernel(1e-5, (1e-12, 10))
    return ezyrb.GPR(kernel, normalizer, optimization_restart=2)


def _ezyrb(approximation, rank, x, snapshots):
    mean, spread = snapshots.mean(axis=0), snapshots.std(axis=0).mean() * snapshots.shape[1] ** 0.5
    database = ezyrb.Database(x, (snapshots - mean) / spread)
    model = ezyrb.ReducedOrderModel(database, ezyrb.POD("svd", rank=rank), approximation())
    model.fit()
    return lambda new: mean + spread * np.asarray(model.predict(new))


def _choose(approximations, ranks, x, snapshots, error):
    """The best pair in 5-fold cross-validation. A fold's POD is shared by all candidates."""
    candidates, folds = [*product(approximations, ranks)], assign_folds(x, 0, 5)
    errors = np.zeros(len(candidates))
    for out in (folds == fold for fold in range(5)):
        mean = snapshots[~out].mean(axis=0)
        spread = snapshots[~out].std(axis=0).mean() * snapshots.shape[1] ** 0.5
        centred = ((snapshots[~out] - mean) / spread).T
        modes = ezyrb.POD("svd", rank=-1).fit(centred).modes[:, :-1]
        coefficients = centred.T @ modes
        for index, (name, rank) in enumerate(candidates):
            model = approximations[name]()
            model.fit(x[~out], coefficients[:, :rank])
            errors[index] += error(mean + spread * model.predict(x[out]) @ modes[:, :rank].T, out)
    name, rank = candidates[errors.argmin()]
    return f"{name}, {rank} modes", partial(_ezyrb, approximations[name], rank)


def ezyrb_rbf(x, snapshots, error, noisy):
    """`error(predicted, which cases)` judges a candidate. Returns the choice, and its `fit`."""
    # A fold must have a design for each term of the kernel's polynomial.
    usable = [
        k for k in _KERNELS if comb(x.shape[1] + k.get("degree", 0), x.shape[1]) < 0.8 * len(x)
    ]
    options = [k | {"smooth": s} for k in usable for s in ((1e-3, 0.03, 0.3) if noisy else (0,))]
    kinds = {" ".join(map(str, o.values())): partial(ezyrb.RBF, **o) for o in options}
    return _choose(kinds, _ranks(x, noisy), x, snapshots, error)


def ezyrb_gpr(x, snapshots, error, noisy):
    kinds = {
        (f"Matérn {nu}" if nu else "Gaussian") + " normalised" * each: partial(
            _gpr, x.shape[1], nu, each
        )
        for nu, each in ((1.5, False), (2.5, False), (None, False), (2.5, True))
    }
    return _choose(kinds, _ranks(x, noisy), x, snapshots, error)


def _ranks(x, noisy):
    return [4, 8, len(x) - 1] if noisy else [len(x) - 1]


def _podi(options, modes, x, snapshots):
    model = PODI()
    model.compute_pod(snapshots.T, n_modes=min(modes, len(x) - 1), seed=0)
    model.set_interp_options("KRG", [options])
    model.set_training_values(x)
    model.train()
    return lambda new: model.predict_values(new).T


def smt_podi(x, snapshots, error, noisy):
    """It is slow, so one fold chooses: the kernel and noise on 8 modes, then how many modes."""
    out = assign_folds(x, 0, 5) == 0

    def trial(options, modes):
        quick = options if noisy else options | {"n_start": 2}
        return _podi(quick, modes, x[~out], snapshots[~out])(x[out])

    options = min(
        ({"corr": k, "eval_noise": n} for k in _KRG_KERNELS for n in sorted({noisy, True})),
        key=lambda options: error(trial(options, 8), out),
    )
    modes = 8
    if not noisy:
        mean, found = snapshots[~out].mean(axis=0), trial(options, _MOST_MODES)
        basis = np.linalg.svd(snapshots[~out] - mean, full_matrices=False)[2]
        modes = min(
            range(8, _MOST_MODES + 1, 8),
            key=lambda n: error(mean + (found - mean) @ basis[:n].T @ basis[:n], out),
        )
    choice = f"{options['corr']}{' with noise' * options['eval_noise']}, up to {modes} modes"
    return choice, partial(_podi, options, modes)


def smt_krg(x, values, noisy):
    """Trained, with a linear trend and the kernel that has the higher likelihood."""
    models = [
        KRG(corr=c, poly="linear", eval_noise=noisy, print_global=False) for c in _KRG_KERNELS
    ]
    for model in models:
        model.set_training_values(x, values)
        model.train()
    return max(models, key=lambda model: model.optimal_rlf_value)


class Result(NamedTuple):
    error: float  # E_n on the new cases
    fit: float  # seconds
    predict: float
    choice: str


class Field(NamedTuple):
    """One field on the scoring grid, NaN outside the fluid, at the designs `x` and `new`."""

    x: np.ndarray
    new: np.ndarray
    known: list
    unseen: list
    bounds: tuple

    def contest(self, choose, noisy):
        truth, target = (np.reshape(group, (len(group), -1)) for group in (self.known, self.unseen))
        snapshots = np.array([filled(values).ravel() for values in self.known], float)

        def error(found, which):
            return np.nansum(np.abs(found.clip(*self.bounds) - truth[which]))

        choice, fit = choose(self.x, snapshots, error, noisy)
        predict, seconds = timed(partial(fit, self.x, snapshots))
        miss = np.nanmean(np.abs(predict(self.new).clip(*self.bounds) - target))
        once = timed(partial(predict, self.new[:1]), 5)[1]
        return Result(100 * miss / abs(np.nanmean(truth)), seconds, once, choice)


FIELD_PEERS = {"EZyRB POD+RBF": ezyrb_rbf, "EZyRB POD+GPR": ezyrb_gpr, "SMT PODI": smt_podi}
