"""Names and notes stay text in what is saved. tests/browser/test_text.py has the pages."""

import csv
import io

import pandas as pd
import pytest
import pyvista as pv
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from explorer.cli import app
from explorer.figures.export import plain, table
from explorer.readers.intake import import_study
from explorer.study.tables import to_csv
from explorer.web.pages import PAGES
from explorer.web.view import Library, View
from tests.safety.marked import MARKUP, mark

VIEWS = [
    ("explore", "use=corrected"),
    ("compare", ""),
    ("validate", "case=fine/check"),
    ("optimise", "goal.swing=least&under.gain=30"),
    ("optimise", "task=sensitivity"),
    ("optimise", "task=tolerances"),
    ("data", ""),
]


@pytest.fixture
def marked(ducted):
    mark(ducted)
    return ducted


def texts(part):
    """All but a trace's `meta`, which holds the headings of its CSV and is never drawn."""
    if isinstance(part, dict):
        part = [value for key, value in part.items() if (key, type(value)) != ("meta", list)]
    if isinstance(part, list):
        return [text for value in part for text in texts(value)]
    return [part] * isinstance(part, str)


def formulas(content, separator=","):
    """The cells that a spreadsheet would evaluate."""
    rows = csv.reader(io.StringIO(content, newline=""), delimiter=separator)
    return [c for row in rows for c in row if c.lstrip().startswith(tuple("=+-@"))]


def test_no_chart_or_its_table_holds_live_markup(marked):
    library, seen = Library(marked), 0
    for page, query in VIEWS:
        for name, draw in PAGES[page].scene(View(library, f"study=duct&{query}")).charts.items():
            figure = draw()
            drawn = " ".join(texts(plain(figure)))
            assert "&lt;img" in drawn, name
            assert [m for m in ("<a ", "<img", "&amp;%", "%{x}{{", "$M$") if m in drawn] == [], name
            saved = to_csv(table(figure).groupby("series").head(1))
            assert [cell for cell in formulas(saved) if "M" in cell] == [], name
            seen += 1
    assert seen > 25


def test_downloads_are_named_by_the_study_alone(marked, client):
    for path, name in {
        "export/study.zip": "duct.zip",
        "export/next-runs.csv": "duct-unstated-next-runs.csv",
        "chart/data/joint-plots.csv": "duct-unstated-joint-plots.csv",
    }.items():
        headers = client.get(f"/{path}?study=duct").headers
        assert headers["Content-Disposition"] == f"attachment; filename={name}"
    assert client.get("/chart/data/joint-plots.json?study=duct").json["filename"] == name[:-4]


def test_a_refusal_that_quotes_the_request_is_plain_text(client):
    response = client.get("/frame", query_string={"study": MARKUP + "\r\nSet-Cookie: a=b"})
    assert (response.mimetype, "<img" in response.text) == ("text/plain", True)
    assert "Set-Cookie" not in response.headers


def test_a_vtk_file_and_the_terminal_get_the_words_as_they_are(marked, client, tmp_path):
    (tmp_path / "a.vtu").write_bytes(client.get("/export/fields.vtu?study=duct").data)
    assert pv.read(tmp_path / "a.vtu").field_data["units"][1] == f"heat [{MARKUP}]"
    arguments = ["predict", "duct", "--set", "gap=1", "--set", "height=4"]
    assert MARKUP in CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_names_in_a_table_become_plain_names_of_files_and_columns(tmp_path):
    cases = pd.DataFrame({"case": ["../../<b>", "=cmd|x"], "a": [1, 2], "=y/../<i>": [3, 4]})
    cases.to_csv(tmp_path / "cases.csv", index=False)
    study, _ = import_study(tmp_path / "cases.csv", name="mine", inputs=["a"])
    assert [*study.cases] == ["b_", "cmd_x"]
    assert {n: s.label for n, s in study.description.scalars.items()} == {"y_i": "=y/../<i>"}
    assert formulas((study.folder / "cases.csv").read_text()) == []


@given(st.lists(st.text('=+-@;,"\t\r\n a1', max_size=6), min_size=2, max_size=2))
def test_no_text_is_a_formula_whatever_separator_the_spreadsheet_expects(words):
    content = to_csv(pd.DataFrame({words[0]: [words[1]], "number": [1.5]}))
    assert [cell for separator in ",;\t" for cell in formulas(content, separator)] == []
