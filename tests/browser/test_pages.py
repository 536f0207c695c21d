import pytest
from playwright.sync_api import expect

from explorer import api
from explorer.study.case import Case
from explorer.study.workspace import SHIPPED
from tests import duct

DRAWN = """() => [...document.querySelectorAll(".graph .js-plotly-plot")]
  .map(plot => plot._fullData.length > 0)"""


@pytest.mark.parametrize("study", sorted(path.name for path in (SHIPPED / "data").iterdir()))
def test_every_page_draws_all_its_charts(tab, study):
    tab.open(f"?study={study}")
    for page in ("Validate", "Data", "Explore"):
        drawn = tab.click(page).page.evaluate(DRAWN)
        assert len(drawn) == tab[".chart"].count() > 0
        assert all(drawn)
        expect(tab["#notice"]).to_be_empty()
    expect(tab.click("Train")["#models"]).to_contain_text("pod-gp-shipped")
    tab.after(tab.page.go_back)
    expect(tab["#field-map"]).to_be_visible()


def test_another_study_starts_from_its_own_design(tab):
    tab.open("?set.l_r=3&field=u").choose("study", "duct")
    expect(tab["#number-gap"]).to_have_value("2")
    assert tab.page.url.endswith("/?study=duct")


def test_validate_shows_errors_and_labels_a_training_case_as_left_out(tab):
    tab.open("validate?study=duct")
    expect(tab["#case-status"]).to_have_text("Not seen in training")
    tab.type("[data-control=limit] input", 2.5)
    assert tab.plot("map-error", "[plot.data[0].zmin, plot.data[0].zmax]") == [-2.5, 2.5]
    tab.type("[data-control=cut_x] input", 4).choose("case", "train-2 (train)")
    expect(tab["#case-status"]).to_contain_text("left-out prediction")
    expect(tab["#title-map-predicted"]).to_have_text("Left-out prediction")
    x, truth = tab.plot("cut-radial", "[plot.data.at(-1).x[100], plot.data.at(-1).y[100]]")
    design = {name: float(tab[f"#computed-{name}"].text_content()) for name in ("gap", "height")}
    assert truth == pytest.approx(duct.fields(4, x, **design)["heat"], abs=0.3)


def test_validate_tabulates_what_evaluate_prints(tab):
    (scores,) = api.evaluate("injector", "pod-gp")["models"].values()
    cells = tab.open("validate")["#metrics-test tbody tr"].last.locator("td").all_text_contents()
    assert float(cells[2].split()[0]) == pytest.approx(scores["u_rms"]["E_n"], rel=0.05)
    expect(tab["#published"]).to_contain_text("2887.3")


def test_data_marks_crashed_and_filtered_runs_and_lets_the_user_decide(
    open_tab, own_server, ducted
):
    study = ducted.study("duct")
    crashed = Case("blown", "train", {"gap": 1, "height": 4}, status="crashed", reason="diverged")
    study.add_case(crashed, log="Floating point exception")
    duct.add(study, "negative", "train", 2, 4, gain=-1.0)
    tab = open_tab(own_server[0]).open("data?study=duct")
    expect(tab["#joint-plots .legend"]).to_contain_text("filtered (1)crashed (1)")
    expect(tab[".ag-row.filtered"].first).to_contain_text("gain = -1 is not physical")
    tab["[row-id=blown] input"].click()
    expect(tab["#case-log"]).to_have_text("Floating point exception")
    tab["[row-id=negative] input"].click()
    tab["#keep-cases"].click()
    expect(tab["#cases"]).to_contain_text("kept by the user")
    expect(tab["#case-count"]).to_contain_text("17 train")
    assert ducted.study("duct").case("negative").status == "ok"


def test_a_studys_own_words_stay_text(open_tab, own_server, ducted):
    words = "<b>A&B</b> %{x}"
    path = ducted.study("duct").folder / "study.toml"
    path.write_text(path.read_text().replace("The g", words))
    tab = open_tab(own_server[0]).open("?study=duct")
    expect(tab[".slider"].first).to_contain_text(words)
    expect(tab["#profiler"]).to_contain_text(words)
