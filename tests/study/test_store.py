import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import diskcache
import numpy as np
import pytest

from explorer.errors import ExplorerError
from explorer.study.cache import cached
from explorer.study.case import Case
from explorer.study.workspace import SHIPPED
from tests import duct

DESIGN = {"gap": 1.0, "height": 4.0}


def test_a_case_comes_back_as_it_was_stored(workspace):
    duct.add(duct.create(workspace, train=0, test=0), "NA", "train", 0.1 + 0.2, 4)
    case, stored = workspace.study("duct").case("NA"), duct.solution(0.1 + 0.2, 4)
    assert case.design["gap"] == 0.1 + 0.2
    assert case.scalars == duct.scalars(0.1 + 0.2, 4)
    assert (case.solution().triangles == stored.triangles).all()
    np.testing.assert_allclose(case.solution().fields["heat"], stored.fields["heat"], rtol=1e-7)


def test_changes_to_a_shipped_study_go_to_the_workspace(workspace):
    before = {path: path.stat().st_mtime_ns for path in (SHIPPED / "data").rglob("*")}
    study = workspace.study("injector")
    first = study.usable("train")[0]
    study.add_case(replace(first, name="mine"), first.solution())
    study.decide(first.name, "exclude")
    changed = workspace.study("injector")
    assert changed.case("mine").status == "ok"
    assert changed.case(first.name).reason.startswith("excluded by the user")
    assert len(changed.usable("train")) == len(study.usable("train"))
    assert before == {path: path.stat().st_mtime_ns for path in (SHIPPED / "data").rglob("*")}


def test_only_a_crashed_case_is_replaced(workspace):
    study = duct.create(workspace, train=0, test=0)
    study.add_case(Case("a", "train", DESIGN, status="crashed", reason="diverged"))
    duct.add(study, "a", "train", 1, 4)
    with pytest.raises(ExplorerError, match="already has a case a"):
        duct.add(study, "a", "train", 2, 4)
    assert workspace.study("duct").case("a").design == DESIGN


def test_cases_added_at_once_are_all_kept(workspace):
    study = duct.create(workspace, train=0, test=0)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: duct.add(study, f"c{n}", "train", n / 4, 4), range(12)))
    assert len(workspace.study("duct").cases) == 12


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [("../out", {}, "cannot name a case"), ("a", {"gain": np.nan}, "no finite value of gain")],
)
def test_a_bad_case_is_refused_and_leaves_nothing(workspace, name, changes, message):
    study = duct.create(workspace, train=0, test=0)
    with pytest.raises(ExplorerError, match=message):
        duct.add(study, name, "train", 1, 4, **changes)
    assert [path.name for path in study.folder.rglob("*")] == ["study.toml"]


def test_a_damaged_case_is_named(workspace):
    case = duct.create(workspace, train=1, test=0).case("train-0")
    case.solution_file.write_bytes(case.solution_file.read_bytes()[:999])
    with pytest.raises(ExplorerError, match=r"Cannot read .*train-0\.npz"):
        case.solution()


def test_unphysical_cases_are_excluded_and_extreme_ones_flagged(workspace):
    study = duct.create(workspace, test=0)
    duct.add(study, "negative", "train", 1, 4, gain=-1.0)
    duct.add(study, "extreme", "train", 2, 4, swing=50.0)
    duct.add(study, "wild-test", "test", 3, 4, swing=1e6)  # must not widen the spread
    cases = workspace.study("duct").cases
    assert cases["negative"].status == "filtered"
    assert "gain = -1 is not physical" in cases["negative"].reason
    assert (cases["extreme"].status, cases["extreme"].reason) == ("ok", "z-score of swing is 4.0")
    workspace.study("duct").decide("negative", "keep")
    assert workspace.study("duct").case("negative").status == "ok"
    workspace.study("duct").decide("negative", None)
    assert workspace.study("duct").case("negative").status == "filtered"


def test_cases_with_other_solver_settings_do_not_mix_in(workspace):
    study = duct.create(workspace, train=0, test=0)
    for name in ("coarse", "fine"):
        case = Case(name, "train", DESIGN, duct.scalars(1, 4), settings=name)
        study.add_case(case, duct.solution(1, 4))
    assert [case.name for case in workspace.study("duct").usable("train")] == ["coarse"]


def test_the_cache_computes_each_key_once(tmp_path):
    assert cached(tmp_path, ["a"], lambda: b"1") == b"1"
    assert cached(tmp_path, ["a"], lambda: b"2") == b"1"
    assert cached(tmp_path, ["b"], lambda: b"2") == b"2"


def test_the_cache_never_unpickles(tmp_path, monkeypatch):
    cached(tmp_path, ["a"], lambda: b"1")
    with diskcache.Cache(tmp_path) as cache:
        cache[next(iter(cache))] = {"an": "object"}
    monkeypatch.setattr(pickle, "load", lambda *_: pytest.fail("unpickled"))
    assert cached(tmp_path, ["a"], lambda: b"2") == b"2"
