import time


def wait(queue, job, until=lambda job: not job.active):
    deadline = time.monotonic() + 300
    while not until(job := queue.job(job.id)):
        assert job.active and time.monotonic() < deadline, queue.log(job)
        time.sleep(0.02)
    return job
