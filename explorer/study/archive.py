"""A study with its models as one zip file, and the safe unpacking of any zip file."""

import json
import shutil
import stat
import tempfile
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from explorer.errors import ExplorerError, reading
from explorer.study.store import Study, check_name, write_cases
from explorer.study.workspace import Workspace

MOST_MEMBERS = 50_000
MOST_BYTES = 32 * 2**30  # unpacked
_MOST_INFLATION = 200  # times, of an archive that unpacks to more than _HARMLESS bytes
_HARMLESS = 2**28
_CHOICES = ("decisions.json", "pins.json")
_STORED = (".toml", ".csv", ".json", ".npz", ".log", ".safetensors")


def check_unpacked_size(archive: ZipFile) -> int:
    members = archive.infolist()
    size, packed = sum(m.file_size for m in members), sum(m.compress_size for m in members)
    if len(members) > MOST_MEMBERS:
        raise ExplorerError(f"it holds more than the limit of {MOST_MEMBERS:,} files.")
    if size > min(MOST_BYTES, max(_HARMLESS, _MOST_INFLATION * packed)):
        raise ExplorerError(
            f"it unpacks to {size / 2**30:.1f} GB. The limit is {MOST_BYTES // 2**30} GB, "
            f"and {_MOST_INFLATION} times its packed size."
        )
    return size


def unpack(path: Path, folder: Path) -> None:
    """Every member is checked before the first is written."""
    with reading(path, zlib.error, RuntimeError), ZipFile(path) as archive:
        if check_unpacked_size(archive) > shutil.disk_usage(folder).free:
            raise ExplorerError("the workspace's disk has no room to unpack it.")
        places = {member: _place(member) for member in archive.infolist()}
        # A file that came beside the archive is the newer one, and stays.
        wanted = {m: place for m, place in places.items() if not (folder / place).is_file()}
        for member, place in wanted.items():
            if place.parts[:1] != ("__MACOSX",) and not member.filename.endswith(("/", "\\")):
                (folder / place).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, (folder / place).open("xb") as target:
                    shutil.copyfileobj(source, target)


def _place(member: ZipInfo) -> PurePosixPath:
    name = PureWindowsPath(member.filename)  # takes either slash, and knows drives
    if name.anchor or ".." in name.parts or stat.S_ISLNK(member.external_attr >> 16):
        raise ExplorerError(f"its member {member.filename!r} is a link, or points outside it.")
    return PurePosixPath(*name.parts)


def export_study(workspace: Workspace, study: Study, target: IO[bytes]) -> None:
    """Write the study as the user sees it: shipped and own cases, attached sets, and models."""
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        archive.writestr("archive.json", json.dumps({"name": study.name}))
        _write(archive, study, "")
        for name, attached in study.attached.items():
            _write(archive, attached, f"attached/{name}/")
        for shelf in workspace.model_shelves(study):
            for card in shelf.glob("*/model.json"):
                for path in (p for p in card.parent.iterdir() if p.suffix in _STORED):
                    archive.write(path, f"models/{path.relative_to(shelf).as_posix()}")


def _write(archive: ZipFile, study: Study, prefix: str) -> None:
    cases = study.stored()
    with tempfile.TemporaryDirectory() as folder:
        write_cases(Path(folder), study.description, cases)
        tables = study.folder / "study.toml", Path(folder) / "cases.csv"
        for path in (*tables, *(p for name in _CHOICES for p in study.overlay.glob(name))):
            archive.write(path, prefix + path.name)
    for path in (path for case in cases for path in (case.solution_file, case.log_file) if path):
        archive.write(path, f"{prefix}cases/{path.name}")


def archived_name(folder: Path) -> str:
    """The name of the study, if `folder` is an unpacked export."""
    with reading(path := folder / "archive.json", TypeError):
        return str(json.loads(path.read_bytes())["name"]) if path.is_file() else ""


def draft_of(folder: Path, draft: Path) -> Study:
    """Copy an unpacked export, and check all that a page will read of it."""
    for path in folder.rglob("*"):
        if path.suffix in _STORED and path.name != "archive.json" and path.is_file():
            target = draft / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
    study = Study(draft.name, draft, draft)
    for part in (study, *study.attached.values()):
        check_name(part.name, "study")
        needed = {*part.description.fields, *part.description.profiles}
        for case in (case for case in part.cases.values() if needed and case.status != "crashed"):
            with reading(path := part.folder / "cases" / f"{case.name}.npz"), ZipFile(path) as npz:
                check_unpacked_size(npz)
            solution = case.solution()
            if needed - {*solution.fields, *solution.profiles} or not solution.is_consistent:
                raise ExplorerError(f"The fields of case {case.name} are damaged or incomplete.")
    return study
