import os
import shutil
from pathlib import Path

import pytest

from explorer.cfd.case_files import SOLVER
from explorer.cfd.openfoam import SETTING
from explorer.study.store import Study
from explorer.study.workspace import Workspace


@pytest.fixture
def openfoam() -> None:
    """A setting that points nowhere fails the test rather than skipping it."""
    if not (os.environ.get(SETTING) or shutil.which(SOLVER)):
        pytest.skip(f"OpenFOAM is neither on PATH nor named by {SETTING}")


@pytest.fixture
def no_openfoam(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> dict[str, str]:
    """Hide OpenFOAM from this process, and give the environment as it was."""
    before = dict(os.environ)
    monkeypatch.delenv(SETTING, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    return before


@pytest.fixture
def home(tmp_path: Path) -> Workspace:
    return Workspace.at(tmp_path / "workspace")


@pytest.fixture
def empty(home: Workspace) -> Study:
    """A study like the injector's, with no cases."""
    return home.create_study("mine", home.study("injector").description)
