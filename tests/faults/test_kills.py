"""A few kills. `benchmarks/faults.py` makes a hundred."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from benchmarks.faults import child, orphans, unreadable, write_upload
from benchmarks.harness import explorer
from benchmarks.visitor import Visitor
from explorer import api
from explorer.jobs.queue import ROOT, Queue
from explorer.study.files import clear_drafts
from explorer.study.workspace import Workspace
from explorer.surrogates.storage import Shelf
from tests import duct
from tests.jobs.waiting import wait, waiting_job

pytestmark = pytest.mark.xdist_group("jobs")


def test_two_servers_start_a_job_once_and_it_outlives_the_one_that_started_it(ducted, visit):
    queue, here = Queue(ducted.root), visit()
    with waiting_job(queue) as first:
        with explorer(ducted.root) as (url, server):
            for visitor in (Visitor(requests.Session(), url), here):
                visitor.train("duct", seed=7)
            job, _ = queue.jobs()
            assert job.process().ppid() == server.pid
        queue.cancel(first.id)
        job = wait(queue, job)
    assert len([*ducted.root.glob("models/duct/*")]) == 2
    for visitor in (here, visit()):
        assert f"Finished: {job.result}" in visitor.page("train", "study=duct")
        assert f"Model {job.result},".encode() in visitor.request("get", "frame?study=duct").data


def test_an_import_killed_as_it_reads_leaves_no_reader_and_no_study(workspace, visit, tmp_path):
    queue, visitor = Queue(workspace.root), visit()
    visitor.take_in(visitor.upload(write_upload(workspace, tmp_path)), "mine", "hydrogen")
    job = wait(queue, queue.jobs()[0], lambda job: child(job, "reader"))
    with queue.lock:  # holds the job at its next report, however fast the machine
        wait(queue, job, lambda _: any(workspace.root.glob("scratch/*/cases/*.npz")))
        job.process().kill()
    assert orphans(job) == []
    assert "Its process was killed" in visit().page("train", "study=hydrogen")
    assert "mine" not in workspace.studies()


@pytest.fixture
def remains(ducted, tmp_path, monkeypatch):
    """Run an action, and give the workspace as a kill before each rename would have left it."""

    def run(action):
        copies = []

        def after_a_copy(rename):
            def step(*paths):
                copy = shutil.copytree(ducted.root, tmp_path / str(len(copies)))
                copies.append(Workspace(copy))
                return rename(*paths)

            return step

        with monkeypatch.context() as patch:
            for name in ("rename", "replace"):
                patch.setattr(Path, name, after_a_copy(getattr(Path, name)))
            action()
        return [*copies, ducted]

    return run


def holdings(workspace):
    """How many cases and models the duct has."""
    study = workspace.study("duct")
    assert unreadable(workspace) == []
    return len(study.cases), len(Shelf(workspace, study).cards())


def test_a_study_and_its_models_are_replaced_together_wherever_the_kill_falls(ducted, remains):
    with ducted.draft() as draft:
        new = duct.create(Workspace(draft), train=4, test=0).folder
        found = remains(lambda: ducted.publish(new, "duct", replace=True))
    assert [*map(holdings, found)] == [(19, 1)] + [(4, 0)] * 5
    for workspace in found[1:]:
        assert len([*workspace.root.glob("replaced/*/cases/*.npz")]) == 19
        assert len([*workspace.root.glob("replaced/*/models/*/model.json")]) == 1


def test_a_model_or_a_case_is_whole_or_absent_wherever_the_kill_falls(ducted, remains):
    def store():
        Shelf(ducted, study := ducted.study("duct")).publish(api.load_model("duct"))
        duct.add(study, "new", "train", 1, 4)

    assert [*map(holdings, remains(store))] == [(19, 1)] * 3 + [(19, 2)] * 2 + [(20, 2)]


def test_only_a_dead_processs_drafts_are_cleared(workspace):
    script = (
        "import pathlib, sys; from explorer.study.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1], 'deep', 'file')): print(flush=True); input()"
    )
    command, pipe = [sys.executable, "-c", script, workspace.root], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) as writer:
        writer.stdout.readline()
        clear_drafts(workspace.root, deep=True)
        assert len([*workspace.root.glob("deep/*")]) == 1
        writer.kill()
    clear_drafts(workspace.root, deep=True)
    assert not [*workspace.root.glob("deep/*")]
