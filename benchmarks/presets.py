"""The hydrogen paper's eleven autoencoders on our hydrogen study, and its four conclusions.

    python -m benchmarks.presets [CHECKPOINT_FOLDER]

Each is trained on all 20 training cases and judged on the 4 test cases, as in the paper, against
the solver's own values at the cells of its grid. With a folder, a stopped run resumes.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import heading, machine, row
from explorer import api
from explorer.study.truth import true_fields
from explorer.surrogates.contract import Fitting
from explorer.surrogates.device import one_thread
from explorer.surrogates.kinds import KINDS
from explorer.surrogates.metrics import Comparison, Scale, score
from explorer.surrogates.predictor import Predictor
from explorer.surrogates.recipe import Recipe

OPTIONS = {"rows": 64, "epochs": 300, "batch": 2}
SEEDS = (0, 1)
ANCHOR = 40, 16  # mm from the nozzle, along and across the flow


def measure(study, kind, preset, seed, checkpoints):
    recipe, curves = Recipe.of(study, kind, OPTIONS | {"preset": preset}, seed), {}
    data, grid = recipe.read(), recipe.settings.grid(recipe.description)
    fitting = Fitting(seed, watch=curves.__setitem__, checkpoints=checkpoints)
    surrogate = recipe.kind.fit(data, recipe.settings, fitting)
    predictor, tests = Predictor(recipe.description, surrogate), study.usable("test")
    truths = [true_fields(recipe.description, case.design, case.solution(), grid) for case in tests]
    flows = [predictor.flow(case.design) for case in tests]
    found = {"parameters": surrogate.parameters, "seconds": curves["all fields"].seconds}
    for name in recipe.description.fields:
        pairs = [(t[name], f.estimate(name, grid)) for t, f in zip(truths, flows, strict=True)]
        scores = score(
            [Comparison.where_fluid(*p) for p in pairs], Scale.of([data.snapshots[name]])
        )
        found |= {name: scores.AARD, f"RRMSE {name}": scores.RRMSE, f"E_n {name}": scores.E_n}
        if name == "T":
            near = np.outer(grid.y < ANCHOR[1], (grid.x > 0) & (grid.x < ANCHOR[0]))
            found["anchor"] = 100 * np.mean([np.abs(e.mean / t - 1)[near] for t, e in pairs])
    for mean, prefix in (("AARD", ""), ("RRMSE", "RRMSE "), ("E_n", "E_n ")):
        found[mean] = np.mean([found[prefix + name] for name in recipe.description.fields])
    return found | {"reconstruction": np.mean([*surrogate.reconstruction.values()])}


# The paper's claims: in these measures, the first presets are all below the second.
H2, ALL = ("X_H2", "RRMSE X_H2"), ("AARD", "RRMSE")
CLAIMS = {
    "1. Deeper CAEs resolve T at the anchor better": (["anchor"], ["C1", "C3"], ["C2"]),
    "1. The shallowest CAE is best for X_H2": (H2, ["C2"], ["C1", "C3"]),
    "1. The shallowest FCAE is best for X_H2": (H2, ["FC2"], ["FC1", "FC3"]),
    "2. The shortest latent vector is best for X_H2, CAE": (H2, ["C4"], ["C1", "C5"]),
    "2. The shortest latent vector is best for X_H2, FCAE": (H2, ["FC4"], ["FC1", "FC5"]),
    "3. Stride 1 beats stride 2": (ALL, ["C1"], ["C6"]),
    "4. The CAE is more accurate than the FCAE": (ALL, ["C4"], ["FC4"]),
    "4. The CAE trains faster than the FCAE": (["seconds"], ["C4"], ["FC4"]),
}


def main(checkpoints):
    study = api.open_study("hydrogen")
    print(f"{study.description.source}, {OPTIONS}, mean of seeds {SEEDS}, on {machine()}.\n")
    fields = [*study.description.fields]
    keys = [*fields, "RRMSE", "anchor", "E_n", "reconstruction"]
    titles = "RRMSE", "T at the anchor", "E_n", "Reconstruction E_n"
    heading("Preset", *(f"AARD {name}" for name in fields), *titles, "Parameters", "Training")
    runs = {}
    for kind in ("cae", "fcae"):
        for preset in KINDS[kind].settings_type.presets:
            own = runs[preset] = [measure(study, kind, preset, s, checkpoints) for s in SEEDS]
            mean = {key: np.mean([run[key] for run in own]) for key in own[0]}
            cost = f"{mean['parameters']:,.0f}", f"{mean['seconds']:.0f} s"
            row(preset, *(f"{mean[key]:.2f}" for key in keys), *cost)
    print()
    heading("The paper's conclusion", "Seeds in which it holds: by AARD, by RRMSE")
    for claim, (keys, lower, higher) in CLAIMS.items():
        held = (
            sum(
                max(runs[p][n][key] for p in lower) < min(runs[p][n][key] for p in higher)
                for n in range(len(SEEDS))
            )
            for key in keys
        )
        row(claim, ", ".join(f"{count} of {len(SEEDS)}" for count in held))


if __name__ == "__main__":
    with one_thread():
        main(Path(sys.argv[1]) if sys.argv[1:] else None)
