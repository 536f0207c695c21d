import time
from contextlib import suppress

import psutil
import pytest

from benchmarks.faults import child, orphans
from explorer.cfd.run import Solver
from explorer.jobs.queue import Queue
from explorer.study.case import Case
from explorer.study.workspace import Workspace
from tests.jobs.waiting import wait


@pytest.mark.xdist_group("jobs")
@pytest.mark.usefixtures("openfoam")
def test_a_job_adds_training_cases_and_a_killed_solver_costs_it_one(home: Workspace) -> None:
    study = home.create_study("mine", home.study("hydrogen").description)
    first, second = ({"x_ch4": share, "phi_h2o": 0.5} for share in (0.5, 1.0))
    # A study's first case sets the mesh level of its later runs.
    coarse = f"{Solver('hydrogen', 0.4).settings} OpenFOAM 2412"
    study.add_case(Case("retried", "train", first, status="crashed", settings=coarse))
    queue = Queue(home.root)

    job = queue.submit("extend", "mine", designs=[second, first])
    job = wait(queue, job, lambda job: home.study("mine").usable("train"))
    while (job := queue.job(job.id)).active:
        with suppress(psutil.NoSuchProcess):
            if solver := child(job, "solver"):
                solver.kill()
        time.sleep(0.02)
    assert job.state == "failed"
    assert "1 of 2 runs crashed" in job.message and "was killed" in job.message
    assert orphans(job) == []
    (case,) = home.study("mine").usable("train")
    assert case.design == second and case.solution().is_consistent

    job = wait(queue, queue.submit("extend", "mine", designs=[second]))
    assert (job.state, job.result) == ("done", "1 cases: 1 train")
