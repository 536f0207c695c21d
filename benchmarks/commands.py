"""Whole commands from a cold start, and the server's start, page loads and memory.

python -m benchmarks.commands
"""

import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.harness import SETTLED, chromium, explorer, machine


def row(what, start):
    print(f"| {what} | {time.perf_counter() - start:.2f} s |")


def commands(folder):
    rng = np.random.default_rng(0)
    designs = pd.DataFrame(rng.uniform([0, 6.7, 2.6], [15, 13.41, 2.94], (100_000, 3)).round(4))
    designs.columns = ["l_r", "d_c", "of"]
    designs.to_csv(folder / "many.csv", index=False)
    designs[:100].to_csv(folder / "few.csv", index=False)
    points = pd.DataFrame(rng.uniform([0, 0], [96, 6], (1000, 2)), columns=["x", "y"])
    points.to_csv(folder / "points.csv", index=False)
    for what, arguments in {
        "`predict`, one design": "predict injector --set l_r=7.5 --set d_c=7.5 --set of=2.77",
        "`predict`, 100,000 designs": "predict injector --designs many.csv --out out.csv",
        "`predict`, 100 designs at 1,000 points": (
            "predict injector --designs few.csv --at points.csv --out out.csv"
        ),
        "`evaluate`, all five models": "evaluate injector",
        "`train`, with cross-validation": "train injector",
    }.items():
        command = [sys.executable, "-m", "explorer", *arguments.split(), "--workspace", "commands"]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        row(what, start)


def server(folder):
    start = time.perf_counter()
    with explorer(folder / "server") as (url, process):
        urllib.request.urlopen(f"{url}frame").read()
        row("`serve`, to the first frame", start)
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            for what, path in {
                "Explore, first load": "",
                "Validate, a test case": "validate",
                "Validate, a training case (refits its fold)": "validate?case=train-000",
                "Validate, the leaderboard (scores five models)": "validate?part=leaderboard",
                "The same, again": "validate?part=leaderboard&output=Z",
                "Data": "data",
                "Explore, hydrogen": "?study=hydrogen",
            }.items():
                start = time.perf_counter()
                page.goto(url + path)
                page.wait_for_selector(SETTLED)
                row(what, start)
        for recess in np.linspace(0, 15, 2000):
            urllib.request.urlopen(f"{url}frame?set.l_r={recess}").read()
        memory = psutil.Process(process.pid).memory_info().rss / 1e6
        print(f"| Server's memory after these and 2,000 frames | {memory:.0f} MB |")


def main():
    print(f"{machine()}, an empty workspace\n\n| What | Takes |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder))
        server(Path(folder))


if __name__ == "__main__":
    main()
