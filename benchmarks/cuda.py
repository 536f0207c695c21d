"""The injector's models on a CUDA device, beside two threads of the same machine's processor.

python -m benchmarks.cuda
"""

import tempfile
import time
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.harness import heading, machine, row, timed
from explorer import api
from explorer.analysis.leaderboard import prediction_seconds
from explorer.figures.labels import duration
from explorer.surrogates.contract import Fitting
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.weights import from_bytes, to_bytes

NETWORKS = {"unet": {"fields": "T"}, "cae": {"batch": 2}, "fcae": {}}


def epoch(study, kind):
    """The median of the epochs after the first."""
    recipe, times = Recipe.of(study, kind, NETWORKS[kind] | {"epochs": 4}), []
    fitting = Fitting(watch=lambda name, curve: times.append(time.perf_counter()))
    recipe.kind.fit(recipe.read(), recipe.settings, fitting)
    return float(np.median(np.diff(times)))


def timings(folder):
    study = api.open_study("injector", workspace=folder)
    low, high = study.description.ranges
    designs = np.random.default_rng(0).uniform(low, high, (100_000, 3))

    def median(function):
        return timed(function, 3)[1]

    found = {"`pod-gp`: train": median(lambda: api.train("injector", workspace=folder))}
    for kind in ("pod-gp", "unet", "cae"):
        shipped = api.load_model("injector", f"{kind}-shipped", workspace=folder)
        moved = from_bytes(shipped.card, to_bytes(shipped.surrogate))  # onto this run's device
        model = type(shipped)(shipped.description, moved, name=kind, card=shipped.card)
        found[f"`{kind}`: one design's five fields"] = prediction_seconds(
            model, [*study.description.fields]
        )
        if kind == "pod-gp":
            found["`pod-gp`: scalars of 100,000 designs"] = median(
                lambda m=model: m.scalars(designs)
            )
    return found | {f"`{kind}`: an epoch": epoch(study, kind) for kind in NETWORKS}


def main():
    torch.set_num_threads(2)
    print(f"{torch.cuda.get_device_name()}, {machine()}, torch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as folder:
        cuda = timings(folder)
        with patch("torch.cuda.is_available", return_value=False):
            cpu = timings(folder)
    heading("What", "Processor", "CUDA", "Speed-up")
    for what, seconds in cuda.items():
        row(what, duration(cpu[what]), duration(seconds), f"{cpu[what] / seconds:.1f}x")


if __name__ == "__main__":
    main()
