"""Finding OpenFOAM, and running its programs so that none outlives its caller."""

import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from explorer.cfd.case_files import SOLVER
from explorer.errors import ExplorerError

SETTING = "INJECTOR_EXPLORER_OPENFOAM"
INSTALL = (
    "Install it with `conda create -p FOLDER -c conda-forge openfoam=2412`, "
    f"then activate that environment or set {SETTING}=FOLDER."
)


def environment() -> dict[str, str]:
    """The variables under which OpenFOAM's programs run: those of the setting, else of PATH."""
    variables = dict(os.environ)
    if setting := variables.get(SETTING):
        folder = Path(setting).expanduser().resolve()
        if not shutil.which(SOLVER, path=folder / "bin"):
            raise ExplorerError(f"{SETTING} is {setting}, which has no bin/{SOLVER}. {INSTALL}")
        variables["PATH"] = os.pathsep.join([str(folder / "bin"), *os.get_exec_path()])
        variables["WM_PROJECT_DIR"] = str(folder)
    elif solver := shutil.which(SOLVER):
        variables.setdefault("WM_PROJECT_DIR", str(Path(solver).resolve().parents[1]))
    else:
        raise ExplorerError(f"OpenFOAM was not found, and `simulate` needs it. {INSTALL}")
    # The solver frees large arrays at every step; keeping the memory saves a sixth of its time.
    return variables | dict.fromkeys(
        ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"), "33554432"
    )


@contextmanager
def running(program: str, folder: Path, seconds: float) -> Iterator[Iterator[str]]:
    """Start `program` in a case folder, give its output line by line, and end it on leaving.

    The lines end with TimeoutError after `seconds`, or with CalledProcessError on a failure.
    Should this process be killed, the program dies of the broken pipe at its next line.
    """
    with subprocess.Popen(
        [program],
        cwd=folder,
        env=environment() | {"PWD": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        late = threading.Event()

        def expire() -> None:
            late.set()
            process.kill()

        def lines() -> Iterator[str]:
            yield from process.stdout or ()
            if late.is_set():
                raise TimeoutError
            if process.wait():
                raise subprocess.CalledProcessError(process.returncode, program)

        alarm = threading.Timer(seconds, expire)
        alarm.daemon = True
        alarm.start()
        try:
            yield lines()
        finally:
            alarm.cancel()
            process.kill()
