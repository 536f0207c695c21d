"""The papers' models on the pages."""

import numpy as np
import pytest
from playwright.sync_api import expect

from explorer import api
from explorer.study.case import Case
from tests import duct
from tests.browser.test_pages import DRAWN
from tests.surrogates.test_meshes import nozzle


def set_options(tab, **options):
    for name, value in options.items():
        tab.page.get_by_label(name, exact=True).fill(str(value))
    tab.page.wait_for_timeout(700)  # a box hands its value on once the typing has paused


def test_tune_a_network_watch_it_train_the_best_and_explore_with_it(open_tab, own_server):
    tab = open_tab(own_server[0]).open("train?study=duct").choose("kind", "cae")
    set_options(tab, epochs="lots")
    expect(tab["#training-time"]).to_contain_text("Bad setting epochs = 'lots'")
    set_options(tab, epochs=100_000, rows=8, folds=1, Trials=2)
    expect(tab["#training-time"]).to_contain_text("Takes about")
    set_options(tab, epochs=3)
    expect(tab["#training-time"]).to_contain_text("under a minute")
    tab["#start-tuning"].click()
    expect(tab[".job[data-state=done] .live"]).to_contain_text("Best so far")
    expect(tab[".job .live"]).to_contain_text("Training loss")
    tab.page.get_by_text("Train the best").click()
    tab.click("Use this model")
    model = api.load_model("duct", "cae")
    assert (model.card.settings["epochs"], model.card.settings["rows"]) == (3, 8)
    expect(tab["#provenance"]).to_contain_text(f"Fields by model {model.name}")
    expect(tab["#field-note"]).to_have_text("By cae")
    expect(tab["#card-gain .giver"]).to_have_text("by pod-gp")
    tab.click("Validate")
    expect(tab["#metrics-train"]).to_contain_text("reconstruction")
    tab.choose("case", f"{model.card.fitted[0]} (train)")
    expect(tab["#case-status"]).to_contain_text("was fitted to this case")


def test_the_leaderboard_ranks_the_shipped_models_as_evaluate_scores_them(tab):
    tab.open("validate").click("Leaderboard")
    names = {
        table: [text.split("-shipped")[0] for text in cells.all_text_contents()]
        for table in ("fields", "scalars")
        for cells in [tab[f"#leaderboard-{table} td:first-child"]]
    }
    assert names["scalars"] == ["pod-gp", "kriging", "mlp", "nearest runthe floor"]
    assert (names["fields"][0], sorted(names["fields"][1:3])) == ("pod-gp", ["cae", "unet"])
    cell = tab["#leaderboard-scalars tbody tr"].nth(2).locator("td").nth(2).inner_text()
    expected = api.evaluate("injector", "mlp")["models"]["mlp"]["q_wall"]["E_r"]
    assert float(cell.split()[0]) == pytest.approx(expected, rel=0.05)
    curve = api.load_model("injector").card.learning_curve
    size = sorted(curve)[3]
    tab.type("[data-control=wanted] input", 1.000001 * curve[size]["T"])
    expect(tab["#runs-needed"]).to_contain_text(f"about {size} runs")


def test_two_models_error_maps_share_one_scale(tab):
    tab.open("validate?model=unet").choose("beside", "pod-gp-shipped")
    expect(tab["#title-map-error"]).to_contain_text("unet-shipped − RANS")
    expect(tab["#title-map-rival"]).to_contain_text("pod-gp-shipped − RANS")
    maps = ("map-error", "map-rival")
    assert len({tab.plot(name, "plot.data[0].zmax") for name in maps}) == 1
    unet, default = (float(tab[f"#title-{name}"].text_content().split()[-2]) for name in maps)
    assert unet > 5 * default
    assert tab.plot("training-curves", "plot.data.length") == 10


def scalars_only(workspace, inputs):
    names = [f"x{n}" for n in range(inputs)]
    space = {name: duct.quantity(name, range=(0, 1), reference=0.5) for name in names}
    description = duct.description(inputs=space, fields={}, profiles={}, geometry=None)
    study = workspace.create_study(f"of{inputs}", description)
    for n, row in enumerate(np.random.default_rng(0).random((inputs + 2, inputs))):
        design = dict(zip(names, row, strict=True))
        study.add_case(Case(f"c{n}", "train", design, duct.scalars(row[0], row.sum())))
    return study.name


def test_studies_of_every_shape_work_on_every_page(open_tab, own_server, ducted):
    nozzle(ducted, "box")
    duct.create(ducted, "bare", train=5, test=0, scalars={})
    for study in ("n", "bare", scalars_only(ducted, 1), scalars_only(ducted, 12)):
        api.train(study)
        tab = open_tab(own_server[0])
        for page in (
            "?",
            "compare?",
            "optimise?",
            "optimise?task=next&",
            "validate?",
            "validate?part=leaderboard&",
            "data?",
        ):
            drawn = tab.open(f"{page}study={study}").page.evaluate(DRAWN)
            assert all(drawn) and len(drawn) == tab[".chart"].count(), (study, page)
            expect(tab["#notice"]).to_be_empty()
            expect(tab[".refusal"]).to_have_count(0)
