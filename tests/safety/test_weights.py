"""A model's two files come from anyone: they run no code, and ask for no more than they hold."""

import hashlib
import io
import json
import shutil

import pytest
import safetensors.torch
import torch

from explorer import api
from explorer.errors import ExplorerError
from explorer.study.workspace import SHIPPED


@pytest.fixture
def forged(workspace):
    """Load a shipped model after changing its card, and its weights with their checksum."""

    def load(model, /, weights=bytes, settings=None, **changes):
        folder = workspace.root / "models" / "injector" / "forged"
        shutil.copytree(SHIPPED / "models" / "injector" / f"{model}-shipped", folder)
        path, card = (
            folder / "weights.safetensors",
            json.loads((folder / "model.json").read_bytes()),
        )
        path.write_bytes(content := weights(path.read_bytes()))
        card["settings"] |= settings or {}
        card |= changes | {"weights_sha256": hashlib.sha256(content).hexdigest()}
        (folder / "model.json").write_text(json.dumps(card))
        return api.load_model("injector", "forged")

    return load


def tensors(change):
    def changed(content):
        found = safetensors.torch.load(content)
        kept = {name: v for name, v in (found | change(found)).items() if v is not None}
        return safetensors.torch.save(kept)

    return changed


def test_a_copied_model_loads(forged):
    assert forged("cae").card.kind == "cae"


def test_weights_are_never_unpickled(forged, trap):
    torch.save(trap, pickled := io.BytesIO())
    with pytest.raises(ExplorerError, match="it is no safetensors file"):
        forged("mlp", lambda _: pickled.getvalue())
    assert not trap.has_sprung


def test_a_card_cannot_name_code_as_its_kind(forged):
    with pytest.raises(ExplorerError, match=r"Unknown .* 'os\.system'"):
        forged("mlp", kind="os.system")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rows": 10**6}, "rows = 1000000: it should be less than or equal to 512"),
        ({"layers": 10**6}, "layers = 1000000"),
        ({"rows": 512, "latent": 256, "layers": 1}, "parameters of the network pass the limit"),
        ({"rows": 512, "latent": 200}, r"decoder\.0\.weight has the shape"),
        ({"fields": ["T"]}, "its scores are not of the outputs"),
    ],
)
def test_a_card_cannot_call_for_a_larger_network_than_its_weights(forged, settings, message):
    with pytest.raises(ExplorerError, match=message):
        forged("cae", settings=settings)


def many_designs(prefix):
    return lambda t: {prefix + n: torch.zeros(2001, t[prefix + n].shape[1]) for n in "xy"}


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("mlp", lambda t: {"networks.shapes": t["networks.shapes"] * 10**6}, "depth or width"),
        ("mlp", lambda t: {"networks.shapes": torch.ones(10**5, 2)}, "networks.shapes has the"),
        ("unet", lambda t: {"inputs": torch.ones(2, 1, 10**5)}, "inputs has the shape"),
        ("unet", lambda t: {"scale.T": None}, r"lacks the tensor scale\.T"),
        ("pod-gp", lambda t: {"x": torch.zeros(10**5, 3)}, "scalars.y has the shape"),
        ("pod-gp", lambda t: {"modes.hyper": t["modes.hyper"].repeat(1, 99, 1)}, "regions pass"),
        ("kriging", many_designs("c_star."), "2,001 designs pass the limit"),
        ("cae", many_designs("latent."), "2,001 designs pass the limit"),
    ],
)
def test_weights_that_do_not_fit_are_refused_before_anything_is_built(
    forged, kind, change, message
):
    with pytest.raises(ExplorerError, match=message):
        forged(kind, tensors(change))
