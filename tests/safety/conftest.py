import io
import os
from zipfile import ZipFile

import pytest

from explorer.study.archive import export_study
from explorer.web.app import create_app
from explorer.web.guard import Guard


class Trap:
    """Unpickling it makes a folder."""

    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)

    @property
    def has_sprung(self):
        return self.folder.exists()


@pytest.fixture
def trap(tmp_path):
    return Trap(tmp_path / "sprung")


@pytest.fixture
def exported(trained_duct, tmp_path):
    """The duct study's archive, unpacked."""
    export_study(trained_duct, trained_duct.study("duct"), content := io.BytesIO())
    with ZipFile(content) as archive:
        archive.extractall(tmp_path / "exported")
    return tmp_path / "exported"


@pytest.fixture
def client(ducted):
    return create_app(ducted, Guard.for_address()).server.test_client()
