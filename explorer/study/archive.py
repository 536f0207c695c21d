"""A study with its models as one zip file, and the safe unpacking of any zip file."""

import json
import shutil
import stat
import zlib
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import pandas as pd

from explorer.errors import ExplorerError, reading
from explorer.study import limits
from explorer.study.limits import check_count
from explorer.study.pins import MOST_PINS, pins
from explorer.study.store import Study, check_name, write_cases
from explorer.study.workspace import Workspace

_CHOICES = ("decisions.json", "pins.json")
_STORED = (".toml", ".csv", ".json", ".npz", ".log", ".safetensors")


def check_unpacked_size(archive: ZipFile) -> int:
    members = archive.infolist()
    size, packed = sum(m.file_size for m in members), sum(m.compress_size for m in members)
    check_count(len(members), limits.MOST_MEMBERS, "files")
    limits.check_bytes(size, limits.MOST_UNPACKED_BYTES, "unpacked, it")
    if size > max(limits.HARMLESS_BYTES, limits.MOST_INFLATION * packed):
        raise ExplorerError(
            f"it unpacks to {size / limits.GB:.1f} GB, "
            f"and the limit is {limits.MOST_INFLATION} times its packed size."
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
    is_anchored = any(PureWindowsPath(part).anchor for part in name.parts)  # as in ./C:file
    if is_anchored or ".." in name.parts or stat.S_ISLNK(member.external_attr >> 16):
        raise ExplorerError(f"its member {member.filename!r} is a link, or points outside it.")
    return PurePosixPath(*name.parts)


def export_study(workspace: Workspace, study: Study, target: IO[bytes]) -> None:
    """Write the study as the user sees it: shipped and own cases, attached sets, and models."""
    with (
        workspace.draft() as folder,
        ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        archive.writestr("archive.json", json.dumps({"name": study.name}))
        _write(archive, study, "", folder)
        for name, attached in study.attached.items():
            _write(archive, attached, f"attached/{name}/", folder)
        for shelf in workspace.model_shelves(study):
            for card in shelf.glob("*/model.json"):
                for path in (p for p in card.parent.iterdir() if p.suffix in _STORED):
                    archive.write(path, f"models/{path.relative_to(shelf).as_posix()}")


def _write(archive: ZipFile, study: Study, prefix: str, folder: Path) -> None:
    cases = study.stored()
    write_cases(folder, study.description, cases)
    tables = study.folder / "study.toml", folder / "cases.csv"
    for path in (*tables, *(p for name in _CHOICES for p in study.overlay.glob(name))):
        archive.write(path, prefix + path.name)
    for path in (path for case in cases for path in (case.solution_file, case.log_file) if path):
        archive.write(path, f"{prefix}cases/{path.name}")


def archived_name(folder: Path) -> str:
    """The name of the study, if `folder` is an unpacked export."""
    path = folder / "archive.json"
    with reading(Path(path.name), TypeError, RecursionError):
        return str(json.loads(path.read_bytes())["name"]) if path.is_file() else ""


def draft_of(folder: Path, draft: Path) -> Study:
    """Copy an unpacked export, and check its cases and pins. Models are checked when loaded."""
    for path in folder.rglob("*"):
        if path.suffix in _STORED and path.name != "archive.json" and path.is_file():
            target = draft / path.relative_to(folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
    study = Study(draft.name, draft, draft)
    for model in draft.glob("models/*/"):
        check_name(model.name, "model")
    check_count(len(pinned := pins(study)), MOST_PINS, "pins")
    for pin in pinned.values():
        study.description.design(pin.design)
    for part in (study, *study.attached.values()):
        check_name(part.name, "study")
        if part.description.inputs.keys() != study.description.inputs.keys():
            raise ExplorerError(f"The attached set {part.name} has other inputs than its study.")
        _check_cases(part)
    return study


def _check_cases(study: Study) -> None:
    for table in study.folder.glob("cases.csv"):
        with reading(table):  # counting them is far quicker than checking them
            check_count(len(pd.read_csv(table, usecols=[0], dtype=str)), limits.MOST_CASES, "cases")
    needed = {*study.description.fields, *study.description.profiles}
    for case in study.cases.values():
        path = study.folder / "cases" / f"{case.name}.npz"
        if not path.exists() and (case.status == "crashed" or not needed):
            continue
        with reading(path), ZipFile(path) as npz:
            check_unpacked_size(npz)
        try:
            solution = case.solution()
            check_count(len(solution.points), limits.MOST_POINTS, f"points of case {case.name}")
            is_whole = needed <= {*solution.fields, *solution.profiles} and solution.is_consistent
        except (TypeError, IndexError, MemoryError):  # arrays of words, or of any stated shape
            is_whole = False
        if case.status != "crashed" and not is_whole:
            raise ExplorerError(f"The fields of case {case.name} are damaged or incomplete.")
