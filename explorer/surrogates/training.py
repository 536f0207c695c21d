"""Fit a model, cross-validate it, and calibrate its bands on what was left out."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import UTC, datetime

import numpy as np

from explorer.errors import ExplorerError, one_of
from explorer.study.arrays import Array, Indices
from explorer.study.progress import Progress
from explorer.study.store import Study
from explorer.surrogates.contract import Estimate
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import device, one_thread
from explorer.surrogates.metrics import Comparison, Scale, band_factor
from explorer.surrogates.model import DEFAULT_KIND, KINDS, Card, Model, SeenCase
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.scoring import Scores, compare
from explorer.surrogates.weights import to_bytes

FOLDS = 10
_MOST_THREADS = 4


def assign_folds(designs: Array, seed: int) -> Indices:
    """A fold for each case. Repeats of a design share one, or they would predict each other."""
    unique, design = np.unique(designs, axis=0, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(unique))[design] % FOLDS


def train(
    study: Study,
    kind: str = DEFAULT_KIND,
    seed: int = 0,
    progress: Progress = lambda fraction, message: None,
) -> Model:
    """Train on the study's usable `train` cases; no other case is read.

    Every fold refits everything: modes, hyperparameters and all. A fold's band is then scored
    with a calibration taken from the other folds alone.
    """
    started = time.perf_counter()
    description, cases = study.description, study.usable("train")
    fit = KINDS[one_of(kind, KINDS, "model kind")].fit
    distinct, needed = len(np.unique(study.designs(cases), axis=0)), len(description.inputs) + 2
    if distinct < needed:
        raise ExplorerError(
            f"Training needs at least {needed} different designs, two more than the study has "
            f"inputs, but {study.name} has {distinct} usable training designs."
        )
    if seed < 0:
        raise ExplorerError(f"The seed must not be negative, but it is {seed}.")
    progress(0.0, f"Reading {len(cases)} training cases")
    data = Dataset.of(description, cases)
    folds = assign_folds(data.designs, seed)
    count = int(folds.max()) + 1

    def leave_out(fold: int) -> dict[str, dict[str, Comparison]]:
        rest = Predictor(description, fit(data.subset(folds != fold)))
        return {cases[i].name: compare(rest, cases[i]) for i in np.flatnonzero(folds == fold)}

    progress(0.1, f"Fitting {kind} on {device()}")
    with one_thread() as threads:
        # Alone, as torch sets up CUDA's linear algebra on first use, and not thread-safely.
        surrogate = fit(data)
        pool = ThreadPoolExecutor(min(threads, _MOST_THREADS))
        try:
            pending = [pool.submit(leave_out, fold) for fold in range(count)]
            for done, _ in enumerate(as_completed(pending), 1):
                progress(0.15 + 0.75 * done / count, f"Cross-validated fold {done} of {count}")
        finally:
            pool.shutdown(cancel_futures=True)
    left_out = [future.result() for future in pending]

    progress(0.92, "Calibrating the bands")
    calibration, scales = {}, {}
    fold_calibration: list[dict[str, float]] = [{} for _ in left_out]
    for name in description.outputs:
        z = [np.concatenate([case[name].z_scores for case in fold.values()]) for fold in left_out]
        calibration[name] = band_factor(np.concatenate(z))
        scales[name] = Scale.of([case[name].truth for fold in left_out for case in fold.values()])
        for k, fold in enumerate(left_out):
            factor = fold_calibration[k][name] = band_factor(np.concatenate(z[:k] + z[k + 1 :]))
            for case in fold.values():
                truth, (mean, std) = case[name]
                case[name] = Comparison(truth, Estimate(mean, factor * std))
    in_order = {c.name: left_out[fold][c.name] for c, fold in zip(cases, folds, strict=True)}

    created = datetime.now(UTC)
    card = Card(
        kind=kind,
        created=created,
        seed=seed,
        settings=surrogate.settings | {"folds": count},
        device=str(device()),
        weights_sha256=hashlib.sha256(to_bytes(surrogate)).hexdigest(),
        description=description,
        calibration=calibration,
        fold_calibration=fold_calibration,
        scales=scales,
        cases={
            c.name: SeenCase(digest=c.digest, fold=f) for c, f in zip(cases, folds, strict=True)
        },
        cross_validation=Scores.of(description, in_order, scales),
        seconds=round(time.perf_counter() - started, 2),
    )
    name = f"{kind}-{created:%Y%m%d-%H%M%S}"
    return Model(description, surrogate, calibration, name=name, card=card)
