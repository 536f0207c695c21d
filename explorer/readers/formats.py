"""One entry for every format of field file."""

from collections.abc import Sequence
from pathlib import Path

from explorer.errors import ExplorerError, reading
from explorer.readers import avbp, fluent, meshes
from explorer.readers.exports import read_export, read_samples
from explorer.readers.links import check_includes, check_links
from explorer.readers.npz import read_npz
from explorer.readers.results import Results
from explorer.readers.tecplot import is_tecplot, read_tecplot
from explorer.study.files import check_inside
from explorer.study.limits import MOST_FILE_BYTES, MOST_TEXT_BYTES, check_bytes
from explorer.study.tables import TABLE_ERRORS

_KNOWN = (
    "VTK, OpenFOAM cases and .raw samples, CGNS, EnSight, XDMF, Fluent .cas.h5, AVBP .h5, "
    "Tecplot ASCII, npz, and UTF-8 text with a header"
)


def read_results(
    path: Path, coordinates: Sequence[str] = (), mesh: Path | None = None, root: Path | None = None
) -> Results:
    """Read a file or a case folder, whole or not at all.

    `coordinates` names the columns that hold positions, and `mesh` an AVBP solution's mesh.
    With `root`, nothing outside that folder is read.
    """
    with reading(path, *TABLE_ERRORS, IndexError, RuntimeError, TypeError):
        if not path.exists():
            raise ExplorerError("there is no such file.")
        if path.suffix.lower() in (".foam", ".openfoam"):
            path = path.parent
        check_inside(path, root, path.name)
        if path.is_dir():
            return _read_folder(path, root)
        _check_size(path, MOST_FILE_BYTES)
        check_links(path, root)
        ending = path.suffix.lower()
        if path.name.endswith(fluent.ENDINGS):
            for part in filter(Path.exists, fluent.pair(path)):
                check_links(part, root)
            return fluent.read_fluent(path)
        if ending in (".h5", ".hdf5"):
            other = mesh or avbp.partner(path)
            check_inside(other, root, "its mesh")
            check_links(other, root)
            return avbp.read_avbp(path, other)
        if ending in meshes.ENDINGS:
            return meshes.read_mesh(path)
        if ending == ".npz":
            return read_npz(path, coordinates)
        with path.open("rb") as file:
            head = file.read(2**16)
        if b"\0" in head:
            raise ExplorerError(f"its format is not one of those that are read: {_KNOWN}.")
        _check_size(path, MOST_TEXT_BYTES)
        return (read_tecplot if is_tecplot(head) else read_export)(path, coordinates)


def _read_folder(folder: Path, root: Path | None) -> Results:
    if meshes.is_openfoam(folder):
        if root:
            check_includes(folder, root)
        return meshes.read_openfoam(folder)
    if samples := sorted(folder.glob("*.raw")):
        for path in samples:
            _check_size(path, MOST_TEXT_BYTES)
        return read_samples(samples)
    raise ExplorerError("it is a folder with neither an OpenFOAM mesh nor .raw samples.")


def _check_size(path: Path, limit: int) -> None:
    if not (size := path.stat().st_size):
        raise ExplorerError("it is empty.")
    check_bytes(size, limit)
