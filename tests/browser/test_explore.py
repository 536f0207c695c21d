import io
import re
import signal
import time
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import uniform_filter

from benchmarks.harness import explorer
from explorer import api
from explorer.study.workspace import SHIPPED

INPUTS = ("l_r", "d_c", "of")
RANGES = """[plot._fullLayout.xaxis.range, plot._fullLayout.yaxis.range,
             plot._fullData[0].zmin, plot._fullData[0].zmax]"""


def design_of(tab):
    return {name: float(tab[f"#number-{name}"].input_value()) for name in INPUTS}


def expect_the_cards_to_match_the_sliders(tab):
    expected = api.predict(api.load_model("injector"), design_of(tab)).q_wall[0]
    close = "([id, value]) => Math.abs(document.getElementById(id).textContent - value) <= 0.5"
    tab.page.wait_for_function(close, arg=["value-q_wall", expected])


def picture(tab, chart):
    shot = tab.page.screenshot(clip=tab[f"#{chart}"].bounding_box())
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), float)


def differing_share(a, b):
    """Of the pixels, beyond what anti-aliasing explains."""
    return (np.abs(uniform_filter(a - b, (3, 3, 1))).max(axis=2) > 40).mean()


@pytest.mark.parametrize("study", sorted(path.name for path in (SHIPPED / "data").iterdir()))
@pytest.mark.parametrize("tab_name", ["profiler", "charts"])
def test_explore_fits_the_screen_with_no_card_text_cut_off(tab, study, tab_name):
    name, spec = [*api.open_study(study).description.inputs.items()][-1]
    tab.open(f"?study={study}&set.{name}={spec.range[0]}&tab={tab_name}")
    overflow = "e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth"
    for selector in ("html", ".sidebar", ".card .line", ".card .note", ".chart > .bar"):
        assert not tab[selector].evaluate_all(f"all => all.some({overflow})"), selector
    expect(tab["#provenance"]).to_contain_text("source: RANS")


@pytest.mark.parametrize(
    ("query", "charts"),
    [
        ("", ["field-map", "profiler"]),
        (
            "?tab=charts&lower=u&window=-17 23 -4.5 4.5",
            ["field-map", "design-contours", "design-families"],
        ),
    ],
)
def test_the_picture_after_release_is_the_one_during_the_drag(tab, query, charts):
    tab.open(query)
    before, ranges = [picture(tab, chart) for chart in charts], tab.plot("field-map", RANGES)
    tab.drag("d_c", 0.1, 0.7)
    expect_the_cards_to_match_the_sliders(tab)
    expect(tab[f"#{charts[-1]} canvas.shown"]).to_be_visible()
    during = [picture(tab, chart) for chart in charts]
    tab.release()
    expect(tab["canvas.shown"]).to_have_count(0)
    for chart, old, live in zip(charts, before, during, strict=True):
        mismatch = differing_share(live, picture(tab, chart))
        assert mismatch < 0.002, chart
        assert differing_share(live, old) > 4 * mismatch, chart
    assert tab.plot("field-map", RANGES) == ranges


def test_the_last_value_wins_when_frames_are_slow(tab):
    tab.open()
    tab.page.route("**/frame?*", lambda route: (time.sleep(0.15), route.continue_()))
    tab.drag("l_r", 0.9, 0.05, 0.8, 0.31)
    expect_the_cards_to_match_the_sliders(tab)
    tab.release()
    expect_the_cards_to_match_the_sliders(tab)
    assert f"set.l_r={design_of(tab)['l_r']:g}" in tab.page.url


def test_arrow_keys_step_a_slider_and_stop_at_its_end(tab):
    slider = tab.open("?set.l_r=14.5")["#slider-l_r"]
    tab.after(lambda: [slider.press("ArrowLeft") for _ in range(2)])
    expect(tab["#number-l_r"]).to_have_value("14.2")
    tab.after(lambda: [slider.press("ArrowUp") for _ in range(8)])
    expect(slider).to_have_value("15")
    expect_the_cards_to_match_the_sliders(tab)


def test_a_zoom_survives_a_drag_and_the_url_restores_the_whole_view(tab, open_tab):
    tab.open().choose("field", "Axial velocity").type('[data-control="iso.T"] input', "900 2000")
    tab.page.mouse.move(*tab.point("field-map", -10, 5))
    tab.page.mouse.down()
    tab.page.mouse.move(*tab.point("field-map", 30, -3), steps=5)
    zoomed = tab.release().plot("field-map", RANGES)
    assert zoomed[0] == pytest.approx([-10, 30], abs=1.5)
    tab.drag("l_r", 0.8)
    assert tab.release().plot("field-map", RANGES) == zoomed

    tab["#copy-link"].click()
    expect(tab["#notice"]).to_contain_text("clipboard")
    link = tab.page.evaluate("navigator.clipboard.readText()")
    assert "model=pod-gp-shipped" in link
    other = open_tab(tab.url).open(link.removeprefix(tab.url))
    assert design_of(other) == design_of(tab)
    assert other.plot("field-map", RANGES) == zoomed
    assert "T = 2000" in other.plot("field-map", "plot.data.map(trace => trace.name)")
    other.after(lambda: other.page.mouse.dblclick(*other.point("field-map", 5, 0)))
    assert other.plot("field-map", RANGES)[0] == pytest.approx([-40, 96.67])
    assert other.click("Near field").plot("field-map", RANGES)[0] == pytest.approx([-17, 23])


def test_hovering_gives_the_predicted_value(tab):
    tab.open().page.mouse.move(*tab.point("field-map", 60, 6))
    label = tab["#field-map .hovertext"].text_content().replace("−", "-")
    value, x, r = map(float, re.findall(r"-?[\d.]+", label))
    predicted = api.predict(api.load_model("injector"), design_of(tab), {"x": x, "y": r})["T"][0]
    assert (value, x) == (pytest.approx(predicted, abs=2), pytest.approx(60, abs=0.5))


def test_cards_state_the_gap_on_the_published_line_and_nowhere_else(tab):
    tab.open("?set.l_r=14")
    rans = api.open_study("injector").case("DP-C").scalars["q_wall"]
    gap = f"{100 * (rans / 2887.3 - 1):+.1f} %".replace("-", "−") + "\nat DP-C"
    expect(tab["#gap-q_wall"]).to_contain_text(gap)
    expect(tab["#card-l_flame"]).to_contain_text("Extrapolated")
    expect(tab["#card-c_star"]).to_contain_text("Not the engine's c*")
    tab.type("#number-d_c", 12)
    expect(tab["#gap-q_wall"]).to_contain_text("Unvalidated")
    expect(tab["#derived-confinement"]).to_have_text("16.0")
    expect(tab.choose("field", "Velocity fluctuation")["#field-note"]).to_contain_text(
        "modelled from k"
    )


def test_a_design_outside_all_runs_is_called_out(tab):
    expect(tab.open("?study=duct")["#hull"]).to_contain_text("Inside")
    expect(tab.type("#number-gap", 0)["#hull"]).to_contain_text("Outside")


def test_a_click_on_a_design_chart_moves_the_design(tab):
    tab.open().click("Design charts")
    tab.click_at("design-contours", 3, 11)
    assert design_of(tab) == pytest.approx({"l_r": 3, "d_c": 11, "of": 2.77}, abs=0.2)
    x, y = tab.plot("design-families", "[plot.data[0].x[28], plot.data[0].y[28]]")
    tab.click_at("design-families", x, y)
    assert design_of(tab) == pytest.approx({"l_r": 10.5, "d_c": 6.7, "of": 2.77}, abs=0.01)
    expect_the_cards_to_match_the_sliders(tab)


def test_bad_values_are_refused_in_the_boxes_and_in_the_url(tab):
    tab.open()["#number-l_r"].fill("99")
    tab["#number-l_r"].press("Enter")
    expect(tab["#notice"]).to_have_text("Recess length must be a number from 0 to 15 mm.")
    assert design_of(tab)["l_r"] == 7.5
    expect(tab.type('[data-control="iso.Z"] input', "hot")["#notice"]).to_contain_text(
        "not a number"
    )
    tab.page.goto(f"{tab.url}?set.of=NaN")
    expect(tab[".refusal"]).to_contain_text("of = nan is not a number")


def test_charts_save_with_units_design_model_and_source(tab):
    tab.open("?set.l_r=3.25")

    def save(chart, kind):
        with tab.page.expect_download() as download:
            tab[f"[data-chart={chart}][data-save={kind}]"].click()
        return download.value.path()

    for chart, unit in (("field-map", "T [K]"), ("profiler", "c* [m/s]")):
        text = re.sub("<[^>]*>|\u200b", "", save(chart, "svg").read_text(encoding="utf-8"))
        assert [s for s in (unit, "lr = 3.25 mm", "pod-gp-shipped", "RANS") if s not in text] == []
        assert Image.open(save(chart, "png")).width == int(180 / 25.4 * 300)
        assert pd.read_csv(save(chart, "csv"))[unit].max() > 1500


def test_old_numbers_are_hidden_while_the_server_is_away(open_tab, own_server, ducted):
    url, process = own_server
    tab = open_tab(url).open()

    def expect_nothing_but(message):
        expect(tab["#notice"]).to_contain_text(message)
        for result in ("#value-c_star", "#derived-confinement", "#field-map"):
            expect(tab[result]).to_be_hidden()

    process.send_signal(signal.SIGSTOP)
    tab.drag("l_r", 0.9)
    expect_nothing_but("Waiting for the server")
    process.send_signal(signal.SIGCONT)
    expect(tab["#value-c_star"]).to_be_visible()

    process.kill()
    tab.page.mouse.move(40, tab["#slider-l_r"].bounding_box()["y"])
    expect_nothing_but("does not answer")
    tab.page.mouse.up()
    tab["#number-of"].fill("99")
    tab["#number-of"].press("Enter")  # another message must not bring them back
    expect_nothing_but("does not answer")

    with explorer(ducted.root, port=urlsplit(url).port):
        expect(tab.settle()["#value-c_star"]).to_be_visible()
        expect(tab["#notice"]).to_be_empty()
        assert design_of(tab)["l_r"] < 2
        expect_the_cards_to_match_the_sliders(tab)


def test_the_controls_work_by_keyboard_alone(tab):
    keyboard = tab.open().page.keyboard

    def reach(selector):
        for _ in range(120):
            keyboard.press("Tab")
            if tab.page.evaluate("wanted => document.activeElement.matches(wanted)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    reach("#share summary")
    keyboard.press("Enter")
    expect(tab["#share .menu"]).to_be_visible()
    keyboard.press("Escape")
    expect(tab["#share .menu"]).to_be_hidden()

    reach("#slider-l_r")
    tab.after(lambda: keyboard.press("End"))
    assert design_of(tab)["l_r"] == 15
    reach(".play")
    keyboard.press("Enter")
    expect(tab["#number-l_r"]).not_to_have_value("15")
    tab.after(lambda: keyboard.press("Shift"))  # stops the sweep short of its return to 15
    assert design_of(tab)["l_r"] < 15

    reach("[data-set*=charts]")
    tab.after(lambda: keyboard.press("Enter"))
    expect(tab["[data-set*=charts]"]).to_be_focused()  # although the page was built anew
    reach("[data-control=scalar] button")
    keyboard.press("Enter")
    expect(tab["input[value=c_star]"]).to_be_focused()
    keyboard.press("ArrowDown")
    expect(tab["input[value=q_wall]"]).to_be_focused()
    tab.after(lambda: keyboard.press("Enter"))
    assert "scalar=q_wall" in tab.page.url
    expect(tab["[data-control=scalar] button"]).to_be_focused()


def test_a_legend_stays_above_its_chart_when_the_figures_come_late(tab):
    tab.page.route("**/_dash-update-component", lambda route: (time.sleep(0.7), route.continue_()))
    legend = tab.open()["#profiler .legend"].bounding_box()
    top = tab["#profiler .js-plotly-plot"].bounding_box()["y"]
    top += tab.plot("profiler", "plot._fullLayout._size.t")
    assert legend["y"] + legend["height"] <= top + 1
