"""The default model beside the papers' models, EZyRB and SMT, on the same cases and grid.

    pip install -r benchmarks/requirements.txt
    python -m benchmarks.accuracy [--noise] [STUDY ...]

The default and the peers are trained here, on one thread. The papers' models are the shipped
ones. With --noise the training cases get the noise of `benchmarks/noise.py`, the errors are
against the clean test cases, and the papers' models, which take hours to retrain, are left out.
"""

import sys
import tempfile
import warnings
from functools import partial

import numpy as np
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks.harness import heading, machine, row, timed
from benchmarks.noise import noisy_copy
from benchmarks.peers import FIELD_PEERS, Field, smt_krg
from explorer import api
from explorer.analysis import leaderboard
from explorer.figures.labels import duration, percent
from explorer.study.workspace import Workspace
from explorer.surrogates import validation
from explorer.surrogates.contract import Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import one_thread
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.scoring import Scores, compare, truths
from explorer.surrogates.storage import Shelf

MANY = 100_000


class Contest:
    def __init__(self, workspace, study, noisy):
        self.workspace, self.study, self.noisy = workspace, study, noisy
        self.description = description = study.description
        self.model = api.train(study.name, workspace=workspace.root)
        self.entries = leaderboard.entries(Shelf(workspace, study))
        self.ours = next(entry for entry in self.entries if entry.name == self.model.name).test
        groups = [study.usable(split) for split in ("train", "test")]
        self.x, self.new = (description.unit_cube(study.designs(cases)) for cases in groups)
        self.known, self.unseen = ([truths(description, c) for c in cases] for cases in groups)

    def rivals(self, names):
        """The papers' models and the nearest run: test errors, then fit and prediction times."""
        found = {}
        for entry in self.entries:
            model, errors = entry.model, entry.test.errors(self.description)
            if names[0] in errors and not (model and model.card.kind == "pod-gp"):
                times = (
                    [model.card.seconds, leaderboard.prediction_seconds(model, names)]
                    if model
                    else []
                )
                found[model.card.kind if model else entry.name] = [errors[n] for n in names], times
        return found

    def default(self, names):
        """The fit reads the cases and aligns them too."""
        description, recipe = self.description.only(names), Recipe.of(self.study, "pod-gp")

        def from_disk():
            recipe.kind.fit(Dataset.of(description, recipe.cases), recipe.settings, Fitting())

        times = [timed(from_disk, 3)[1], leaderboard.prediction_seconds(self.model, names)]
        return [self.ours.errors(self.description)[name] for name in names], times

    def first_fold(self, names):
        """The default with only the cases that the shipped networks were fitted to."""
        case = next(n for n, seen in self.model.card.cases.items() if seen.fold == 0)
        fold = validation.without(self.workspace, self.study, self.model, self.study.case(case))
        found = {case.name: compare(fold, case) for case in self.study.usable("test")}
        errors = Scores.of(self.description, found, self.model.card.scales).errors(self.description)
        return [errors[name] for name in names], []

    def peer(self, choose, names):
        found = []
        for name in names:
            known, unseen = ([t[name] for t in group] for group in (self.known, self.unseen))
            field = Field(self.x, self.new, known, unseen, self.description.fields[name].bounds)
            found.append(field.contest(choose, self.noisy))
        errors, fits, predictions, choices = zip(*found, strict=True)
        choices = [f"{name}: {choice}" for name, choice in zip(names, choices, strict=True)]
        return errors, [sum(fits), sum(predictions)], choices


def table(title, names, rows):
    heading(title, *names, "Geometric mean", "Fit", "Predict one")
    for name, (errors, times) in rows.items():
        spent = [*map(duration, times)] or ["", ""]
        row(name, *(percent(e).removesuffix(" %") for e in (*errors, gmean(errors))), *spent)


def margin(title, rows, among):
    ratios = np.min([rows[name][0] for name in among], axis=0) / rows["pod-gp"][0]
    row(f"**{title} / pod-gp**", *(f"{r:.1f}x" for r in (*ratios, gmean(ratios))), "", "")


def fields(contest):
    names = [*contest.description.fields]
    rivals, rows, notes = contest.rivals(names), {"pod-gp": contest.default(names)}, []
    networks = [kind for kind in rivals if kind != leaderboard.NEAREST]
    if networks:
        rows["pod-gp on the networks' cases"] = contest.first_fold(names)
    for peer, choose in FIELD_PEERS.items():
        *rows[peer], choices = contest.peer(choose, names)
        notes.append(f"{peer} chose {'; '.join(choices)}.")
    table("E_n, %", names, rows := rows | rivals)
    margin("Best peer", rows, FIELD_PEERS)
    if networks:
        margin("Best network", rows, networks)
    faster = rows["SMT PODI"][1][0] / rows["pod-gp"][1][0]
    print(f"\npod-gp fits {faster:.0f}x faster than PODI.", *notes, sep="\n", end="\n\n")


def scalars(contest):
    description, names = contest.description, [*contest.description.scalars]
    many = np.random.default_rng(0).random((MANY, contest.x.shape[1]))
    errors, times, slow = [], np.zeros(2), 0

    def ask(peer, parts):
        return [(peer.predict_values(x), peer.predict_variances(x)) for x in parts]

    for name in names:
        y, truth = (np.ravel([t[name] for t in group]) for group in (contest.known, contest.unseen))
        peer, seconds = timed(partial(smt_krg, contest.x, y, contest.noisy))
        times += seconds / 2, timed(partial(ask, peer, [contest.new[:1]]), 5)[1]  # of two kernels
        slow += timed(partial(ask, peer, np.split(many, 100)))[1]
        errors.append(100 * np.mean(np.abs(peer.predict_values(contest.new).ravel() / truth - 1)))
    rows = {"pod-gp": contest.default(names), "SMT KRG": (errors, [*times])} | contest.rivals(names)
    table("E_r, %", names, rows)
    margin("SMT KRG", rows, ["SMT KRG"])
    low, high = description.ranges
    designs = dict(zip(description.inputs, (low + many * (high - low)).T, strict=True))
    quick = timed(lambda: api.predict(contest.model, designs), 3)[1]
    print(f"\nAll scalars with variance at {MANY:,} designs: pod-gp {duration(quick)}, ", end="")
    print(f"KRG {duration(slow)}: {slow / quick:.1f}x.\n")


def bands(contest):
    model, columns = contest.model, {"Cross-validation": contest.model.card.cross_validation}
    columns["Test"] = contest.ours
    if contest.noisy:
        noisy = contest.study.usable("check")
        columns["Test with noise"] = validation.evaluate(contest.workspace, model, noisy)
    heading("Coverage of pod-gp's 95 % band, %", *model.outputs)
    for title, scores in columns.items():
        row(title, *(f"{100 * scores.outputs[name].coverage:.0f}" for name in model.outputs))
    print()


def main(arguments):
    warnings.simplefilter("ignore")
    np.random.seed(0)  # noqa: NPY002 (EZyRB takes no seed for its restarts)
    noisy, names = "--noise" in arguments, [word for word in arguments if word != "--noise"]
    with tempfile.TemporaryDirectory() as folder, one_thread(), threadpool_limits(1):
        workspace = Workspace.at(folder)
        for study in map(workspace.study, names or [*workspace.studies()]):
            contest = Contest(workspace, noisy_copy(workspace, study) if noisy else study, noisy)
            print(f"## {contest.study.name}, {study.description.source}: ", end="")
            print(f"{len(contest.x)} train, {len(contest.new)} test; {machine()}\n")
            for part in (fields, scalars, bands):
                part(contest)


if __name__ == "__main__":
    main(sys.argv[1:])
