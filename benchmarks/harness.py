"""A real server and a real browser on this machine, for the benchmarks and the browser tests."""

import os
import platform
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from explorer.figures.rendering import find_browser

ROOT = Path(__file__).resolve().parents[1]
SETTLED = "body[data-state=settled]"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{os.cpu_count()} cores of {names[0] if names else platform.processor()}"


def row(*cells):
    """Results are printed as Markdown, for docs/benchmarks.md."""
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def timed(function, repeats=1):
    """The result, and the median time in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return result, statistics.median(times)


def command(*arguments):
    """Seconds, and the most gigabytes that one of our commands and its children held together."""
    started, most = time.perf_counter(), 0
    line = [sys.executable, "-m", "explorer", *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(line, cwd=ROOT, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return time.perf_counter() - started, most / 1e9


@contextmanager
def chromium():
    """Under Playwright: CHROMIUM, else one on PATH, else Playwright's own."""
    from playwright.sync_api import sync_playwright  # which the benchmarks of models do without

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=QUIET)
        yield browser
        browser.close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(url, process):
    """Until it answers, if only with a refusal."""
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return urllib.request.urlopen(url, timeout=60).close()
        except urllib.error.HTTPError as refusal:
            return refusal.close()
        except OSError:
            time.sleep(0.02)
    raise RuntimeError(f"{process.args} did not start")


@contextmanager
def serving(*arguments, port=None):
    """Run `python -m ARGUMENTS PORT`. Yields its URL and process once it answers."""
    port = port or free_port()
    url = f"http://127.0.0.1:{port}/"
    command = [sys.executable, "-m", *map(str, arguments), str(port)]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(url, process)
            yield url, process
        finally:
            process.kill()


def explorer(workspace, *options, port=None):
    return serving("explorer", "serve", "--workspace", workspace, *options, "--port", port=port)
