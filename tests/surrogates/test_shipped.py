"""The models that ship, against the cases that ship."""

import pytest

from explorer import api
from explorer.study.workspace import SHIPPED

STUDIES = sorted(path.name for path in (SHIPPED / "data").iterdir())


@pytest.mark.parametrize("folder", sorted(SHIPPED.glob("models/*/*")), ids=lambda path: path.name)
def test_each_model_was_trained_on_exactly_the_shipped_training_cases(folder):
    study, model = api.open_study(folder.parent.name), api.load_model(*folder.parts[-2:])
    assert model.card.is_current(study)
    assert model.card.description.essentials == study.description.essentials


@pytest.mark.parametrize("name", STUDIES)
def test_bands_cover_88_to_99_per_cent_of_left_out_values(name):
    scores = api.load_model(name).card.cross_validation.outputs
    assert scores.keys() == api.open_study(name).description.outputs.keys()
    assert {n: s.coverage for n, s in scores.items() if not 0.88 <= s.coverage <= 0.99} == {}


def test_the_injector_model_is_within_one_per_cent_on_the_test_cases():
    (scores,) = api.evaluate("injector", "pod-gp")["models"].values()
    assert {name: s["E_n"] for name, s in scores.items() if s["E_n"] > 1} == {}


@pytest.mark.parametrize(("name", "share"), [("injector", 1 / 5), ("hydrogen", 1 / 2)])
def test_the_default_is_well_ahead_of_every_shipped_network_on_every_field(name, share):
    scores = api.evaluate(name)["models"]
    default = scores.pop("pod-gp-shipped")
    networks = [found for found in scores.values() if "T" in found]
    assert len(networks) == (2 if name == "injector" else 1)
    for field in api.open_study(name).description.fields:
        assert default[field]["E_n"] < share * min(found[field]["E_n"] for found in networks)
