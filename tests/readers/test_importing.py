import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pyvista as pv
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import qmc
from typer.testing import CliRunner

from explorer import api
from explorer.cli import app
from explorer.errors import ExplorerError
from explorer.readers.intake import import_study
from explorer.readers.splits import hold_out
from tests import duct
from tests.readers import chamber, writers
from tests.readers.writers import rows, write

FINE_MESH = Path(__file__).parents[1] / "fixtures" / "fine-mesh-rans" / "cases.csv"


def table(folder, text, **options):
    options = {"name": "mine", "inputs": ["a", "b"]} | options
    return import_study(write(folder / "cases.csv", text), **options)


def plates(folder, sizes, first=1, length=None):
    """One text file a case, with T = a (1 + x) on a plate of length a."""
    lines = ["a [m],gain,file"]
    for a, size in enumerate(sizes, first):
        x, y = (v.ravel() for v in np.meshgrid(np.linspace(0, length or a, size), [0, 0.5, 1]))
        write(folder / "runs" / f"{a}.csv", "x,y,T\n" + rows(x, y, a * (1 + x), separator=","))
        lines.append(f"{a},{a * a},runs\\{a}.csv")
    return write(folder / "cases.csv", "\n".join(lines))


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(
    "text",
    [
        "a,b,Δp [bar]\n1.5,2,3\n4,5,6.25\n7,8,\n",
        "\ufeffLES campaign;;\r\n\r\nA;B;Δp (bar)\r\n1,5;2;3\r\n;;\r\n4;5;6,25\r\n7;8;n/a\r\n",
        "n,Δp,b,a,remark\n,bar,,,\n1,3,2,1.5,fine\n2,6.25,5,4,\n3,diverged,8,7,see log 2\n",
        "a,b,Δp [bar],date,note\n1.5,2,3,05.01.2024,\n4,5,6.25,06.01.2024,\n7,8,,,crashed\n",
        "a\tb\tΔp [bar]\tStatus\n1.5\t2\t3\tok\n4\t5\t6.25\t\n7\t8\t99\tFailed\n",
    ],
)
def test_case_tables_as_people_save_them_import_alike(tmp_path, text):
    study, _ = table(tmp_path, text)
    assert [(c.design, c.scalars, c.status) for c in study.cases.values()] == [
        ({"a": 1.5, "b": 2}, {"delta_p": 3}, "ok"),
        ({"a": 4, "b": 5}, {"delta_p": 6.25}, "ok"),
        ({"a": 7, "b": 8}, {}, "crashed"),
    ]
    description = study.description
    assert (description.inputs["a"].range, description.source) == ((1.5, 7), "unstated")
    assert (description.scalars["delta_p"].label, description.scalars["delta_p"].unit) == (
        "Δp",
        "bar",
    )


def test_like_converts_a_workbook_and_borrows_nothing_about_the_other_solver(tmp_path):
    columns = {"Recess length [m]": [0, 0.015], "d_c": [7, 13], "O/F": [2.6, 2.9]}
    columns |= {"c* (km/s)": [1.5, 1.6], "Q_wall [kW]": [24, 36]}
    pd.DataFrame(columns).to_excel(tmp_path / "a.xlsx", startrow=2, index=False)
    study, _ = import_study(tmp_path / "a.xlsx", name="les", like="injector", sector=360)
    case, description = study.case("case-001"), study.description
    assert case.design == {"l_r": 15, "d_c": 13, "of": 2.9}
    assert case.scalars == pytest.approx({"c_star": 1600, "q_wall": 3000})
    assert description.inputs["d_c"].range == (6.7, 13.41)
    assert (description.source, description.solver, description.setup) == ("unstated", "", "")
    assert not description.scalars["c_star"].caveat
    assert not any(point.fitted for point in description.published.points.values())


def test_a_wall_heat_that_looks_like_a_whole_chambers_asks_for_its_sector(tmp_path):
    chamber.save(tmp_path / "a.vtu", (-180, 180), around=12)
    text = "l_r,d_c,of,q_wall,file\n5,8,2.7,36000,a.vtu\n"
    with pytest.raises(ExplorerError, match="--sector 360"):
        table(tmp_path, text, inputs=[], like="injector")


def test_one_report_lists_every_fault_and_nothing_is_left_behind(tmp_path, workspace):
    path = plates(tmp_path, [5] * 8, length=1)
    lines = path.read_text().replace("2,4,", "2,four,").replace("3,9,", "3,,").splitlines()
    write(path, "\n".join([*lines, ",1,runs/1.csv"]))
    (tmp_path / "runs" / "4.csv").unlink()
    write(tmp_path / "runs" / "5.csv", "")
    write(six := tmp_path / "runs" / "6.csv", six.read_text().replace("T", "rho"))
    write(seven := tmp_path / "runs" / "7.csv", "".join(seven.read_text().splitlines(True)[:-3]))
    with pytest.raises(ExplorerError) as refusal:
        import_study(path, name="mine", inputs=["a"])
    for fault in (
        "There are 7 problems",
        "gain on line 3 is 'four'",
        "Line 4 has no gain",
        "4.csv (line 5): there is no such file",
        "5.csv (line 6): it is empty",
        "6.csv (line 7): it has rho where others have T",
        "7.csv (line 8): it has only the first points",
        "a on line 10 is ''",
    ):
        assert fault in str(refusal.value)
    assert [path for path in workspace.root.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,c,y\n1,2,3\n", {}, "no column b"),
        ("a,b,y\n1,2,3\n2,2,4\n", {}, "b is 2 in every row"),
        ("a,b\n1,2\n2,3\n", {}, "No row has results"),
        ("a,b,y,split\n1,2,3,train\n1,2,4,Test\n", {}, r"line 2 \(train\) and line 3 \(test\)"),
        ("a,b,y,split\n1,2,3,dev\n", {}, "split on line 2 is 'dev'"),
        ("a,b,y,y_std\n1,2,3,1\n2,3,4,1\n", {}, "y_std is taken"),
        ("a,b,y\n1,2,3\n", {"name": "../up"}, "cannot name a study"),
        ("a,b,y\n1,2,3\n", {"name": "injector", "replace": True}, "never replaced"),
        ("a,b,y\n1,2,3\n", {"source": "guess"}, "source = 'guess': it should be"),
        ("a,b,y\n" + "1,2,3\n" * 2001, {}, "2,001 rows pass the limit"),
        (
            "l_r,d_c,of,c_star\n0.005,0.008,2.7,1500\n",
            {"inputs": [], "like": "injector"},
            r"d_c = 0.008 is outside the range, 6.7 to 13.41 mm. If it has another unit",
        ),
        (
            "l_r,d_c,of,l_flame\n0.005,8,2.7,0.15\n",
            {"inputs": [], "like": "injector"},
            r"(?s)l_r reaches 0.005.*l_flame reaches 0.15.*--map",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_doubtful_import_is_refused_with_the_cause(tmp_path, text, options, message):
    with pytest.raises(ExplorerError, match=message):
        table(tmp_path, text, **options)


@given(st.integers(1, 12), st.integers(1, 70), st.integers(1, 3))
def test_a_test_set_keeps_repeats_together_and_leaves_the_span_to_training(inputs, size, repeats):
    designs = np.tile(qmc.LatinHypercube(inputs, seed=size).random(size), (repeats, 1))
    held = hold_out(designs)
    assert (held.reshape(repeats, size) == held[:size]).all()
    assert (np.ptp(designs[~held], axis=0) == np.ptp(designs, axis=0)).all()
    assert not held.any() or (2 <= held[:size].sum() <= min(size / 5, size - inputs - 2))


def test_the_test_set_fills_the_space():
    designs = qmc.LatinHypercube(2, seed=1).random(100)
    quadrants = (designs[hold_out(designs)] > 0.5) @ [1, 2]
    assert np.bincount(quadrants).tolist() == pytest.approx([5] * 4, abs=1)


def test_a_study_is_replaced_only_when_asked_and_is_then_kept_aside(tmp_path, workspace):
    table(tmp_path, "a,b,y\n1,2,3\n2,3,4\n")
    with pytest.raises(ExplorerError, match=r"already exists.*--replace"):
        table(tmp_path, "a,b,z\n1,2,5\n2,3,6\n")
    study, _ = table(tmp_path, "a,b,z\n1,2,5\n2,3,6\n", replace=True)
    assert [*study.description.scalars] == ["z"]
    (kept,) = workspace.root.glob("replaced/mine-*/cases.csv")
    assert pd.read_csv(kept).y.tolist() == [3, 4]


def test_one_command_goes_from_a_folder_to_a_model_that_predicts(tmp_path):
    plates(tmp_path, [6] * 6)
    printed = run("import", tmp_path, "--name", "plate", "--inputs", "a", "--train")
    assert "6 cases: 6 train" in printed
    model = api.load_model("plate")
    assert model.description.meshes.alignment == "nodes"
    assert model.description.meshes.window == (0, 6, 0, 1)
    found = api.predict(model, {"a": 3.5}, {"x": [2, 5], "y": [0.5, 0.5]})
    np.testing.assert_allclose(found["T"], [10.5, np.nan], rtol=0.03)


def test_a_mesh_that_deforms_is_still_aligned_node_to_node(tmp_path):
    for n, shear in enumerate((-0.5, 0.5)):
        mesh = writers.grid()
        mesh.points = writers.POINTS @ [[1, 0, 0], [shear, 1, 0], [0, 0, 1]]
        mesh.save(tmp_path / f"{n}.vtu")
    study, _ = table(tmp_path, "a,file\n-0.5,0.vtu\n0.5,1.vtu\n", inputs=["a"], workers=2)
    assert study.description.meshes.alignment == "nodes"


def test_appended_cases_widen_the_study_once_and_never_twice(tmp_path, workspace):
    import_study(plates(tmp_path, [5] * 3), name="plate", inputs=["a"], source="DNS")
    more = plates(tmp_path / "more", [7, 7], first=4)
    with pytest.raises(ExplorerError, match="sources are never mixed"):
        import_study(more, name="plate", append=True, source="LES")
    study, _ = import_study(more, name="plate", append=True)
    assert [*study.cases] == ["1", "2", "3", "4", "5"]
    assert study.description.inputs["a"].range == (1, 5)
    assert (study.description.meshes.alignment, study.description.extent) == ("box", (0, 5, 0, 1))
    with pytest.raises(ExplorerError, match="Line 2 is already in the study, as 4"):
        import_study(more, name="plate", append=True)


def test_cases_appended_to_a_simulated_study_wait_to_be_kept():
    study, _ = import_study(FINE_MESH, name="injector", append=True)
    assert study.case("wide").reason.startswith("its solver settings differ")
    assert study.case("wide").solution().profiles["q_flux"][1].max() == pytest.approx(8.7, abs=0.02)


def test_attached_cases_are_checks_that_never_enter_training(workspace):
    before = workspace.study("injector").revision
    import_study(FINE_MESH, name="fine", attach="injector", source="RANS", solver="fine mesh")
    injector = workspace.study("injector")
    fine = injector.attached["fine"]
    assert [case.name for case in fine.usable("check")] == ["wide", "deep"]
    assert fine.description.geometry == injector.description.geometry
    assert api.load_model("injector").card.is_current(injector)
    assert injector.revision != before
    assert "fine" not in workspace.studies()


def test_an_exported_study_opens_elsewhere_with_its_models_and_decisions(tmp_path, ducted):
    ducted.study("duct").decide("test-0", "exclude")
    run("export", "duct", "--out", tmp_path / "duct.zip")
    run("import", tmp_path / "duct.zip", "--workspace", theirs := tmp_path / "theirs")
    ours, opened = ducted.study("duct"), api.open_study("duct", workspace=theirs)
    assert [(c.digest, c.status) for c in opened.cases.values()] == [
        (c.digest, c.status) for c in ours.cases.values()
    ]
    design = {"gap": 1, "height": 4}
    models = api.load_model("duct"), api.load_model("duct", workspace=theirs)
    pd.testing.assert_frame_equal(*(api.predict(model, design) for model in models))

    with zipfile.ZipFile(tmp_path / "duct.zip") as whole:
        whole.extractall(tmp_path / "damaged")
    writers.cut_short(tmp_path / "damaged" / "cases" / "train-3.npz")
    with pytest.raises(ExplorerError, match=r"train-3\.npz"):
        import_study(writers.zipped(tmp_path / "damaged"), name="damaged")


def test_predicted_fields_open_in_vtk_with_only_the_fluid(tmp_path, ducted):
    run("export", "duct", "--out", tmp_path / "a.vtu", "--set", "gap=1", "--set", "height=4")
    mesh = pv.read(tmp_path / "a.vtu")
    assert mesh.area == pytest.approx(16 * 1 + 11 * 1 + 10 * 2)
    np.testing.assert_allclose(
        mesh["heat"], duct.fields(*mesh.points.T[:2], 1, 4)["heat"], rtol=0.01
    )
    assert [*mesh.field_data["design"]] == ["gap = 1", "height = 4"]
