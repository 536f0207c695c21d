"""The other files that a file names. Each must exist, and in an upload must lie inside it."""

import gzip
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import h5py

from explorer.errors import ExplorerError
from explorer.study.files import check_inside

_COLLECTIONS = (".vtm", ".pvtu", ".pvd", ".xdmf", ".xmf")
_INCLUDE = re.compile(rb'#\s*s?include\w*\s*"([^"]*)"')
_ADF_LINK = re.compile(rb"(?s)NoDe.{92}LK")  # in CGNS's older container, a node of the type LK
_CASE_FOLDER = re.compile(r"^(\$\{?FOAM_CASE\}?|<case>)/")


def check_links(path: Path, root: Path | None, seen: tuple[Path, ...] = ()) -> None:
    """`root` is the upload's folder, or None for the user's own files."""
    if path.resolve() in seen:
        raise ExplorerError(f"{path.name} links to itself.")
    if path.is_dir():
        for file, name in _openfoam_includes(path) if root else ():
            check_inside(file, root, f"its #include of {name!r}")
        return
    for name in dict.fromkeys(_links(path, confined=root is not None)):
        target = path.parent / name
        check_inside(target, root, f"its link to {name!r}")
        if "*" not in name:  # EnSight's stand-in for the digits of a time step
            if not target.is_file():
                raise ExplorerError(f"it links to {name}, which is missing.")
            check_links(target, root, (*seen, path.resolve()))


def _links(path: Path, confined: bool) -> Iterator[str]:
    ending = path.suffix.lower()
    if ending in _COLLECTIONS:
        yield from _xml_links(path, confined)
    elif ending in (".case", ".encas"):
        yield from _ensight_links(path)
    elif confined and h5py.is_hdf5(path):
        _refuse_hdf5_links(path)
    elif confined and ending == ".cgns" and _ADF_LINK.search(path.read_bytes()):
        raise ExplorerError("it links to other files. Save it as one CGNS file.")


def _xml_links(path: Path, confined: bool) -> Iterator[str]:
    content = path.read_bytes()
    if confined and (b"<!ENTITY" in content or b"\0" in content):
        raise ExplorerError("it defines XML entities, which could point outside the upload.")
    for element in ElementTree.fromstring(content).iter():
        named = {name.rpartition("}")[2].lower(): value for name, value in element.items()}
        if confined and "base" in named:
            raise ExplorerError("it sets xml:base, which could point outside the upload.")
        yield from filter(None, map(named.get, ("file", "source", "href")))
        stored = named.get("format", "xml").lower()
        if element.tag.endswith(("DataItem", "DataStructure")) and stored != "xml":
            text = (element.text or "").strip()
            if text and "reference" not in named:
                yield re.sub(r"^FILE:|:[^:]*$", "", text) if stored.startswith("h") else text


def _ensight_links(path: Path) -> Iterator[str]:
    for line in path.read_text(encoding="utf-8-sig").splitlines():
        label, _, rest = line.strip().partition(":")
        words = [word.strip('"') for word in shlex.split(rest, posix=False)]
        words = [word for word in words if not word.startswith("change_coords")]
        label = label.lower()
        is_variable = " per " in label and (label.endswith("file") or "constant" not in label)
        if label.startswith("#") or not words:
            continue
        if label.startswith("complex"):
            yield from words[-3:-1]
        elif label == "model":
            yield next((word for word in words if not word.isdecimal()), words[-1])
        elif is_variable or label.endswith(("file", "measured", "match", "boundary", "body")):
            yield words[-1]


def _refuse_hdf5_links(path: Path) -> None:
    with h5py.File(path) as file:

        def outward(name: str, link: object) -> str | None:
            if isinstance(link, h5py.ExternalLink):
                return name
            stored = file[name] if isinstance(link, h5py.HardLink) else None
            elsewhere = isinstance(stored, h5py.Dataset) and (stored.is_virtual or stored.external)
            return name if elsewhere else None

        if name := file.visititems_links(outward):
            raise ExplorerError(f"{name} in {path.name} points to another file.")


def _openfoam_includes(case: Path) -> Iterator[tuple[Path, str]]:
    for file in (file for file in case.rglob("*") if file.is_file()):
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
            names = {name for line in stream if b"#" in line for name in _INCLUDE.findall(line)}
        for name in (name.decode(errors="replace") for name in names):
            inside = _CASE_FOLDER.sub(lambda _: f"{case.resolve()}/", name)
            # Any other variable could stand for any folder.
            yield Path("/") if re.search(r"\$|^~", inside) else file.parent / inside, name
