"""Flask's test client calls the app in this process: none of these names is ever contacted."""

import pytest

from explorer.web.app import create_app
from explorer.web.guard import Guard

ROUTES = [
    "/",
    "/frame",
    "/status",
    "/_dash-layout",
    "/chart/data/joint-plots.csv",
    "/assets/view.js",
]
FOREIGN = {"base_url": "http://rig.example"}


def client(workspace, guard):
    return create_app(workspace, guard).server.test_client()


@pytest.mark.parametrize("host", ["localhost", "localhost:8050", "127.0.0.1:8050", "[::1]:8050"])
def test_this_machine_needs_no_token(workspace, host):
    browser = client(workspace, Guard.for_address())
    assert {browser.get(route, headers={"Host": host}).status_code for route in ROUTES} == {200}


@pytest.mark.parametrize(
    ("address", "request_options"),
    [
        ("127.0.0.1", FOREIGN),
        ("127.0.0.1", {"base_url": "http://127.0.0.1.rig.example"}),
        ("127.0.0.1", {"environ_base": {"REMOTE_ADDR": "192.0.2.7"}}),
        ("127.0.0.1", {"headers": {"X-Forwarded-For": "192.0.2.7"}}),
        ("0.0.0.0", {}),
    ],
)
def test_anything_else_is_refused_on_every_route(workspace, address, request_options):
    browser = client(workspace, Guard.for_address(address))
    for route in [*ROUTES, "/?token=guess", "/?token="]:
        response = browser.get(route, **request_options)
        assert (response.status_code, "access token" in response.text) == (403, True)


def test_the_token_is_traded_for_a_cookie_and_leaves_the_url(workspace):
    guard = Guard.for_address("0.0.0.0")
    browser = client(workspace, guard)
    response = browser.get(f"/validate?token={guard.token}&map=u", **FOREIGN)
    assert response.location == "?map=u"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert browser.get("/frame", **FOREIGN).status_code == 200


def test_a_chosen_token_is_asked_of_everyone_and_works_as_a_header(workspace, monkeypatch):
    monkeypatch.setenv("INJECTOR_EXPLORER_TOKEN", "chosen")
    browser = client(workspace, Guard.for_address())
    assert browser.get("/frame").status_code == 403
    assert browser.get("/frame", headers={"Authorization": "Bearer chosen"}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Origin": "http://localhost"}, True),
        ({"Sec-Fetch-Site": "same-origin"}, True),
        ({"Origin": "http://rig.example"}, False),
        ({"Origin": "http://localhost:9999"}, False),
        ({"Origin": "null"}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "http://rig.example"}, False),
    ],
)
def test_only_the_page_itself_may_write(workspace, headers, allowed):
    build = {
        "output": "page.children",
        "outputs": {"id": "page", "property": "children"},
        "inputs": [
            {
                "id": "route",
                "property": "data",
                "value": {"page": "train", "query": "", "serial": "1"},
            }
        ],
    }
    browser = client(workspace, Guard.for_address())
    response = browser.post("/_dash-update-component", json=build, headers=headers)
    assert response.status_code == (200 if allowed else 403)
