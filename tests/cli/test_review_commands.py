import json
import shutil

import pytest
from typer.testing import CliRunner

from explorer import api
from explorer.cli import app
from explorer.errors import ExplorerError
from explorer.figures.rendering import find_browser
from explorer.study import pins
from explorer.study.tables import read_designs


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False).stdout


def test_suggest_writes_designs_that_predict_reads_and_the_study_lacks(ducted, tmp_path):
    run("suggest", "duct", "--count", 4, "--out", tmp_path / "next.csv")
    study = ducted.study("duct")
    designs = read_designs(tmp_path / "next.csv", study.description).to_numpy()
    assert len(designs) == 4
    assert abs(designs[:, None] - study.designs(study.usable("train"))).max(axis=2).min() > 0.1


def test_predict_gives_the_corrected_value_only_on_request():
    design = ["predict", "injector", "--set=l_r=14", "--set=d_c=7.5", "--set=of=2.77", "--json"]
    own, better = (json.loads(run(*design, *more))["l_flame"] for more in ([], ["--corrected"]))
    assert (own["mean"], better["mean"]) == pytest.approx((140.3, 112.7), abs=0.5)


def test_a_report_without_pins_shows_the_reference_design_and_needs_no_browser(
    ducted, tmp_path, monkeypatch
):
    monkeypatch.setenv("CHROMIUM", "no-such-browser")
    run("report", "duct", "--out", tmp_path / "r.HTML", "--minimise", "gain", "--at-least=swing=0")
    page = (tmp_path / "r.HTML").read_text()
    assert "Reference design" in page and "Binding at the optimum" in page
    for name, message in (("r.pdf", "apt install chromium"), ("r.docx", r"\.html or \.pdf")):
        with pytest.raises(ExplorerError, match=message):
            api.report("duct", tmp_path / name)
        assert not (tmp_path / name).exists()


@pytest.mark.skipif(not find_browser(), reason="needs Chromium")
def test_a_pdf_report_holds_a_picture_of_each_map(ducted, tmp_path):
    for gap in range(5):
        api.pin("duct", {"gap": gap, "height": 4})
    api.report("duct", tmp_path / "r.pdf")
    content = (tmp_path / "r.pdf").read_bytes()
    assert content.startswith(b"%PDF")
    assert content.count(b"/Subtype /Image") >= 5 + 4


def test_pins_keep_their_keys_and_travel_with_an_exported_study(ducted, tmp_path):
    study = ducted.study("duct")
    keys = [pins.pin(study, {"gap": gap, "height": 4}, name) for gap, name in ((1, "A"), (2, "B"))]
    assert pins.pin(study, {"gap": 1, "height": 4}, "A") == keys[0]
    for design, name, message in (
        ({"gap": 3}, "A", "Another pin is named A"),
        ({"gap": 9}, "", "outside"),
    ):
        with pytest.raises(ExplorerError, match=message):
            pins.pin(study, design | {"height": 4}, name)
    pins.unpin(study, keys[1:])
    assert pins.pin(study, {"gap": 3, "height": 4}, note="Keep") not in keys
    before = api.pins("duct")
    run("export", "duct", "--out", tmp_path / "duct.zip")
    shutil.rmtree(ducted.root)
    api.import_study(tmp_path / "duct.zip")
    assert api.pins("duct") == before
