"""Every release must open `fixtures/format-1`. A new format gets a new folder beside it.

Its cases are shipped injector runs, cut down to two scalars, a profile and a field. In
`expected.json` their numbers are those of the shipped files, and the predictions are those of
the release that trained the model.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from explorer import api
from explorer.errors import ExplorerError
from explorer.study.pins import pin, pins

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPECTED = json.loads((FIXTURE / "expected.json").read_bytes())


@pytest.fixture(autouse=True)
def stored(workspace):
    shutil.copytree(FIXTURE / "workspace", workspace.root)


def test_the_study_opens_with_every_case_and_decision():
    study = api.open_study("small")
    assert [*study.description.outputs] == ["c_star", "q_wall", "q_flux", "T"]
    assert study.cases.keys() == EXPECTED["cases"].keys()
    for name, expected in EXPECTED["cases"].items():
        case = study.case(name)
        assert (case.split, case.status) == (expected["split"], expected["status"])
        assert case.design | case.scalars == expected["numbers"]
        points, triangles, fields, profiles = vars(case.solution()).values()
        arrays = points[triangles], fields["T"][triangles], *profiles["q_flux"]
        assert [np.mean(a, dtype=float) for a in arrays] == pytest.approx(expected["means"])


def test_the_model_predicts_what_it_did_and_knows_its_cases():
    model = api.load_model("small")
    assert model.name == EXPECTED["model"]
    assert model.card.is_current(api.open_study("small"))
    for part, points in (("scalars", None), ("fields", EXPECTED["points"])):
        found = api.predict(model, EXPECTED["design"], points)
        for name, values in EXPECTED[part].items():
            tolerance = 1e-2 if name.endswith("_std") else 1e-4
            assert found[name].tolist() == pytest.approx(values, rel=tolerance)


def test_the_pins_open_and_a_removed_ones_key_stays_unused():
    study = api.open_study("small")
    assert {key: found.model_dump() for key, found in pins(study).items()} == EXPECTED["pins"]
    assert pin(study, EXPECTED["design"]) == "4"


@pytest.mark.parametrize(
    ("file", "opening"),
    [
        ("study.toml", lambda: api.open_study("small").cases),
        ("model.json", lambda: api.load_model("small", EXPECTED["model"])),
        ("pins.json", lambda: api.pin("small", EXPECTED["design"])),
    ],
)
def test_a_newer_format_is_refused_by_name_and_left_as_it_is(workspace, file, opening):
    (path,) = workspace.root.rglob(file)
    newer = re.sub(rb"(format\W+)1", rb"\g<1>2", path.read_bytes(), count=1)
    path.write_bytes(newer)
    with pytest.raises(ExplorerError, match=f"{file}: it has format version 2.*Upgrade"):
        opening()
    assert path.read_bytes() == newer
