"""Where things are: the read-only shipped files, and the folder for all that a user makes."""

import os
import shutil
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import platformdirs
from filelock import FileLock

from explorer.errors import ExplorerError, one_of
from explorer.study.description import Description
from explorer.study.store import Study, check_name, write_description

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries assets/, data/ and models/ inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
_SCRATCH_LIFE = 24 * 3600  # seconds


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
        self.check_free(name)
        write_description(self.root / "studies" / name, description)
        return self.study(name)

    def model_shelves(self, study: Study) -> list[Path]:
        """The folders that hold a study's models: the shipped ones, then the user's own."""
        is_shipped = study.folder != study.overlay
        return [SHIPPED / "models" / study.name] * is_shipped + [self.root / "models" / study.name]

    def scratch(self) -> Path:
        """A new folder for work in progress. Those abandoned for a day are cleared away."""
        parent = self.root / "scratch"
        for folder in parent.glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _SCRATCH_LIFE:
                    shutil.rmtree(folder, ignore_errors=True)
        (folder := parent / uuid.uuid4().hex).mkdir(parents=True)
        return folder

    def check_free(self, name: str, replace: bool = False, parent: Study | None = None) -> None:
        """Refuse a name that a new study, or a set of cases attached to `parent`, cannot have."""
        check_name(name, "study")
        if not parent and (SHIPPED / "data" / name).is_dir():
            raise ExplorerError(
                f"A study named {name} already exists, and a shipped one is never replaced. "
                "Choose another name."
            )
        if not replace and (self._place(name, parent) / "study.toml").exists():
            what = f"A set of cases attached to {parent.name}" if parent else "A study"
            raise ExplorerError(
                f"{what} named {name} already exists. Choose another name, or use --replace."
            )

    def publish(
        self, draft: Path, name: str, replace: bool = False, parent: Study | None = None
    ) -> None:
        """Move a finished study's folder into place. What it replaces goes to `replaced/`."""
        place, models = self._place(name, parent), self.root / "models" / name
        with FileLock(self.root / ".lock"):
            self.check_free(name, replace, parent)
            attic = self.root / "replaced" / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
            if place.exists():
                _move(place, attic)
            if not parent and models.exists():
                _move(models, attic / "models")
            if (draft / "models").exists():
                _move(draft / "models", models)
            _move(draft, place)

    def _place(self, name: str, parent: Study | None) -> Path:
        return (parent.overlay / "attached" if parent else self.root / "studies") / name


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
