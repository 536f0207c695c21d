import time
from contextlib import contextmanager


def wait(queue, job, until=lambda job: not job.active):
    deadline = time.monotonic() + 300
    while not until(job := queue.job(job.id)):
        assert job.active and time.monotonic() < deadline, queue.log(job)
        time.sleep(0.02)
    return job


@contextmanager
def waiting_job(queue):
    """A stopped job at the head of the queue: the others wait, and are cancelled in the end."""
    with queue.lock:  # so that it is not stopped with the lock in its hands
        (first := queue.submit("wait", "")).process().suspend()
    try:
        yield first
    finally:
        for job in queue.jobs():
            queue.cancel(job.id)
