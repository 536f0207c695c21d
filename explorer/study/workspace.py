"""Where things are: the read-only shipped files, and the folder for all that a user makes."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs
import tomli_w

from explorer.errors import ExplorerError, one_of
from explorer.study.description import Description
from explorer.study.files import write_atomically
from explorer.study.store import Study, check_name

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries assets/, data/ and models/ inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def at(cls, root: Path | str | None = None) -> Self:
        """`root`, else INJECTOR_EXPLORER_WORKSPACE, else the platform's user-data folder."""
        chosen = root or os.environ.get("INJECTOR_EXPLORER_WORKSPACE")
        path = Path(chosen or platformdirs.user_data_dir("injector-explorer")).expanduser()
        if path.exists() and not path.is_dir():
            raise ExplorerError(f"The workspace {path} is a file; it must be a folder.")
        return cls(path.resolve())

    def studies(self) -> dict[str, Path]:
        """Each study's folder by name. A user's own study hides a shipped one of that name."""
        return {
            path.parent.name: path.parent
            for parent in (SHIPPED / "data", self.root / "studies")
            for path in sorted(parent.glob("*/study.toml"))
        }

    def study(self, name: str) -> Study:
        folders = self.studies()
        return Study(name, folders[one_of(name, folders, "study")], self.root / "studies" / name)

    def create_study(self, name: str, description: Description) -> Study:
        """Start a study with no cases."""
        if check_name(name, "study") in self.studies():
            raise ExplorerError(f"A study named {name} already exists.")
        content = tomli_w.dumps(description.model_dump(exclude_none=True))
        write_atomically(self.root / "studies" / name / "study.toml", content.encode())
        return self.study(name)
