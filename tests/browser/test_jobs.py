import re

import pytest
from playwright.sync_api import expect

from explorer import api
from explorer.cfd.simulate import check_installed
from explorer.errors import ExplorerError
from explorer.jobs.queue import Queue
from tests import duct


def test_move_a_slider_retrain_reload_mid_job_and_see_the_new_model_used(
    open_tab, own_server, ducted
):
    tab, other = (open_tab(own_server[0]).open() for _ in range(2))
    tab.drag("l_r", 0.8)
    recess = tab.release()["#number-l_r"].input_value()
    for case in ducted.study("injector").usable("train")[12:]:
        ducted.study("injector").decide(case.name, "exclude")

    tab.click("Train")["#start-training"].click()
    expect(tab[".job"]).to_have_attribute("data-state", "running")
    queue = Queue(ducted.root)
    with queue.lock:  # holds the job where it is, however fast the machine
        (job,) = queue.jobs()
        assert job.active
        tab.page.reload()
        expect(tab[".job pre"]).to_contain_text("Starting")
        expect(tab[".job"]).to_have_attribute("data-state", "running")
        expect(other["#job-badge"]).to_contain_text("Train injector")
    expect(tab[".job"]).to_have_attribute("data-state", "done")

    model = api.load_model("injector")
    expect(other["#provenance"]).to_contain_text(f"Model {model.name}, trained on 12 runs")
    tab.click("Use this model")
    expect(tab["#provenance"]).to_contain_text(model.name)
    expect(tab["#number-l_r"]).to_have_value(recess)
    shown = tab["#value-q_wall"].text_content()
    expected = api.predict(model, model.description.reference | {"l_r": float(recess)})
    assert float(shown) == pytest.approx(expected.q_wall[0], abs=0.5)
    expect(tab.choose("model", "pod-gp-shipped")["#provenance"]).to_contain_text("pod-gp-shipped")
    assert tab["#value-q_wall"].text_content() != shown


def test_cancelled_and_failed_jobs_say_so(open_tab, own_server, ducted):
    tab = open_tab(own_server[0]).open("train")
    for _ in range(2):  # the same job twice is one job
        tab["#start-training"].click()
    expect(tab[".job"]).to_have_count(1)
    Queue(ducted.root).submit("train", "injector", kind="pod-gp", seed=1)
    for state in ("queued", "running"):
        tab[f".job[data-state={state}]"].first.get_by_text("Cancel", exact=True).click()
    expect(tab[".job[data-state=cancelled]"]).to_have_count(2)
    assert api.load_model("injector").name == "pod-gp-shipped"

    duct.create(ducted, "tiny", train=2)
    tab.page.goto(f"{tab.url}?study=tiny")
    expect(tab[".refusal"]).to_contain_text("has no pod-gp model yet")
    expect(tab.click("Train")["#training-time"]).to_contain_text("at least 4 different designs")
    Queue(ducted.root).submit("train", "tiny", kind="pod-gp", seed=0)
    expect(tab[".job[data-state=failed] .message"]).to_contain_text("at least 4 different designs")


def test_run_cfd_here_shows_the_prediction_beside_the_result(open_tab, own_server, ducted):
    try:
        check_installed()
    except ExplorerError as error:
        pytest.skip(str(error))
    tab = open_tab(own_server[0]).open()
    tab["#number-l_r"].fill("4.44")
    tab.page.get_by_text("Run CFD here").click()
    expect(tab["#cfd-run progress"]).to_be_visible()
    expect(tab["#cfd-run table"]).to_be_visible(timeout=400_000)
    case = ducted.study("injector").case(Queue(ducted.root).jobs()[0].result)
    assert (case.design["l_r"], case.split) == (4.44, "check")
    row = tab["#cfd-run tbody tr"].nth(1).locator("td").all_text_contents()
    assert float(row[2]) == pytest.approx(case.scalars["q_wall"], abs=0.5)
    assert float(re.split(" ±", row[1])[0]) == pytest.approx(case.scalars["q_wall"], rel=0.01)
    expect(tab.click("Error maps")["#computed-l_r"]).to_have_text("4.44")
