import numpy as np
import pytest
import pyvista as pv
from playwright.sync_api import expect

from explorer import api
from explorer.study.sampling import Grid, sample
from tests import duct
from tests.readers import writers
from tests.readers.test_importing import FINE_MESH

MARKUP = "<img src=x onerror=alert(1)>"


def upload(tab, *paths):
    with tab.page.expect_file_chooser() as chooser:
        tab["#choose-files"].click()
    chooser.value.set_files(paths)
    expect(tab["#import-form"]).to_be_visible()


def pick(tab, name, label):
    tab[f"#import-{name}"].click()
    tab.page.get_by_role("option", name=label, exact=True).click()
    tab.page.keyboard.press("Escape")


def download(tab, text, path):
    with tab.page.expect_download() as started:
        tab.page.get_by_text(text, exact=True).click()
    started.value.save_as(path)
    return path


def test_attach_fine_mesh_runs_to_the_injector_and_reach_their_error_maps_from_explore(
    open_tab, own_server, ducted
):
    tab = open_tab(own_server[0]).open("data")
    upload(tab, *FINE_MESH.parent.iterdir())
    pick(tab, "purpose", "Higher-fidelity cases for injector")
    pick(tab, "source", "RANS")
    tab["#import-name"].fill("fine-mesh")
    tab["#import-solver"].fill("OpenFOAM, fine mesh")
    tab["#start-import"].click()
    expect(tab["#import-job .state"]).to_have_text("done")
    expect(tab["#data-standing"]).to_contain_text("fine-mesh: RANS (OpenFOAM, fine mesh), 2 cases")

    tab.click("Explore").click("Error maps against fine-mesh")
    assert "case=fine-mesh" in tab.page.url
    expect(tab["#case-status"]).to_contain_text("fine mesh")
    name = tab.page.url.partition("fine-mesh%2F")[2].partition("&")[0]
    case = ducted.study("injector").attached["fine-mesh"].case(name)
    assert float(tab["#computed-q_wall"].text_content()) == pytest.approx(
        case.scalars["q_wall"], abs=0.5
    )
    # The map's error at one of its pixels is the model's distance from the fine-mesh run.
    pixel = "(t => [t.x0 + 200 * t.dx, t.y0 + t.dy * (t.z.length >> 1), t.z[t.z.length >> 1][200]])"
    x, y, drawn = tab.plot("map-error", f"{pixel}(plot._fullData[0])")
    true = sample(case.solution(), Grid(np.array([x]), np.array([abs(y)])))["T"].item()
    predicted = api.predict(api.load_model("injector"), case.design, {"x": x, "y": y})["T"][0]
    assert abs(drawn) == pytest.approx(abs(predicted - true), abs=1)


def test_upload_preview_correct_import_explore_and_pass_the_study_on(
    open_tab, own_server, ducted, tmp_path
):
    lines = [f"gap;height;{MARKUP} [W];file"]
    for n, (gap, height) in enumerate([(0, 3), (4, 3), (0, 5), (4, 5), (2, 4), (1, 3.5)]):
        case = duct.solution(gap, height, cells=5)
        mesh = pv.PolyData.from_regular_faces(
            np.pad(case.points / 1e3, ((0, 0), (0, 1))), case.triangles
        )
        mesh["theta"] = case.fields["heat"] - 273.15
        (tmp_path / "runs").mkdir(exist_ok=True)
        mesh.save(tmp_path / "runs" / f"{n}.vtp")
        lines.append(
            f"{gap};{height};{gap + height};{n}.vtp".replace("3.5", "3,5").replace("4.5", "4,5")
        )
    tab = open_tab(own_server[0]).open("data")
    upload(
        tab,
        writers.write(tmp_path / "doe.csv", "\n".join(lines)),
        writers.zipped(tmp_path / "runs"),
    )
    pick(tab, "purpose", "A new study like duct")
    tab["#preview-import"].click()
    expect(tab["#import-preview [data-tone=warn]"]).to_contain_text(
        "0.vtp: it has no field of Duct"
    )
    tab["#import-mapping"].fill("heat=theta [degC]")
    tab["#preview-import"].click()
    expect(tab["#import-preview table"]).to_contain_text("degC → K")
    expect(tab["#import-preview table"]).to_contain_text(MARKUP)
    expect(tab["#import-preview .heatmaplayer image"]).to_be_visible()

    tab["#import-name"].fill("mine")
    tab["#start-import"].click()
    expect(tab["#import-job .state"]).to_have_text("done")
    expect(tab.click("Explore it")["#provenance"]).to_contain_text("trained on 6 runs")
    expect(tab[".card"]).to_contain_text(MARKUP)

    tab.click("Data")
    expect(tab["#data-standing"]).to_contain_text("up to date")
    fields = pv.read(download(tab, "Predicted fields as VTK", tmp_path / "fields.vtu"))
    expected = duct.fields(*fields.points.T[:2], 2, 4)["heat"]
    np.testing.assert_allclose(fields["heat"], expected, rtol=0.03)
    tab[".ag-row[row-id='5'] .ag-checkbox-input"].click()
    tab["#exclude-cases"].click()
    expect(tab["#data-standing"]).to_contain_text("out of date (training cases: 1 left out)")
    tab[".ag-row[row-id='5'] .ag-checkbox-input"].click()
    tab["#reset-cases"].click()
    expect(tab["#data-standing"]).to_contain_text("up to date")

    upload(tab, download(tab, "Export study", tmp_path / "mine.zip"))
    expect(tab["#import-name"]).to_have_value("mine")
    tab["#start-import"].click()
    expect(tab["#notice"]).to_contain_text("already exists")
    tab["#import-name"].fill("copy")
    tab["#start-import"].click()
    expect(tab["#import-job"]).to_contain_text("Import copy")
    expect(tab["#import-job .state"]).to_have_text("done")
    assert api.load_model("copy").name == api.load_model("mine").name
