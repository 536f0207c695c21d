import json
from dataclasses import replace

import numpy as np
import pytest

from explorer import api
from explorer.errors import ExplorerError
from explorer.study.case import Case
from explorer.surrogates import validation
from explorer.surrogates.folds import assign_folds
from explorer.surrogates.metrics import score
from explorer.surrogates.scoring import compare
from explorer.surrogates.storage import Shelf
from tests import duct

DESIGN = {"gap": 1.7, "height": 4.2}
POINTS = {"x": [-3.0, -1.0, 2.0, 8.0], "y": [0.5, 1.5, -3.0, 4.0]}


def test_an_unseen_design_is_predicted_closely(ducted):
    model = api.load_model("duct")
    scalars = api.predict(model, DESIGN).iloc[0]
    for name, expected in duct.scalars(**DESIGN).items():
        assert scalars[name] == pytest.approx(expected, rel=0.01)
    fields = api.predict(model, DESIGN, POINTS)
    expected = duct.fields(np.array(POINTS["x"]), np.abs(POINTS["y"]), **DESIGN)
    np.testing.assert_allclose(fields["heat"], expected["heat"], atol=0.3)
    np.testing.assert_allclose(fields["mix"], expected["mix"], atol=0.02)
    x, flux = model.profile(DESIGN, "flux")
    np.testing.assert_allclose(flux.mean, duct.flux(x, **DESIGN), rtol=0.01)


def test_predictions_keep_to_physical_bounds(ducted):
    model = api.load_model("duct")
    raw = model.surrogate.fields(DESIGN, ["mix"])[1]["mix"].mean
    bounded = model.flow(DESIGN).fields["mix"].mean
    assert raw.min() < 0 == bounded.min()
    assert raw.max() > 1 == bounded.max()


def test_a_batch_equals_one_by_one(ducted):
    model = api.load_model("duct")
    designs = [{"gap": gap, "height": 3.5} for gap in np.linspace(0, 4, 6000)]
    batch = api.predict(model, designs)
    for row in (0, 2999, 5999):
        np.testing.assert_allclose(batch.iloc[row], api.predict(model, designs[row]).iloc[0], 1e-4)


def test_test_and_check_cases_change_nothing_in_a_model(ducted):
    study = ducted.study("duct")
    duct.add(study, "wild", "test", 1, 4, gain=1e6)
    duct.add(study, "wilder", "check", 2, 4, gain=1e9)
    study.case("test-0").solution_file.unlink()
    changed = ("created", "seconds")
    before, after = api.load_model("duct").card, api.train("duct").card
    assert after.model_dump(exclude=changed) == before.model_dump(exclude=changed)


def test_a_left_out_case_shapes_neither_its_prediction_nor_its_band(workspace):
    found = []
    for name, gain in (("plain", 26.0), ("wild", 40.0)):
        duct.add(duct.create(workspace, name, train=9, test=0), "odd", "train", 2, 4, gain=gain)
        model = api.train(name)
        found.append((model.card.cross_validation.cases["odd"]["gain"], model.calibration["gain"]))
    (plain, narrow), (wild, wide) = found
    assert wild.mean == plain.mean == pytest.approx(26, rel=0.01)
    assert abs(wild.mean - 40) > 1.96 * wild.std  # a band calibrated on it would have held it
    assert wide > 10 * narrow


def test_the_left_out_prediction_shown_is_the_one_that_was_scored(ducted):
    study, model = ducted.study("duct"), api.load_model("duct")
    fold = validation.without(ducted, study, model, study.case("train-3"))
    assert len(fold.surrogate.tensors["x"]) < len(model.card.cases)
    shown = compare(fold, study.case("train-3"))
    recorded = model.card.cross_validation.cases["train-3"]
    error = score([shown["heat"]], model.card.scales["heat"]).E_n
    assert error == pytest.approx(recorded["heat"].error, rel=0.01)
    assert shown["gain"].estimate.std[0] == pytest.approx(recorded["gain"].std, rel=0.01)


def test_repeats_of_a_design_share_a_fold():
    designs = np.random.default_rng(0).random((30, 2))
    folds = assign_folds(np.vstack([designs, designs]), seed=1)
    assert (folds[:30] == folds[30:]).all()
    assert np.bincount(folds).tolist() == [6] * 10


def test_a_study_of_scalars_alone_trains_with_repeated_designs(workspace):
    study = workspace.create_study("bare", duct.description(fields={}, profiles={}, geometry=None))
    for n, (gap, height) in enumerate([(0, 3), (4, 3), (0, 5), (4, 5), (2, 4), (2, 4)]):
        study.add_case(
            Case(f"c{n}", "train", {"gap": gap, "height": height}, duct.scalars(gap, height))
        )
    found = api.predict(api.train("bare"), {"gap": 2, "height": 4}).iloc[0]
    assert (found["gain"], found["fixed"], found["fixed_std"]) == (pytest.approx(26, 0.01), 0.1, 0)


def test_a_retrained_model_is_scored_anew_and_the_old_one_remains(ducted):
    (old,) = api.evaluate("duct")["models"].items()
    for name in ("train-0", "train-1", "train-2", "train-3"):
        ducted.study("duct").decide(name, "exclude")
    new = api.train("duct")
    scores = api.evaluate("duct")["models"]
    assert scores[old[0]] == old[1] != scores[new.name]
    assert api.load_model("duct").name == api.load_model("duct", "pod-gp").name == new.name
    assert not api.load_model("duct", old[0]).card.is_current(ducted.study("duct"))


def test_a_model_outlives_its_cases_and_stays_in_memory(ducted):
    for path in ducted.root.glob("studies/duct/cases/*"):
        path.unlink()
    model = api.load_model("duct")
    assert api.predict(model, DESIGN, POINTS)["heat"].notna().all()
    assert api.load_model("duct").surrogate is model.surrogate
    with pytest.raises(ExplorerError, match="cases have changed"):
        study = ducted.study("duct")
        validation.without(ducted, study, model, study.case("train-3"))


def test_two_models_of_one_name_are_both_kept(ducted):
    shelf = Shelf(ducted, ducted.study("duct"))
    model = shelf.load()
    assert shelf.publish(model).name == f"{model.name}-2"
    assert len(replace(shelf).cards()) == 2


def test_a_damaged_or_newer_model_is_refused_by_name(ducted):
    (folder,) = ducted.root.glob("models/duct/*")
    weights = bytearray((folder / "weights.safetensors").read_bytes())
    weights[-9] ^= 1
    (folder / "weights.safetensors").write_bytes(weights)
    with pytest.raises(ExplorerError, match=r"weights\.safetensors: it is damaged"):
        api.load_model("duct")
    card = json.loads((folder / "model.json").read_bytes())
    (folder / "model.json").write_text(json.dumps(card | {"format": 2}))
    with pytest.raises(ExplorerError, match="format version 2"):
        api.load_model("duct", folder.name)
