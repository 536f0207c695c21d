"""What to simulate next: the runs that would most reduce the default model's variance.

A Gaussian process's variance does not depend on a run's result, so a whole batch can be chosen
greedily before any of it is computed.
"""

import numpy as np
import torch
from scipy.spatial.distance import cdist

from explorer.analysis.answers import Answers, from_cube, sobol_points, spread_out
from explorer.analysis.optimisation import optimise
from explorer.analysis.problem import Problem
from explorer.errors import ExplorerError
from explorer.study.arrays import Array
from explorer.study.description import Input
from explorer.study.store import Study
from explorer.surrogates.gp import GaussianProcesses
from explorer.surrogates.kinds.pod_gp import PodGp
from explorer.surrogates.model import Model

MOST_RUNS = 50
_POWER = 9
_CRASH_REACH = 0.2  # of the ranges: a candidate this far from a crashed run keeps 63 % of its worth
_NEIGHBOURHOOD = 0.08  # of the ranges: the scatter about the optimum within which accuracy counts


def choose(
    processes: GaussianProcesses,
    candidates: Array,
    targets: Array,
    count: int,
    crashed: Array | None = None,
    pending: Array | None = None,
) -> list[int]:
    """The candidates that, one after another, remove the largest share of the targets' variance.

    All are in the unit cube. `pending` runs count as made.
    """
    pending = candidates[:0] if pending is None else pending
    runs = np.vstack([pending, candidates])
    with torch.inference_mode():
        x, wanted = (torch.as_tensor(points).to(processes.x) for points in (runs, targets))
        own, across = processes.covariance(x, x), processes.covariance(x, wanted)
        variance = processes.predict(wanted)[1].sum(1, keepdim=True)
        worth = np.ones(len(runs))
        if crashed is not None:
            worth = (1 - np.exp(-cdist(runs, crashed, "sqeuclidean") / _CRASH_REACH**2)).prod(1)
        chosen: list[int] = []
        while len(chosen) < len(pending) + count:
            doubt = own.diagonal(dim1=1, dim2=2).clamp(min=0) + processes.noise
            gains = (across.square().sum(2) / doubt / variance).sum(0).cpu().numpy() * worth
            gains[chosen] = -1
            chosen.append(run := len(chosen) if len(chosen) < len(pending) else int(gains.argmax()))
            pull = own[:, :, run, None] / doubt[:, run, None, None]
            own, across = own - pull * own[:, None, run], across - pull * across[:, None, run]
    return [run - len(pending) for run in chosen[len(pending) :]]


def suggest(
    study: Study, default: Model, count: int, aim: tuple[Answers, Problem] | None = None
) -> Array:
    """(count, inputs), for accuracy everywhere; or with `aim`, its optimum and what is near it."""
    if not 1 <= count <= MOST_RUNS:
        raise ExplorerError(f"Ask for 1 to {MOST_RUNS} runs, not {count}.")
    description, surrogate = default.description, default.surrogate
    assert isinstance(surrogate, PodGp)
    inputs, cases = len(description.inputs), study.cases.values()
    candidates, targets = (
        np.unique(spread_out(inputs, _POWER), axis=0),
        sobol_points(inputs, _POWER - 1, 1),
    )
    crashed, pending = (
        description.unit_cube(study.designs(group))
        for group in (
            [case for case in cases if case.status == "crashed"],
            [case for case in study.usable("train") if case.name not in default.card.cases],
        )
    )
    if aim:
        if not len(front := (outcome := optimise(*aim)).designs):
            raise ExplorerError(outcome.verdict)
        near = np.resize(description.unit_cube(front), (len(targets), inputs))
        targets = np.random.default_rng(0).normal(near, _NEIGHBOURHOOD).clip(0, 1)
        candidates = np.vstack([near[: len(front)], targets])
    chosen = choose(surrogate.processes, candidates, targets, count, crashed, pending)
    specs, rows = description.inputs.values(), from_cube(description, candidates[chosen])
    return np.array([[*map(Input.snapped, specs, row)] for row in rows])
