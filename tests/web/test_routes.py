import io
import json

import numpy as np
import pandas as pd
import pytest

from explorer import api
from explorer.web.app import create_app
from explorer.web.guard import Guard
from tests import duct


@pytest.fixture
def client(ducted):
    return create_app(ducted, Guard.for_address()).server.test_client()


def frame(client, query):
    content = client.get(f"/frame?{query}").data
    end = 4 + int.from_bytes(content[:4], "little")
    return json.loads(content[4:end]), np.frombuffer(content[end:], np.uint8)


def test_a_frame_holds_the_cards_and_the_shades_of_the_design(client):
    header, shades = frame(client, "study=duct&set.gap=1&set.height=4&window=2 8 0 3")
    assert float(header["texts"]["value-gain"][0]) == pytest.approx(23, rel=0.01)
    image = header["charts"]["field-map"][0]
    row, column = np.indices(image["image"][1:])
    heat = duct.fields(image["x0"] + column * image["dx"], image["y0"] + row * image["dy"], 1, 4)[
        "heat"
    ]
    scale = api.load_model("duct").card.scales["heat"]
    np.testing.assert_allclose(
        shades, 254 * (heat.ravel() - scale.low) / (scale.high - scale.low), atol=1.2
    )


def test_a_new_model_is_served_without_a_restart_and_a_pinned_one_stays(client):
    old, status = api.load_model("duct").name, client.get("/status?study=duct").json
    new = api.train("duct", seed=1).name
    assert client.get("/status?study=duct").json != status
    for query, name in (("", new), (f"&model={old}", old)):
        assert f"Model {name}," in frame(client, f"study=duct{query}")[0]["texts"]["provenance"][0]


def test_the_profiler_saves_its_numbers_with_units_and_the_published_points(client):
    response = client.get("/chart/explore/profiler.csv")
    assert "injector-RANS-profiler.csv" in response.headers["Content-Disposition"]
    table = pd.read_csv(io.BytesIO(response.data))
    published = table[table.series == "LES"].dropna(subset=["l_r [mm]", "c* [m/s]"])
    assert published["c* [m/s]"].tolist() == [1461.2, 1516.6, 1538.5]
    assert table["95 % band ± c* [m/s]"].gt(0).sum() == 3 * 25


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("frame?set.l_r=16", "outside the study's range"),
        ("frame?set.l_r=nan", "not a number"),
        ("frame?set.recess=1", "Unknown input 'recess'"),
        ("frame?study=../..", "Unknown study"),
        ("frame?model=../..", "Unknown model"),
        ("frame?field=p", "Unknown field 'p'"),
        ("frame?iso.Z=0,2", "ambiguous"),
        ("frame?iso.Z=1 2 3 4 5 6 7 8 9", "at most 8"),
        ("frame?window=1 0 0 1", "window must be"),
        ("chart/validate/map-error.csv?limit=-1", "above zero"),
        ("chart/explore/nothing.json", "Unknown chart"),
    ],
)
def test_a_bad_view_is_refused_with_the_cause(client, path, message):
    response = client.get(f"/{path}")
    assert (response.status_code, response.mimetype) == (400, "text/plain")
    assert message in response.text


@pytest.mark.parametrize(
    "query", ["window=500 600 0 1", "window=0 1 1 2&lower=u", "set.l_r=0&iso.T=9999"]
)
def test_odd_but_valid_views_are_drawn(client, query):
    header, shades = frame(client, query)
    assert len(shades) == np.prod(header["charts"]["field-map"][0]["image"][1:])
