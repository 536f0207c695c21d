"""Where tensors live. This is the only place that knows about CUDA."""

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
