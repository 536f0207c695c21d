"""Ten users drag at once on one server, while it trains a U-Net.

    python -m benchmarks.shared [FRAMES]

Each user asks for frames as the page does: one at a time, and at most 60 a second. Every frame must
mark that user's own design, and a sample must equal the frames that the server gives when idle.
"""

import hashlib
import http.client
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode, urlsplit

import numpy as np
import orjson
import psutil

from benchmarks.harness import explorer, heading, machine, row
from explorer.jobs.queue import Queue
from explorer.study.workspace import Workspace

USERS, PARTS, SAMPLED = 10, 5, 50


class User:
    def __init__(self, url, description, number):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        self.description, self.random = description, np.random.default_rng(number)
        self.field = [*description.fields][number % len(description.fields)]
        self.place, self.sample, self.wrong = self.random.random(len(description.inputs)), {}, 0

    def get(self, path):
        self.connection.request("GET", path)
        response = self.connection.getresponse()
        content = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {content}")
        return content

    def drag(self, count):
        """Seconds that each frame took."""
        times, (low, high) = [], self.description.ranges
        for step in range(count):
            self.place = (self.place + self.random.normal(0, 0.02, len(low))) % 1
            design = (low + self.place * (high - low)).round(4).tolist()
            query = {f"set.{n}": v for n, v in zip(self.description.inputs, design, strict=True)}
            path, start = f"/frame?field={self.field}&{urlencode(query)}", time.perf_counter()
            content = self.get(path)
            times.append(time.perf_counter() - start)
            header = orjson.loads(content[4 : 4 + int.from_bytes(content[:4], "little")])
            marked = [trace["x"] for trace in header["charts"]["profiler"]]
            self.wrong += not all([value] in marked for value in design)
            if step % SAMPLED == 0:
                self.sample[path] = hashlib.sha256(content).digest()
            time.sleep(max(0, start + 1 / 60 - time.perf_counter()))
        return times

    def differing(self):
        return sum(hashlib.sha256(self.get(p)).digest() != was for p, was in self.sample.items())


def main(frames):
    print(f"{machine()}, {USERS} users\n")
    with tempfile.TemporaryDirectory() as folder, explorer(folder) as (url, server):
        workspace = Workspace.at(folder)
        description, queue = workspace.study("injector").description, Queue(workspace.root)
        users = [User(url, description, number) for number in range(USERS)]
        job = queue.submit("train", "injector", kind="unet", seed=0)
        heading("Frames", "A second", "Median (ms)", "95 % within (ms)", "Server's memory (MB)")
        try:
            while queue.job(job.id).fraction == 0 and queue.job(job.id).active:
                time.sleep(0.2)
            for part in range(1, PARTS + 1):
                start, counts = time.perf_counter(), [frames // PARTS // USERS] * USERS
                with ThreadPoolExecutor(USERS) as pool:
                    times = 1000 * np.concatenate([*pool.map(User.drag, users, counts)])
                rate = len(times) / (time.perf_counter() - start)
                memory = psutil.Process(server.pid).memory_info().rss / 1e6
                figures = rate, *np.percentile(times, [50, 95]), memory
                row(f"to {part * len(times):,}", *(f"{figure:.0f}" for figure in figures))
            if queue.job(job.id).state != "running":
                raise RuntimeError("the training ended before the frames did")
        finally:
            queue.cancel(job.id)
        wrong, differing = sum(u.wrong for u in users), sum(u.differing() for u in users)
    sampled = sum(len(user.sample) for user in users)
    print(f"\nNo request failed. Frames of another design: {wrong}. ", end="")
    print(f"Frames that differ from an idle server's: {differing} of {sampled:,}.")
    sys.exit(bool(wrong or differing))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 50_000)
