"""The papers' methods, against what the papers state and against independent calculations."""

from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from smt.surrogate_models import KRG

from explorer import api
from explorer.errors import ExplorerError
from explorer.surrogates import descent
from explorer.surrogates.contract import Curve
from explorer.surrogates.kinds import KINDS, mlp, unet
from explorer.surrogates.recipe import Recipe
from explorer.surrogates.storage import Shelf
from explorer.surrogates.workshop import prepare
from tests import duct


def test_the_unet_has_the_papers_size():
    network = unet.Network(4)
    convolutions = (torch.nn.Conv2d, torch.nn.ConvTranspose2d)
    assert sum(values.numel() for values in network.parameters()) == 486_337
    assert sum(isinstance(layer, convolutions) for layer in network.modules()) == 13 + 1
    assert network(torch.zeros(2, 4, 128, 256)).shape == (2, 1, 128, 256)


@given(st.integers(0, 10_000))
def test_the_loss_is_equations_18_and_19_cell_by_cell(seed):
    rng = np.random.default_rng(seed)
    guess, truth = rng.normal(size=(2, 2, 4, 5))
    fluid = rng.random(truth.shape) < 0.7
    total = 0
    for i, m, n in zip(*fluid.nonzero(), strict=True):
        total += (guess[i, m, n] - truth[i, m, n]) ** 2
        for p, q in ((m - 1, n), (m, n - 1)):
            if min(p, q) >= 0 and fluid[i, p, q]:
                slopes = (y[i, m, n] - y[i, p, q] for y in (truth, guess))
                total += 70 * np.subtract(*slopes) ** 2
    found = unet.mixed_loss(*(torch.tensor(a)[:, None].double() for a in (guess, truth, fluid)), 70)
    assert found.item() == pytest.approx(total / fluid.sum())


def test_table_5_is_the_default_and_an_option_overrides_it_for_all_fields_or_one():
    plain = unet.UNetSettings.of({})
    assert plain.training("u_rms")["batch"] == 8
    assert (plain.training("T")["learning_rate"], plain.training("Z")["gdl"]) == (0.0047, 30)
    changed = unet.UNetSettings.of({"gdl": "5", "Z.gdl": "0"})
    assert [changed.training(name)["gdl"] for name in ("T", "Z", "other")] == [5, 0, 5]


def test_each_padded_mlp_is_the_plain_network_of_its_own_size():
    networks = mlp.Networks(3, torch.tensor(mlp.GRID)).eval()
    networks.initialise()
    x = torch.randn(5, 3, generator=torch.Generator().manual_seed(0))
    found = networks(x.expand(21, -1, -1)).detach().numpy()
    weights, biases = (
        [p.detach().numpy() for p in ps] for ps in (networks.weights, networks.biases)
    )
    for n, (depth, width) in enumerate(product((1, 2, 3), range(2, 9))):
        values = x.numpy()
        for layer in range(depth):
            matrix = weights[layer][n, : values.shape[1], :width]
            values = np.maximum(values @ matrix + biases[layer][n, 0, :width], 0)
        expected = values @ weights[-1][n, :width, 0] + biases[-1][n, 0, 0]
        np.testing.assert_allclose(found[n], expected, atol=1e-6)


def test_the_mlp_learns_and_records_its_architectures(ducted):
    model = api.train("duct", "mlp", options={"folds": 1, "epochs": 300})
    assert api.evaluate("duct", "mlp")["models"]["mlp"]["gain"]["E_r"] < 3  # the mean gives 15
    assert all(layers[0] == 2 and 2 <= layers[1] <= 8 for layers in model.card.facts.values())
    assert len(model.card.curves["all scalars"].validation) == 50


@pytest.mark.filterwarnings("ignore")
def test_stored_kriging_answers_as_smt_does_when_trained_directly(ducted):
    study = ducted.study("duct")
    model = api.train("duct", "kriging", options={"folds": 1, "starts": 2})
    cases = [study.cases[name] for name in model.card.fitted]
    x, new = study.designs(cases), study.designs(study.usable("test"))
    peer = KRG(
        poly="linear", corr="squar_exp", hyper_opt="Cobyla", print_global=False, nugget=1e-12
    )
    peer.set_training_values(x, np.array([case.scalars["swing"] for case in cases]))
    peer.train()
    mean, std = model.surrogate.scalars(new, ["swing"])["swing"]
    np.testing.assert_allclose(mean, peer.predict_values(new).ravel(), atol=1e-3)
    np.testing.assert_allclose(std, peer.predict_variances(new).ravel() ** 0.5, rtol=0.5)


@pytest.mark.parametrize(
    ("preset", "layers", "latent", "stride"),
    [
        *[("C1", 3, 20, 1), ("c2", 2, 20, 1), ("C3", 4, 20, 1), ("C4", 3, 10, 1), ("C5", 3, 30, 1)],
        *[("C6", 3, 20, 2), ("FC1", 3, 20, 0), ("FC2", 2, 20, 0), ("FC3", 4, 20, 0)],
        *[("FC4", 3, 10, 0), ("FC5", 3, 30, 0)],
    ],
)
def test_the_presets_are_table_2(preset, layers, latent, stride):
    kind = KINDS["cae" if stride else "fcae"]
    network = kind.network(4, kind.settings_type.of({"preset": preset, "rows": 20}))
    code = network.encoder(torch.zeros(1, 4, 20, 40))
    assert (code.shape, network.decoder(code).shape) == ((1, latent), (1, 4, 20, 40))
    own = [
        m for m in network.encoder if isinstance(m, torch.nn.Conv2d if stride else torch.nn.Linear)
    ]
    assert [m.stride[0] if stride else 0 for m in own] == [stride] * layers


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("cae", {"epochs": 40, "rows": 16}),
        ("fcae", {"epochs": 60, "rows": 16, "learning_rate": 2e-3}),
    ],
)
def test_an_autoencoder_learns_and_reports_its_reconstruction(ducted, kind, options, monkeypatch):
    monkeypatch.setattr(descent, "CURVE_POINTS", 12)
    card = api.train("duct", kind, options=options).card
    (curve,) = card.curves.values()
    assert curve.validation[-1] < curve.validation[0] / 3
    assert 0 < card.reconstruction["heat"] < 3


def test_a_stopped_training_resumes_and_ends_with_the_same_weights(ducted, monkeypatch):
    monkeypatch.setattr(descent, "_SAVE_EVERY", 0)
    shelf = Shelf(ducted, ducted.study("duct"))
    recipe = Recipe.of(shelf.study, "unet", {"epochs": 3, "fields": "heat"})
    whole, said = prepare(shelf, recipe, lambda *_: None)(), []

    def stop(fraction, message):
        if "epoch 2" in message:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        prepare(shelf, recipe, stop)
    resumed = prepare(shelf, recipe, lambda fraction, message: said.append(message))()
    assert not any("epoch 1" in message for message in said)
    assert resumed.card.weights_sha256 == whole.card.weights_sha256
    assert resumed.card.curves["heat"].validation == whole.card.curves["heat"].validation
    assert not any((ducted.root / "checkpoints").iterdir())
    assert [resumed.giver(name).card.kind for name in ("heat", "mix")] == ["unet", "pod-gp"]


def test_folds_too_small_for_krigings_trend_get_a_clear_message(workspace):
    duct.create(workspace, train=5)
    with pytest.raises(ExplorerError, match="cannot fix kriging's linear trend"):
        api.train("duct", "kriging", options={"folds": 2, "starts": 1})


def test_a_partial_model_brings_a_default_one_with_it(workspace):
    duct.create(workspace, train=6)
    model = api.train("duct", "kriging", options={"folds": 1, "starts": 1})
    assert model.rest.name == api.load_model("duct").name


def test_the_late_gain_compares_the_last_two_fifths():
    curve = Curve(planned=10, epochs=[2, 6, 7, 8, 9, 10], validation=[9, 7, 5, 3, 3.2, 2.8])
    assert curve.late_gain == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("unet", {"epoch": 3}, "Unknown setting 'epoch'. Choose from: .*epochs"),
        ("unet", {"epochs": "many"}, "epochs = 'many'"),
        ("unet", {"T.gdl": 1}, "Unknown field 'T'"),
        ("unet", {"heat.gdl": -1}, r"heat\.gdl = -1"),
        ("cae", {"preset": "FC1"}, "'C1', 'C2'"),
        ("fcae", {"rows": 512, "latent": 256, "layers": 1}, "the limit of 300,000,000"),
        ("mlp", {"learning_rate": "nan"}, "finite"),
        ("pod-gp", {"epochs": 5}, "Unknown setting"),
    ],
)
def test_bad_settings_are_refused_by_name(ducted, kind, options, message):
    with pytest.raises(ExplorerError, match=message):
        api.train("duct", kind, options=options)
