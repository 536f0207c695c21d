"""Zips and exported studies come from anyone: they name no other file, and run no code."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

from explorer.errors import ExplorerError
from explorer.readers.formats import read_results
from explorer.readers.intake import import_study
from explorer.study import archive, units
from tests.readers import writers
from tests.readers.writers import write


@pytest.mark.parametrize("file", ["../../../../secret.csv", "{tmp}/secret.csv", "C:\\secret.csv"])
def test_the_file_column_of_a_zip_stays_inside_it(tmp_path, file):
    write(tmp_path / "secret.csv", "x,y,T\n0,0,1\n1,0,1\n0,1,1\n")
    write(tmp_path / "in" / "cases.csv", f"a,file\n1,{file.format(tmp=tmp_path)}\n")
    with pytest.raises(ExplorerError, match=r"Line 2: .* points outside the upload"):
        import_study(writers.zipped(tmp_path / "in"), name="mine", inputs=["a"])


@pytest.mark.parametrize(
    ("name", "mode"),
    [("../out.csv", 0), ("/out.csv", 0), ("a\\..\\..\\out", 0), ("./C:out", 0), ("link", 0o120777)],
)
def test_a_zip_whose_member_points_outside_is_not_unpacked_at_all(tmp_path, name, mode):
    member = zipfile.ZipInfo(name)
    member.external_attr = mode << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        file.writestr("cases.csv", "a,y\n1,2\n")
        file.writestr(member, "..")
    (folder := tmp_path / "unpacked").mkdir()
    with pytest.raises(ExplorerError, match="is a link, or points outside"):
        archive.unpack(tmp_path / "a.zip", folder)
    assert [*folder.iterdir()] == []


def test_a_refusal_does_not_show_where_a_zip_was_unpacked(tmp_path):
    write(tmp_path / "in" / "runs" / "cases.csv", "b,y\n1,2\n")
    with pytest.raises(ExplorerError, match=r"^Cannot read runs.cases\.csv: it has no column a"):
        import_study(writers.zipped(tmp_path / "in"), name="mine", inputs=["a"])


def test_a_workbook_cannot_quote_another_file(tmp_path):
    secret = write(tmp_path / "secret", "31415")
    sheet = "xl/worksheets/sheet1.xml"
    entity = f'<!DOCTYPE worksheet [<!ENTITY e SYSTEM "{secret.as_uri()}">]><worksheet'
    pd.DataFrame({"a": [1, 2], "y": [3, 777]}).to_excel(tmp_path / "plain.xlsx", index=False)
    with (
        zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
        zipfile.ZipFile(tmp_path / "cases.xlsx", "w") as changed,
    ):
        parts = {name: plain.read(name).decode() for name in plain.namelist()}
        parts[sheet] = parts[sheet].replace("<worksheet", entity).replace(">777<", ">&e;<")
        for name, part in parts.items():
            changed.writestr(name, part)
    with pytest.raises(ExplorerError, match="undefined entity"):
        import_study(tmp_path / "cases.xlsx", name="mine", inputs=["a"])


def replacing(name, old, new):
    return lambda folder: write(folder / name, (folder / name).read_text().replace(old, new, 1))


def arrays(**changes):
    def change(folder):
        with np.load(path := folder / "cases" / "train-0.npz") as stored:
            content = {**stored} | changes
        np.savez(path, **content)

    return change


def attached(folder):
    write(folder / "attached/<b>/study.toml", (folder / "study.toml").read_text())


def pinned(folder):
    pin = {"name": "Far", "design": {"gap": 99, "height": 4}}
    write(folder / "pins.json", json.dumps({"format": 1, "pins": {"1": pin}}))


FORGERIES = {
    "cannot name a study": replacing("archive.json", "duct", "../../duct"),
    "cannot name a case": replacing("cases.csv", "train-0", "../../../train-0"),
    "cannot name a model": lambda folder: write(folder / "models/<b>/model.json", "{}"),
    "'<b>' cannot name": attached,
    "should match pattern": replacing("study.toml", "[fields.mix]", '[fields."../mix"]'),
    "Unknown input 'exit": replacing("study.toml", '"-gap"', '"exit(1)"'),
    "gap = 99.0 is outside": pinned,
    "train-0 are damaged": arrays(**{"field.mix": np.array(["a"] * 1296)}),
    "maximum recursion depth": lambda folder: write(folder / "archive.json", "[" * 10**5),
}


@pytest.mark.parametrize("message", FORGERIES)
def test_a_forged_study_is_refused_and_leaves_nothing(exported, workspace, message):
    FORGERIES[message](exported)
    with pytest.raises(ExplorerError, match=message):
        import_study(exported)
    assert [path for path in workspace.root.rglob("*") if path.is_file()] == []


def test_only_data_is_taken_from_an_exported_study(exported, workspace):
    for name in ("sitecustomize.py", "cases/Allrun", "models/more/weights.pt", "cache.db"):
        write(exported / name, "print(1)")
    import_study(exported)
    found = {path.suffix for path in workspace.root.rglob("[!.]*") if path.is_file()}
    assert found == {".toml", ".csv", ".npz", ".json", ".safetensors"}


def test_the_trap_springs_if_it_is_unpickled(trap):
    pickle.loads(pickle.dumps(trap))
    assert trap.has_sprung


@pytest.mark.parametrize("is_whole_file", [True, False])
def test_a_stored_case_is_never_unpickled(exported, trap, is_whole_file):
    if is_whole_file:
        (exported / "cases" / "train-0.npz").write_bytes(pickle.dumps(trap))
    else:
        arrays(points=np.array([trap]))(exported)
    with pytest.raises(ExplorerError, match=r"train-0\.npz.*(pickle|not a zip)"):
        import_study(exported)
    assert not trap.has_sprung


@pytest.mark.parametrize("name", ["a.npz", "a.pkl", "a.pickle", "a.npy", "a.pt", "a.pvd"])
def test_a_field_file_is_never_unpickled(tmp_path, trap, name):
    for ending in ("pkl", "pickle", "npy", "pt"):
        (tmp_path / f"a.{ending}").write_bytes(pickle.dumps(trap))
    np.savez(tmp_path / "a.npz", points=np.array([trap]))
    step = '<Collection><DataSet timestep="1" part="0" file="a.pkl"/></Collection>'
    write(tmp_path / "a.pvd", f'<VTKFile type="Collection">{step}</VTKFile>')
    with pytest.raises(ExplorerError, match=f"Cannot read .*{name}"):
        read_results(tmp_path / name)
    assert not trap.has_sprung


@pytest.mark.parametrize(
    "unit", ["9**9**9**9", "m^9^9^9", "m²²²²²²²²", "(m^9)^9", "m squared cubed", "1e99*m", "exit()"]
)
def test_a_unit_is_never_evaluated_as_arithmetic(unit):
    with pytest.raises(ExplorerError, match="cannot be converted"):
        units.convert(np.ones(1), f"{unit}/({unit})*m", "mm")


@pytest.mark.parametrize(
    ("unit", "wanted", "factor"),
    [
        ("W m^-2", "kW/m²", 1e-3),
        ("kg m-3", "g/cm3", 1e-3),
        ("J/(kg K)", "kJ/kg/K", 1e-3),
        ("m**2/s**2", "J/kg", 1),
        ("1/s", "min⁻¹", 60),
        ("N·m", "J", 1),
        ("µm", "mm", 1e-3),
        ("%", "", 0.01),
    ],
)
def test_units_as_solvers_write_them_still_convert(unit, wanted, factor):
    assert units.convert(np.ones(1), unit, wanted) == pytest.approx(factor)
