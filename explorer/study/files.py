"""Writes that either happen whole or not at all, and the version that stored files carry."""

import os
import uuid
from pathlib import Path

from explorer.errors import ExplorerError

FORMAT = 1


def check_format(found: object) -> None:
    if found != FORMAT:
        raise ExplorerError(
            f"it has format version {found}, and this release reads version {FORMAT}. "
            "Upgrade Injector Explorer to open a newer format."
        )


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, even if this process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
