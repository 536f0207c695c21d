"""Chromium driven over its DevTools pipe, and nothing more.

Playwright has every request reported to it, which on two cores takes CPU from the page under test
at each frame of a drag. A user's browser has no such observer, so timings do without it too.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import count

from benchmarks.harness import QUIET
from explorer.figures.rendering import find_browser


class Browser:
    def __init__(self, commands, answers):
        self._commands, self._answers = commands, answers
        self._numbers, self._unread = count(1), b""

    def send(self, method, session=None, **params):
        """Returns at once, with the number that the answer will carry."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params}
        os.write(
            self._commands,
            json.dumps(message | ({"sessionId": session} if session else {})).encode() + b"\0",
        )
        return number

    def call(self, method, session=None, **params):
        number = self.send(method, session, **params)
        while True:
            while b"\0" not in self._unread:
                if not (chunk := os.read(self._answers, 2**20)):
                    raise RuntimeError("Chromium has closed")
                self._unread += chunk
            text, _, self._unread = self._unread.partition(b"\0")
            if (answer := json.loads(text)).get("id") == number:
                if "error" in answer or "exceptionDetails" in answer["result"]:
                    raise RuntimeError(f"{method}: {answer}")
                return answer["result"]


class Window:
    def __init__(self, browser, url, width, height):
        target = browser.call(
            "Target.createTarget", url="about:blank", newWindow=True, width=width, height=height
        )
        self.browser = browser
        self.session = browser.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.call("Page.navigate", url=url)

    def call(self, method, **params):
        return self.browser.call(method, self.session, **params)

    def evaluate(self, expression):
        result = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        return result["result"].get("value")

    def wait_for(self, selector):
        deadline = time.monotonic() + 60
        while not self.evaluate(f"!!document.querySelector({selector!r})"):
            if time.monotonic() > deadline:
                raise TimeoutError(selector)
            time.sleep(0.02)

    def key(self, kind, name):
        code = {"ArrowLeft": 37, "ArrowRight": 39}[name]
        self.call(
            "Input.dispatchKeyEvent", type=kind, key=name, code=name, windowsVirtualKeyCode=code
        )

    def mouse(self, kind, x, y):
        """Like a real mouse, it does not wait for the page."""
        held = {"button": "left", "buttons": int(kind != "mouseReleased"), "clickCount": 1}
        self.browser.send("Input.dispatchMouseEvent", self.session, type=kind, x=x, y=y, **held)


@contextmanager
def bare_chromium():
    (its_input, commands), (answers, its_output) = os.pipe(), os.pipe()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}", *QUIET]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        # Chromium reads descriptor 3 and writes descriptor 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        command = [*shell, find_browser() or "chromium", *flags, "about:blank"]
        with subprocess.Popen(command, stdin=its_input, stdout=its_output):
            os.close(its_input)
            os.close(its_output)
            try:
                yield Browser(commands, answers)
            finally:
                os.close(commands)  # which ends it
                os.close(answers)
