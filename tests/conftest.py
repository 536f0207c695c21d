import os
import shutil

import pytest
from hypothesis import settings

from explorer.study.workspace import Workspace
from tests import duct

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # threads spin while the other worker has a core


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Jobs run at low priority, so the tests that wait for one take turns."""
    for item in items:
        if item.path.stem in (
            "test_import",
            "test_jobs",
            "test_models",
            "test_proxy",
            "test_queue",
        ):
            item.add_marker(pytest.mark.xdist_group("jobs"))


@pytest.fixture(autouse=True)
def never_the_users_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("INJECTOR_EXPLORER_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.delenv("INJECTOR_EXPLORER_TOKEN", raising=False)
    monkeypatch.delenv("INJECTOR_EXPLORER_PREFIX", raising=False)


@pytest.fixture
def workspace():
    return Workspace.at()


@pytest.fixture(scope="session")
def trained_duct(tmp_path_factory):
    """A workspace with the duct study and one model of it. Not to be changed."""
    from explorer import api

    workspace = Workspace.at(tmp_path_factory.mktemp("duct"))
    duct.create(workspace)
    api.train("duct", workspace=workspace.root)
    return workspace


@pytest.fixture
def ducted(trained_duct, workspace):
    """The test's own workspace, as a copy of `trained_duct`."""
    shutil.copytree(trained_duct.root, workspace.root, dirs_exist_ok=True)
    return workspace
