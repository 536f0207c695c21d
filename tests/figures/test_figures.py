import numpy as np
import plotly.graph_objects as go
import pytest

from explorer import api
from explorer.figures import export, maps, style
from explorer.figures.case import FieldFigures
from explorer.study.case import Case
from explorer.study.sampling import Grid
from explorer.web.pages import PAGES
from explorer.web.view import Library, View
from tests import duct

DESIGN = {"gap": 1.7, "height": 4.2}


@pytest.mark.parametrize(
    ("page", "query"),
    [("explore", "lower=u:band"), ("explore", "tab=charts"), ("validate", ""), ("data", "")],
)
def test_every_chart_is_valid_plotly_and_saves_with_its_source(workspace, page, query):
    scene = PAGES[page].scene(View(Library(workspace), query))
    assert scene.charts
    for draw in scene.charts.values():
        saved = go.Figure(export.captioned(draw(), scene.provenance))
        assert "RANS (OpenFOAM" in saved.layout.annotations[0].text
        assert len(export.table(draw())) > 10


def test_the_map_holds_the_field_where_the_fluid_is(ducted):
    table = export.table(maps.predicted_map(api.load_model("duct"), DESIGN, ["heat"]))
    pixels = table[table.series == "map"]
    x, r = pixels["x [mm]"], pixels["r [mm]"].abs()
    np.testing.assert_allclose(pixels["T [K]"], duct.fields(x, r, **DESIGN)["heat"], atol=0.4)
    area = 2 * (16 * 1 + 11.7 * 1 + 10 * 2.2)
    assert len(pixels) / np.prod(maps.RASTER) == pytest.approx(area / (16 * 10.5), rel=0.02)


def test_iso_lines_lie_on_their_level_on_both_sides_of_the_axis(ducted):
    line = maps.predicted_map(api.load_model("duct"), DESIGN, ["mix"])["data"][-1]
    x, r = (line[key][np.isfinite(line["x"])] for key in "xy")
    assert line["name"] == "T = 350"
    assert r.min() == -r.max() < -3
    np.testing.assert_allclose(duct.fields(x, r, **DESIGN)["heat"], 350, atol=0.4)


def test_the_colour_range_does_not_move_with_the_design(ducted):
    model = api.load_model("duct")
    images = [maps.predicted_map(model, d, ["heat"])["data"][0] for d in model.description.corners]
    assert len({(image["zmin"], image["zmax"]) for image in images}) == 1
    assert len({np.nanmax(image["z"]) for image in images}) > 1


def test_the_error_map_is_prediction_minus_solver_about_zero(ducted):
    solution = duct.solution(**DESIGN)
    solution.fields["heat"] += 7
    study = ducted.study("duct")
    study.add_case(Case("hot", "test", DESIGN, duct.scalars(**DESIGN)), solution)
    model, case = api.load_model("duct"), ducted.study("duct").case("hot")
    window = maps.whole_window(model.description)
    error = FieldFigures(model, model, case, None, "heat", {"heat": [350]}, window).error(20)[
        "data"
    ]
    assert np.nanmedian(error[0]["z"]) == pytest.approx(-7, abs=0.2)
    assert (error[0]["zmin"], error[0]["zmax"]) == (-20, 20)
    assert [trace["line"]["dash"] for trace in error[-2:]] == ["dash", "dot"]


def test_the_relative_map_leaves_out_where_the_truth_is_near_zero(ducted):
    model, case = api.load_model("duct"), ducted.study("duct").case("test-0")
    window = maps.whole_window(model.description)
    figures = FieldFigures(model, model, case, None, "mix", {}, window)
    x, y = np.meshgrid(*Grid.over(window, maps.RASTER))
    deviation = figures.relative()["data"][0]["z"]
    assert np.isnan(deviation[(x < -4.5) & (abs(y) < 1)]).all()
    assert np.isfinite(deviation[(x > 6) & (abs(y) < 2)]).all()
    assert (
        "Undefined" in export.captioned(figures.relative(), "")["layout"]["annotations"][0]["text"]
    )


def test_plot_field_gives_a_captioned_plotly_figure():
    figure = api.plot_field(api.load_model("injector"), {"l_r": 3, "d_c": 9, "of": 2.7}, "u_rms")
    caption = figure.layout.annotations[0].text
    assert "l<sub>r</sub> = 3 mm" in caption
    assert "modelled from k" in caption


def test_a_narrow_export_shortens_the_axis_titles_that_would_collide():
    panels = style.Panels(1, 3, 0.02, 0)
    axes = panels.axes(0, 0, style.axis("Chamber radius d<sub>c</sub> [mm]"), style.axis())
    figure = style.figure("Title", [], **axes)
    page, column = (
        export.captioned(figure, "", export.SIZES[size])["layout"]["xaxis"]["title"]["text"]
        for size in ("page", "column")
    )
    assert (page, column) == ("Chamber radius d<sub>c</sub> [mm]", "d<sub>c</sub> [mm]")
