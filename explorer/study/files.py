"""Writes that either happen whole or not at all, and the version that stored files carry."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from explorer.errors import ExplorerError

FORMAT = 1


def check_format(found: object) -> None:
    if found != FORMAT:
        raise ExplorerError(
            f"it has format version {found}, and this release reads version {FORMAT}. "
            "Upgrade Injector Explorer to open a newer format."
        )


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Readers see the old file or the new one, even if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def check_inside(path: Path, root: Path | None, shown: str) -> None:
    """`root` is an upload's folder, or None for the user's own files."""
    if root and not path.resolve().is_relative_to(root.resolve()):
        raise ExplorerError(f"{shown} points outside the upload.")
