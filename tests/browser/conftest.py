import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.harness import SETTLED, chromium, explorer
from explorer.study.workspace import Workspace

expect.set_options(timeout=60_000)


class Tab:
    """One browser tab on the app. It fails the test on a script error or an outside request."""

    def __init__(self, context, url):
        self.page, self.url, self.faults = context.new_page(), url, []
        self.page.set_default_timeout(60_000)
        self.page.on("pageerror", lambda error: self.faults.append(f"{error}: {error.stack}"))
        self.page.on("request", self._requested)

    def _requested(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.faults.append(request.url)

    def open(self, path=""):
        self.page.goto(self.url + path)
        return self.settle()

    def settle(self):
        self.page.wait_for_selector(SETTLED)
        return self

    def after(self, action):
        """Do something that changes the view, and wait until that has been drawn."""
        before = self.page.url
        action()
        self.page.wait_for_url(lambda url: url != before)
        return self.settle()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def click(self, text):
        return self.after(self.page.get_by_text(text, exact=True).first.click)

    def choose(self, control, label):
        self[f"[data-control={control}] .dash-dropdown"].click()
        return self.after(self.page.get_by_role("option", name=label, exact=True).click)

    def type(self, selector, text):
        self[selector].fill(str(text))
        return self.after(lambda: self[selector].press("Enter"))

    def plot(self, chart, expression):
        return self[f"#{chart} .js-plotly-plot"].evaluate(f"plot => {expression}")

    def point(self, chart, x, y):
        """Where a point of the chart's first axes is on the screen."""
        box = self[f"#{chart} .js-plotly-plot"].bounding_box()
        axes = f"[['xaxis', {x}], ['yaxis', {y}]]"
        offsets = (
            f"{axes}.map(([a, v]) => plot._fullLayout[a]._offset + plot._fullLayout[a].l2p(v))"
        )
        dx, dy = self.plot(chart, offsets)
        return box["x"] + dx, box["y"] + dy

    def click_at(self, chart, x, y):
        """Plotly reports what is hovered, and drops a press that spans its first resize."""
        self.page.wait_for_timeout(500)
        self.page.mouse.move(*self.point(chart, x, y))
        expect(self[f"#{chart} .hovertext"]).to_be_visible()
        return self.after(lambda: (self.page.mouse.down(), self.page.mouse.up()))

    def drag(self, name, *fractions):
        """Press a slider and move it. The button stays down."""
        box = self[f"#slider-{name}"].bounding_box()
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(box["x"] + box["width"] / 2, y)
        self.page.mouse.down()
        for fraction in fractions:
            self.page.mouse.move(box["x"] + fraction * box["width"], y, steps=8)

    def release(self):
        return self.after(self.page.mouse.up)


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package")
def shared_server(tmp_path_factory, trained_duct):
    """For tests that change nothing."""
    root = shutil.copytree(trained_duct.root, tmp_path_factory.mktemp("served") / "workspace")
    with explorer(root) as (url, _):
        yield url


@pytest.fixture
def open_tab(browser):
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    tabs = []
    yield lambda url: tabs.append(Tab(context, url)) or tabs[-1]
    context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def tab(open_tab, shared_server):
    return open_tab(shared_server)


@pytest.fixture
def own_server(ducted: Workspace):
    """The URL and the process of a server over the test's own workspace."""
    with explorer(ducted.root) as running:
        yield running
