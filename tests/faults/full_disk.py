"""Write all that the app writes on a disk that is really full. `test_full_disk.py` mounts one.

Each write is tried with no room, then with ever more, so that it fails at each of its steps.
"""

import os
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from benchmarks.faults import finished, unreadable, write_upload
from benchmarks.harness import heading, row
from benchmarks.visitor import Visitor
from explorer import api
from explorer.cfd.simulate import check_installed
from explorer.errors import DISK_FULL, ExplorerError, explained
from explorer.jobs.queue import Queue
from explorer.study.workspace import Workspace
from explorer.web.app import create_app
from explorer.web.guard import Guard
from tests import duct
from tests.jobs.waiting import wait

PAGE = 4096  # bytes


@contextmanager
def filled(disk, room=0):
    filler = disk / "filler"
    with filler.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(2**20))
        file.truncate(max(0, file.tell() - room))
    try:
        yield
    finally:
        filler.unlink()


def refusals(disk, workspace, write):
    """How often it was refused before there was room."""
    before = finished(workspace)
    for count, room in enumerate([0, *(PAGE * 2**n for n in range(12))]):
        with filled(disk, room):
            try:
                write()
                return count
            except Exception as error:
                assert DISK_FULL in explained(error), repr(error)
        assert finished(workspace) == before
        assert unreadable(workspace) == []
    raise AssertionError("It was refused with room to spare.")


def main(disk):
    workspace = Workspace.at(disk / "workspace")
    os.environ["INJECTOR_EXPLORER_WORKSPACE"] = str(workspace.root)
    study, queue = duct.create(workspace, train=6, test=1), Queue(workspace.root)
    with tempfile.TemporaryDirectory() as outside:
        table, *files = write_upload(workspace, Path(outside))
        for path in files:
            (table.parent / path.name).write_bytes(path.read_bytes())
        writes = {
            "Pin": lambda: api.pin("duct", study.description.reference),
            "Decision": lambda: study.decide("train-0", "keep"),
            "Case": lambda: duct.add(study, "new", "train", 1, 4),
            "Model": lambda: api.train("duct", options={"folds": 2}),
            "Import": lambda: api.import_study(table, name="mine", like="hydrogen"),
            "Job": lambda: queue.cancel(queue.submit("train", "duct").id),
        }
        heading("Write", "Refusals before it fitted")
        for name, write in writes.items():
            row(name, str(count := refusals(disk, workspace, write)))
            assert count

    before = finished(workspace)
    job = queue.submit("train", "duct", kind="pod-gp", seed=1)
    with filled(disk):
        job = wait(queue, job)
        assert job.state == "failed" and DISK_FULL in job.message, job
    with filled(disk):
        visitor = Visitor(create_app(workspace, Guard.for_address()).server.test_client())
        assert DISK_FULL in visitor.page("train", "study=duct")
        assert DISK_FULL in visitor.train("duct")
        for page in ("explore", "validate", "data"):
            text = visitor.page(page, "study=duct")
            assert "refusal" not in text and '"error": ' not in text, text
    try:
        check_installed()
    except ExplorerError as error:
        print(f"The solver was not tried. {error}")
    else:
        tempfile.tempdir = str(disk)
        with filled(disk, 16 * PAGE), pytest.raises(ExplorerError, match=DISK_FULL):
            api.simulate("hydrogen", [{"x_ch4": 0.1, "phi_h2o": 0.1}])
    assert finished(workspace) == before


if __name__ == "__main__":
    main(Path(sys.argv[1]))
