"""The formats that VTK reads, at their latest time, with its silent failures made loud."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyvista as pv
from vtkmodules.vtkCommonCore import vtkLogger, vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOParallel import vtkPOpenFOAMReader
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

from explorer.errors import ExplorerError
from explorer.readers.results import Results

VTK = (".vtk", ".vtu", ".vtp", ".vts", ".vtr", ".vti", ".vtm", ".pvtu", ".pvd", ".vtkhdf")
XDMF = (".xdmf", ".xmf")
ENSIGHT = (".case", ".encas")
ENDINGS = (*VTK, *XDMF, *ENSIGHT, ".cgns")
_DAMAGE = re.compile(r"(?im)^ERROR:.*\n(.*)|^(.*(?:error reading|premature|unexpected e).*)")
_NOT_READ = ("_0", "~", ".bak", ".BAK", ".old", ".save", ".orig")  # restarts and backups
_FOAM_FIELD = re.compile(rb"class\s+vol(Scalar|Vector|SymmTensor|Tensor)Field\s*;")


@contextmanager
def watched() -> Iterator[None]:
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    usual, log = vtkOutputWindow.GetInstance(), vtkStringOutputWindow()
    vtkOutputWindow.SetInstance(log)
    try:
        with suppress(pv.VTKExecutionError):
            yield
    finally:
        vtkOutputWindow.SetInstance(usual)
    if damage := _DAMAGE.search(str(log.GetOutput())):
        # Without the name of VTK's class, and without folders, which may be a server's.
        said = re.sub(r"^\w+ \(\w+\): |\S*[/\\]", "", damage[1] or damage[2] or "")
        raise ExplorerError(f"it is damaged or cut short. VTK says: {said[:200]}")


def _check_arrays(blocks: dict[str, pv.DataSet], expected: Iterable[str]) -> None:
    found = {name for block in blocks.values() for name in block.array_names}
    if missing := sorted(set(expected) - found):
        raise ExplorerError(f"the file of {', '.join(missing)} is damaged or cut short.")


def latest(reader: Any) -> dict[str, pv.DataSet]:
    reader.UpdateInformation()
    times = reader.GetOutputInformation(0).Get(vtkStreamingDemandDrivenPipeline.TIME_STEPS())
    if times:
        reader.UpdateTimeStep(max(times))
    else:
        reader.Update()
    return _blocks(pv.wrap(reader.GetOutputDataObject(0)))


def _blocks(data: Any, name: str = "") -> dict[str, pv.DataSet]:
    if not isinstance(data, pv.MultiBlock):
        return {name or "mesh": data} if data is not None and data.n_points else {}
    found: dict[str, pv.DataSet] = {}
    for number, (label, block) in enumerate(zip(data.keys(), data, strict=True)):
        place = f"{name}/{label or number}".lstrip("/")
        found |= _blocks(block, place + f" {number}" * (place in found))
    return found


def _mark_end(reader: Any, path: Path) -> None:
    """VTK fills a legacy text file that ends early from stale memory, but stops at a word."""
    with path.open("rb") as file:
        if re.search(rb"(?im)^ascii\s*$", file.read(2**9)):
            content = path.read_bytes() + b"\nFIELD end 0\n"
            reader.ReadFromInputStringOn()
            reader.SetBinaryInputString(content, len(content))


def read_mesh(path: Path) -> Results:
    ending, blocks = path.suffix.lower(), {}
    with watched():
        if ending == ".pvd":
            series = pv.PVDReader(path)
            series.set_active_time_value(max(series.time_values))
            blocks = _blocks(series.read())
        elif ending in XDMF:
            reader = vtkXdmfReader()
            reader.SetFileName(str(path))
            blocks = latest(reader)
        else:
            found = pv.get_reader(path, force_ext=".case" if ending in ENSIGHT else ending)
            if ending == ".vtk":
                _mark_end(found.reader, path)
            blocks = latest(found.reader)
    if ending in ENSIGHT:
        declared = r"(?m)^\s*(?:scalar|vector) per (?:node|element):[\d\s]*\s(\S+)\s+\S+\s*$"
        _check_arrays(blocks, re.findall(declared, path.read_text(encoding="utf-8-sig")))
        if not any(block.n_cells for block in blocks.values()):
            raise ExplorerError("its geometry has no cells. Is that file cut short?")
    return Results(blocks)


def is_openfoam(folder: Path) -> bool:
    return any((folder / part / "constant" / "polyMesh").is_dir() for part in (".", "processor0"))


def _times(folder: Path) -> dict[float, Path]:
    children = folder.iterdir() if folder.is_dir() else ()
    return {float(c.name): c for c in children if re.fullmatch(r"\d+(\.\d+)?(e[-+]?\d+)?", c.name)}


def read_openfoam(folder: Path) -> Results:
    """The latest time of a case, from its processor folders if they have got further."""
    whole, split = (max(_times(part), default=0) for part in (folder, folder / "processor0"))
    if any(folder.glob("processors[0-9]*")) and not whole:
        raise ExplorerError("its results are collated. Run reconstructPar on it first.")
    if not max(whole, split):
        raise ExplorerError("it has no results: no time folder comes after 0.")
    fields = set()
    for part in sorted(folder.glob("processor[0-9]*")) if split > whole else [folder]:
        if not (results := _times(part).get(max(whole, split))):
            raise ExplorerError(f"{part.name} lacks the time {max(whole, split):g}.")
        for path in filter(Path.is_file, results.iterdir()):
            with path.open("rb") as file:
                if not (head := file.read(2**12)) or _FOAM_FIELD.search(head):
                    fields.add(path.name)
    blocks = {}
    with watched():
        reader = vtkPOpenFOAMReader()
        reader.SetFileName(str(folder / "case.foam"))  # only its folder matters
        reader.SetCaseType(reader.DECOMPOSED_CASE if split > whole else reader.RECONSTRUCTED_CASE)
        reader.UpdateInformation()
        for index in range(reader.GetNumberOfPatchArrays()):
            name = reader.GetPatchArrayName(index)
            reader.SetPatchArrayStatus(name, not name.startswith("group/"))
        blocks = latest(reader)
    _check_arrays(blocks, (name for name in fields if not name.endswith(_NOT_READ)))
    return Results(blocks, "m", is_si=True)
