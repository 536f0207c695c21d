"""Fit a model, cross-validate it, and calibrate its bands on what was left out."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from explorer.study.progress import Progress
from explorer.surrogates.contract import Curve, Estimate, Fitting, Surrogate
from explorer.surrogates.device import Stopwatch, device, one_thread
from explorer.surrogates.learning import learning_curve
from explorer.surrogates.live import Live
from explorer.surrogates.metrics import Comparison, Scale, band_factor
from explorer.surrogates.model import Card, Model, SeenCase
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.scoring import Scores, compare, truths
from explorer.surrogates.weights import to_bytes

LeftOut = dict[str, dict[str, Comparison]]  # by case, then output
_MOST_THREADS = 4
_FINAL = -2  # the fold that holds no case, so that its fit sees them all


def train(
    recipe: Recipe,
    progress: Progress = lambda fraction, message: None,
    show: Callable[[Live], None] = lambda live: None,
    checkpoints: Path | None = None,
) -> Model:
    """Every fold refits everything: modes, hyperparameters, architecture and all."""
    kind, description, cases, folds = recipe.kind, recipe.description, recipe.cases, recipe.folds
    progress(0.0, f"Reading {len(cases)} training cases")
    data, count = recipe.read(), recipe.fold_count
    curves: dict[int, dict[str, Curve]] = {}
    done: Counter[int] = Counter()  # per cent of each fit

    def report(fold: int, percent: float, message: str) -> None:
        done[fold] = round(percent)
        progress(0.05 + 0.85 * done.total() / (100 * recipe.fits), message)

    def fit(fold: int) -> tuple[Surrogate[Any], float]:
        own, stopwatch = curves.setdefault(fold, {}), Stopwatch()
        stage = "Final fit" if fold == _FINAL else f"Fold {fold + 1} of {count}"

        def watch(network: str, curve: Curve) -> None:
            own[network] = curve
            show(Live(curves=own))
            share = sum(c.fraction for c in own.values()) / kind.networks(description)
            report(
                fold,
                100 * share,
                f"{stage}, {network}: epoch {curve.epochs[-1]} of {curve.planned}",
            )

        held_out = data.subset(folds == fold) if fold == 0 and kind.is_network else None
        fitting = Fitting(recipe.seed, held_out, watch, checkpoints)
        surrogate = kind.fit(data.subset(folds != fold), recipe.settings, fitting)
        # A network counts its own time, which includes what a resumed run had already spent.
        return surrogate, sum(c.seconds for c in own.values()) or stopwatch.seconds

    def leave_out(fold: int, surrogate: Surrogate[Any] | None = None) -> LeftOut:
        rest = Predictor(description, surrogate or fit(fold)[0])
        return {cases[i].name: compare(rest, cases[i]) for i in np.flatnonzero(folds == fold)}

    progress(0.05, f"Fitting {recipe.kind_name} on {device()}")
    with ExitStack() as stack:
        threads = 1 if kind.is_network else stack.enter_context(one_thread())
        # Alone, as torch sets up CUDA's linear algebra on first use, and not thread-safely.
        surrogate, seconds = fit(_FINAL if count > 1 else 0)
        done[_FINAL] = 100 * (count > 1)
        results: Iterable[LeftOut] = map(leave_out, range(count))
        if count == 1:
            results = [leave_out(0, surrogate)]
        elif kind.is_quick:
            pool = ThreadPoolExecutor(min(threads, _MOST_THREADS))
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(leave_out, range(count))
        left_out = []
        for fold, result in enumerate(results):
            left_out.append(result)
            report(fold, 100, f"Cross-validated fold {fold + 1} of {count}")

        scored = {name: outputs for fold in left_out for name, outputs in fold.items()}
        seen = [
            {name: c.truth for name, c in scored[case.name].items()}
            if case.name in scored
            else truths(description, case)
            for case in cases
        ]
        scales = {name: Scale.of([case[name] for case in seen]) for name in description.outputs}
        learning = {}
        if recipe.settings.learning_curve:
            progress(0.9, "Measuring the learning curve")
            learning = learning_curve(recipe, data, scales, checkpoints)

    progress(0.95, "Calibrating the bands")
    # With one fold, each of its cases is scored with a band from the others.
    groups = left_out if count > 1 else [{name: outputs} for name, outputs in scored.items()]
    calibration, by_group = _calibrate(groups, description.outputs)
    created = datetime.now(UTC)
    card = Card(
        kind=recipe.kind_name,
        created=created,
        seed=recipe.seed,
        settings=recipe.settings.model_dump(mode="json", exclude_none=True),
        facts=surrogate.facts,
        parameters=surrogate.parameters,
        device=str(device()),
        seconds=round(seconds, 2),
        weights_sha256=hashlib.sha256(to_bytes(surrogate)).hexdigest(),
        description=recipe.study.description,
        calibration=calibration,
        fold_calibration=by_group if count > 1 else [calibration],
        scales=scales,
        cases={
            c.name: SeenCase(digest=c.digest, fold=f) for c, f in zip(cases, folds, strict=True)
        },
        cross_validation=Scores.of(
            description, {c.name: scored[c.name] for c in cases if c.name in scored}, scales
        ),
        reconstruction=surrogate.reconstruction,
        curves=curves[0],
        learning_curve=learning,
    )
    name = f"{recipe.kind_name}-{created:%Y%m%d-%H%M%S}"
    return Model(card.description, surrogate, calibration, name=name, card=card)


def _calibrate(
    groups: list[LeftOut], outputs: Iterable[str]
) -> tuple[dict[str, float], list[dict[str, float]]]:
    """Factors on std from all groups; and for each group, from the others, applied to it."""
    overall = {}
    by_group: list[dict[str, float]] = [{} for _ in groups]
    for name in outputs:
        z = [np.concatenate([case[name].z_scores for case in group.values()]) for group in groups]
        overall[name] = band_factor(np.concatenate(z))
        for k, group in enumerate(groups):
            factor = by_group[k][name] = band_factor(np.concatenate(z[:k] + z[k + 1 :] or z))
            for case in group.values():
                truth, (mean, std) = case[name]
                case[name] = Comparison(truth, Estimate(mean, factor * std))
    return overall, by_group
