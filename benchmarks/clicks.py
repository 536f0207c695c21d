"""A walk through every page of one study, in a fresh server and browser, for `timings`."""

import json
import time
import urllib.request

import numpy as np
import psutil

from benchmarks.devtools import Window, bare_chromium
from benchmarks.harness import SETTLED, explorer, serving, timed
from benchmarks.slider import BASELINE, EXPLORE, Subject
from explorer import api
from explorer.figures.labels import duration

SCREEN = 1440, 900
# Milliseconds until the page has painted its sign of work or its answer, and until it is complete.
STOPWATCH = """async action => {
  const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  const isSettled = () =>
    document.body.dataset.state === "settled" && !document.querySelector("._dash-loading-callback");
  const start = performance.now();
  let sign;
  action();
  do {
    await painted();
    const isWorking = getComputedStyle(document.body, "::after").content.includes("Working");
    if (isWorking || isSettled()) sign ??= performance.now() - start;
    if (document.querySelector(".refusal, .stale") || performance.now() - start > 180_000)
      throw new Error(document.body.innerText);
    await new Promise(done => setTimeout(done, 15));
  } while (!isSettled());
  return [sign ?? performance.now() - start, performance.now() - start];
}"""


def _press(text):
    found = "[...document.querySelectorAll('a, button')]"
    return f"{found}.find(control => control.textContent === {json.dumps(text)}).click()"


def _choose(page="", **values):
    """What a list or a box does once its value has changed."""
    return f"dash_clientside.explorer.go({json.dumps({'page': page, 'set': values})})"


def _steps(study):
    description = study.description
    first, second = description.headlines[:2]
    goals = {f"goal.{first}": "most", f"goal.{second}": "least"}
    trained = study.usable("train")[0].name
    several = len(description.inputs) > 1
    other = "hydrogen" if study.name == "injector" else "injector"
    return {
        "Explore: another field": _choose(field=[*description.fields][1]),
        "Explore: design charts": several and _press("Design charts"),
        "Validate": _press("Validate"),
        "Validate: another field": _choose(map=[*description.fields][1]),
        "Validate: a training case, refitting its fold": _choose(case=trained),
        "Validate: leaderboard": _press("Leaderboard"),
        "Compare three designs": _press("Compare"),
        "Optimise": _press("Optimise"),
        "Optimise: a Pareto front": _choose("optimise", **goals),
        "Optimise: Sobol indices and a map": _press("Sensitivity"),
        "Optimise: 100,000-sample tolerances": _press("Tolerances"),
        "Optimise: next runs": _press("Next runs"),
        "Data": _press("Data"),
        "Train": _press("Train"),
        "Explore again": _press("Explore"),
        "Another study": _choose("explore", study=other),
    }


def _first_paint(browser, url, ready):
    start = time.perf_counter()
    window = Window(browser, url, *SCREEN)
    window.wait_for(ready)
    return window, time.perf_counter() - start


def _presses(subject):
    subject.presses(2, "ArrowRight")
    return duration(np.median(subject.presses(7, "ArrowLeft")) / 1000)


def walk(study, workspace):
    low, high = study.description.ranges
    for share in (0.2, 0.5, 0.8):
        design = dict(zip(study.description.inputs, low + share * (high - low), strict=True))
        api.pin(study.name, design, workspace=workspace)
    start, query = time.perf_counter(), f"?study={study.name}"
    with explorer(workspace) as (url, server):
        urllib.request.urlopen(f"{url}frame{query}").read()
        yield "Server's start, to the first frame", duration(time.perf_counter() - start)
        with bare_chromium() as browser:
            window, seconds = _first_paint(browser, url + query, SETTLED)
            yield "First paint, with an empty browser cache", duration(seconds)
            slider = Subject(browser, url + query, SCREEN, SETTLED, "[type=range]", EXPLORE)
            yield "Slider to paint", _presses(slider)
            signs = []
            for label, action in _steps(study).items():
                if action:
                    time.sleep(0.5)
                    sign, whole = window.evaluate(f"({STOPWATCH})(() => {action})")
                    signs.append(sign)
                yield label, duration(whole / 1000) if action else ""
            yield "Longest wait for an answer or a sign of work", duration(max(signs) / 1000)
        for label, path in {
            "Save a map as CSV": "chart/explore/field-map.csv",
            "HTML report": "export/report.html",
            "PDF report": "export/report.pdf",
        }.items():
            seconds = timed(lambda p=path: urllib.request.urlopen(url + p + query).read())[1]
            yield label, duration(seconds)
        memory = psutil.Process(server.pid).memory_info().rss
        yield "Server's memory after all these", f"{memory / 1e9:.2f} GB"


def plain_dash():
    """It has no model, so it is the same for every study."""
    start, ready = time.perf_counter(), "#field .contour"
    with serving("benchmarks.plain_dash_baseline") as (url, _):
        yield "Plain Dash: server's start", duration(time.perf_counter() - start)
        with bare_chromium() as browser:
            yield "Plain Dash: first paint", duration(_first_paint(browser, url, ready)[1])
            slider = Subject(browser, url, (900, 1000), ready, "#a [role=slider]", BASELINE)
            yield "Plain Dash: slider to paint", _presses(slider)
