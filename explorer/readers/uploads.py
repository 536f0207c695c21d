"""Files that a browser sends, in pieces, to a folder that nothing in them can point out of."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from explorer.errors import ExplorerError, one_of
from explorer.readers.intake import tables_in
from explorer.study import archive
from explorer.study.workspace import Workspace

MOST_BYTES = 16 * 2**30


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
        if not re.fullmatch(r"[^./\\:\0][^/\\:\0]{0,119}", name):
            raise ExplorerError(f"{name!r} cannot name an uploaded file.")
        _check_size(len(piece) + sum(path.stat().st_size for path in self.root.iterdir()))
        with (self.root / name).open("ab") as file:
            if file.tell() != offset:
                raise ExplorerError(f"A piece of {name} went missing. Choose the files again.")
            file.write(piece)

    def unpack(self) -> None:
        with self.named_plainly():
            for path in [p for p in self.root.iterdir() if p.suffix.lower() == ".zip"]:
                archive.unpack(path, self.root)
                path.unlink()

    def tables(self) -> list[str]:
        return [path.relative_to(self.root).as_posix() for path in tables_in(self.root)]

    def table(self, name: str) -> Path:
        """The table of that name; without one, the upload as a whole."""
        return self.root / one_of(name, self.tables(), "table") if name else self.root

    def plainly(self, message: str) -> str:
        """A message with the files named as the user knows them."""
        return message.replace(f"{self.root}/", "").replace(f"{self.root}\\", "")

    @contextmanager
    def named_plainly(self) -> Iterator[None]:
        try:
            yield
        except ExplorerError as error:
            raise ExplorerError(self.plainly(str(error))) from None


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ExplorerError(
            f"An upload may hold {MOST_BYTES // 2**30} GB. Import larger ones with the command."
        )
