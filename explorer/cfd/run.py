"""One design through OpenFOAM, in a temporary folder of its own, to a verdict."""

import math
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from explorer.cfd import hydrogen, injector, openfoam
from explorer.cfd.burner import Burner
from explorer.cfd.case_files import SNAPSHOT, SOLVER, write_case
from explorer.cfd.flow import Flow
from explorer.errors import DISK_FULL, ExplorerError, one_of
from explorer.study.case import Solution
from explorer.study.files import drafting
from explorer.study.geometry import Design

START = (
    6 * SNAPSHOT
)  # iterations on a mesh with half the cells each way, which give the first guess
USUAL = 1200  # iterations that most runs then need; only the progress report uses it
DRIFT = 2e-4  # converged: no scalar has moved by more than this share in the last two snapshots
IMBALANCE = 5e-3  # and mass, fuel and energy are conserved to this share of their inflow
LEVELS = 0.4, 4.0
LOG_LINES = 400
_FULL = 2**20  # bytes left on a disk that a failure is then blamed on


class Setup(Protocol):
    """A module that states a burner, and reads a study's outputs from its flow."""

    REVISION: int
    INPUTS: tuple[str, ...]

    def burner(self, design: Design, level: float) -> Burner: ...
    def scalars(self, flow: Flow) -> dict[str, float]: ...
    def solution(self, flow: Flow) -> Solution: ...


SETUPS: dict[str, Setup] = {"injector": injector, "hydrogen": hydrogen}


@dataclass(frozen=True)
class Solver:
    setup: str
    level: float = 1.0  # multiplies the number of cells in each direction
    time_limit: float = 1800.0  # seconds a run
    iteration_limit: int = 6000

    def __post_init__(self) -> None:
        one_of(self.setup, SETUPS, "OpenFOAM set-up")
        if not LEVELS[0] <= self.level <= LEVELS[1]:
            raise ExplorerError(
                f"The mesh level must be from {LEVELS[0]:g} to {LEVELS[1]:g}, not {self.level:g}."
            )
        if not 0 < self.time_limit < 1e7:
            raise ExplorerError(
                f"The time limit must be a positive number of seconds, not {self.time_limit:g}."
            )

    @property
    def settings(self) -> str:
        """All that shapes a result, but for OpenFOAM's version, which only a run can tell."""
        return f"{self.setup} r{SETUPS[self.setup].REVISION}; mesh level {self.level:g};"


@dataclass
class Outcome:
    """A converged run has a solution; any other has the reason why not."""

    settings: str = ""
    reason: str = ""
    log: str = ""
    iterations: int = 0
    scalars: dict[str, float] = field(default_factory=dict)
    imbalances: dict[str, float] = field(default_factory=dict)
    solution: Solution | None = None


def run(solver: Solver, design: Design, progress: Callable[[float], None] | None = None) -> Outcome:
    """Solve one design. `progress` hears the share that is done, and may raise to end the run."""
    return solve(solver, design, progress)[0]


def solve(
    solver: Solver, design: Design, progress: Callable[[float], None] | None = None
) -> tuple[Outcome, Flow | None]:
    """As `run`, with the converged flow in the whole domain too."""
    setup, outcome = SETUPS[solver.setup], Outcome()
    log: deque[str] = deque(maxlen=LOG_LINES)
    deadline = time.monotonic() + solver.time_limit

    def iterate(level: float, iterations: int, start: Flow | None) -> Generator[Flow, None, None]:
        burner = setup.burner(design, level)
        with _case_folder() as folder:
            write_case(burner, folder, iterations, start)
            with openfoam.running("blockMesh", folder, deadline - time.monotonic()) as lines:
                log.extend(lines)
            with openfoam.running(SOLVER, folder, deadline - time.monotonic()) as lines:
                for line in lines:
                    log.append(line)
                    if version := re.match(r"\|.*Version: *(\S+)", line):
                        outcome.settings = f"{solver.settings} OpenFOAM {version[1]}"
                    if not line.startswith("Time = "):
                        continue
                    done = outcome.iterations = round(float(line.split()[-1])) - 1
                    if progress and done % 10 == 0:
                        progress(_share(done) if start else 0.1 * done / START)
                    if done and done % SNAPSHOT == 0:
                        if start or done == iterations:
                            yield Flow.read(burner, folder / str(done))
                        shutil.rmtree(folder / str(done))

    try:
        *_, guess = iterate(solver.level / 2, START, None)
        history: deque[dict[str, float]] = deque(maxlen=3)
        fault = "it has not run"
        with closing(iterate(solver.level, solver.iteration_limit, guess)) as flows:
            for flow in flows:
                try:
                    history.append(setup.scalars(flow))
                except ExplorerError as error:  # a flame that is still forming has no length
                    history.clear()
                    fault = str(error).rstrip(".")
                    continue
                outcome.imbalances = flow.imbalances()
                if not (fault := unsettled([*history], outcome.imbalances)):
                    outcome.scalars, outcome.solution = history[-1], setup.solution(flow)
                    outcome.log = _summary(outcome)
                    return outcome, flow
        outcome.reason = f"not converged in {solver.iteration_limit} iterations: {fault}"
    except TimeoutError:
        outcome.reason = f"timed out after {solver.time_limit:g} s"
    except subprocess.CalledProcessError as error:
        outcome.reason = _failure(error, outcome.iterations)
    outcome.log = "".join([*log, f"\n{outcome.reason}\n"])
    return outcome, None


@contextmanager
def _case_folder() -> Iterator[Path]:
    """OpenFOAM fails on a full disk without saying why, and the design is not to blame."""
    with drafting(parent := Path(tempfile.gettempdir()), mode=0o700) as folder:
        try:
            yield folder
        except Exception as error:
            if shutil.disk_usage(folder).free < _FULL:
                raise ExplorerError(f"OpenFOAM cannot write in {parent}: {DISK_FULL}") from error
            raise


def unsettled(history: list[dict[str, float]], imbalances: dict[str, float]) -> str:
    """Why the last three snapshots' scalars do not show convergence; empty if they do."""
    if len(history) < 3:
        return "too few snapshots to judge"
    for name, last in history[-1].items():
        values = [scalars[name] for scalars in history[-3:]]
        if not all(map(math.isfinite, values)):
            return f"{name} is not finite"
        if max(values) - min(values) > DRIFT * abs(last):
            return f"{name} still moves between {min(values):.5g} and {max(values):.5g}"
    for name, imbalance in imbalances.items():
        if not abs(imbalance) <= IMBALANCE:
            return f"{name} is out of balance by {imbalance:.2%}"
    return ""


def _share(iterations: int) -> float:
    """Rises ever more slowly, as nobody knows how many iterations a run will need."""
    return 0.1 + 0.9 * math.tanh(1.5 * iterations / USUAL)


def _failure(error: subprocess.CalledProcessError, iteration: int) -> str:
    if error.returncode == -signal.SIGFPE:
        return f"diverged at iteration {iteration + 1}"
    if error.returncode == -signal.SIGKILL:
        return f"{error.cmd} was killed after {iteration} iterations, perhaps for lack of memory"
    return f"{error.cmd} failed with status {error.returncode} after {iteration} iterations"


def _summary(outcome: Outcome) -> str:
    balances = ", ".join(f"{name} {value:.2e}" for name, value in outcome.imbalances.items())
    return f"Converged in {outcome.iterations} iterations.\nImbalance: {balances}\n"
