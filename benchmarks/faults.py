"""Kill the worker, the solver, a file reader or the server at random moments of real jobs.

After each kill a new server must start and say what happened, all that had finished must be
unchanged, and no process may be left over. The exit status is 1 if any of that fails.
Usage: python -m benchmarks.faults [--kills 100] [--seed 0]
"""

import argparse
import hashlib
import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import chain, count, cycle, islice
from pathlib import Path

import pandas as pd
import psutil
import requests

from benchmarks.harness import explorer, heading, machine, row
from benchmarks.visitor import Visitor
from explorer import api
from explorer.cfd import designs
from explorer.cfd.case_files import SOLVER
from explorer.cfd.simulate import simulate
from explorer.errors import ExplorerError
from explorer.jobs.importing import READING
from explorer.jobs.queue import Queue
from explorer.study.workspace import Workspace
from explorer.surrogates.storage import Shelf

SHIPPED, COARSE = "hydrogen", "coarse"
PAIRS = [
    ("train", "worker"),
    ("train", "server"),
    ("import", "worker"),
    ("import", "reader"),
    ("import", "server"),
    ("simulate", "worker"),
    ("simulate", "solver"),
    ("simulate", "server"),
]
ENDINGS = {  # the job's state, and words of its message
    "worker": ("killed", "Its process was killed"),
    "solver": ("failed", "was killed after"),
    "reader": ("failed", "the reader crashed"),
    "server": ("done", "Finished"),
}
CLAIMS = ("App starts", "Says what happened", "Nothing lost", "No orphan")
GRACE = 30  # seconds in which a killed process's children must end


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def orphans(job, others=()):
    """What still runs of a job's process group, and of `others`, once they have had their time."""
    members = [*others]
    for process in psutil.process_iter():
        with suppress(ProcessLookupError):
            members += [process] * (os.getpgid(process.pid) == job.pid)
    deadline = time.monotonic() + GRACE
    while (members := [*filter(is_alive, members)]) and time.monotonic() < deadline:
        time.sleep(0.05)
    return members


def child(job, victim):
    """The job's solver or reader, if that is at work."""
    with suppress(psutil.Error):
        for process in worker.children() if (worker := job.process()) else ():
            if victim == "solver" and process.name() == SOLVER:
                return process
            is_reading = victim == "reader" and job.fraction < READING
            if is_reading and "popen_loky" in " ".join(process.cmdline()):
                return process
    return None


def finished(workspace):
    """Each stored file with its checksum, and each row of a table of cases."""
    found = set()
    for path in (p for top in ("studies", "models") for p in (workspace.root / top).rglob("*.*")):
        if path.name == "cases.csv":
            found |= {(path, line) for line in path.read_text().splitlines()}
        elif path.is_file() and path.name != ".lock":
            found.add((path, hashlib.sha256(path.read_bytes()).hexdigest()))
    return found


def unreadable(workspace):
    """Whatever is listed and yet not whole."""
    found = []
    for name in (path.name for path in workspace.root.glob("studies/*")):
        try:
            study = workspace.study(name)
            for case in study.usable("train", "test", "check"):
                case.solution()
        except ExplorerError as error:
            found.append(str(error))
    for name in (path.name for path in workspace.root.glob("models/*")):
        found += Shelf(workspace, workspace.study(name)).faults()
    return found


def write_upload(workspace, folder):
    """Five of the shipped cases, as a user would bring them."""
    cases = workspace.study(SHIPPED).usable("train")[:5]
    rows = [case.design | case.scalars | {"file": case.solution_file.name} for case in cases]
    pd.DataFrame(rows).to_csv(table := folder / "cases.csv", index=False)
    return [table, *(case.solution_file for case in cases)]


def _seconds(worker):
    """Of processor time, with its children's: a clock that other load on the machine leaves be."""
    return sum(sum(member.cpu_times()[:4]) for member in (worker, *worker.children()))


class Trial:
    """One workspace, in which the kills' effects add up, and the server over it."""

    def __init__(self, folder, seed):
        self.workspace, self.random = Workspace.at(folder / "workspace"), random.Random(seed)
        self.queue, self.serial, self.stack = Queue(self.workspace.root), count(), ExitStack()
        self.files = write_upload(self.workspace, folder)
        study = self.workspace.create_study(COARSE, self.workspace.study(SHIPPED).description)
        simulate(study, designs.corners(study.description), level=0.4, workers=1)
        api.train(COARSE, workspace=self.workspace.root)
        api.pin(COARSE, study.description.reference, workspace=self.workspace.root)
        self.kept = finished(self.workspace)

    def restart(self):
        self.stack.close()
        url, server = self.stack.enter_context(explorer(self.workspace.root))
        self.visitor, self.server = Visitor(requests.Session(), url), psutil.Process(server.pid)

    def start(self, task, preview=False):
        number = next(self.serial)
        if task == "train":
            answer = self.visitor.train(SHIPPED, number)
        elif task == "import":
            form = self.visitor.upload(self.files), f"imported-{number}", SHIPPED
            if preview:  # which gives the server a reader of its own
                self.visitor.take_in(*form, "preview-import")
            answer = self.visitor.take_in(*form)
        else:
            design = {"x_ch4": self.random.random(), "phi_h2o": self.random.uniform(0, 0.5)}
            answer = self.visitor.simulate(COARSE, design)
        if "refusal" in answer:
            raise RuntimeError(answer)
        return self.queue.jobs()[0]

    def moments(self, job, victim):
        """While the job runs: its processor time, and the victim whenever there is one."""
        while (job := self.queue.job(job.id)).active:
            with suppress(psutil.Error):
                known = {"worker": psutil.Process(job.pid), "server": self.server}
                if target := known.get(victim) or child(job, victim):
                    yield _seconds(known["worker"]), target
            time.sleep(0.02)

    def span(self, task, victim):
        """When the victim can be killed, going by a job that is left alone."""
        job = self.start(task)
        times = [seconds for seconds, _ in self.moments(job, victim)]
        if (job := self.queue.job(job.id)).state != "done":
            raise RuntimeError(f"An undisturbed job failed: {job.message}")
        self.kept |= finished(self.workspace)
        return times[0], times[-1]

    def kill(self, task, victim, moment):
        """What is amiss under each claim; None if the job's end came before the kill."""
        job = self.start(task, preview=victim == "server")
        target = next((p for seconds, p in self.moments(job, victim) if seconds >= moment), None)
        if target is None:
            return None
        children = target.children(recursive=True)
        with suppress(psutil.NoSuchProcess):
            target.kill()
        if victim == "server":
            self.restart()  # while the job goes on
        while job.process():
            time.sleep(0.05)
        left = orphans(job, children)
        for process in left:
            process.kill()
        if victim != "server":
            self.restart()
        refused, panel = self._visit()
        job = self.queue.job(job.id)
        amiss = [refused, self._unsaid(job, victim, panel), self._lost(job), left]
        if victim != "server" and job.state == "done" and not (refused or amiss[2] or left):
            return None
        print(f"{task}, {victim}, {moment:.2f} s: {job.message}", *chain(*amiss), file=sys.stderr)
        return dict(zip(CLAIMS, amiss, strict=True))

    def _visit(self):
        pages = {"train": SHIPPED, "explore": SHIPPED, "data": COARSE}
        texts = {page: self.visitor.page(page, f"study={name}") for page, name in pages.items()}
        refused = [t for t in texts.values() if "refusal" in t or '"error": ' in t]
        return refused, texts["train"]

    def _unsaid(self, job, victim, panel):
        state, words = ENDINGS[victim]
        shown = json.dumps(job.message, ensure_ascii=False) in panel
        return [] if job.state == state and words in job.message and shown else [job]

    def _lost(self, job):
        """Of earlier work, and of what the job had reported as stored."""
        now = finished(self.workspace)
        lost, self.kept = [*(self.kept - now), *unreadable(self.workspace)], now
        try:
            if job.task == "import" and job.fraction > READING:
                self.workspace.study(job.study)
            if job.task == "simulate" and job.state == "done":
                self.workspace.study(job.study).case(job.result)
            elif job.state == "done":
                api.load_model(job.study, job.result, workspace=self.workspace.root)
        except ExplorerError as error:
            lost.append(str(error))
        return lost


def run(trial, kills):
    """How often each pair of job and victim was tried, and how often each claim then held."""
    spans = {pair: trial.span(*pair) for pair in PAIRS}
    tallies = {pair: Counter() for pair in PAIRS}
    for pair in islice(cycle(PAIRS), kills):
        first, last = spans[pair]
        # Late moments are likelier: a job begins with Python's imports, and ends with its writes.
        while not (amiss := trial.kill(*pair, trial.random.triangular(first, last, last))):
            tallies[pair]["Too late"] += 1
        tallies[pair].update(["Kills", *(claim for claim in CLAIMS if not amiss[claim])])
    for task in dict(PAIRS):
        trial.span(task, "worker")
    return tallies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options, started = parser.parse_args(), time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="faults-"))
    os.environ["TMPDIR"] = str(folder)  # for the solver's folders
    trial = Trial(folder, options.seed)
    with trial.stack:
        trial.restart()
        tallies = run(trial, options.kills)
    minutes, total = (time.monotonic() - started) / 60, sum(tallies.values(), Counter())
    print(f"Seed {options.seed}; {minutes:.0f} minutes; {machine()}\n")
    heading("Job", "Killed", "Kills", *CLAIMS)
    for pair, tally in (*tallies.items(), (("all", ""), total)):
        row(*pair, *(str(tally[column]) for column in ("Kills", *CLAIMS)))
    drafts = [*folder.rglob("injector-explorer-*")]
    print(f"\nDrawn again, as the job had ended first: {total['Too late']}.")
    print(f"Drafts left after one more job of each kind: {len(drafts)}.")
    if drafts or any(total[claim] < total["Kills"] for claim in CLAIMS):
        sys.exit(f"The workspace is kept in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
