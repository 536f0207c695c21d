import math

import numpy as np
import pytest
import pyvista as pv
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull, KDTree

from explorer.errors import ExplorerError
from explorer.readers import clouds
from explorer.readers.vocabulary import identifier, recognise, stem
from explorer.study.sampling import Grid, sample
from explorer.study.workspace import Workspace
from tests.readers import chamber
from tests.readers.chamber import DESIGN, temperature
from tests.readers.writers import rows, write


@pytest.fixture
def as_injector(converted):
    like = Workspace.at().study("injector").description
    return lambda path, design=DESIGN, **options: converted(path, like, design, **options)


def constant(value):
    return lambda x, r, a: np.full(np.shape(x) + np.shape(value), value, float)


def at(solution, name, x, y):
    return sample(solution, Grid(np.array([x], float), np.array([y], float)))[name].item()


@pytest.mark.parametrize(
    ("name", "quantity", "averaged"),
    [
        ("TMean", "T", True),
        ("Static Temperature", "T", False),
        ("mean-temperature", "T", True),
        ("Temperature.Trnavg", "T", True),
        ("Total Temperature", "T0", False),
        ("Mean of Velocity_x", "u", True),
        ("radial-velocity", "v", False),
        ("rmse-x-velocity", "u_rms", False),
        ("UPrime2Mean_x", "u_variance", True),
        ("Mass Fraction of O2", "Y_O2", False),
        ("molef-h2o", "X_H2O", False),
        ("fmean", "Z", True),
        ("Co", "", False),
        ("SV_T_MEAN", "", False),
    ],
)
def test_solvers_names_are_known(name, quantity, averaged):
    assert (recognise(name), stem(name)[1]) == (quantity, averaged)


@given(st.text(max_size=20))
def test_any_heading_gives_a_valid_name(heading):
    assert identifier(heading).isidentifier()
    assert identifier(heading).isascii()


@pytest.mark.parametrize("degrees", [(-15, 15), (0, 30), (-180, 180)])
def test_a_volume_is_cut_at_z_0_and_scaled_to_the_geometry(tmp_path, as_injector, degrees):
    solution, report = as_injector(chamber.save(tmp_path / "a.vtu", degrees, around=12))
    assert report.window == pytest.approx((-40, 96.67, 0.25, 8), abs=1e-3)
    assert report.sector == pytest.approx(degrees[1] - degrees[0])
    np.testing.assert_allclose(solution.fields["T"], temperature(*solution.points.T), rtol=1e-5)
    assert math.isnan(at(solution, "T", -10, 2.25))  # in the post


def test_a_wedge_is_averaged_around_the_axis_with_its_vectors_turned(tmp_path, converted):
    path = chamber.save(
        tmp_path / "a.vtu",
        (40, 130),
        around=45,
        T=lambda x, r, a: temperature(x, r) + 100 * np.sin(4 * a) + 60 * np.sin(4 * a) ** 2,
        U=lambda x, r, a: np.c_[x, 3 * np.cos(a) - 9 * np.sin(a), 3 * np.sin(a) + 9 * np.cos(a)],
    )
    with pytest.raises(ExplorerError, match=r"z = 0 misses it.*--plane wedge"):
        converted(path)
    solution, _ = converted(path, plane="wedge")
    assert at(solution, "T", 0.05, 0.005) == pytest.approx(temperature(50, 5) + 30, abs=0.5)
    np.testing.assert_allclose(solution.fields["v"], 3, rtol=1e-3)


def test_another_axis_and_a_named_plane(tmp_path, converted):
    box = pv.ImageData(dimensions=(3, 4, 5))
    x, y, z = box.points.T
    box["T"], box["U"] = x + 10 * y + 100 * z, np.c_[x, y, z]
    box.save(tmp_path / "a.vti")
    solution, _ = converted(tmp_path / "a.vti", plane="x=0.5", axis="z")
    z, y = solution.points.T
    np.testing.assert_allclose(solution.fields["T"], 0.5 + 10 * y + 100 * z)
    np.testing.assert_allclose([solution.fields["u"], solution.fields["v"]], [z, y])


@pytest.mark.parametrize(("around", "plane"), [(4, ""), (5, ""), (4, "wedge")])
def test_a_volume_exported_as_text_gives_the_same_plane(tmp_path, as_injector, around, plane):
    volume = chamber.mesh(around=around)
    volume.points[chamber.cylindrical(volume)[1] < 0.3, 1:] = 0  # the tip, moved onto the axis
    values = temperature(*chamber.cylindrical(volume)[:2])
    path = write(tmp_path / "a.txt", "x y z temperature\n" + rows(volume.points, values))
    solution, _ = as_injector(path, plane=plane)
    assert at(solution, "T", 30, 6) == pytest.approx(temperature(30, 6), rel=1e-3)
    assert math.isnan(at(solution, "T", -10, 2.25))


MEAN = {"U": constant([90, 0, 0]), "UMean": lambda x, r, a: np.c_[100 + 20 * r, 0 * r, 0 * r]}


@pytest.mark.parametrize(
    ("arrays", "options"),
    [
        ({"UPrime2Mean": constant([9, 1, 1, 0, 0, 0])}, {}),
        ({"uu": constant(9)}, {}),
        ({"u2": lambda x, r, a: 9 + (100 + 20 * r) ** 2}, {}),
        ({"m2": lambda x, r, a: 9 + (100 + 20 * r) ** 2}, {"mapping": {"u_square": "m2"}}),
        ({"stress": constant(9e4)}, {"mapping": {"u_variance": "stress [cm2/s2]"}}),
        ({"k": constant(13.5)}, {"source": "RANS"}),
    ],
)
def test_u_rms_is_the_same_from_every_kind_of_moment(tmp_path, as_injector, arrays, options):
    path = chamber.save(tmp_path / "a.vtu", around=3, **MEAN, **arrays)  # z = 0 is between nodes
    solution, _ = as_injector(path, **options)
    np.testing.assert_allclose(solution.fields["u_rms"], 3, rtol=1e-5)
    assert solution.fields["u"].min() > 100  # the time average, and not the snapshot


def test_a_variance_is_never_taken_for_a_raw_moment_nor_subgrid_k_for_u_rms(tmp_path, as_injector):
    path = chamber.save(tmp_path / "a.vtu", **MEAN, m2=constant(9), k=constant(1))
    with pytest.raises(ExplorerError, match=r"no raw second moment.*u_variance=m2"):
        as_injector(path, mapping={"u_square": "m2"})
    assert [*as_injector(path, source="LES")[0].fields] == ["u"]


def test_momentum_is_divided_by_the_density(tmp_path, as_injector):
    path = chamber.save(tmp_path / "a.vtu", Momentum=constant([60, 1, 1]), Density=constant(4))
    np.testing.assert_allclose(as_injector(path)[0].fields["u"], 15)


def test_an_ambiguous_name_stops_until_it_is_mapped(tmp_path, as_injector):
    path = chamber.save(tmp_path / "a.vtu", Temp=constant(20), temperature=constant(400))
    with pytest.raises(ExplorerError, match=r'any of Temp, temperature.*--map "T=Temp"'):
        as_injector(path)
    solution, _ = as_injector(path, mapping={"T": "Temp [degC]"})
    np.testing.assert_allclose(solution.fields["T"], 293.15)


def test_units_are_converted_and_a_wrong_one_is_noticed(tmp_path, as_injector):
    arrays = {"Static Temperature (C)": constant(27), "O2": constant(23)}
    path = chamber.save(tmp_path / "a.vtu", **arrays)
    with pytest.raises(ExplorerError, match=r"Y_O2 runs from 23.*Y_O2=O2 \[UNIT\]"):
        as_injector(path)
    solution, _ = as_injector(path, mapping={"Y_O2": "O2 [%]"})
    assert [at(solution, n, 9, 1) for n in ("T", "Y_O2")] == pytest.approx([300.15, 0.23])


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        (DESIGN | {"d_c": 13}, {}, "covers only"),
        (DESIGN | {"d_c": 6.7}, {}, "wall is not at d_c = 6.7"),
        (DESIGN, {"length_unit": "mm"}, "covers only 0%"),
    ],
)
def test_a_mesh_of_another_design_or_scale_is_refused(
    tmp_path, as_injector, design, options, message
):
    with pytest.raises(ExplorerError, match=message):
        as_injector(chamber.save(tmp_path / "a.vtu"), design, **options)


def test_figures_of_merit_follow_from_the_fields_whatever_the_sector(tmp_path, as_injector):
    volume = chamber.mesh((-45, 45), around=18, along=96)
    x, r, _ = chamber.cylindrical(volume)
    one = np.ones(len(x))
    gas = {"TMean": 3000 * one, "p": 2e6 * one, "rho": 2e6 / (400 * 3000) * one, "Cp": 2400 * one}
    volume.point_data.update(gas | {"u": 200 * one, "Qdot": (130 - x) * (9 - r)})
    wall = volume.extract_surface(algorithm=None)
    wall = wall.extract_cells(chamber.cylindrical(wall.cell_centers())[1] > 7.9)
    wall.clear_data()
    wall.cell_data["wallHeatFlux"] = -1e5 * chamber.cylindrical(wall.cell_centers())[0]
    pv.MultiBlock({"fluid": volume, "wall": wall}).save(tmp_path / "a.vtm")

    solution, report = as_injector(tmp_path / "a.vtm", plane="wedge")
    total = 3000 + 200**2 / (2 * 2400)  # and γ = 2400 / (2400 − 400) = 1.2
    assert report.scalars == pytest.approx(
        {
            "c_star": math.sqrt(1.1**11 * 400 * total / 1.2),
            "q_wall": 1e5 * 96.67 / 2 * 0.09667 * 0.008 * math.pi / 6,
            "l_flame": 130,
        },
        rel=1e-3,
    )
    stations, flux = solution.profiles["q_flux"]
    np.testing.assert_allclose(flux[2:-2], stations[2:-2] / 10, rtol=1e-6)
    assert as_injector(tmp_path / "a.vtm", tabled=("c_star", "l_flame"))[1].scalars.keys() == {
        "q_wall"
    }


def _holed_grid(folder, inside, more=""):
    x, y = (v.ravel() for v in np.meshgrid(np.arange(12.0), np.arange(10.0)))
    hole = (abs(x - 5) < 2) & (abs(y - 4) < 2)
    columns = [x, y, np.where(hole, inside, 300 + x), *[~hole] * bool(more)]
    return write(folder / "a.csv", f"x,y,T{more}\n" + rows(*columns, separator=","))


@pytest.mark.parametrize(("inside", "more"), [(np.nan, ""), (0, ",vtkValidPointMask")])
def test_points_outside_the_fluid_are_masked_and_never_zero(tmp_path, converted, inside, more):
    solution, _ = converted(_holed_grid(tmp_path, inside, more))
    assert solution.fields["T"].min() == 300
    assert math.isnan(at(solution, "T", 5, 4))
    assert at(solution, "T", 9.5, 4) == pytest.approx(309.5)


@pytest.mark.parametrize("outside", [np.nan, 0])
def test_hardware_on_the_papers_grid_is_masked_by_the_geometry(tmp_path, as_injector, outside):
    x, r = np.meshgrid(*Grid.over((-40, 96.67, 0, 13.41)))
    solid = (r > 8) | ((x < 0) & (r > 3)) | ((x < -5) & (r > 2) & (r < 2.5))
    np.savez(tmp_path / "a.npz", x=x, y=r, T=np.where(solid, outside, temperature(x, r)))
    solution, _ = as_injector(tmp_path / "a.npz")
    np.testing.assert_allclose(solution.fields["T"], temperature(*solution.points.T), rtol=1e-5)


def test_short_names_outside_a_known_study_are_kept_and_not_interpreted(tmp_path, converted):
    path = write(tmp_path / "a.csv", "x,y,w,Cp,u2\n0,0,1,2,3\n1,0,1,2,3\n0,1,1,2,3\n")
    assert [(m.name, m.label) for m in converted(path)[1].matches] == [
        (n, n) for n in ("w", "Cp", "u2")
    ]


def test_nan_in_the_fluid_is_refused_with_its_place(tmp_path, converted, as_injector):
    path = _holed_grid(tmp_path, 1)
    write(path, path.read_text().replace("9.0,7.0,309.0", "9.0,7.0,nan"))
    with pytest.raises(ExplorerError, match=r"NaN.*first in T at \(9, 7\)"):
        converted(path)
    burnt = {"T": lambda x, r, a: np.where((abs(x - 50) < 9) & (r < 5), np.nan, 300)}
    with pytest.raises(ExplorerError, match=r"NaN.*in the fluid"):
        as_injector(chamber.save(tmp_path / "a.vtu", **burnt))


def _area(points):
    return clouds.area(points, clouds.fluid_triangles(points))


def test_a_clouds_triangles_follow_concave_walls_holes_and_boundary_layers():
    x, share = np.meshgrid(np.linspace(-1, 1, 80), 1 - np.geomspace(1e-4, 1, 30))
    nozzle = np.c_[x.ravel(), (share * (0.2 + x**2)).ravel()]
    assert _area(nozzle) == pytest.approx(0.4 + 2 / 3, rel=2e-3)
    radius, angle = np.meshgrid(np.geomspace(1, 5, 20), np.arange(60) * np.pi / 30)
    ring = np.c_[(radius * np.cos(angle)).ravel(), (radius * np.sin(angle)).ravel()]
    assert _area(ring) == pytest.approx(24 * np.pi, rel=5e-3)
    assert _area(np.random.default_rng(0).random((2000, 2))) == pytest.approx(1, abs=0.04)


@given(st.integers(0, 1000), st.floats(0, 0.6))
def test_a_grid_with_gaps_gets_delaunays_triangles(seed, missing):
    random = np.random.default_rng(seed)
    lines = (random.uniform(0.1, 1, count).cumsum() for count in (12, 9))
    points = np.column_stack([axis.ravel() for axis in np.meshgrid(*lines)])
    points = random.permutation(points[random.random(len(points)) >= missing])
    triangles = clouds.delaunay(points)
    assert len(np.unique(triangles)) == len(points)
    assert clouds.area(points, triangles) == pytest.approx(ConvexHull(points).volume)
    # No point lies inside a triangle's circle.
    first, sides = points[triangles[:, 0]], points[triangles[:, 1:]] - points[triangles[:, :1]]
    to_centre = np.linalg.solve(2 * sides, (sides**2).sum(axis=2, keepdims=True))[..., 0]
    nearest, _ = KDTree(points).query(first + to_centre)
    np.testing.assert_allclose(nearest, np.hypot(*to_centre.T))
