import math
from dataclasses import replace

import pytest

from explorer.cfd import designs, injector
from explorer.cfd.burner import Burner
from explorer.cfd.run import Solver, run, unsettled
from explorer.cfd.simulate import simulate
from explorer.errors import ExplorerError
from explorer.study.geometry import Design
from explorer.study.store import Study

BALANCED = {"mass": 1e-6, "energy": -1e-4}


@pytest.mark.parametrize(
    ("values", "imbalances", "verdict"),
    [
        ([90, 100.01, 100.005, 100], BALANCED, ""),
        ([100, 100], BALANCED, "too few snapshots to judge"),
        ([100, 101, 100], BALANCED, "q still moves between 100 and 101"),
        ([100, math.nan, 100], BALANCED, "q is not finite"),
        ([100, 100, 100], {"energy": -0.02}, "energy is out of balance by -2.00%"),
    ],
)
def test_convergence_takes_steady_scalars_and_closed_balances(
    values: list[float], imbalances: dict[str, float], verdict: str
) -> None:
    assert unsettled([{"q": value} for value in values], imbalances) == verdict


def test_senseless_solver_settings_are_refused() -> None:
    with pytest.raises(ExplorerError, match="mesh level"):
        Solver("injector", level=0)
    with pytest.raises(ExplorerError, match="time limit"):
        Solver("injector", time_limit=math.nan)


@pytest.mark.usefixtures("openfoam")
def test_a_run_that_is_still_moving_gives_no_result(empty: Study) -> None:
    outcome = run(Solver("injector", 0.4, iteration_limit=297), empty.description.reference)
    assert outcome.reason.startswith("not converged in 297 iterations")
    assert outcome.solution is None


@pytest.mark.usefixtures("openfoam")
def test_a_diverged_run_is_stored_as_crashed_with_its_log(
    empty: Study, monkeypatch: pytest.MonkeyPatch
) -> None:
    sound = injector.burner

    def unstable(design: Design, level: float) -> Burner:
        return replace(sound(design, level), k_epsilon={"Cmu": 1e200})

    monkeypatch.setattr(injector, "burner", unstable)
    (case,) = simulate(empty, designs.corners(empty.description)[:1], level=0.4)
    assert (case.status, case.scalars, case.solution_file) == ("crashed", {}, None)
    assert case.reason.startswith("diverged at iteration")
    assert case.log_file and "sigFpe" in case.log_file.read_text()


@pytest.mark.usefixtures("openfoam")
def test_a_timed_out_run_is_crashed_and_runs_again_only_on_request(empty: Study) -> None:
    requests = designs.corners(empty.description)[:1]
    (late,) = simulate(empty, requests, level=0.4, time_limit=1e-3)
    assert (late.status, late.reason) == ("crashed", "timed out after 0.001 s")
    assert late.log_file and "timed out" in late.log_file.read_text()
    assert simulate(empty, requests, level=0.4) == [late]

    shares: list[float] = []
    (case,) = simulate(
        empty, requests, level=0.4, retry=True, progress=lambda share, _: shares.append(share)
    )
    assert (case.name, case.status) == (late.name, "ok")
    assert shares == sorted(shares) and len(set(shares)) > 20 and shares[-1] == 1
