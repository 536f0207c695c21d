"""From a fresh clone to the running app, or to passing tests. Needs only Python 3.11 or newer.

python run.py [SERVE OPTIONS]        set up .venv, serve the app and open it
python run.py test [PYTEST OPTIONS]  add the test tools and a browser, and run the tests
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
SIDE_BY_SIDE = ["--numprocesses=2", "--dist=loadgroup"]  # for a run of all the tests


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def install(requirements: str) -> None:
    """Does nothing if these requirements are installed already."""
    sources = [*sorted(ROOT.glob("requirements*.txt")), ROOT / "pyproject.toml"]
    wanted = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    stamp = VENV / f"{requirements}.installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    print(f"Installing {requirements} into {VENV}. This takes a few minutes, once.", flush=True)
    call(PYTHON, "-m", "pip", "install", "--quiet", "-r", ROOT / requirements, "--editable", ROOT)
    stamp.write_text(wanted)


def get_browser() -> None:
    names = (os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome")
    if any(map(shutil.which, names)):
        return
    release = Path("/etc/os-release")
    if release.exists() and "ID=debian" in release.read_text().split() and os.geteuid() == 0:
        call("apt-get", "update", "-qq")
        call("apt-get", "install", "-y", "-qq", "chromium", "fonts-dejavu-core")
    else:
        call(PYTHON, "-m", "playwright", "install", "chromium")


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["test"]:
        install("requirements-dev.txt")
        get_browser()
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *(arguments[1:] or SIDE_BY_SIDE)]
    else:
        install("requirements.txt")
        command = [str(PYTHON), "-m", "explorer", "serve", "--open", *arguments]
    if os.name == "posix":
        os.execv(PYTHON, command)  # so that a signal to this process reaches the server
    call(*command)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Injector Explorer needs Python 3.11 or newer.")
    try:
        main(sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
