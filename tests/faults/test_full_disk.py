import shutil
import subprocess
import sys

import pytest

from explorer.jobs.queue import ROOT


@pytest.mark.xdist_group("jobs")
def test_a_full_disk_is_named_loses_nothing_and_leaves_the_app_usable(tmp_path):
    mount = 'mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("This machine does not let a user mount a private tmpfs")
    script = [sys.executable, "-m", "tests.faults.full_disk", tmp_path]
    assert subprocess.run([*private, *script], cwd=ROOT).returncode == 0
