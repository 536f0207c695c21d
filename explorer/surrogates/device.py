"""Where tensors live. This is the only place that knows about CUDA."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, nn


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


@contextmanager
def repeatable() -> Iterator[None]:
    """Left to itself, cuDNN sums in any order, and convolves with 10-bit mantissas."""
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


class Bilinear(nn.Module):
    """On CUDA, torch's own sums its gradient in any order. Two matrix products do not."""

    def __init__(self, size: tuple[int, int] | None = None) -> None:
        """Enlarge images to `size`, or else to twice their own."""
        super().__init__()
        self.size = size

    def forward(self, images: Tensor) -> Tensor:
        old = images.shape[2:]
        new = self.size or [2 * n for n in old]
        if images.is_cpu or not self.training:
            return nn.functional.interpolate(images, new, mode="bilinear")
        down, along = (_stretch(a, b, images.device) for a, b in zip(old, new, strict=True))
        return down.T @ images @ along


@cache
def _stretch(old: int, new: int, on: torch.device) -> Tensor:
    return nn.functional.interpolate(torch.eye(old, device=on)[None], new, mode="linear")[0]


class Stopwatch:
    """Elapsed time, less any for which other programs kept this one off the processor."""

    def __init__(self) -> None:
        self._wall, self._processor = time.perf_counter(), time.process_time()

    @property
    def seconds(self) -> float:
        return min(time.perf_counter() - self._wall, time.process_time() - self._processor)
