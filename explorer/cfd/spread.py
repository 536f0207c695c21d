"""Spread independent calls over this machine's cores, or over a Dask cluster."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import TypeVar

import psutil

from explorer.errors import ExplorerError

Task = TypeVar("Task")
Result = TypeVar("Result")


def spread(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Task, Result], None, None]:
    """Yield each task with its result, as they finish. Closing the generator drops the rest.

    Without a `scheduler` address the calls run in `workers` threads, by default one a core,
    which suits work that is done outside the interpreter. On a cluster, `function` must be
    importable there, and tasks and results travel over the connection: no folder is shared.
    """
    if workers is not None and workers < 1:
        raise ExplorerError(f"The number of workers must be at least 1, not {workers}.")
    with ExitStack() as stack:
        if scheduler:
            pool = _cluster(scheduler, stack)
        else:
            pool = ThreadPoolExecutor(workers or psutil.cpu_count(logical=False))
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        pending = {pool.submit(function, task): task for task in tasks}
        for future in as_completed(pending):
            yield pending.pop(future), future.result()


def _cluster(scheduler: str, stack: ExitStack) -> Executor:
    try:
        from distributed import Client
    except ImportError:
        raise ExplorerError(
            "A scheduler needs Dask: pip install 'injector-explorer[cluster]'."
        ) from None
    try:
        client = stack.enter_context(Client(scheduler, set_as_default=False))
    except (OSError, ValueError) as error:
        raise ExplorerError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from error
    executor: Executor = client.get_executor(pure=False)
    return executor
