"""Flask's test client calls the app in this process: none of these names is ever contacted."""

import re

import pytest

from explorer.errors import ExplorerError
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


def every_route(browser):
    rules = browser.application.url_map.iter_rules()
    found = [(m, re.sub("<.*?>", "csv", r.rule)) for r in rules for m in r.methods - {"HEAD"}]
    assert ("PUT", "csv") in {(method, path.rpartition("/")[2]) for method, path in found}
    return found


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
        ("127.0.0.1", {"headers": {"X-Forwarded-Proto": "https"}}),
        ("127.0.0.1", {"headers": {"Via": "1.1 rig"}}),
        ("127.0.0.1", {"environ_overrides": {"SERVER_PROTOCOL": "HTTP/1.0"}}),
        ("0.0.0.0", {}),
    ],
)
def test_anything_else_is_refused_on_every_route(workspace, address, request_options):
    browser = client(workspace, Guard.for_address(address))
    for method, path in [*every_route(browser), ("GET", "/?token=guess"), ("GET", "/?token=")]:
        response = browser.open(path, method=method, **request_options)
        assert (response.status_code, "access token" in response.text) == (403, True), path


def test_under_a_prefix_every_route_needs_the_token_and_refuses_other_sites(workspace):
    guard = Guard.for_address(prefix="tools/injector")
    browser, bearer = client(workspace, guard), {"Authorization": f"Bearer {guard.token}"}
    assert {browser.get(f"/tools/injector{r}", headers=bearer).status_code for r in ROUTES} == {200}
    for method, path in every_route(browser):
        assert browser.open(path, method=method).status_code == 403, path
        foreign = bearer | {"Origin": "http://rig.example"}
        assert browser.open(path, method=method, headers=foreign).status_code == 403, path
    entry = browser.get(f"/?token={guard.token}", headers={"X-Forwarded-Proto": "https"})
    assert {"Secure", "Path=/tools/injector/"} <= {*entry.headers["Set-Cookie"].split("; ")}


@pytest.mark.parametrize("prefix", ["https://rig.example/a", "a b", "a/../b", "<name>"])
def test_a_prefix_that_is_no_plain_path_is_refused(prefix):
    with pytest.raises(ExplorerError, match="must be a path"):
        Guard.for_address(prefix=prefix)


@pytest.mark.parametrize(("use", "status"), [("document", 200), ("image", 403), ("script", 403)])
def test_another_site_may_link_here_but_not_load_anything(workspace, use, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}
    assert client(workspace, Guard.for_address()).get("/", headers=headers).status_code == status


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
