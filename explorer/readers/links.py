"""The other files that a file names. Each must exist, and in an upload must lie inside it.

VTK opens them itself, so in an upload whatever it might read otherwise than we do is refused.
"""

import gzip
import mmap
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import h5py

from explorer.errors import ExplorerError
from explorer.readers.meshes import ENSIGHT, VTK, XDMF
from explorer.study.files import check_inside

_COLLECTIONS = (".vtm", ".pvtu", ".pvd")
_UNSURE = re.compile(r"^~|[:\\$<%\x00-\x1f]")  # drives, URLs, variables and escapes
_USUAL_DOCTYPE = re.compile(rb'<!DOCTYPE\s+\w+\s*(?:SYSTEM\s+"Xdmf\.dtd"\s*)?(?:\[\s*\]\s*)?>')
_ADF_LINK = re.compile(rb"(?s)NoDe.{92}LK")  # in CGNS's older container, a node of the type LK
_GAP = rb"(?:[\s\0]|//[^\n]*|/\*.*?\*/)*+"  # between two of OpenFOAM's words
_INCLUDE = re.compile(rb'(?s)#(?=%bs?include(?:IfPresent)?\b%b("[^"]*"|[^\s";]+))' % (_GAP, _GAP))
_CASE_FOLDER = re.compile(r"^(?:\$\{?FOAM_CASE\}?|<case>|<(constant|system)>)/")
_GZIP = b"\x1f\x8b"


def check_links(path: Path, root: Path | None, seen: tuple[Path, ...] = ()) -> None:
    """`root` is the upload's folder, or None for the user's own files."""
    ending, seen = path.suffix.lower(), _visiting(path, seen)
    if root:
        _refuse_binary_links(path)
    if ending in _COLLECTIONS:
        _check_collection(path, root, seen)
    elif ending in XDMF:
        _check_xdmf(path, path.parent, root, ())
    elif ending in ENSIGHT:
        _check_ensight(path, root)


def check_includes(case: Path, root: Path) -> None:
    """Of an uploaded OpenFOAM case, and of the files that it includes."""
    files = [file for file in case.resolve().rglob("*") if file.is_file()]
    known = {*files}
    for file in files:  # grows
        content = file.read_bytes()
        content = gzip.decompress(content) if content.startswith(_GZIP) else content
        for name in {os.fsdecode(found.strip(b'"')) for found in _INCLUDE.findall(content)}:
            tag = _CASE_FOLDER.match(name)
            folder, rest = (
                (case / (tag[1] or ""), name[tag.end() :]) if tag else (file.parent, name)
            )
            target = _inside(folder, rest, root).resolve()
            more = {p for p in (target, Path(f"{target}.gz")) if p.is_file()} - known
            known |= more
            files += more


def _visiting(path: Path, seen: tuple[Path, ...]) -> tuple[Path, ...]:
    if path.resolve() in seen:
        raise ExplorerError(f"{path.name} links to itself.")
    return *seen, path.resolve()


def _unsure(what: str) -> ExplorerError:
    return ExplorerError(f"{what}, which could point outside the upload.")


def _inside(folder: Path, name: str, root: Path | None) -> Path:
    if root and _UNSURE.search(name):
        raise _unsure(f"it links to {name!r}")
    check_inside(folder / name, root, f"its link to {name!r}")
    return folder / name


def _existing(folder: Path, name: str, root: Path | None) -> Path:
    if not (target := _inside(folder, name, root)).is_file():
        raise ExplorerError(f"it links to {name}, which is missing.")
    return target


def _elements(
    path: Path, root: Path | None
) -> Iterator[tuple[ElementTree.Element, dict[str, str]]]:
    """Each with its attributes, in lower case and without their namespaces."""
    content = path.read_bytes()
    if root:
        has_own = b"<!DOCTYPE" in _USUAL_DOCTYPE.sub(b"", content, 1) or b"\0" in content
        if has_own or path.with_name("Xdmf.dtd").exists():
            raise _unsure("it has a DTD of its own")
    for element in ElementTree.fromstring(content).iter():
        named = {name.rpartition("}")[2].lower(): value for name, value in element.items()}
        if root and (len(named) < len(element.attrib) or "base" in named):
            raise _unsure("it repeats an attribute or sets xml:base")
        yield element, named


def _check_collection(path: Path, root: Path | None, seen: tuple[Path, ...]) -> None:
    names = (named.get(key) for _, named in _elements(path, root) for key in ("file", "source"))
    for name in dict.fromkeys(filter(None, names)):
        target = _existing(path.parent, name, root)
        if root and target.suffix.lower() not in VTK:
            raise _unsure(f"it links to a file of another format, {name}")
        check_links(target, root, seen)


def _check_xdmf(path: Path, home: Path, root: Path | None, seen: tuple[Path, ...]) -> None:
    """VTK looks for an included file's data in `home`, the folder of the file that it opened."""
    seen, names = _visiting(path, seen), set()
    for element, named in _elements(path, root):
        if href := named.get("href"):
            if root and re.search(r"[\s#?]", href):
                raise _unsure(f"it includes {href!r}")
            part = _existing(path.parent, href, root)
            if element.get("parse") != "text":
                _check_xdmf(part, home, root, seen)
        stored = named.get("format", "xml").lower()
        if stored != "xml" and not element.get("Reference"):
            if root and len(element):
                raise _unsure("an element stands in the name of its data file")
            text = (element.text or "").strip(" \t\r\n")
            names.add(re.sub(r"^FILE:|:[^:]*$", "", text) if stored.startswith("h") else text)
    for name in sorted(filter(None, names)):
        target = _existing(home, name, root)
        if root:
            _refuse_binary_links(target)


def _check_ensight(path: Path, root: Path | None) -> None:
    lines = map(str.strip, path.read_bytes().decode("utf-8-sig").split("\n"))
    for line in (line for line in lines if not line.startswith("#")):
        if root:
            # Whichever words VTK takes for the name, it is not absolute and climbs no higher.
            if re.search(r'(?:^|[\s:"])[/\\~]', line):
                raise _unsure(f"it has the line {line!r}")
            highest = path.parent / ("../" * line.replace('"', "").count(".."))
            check_inside(highest, root, f"its line {line!r}")
        for name in _ensight_names(line):
            # A star stands for a digit of the time step.
            (_inside if "*" in name else _existing)(path.parent, name, root)


def _ensight_names(line: str) -> list[str]:
    label, _, rest = line.partition(":")
    words = [word.strip('"') for word in shlex.split(rest, posix=False)]
    words = [word for word in words if not word.startswith("change_coords")]
    label = label.lower()
    if label.startswith("complex"):
        return words[-3:-1]
    if label == "model":
        return [word for word in words if not word.isdecimal()][:1] or words[-1:]
    is_variable = " per " in label and "constant" not in label
    is_file = is_variable or label.endswith(("file", "measured", "match", "boundary", "body"))
    return words[-1:] if is_file else []


def _refuse_binary_links(path: Path) -> None:
    if path.suffix.lower() == ".cgns":
        with (
            path.open("rb") as stream,
            mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if _ADF_LINK.search(content):
                raise ExplorerError("it links to other files. Save it as one CGNS file.")
    if not h5py.is_hdf5(path):
        return
    with h5py.File(path) as file:

        def outward(name: str, link: object) -> str | None:
            if isinstance(link, h5py.ExternalLink):
                return name
            stored = file[name] if isinstance(link, h5py.HardLink) else None
            elsewhere = isinstance(stored, h5py.Dataset) and (stored.is_virtual or stored.external)
            return name if elsewhere else None

        if name := file.visititems_links(outward):
            raise ExplorerError(f"{name} in {path.name} points to another file.")
