"""The one error that users are meant to read."""

import errno
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

DISK_FULL = "the disk is full. Free some space, and try again."


class ExplorerError(ValueError):
    """Bad input or a damaged file. The message names the cause, in one paragraph."""


def one_of(name: str, known: Collection[str], noun: str) -> str:
    """Return `name`, or refuse it with the names that would have been accepted."""
    if name not in known:
        raise ExplorerError(f"Unknown {noun} {name!r}. Choose from: {', '.join(known) or 'none'}.")
    return name


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Report a missing or malformed file by its name."""
    expected: tuple[type[Exception], ...] = (OSError, EOFError, KeyError, ValueError, BadZipFile)
    try:
        yield
    except expected + also as error:
        raise ExplorerError(f"Cannot read {path}: {_cause(error)}") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a file or folder that cannot be written by its name."""
    try:
        yield
    except OSError as error:
        raise ExplorerError(f"Cannot write {path}: {_cause(error)}") from error


def explained(error: Exception) -> str:
    """What to tell the user of an error; empty if it is a bug."""
    if isinstance(error, ExplorerError):
        return str(error)
    return f"Nothing more can be stored: {DISK_FULL}" * _is_disk_full(error)


def _is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def _cause(error: Exception) -> str:
    if _is_disk_full(error):
        return DISK_FULL
    return f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
