"""Every page, and the report, of a study whose every name and note holds markup."""

import pandas as pd
from playwright.sync_api import expect

from explorer.web.pages import PAGES
from tests.browser.test_import import download, pick, upload
from tests.safety.marked import MARKUP, SHORT, mark

# What the markup would become. Plotly turns <a> into an SVG link.
LIVE = "a[*|href$='#M'], img[src='M']"
WALK = {
    "Explore": ["Design charts"],
    "Compare": [],
    "Optimise": ["Sensitivity", "Tolerances", "Next runs"],
    "Validate": ["Leaderboard"],
    "Train": [],
    "Data": [],
}


def is_text(tab):
    """The markup shows as typed, on the page and in each chart, and none has taken effect."""
    assert tab.page.evaluate("live => document.querySelectorAll(live).length", LIVE) == 0
    expect(tab[".refusal, #notice:not(:empty)"]).to_have_count(0)
    for chart in tab[".js-plotly-plot"].all():
        expect(chart).to_contain_text(SHORT)
    return MARKUP in tab["body"].text_content()


def test_names_and_notes_stay_text(open_tab, own_server, ducted, tmp_path):
    mark(ducted)
    tab = open_tab(own_server[0]).open("?study=duct&goal.swing=least&case=fine/check")
    tab.page.mouse.move(*tab.point("field-map", 5, 1))
    expect(tab["#field-map .hovertext"]).to_contain_text(MARKUP)

    assert {*WALK} == {page.title for page in PAGES.values()}
    for page, parts in WALK.items():
        assert is_text(tab if page == "Explore" else tab.click(page)), page
        for part in parts:
            assert is_text(tab.click(part)), part

    tab["[row-id=blown] input"].click()
    expect(tab["#case-log"]).to_have_text(MARKUP)
    expect(tab["#cases .ag-header"]).to_contain_text(MARKUP)
    with tab.page.expect_download() as started:
        tab["#save-cases"].click()
    assert pd.read_csv(started.value.path())["reason"][0] == f"'{MARKUP}"

    cases = pd.DataFrame({"a": [1, 2], MARKUP: [3, 4], "split": ["train", SHORT]})
    cases.to_csv(tmp_path / "<img src=M>.csv", index=False)
    upload(tab, tmp_path / "<img src=M>.csv")
    pick(tab, "inputs", "a")
    tab["#preview-import"].click()
    expect(tab["#import-preview"]).to_contain_text(MARKUP)
    expect(tab["#import-preview li"].first).to_contain_text(SHORT)
    assert is_text(tab)

    tab["#share summary"].click()
    report = download(tab, "HTML", tmp_path / "report.html")
    reader = open_tab(report.as_uri())
    reader.page.goto(reader.url)
    expect(reader["figure:not(.js-plotly-plot)"]).to_have_count(0)
    expect(reader["h1"]).to_have_text(f"{MARKUP}: design review")
    assert is_text(reader)
