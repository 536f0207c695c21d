import optuna
import pytest
from distributed import LocalCluster

from explorer import api
from explorer.errors import ExplorerError
from explorer.surrogates import tuning
from explorer.surrogates.live import Live
from explorer.surrogates.tuning import Search

QUICK = {"epochs": 2, "rows": 8, "folds": 2}


def test_a_stopped_search_resumes_and_its_best_trial_trains_to_the_same_score(ducted):
    def stop(fraction, message):
        if message.startswith("Trial 2 of"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.tune("duct", "cae", 3, options=QUICK, progress=stop)
    said = []
    found = api.tune("duct", "cae", 3, options=QUICK, progress=lambda f, m: said.append(m))
    assert not any(message.startswith("Trial 1") for message in said)
    assert len({str(trial.options) for trial in found.trials}) == 3
    assert found.best.error == min(trial.error for trial in found.trials)
    assert Live.model_validate_json(found.model_dump_json()) == found
    fold = api.train("duct", "cae", options=found.best_options | {"folds": 2}).card.curves
    journal = next(ducted.root.glob("searches/duct/*/trials.log")).read_text()
    assert repr(fold["all fields"].validation[-1])[:8] in journal


def test_trials_run_on_a_dask_cluster_as_they_do_here(ducted, trained_duct, tmp_path):
    options = QUICK | {"folds": 1}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as c:
        remote = api.tune(
            "duct", "fcae", 2, options=options, workers=2, scheduler=c.scheduler_address
        )
    search = Search.of(trained_duct.study("duct"), "fcae", options)
    local = tuning.tune(tmp_path / "other", search, 2, workers=2)
    assert [t.options for t in remote.trials] == [t.options for t in local.trials]
    assert [t.error for t in remote.trials] == pytest.approx([t.error for t in local.trials], 1e-2)


@pytest.mark.parametrize(("others", "is_pruned"), [(1e-3, True), (1e3, False)])
def test_a_trial_that_lags_behind_the_earlier_ones_is_pruned(ducted, others, is_pruned):
    options = {"epochs": 4, "rows": 8, "folds": 1}
    recipe = Search.of(ducted.study("duct"), "cae", options).recipe
    steps = dict.fromkeys(range(1, 5), others)
    earlier = [optuna.trial.create_trial(value=others, intermediate_values=steps)] * 3
    task = tuning._Attempt("cae", options, recipe.read(), recipe.folds, earlier, tuning.Fitting())
    error, reported, _ = tuning._attempt(task)
    assert (error is None, len(reported)) == (is_pruned, 1 if is_pruned else 4)


def test_the_unets_ranges_are_table_4_less_what_the_user_fixes(workspace):
    ranges = Search.of(workspace.study("injector"), "unet", {"fields": "Y_O2", "batch": 4}).ranges
    assert {name: (r.low, r.high, r.step) for name, r in ranges.items()} == {
        "Y_O2.learning_rate": (0.0001, 0.001, None),
        "Y_O2.dropout": (0, 0.02, 0.005),
        "Y_O2.decay": (0.85, 0.99, 0.01),
        "Y_O2.weight_decay": (0, 0.1, 0.02),
        "Y_O2.gdl": (0, 20, 2),
    }


@pytest.mark.parametrize(
    ("kind", "trials", "options", "message"),
    [
        ("pod-gp", 5, {}, "Only unet, cae and fcae"),
        ("cae", 0, {}, "1 to 1000"),
        ("unet", 5, {"fields": "heat,mix"}, "one field at a time"),
    ],
)
def test_a_search_that_cannot_be_run_is_refused(ducted, kind, trials, options, message):
    with pytest.raises(ExplorerError, match=message):
        api.tune("duct", kind, trials, options=options)
