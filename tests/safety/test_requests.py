"""No request reads or writes outside the workspace, whatever it names."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from explorer.errors import ExplorerError
from explorer.readers.uploads import Upload
from explorer.study.workspace import SHIPPED

_watchers = []
_CHANGES = ("os.mkdir", "os.rename", "os.symlink", "tempfile.mkstemp", "tempfile.mkdtemp")


def _audit(event, arguments):
    for touched in _watchers if event == "open" or event in _CHANGES else ():
        if not isinstance(path := arguments[0], int):
            is_change = event != "open" or bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            touched.append((Path(os.fsdecode(path)), is_change))


sys.addaudithook(_audit)


@pytest.fixture
def strays(client, ducted, tmp_path, monkeypatch):
    """Lists what Python has changed outside the workspace, or read beside it.

    A study with a model lies beside it, for requests to aim at.
    """
    shutil.copytree(ducted.root / "studies" / "duct", tmp_path / "other")
    shutil.copytree(next(ducted.root.glob("models/duct/*")), tmp_path / "model")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    _watchers.append(touched := [])
    yield lambda: [
        path
        for path, is_change in touched
        if not path.resolve().is_relative_to(ducted.root) and path != Path(os.devnull)
        if is_change or path.resolve().is_relative_to(tmp_path)
    ]
    _watchers.clear()


def test_the_watch_notices_a_read_and_a_write(strays, tmp_path):
    (read := tmp_path / "other" / "study.toml").read_bytes()
    (written := tmp_path / "new").touch()
    assert strays() == [read, written]


def test_downloads_and_uploads_stay_inside(client, strays):
    for path in (
        "frame",
        "status",
        "export/study.zip",
        "export/fields.vtu",
        "export/next-runs.csv",
        "chart/validate/parity.csv",
    ):
        assert client.get(f"/{path}?study=duct").status_code == 200
    upload = client.post("/upload?size=1").json
    assert client.put(f"/upload/{upload}?name=a.csv", data=b"a").status_code == 204
    assert strays() == []


def test_a_name_in_a_query_is_never_a_path(client, strays, tmp_path):
    for query, noun in (
        ("export/study.zip?study=../../other", "study"),
        (f"export/study.zip?study={tmp_path}/other", "study"),
        ("frame?study=duct&model=../../../model", "model"),
        (f"frame?study=duct&model={tmp_path}/model", "model"),
        ("chart/validate/map-error.csv?study=duct&case=../../../../other/cases/test-0", "case"),
        ("export/report.html?study=duct&pins=../pins", "pins"),
    ):
        response = client.get(f"/{query}")
        assert (response.status_code, response.text.split()[:2]) == (400, ["Unknown", noun])
    assert strays() == []


def test_a_colour_scale_is_only_ever_a_known_name(client, ducted):
    path = ducted.study("duct").folder / "study.toml"
    path.write_text(path.read_text().replace("Viridis", "../scale"))
    assert "Unknown colour scale '../scale'" in client.get("/frame?study=duct").text


@pytest.mark.parametrize("up", ["../", "..%2f", "%2e%2e/", "..%5c"])
def test_the_static_files_lead_to_no_others(client, up):
    assert (SHIPPED / "assets" / ".." / "data" / "injector" / "study.toml").is_file()
    assert client.get(f"/assets/{up}data/injector/study.toml").status_code == 404


def test_the_table_to_import_must_be_one_of_the_uploads(workspace, tmp_path):
    (tmp_path / "secret.csv").write_text("a,y\n1,2\n")
    upload = Upload.start(workspace, 0)
    for name in ("../../../../secret.csv", str(tmp_path / "secret.csv")):
        assert (upload.root / name).is_file()
        with pytest.raises(ExplorerError, match="Unknown table"):
            upload.table(name)
