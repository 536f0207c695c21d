"""Everything timed through the commands, Python and the page, at several sizes, beside the peers.

    pip install -r benchmarks/requirements.txt
    python -m benchmarks.timings [STUDY ...]

A study is a shipped one, or CASES,INPUTS,POINTS for a generated one. Each has an empty workspace.
"""

import multiprocessing
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks import clicks, generated
from benchmarks.harness import command, heading, machine, row, timed
from benchmarks.peers import Field, ezyrb_rbf, smt_krg
from explorer import api
from explorer.analysis.answers import as_design
from explorer.analysis.leaderboard import prediction_seconds
from explorer.figures.labels import duration, percent
from explorer.surrogates.contract import Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import one_thread
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.scoring import truths

SHIPPED = "injector", "hydrogen"
GENERATED = "10,1,5000", "120,12,5000", "1200,12,5000", "30,3,50000", "30,3,500000"
PATIENCE = 60  # seconds, for KRG's fit of one scalar


def designs(description, count):
    rows = np.random.default_rng(0).uniform(*description.ranges, (count, len(description.inputs)))
    return pd.DataFrame(rows.round(4).clip(*description.ranges), columns=[*description.inputs])


def commands(name, folder, size):
    def run(*arguments, memory=False):
        seconds, gigabytes = command(*arguments, "--workspace", folder)
        return duration(seconds) + f", {gigabytes:.1f} GB" * memory

    if size:
        table, inputs = generated.write(folder / "raw", size), ",".join(size.columns)
        options = "--name", name, "--inputs", inputs, "--axisymmetric", "--length-unit", "mm"
    yield "`import`", run("import", table, *options, memory=True) if size else ""
    yield "`train`, with cross-validation", run("train", name, memory=True)
    yield "`evaluate`, all models", run("evaluate", name)
    description = api.open_study(name, workspace=folder).description
    settings = [f"--set={key}={value}" for key, value in description.reference.items()]
    yield "`predict`, one design", run("predict", name, *settings)
    designs(description, 100_000).to_csv(many := folder / "many.csv", index=False)
    files = "--designs", many, "--out", folder / "out.csv"
    yield "`predict`, 100,000 designs", run("predict", name, *files)
    yield "`export` a design's fields", run("export", name, "--out", folder / "fields.vtu")
    yield "`export` the study", run("export", name, "--out", folder / "study.zip")


def python(study, folder):
    model, seconds = timed(lambda: api.load_model(study.name, workspace=folder))
    yield "`load_model`", duration(seconds)
    description = model.description
    x0, x1, y0, y1 = description.extent
    x, y = np.random.default_rng(0).uniform((x0, y0), (x1, y1), (1000, 2)).T
    few, many, field = designs(description, 100), designs(description, 100_000), description.fields
    middle = as_design(description, few.to_numpy()[0])
    for label, call, repeats in (
        ("`predict`, one design", lambda: api.predict(model, middle), 9),
        ("`predict`, 100,000 designs", lambda: api.predict(model, many), 1),
        ("`predict`, 100 at 1,000 points", lambda: api.predict(model, few, {"x": x, "y": y}), 1),
        ("`plot_field`", lambda: api.plot_field(model, middle, next(iter(field))), 3),
    ):
        yield label, duration(timed(call, repeats)[1])


def _krg(x, values, new):
    model, seconds = timed(lambda: smt_krg(x, values, False))
    once = timed(lambda: (model.predict_values(new[:1]), model.predict_variances(new[:1])), 5)[1]
    return seconds / 2, once, model.predict_values(new).ravel()  # it tried two kernels


def peers(study, folder):
    """The first field and the first scalar. Without test cases there is no error to give."""
    description, model = study.description, api.load_model(study.name, workspace=folder)
    field, scalar = next(iter(description.fields)), next(iter(description.scalars))
    recipe, tests = Recipe.of(study, "pod-gp"), study.usable("test")
    groups = recipe.cases, tests or recipe.cases[:1]
    x, new = (description.unit_cube(study.designs(cases)) for cases in groups)
    scores = api.evaluate(study.name, model.name, workspace=folder)["models"][model.name]

    def cell(fit, predict, error):
        return f"{duration(fit)}, {duration(predict)}" + f", {percent(error)}" * bool(tests)

    def ours(name, metric):
        data = Dataset.of(description.only([name]), recipe.cases)
        fit = timed(lambda: recipe.kind.fit(data, recipe.settings, Fitting()))[1]
        return cell(fit, prediction_seconds(model, [name]), scores[name][metric])

    yield "One field: `pod-gp`", ours(field, "E_n")
    one = description.only([field])
    known, unseen = ([truths(one, case)[field] for case in cases] for cases in groups)
    found = Field(x, new, known, unseen, one.fields[field].bounds).contest(ezyrb_rbf, False)
    yield "One field: EZyRB POD+RBF", cell(found.fit, found.predict, found.error)

    yield "One scalar: `pod-gp`", ours(scalar, "E_r")
    values, wanted = (np.array([case.scalars[scalar] for case in cases]) for cases in groups)
    with multiprocessing.get_context("spawn").Pool(1, _one_thread_quietly) as pool:
        pool.apply(int)  # its start is not timed
        try:
            fit, predict, answers = pool.apply_async(_krg, (x, values, new)).get(2 * PATIENCE)
            yield "One scalar: SMT KRG", cell(fit, predict, 100 * abs(answers / wanted - 1).mean())
        except multiprocessing.TimeoutError:
            yield "One scalar: SMT KRG", f"over {PATIENCE} s"


def _one_thread_quietly():
    warnings.simplefilter("ignore")
    threadpool_limits(1)


def measure(name, size, folder):
    yield from (("Commands", *found) for found in commands(name, folder, size))
    study = api.open_study(name, workspace=folder)
    yield from (("Page", *found) for found in clicks.walk(study, folder))
    yield from (("Python", *found) for found in python(study, folder))
    with one_thread():
        yield from (
            ("Peers: fit, predict one, test error", *found) for found in peers(study, folder)
        )


def main(arguments):
    _one_thread_quietly()
    table, titles = defaultdict(lambda: defaultdict(list)), []
    for name in arguments or SHIPPED + GENERATED:
        size = generated.Size(*map(int, name.split(","))) if "," in name else None
        titles.append(" × ".join(f"{n:,}" for n in size) if size else name)
        with tempfile.TemporaryDirectory() as folder:
            for part, label, cell in measure(size.name if size else name, size, Path(folder)):
                print(f"{titles[-1]}: {label}: {cell}", file=sys.stderr)
                table[part][label].append(cell)
    for label, cell in clicks.plain_dash():
        table["Page"][label] = [cell, *[""] * (len(titles) - 1)]
    print(f"{machine()}. Generated studies are cases × inputs × points.")
    for part, rows in table.items():
        print()
        heading(part, *titles)
        for label, cells in rows.items():
            row(label, *cells)


if __name__ == "__main__":
    main(sys.argv[1:])
