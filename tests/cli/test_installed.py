import os
import re
import subprocess
import sys
import urllib.error
import urllib.request

import pytest

from benchmarks.harness import ROOT


def test_the_wheel_serves_the_shipped_study_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target"]
    subprocess.run([sys.executable, "-m", "pip", *install, site, ROOT], check=True)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = "from explorer.study.workspace import SHIPPED; print(SHIPPED)"
    assert subprocess.check_output([sys.executable, "-c", where], **options).startswith(str(site))

    serve = [sys.executable, "-m", "explorer", "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **options) as server:
        try:
            printed = "".join(server.stdout.readline() for _ in range(3))
            url, token = re.search(r"(http://127.0.0.1:\d+/).*token=(\S+)", printed, re.S).groups()
            assert b"value-c_star" in urllib.request.urlopen(f"{url}frame").read()
            assert b"explorer.paint" in urllib.request.urlopen(f"{url}assets/paint.js").read()
            renamed = urllib.request.Request(f"{url}status", headers={"Host": "rig.example"})
            with pytest.raises(urllib.error.HTTPError, match="403"):
                urllib.request.urlopen(renamed)
            renamed.add_header("Authorization", f"Bearer {token}")
            assert urllib.request.urlopen(renamed).status == 200
        finally:
            server.kill()


def test_app_py_exposes_a_wsgi_server():
    check = "import app; print(app.server.test_client().get('/frame').status_code)"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT, text=True) == "200\n"
