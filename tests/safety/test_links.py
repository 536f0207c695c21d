"""Roundabout ways for an uploaded CFD file to name a file outside the upload."""

import gzip

import h5py
import pytest

from explorer.errors import ExplorerError
from explorer.readers.formats import read_results
from tests.readers import writers
from tests.readers.writers import write

XINCLUDE = 'xmlns:xi="http://www.w3.org/2001/XInclude"'


@pytest.fixture
def upload(tmp_path):
    """An empty upload, with files beside it that it must not reach."""
    writers.grid().save(tmp_path / "secret.vtu")
    writers.xdmf(tmp_path)
    writers.ensight(tmp_path)
    write(tmp_path / "more", "value 1;\n")
    (folder := tmp_path / "upload").mkdir()
    writers.grid().save(folder / "own.vtu")
    return folder


def vtm(path, attributes='file="../secret.vtu"'):
    blocks = f'<vtkMultiBlockDataSet><DataSet index="0" {attributes}/></vtkMultiBlockDataSet>'
    return write(path, f'<VTKFile type="vtkMultiBlockDataSet" version="1.0">{blocks}</VTKFile>')


def pvd(folder, step):
    steps = f'<Collection><DataSet timestep="1" part="0" file="{step.name}"/></Collection>'
    return write(folder / "run.pvd", f'<VTKFile type="Collection">{steps}</VTKFile>')


def xdmf(folder, old, new, data="../data.h5"):
    path = writers.xdmf(folder, data)
    return write(path, path.read_text().replace(old, new))


def including(folder, name, data="../data.h5"):
    write(folder / name, writers.xdmf(folder, data).read_text())
    part = f'<xi:include href="{name}" xpointer="xpointer(//Xdmf/Domain/Grid)"/>'
    return write(folder / "run.xmf", f"<Xdmf {XINCLUDE}><Domain>{part}</Domain></Xdmf>")


def included_from_below(folder):
    """VTK looks for the part's data beside the file that includes it."""
    return including(folder, "parts/1.xmf")


def with_a_domain(folder):
    outside = folder.parent / "data.h5"
    write(folder / f"SERIAL:{outside}", "a decoy")
    return writers.xdmf(folder, f"SERIAL:{outside}")


def ensight(folder, line):
    path = writers.ensight(folder)
    return write(path, path.read_text().replace("vector per node: U U.vec", line))


def foam(folder, directive, pack=bytes):
    field = writers.openfoam(folder) / "100" / "T"
    field.write_bytes(pack(field.read_bytes() + directive.encode()))
    return folder


def foam_through_a_neighbour(folder):
    write(folder / "common", '#include "../more"\n')
    return foam(folder / "run", '#include "../../common"\n')


def stored_outside(folder):
    with h5py.File(path := writers.avbp(folder), "a") as file:
        file.create_dataset("Additionals/more", (20,), "u1", external=folder.parent / "secret.vtu")
    return path


def virtual(folder):
    layout = h5py.VirtualLayout((20,), float)
    layout[:] = h5py.VirtualSource(folder.parent / "data.h5", "T1", (20,))
    with h5py.File(path := writers.avbp(folder), "a") as file:
        file.create_virtual_dataset("Additionals/more", layout)
    return path


WAYS_OUT = {
    "twin attributes": lambda f: vtm(f / "m.vtm", 'file="../secret.vtu" FILE="own.vtu"'),
    "a star in a name": lambda f: pvd(f, vtm(f / "m*.vtm")),
    "a step of another format": lambda f: pvd(f, vtm(f / "m.vtmb")),
    "twin formats": lambda f: xdmf(f, 'Format="HDF"', 'Format="HDF" format="xml"'),
    "a false reference": lambda f: xdmf(f, 'Format="HDF"', 'Format="HDF" reference="XML"'),
    "a name after a child": lambda f: xdmf(f, ">../", "><Information/>../"),
    "an HDF5 domain": with_a_domain,
    "an include of any ending": lambda f: including(f, "part.xml"),
    "an include from below": included_from_below,
    "a DTD": lambda f: xdmf(f, "<Xdmf ", '<!DOCTYPE Xdmf SYSTEM "../more"><Xdmf ', "data.h5"),
    "a word after the file": lambda f: ensight(f, "vector per node: U ../U.vec U.vec"),
    "an include on two lines": lambda f: foam(f, '#include /* */\n"../../more"\n'),
    "an include in gzip": lambda f: foam(f, '#include "../../more"\n' + " " * 999, gzip.compress),
    "an include without quotes": lambda f: foam(f, "#include T/../../../more\n"),
    "an include by a tag": lambda f: foam(f, '#include "<constant>/../../more"\n'),
    "an include of an include": foam_through_a_neighbour,
    "external storage": stored_outside,
    "a virtual dataset": virtual,
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_no_file_of_an_upload_leads_out_of_it(upload, way):
    with pytest.raises(ExplorerError, match=r"outside the upload|points to another file"):
        read_results(WAYS_OUT[way](upload), root=upload)


USUAL = {
    "an include": lambda f: including(f, "parts/1.xml", "data.h5"),
    "the DTD": lambda f: xdmf(f, "<Xdmf ", '<!DOCTYPE Xdmf SYSTEM "Xdmf.dtd" []><Xdmf ', "data.h5"),
    "a case's includes": lambda f: (
        write(f / "system/controlDict", '#includeEtc "a/b"\n#include "<system>/c"\n#includeFunc d')
        and write(f / "0/U", '#include "$FOAM_CASE/system/c"\n#include "../system/c"')
        and writers.openfoam(f, times=[100])
    ),
    **{k: writers.ON_NODES[k] for k in ("vtm", "pvd", "xdmf", "ensight", "cgns", "avbp")},
    **writers.ON_CELLS,
}


@pytest.mark.parametrize("kind", USUAL)
def test_links_that_stay_inside_an_upload_are_followed(upload, kind):
    assert read_results(USUAL[kind](upload), root=upload).summary()["bounds"][1] == 4


def test_code_in_an_openfoam_case_is_never_compiled(upload):
    code = f'code #{{ system("touch {upload}/ran"); os << 1; #}};'
    with pytest.raises(ExplorerError, match="codeStream"):
        read_results(foam(upload, f"value #codeStream {{ {code} }};\n"), root=upload)
    assert not (upload / "ran").exists()
