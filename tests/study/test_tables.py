import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.errors import ExplorerError
from explorer.study.tables import read_columns, to_csv

UNITS = {"x": "mm", "y": "mm"}


def read(folder, content):
    (folder / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_columns(folder / "table.csv", UNITS).to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-3,4\n",
        "\ufeffX;Y\r\n1,5;2\r\n-3;4\r\n;\r\n",
        "Probe points, rig 2\n\nname,y (mm),x [mm]\na,2,1.5\n\nb,4,-3",
        "x\ty\n1,5\t2\n−3\t4\n",
        "# x [mm]  y [mm]  z [mm]\n1.5 2 9\n-3 4 9\n",
        "  x   y\n 1.5  2\n-3.0  4\n",
        '"x", "y",\n"1.5", 2e0,\n-3, +4,\n',
        "x [m],y (cm)\n0.0015,0.2\n-3e-3,0.4\n",
        "x,y\n[m],mm\n0.0015,2\n# a comment\n-3e-3,4\nExported on Monday\n",
        "Values of x and y\nsep=;\nx;y\r1,500;2\r-3;4\r",
        "x,y\n-,-\n0.15 cm,2\n-0.3 cm,4\nTotal,6\n",
        "x y\n1.5D+00 2\n-3 0.4d1\n",
    ],
)
def test_tables_as_people_save_them_read_alike(tmp_path, text):
    assert read(tmp_path, text) == [[1.5, 2], [-3, 4]]


@pytest.mark.parametrize(
    "text",
    ['x,y\n"1,234.5",1\n"2,000",2\n', "x;y\n1.234,5;1\n2.000;2\n", "x;y\n1 234,5;1\n2 000;2"],
)
def test_thousands_marks_are_read_where_the_column_shows_what_they_are(tmp_path, text):
    assert read(tmp_path, text) == [[1234.5, 1], [2000, 2]]


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    with pd.ExcelWriter(tmp_path / "points.xlsx") as book:
        pd.DataFrame([["Read me"]]).to_excel(book, sheet_name="Notes")
        points = pd.DataFrame({"X [cm]": [0.15, -0.3], "y": [2, 4]})
        points.to_excel(book, sheet_name="Points", startrow=3, startcol=1, index=False)
    assert read_columns(tmp_path / "points.xlsx", UNITS).to_numpy().tolist() == [[1.5, 2], [-3, 4]]


@given(
    st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ".")]),
)
def test_any_numbers_come_back_exactly(tmp_path_factory, rows, marks):
    lines = [marks[0].join(repr(value).replace(".", marks[1]) for value in row) for row in rows]
    text = "\n".join([f"x{marks[0]}y", *lines])
    assert read(tmp_path_factory.mktemp("table"), text) == [list(row) for row in rows]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,z\n1,2\n", "no column y"),
        ("", "it is empty"),
        ("x,y\n", "no rows"),
        ("x,y,X\n1,2,3\n", "more than one column x"),
        ("x [kg],y\n1,2\n", "kg cannot be converted to mm"),
        ("x [9^9^9^9],y\n1,2\n", "cannot be converted"),
        ("x,y\n1,2\n3,\n", "y on line 3 is ''"),
        ("x,y\n1,nan\n", "y on line 2 is 'nan'"),
        ("probe name x y z\na 1 2 3\n", "line 2 has fewer values"),
        ("x,y\n1,5,2,5\n", "line 2 has more values"),
        ('x,y\n"1,234",2\n', "line 2 is '1,234', which is ambiguous"),
        ("x;y\n1.234;2\n1,5;2\n", "line 2 is '1.234', which is ambiguous"),
        ("x;y\n1.234;2,5\n", "line 2 is '1.234', which is ambiguous"),
        (b"x,y\n\xff\n", "not UTF-8 text. Save it as"),
        ("x,y\n1,2\n".encode("utf-16"), "not UTF-8 text"),
        pytest.param("x," + "(" * 10**5 + "\n1,2\n", "no column y", id="brackets"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ExplorerError, match=message):
        read(tmp_path, content)


def test_text_never_becomes_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=name": ["=1+1", "@sum", "plain"], "value": [-1.5, 2.0, 3.0]})
    assert to_csv(table) == "'=name,value\n'=1+1,-1.5\n'@sum,2.0\nplain,3.0\n"


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_long_table_of_numbers_is_written_exactly(kind):
    values = np.random.default_rng(0).normal(size=(10_003, 3)) * [1e-30, 1, 1e30]
    values[::7, 1] = np.nan
    table = pd.DataFrame(values.astype(kind), columns=["a", "b [m, s]", "c"])
    found = pd.read_csv(io.StringIO(to_csv(table)), dtype=object).astype(float)
    pd.testing.assert_frame_equal(found.astype(kind), table, check_exact=True)
