"""Input past a limit is refused by name, and before the slow part of reading it."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pydantic import ValidationError

from explorer.errors import ExplorerError
from explorer.figures.experiments import joint_plots
from explorer.readers import clouds
from explorer.readers.case_table import column_names
from explorer.readers.conversion import convert
from explorer.readers.formats import read_results
from explorer.readers.intake import import_study
from explorer.readers.isolation import Request
from explorer.readers.options import Options
from explorer.study import archive, limits
from explorer.study.case import Case
from tests import duct
from tests.readers import writers
from tests.readers.writers import write


def cases(folder, rows=2, inputs=1, scalars=1, first=0, **options):
    names = [f"a{n}" for n in range(inputs)]
    values = np.arange(first, first + rows)[:, None] + np.arange(inputs + scalars) / 8
    columns = [*names, *(f"y{n}" for n in range(scalars))]
    table = pd.DataFrame(values, columns=columns).assign(split="train")
    table.to_csv(folder / "cases.csv", index=False)
    return import_study(folder / "cases.csv", name="mine", inputs=names, **options).study


def test_a_study_at_the_limits_imports_is_drawn_and_takes_no_more(tmp_path):
    study = cases(tmp_path, rows=2000, inputs=20)
    assert (len(study.cases), len(study.description.inputs)) == (2000, 20)
    figure = joint_plots(study)
    assert [trace["y"].sum() for trace in figure["data"]] == [2000] * 20
    assert all(0 <= a < b <= 1 for a, b in (figure["layout"][f"{x}axis20"]["domain"] for x in "xy"))
    with pytest.raises(ExplorerError, match="2,001 cases, with the study's own, pass the limit"):
        cases(tmp_path, rows=1, inputs=20, first=2000, append=True)
    with pytest.raises(ExplorerError, match="2,001 cases pass the limit"):
        study.add_case(Case("more", "train", study.description.reference, {"y0": 1}))


@pytest.mark.parametrize(
    ("size", "message"),
    [
        ({"inputs": 21}, "21 inputs pass the limit of 20"),
        ({"rows": 2001}, "2,001 rows pass the limit of 2,000"),
        ({"scalars": 1500}, "201 scalars pass the limit of 200"),
        ({"scalars": 1999}, "2,001 columns pass the limit of 2,000"),
    ],
)
def test_a_table_past_a_limit_is_refused(tmp_path, size, message):
    with pytest.raises(ExplorerError, match=message):
        cases(tmp_path, **size)


def test_a_table_far_too_long_is_not_parsed(tmp_path, monkeypatch):
    monkeypatch.delattr(pd, "read_csv")
    with pytest.raises(ExplorerError, match="1,000,000 rows pass the limit of 2,000"):
        column_names(write(tmp_path / "cases.csv", "a,y\n" + "1,2\n" * 10**6))


def test_a_spreadsheets_empty_rows_do_not_count(tmp_path):
    path = write(tmp_path / "cases.csv", "a;y\r\n1;2\r\n3;4\r\n" + ";\r\n" * 10**6)
    assert len(import_study(path, name="mine", inputs=["a"]).study.cases) == 2


def test_a_workbook_is_not_filled_up_to_a_stray_cell(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["B1"], book.active["XFD1000000"] = "a", "y", 1
    book.save(tmp_path / "cases.xlsx")
    with pytest.raises(ExplorerError, match="16,384,000,000 cells pass the limit"):
        column_names(tmp_path / "cases.xlsx")


@pytest.mark.parametrize(
    ("read", "name", "size", "stated"),
    [
        (column_names, "cases.csv", 200 * 2**20, "200 MB"),
        (read_results, "plane.csv", 2**30, "1 GB"),
        (read_results, "volume.vtu", 16 * 2**30, "16 GB"),
    ],
)
def test_a_file_too_large_is_refused_by_its_size(tmp_path, read, name, size, stated):
    with (tmp_path / name).open("wb") as file:
        file.write(b"x,y\n" * 2**14)
        file.truncate(size + 1)  # a hole, which takes no room
    with pytest.raises(ExplorerError, match=f"{name}: it is larger than the limit of {stated}"):
        read(tmp_path / name)


def test_a_plane_of_too_many_points_is_not_triangulated(tmp_path, monkeypatch):
    monkeypatch.delattr(clouds, "delaunay")
    points = np.indices((2001, 1000), np.int16).reshape(2, -1).T
    np.savez(tmp_path / "a.npz", points=points, T=np.ones(len(points), np.int8))
    with pytest.raises(ExplorerError, match=r"2,001,000 points .* limit of 2,000,000"):
        convert(Request(tmp_path / "a.npz", tmp_path / "b.npz", {}, Options()))


def test_a_file_that_announces_too_many_points_is_refused(tmp_path):
    path = write(tmp_path / "a.dat", 'VARIABLES="x","y"\nZONE I=10000, J=5001\n0 0\n')
    with pytest.raises(ExplorerError, match="50,010,000 points pass the limit of 50,000,000"):
        read_results(path)


def test_a_file_of_too_many_fields_asks_for_a_choice(tmp_path):
    fields = {f"f{n}": np.arange(len(writers.POINTS)) for n in range(25)}
    np.savez(tmp_path / "a.npz", points=writers.POINTS, **fields)
    with pytest.raises(ExplorerError, match=r"25 fields pass the limit of 24\. Choose with"):
        convert(Request(tmp_path / "a.npz", tmp_path / "b.npz", {}, Options()))


@pytest.mark.parametrize(("group", "most"), [("scalars", 200), ("profiles", 24), ("fields", 24)])
def test_a_description_is_held_to_the_same_limits(group, most):
    with pytest.raises(ValidationError, match=f"{most + 1} {group} pass the limit of {most}"):
        duct.description(**{group: {f"q{n}": duct.quantity("q") for n in range(most + 1)}})


def test_an_exported_study_is_held_to_the_same_limits(exported):
    pin = {"name": "A", "design": {"gap": 1, "height": 4}}
    write(exported / "pins.json", json.dumps({"format": 1, "pins": dict.fromkeys(range(51), pin)}))
    with pytest.raises(ExplorerError, match="51 pins pass the limit of 50"):
        import_study(exported)
    (exported / "pins.json").unlink()
    write(exported / "cases.csv", "case\n" + "unchecked\n" * 2001)
    with pytest.raises(ExplorerError, match="2,001 cases pass the limit of 2,000"):
        import_study(exported)


@pytest.mark.parametrize(
    ("members", "size", "packed", "message"),
    [
        (50_001, 1, 1, "50,001 files pass the limit of 50,000"),
        (33, 2**30, 2**30, "larger than the limit of 32 GB"),
        (1, 2**30, 2**20, r"unpacks to 1\.0 GB, and the limit is 200 times"),
    ],
)
def test_a_zip_past_a_limit_is_refused_by_its_index(members, size, packed, message):
    member = zipfile.ZipInfo("big")
    member.file_size, member.compress_size = size, packed
    index = zipfile.ZipFile(io.BytesIO(bytes.fromhex("504b0506") + bytes(18)))  # an empty zip
    index.filelist = [member] * members
    with pytest.raises(ExplorerError, match=message):
        archive.check_unpacked_size(index)


def test_the_docs_state_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "import.md").read_text(encoding="utf-8")
    figures = re.findall(r"(\d[\d,]*)(?: (million|MB|GB|minutes))?", page.partition("## Limits")[2])
    sizes = {"": 1, "million": 10**6, "MB": 2**20, "GB": 2**30, "minutes": 60}
    stated = {int(number.replace(",", "")) * sizes[word] for number, word in figures}
    held = {name: value for name, value in vars(limits).items() if name.startswith("MOST_")}
    assert [name for name, value in held.items() if value not in stated] == []
