"""The queue: `jobs/<id>/job.json` and `log.txt` in the workspace, and one process a job.

A job's process starts at once and waits for its turn, so the queue needs no dispatcher and
outlives pages and servers. It is a fresh interpreter: a fork of a process that has run torch
can hang for ever.
"""

import os
import re
import shutil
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
from pydantic_core import to_jsonable_python

from explorer.errors import ExplorerError, one_of, reading, writing
from explorer.study.files import write_atomically

State = Literal["queued", "running", "done", "failed", "cancelled", "killed"]
ROOT = Path(__file__).resolve().parents[2]  # from which `python -m explorer` works
MOST_WAITING = 10
KEPT = 30  # finished jobs
_NAME = re.compile(r"\d{8}-\d{6}-\d{6}-[0-9a-f]{4}")
_ADD_TRAINING_CASES = ("extend", "import")
_RESERVE = 2**16  # bytes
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


def _unreadable(name: str, error: ExplorerError) -> Job:
    created = datetime.strptime(name[:-5], "%Y%m%d-%H%M%S-%f").replace(tzinfo=UTC)
    job = Job(id=name, task="job", study=name, arguments={}, created=created, pid=0, born=0)
    return job.model_copy(update={"state": "failed", "message": str(error)})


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
        """Start a job, or give the unfinished one that does the same."""
        arguments = to_jsonable_python(arguments)
        with writing(self.folder), self.lock:
            jobs = self.jobs()
            for job in (job for job in jobs if job.active and job.study == study):
                if (job.task, job.arguments) == (task, arguments):
                    return job
                if job.task != task and job.task in _ADD_TRAINING_CASES:
                    break  # any earlier job will not have seen its cases
            if sum(job.active for job in jobs) >= MOST_WAITING:
                raise ExplorerError(
                    f"The queue is full: {MOST_WAITING} jobs are unfinished. Wait, or cancel one."
                )
            forgotten = [job.id for job in jobs if not job.active][KEPT:]
            for name in (*forgotten, *self._names()[len(jobs) :]):
                shutil.rmtree(self.folder / name, ignore_errors=True)
            created = datetime.now(UTC)
            name = f"{created:%Y%m%d-%H%M%S-%f}-{uuid.uuid4().hex[:4]}"
            try:
                pid, born = self._start(name)
                job = Job(
                    id=name,
                    task=task,
                    study=study,
                    arguments=arguments,
                    created=created,
                    pid=pid,
                    born=born,
                )
                return self.update(job)
            except Exception:
                shutil.rmtree(self.folder / name, ignore_errors=True)  # which ends its process
                raise

    def _start(self, name: str) -> tuple[int, float]:
        (folder := self.folder / name).mkdir()
        # Room to say how the job has ended, should the disk be full by then.
        (folder / "reserve").write_bytes(os.urandom(_RESERVE))
        with (folder / "log.txt").open("wb") as log:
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
        return process.pid, born

    def update(self, job: Job, **changes: Any) -> Job:
        job = job.model_copy(update=changes)
        with self.lock:
            if not job.active:
                (self.folder / job.id / "reserve").unlink(missing_ok=True)
            write_atomically(self.folder / job.id / "job.json", job.model_dump_json().encode())
        return job

    def jobs(self) -> list[Job]:
        """Newest first. `submit` forgets the old ones, so they are always few."""
        found = map(self._read, self._names()[: KEPT + MOST_WAITING])
        return [job for job in found if job]

    def job(self, name: str) -> Job:
        known = {job.id: job for job in self.jobs()}
        return known[one_of(name, known, "job")]

    def _names(self) -> list[str]:
        names = os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208
        return sorted(filter(_NAME.fullmatch, names), reverse=True)

    def _read(self, name: str) -> Job | None:
        with suppress(ExplorerError):
            job = self._stored(name)
            if not job.active or job.process():
                return job
        with self.lock:  # it may just be starting, have finished or have been forgotten
            try:
                job = self._stored(name)
            except ExplorerError as error:
                return _unreadable(name, error) if (self.folder / name).exists() else None
            if job.active and not job.process():
                message = f"Its process was killed. Its last step: {job.message}"
                job = job.model_copy(update={"state": "killed", "message": message})
                with suppress(ExplorerError):  # a full disk must not keep it running
                    self.update(job)
            return job

    def _stored(self, name: str) -> Job:
        with reading(path := self.folder / name / "job.json"):
            return Job.model_validate_json(path.read_bytes())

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
        try:
            with reading(path := self.folder / job.id / "log.txt"):
                return path.read_bytes()[-_LOG_TAIL:].decode(errors="replace")
        except ExplorerError as error:
            return str(error)

    def live_file(self, job: Job) -> Path:
        """The curves and trials of a job that has any."""
        return self.folder / job.id / "live.json"
