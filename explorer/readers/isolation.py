"""Field files are read in processes of their own: VTK can crash or hang on a damaged one."""

import atexit
import os
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import psutil

from explorer.errors import ExplorerError
from explorer.readers.options import Options
from explorer.readers.report import Converted
from explorer.study.description import Description
from explorer.study.limits import MOST_SECONDS

_IDLE = 60  # seconds after which a reader's process ends
_WATCH = 0.2  # seconds between looks at the parent
_idle: SimpleQueue[Any] = SimpleQueue()
Result = TypeVar("Result")


@dataclass(frozen=True)
class Request:
    """One field file to convert."""

    path: Path
    target: Path
    design: dict[str, float]
    options: Options
    like: Description | None = None
    tabled: tuple[str, ...] = ()  # the scalars that need not be derived
    mesh: Path | None = None
    root: Path | None = None  # of an upload
    template: Path | None = None  # an earlier case

    @property
    def is_axisymmetric(self) -> bool:
        if self.like and self.like.fields:
            return self.like.shape.axisymmetric
        return self.options.axisymmetric or self.options.plane.lower() == "wedge"


def convert(request: Request) -> Converted:
    return _isolated(_convert, request.path, request)


def inspect_file(
    path: Path | str, coordinates: tuple[str, ...] = (), mesh: Path | None = None
) -> dict[str, Any]:
    """What the readers see in one CFD file: its points, arrays, bounds and blocks."""
    path = Path(path).expanduser().absolute()
    return _isolated(_inspect, path, path, coordinates, mesh and mesh.absolute())


def _convert(request: Request) -> Converted:
    from explorer.readers import conversion

    return conversion.convert(request)


def _inspect(path: Path, coordinates: tuple[str, ...], mesh: Path | None) -> dict[str, Any]:
    from explorer.readers.formats import read_results

    return read_results(path, coordinates, mesh).summary()


def end_with(parent: int) -> None:
    """End this process once the one that started it has gone, even if that was killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _begin(parent: int) -> None:
    end_with(parent)
    # The C libraries write to the terminal, where they would break into JSON.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)


@atexit.register
def _end_readers() -> None:
    while not _idle.empty():
        _idle.get().shutdown()


def _isolated(work: Callable[..., Result], path: Path, *arguments: Any) -> Result:
    from loky import (
        ProcessPoolExecutor,  # unlike multiprocessing, it never re-runs the user's script
    )

    # loky renews a process whose memory has grown, which is welcome.
    warnings.filterwarnings("ignore", "A worker stopped", UserWarning)
    try:
        process = _idle.get_nowait()
    except Empty:
        process = ProcessPoolExecutor(1, timeout=_IDLE, initializer=_begin, initargs=(os.getpid(),))
    is_sound = False
    try:
        future = process.submit(work, *arguments)
        is_sound = not isinstance(future.exception(MOST_SECONDS), BrokenExecutor)
        result: Result = future.result()
        return result
    except (BrokenExecutor, MemoryError):
        cause = "the reader crashed on it. It is damaged, cut short, or too large for the memory"
    except TimeoutError:
        cause = f"it took more than the limit of {MOST_SECONDS // 60} minutes"
    finally:
        if is_sound:
            _idle.put(process)
        else:
            process.shutdown(wait=False, kill_workers=True)
    raise ExplorerError(f"Cannot read {path}: {cause}.")
