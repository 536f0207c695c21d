import socket
import threading

import dask.config
import pytest

from explorer.cfd.spread import spread
from explorer.errors import ExplorerError


def test_calls_run_side_by_side_and_keep_their_tasks() -> None:
    both = threading.Barrier(2, timeout=60)

    def square(n: int) -> int:
        both.wait()
        return n * n

    assert dict(spread(square, [1, 2, 3, 4], workers=2)) == {1: 1, 2: 4, 3: 9, 4: 16}


def test_a_failing_call_reaches_the_caller() -> None:
    with pytest.raises(ValueError, match="seven"):
        dict(spread(int, ["7", "seven"]))


def test_no_workers_is_refused() -> None:
    with pytest.raises(ExplorerError, match="at least 1"):
        dict(spread(abs, [1], workers=0))


def test_an_absent_scheduler_is_named() -> None:
    with socket.socket() as held, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        held.bind(("127.0.0.1", 0))  # ours, and never listening
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(ExplorerError, match=f"Cannot reach the Dask scheduler at {address}"):
            dict(spread(abs, [1], scheduler=address))
