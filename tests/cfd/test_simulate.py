import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from explorer.cfd import designs
from explorer.cfd.case_files import SOLVER
from explorer.cfd.openfoam import SETTING
from explorer.cfd.simulate import simulate
from explorer.errors import ExplorerError
from explorer.study.store import Study
from explorer.study.workspace import Workspace

ROOT = Path(__file__).parents[2]
PATIENCE = 600  # seconds before a test that would hang gives up


def command(home: Workspace, words: str) -> list[str]:
    program = [sys.executable, "-c", "from explorer.cli import main; main()"]
    return [*program, "simulate", *words.split(), "--workspace", str(home.root)]


def call(home: Workspace, words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command(home, words), cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE
    )


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.usefixtures("openfoam")
def test_a_coarse_case_goes_from_the_command_to_the_study(home: Workspace) -> None:
    done = call(home, "injector --into mine --level 0.5 --set l_r=7.5 --set d_c=7.5 --set of=2.77")
    assert done.returncode == 0, done.stderr
    (case,) = home.study("mine").usable("train")
    assert case.settings.endswith("mesh level 0.5; OpenFOAM 2412")
    # The published LES of this design, with the margins that the calibration aims at.
    assert case.scalars["c_star"] == pytest.approx(1516.6, rel=0.03)
    assert case.scalars["q_wall"] == pytest.approx(2621.2, rel=0.2)
    # The shipped case has four times the cells; a change of physics would part the two.
    assert case.scalars == pytest.approx(home.study("injector").case("DP-B").scalars, rel=0.06)

    solution = case.solution()
    x, r = solution.points.T
    oxygen, fuel = (x == -40) & (r < 2), (x == -40) & (r > 2.5) & (r < 3)
    assert solution.fields["T"][oxygen] == pytest.approx(278)
    assert solution.fields["Y_O2"][oxygen] == pytest.approx(1)
    assert solution.fields["Z"][fuel] == pytest.approx(1)
    assert not solution.fields["u"][r == 7.5].any()
    along, flux = solution.profiles["q_flux"]
    sector = np.trapezoid(flux, along) * 2 * np.pi * 7.5 / 12  # MW/m² × mm² = W
    assert sector == pytest.approx(case.scalars["q_wall"], rel=0.01)


@pytest.mark.usefixtures("openfoam")
def test_pure_hydrogen_with_no_steam_converges(home: Workspace) -> None:
    study = home.create_study("mine", home.study("hydrogen").description)
    requests = designs.listed(study.description, [{"x_ch4": 0, "phi_h2o": 0}], "check")
    (case,) = simulate(study, requests, level=0.5)
    assert case.status == "ok", case.reason
    assert 2700 < case.scalars["t_peak"] < 3080  # the adiabatic temperature of H₂ in O₂
    solution = case.solution()
    nozzle = (solution.points == [-20, 0]).all(axis=1)
    assert solution.fields["V"][nozzle] == pytest.approx([42.66], rel=0.01)
    assert solution.fields["X_H2"][nozzle] == pytest.approx([1])


@pytest.mark.usefixtures("openfoam")
def test_a_killed_command_leaves_no_solver_and_resumes(home: Workspace, tmp_path: Path) -> None:
    words = "injector --into mine --level 0.4 --train 2 --workers 1"
    cases = home.root / "studies" / "mine" / "cases"
    scratch = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command(home, words), cwd=ROOT, env=scratch) as process:
        solvers: list[psutil.Process] = []

        def is_midway() -> bool:
            assert process.poll() is None
            if cases.with_suffix(".csv").exists():
                children = psutil.Process(process.pid).children()
                solvers.extend(c for c in children if c.as_dict(["name"])["name"] == SOLVER)
            return bool(solvers)

        try:
            wait_for(is_midway)
        finally:
            process.kill()

    def is_gone(solver: psutil.Process) -> bool:
        return not solver.is_running() or solver.status() == psutil.STATUS_ZOMBIE

    wait_for(lambda: all(map(is_gone, solvers)))
    # Had the solver run on alone, it would have written its last state.
    assert not [*tmp_path.glob("injector-explorer-*/594")]
    assert [*home.study("mine").cases] == ["train-000"]
    written = (cases / "train-000.npz").stat().st_mtime_ns

    resumed = call(home, words)
    assert resumed.returncode == 0, resumed.stderr
    assert [case.name for case in home.study("mine").usable("train")] == ["train-000", "train-001"]
    assert "train-000" not in resumed.stderr and "train-001: converged" in resumed.stderr
    assert (cases / "train-000.npz").stat().st_mtime_ns == written


@pytest.fixture
def scheduler(openfoam: None, no_openfoam: dict[str, str], tmp_path: Path) -> Iterator[str]:
    """A scheduler and two workers, each in a folder of its own. Only they have OpenFOAM."""
    from distributed import Client

    with ExitStack() as stack:

        def start(name: str, program: str, *words: str) -> None:
            folder = tmp_path / name
            folder.mkdir()
            own = dict.fromkeys(("TMPDIR", "HOME", "INJECTOR_EXPLORER_WORKSPACE"), str(folder))
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.{program}", *words, *local],
                cwd=folder,
                env=no_openfoam | own | {"PYTHONPATH": str(ROOT)},
            )
            stack.enter_context(process)
            stack.callback(process.kill)

        start("scheduler", "dask_scheduler", "--port", "0", "--scheduler-file", "address.json")
        file = tmp_path / "scheduler" / "address.json"
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for name in ("first", "second"):
            start(name, "dask_worker", address, "--nthreads", "1", "--no-nanny")
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=PATIENCE)
        yield address


def test_two_dask_workers_compute_for_a_client_with_no_openfoam(
    home: Workspace, scheduler: str, tmp_path: Path
) -> None:
    from distributed import Client

    done = call(home, f"injector --into mine --level 0.4 --test 2 --scheduler {scheduler}")
    assert done.returncode == 0, done.stderr
    for case in (cases := home.study("mine").usable("test")):
        assert case.solution().points[:, 1].max() == pytest.approx(case.design["d_c"])
    assert len(cases) == 2
    with Client(scheduler, set_as_default=False) as client:
        executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert [*executed.values()] == [1, 1]
    assert [path.parents[2] for path in tmp_path.rglob("cases.csv")] == [home.root]


@pytest.mark.usefixtures("no_openfoam")
def test_without_openfoam_the_command_says_how_to_install_it(home: Workspace) -> None:
    done = call(home, "injector --into mine --corners")
    assert done.returncode == 1
    assert "conda-forge openfoam=2412" in done.stderr and "Traceback" not in done.stderr
    assert "mine" not in home.studies()


def test_a_wrong_openfoam_setting_is_named(empty: Study, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv(SETTING, str(empty.folder))
    with pytest.raises(ExplorerError, match=f"{SETTING} is .*mine, which has no bin/"):
        simulate(empty, designs.corners(empty.description))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("injector", "Say what to compute"),
        ("injector --set l_r=1 --set d_c=8 --set of=2.7 --split best", "Unknown split 'best'"),
        ("injector --corners --level 0.5", "--into NAME"),
        ("injector --corners --into mine --level 9", "mesh level"),
    ],
)
def test_a_bad_command_is_refused_and_stores_nothing(
    home: Workspace, words: str, cause: str
) -> None:
    done = call(home, words)
    assert done.returncode == 1 and cause in done.stderr
    assert not home.root.exists()


def test_rans_cases_are_never_added_to_an_les_study(home: Workspace, empty: Study) -> None:
    les = home.create_study("les", empty.description.model_copy(update={"source": "LES"}))
    with pytest.raises(ExplorerError, match="not a RANS study"):
        simulate(les, designs.corners(les.description))


@pytest.mark.usefixtures("no_openfoam")
def test_a_held_design_is_returned_whatever_split_is_asked_for(home: Workspace) -> None:
    study = home.study("injector")
    request = replace(designs.published(study.description)[0], split="train", name="")
    assert simulate(study, [request]) == [study.case("DP-A")]
