"""What every kind of model must do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from explorer import api
from explorer.errors import ExplorerError
from explorer.study.workspace import Workspace
from explorer.surrogates.kinds import KINDS
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.training import train
from explorer.surrogates.weights import from_bytes, to_bytes
from tests import duct

QUICK = {
    "pod-gp": {"folds": 2},
    "mlp": {"folds": 1, "epochs": 20},
    "kriging": {"folds": 1, "starts": 1},
    "unet": {"learning_rate": 1e-4, "epochs": 2},
    "cae": {"epochs": 2, "rows": 16},
    "fcae": {"epochs": 2, "rows": 16},
}
DESIGNS = pd.DataFrame({"gap": [0.0, 1.7, 4.0], "height": [3.0, 4.2, 5.0]})
POINTS = {"x": [-3.0, -3.0, 2.0, 8.0], "y": [0.5, 2.5, -2.0, 2.9]}
CASES = {"train": 10, "test": 1}

pytestmark = pytest.mark.parametrize("kind", KINDS)


def answers(model, designs=DESIGNS):
    """All scalars, then all fields, with their bands: one row a design."""
    tables = (api.predict(model, designs, at).to_numpy() for at in (None, POINTS))
    return np.hstack([table.reshape(len(designs), -1) for table in tables])


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    workspace = Workspace.at(tmp_path_factory.mktemp("kinds"))
    duct.create(workspace, **CASES)
    for kind, options in QUICK.items():
        api.train("duct", kind, options=options, workspace=workspace.root)
    return workspace


@pytest.fixture
def model(place, kind):
    return api.load_model("duct", kind, workspace=place.root)


@pytest.fixture(scope="module")
def answers_of_a_new_process(place):
    code = (
        "import sys, numpy; from explorer import api; "
        "from tests.surrogates.test_contract import KINDS, answers; "
        "models = {k: api.load_model('duct', k, workspace=sys.argv[1]) for k in KINDS}; "
        "numpy.savez(sys.argv[2], **{kind: answers(model) for kind, model in models.items()})"
    )
    path = place.root / "answers.npz"
    subprocess.run([sys.executable, "-c", code, place.root, path], check=True)
    return np.load(path)


@pytest.fixture
def retrained(place, kind, model):
    """Never stored, unlike `model`."""
    return replace(train(Recipe.of(place.study("duct"), kind, QUICK[kind])), rest=model.rest)


def test_the_same_seed_gives_the_same_model_and_a_new_process_loads_it(
    kind, model, retrained, answers_of_a_new_process
):
    assert retrained.card.weights_sha256 == model.card.weights_sha256
    np.testing.assert_allclose(answers_of_a_new_process[kind], answers(retrained), 1e-5, 1e-7)


def test_a_batch_equals_one_by_one(model):
    single = [answers(model, DESIGNS.iloc[[row]]) for row in range(len(DESIGNS))]
    np.testing.assert_allclose(np.vstack(single), answers(model), rtol=1e-4, atol=1e-6)


def test_it_answers_in_the_fluid_alone_and_the_default_gives_the_rest(place, kind, model):
    default = api.load_model("duct", workspace=place.root)
    fields = api.predict(model, DESIGNS.iloc[[1]], POINTS)
    assert fields["heat"].notna().tolist() == [True, False, True, True]
    scalars = api.predict(model, DESIGNS)["gain"]
    is_default = {
        "gain": scalars.equals(api.predict(default, DESIGNS)["gain"]),
        "heat": fields["heat"].equals(api.predict(default, DESIGNS.iloc[[1]], POINTS)["heat"]),
    }
    paints = kind in ("unet", "cae", "fcae")
    assert is_default == {"gain": paints or kind == "pod-gp", "heat": not paints}
    (scores,) = api.evaluate("duct", kind, workspace=place.root)["models"].values()
    assert ("gain" in scores, "heat" in scores) == (not paints, paints or kind == "pod-gp")


def test_a_change_of_units_changes_no_relative_error(workspace, kind, model):
    other = duct.create(workspace, **CASES, length=1e-3, value=1e3)
    found = train(Recipe.of(other, kind, QUICK[kind])).card.cross_validation.outputs
    for name, score in model.card.cross_validation.outputs.items():
        assert found[name].E_n == pytest.approx(score.E_n, rel=0.03, abs=2e-3), name


def test_duplicate_designs_and_constant_outputs_train(workspace, kind):
    study = duct.create(workspace, train=0, test=0)
    for n, design in enumerate([(0, 3), (4, 3), (0, 5), (4, 5), (2, 4), (1, 3.5), (2, 4), (0, 3)]):
        duct.add(study, f"c{n}", "train", *design, flat=0.25, gain=26 + n / 10)
    model = api.train("duct", kind, options=QUICK[kind])
    assert np.isfinite(api.predict(model, DESIGNS)).all(axis=None)
    np.testing.assert_allclose(api.predict(model, DESIGNS)["fixed"], 0.1, rtol=1e-6)
    flat = api.predict(model, DESIGNS, {"x": 5, "y": 1})
    np.testing.assert_allclose(flat["mix"], 0.25, rtol=1e-6)
    assert flat["mix_std"].max() < 1e-4


def test_too_few_cases_get_a_clear_message_and_the_stated_number_is_enough(workspace, kind):
    needed = 5 if kind == "kriging" else 4
    study = duct.create(workspace, train=needed - 1)
    with pytest.raises(ExplorerError, match=rf"at least {needed} different.* has {needed - 1} "):
        api.train("duct", kind)
    duct.add(study, "one-more", "train", 2, 4)
    options = QUICK[kind] | {"folds": needed if kind == "pod-gp" else 1}
    assert np.isfinite(api.predict(api.train("duct", kind, options=options), DESIGNS)).all(
        axis=None
    )


def test_test_cases_change_nothing(workspace, kind, model):
    study = duct.create(workspace, train=CASES["train"], test=0)
    duct.add(study, "wild", "test", 1, 4, flat=0.9, gain=1e6)
    changed = {"created", "seconds", "curves"}
    card = train(Recipe.of(workspace.study("duct"), kind, QUICK[kind])).card
    assert card.model_dump(exclude=changed) == model.card.model_dump(exclude=changed)


@pytest.mark.cuda
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_trains_and_predicts_as_the_cpu_does(place, kind, model, monkeypatch):
    assert {tensor.device.type for tensor in model.surrogate.tensors.values()} == {"cuda"}
    on_cuda = answers(model)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)

    def on_the_cpu(one):
        return one and replace(one, surrogate=from_bytes(one.card, to_bytes(one.surrogate)))

    moved = replace(on_the_cpu(model), rest=on_the_cpu(model.rest))
    np.testing.assert_allclose(answers(moved), on_cuda, rtol=5e-3, atol=1e-3)
    card = train(Recipe.of(place.study("duct"), kind, QUICK[kind])).card
    assert (card.device, model.card.device) == ("cpu", "cuda")
    for name, score in card.cross_validation.outputs.items():
        assert model.cross_validated(name).E_n == pytest.approx(score.E_n, rel=0.25, abs=0.05)
