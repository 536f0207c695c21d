"""What scatter in the inputs does to the outputs, by Monte Carlo."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from explorer.analysis.answers import Answers
from explorer.analysis.problem import Limit, number
from explorer.errors import ExplorerError, one_of
from explorer.study.arrays import Array
from explorer.study.geometry import Design

SAMPLES = 100_000
_THREADS = 2


@dataclass(frozen=True)
class Scatter:
    samples: dict[str, Array]  # of each output, with the model's own uncertainty
    chances: dict[Limit, float]  # of breaking each limit
    any_chance: float  # of breaking one or more
    clipped: float  # the share of designs that fell outside the ranges, and were held at the edge


def scatter(
    answers: Answers,
    design: Design,
    deviations: Mapping[str, float | str],
    names: Sequence[str],
    limits: Sequence[Limit] = (),
) -> Scatter:
    """Inputs are independent and normal about `design`, with these standard deviations."""
    description, random = answers.description, np.random.default_rng(0)
    sigma = dict.fromkeys(description.inputs, 0.0)
    for name, value in deviations.items():
        sigma[one_of(name, sigma, "input")] = number(value, f"The scatter of {name}")
        if sigma[name] < 0:
            raise ExplorerError(f"The scatter of {name} is a standard deviation, so not negative.")
    centre = description.row(description.design(design))
    drawn = random.normal(centre, description.row(sigma), (SAMPLES, len(sigma)))
    held = drawn.clip(*description.ranges)
    wanted, samples = [*dict.fromkeys([*names, *(limit.name for limit in limits)])], {}
    with ThreadPoolExecutor(_THREADS) as pool:
        parts = [*pool.map(lambda part: answers.scalars(part, wanted), np.split(held, _THREADS))]
    for name in wanted:
        mean, std = np.hstack([part[name] for part in parts])
        samples[name] = random.normal(mean, std).clip(*description.scalars[name].bounds)
    broken = {limit: limit.sign * (samples[limit.name] - limit.value) > 0 for limit in limits}
    return Scatter(
        samples,
        {limit: float(cases.mean()) for limit, cases in broken.items()},
        float(np.any([*broken.values()], axis=0).mean()),
        float((drawn != held).any(axis=1).mean()),
    )
