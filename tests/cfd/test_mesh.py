import subprocess
from pathlib import Path

import numpy as np
import pytest

from explorer.cfd import hydrogen, injector
from explorer.cfd.case_files import write_case
from explorer.cfd.openfoam import environment
from explorer.study.workspace import Workspace


@pytest.mark.parametrize("recess", [0, 0.05, 0.3, 7.5, 15])
def test_the_stored_plane_covers_exactly_the_fluid(recess: float) -> None:
    _, points, triangles = injector.mesh(recess, 9.0, 1.0).plane(96.67)
    a, b = (points[triangles[:, n]] - points[triangles[:, 0]] for n in (1, 2))
    areas = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / 2
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(40 * (2 + 0.5) + recess * 0.5 + 96.67 * 9)
    assert [*points.min(axis=0), *points.max(axis=0)] == [-40, 0, 96.67, 9]


def test_the_cell_at_the_post_tip_keeps_its_size() -> None:
    for recess in (0, 0.5, 1.7, 4, 15):
        x = injector.mesh(recess, 7.5, 1.0).x
        assert x[x > -recess][0] + recess == pytest.approx(0.06)


def test_the_hydrogen_mesh_has_the_studys_shape_and_under_10000_cells(home: Workspace) -> None:
    mesh, description = hydrogen.mesh(1.0), home.study("hydrogen").description
    x, r = mesh.x_centres[mesh.x_centres < 360], mesh.r_centres
    drawn = description.shape.fluid(description.reference, x[:, None], r[None, :])
    assert (drawn == mesh.fluid[: len(x)]).all()
    assert mesh.fluid.sum() <= 10_000


def test_nodes_reproduce_a_linear_field_and_take_the_wall_value() -> None:
    mesh = injector.mesh(5.0, 8.0, 0.5)
    cells = (2 * mesh.x_centres[:, None] + 3 * mesh.r_centres) * mesh.fluid
    walls = {name: np.full(len(patch.ends), -7.0) for name, patch in mesh.patches.items()}
    nodes = mesh.on_nodes(cells, walls)
    inside = np.ix_((mesh.x > 0) & (mesh.x < 290), (mesh.r > 0) & (mesh.r < 8))
    assert nodes[inside] == pytest.approx((2 * mesh.x[:, None] + 3 * mesh.r)[inside])
    assert nodes[mesh.x >= 0, -1] == pytest.approx(-7)


@pytest.mark.usefixtures("openfoam")
def test_cells_and_faces_are_numbered_as_openfoam_numbers_them(tmp_path: Path) -> None:
    from foamlib import FoamFieldFile

    burner = injector.burner({"l_r": 5.0, "d_c": 8.0, "of": 2.7}, 0.5)
    write_case(burner, tmp_path, 1)
    for command in (["blockMesh"], ["postProcess", "-func", "writeCellCentres"]):
        subprocess.run(command, cwd=tmp_path, env=environment(), check=True, capture_output=True)
    mesh, centres = burner.mesh, FoamFieldFile(tmp_path / "0" / "C")

    def cell_of(positions: object) -> list[list[int]]:
        x, r, _ = np.asarray(positions).T * 1e3
        return [list(np.searchsorted(mesh.x, x) - 1), list(np.searchsorted(mesh.r, r) - 1)]

    assert cell_of(centres.internal_field) == [*map(list, mesh.cells)]
    for name, patch in mesh.patches.items():
        x, r, _ = np.asarray(centres.boundary_field[name].value).T * 1e3
        assert x == pytest.approx(mesh.x[patch.ends[..., 0]].mean(axis=1), abs=1e-4)
        # A face's centroid lies outward of its middle, by up to a sixth of its height.
        assert r == pytest.approx(mesh.r[patch.ends[..., 1]].mean(axis=1), abs=0.11)
