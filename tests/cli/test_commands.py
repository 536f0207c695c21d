import json
import socket
import sys

import numpy as np
import pandas as pd
import pytest

from explorer import api
from explorer.cli import main
from tests import duct

DESIGN = ["--set", "l_r=7.5", "--set", "d_c=7.5", "--set", "of=2.77"]


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["injector-explorer", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def test_predict_agrees_with_the_check_case_at_that_design(command):
    code, out, _ = command("predict", "injector", *DESIGN, "--json")
    found, truth = json.loads(out), api.open_study("injector").case("DP-B").scalars
    assert code == 0
    assert {name: value["mean"] for name, value in found.items()} == pytest.approx(truth, rel=0.01)
    assert all(value["std"] > 0 for value in found.values())
    assert "source: RANS" in command("predict", "injector", *DESIGN)[1]


def test_predict_writes_a_row_for_each_design(command, ducted, tmp_path):
    (tmp_path / "in.csv").write_text("height;gap\n4;1\n4,5;3\n")
    assert command("predict", "duct", "--designs", "in.csv", "--out", "out.csv")[0] == 0
    table = pd.read_csv("out.csv")
    assert [*table][:4] == ["gap", "height", "gain", "gain_std"]
    np.testing.assert_allclose(table.gain, [23, 32.5], rtol=0.01)


def test_predict_at_points_goes_design_by_design_and_is_empty_in_the_solid(
    command, ducted, tmp_path
):
    (tmp_path / "in.csv").write_text("gap,height\n1,4\n3,4.5\n")
    (tmp_path / "at.csv").write_text("x,y\n5,4.2\n-2,1.5\n5,0\n")
    command("predict", "duct", "--designs", "in.csv", "--at", "at.csv", "--out", "out.csv")
    table = pd.read_csv("out.csv")
    assert table[["gap", "x"]].to_numpy().tolist() == [[g, x] for g in (1, 3) for x in (5, -2, 5)]
    assert table.heat.isna().tolist() == [True, True, False, False, False, False]
    expected = duct.fields(table.x, table.y, table.gap, table.height)["heat"]
    np.testing.assert_allclose(table.heat[2:], expected[2:], atol=0.4)


def test_train_then_evaluate_in_a_named_workspace(command, workspace, tmp_path):
    elsewhere = type(workspace).at(tmp_path / "elsewhere")
    duct.create(elsewhere, train=8)
    code, out, err = command("train", "duct", "--workspace", elsewhere.root)
    assert (code, "cross-validation" in out, "fold 8 of 8" in err) == (0, True, True)
    out = command("evaluate", "duct", "--model", "pod-gp", "--json", "--workspace", elsewhere.root)[
        1
    ]
    found = json.loads(out)
    assert (found["n_train"], found["n_test"]) == (8, 3)
    assert 0 < found["models"]["pod-gp"]["heat"]["E_n"] < 0.5
    assert not workspace.root.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "nozzle", *DESIGN], "Unknown study 'nozzle'"),
        (["predict", "injector", *DESIGN[:-1], "of=9"], "outside the study's range, 2.6 to 2.94"),
        (["predict", "injector", *DESIGN[:-1], "of=nan"], "not a number"),
        (["predict", "injector", *DESIGN, "--set", "p=20"], "Unknown input 'p'"),
        (["predict", "injector", *DESIGN, "--set", "of=2.8"], "of more than once"),
        (["predict", "injector", *DESIGN, "--model", "magic"], "Unknown model 'magic'"),
        (["predict", "injector"], "Give one design"),
        (["predict", "injector", "--designs", "absent.csv"], "Cannot read absent.csv"),
        (["predict", "injector", "--designs", "in.csv", "--out", "in.csv"], "would overwrite"),
        (["predict", "injector", "--designs", "in.csv", "--out", "out.csv"], "Design 2: l_r = 99"),
        (["train", "injector", "--model", "magic"], "Unknown model kind 'magic'"),
    ],
)
def test_bad_input_ends_with_one_paragraph_and_writes_nothing(
    command, tmp_path, arguments, message
):
    (tmp_path / "in.csv").write_text("l_r,d_c,of\n1,7,2.7\n99,7,2.7\n")
    code, out, _ = command(*arguments)
    assert message in code
    assert ("\n" not in code, out) == (True, "")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_a_taken_port_is_reported(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen on 127.0.0.1" in command("serve", "--port", taken.getsockname()[1])[0]
