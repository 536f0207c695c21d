"""The formats that VTK reads, at their latest time, with its silent failures made loud."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyvista as pv
from vtkmodules.vtkCommonCore import vtkLogger
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

from explorer.errors import ExplorerError
from explorer.readers.results import Results

VTK = (".vtk", ".vtu", ".vtp", ".vts", ".vtr", ".vti", ".vtm", ".pvtu", ".pvd", ".vtkhdf")
XDMF = (".xdmf", ".xmf")
ENSIGHT = (".case", ".encas")
ENDINGS = (*VTK, *XDMF, *ENSIGHT, ".cgns")
_DAMAGE = re.compile(r"(?i)error reading|premature|unexpected (eof|end)|cannot read|mismatch")


@contextmanager
def _watched() -> Iterator[None]:
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    with pv.VtkErrorCatcher(send_to_logging=False) as catcher, suppress(pv.VTKExecutionError):
        yield
    damage = [event for event in catcher.warning_events if _DAMAGE.search(event.alert)]
    for event in [*catcher.error_events, *damage][:1]:
        raise ExplorerError(f"it is damaged or cut short. VTK says: {event.alert[:200]}")


def _latest(reader: Any) -> dict[str, pv.DataSet]:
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


def read_mesh(path: Path) -> Results:
    ending, blocks = path.suffix.lower(), {}
    with _watched():
        if ending == ".pvd":
            series = pv.PVDReader(path)
            series.set_active_time_value(max(series.time_values))
            blocks = _blocks(series.read())
        elif ending in XDMF:
            reader = vtkXdmfReader()
            reader.SetFileName(str(path))
            blocks = _latest(reader)
        else:
            found = pv.get_reader(path, force_ext=".case" if ending in ENSIGHT else ending)
            blocks = _latest(found.reader)
    return Results(blocks)


def read_fluent(path: Path) -> Results:
    stem = path.name.removesuffix(".cas.h5").removesuffix(".dat.h5")
    case, data = (path.with_name(f"{stem}.{part}.h5") for part in ("cas", "dat"))
    if not case.is_file():
        raise ExplorerError(f"its mesh, {case.name}, must lie beside it.")
    blocks = {}
    with _watched():
        blocks = _latest(pv.FLUENTCFFReader(case).reader)
    if data.is_file() and not any(block.cell_data for block in blocks.values()):
        raise ExplorerError(f"{data.name} holds no cell data for it.")
    return Results(blocks, "m", is_si=True)


def is_openfoam(folder: Path) -> bool:
    return any((folder / part / "constant" / "polyMesh").is_dir() for part in (".", "processor0"))


def _last_time(folder: Path) -> float:
    names = (child.name for child in folder.iterdir()) if folder.is_dir() else ()
    return max((float(n) for n in names if re.fullmatch(r"[\d.]+(e[-+]?\d+)?", n)), default=0.0)


def read_openfoam(folder: Path) -> Results:
    """The latest time of a case, from its processor folders if they have got further."""
    whole, split = _last_time(folder), _last_time(folder / "processor0")
    if any(folder.glob("processors[0-9]*")) and not whole:
        raise ExplorerError("its results are collated. Run reconstructPar on it first.")
    if not max(whole, split):
        raise ExplorerError("it has no results: no time folder comes after 0.")
    from vtkmodules.vtkIOParallel import vtkPOpenFOAMReader

    blocks = {}
    with _watched():
        reader = vtkPOpenFOAMReader()
        reader.SetFileName(str(folder / "case.foam"))  # only its folder matters
        reader.SetCaseType(reader.DECOMPOSED_CASE if split > whole else reader.RECONSTRUCTED_CASE)
        reader.UpdateInformation()
        for index in range(reader.GetNumberOfPatchArrays()):
            name = reader.GetPatchArrayName(index)
            reader.SetPatchArrayStatus(name, not name.startswith("group/"))
        blocks = _latest(reader)
    return Results(blocks, "m", is_si=True)
