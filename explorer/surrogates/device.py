"""Where tensors live. This is the only place that knows about CUDA."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import torch


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def one_thread() -> Iterator[int]:
    """Run each torch operation on one thread, and yield how many there were.

    Our matrices are small. Threads within an operation gain little, and they spin for many
    times the work itself as soon as another program holds a core.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


@contextmanager
def no_denormals() -> Iterator[None]:
    """Adam's moments for a dead unit decay to denormal numbers, on which a CPU crawls."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


class Stopwatch:
    """Elapsed time, less any for which other programs kept this one off the processor."""

    def __init__(self) -> None:
        self._wall, self._processor = time.perf_counter(), time.process_time()

    @property
    def seconds(self) -> float:
        return min(time.perf_counter() - self._wall, time.process_time() - self._processor)
