import re

import numpy as np
import pytest

from benchmarks.harness import ROOT
from explorer import api

DESIGN = {"l_r": 7.5, "d_c": 7.5, "of": 2.77}


def test_the_manuals_example_runs(capsys):
    manual, names = (ROOT / "docs/commands.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names)
    assert "[4 rows x " in capsys.readouterr().out
    assert [trace.type for trace in names["figure"].data[:2]] == ["heatmap", "heatmap"]


@pytest.mark.parametrize(
    ("designs", "at", "message"),
    [
        (DESIGN | {"l_r": [1, np.nan]}, None, "Design 2: l_r = nan is not a number"),
        (DESIGN | {"l_r": -1}, None, "outside the study's range"),
        (DESIGN | {"recess": 1}, None, "Unknown input 'recess'"),
        (DESIGN | {"of": "rich"}, None, "must be a number"),
        ({"l_r": 1}, None, "d_c, of is missing"),
        (DESIGN, {"x": 1, "y": np.nan}, "finite x and y"),
        (DESIGN | {"l_r": np.zeros(5000)}, {"x": np.zeros(5000), "y": 0}, "limit of 20,000,000"),
    ],
)
def test_bad_designs_and_points_are_refused(designs, at, message):
    with pytest.raises(api.ExplorerError, match=message):
        api.predict(api.load_model("injector"), designs, at)


def test_simulating_a_design_that_the_study_has_returns_its_case():
    assert [case.name for case in api.simulate("injector", DESIGN)] == ["DP-B"]
