import h5py
import numpy as np
import pytest
import pyvista as pv
from hypothesis import given
from hypothesis import strategies as st

from explorer.errors import ExplorerError
from explorer.readers.formats import read_results
from explorer.readers.isolation import inspect_file
from explorer.readers.results import arrays
from tests.readers import writers
from tests.readers.writers import ON_CELLS, ON_NODES, rows, write


def by_quantity(solution, report):
    return {match.quantity: solution.fields[match.name] for match in report.matches}


@pytest.mark.parametrize("kind", ON_NODES)
def test_every_format_gives_the_values_that_were_written(kind, tmp_path, converted):
    solution, report = converted(ON_NODES[kind](tmp_path))
    fields, (x, y) = by_quantity(solution, report), solution.points.T
    assert (len(x), len(solution.triangles), report.window) == (20, 24, (0, 4, 0, 1.5))
    np.testing.assert_allclose(fields["T"], 300 + 10 * x + 5 * y)
    np.testing.assert_allclose([fields["u"], fields["v"]], [2 + x, y], atol=1e-6)


@pytest.mark.parametrize("kind", ON_CELLS)
def test_values_on_cells_are_read_at_the_latest_time(kind, tmp_path, converted):
    path = ON_CELLS[kind](tmp_path)
    for block in read_results(path).body.values():
        stored = block.cell_data.get("T", block.cell_data.get("SV_T"))
        np.testing.assert_allclose(stored, writers.temperature(block.cell_centers().points))
    solution, report = converted(path)
    assert (report.window, report.length_unit) == ((0, 4, 0, 1.5), "m")
    assert {(match.quantity, match.unit) for match in report.matches} >= {("T", "K"), ("u", "m/s")}
    inner = np.abs(solution.points - [2, 0.5]).sum(axis=1).argmin()
    assert by_quantity(solution, report)["T"][inner] == pytest.approx(322.5, abs=1.3)


def test_fluent_species_keep_their_order(tmp_path):
    for block in read_results(writers.fluent(tmp_path)).body.values():
        u, v, _ = writers.velocity(block.cell_centers().points).T
        np.testing.assert_allclose(block["SV_Y"], np.c_[u, v, 1 + v] / 9)


def test_avbp_species_are_divided_by_the_density(tmp_path, converted):
    solution, _ = converted(writers.avbp(tmp_path))
    np.testing.assert_allclose(solution.fields["Y_O2"], solution.points[:, 0] / 4)


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4, 5], [0, 3, 4, 1, 5, 2]])
def test_avbp_prisms_have_their_volume_in_either_numbering(tmp_path, order):
    corners = np.array([[x, y, z] for z in (0, 3) for x, y in ((0, 0), (0, 1), (2, 0))], float)
    with h5py.File(tmp_path / "a.mesh.h5", "w") as file:
        file.update({f"Coordinates/{axis}": corners[:, n] for n, axis in enumerate("xyz")})
        file["Connectivity/pri->node"] = np.array(order) + 1
    assert abs(read_results(tmp_path / "a.mesh.h5").blocks["mesh"].volume) == pytest.approx(3)


def test_inspect_counts_the_mesh_without_its_boundary_patches(tmp_path):
    found = inspect_file(writers.openfoam(tmp_path))
    assert found["points"] == 40
    assert found["bounds"] == pytest.approx([0, 4, 0, 1.5, 0, 0.1])
    assert found["arrays"]["U"]["components"][0] == {"min": 2.5, "max": 5.5}


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        *((kind, "") for kind in ("vtu", "vtp", "legacy binary", "legacy text", "cgns", "avbp")),
        *((kind, "") for kind in ("npz mesh", "tecplot point", "tecplot finite elements", "xdmf")),
        ("vtm", "m/m_1.vtu"),
        ("xdmf", "data.h5"),
        ("ensight", "run.geo"),
        ("ensight", "U.vec"),
        ("ensight", "T.02"),
        ("raw", "U_cut.raw"),
        ("openfoam", "100/T"),
        ("openfoam", "constant/polyMesh/faces"),
        ("fluent", "run.dat.h5"),
    ],
)
@pytest.mark.parametrize("share", [0, 0.5, 0.85])
def test_a_file_that_is_cut_short_is_refused(tmp_path, kind, part, share):
    path = (ON_NODES | ON_CELLS)[kind](tmp_path)
    writers.cut_short(tmp_path / part if part else path, share)
    with pytest.raises(ExplorerError, match="Cannot read"):
        inspect_file(path)


def test_files_that_do_not_belong_together_are_refused(tmp_path):
    with pytest.raises(ExplorerError, match="none of its arrays fits the 20 nodes"):
        read_results(writers.avbp(tmp_path, nodes=19))
    with pytest.raises(ExplorerError, match="cells name nodes beyond"):
        read_results(writers.npz(tmp_path, points=writers.POINTS, cells=writers.QUADS + 1))
    path = writers.multiblock(tmp_path)
    (tmp_path / "m" / "m_0.vtu").unlink()
    with pytest.raises(ExplorerError, match=r"m_0\.vtu, which is missing"):
        read_results(path)


def test_an_npz_is_never_unpickled_and_a_square_grid_is_never_guessed(tmp_path):
    with pytest.raises(ExplorerError, match="pickle"):
        read_results(writers.npz(tmp_path, x=np.array([{}], object)))
    with pytest.raises(ExplorerError, match="grid is square"):
        read_results(writers.npz(tmp_path, x=np.arange(3), y=np.arange(3), T=np.eye(3)))


def _linked_vtm(inside, outside):
    writers.grid().save(outside / "secret.vtu")
    blocks = (
        '<vtkMultiBlockDataSet><DataSet index="0" file="../secret.vtu"/></vtkMultiBlockDataSet>'
    )
    text = f'<VTKFile type="vtkMultiBlockDataSet" version="1.0">{blocks}</VTKFile>'
    return write(inside / "m.vtm", text)


def _linked_hdf5(inside, outside):
    path = writers.avbp(inside)
    with h5py.File(path, "a") as file:
        file["Additionals/more"] = h5py.ExternalLink(writers.avbp(outside), "GaseousPhase/rho")
    return path


def _included(inside, outside):
    write(outside / "more", "value 1;\n")
    with (writers.openfoam(inside) / "100" / "T").open("a") as file:
        file.write('#include "../../more"\n')
    return inside


@pytest.mark.parametrize(
    "make",
    [
        _linked_vtm,
        _linked_hdf5,
        _included,
        lambda inside, outside: writers.xdmf(outside) and writers.xdmf(inside, "../data.h5"),
        lambda inside, outside: writers.ensight(outside) and writers.ensight(inside, "../run.geo"),
    ],
)
def test_a_link_is_followed_in_the_users_own_files_but_never_out_of_an_upload(tmp_path, make):
    (inside := tmp_path / "upload").mkdir()
    path = make(inside, tmp_path)
    assert read_results(path).summary()["bounds"][1] == 4
    with pytest.raises(ExplorerError, match=r"points (outside the upload|to another file)"):
        read_results(path, root=inside)


TABLES = st.integers(2, 4).flatmap(
    lambda i: st.lists(
        st.lists(st.floats(-1e9, 1e9, allow_subnormal=False), min_size=3, max_size=3),
        min_size=3 * i,
        max_size=3 * i,
    )
)


@given(TABLES, st.booleans(), st.integers(1, 9), st.sampled_from([" ", ", ", "\t"]), st.booleans())
def test_tecplot_values_come_back_however_they_are_laid_out(
    tmp_path_factory, table, by_block, per_line, gap, fortran
):
    table = np.array(table)
    words = [f"{v:.17E}".replace("E", "ED"[fortran]) for v in (table.T if by_block else table).flat]
    lines = (gap.join(words[n : n + per_line]) for n in range(0, len(words), per_line))
    zone = f'zone t="J=7, F=x"\n i={len(table) // 3} j=3 datapacking={["point", "block"][by_block]}'
    text = "\n".join(["# remark", 'variables = x, "y"', '"p (Pa)"', zone, *lines])
    (block,) = read_results(write(tmp_path_factory.mktemp("t") / "a.dat", text)).blocks.values()
    np.testing.assert_array_equal(np.c_[block.points[:, :2], block["p (Pa)"]], table)


@given(TABLES, st.sampled_from([",", ", ", " ", "\t", ";"]), st.permutations(range(3)))
def test_exported_values_come_back_whatever_the_separator_and_the_order(
    tmp_path_factory, table, separator, order
):
    table, names = np.array(table), np.array(["x-coordinate", "y-coordinate", "pressure"])
    text = separator.join(names[order]) + "\n" + rows(table[:, order], separator=separator)
    (block,) = read_results(write(tmp_path_factory.mktemp("t") / "a.txt", text)).blocks.values()
    np.testing.assert_allclose(np.c_[block.points[:, :2], block["pressure"]], table, rtol=1e-12)


def test_tecplot_shares_variables_between_times_and_has_values_on_cells(tmp_path):
    zone = "ZONE N=4, E=2, ZONETYPE=FETRIANGLE, DATAPACKING=BLOCK, VARLOCATION=([3]=CELLCENTERED)"
    text = (
        f'VARIABLES = "X", "Y", "p"\n{zone} SOLUTIONTIME=1\n0 1 1 0\n2*0 2*1\n5 6\n1 2 3\n1 3 4\n'
        f"{zone}\nSOLUTIONTIME=2 VARSHARELIST=([1-2]=1) CONNECTIVITYSHAREZONE=1\n7 0.8-100\n"
        'TEXT X=1, Y=2, T="a caption"\n'
    )
    (block,) = read_results(write(tmp_path / "a.dat", text)).blocks.values()
    assert (block.area, block.cell_data["p"].tolist()) == (1, [7, 0.8e-100])


def test_tecplot_line_zones_are_counted_and_make_no_field(tmp_path, converted):
    zone = "ZONE Nodes=3, Elements=2, ZONETYPE=FELineSeg\nDATAPACKING=BLOCK\n"
    path = write(tmp_path / "a.dat", f"VARIABLES=x y u\n{zone}0 1 2 0 1 1 7 8 9\n1 2\n2 3\n")
    assert inspect_file(path)["arrays"]["u"] == {"min": 7, "max": 9}
    with pytest.raises(ExplorerError, match="only lines"):
        converted(path)


@pytest.mark.parametrize(
    ("header", "names"),
    [("x,y,Z", ["Z"]), ("X,Y,Z", []), ("Points_0,Points_1,Z", ["Z"]), ("z,r,T", ["T"])],
)
def test_the_mixture_fraction_is_told_from_the_third_coordinate(tmp_path, header, names):
    results = read_results(write(tmp_path / "a.csv", f"{header}\n0,0,1\n1,1,2\n"))
    (block,) = results.blocks.values()
    assert [name for name, _ in arrays(block) if name not in results.coordinates] == names
    assert block.bounds == pv.BoundsTuple(0, 1, 0, 1, *((0, 0) if names else (1, 2)))


@pytest.mark.parametrize(
    "text",
    [
        'TITLE = "t"\rVARIABLES = "X" "Y" "T"\rZONE I=3\r0 0 300\r1 0 400\r0 1 500\r',
        "x,y,T\n0 m,0 m,300 K\n1 m,0 m,400 K\n0 m,1 m,500 K\n",
    ],
)
def test_old_line_ends_and_units_in_cells_give_the_same_field(tmp_path, converted, text):
    solution, _ = converted(write(tmp_path / "run.txt", text))
    assert solution.fields["T"].tolist() == [300, 400, 500]
