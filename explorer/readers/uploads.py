"""Files that a browser sends, in pieces, to a folder that nothing in them can point out of."""

import re
import shutil
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from explorer.errors import ExplorerError, one_of, writing
from explorer.readers import intake
from explorer.study import archive
from explorer.study.limits import MOST_UPLOAD_BYTES, check_bytes
from explorer.study.workspace import Workspace


@dataclass(frozen=True)
class Upload:
    workspace: Workspace
    id: str

    @classmethod
    def start(cls, workspace: Workspace, size: int) -> Self:
        """`size` is what the browser means to send, so that too much is refused before it does."""
        _check_size(size)
        folder = workspace.scratch()
        if size > shutil.disk_usage(folder).free / 2:
            raise ExplorerError("The workspace's disk has no room for this upload.")
        (folder / "files").mkdir()
        return cls(workspace, folder.name)

    @property
    def folder(self) -> Path:
        folder = self.workspace.root / "scratch" / self.id
        if not re.fullmatch(r"[0-9a-f]{32}", self.id) or not (folder / "files").is_dir():
            raise ExplorerError("This upload is gone. Choose the files again.")
        return folder

    @property
    def root(self) -> Path:
        return self.folder / "files"

    def receive(self, name: str, offset: int, piece: bytes) -> None:
        is_plain = re.fullmatch(r"(?!\.)[^/\\:\x00-\x1f]+", name) and len(name.encode()) <= 240
        if not is_plain or (self.root / name).is_dir():
            raise ExplorerError(f"{name!r} cannot name an uploaded file.")
        _check_size(len(piece) + sum(path.stat().st_size for path in self.root.iterdir()))
        with writing(Path(name)), (self.root / name).open("ab") as file:
            if file.tell() != offset:
                raise ExplorerError(f"A piece of {name} went missing. Choose the files again.")
            file.write(piece)

    def unpack(self) -> None:
        with self.named_plainly():
            for path in [p for p in self.root.iterdir() if p.suffix.lower() == ".zip"]:
                archive.unpack(path, self.root)
                path.unlink()

    def tables(self) -> list[str]:
        return [path.relative_to(self.root).as_posix() for path in intake.tables_in(self.root)]

    def table(self, name: str) -> Path:
        """The table of that name; without one, the upload as a whole."""
        return self.root / one_of(name, self.tables(), "table") if name else self.root

    def plainly(self, message: str) -> str:
        """A message with the files named as the user knows them."""
        return intake.plainly(self.workspace, message)

    def named_plainly(self) -> AbstractContextManager[None]:
        return intake.named_plainly(self.workspace)


def _check_size(size: int) -> None:
    check_bytes(size, MOST_UPLOAD_BYTES, "The upload", "Import it with the command.")
