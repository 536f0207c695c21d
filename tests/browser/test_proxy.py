"""The manual's own nginx block, before two servers that share a workspace."""

import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.harness import ROOT, explorer, free_port, wait_for

pytestmark = pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
PREFIX, TOKEN = "tools/injector/", "chosen"
_SCRATCH = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture
def proxied(ducted, tmp_path, monkeypatch):
    """The proxy's URL, and the servers' own URLs and processes."""
    monkeypatch.setenv("INJECTOR_EXPLORER_TOKEN", TOKEN)
    block = re.search("```nginx(.*?)```", (ROOT / "docs/serving.md").read_text(), re.DOTALL)[1]
    with ExitStack() as stack:
        servers = [stack.enter_context(explorer(ducted.root, "--prefix", PREFIX)) for _ in "ab"]
        port, config = free_port(), tmp_path / "nginx.conf"
        config.write_text(f"""
            daemon off; master_process off; user root root; pid {tmp_path}/nginx.pid; events {{}}
            http {{
                access_log off; {" ".join(f"{name}_temp_path {tmp_path};" for name in _SCRATCH)}
                upstream app {{ {" ".join(f"server {u.split('/')[2]};" for u, _ in servers)} }}
                server {{ listen 127.0.0.1:{port}; {block.replace("127.0.0.1:8050", "app")} }}
            }}""")
        nginx = stack.enter_context(subprocess.Popen(["nginx", "-c", config, "-e", "stderr"]))
        stack.callback(nginx.kill)
        wait_for(url := f"http://127.0.0.1:{port}/{PREFIX}", nginx)
        yield url, servers


def test_the_app_works_under_a_prefix_and_keeps_its_rules(open_tab, proxied, ducted):
    url, servers = proxied
    tab = open_tab(url)
    get, post = tab.page.request.get, tab.page.request.post
    for path in ("", "frame", "assets/view.js", "export/study.zip"):
        assert (
            get(url + path).status == get(url + path, headers={"Host": "localhost"}).status == 403
        )

    tab.open(f"?token={TOKEN}&study=duct")
    assert tab.page.url == f"{url}?study=duct"
    assert [cookie["path"] for cookie in tab.page.context.cookies()] == [f"/{PREFIX}"]
    assert post(f"{url}upload?size=1").ok
    assert post(f"{url}upload?size=1", headers={"Origin": "http://rig.example"}).status == 403

    before = tab["#value-gain"].text_content()
    tab.drag("gap", 0.9)
    expect(tab["#value-gain"]).not_to_have_text(before)
    with tab.release().page.expect_download() as download:
        tab["[data-chart=profiler][data-save=csv]"].click()
    assert download.value.suggested_filename.endswith("profiler.csv")

    tab.click("Train")["#start-training"].click()
    expect(tab["#job-badge"]).to_contain_text("done")
    newest = max(ducted.model_shelves(ducted.study("duct"))[-1].iterdir()).name
    for own, _ in servers:
        assert newest.encode() in get(f"{own}{PREFIX}frame?study=duct").body()

    tab.click("Explore")
    for _, process in servers:
        process.kill()
    tab.drag("gap", 0.1)
    expect(tab["#notice"]).to_contain_text("does not answer")  # and not nginx's error page
    expect(tab["#value-gain"]).to_be_hidden()
