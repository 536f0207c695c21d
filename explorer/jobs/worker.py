"""One job's process: `python -m explorer.jobs.worker WORKSPACE JOB`."""

import os
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil
from pydantic import BaseModel

from explorer.errors import explained
from explorer.jobs.queue import Job, Queue
from explorer.study.files import clear_drafts, write_atomically

_POLL = 0.25  # seconds


def _log(message: str) -> None:
    with suppress(OSError):  # a full disk
        print(f"{datetime.now():%H:%M:%S}  {message}")


@dataclass
class _Reporter:
    queue: Queue
    job: Job

    def __call__(self, fraction: float, message: str) -> None:
        if message != self.job.message:
            _log(message)
        self.job = self.queue.update(self.job, state="running", fraction=fraction, message=message)

    def show(self, live: BaseModel) -> None:
        write_atomically(self.queue.live_file(self.job), live.model_dump_json().encode())


def work(queue: Queue, name: str) -> None:
    with queue.lock:
        job = queue.job(name)
    if not job.active:  # the server was killed as it started this process
        return
    while any(other.active and other.id < job.id for other in queue.jobs()):
        time.sleep(_POLL)

    progress = _Reporter(queue, job)
    try:
        clear_drafts(queue.workspace, deep=True)
        progress(0.0, "Starting")
        from explorer.jobs.tasks import TASKS  # heavy, so not while the job only waits

        publish = TASKS[job.task](queue.workspace, job.study, progress, **job.arguments)
        # Under the lock, a cancel comes either before anything is published or too late.
        with queue.lock:
            result = publish()
            _log(message := f"Finished: {result}")
            queue.update(progress.job, state="done", fraction=1.0, message=message, result=result)
    except Exception as error:
        _log(explained(error) or traceback.format_exc())
        queue.update(progress.job, state="failed", message=explained(error) or repr(error))


def step_aside() -> None:
    """The sliders come first: low priority, and a core left free. Call it before torch loads."""
    psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))


if __name__ == "__main__":
    step_aside()
    work(Queue(Path(sys.argv[1])), sys.argv[2])
