"""Slider to paint, and pictures a second in a drag: Explore beside the plain Dash baseline.

    python -m benchmarks.slider

Both pages get real key presses and mouse moves in one headless Chromium, in alternating rounds.
The clock runs from the key event to the end of the first browser frame after everything has been
drawn. Each press starts from rest, with the page's Plotly figures up to date.
"""

import random
import tempfile
import time

import numpy as np

from benchmarks.devtools import Window, bare_chromium
from benchmarks.harness import SETTLED, explorer, machine, serving
from explorer.jobs.queue import Queue
from explorer.study.workspace import Workspace

ROUNDS, PRESSES, WARM_UP = 10, 5, 3
DRAG_SECONDS, MOUSE_RATE = 4, 125  # a common mouse reports 125 times a second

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
  watch(() => {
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
ARM = """{
  window.latency = new Promise(resolve => {
    window.onPaint = () => resolve(painted.at(-1) - pressed);
  });
  0;
}"""
# What the timed frame put on the screen: the canvases of the map and the profiler, and the cards.
SHOWN = """[
  ...["field-map", "profiler"].map(id => document.querySelector(`#${id} canvas.live`)?.toDataURL()),
  document.querySelector(".cards").textContent,
]"""


class Subject(Window):
    def __init__(self, browser, url, size, ready, slider, watch):
        super().__init__(browser, url, *size)
        self.ready, self.slider = ready, f"document.querySelector({slider!r})"
        self.is_explore = watch == EXPLORE
        self.rest(1.5)
        self.evaluate(f"({WATCH})({watch})")

    def rest(self, seconds):
        self.wait_for(self.ready)
        time.sleep(seconds)

    def presses(self, count, key):
        self.evaluate(f"{self.slider}.focus()")
        times = []
        for _ in range(count):
            before = self.evaluate(SHOWN) if self.is_explore else None
            self.rest(random.uniform(0.2, 0.25))  # at no fixed phase of the display's 60 Hz
            self.evaluate(ARM)
            self.key("rawKeyDown", key)
            times.append(self.evaluate("latency"))
            self.key("keyUp", key)
            if before and any(a == b for a, b in zip(before, self.evaluate(SHOWN), strict=True)):
                raise RuntimeError("a timed frame left a chart or the cards unchanged")
        return times

    def drag(self):
        """Pictures a second while the pointer swings to and fro."""
        self.rest(0.3)
        box = self.evaluate(f"{self.slider}.getBoundingClientRect().toJSON()")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.mouse("mousePressed", x, y)
        start = self.evaluate("performance.now()")
        for step in range(DRAG_SECONDS * MOUSE_RATE):
            self.mouse("mouseMoved", x + abs((step + 300) % 400 - 200) - 100, y)
            time.sleep(1 / MOUSE_RATE)
        rate = f"1000 * painted.filter(t => t > {start}).length / (performance.now() - {start})"
        pictures = self.evaluate(rate)
        self.mouse("mouseReleased", x, y)
        self.rest(1)
        return pictures


def while_training(queue, subject):
    jobs = [queue.submit("train", "injector", kind="pod-gp", seed=seed) for seed in range(3)]
    while queue.job(jobs[0].id).fraction == 0 and queue.job(jobs[0].id).active:
        time.sleep(0.1)
    rate = subject.drag()
    if not queue.job(jobs[-1].id).active:
        raise RuntimeError("the jobs ended before the drag did")
    for job in reversed(jobs):
        queue.cancel(job.id)
    return rate


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        explorer(folder) as (url, _),
        serving("benchmarks.plain_dash_baseline") as (plain, _),
        bare_chromium() as browser,
    ):
        screen, hydrogen = (1440, 900), f"{url}?study=hydrogen"
        pages = {
            "Plain Dash": (plain, (900, 1000), "#field .contour", "#a [role=slider]", BASELINE),
            "Explore": (url, screen, SETTLED, "#slider-l_r", EXPLORE),
            "Explore, hydrogen": (hydrogen, screen, SETTLED, "#slider-x_ch4", EXPLORE),
            "Explore, U-Net": (f"{url}?model=unet", screen, SETTLED, "#slider-l_r", EXPLORE),
        }
        subjects = {name: Subject(browser, *page) for name, page in pages.items()}
        times = {name: [] for name in subjects}
        for subject in subjects.values():
            subject.presses(WARM_UP, "ArrowRight")
        for turn in range(ROUNDS):
            for name, subject in subjects.items():
                times[name] += subject.presses(PRESSES, ("ArrowLeft", "ArrowRight")[turn % 2])
                subject.rest(0.5)
        queue = Queue(Workspace.at(folder).root)
        # The baseline drags last, as its server stays busy long after the pointer has stopped.
        rates = {name: subjects[name].drag() for name in [*subjects][1:]}
        busy = while_training(queue, subjects["Explore"])
        rates["Plain Dash"] = subjects["Plain Dash"].drag()
        version = browser.call("Browser.getVersion")["product"]
        print(f"{machine()}, {version}, {ROUNDS * PRESSES} presses each\n")
        print("| Page | Median (ms) | 95th percentile (ms) | Speed-up | Pictures a second |")
        print("|---|---|---|---|---|")
        for name in subjects:
            median, tail = np.percentile(times[name], [50, 95])
            gain = np.median(times["Plain Dash"]) / median
            print(f"| {name} | {median:.1f} | {tail:.1f} | {gain:.1f}x | {rates[name]:.0f} |")
        print(f"\nExplore while a model trains: {busy:.0f} pictures a second")


if __name__ == "__main__":
    main()
