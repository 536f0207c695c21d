"""Slider to paint, and pictures a second in a drag: Explore beside the plain Dash baseline.

    python -m benchmarks.slider

Both pages get real key presses and mouse moves in one headless Chromium, in alternating rounds.
The clock runs from the key event to the end of the first browser frame after everything has been
drawn. Each press starts from rest, with the page's Plotly figures up to date.
"""

import tempfile
import time

import numpy as np

from benchmarks.harness import SETTLED, chromium, explorer, machine, serving
from explorer.jobs.queue import Queue
from explorer.study.workspace import Workspace

ROUNDS, PRESSES, WARM_UP, DRAG_SECONDS = 4, 12, 3, 4

# For each page: call `drawn` whenever a new picture is complete.
BASELINE = """drawn => {
  const plots = [...document.querySelectorAll(".js-plotly-plot")], done = new Set();
  for (const plot of plots) plot.on("plotly_afterplot", () => {
    if (done.add(plot).size === plots.length) { done.clear(); drawn(); }
  });
}"""
EXPLORE = """drawn => addEventListener("explorer:frame", drawn)"""
WATCH = """watch => {
  window.painted = [];
  let waiting = false;
  addEventListener("keydown", event => { window.pressed = event.timeStamp; }, true);
  eval(watch)(() => {
    if (waiting) return;  // two pictures within one browser frame are seen as one
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      const channel = new MessageChannel();  // a message posted here arrives after the paint
      channel.port1.onmessage = () => { painted.push(performance.now()); window.onPaint?.(); };
      channel.port2.postMessage(0);
    });
  });
}"""
ARM = """() => {
  window.latency = new Promise(resolve => {
    window.onPaint = () => resolve(painted.at(-1) - pressed);
  });
}"""
# What the timed frame put on the screen: the canvases of the map and the profiler, and the cards.
SHOWN = """() => [
  ...["field-map", "profiler"].map(id => document.querySelector(`#${id} canvas.live`)?.toDataURL()),
  document.querySelector(".cards").textContent,
]"""


class Subject:
    def __init__(self, browser, url, ready, slider, watch, viewport):
        self.page, self.ready, self.slider = browser.new_page(viewport=viewport), ready, slider
        self.page.goto(url)
        self.rest(1500)
        self.page.evaluate(WATCH, watch)
        self.is_explore = watch == EXPLORE

    def rest(self, milliseconds):
        self.page.wait_for_selector(self.ready, state="attached")
        self.page.wait_for_timeout(milliseconds)

    def presses(self, count, key):
        self.page.focus(self.slider)
        times = []
        for _ in range(count):
            before = self.page.evaluate(SHOWN) if self.is_explore else None
            self.rest(150)
            self.page.evaluate(ARM)
            self.page.keyboard.press(key)
            times.append(self.page.evaluate("latency"))
            if before and any(
                a == b for a, b in zip(before, self.page.evaluate(SHOWN), strict=True)
            ):
                raise RuntimeError(
                    "a timed frame left the map, the profiler or the cards unchanged"
                )
        return times

    def drag(self):
        """Pictures a second while the pointer swings to and fro."""
        self.rest(300)
        box = self.page.locator(self.slider).bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        first, start, step = self.page.evaluate("painted.length"), time.perf_counter(), 0
        while time.perf_counter() - start < DRAG_SECONDS:
            step += 1
            self.page.mouse.move(x + 2 * (abs((step + 150) % 200 - 100) - 50), y)
        count = self.page.evaluate("painted.length") - first
        seconds = time.perf_counter() - start
        self.page.mouse.up()
        self.rest(1000)
        return count / seconds


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        explorer(folder) as (url, _),
        serving("benchmarks.plain_dash_baseline") as (plain, _),
        chromium() as browser,
    ):
        screen, tall = {"width": 1440, "height": 900}, {"width": 900, "height": 1000}
        subjects = {
            "Plain Dash": Subject(
                browser, plain, "#field .contour", "#a [role=slider]", BASELINE, tall
            ),
            "Explore": Subject(browser, url, SETTLED, "#slider-l_r", EXPLORE, screen),
        }
        if "hydrogen" in Workspace.at(folder).studies():
            link = f"{url}?study=hydrogen"
            subjects["Explore, hydrogen"] = Subject(
                browser, link, SETTLED, "#slider-x_ch4", EXPLORE, screen
            )
        times = {name: [] for name in subjects}
        for subject in subjects.values():
            subject.presses(WARM_UP, "ArrowRight")
        for turn in range(ROUNDS):
            for name, subject in subjects.items():
                times[name] += subject.presses(PRESSES, ("ArrowLeft", "ArrowRight")[turn % 2])
                subject.rest(500)
        print(f"{machine()}, Chromium {browser.version}, {ROUNDS * PRESSES} presses each\n")
        print("| Page | Median (ms) | 95th percentile (ms) | Speed-up | Pictures a second |")
        print("|---|---|---|---|---|")
        for name, subject in subjects.items():
            median, tail = np.percentile(times[name], [50, 95])
            gain = np.median(times["Plain Dash"]) / median
            print(f"| {name} | {median:.1f} | {tail:.1f} | {gain:.1f}x | {subject.drag():.0f} |")

        queue = Queue(Workspace.at(folder).root)
        jobs = [queue.submit("train", "injector", kind="pod-gp", seed=seed) for seed in range(3)]
        while queue.job(jobs[0].id).fraction == 0 and queue.job(jobs[0].id).active:
            time.sleep(0.1)
        rate = subjects["Explore"].drag()
        if not queue.job(jobs[-1].id).active:
            raise RuntimeError("the jobs ended before the drag did")
        for job in reversed(jobs):
            queue.cancel(job.id)
        print(f"\nExplore while a model trains: {rate:.0f} pictures a second")


if __name__ == "__main__":
    main()
