import os
import subprocess
import sys

import pytest

from explorer import api
from explorer.errors import ExplorerError
from explorer.jobs import queue as queue_module
from explorer.jobs.queue import ROOT, Queue
from tests import duct
from tests.jobs.waiting import wait, waiting_job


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
        submit(queue, seed=1)
    queue.cancel(job.id)


def test_servers_that_submit_the_same_job_at_once_start_it_once(ducted):
    script = (
        "import pathlib, sys; from explorer.jobs.queue import Queue; print(flush=True); input(); "
        "queue = Queue(pathlib.Path(sys.argv[1])); "
        "print(queue.submit('train', 'duct', kind='pod-gp', seed=0, options={'a': (1, 2)}).id)"
    )
    command, pipe = [sys.executable, "-c", script, ducted.root], subprocess.PIPE
    queue = Queue(ducted.root)
    with waiting_job(queue):
        servers = [subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) for _ in range(4)]
        for server in servers:
            server.stdout.readline()
        for server in servers:
            os.write(server.stdin.fileno(), b"\n")
        names = [server.communicate()[0].decode().strip() for server in servers]
        assert names == [queue.jobs()[0].id] * 4
        assert [job.task for job in queue.jobs()] == ["train", "wait"]


def test_a_job_is_repeated_after_one_that_adds_cases_or_once_it_has_ended(workspace):
    queue = Queue(workspace.root)
    with waiting_job(queue):
        first = submit(queue)
        extension = queue.submit("extend", "duct", designs=[])
        second = submit(queue)
        assert second.id != first.id
        assert (queue.submit("extend", "duct", designs=[]), submit(queue)) == (extension, second)
        queue.cancel(second.id)
        assert submit(queue).id not in (first.id, second.id)


def test_only_the_latest_of_thousands_of_jobs_are_read_and_kept(workspace):
    queue = Queue(workspace.root)
    names = [f"20200101-000000-{n:06d}-0000" for n in range(2000)]
    for name in names:
        (queue.folder / name).mkdir(parents=True)
    assert [job.id for job in queue.jobs()] == names[:-41:-1]
    job = queue.cancel(submit(queue).id)
    assert sorted(path.name for path in queue.folder.glob("2*")) == [*names[-30:], job.id]
