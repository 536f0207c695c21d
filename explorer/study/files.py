"""Writes that either happen whole or not at all, and the version that stored files carry."""

import os
import re
import shutil
import socket
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

from explorer.errors import ExplorerError, writing

FORMAT = 1
_DRAFT = f"injector-explorer-{zlib.crc32(socket.gethostname().encode()):08x}-"


def check_format(found: object) -> None:
    if found != FORMAT:
        raise ExplorerError(
            f"it has format version {found!r}, and this release reads version {FORMAT}. "
            "Upgrade Injector Explorer to open a newer format."
        )


def _draft_in(parent: Path) -> Path:
    """Its name tells whose it is, so that it can be cleared away should that process be killed."""
    parent.mkdir(parents=True, exist_ok=True)
    return parent / f"{_DRAFT}{os.getpid()}-{uuid.uuid4().hex}"


def clear_drafts(folder: Path, deep: bool = False) -> None:
    """Remove the drafts of this machine's processes that are gone."""
    with suppress(OSError):  # others may be clearing too, and the next call goes on
        for path in [*folder.glob("**/" * deep + f"{_DRAFT}*")]:
            owner = re.fullmatch(r"(\d{1,9})-[0-9a-f]{32}", path.name.removeprefix(_DRAFT))
            if not owner or psutil.pid_exists(int(owner[1])):
                continue
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink()


@contextmanager
def drafting(parent: Path, mode: int = 0o777) -> Iterator[Path]:
    """A new folder in `parent`, which is removed on leaving unless it has been moved away."""
    clear_drafts(parent)
    with writing(parent):
        (folder := _draft_in(parent)).mkdir(mode)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Readers see the old file or the new one, even if this process is killed."""
    with writing(path):
        draft = _draft_in(path.parent)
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
