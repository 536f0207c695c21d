"""The default model beside EZyRB's POD+RBF and SMT's kriging, on the same cases and grid.

    pip install -r benchmarks/requirements.txt
    python -m benchmarks.accuracy [STUDY ...]

The peers get scaled inputs and the output's bounds. EZyRB also gets solid cells filled from the
nearest fluid cell, and for each field the kernel that does best in cross-validation.
"""

import sys
import tempfile
import time
import warnings

import ezyrb
import numpy as np
from scipy.stats import gmean
from smt.surrogate_models import KRG

from benchmarks.harness import heading, machine, row
from explorer import api
from explorer.figures.labels import percent
from explorer.study.sampling import Grid, nearest
from explorer.study.truth import true_fields
from explorer.study.workspace import Workspace
from explorer.surrogates.folds import assign_folds

KERNELS = [
    *({"kernel": k, "degree": d} for k in ("linear", "thin_plate_spline", "cubic") for d in (1, 2)),
    {"kernel": "quintic", "degree": 2},
    *(
        {"kernel": k, "epsilon": e}
        for k in ("multiquadric", "inverse_multiquadric")
        for e in (0.5, 1, 2, 4)
    ),
]
MANY = 100_000


def timed(function, repeats=1):
    """The result, and the median time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, float(np.median(times))


def best_kernel(x, filled, truth, bounds):
    errors, folds = np.zeros(len(KERNELS)), assign_folds(x, seed=0)
    for out in (folds == fold for fold in range(folds.max() + 1)):
        pod = ezyrb.POD("svd", rank=-1).fit(filled[~out].T)
        coefficients = pod.transform(filled[~out].T).T
        for index, settings in enumerate(KERNELS):
            rbf = ezyrb.RBF(**settings)
            rbf.fit(x[~out], coefficients)
            found = pod.inverse_transform(rbf.predict(x[out]).T).T
            errors[index] += np.nansum(np.abs(found.clip(*bounds) - truth[out]))
    return KERNELS[errors.argmin()]


def fields(study, model, scores):
    description = study.description
    grid, cases = Grid.over(description.extent), [study.usable(s) for s in ("train", "test")]
    x, new = (description.unit_cube(study.designs(group)) for group in cases)
    known, unseen = ([true_fields(description, case, grid) for case in group] for group in cases)
    heading("Field", "pod-gp E_n", "EZyRB E_n", "Ratio", "EZyRB's kernel")
    ratios, fit_time, predict_time = [], 0, 0
    for name, spec in description.fields.items():
        truth, target = (
            np.array([case[name].ravel() for case in group]) for group in (known, unseen)
        )
        filled = np.array([case[name][nearest(np.isfinite(case[name]))].ravel() for case in known])
        settings = best_kernel(x, filled, truth, spec.bounds)
        peer = ezyrb.ReducedOrderModel(
            ezyrb.Database(x, filled), ezyrb.POD("svd", rank=-1), ezyrb.RBF(**settings)
        )
        fit_time += timed(peer.fit)[1]
        predict_time += timed(lambda peer=peer: peer.predict(new[:1]), 21)[1]
        found = np.asarray(peer.predict(new)).clip(*spec.bounds)
        error = 100 * np.nanmean(np.abs(found - target)) / abs(np.nanmean(truth))
        ours = scores[name]["E_n"]
        ratios.append(error / ours)
        kernel = ", ".join(f"{v}" if k == "kernel" else f"{k} {v}" for k, v in settings.items())
        row(name, f"{ours:.3f} %", f"{error:.3f} %", f"{ratios[-1]:.1f}x", kernel)
    print(f"| Geometric mean | | | {gmean(ratios):.1f}x | |\n")

    def all_fields():
        flow = model.flow(description.reference)
        return [flow.on(grid, estimate.mean) for estimate in flow.fields.values()]

    print(
        f"All fields of one design on the grid: pod-gp {1e3 * timed(all_fields, 21)[1]:.1f} ms, ",
        end="",
    )
    print(f"EZyRB {1e3 * predict_time:.1f} ms. One fit of EZyRB, all fields: {fit_time:.1f} s.\n")


def scalars(study, model, scores):
    description = study.description
    train, test = study.usable("train"), study.usable("test")
    x, new = (description.unit_cube(study.designs(group)) for group in (train, test))
    many = np.random.default_rng(0).random((MANY, x.shape[1]))
    heading("Scalar", "pod-gp E_r", "SMT KRG E_r", "Ratio", "KRG's kernel")
    ratios, fit_time, predict_time = [], 0, 0
    for name in description.scalars:
        y, truth = (np.array([case.scalars[name] for case in group]) for group in (train, test))
        peers = [KRG(corr=c, poly="linear", print_global=False) for c in ("squar_exp", "matern52")]
        for peer in peers:
            peer.set_training_values(x, y)
            fit_time += timed(peer.train)[1] / len(peers)
        peer = max(peers, key=lambda peer: peer.optimal_rlf_value)  # by likelihood
        error = 100 * np.mean(np.abs(peer.predict_values(new).ravel() / truth - 1))
        for answer in (peer.predict_values, peer.predict_variances):
            predict_time += timed(lambda f=answer: [f(part) for part in np.split(many, 100)])[1]
        ours = scores[name]["E_r"]
        ratios.append(error / ours)
        row(name, percent(ours), percent(error), f"{ratios[-1]:.1f}x", peer.options["corr"])
    print(f"| Geometric mean | | | {gmean(ratios):.1f}x | |\n")
    low, high = description.ranges
    designs = dict(zip(description.inputs, (low + many * (high - low)).T, strict=True))
    ours = timed(lambda: api.predict(model, designs), 3)[1]
    print(f"All scalars with variance at {MANY:,} designs: pod-gp {ours:.2f} s, ", end="")
    print(f"KRG {predict_time:.1f} s. One fit of KRG, all scalars: {fit_time:.1f} s.\n")


def main(names):
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for name in names or Workspace.at(folder).studies():
            study, model = api.open_study(name, workspace=folder), api.train(name, workspace=folder)
            found = api.evaluate(name, model.name, workspace=folder)
            scores, source = found["models"][model.name], study.description.source
            print(f"## {name}, {source}: {found['n_train']} train, {found['n_test']} test\n")
            print(f"pod-gp trains and cross-validates in {model.card.seconds} s on {machine()}.\n")
            fields(study, model, scores)
            scalars(study, model, scores)
            heading("Output", "CV E_n", "CV coverage", "Test coverage", "Test band ±")
            for output, cv in model.card.cross_validation.outputs.items():
                test = scores[output]
                shares = f"{100 * cv.coverage:.1f} % | {100 * test['coverage']:.1f} %"
                print(f"| {output} | {percent(cv.E_n)} | {shares} | {percent(test['band'])} |")
            print()


if __name__ == "__main__":
    main(sys.argv[1:])
