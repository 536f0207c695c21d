import time

import pytest

from explorer import api
from explorer.errors import ExplorerError
from explorer.jobs import queue as queue_module
from explorer.jobs.queue import Queue
from tests import duct


def wait(queue, job, until=lambda job: not job.active):
    deadline = time.monotonic() + 180
    while not until(job := queue.job(job.id)):
        assert job.active and time.monotonic() < deadline, queue.log(job)
        time.sleep(0.02)
    return job


def submit(queue, study="duct", seed=0):
    return queue.submit("train", study, kind="pod-gp", seed=seed)


def test_jobs_run_one_at_a_time_in_order_and_publish_their_models(ducted):
    queue = Queue(ducted.root)
    first, second = submit(queue, seed=1), submit(queue, seed=2)
    wait(queue, second, lambda job: job.state != "queued")
    assert Queue(ducted.root).job(first.id).state == "done"
    second = wait(queue, second)
    assert "Cross-validated fold 10 of 10" in queue.log(second)
    assert (api.load_model("duct").name, api.load_model("duct").card.seed) == (second.result, 2)
    assert len(api.evaluate("duct")["models"]) == 3
    assert queue.cancel(second.id).state == "done"


@pytest.mark.parametrize("ending", ["cancelled", "killed"])
def test_an_ended_job_says_so_leaves_no_model_and_frees_the_queue(ducted, ending):
    queue = Queue(ducted.root)
    job, following = submit(queue, "injector"), submit(queue)
    process = wait(queue, job, lambda job: job.fraction >= 0.1).process()
    if ending == "cancelled":
        queue.cancel(job.id)
    else:
        process.kill()
    assert wait(queue, job).state == ending
    assert wait(queue, following).state == "done"
    assert job.process() is None
    assert not (ducted.root / "models/injector").exists()


def test_a_failed_job_gives_the_cause(workspace):
    duct.create(workspace, train=2)
    queue = Queue(workspace.root)
    job = wait(queue, submit(queue))
    assert job.state == "failed"
    assert "at least 4 different designs" in job.message
    assert not (workspace.root / "models").exists()


def test_a_full_queue_refuses_at_once(ducted, monkeypatch):
    monkeypatch.setattr(queue_module, "MOST_WAITING", 1)
    queue = Queue(ducted.root)
    job = submit(queue)
    with pytest.raises(ExplorerError, match="queue is full"):
        submit(queue)
    queue.cancel(job.id)
