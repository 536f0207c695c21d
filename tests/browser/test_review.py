"""A design review, from the first limit to the exported files."""

import io
import zipfile

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from explorer import api


def saved(tab, button):
    downloads = []
    tab.page.on("download", lambda download: downloads.append(download))
    with tab.page.expect_download(timeout=120_000) as download:
        button.click()
    content = download.value.path().read_bytes()
    tab.page.wait_for_timeout(500)
    assert len(downloads) == 1
    return content


def pin(tab, name, note=""):
    if not tab["#pin-name"].is_visible():
        tab.page.get_by_text("Pin…").click()
    tab["#pin-name"].fill(name)
    tab["#pin-note"].fill(note)
    tab.page.get_by_text("Pin this design").click()
    expect(tab["#pinned"]).to_contain_text(name)


def test_constrain_optimise_pin_compare_and_export(open_tab, own_server, tmp_path):
    tab, model = open_tab(own_server[0]).open().click("Optimise"), api.load_model("injector")
    tab.type('[data-control="under.q_wall"] input', 1000)
    expect(tab["#optimum-verdict"]).to_contain_text("≤ 1000 W binds: the best anywhere")
    tab.type('[data-control="under.q_wall"] input', 3000)
    expect(tab["#optimum-verdict"]).to_contain_text("Binding at the optimum: Q̇ ≤ 3000 W")
    expect(tab["#optimum-standing"]).to_contain_text("the RANS is unvalidated")
    pin(tab.click("Load the optimum"), "<b>Best</b>", "</script> & co")
    (best,) = api.pins("injector")
    assert api.predict(model, best.design)["q_wall"][0] == pytest.approx(3000, abs=1)

    tab.choose('"goal.q_wall"', "least")
    point = tab.plot("front", "[plot.data[0].x[12], plot.data[0].y[12]]")
    tab.click_at("front", *point)
    assert tab.plot("parallel", "plot.data.filter(t => t.line?.width === 3)[0].ids[0]") == "12"
    pin(tab, "Cooler")
    cooler = api.predict(model, api.pins("injector")[1].design)
    assert [cooler["q_wall"][0], cooler["c_star"][0]] == pytest.approx(point, rel=1e-5)

    tab.choose("use", "LES-corrected")
    expect(tab["#basis"]).to_contain_text("LES-corrected, by 3 published points")
    expect(tab.click("Tolerances")["#chance-q_wall"]).to_contain_text("≤ 3000")
    assert tab.click("Sensitivity").plot("sobol", "plot.data.length") == 6
    expect(tab.click("Next runs")["#next-runs tbody tr"]).to_have_count(5)
    runs = pd.read_csv(io.BytesIO(saved(tab, tab.page.get_by_text("Save as CSV"))))
    pd.testing.assert_frame_equal(runs, api.suggest("injector"), check_dtype=False)

    tab.click("Compare")
    expect(tab["#changes th"].nth(1)).to_contain_text("<b>Best</b></script> & co")
    expect(tab["#changes"]).to_contain_text(f"−{3000 - point[0]:.0f}"[:-1])
    assert len({tab.plot(f"design-{n}", "plot.data[0].zmax") for n in (0, 1)}) == 1
    tab["#share summary"].click()
    tab.choose("size", "column, 90 mm")
    with zipfile.ZipFile(io.BytesIO(saved(tab, tab['[data-download$=".png.zip"]']))) as archive:
        widths = [Image.open(archive.open(name)).width for name in archive.namelist()]
    assert widths == pytest.approx([90 / 25.4 * 300] * tab[".chart"].count(), abs=2)
    report = tmp_path / "report.html"
    report.write_bytes(saved(tab, tab['[data-download$="report.html"]']))

    reader = open_tab(report.as_uri())  # which fails the test on any request for another file
    reader.page.goto(reader.url)
    expect(reader["th"].nth(1)).to_have_text("<b>Best</b></script> & co")
    expect(reader["figure .main-svg"].last).to_be_attached()
    assert reader["figure.js-plotly-plot"].count() == reader["figure"].count() == 11
    expect(reader["body"]).to_contain_text("Binding at the optimum")


def test_the_published_designs_take_one_click_and_can_be_unpinned(open_tab, own_server):
    tab = open_tab(own_server[0]).open("compare").click("The published designs")
    assert [one.design["l_r"] for one in api.pins("injector")] == [0, 7.5, 14]
    expect(tab["#changes"]).to_contain_text("2887.3")
    tab.click("Unpin")
    expect(tab["#changes th strong"]).to_have_text(["DP-B", "DP-C"])
    tab["#share summary"].click()
    before = tab.plot("design-0", "plot._fullLayout.font.size")
    assert tab.click("Present").plot("design-0", "plot._fullLayout.font.size") > before
    expect(tab[".save"].first).to_be_hidden()


def test_a_sweep_plays_and_saves_as_an_animation(tab):
    tab.open("?study=duct")["[data-play=gap]"].click()
    expect(tab["#number-gap"]).not_to_have_value("2")
    expect(tab["#number-gap"]).to_have_value("2")
    tab["#share summary"].click()
    film = Image.open(io.BytesIO(saved(tab, tab['[data-download$="gap.gif"]'])))
    assert film.n_frames == 30


def test_a_mistyped_limit_hides_the_results_and_can_be_mended(tab):
    limit = '[data-control="under.dp_ox"] input'
    tab.open("optimise?goal.q_wall=least").type(limit, "high")
    expect(tab["#notice"]).to_contain_text("not a number")
    expect(tab[".graph"].first).to_be_hidden()
    expect(tab.type(limit, 0.6)[".graph"].first).to_be_visible()
