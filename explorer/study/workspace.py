"""Where things are: the read-only shipped files, and the folder for all that a user makes."""

import os
import shutil
import time
import uuid
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

import platformdirs
from filelock import FileLock

from explorer.errors import ExplorerError, one_of, writing
from explorer.study.description import Description
from explorer.study.files import drafting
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
        if any(self.root.glob("incoming/*")):
            with self.lock():
                self._move_in()
        return {
            path.parent.name: path.parent
            for parent in (SHIPPED / "data", self.root / "studies")
            for path in sorted(parent.glob("*/study.toml"))
        }

    def study(self, name: str) -> Study:
        folders = self.studies()
        folder = folders[one_of(name, folders, "study")]
        return Study(name, folder, self.root / "studies" / name, self.root / "cache")

    def create_study(self, name: str, description: Description) -> Study:
        """Start a study with no cases."""
        self.check_free(name)
        write_description(self.root / "studies" / name, description)
        return self.study(name)

    def model_shelves(self, study: Study) -> list[Path]:
        """The folders that hold a study's models: the shipped ones, then the user's own."""
        is_shipped = study.folder != study.overlay
        return [SHIPPED / "models" / study.name] * is_shipped + [self.root / "models" / study.name]

    def lock(self) -> FileLock:
        """Held while a study or a model takes its name."""
        return FileLock(self.root / ".lock")

    def draft(self) -> AbstractContextManager[Path]:
        """A folder for this process's work in progress."""
        return drafting(self.root / "scratch")

    def scratch(self) -> Path:
        """A new folder that outlives this process. Those abandoned for a day are cleared away."""
        parent = self.root / "scratch"
        for folder in parent.glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _SCRATCH_LIFE:
                    shutil.rmtree(folder, ignore_errors=True)
        with writing(parent):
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
        place = self._place(name, parent)
        with writing(place), self.lock():
            self._move_in()
            self.check_free(name, replace, parent)
            # All that needs room on the disk comes first.
            folders = [place.parent, self.root / "incoming", self.root / "replaced"]
            for folder in folders if parent else (*folders, draft / "models", self.root / "models"):
                folder.mkdir(parents=True, exist_ok=True)
            destination = place.relative_to(self.root / "studies").as_posix()
            draft.rename(self.root / "incoming" / quote(destination, safe=""))
            self._move_in()

    def _move_in(self) -> None:
        """Finish `publish`. Wherever a kill has stopped this, the next call goes on from there."""
        for draft in [*self.root.glob("incoming/*")]:
            place = self.root / "studies" / unquote(draft.name)
            models = self.root / "models" / place.name
            attic = self.root / "replaced" / f"{place.name}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
            if place.exists():
                place.rename(attic)
            if (draft / "models").exists():
                if models.exists():
                    attic.mkdir(exist_ok=True)
                    models.rename(attic / "models")
                (draft / "models").rename(models)
            draft.rename(place)

    def _place(self, name: str, parent: Study | None) -> Path:
        return (parent.overlay / "attached" if parent else self.root / "studies") / name
