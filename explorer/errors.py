"""The one error that users are meant to read."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile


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
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ExplorerError(f"Cannot read {path}: {' '.join(cause.split())}") from error
