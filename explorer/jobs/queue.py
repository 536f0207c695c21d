"""The queue: `jobs/<id>/job.json` and `log.txt` in the workspace, and one process a job.

A job's process starts at once and waits for its turn, so the queue needs no dispatcher and
outlives pages and servers. It is a fresh interpreter: a fork of a process that has run torch
can hang for ever.
"""

import subprocess
import sys
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import psutil
from filelock import FileLock
from pydantic import BaseModel

from explorer.errors import ExplorerError, one_of
from explorer.study.files import write_atomically

State = Literal["queued", "running", "done", "failed", "cancelled", "killed"]
ROOT = Path(__file__).resolve().parents[2]  # from which `python -m explorer` works
MOST_WAITING = 10
LISTED = 30
_LOG_TAIL = 8000  # bytes


class Job(BaseModel):
    id: str
    task: str
    study: str
    arguments: dict[str, Any]
    created: datetime
    pid: int
    born: float  # the process's start after boot, which tells it from a later one with its pid
    state: State = "queued"
    fraction: float = 0.0
    message: str = "Waiting for its turn"
    result: str = ""  # the name of what it made

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")

    def process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if abs(_birth(process) - self.born) < 1.5 and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None


def _birth(process: psutil.Process) -> float:
    return float(process.create_time() - psutil.boot_time())


@dataclass(frozen=True)
class Queue:
    workspace: Path

    @property
    def folder(self) -> Path:
        return self.workspace / "jobs"

    @cached_property
    def lock(self) -> FileLock:
        """Held for every change of a job's state."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / ".lock")

    def submit(self, task: str, study: str, **arguments: Any) -> Job:
        with self.lock:
            if sum(job.active for job in self.jobs()) >= MOST_WAITING:
                raise ExplorerError(
                    f"The queue is full: {MOST_WAITING} jobs are unfinished. Wait, or cancel one."
                )
            created = datetime.now(UTC)
            name = f"{created:%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"
            (self.folder / name).mkdir()
            with (self.folder / name / "log.txt").open("wb") as log:
                process = subprocess.Popen(
                    [sys.executable, "-u", "-m", "explorer.jobs.worker", str(self.workspace), name],
                    cwd=ROOT,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    process_group=0,  # Ctrl-C stops the server, and not its jobs
                )
            born = _birth(psutil.Process(process.pid))
            threading.Thread(target=process.wait, daemon=True).start()
            job = Job(
                id=name,
                task=task,
                study=study,
                arguments=arguments,
                created=created,
                pid=process.pid,
                born=born,
            )
            return self.update(job)

    def update(self, job: Job, **changes: Any) -> Job:
        job = job.model_copy(update=changes)
        with self.lock:
            write_atomically(self.folder / job.id / "job.json", job.model_dump_json().encode())
        return job

    def jobs(self) -> list[Job]:
        """The unfinished jobs and the latest others, newest first."""
        found: list[Job] = []
        for path in sorted(self.folder.glob("*/job.json"), reverse=True):
            job = self._read(path)
            if job.active or len(found) < LISTED:
                found.append(job)
            elif job.state in ("done", "failed"):
                break  # it has had its turn, so all before it have ended
        return found

    def job(self, name: str) -> Job:
        known = {path.parent.name: path for path in self.folder.glob("*/job.json")}
        return self._read(known[one_of(name, known, "job")])

    def _read(self, path: Path) -> Job:
        job = Job.model_validate_json(path.read_bytes())
        if job.active and job.process() is None:
            with self.lock:
                job = Job.model_validate_json(path.read_bytes())  # it may just have finished
                if job.active:
                    job = self.update(job, state="killed", message="Its process was killed")
        return job

    def cancel(self, name: str) -> Job:
        """End a job and all that it started. One that has finished stays as it is."""
        with self.lock:
            job = self.job(name)
            if not job.active:
                return job
            with suppress(psutil.NoSuchProcess):
                if process := job.process():
                    process.suspend()  # so that it starts nothing more
                    for member in [*process.children(recursive=True), process]:
                        with suppress(psutil.NoSuchProcess):
                            member.kill()
            return self.update(job, state="cancelled", message="Cancelled")

    def log(self, job: Job) -> str:
        return (self.folder / job.id / "log.txt").read_bytes()[-_LOG_TAIL:].decode(errors="replace")

    def live_file(self, job: Job) -> Path:
        """The curves and trials of a job that has any."""
        return self.folder / job.id / "live.json"
