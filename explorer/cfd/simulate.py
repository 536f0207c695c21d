"""Compute designs with OpenFOAM and add them to a study, one finished case at a time."""

import re
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import count

from explorer.cfd import openfoam
from explorer.cfd.designs import Request
from explorer.cfd.run import SETUPS, Outcome, Solver, run
from explorer.cfd.spread import spread
from explorer.errors import ExplorerError, one_of
from explorer.study.case import Case
from explorer.study.progress import Progress
from explorer.study.quality import solver_settings
from explorer.study.store import Study, check_name


def simulate(
    study: Study,
    requests: Sequence[Request],
    *,
    level: float | None = None,
    time_limit: float = Solver.time_limit,
    retry: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda fraction, message: None,
) -> list[Case]:
    """Return the stored case of each request, after computing those that the study lacks.

    A design that the study holds is never computed again, so the same call resumes an
    interrupted one; `retry` gives crashed designs another run. `level` is the mesh level,
    by default that of the study's cases.
    """
    study = replace(study)  # read afresh
    solver = solver_for(study, level, time_limit)
    todo = _missing(study, requests, retry)
    if todo and not scheduler:
        check_installed()

    shares: dict[str, float] = {}
    stored = 0
    lock, stopped = threading.Lock(), threading.Event()

    def report(name: str, share: float, message: str = "") -> None:
        if stopped.is_set():
            raise InterruptedError  # ends the runs that are still going
        with lock:
            shares[name] = share
            progress(sum(shares.values()) / len(todo), message or _running(stored, len(todo)))

    def run_here(request: Request) -> Outcome:
        return run(solver, request.design, partial(report, request.name))

    if todo:
        report(todo[0].name, 0.0)
        work = partial(_run_there, solver) if scheduler else run_here
        try:
            with closing(spread(work, todo, workers=workers, scheduler=scheduler)) as finished:
                for request, outcome in finished:
                    case = _store(replace(study), request, outcome)
                    stored += 1
                    verdict = case.reason or f"converged in {outcome.iterations} iterations"
                    report(request.name, 1.0, f"{case.name}: {verdict}")
        finally:
            stopped.set()
    cases = _by_design(replace(study))
    return [cases[_key(request.design)] for request in requests]


def check_none_crashed(cases: Sequence[Case], advice: str) -> None:
    if crashed := [case for case in cases if case.status == "crashed"]:
        first = crashed[0]
        count = f"{len(crashed)} of {len(cases)} runs crashed. " * (len(cases) > 1)
        raise ExplorerError(
            f"{count}{first.name}: {first.reason}. Its log is {first.log_file}. {advice}"
        )


def check_installed() -> None:
    """Refuse, with the remedy, if this machine cannot run a case."""
    openfoam.environment()
    if missing := [name for name in ("cantera", "foamlib") if not find_spec(name)]:
        raise ExplorerError(
            f"`simulate` needs {' and '.join(missing)}: pip install 'injector-explorer[cfd]'."
        )


def check_simulable(study: Study) -> None:
    """Refuse a study whose cases come from elsewhere."""
    description = study.description
    if not description.setup or description.source != "RANS":
        raise ExplorerError(
            f"The study {study.name} is not a RANS study with an OpenFOAM set-up, "
            "so `simulate` cannot add cases to it."
        )
    inputs = SETUPS[one_of(description.setup, SETUPS, "OpenFOAM set-up")].INPUTS
    if set(inputs) != set(description.inputs):
        raise ExplorerError(f"The set-up {description.setup} takes the inputs {', '.join(inputs)}.")


def solver_for(
    study: Study, level: float | None = None, time_limit: float = Solver.time_limit
) -> Solver:
    """The solver whose cases belong in `study`; any other is refused."""
    check_simulable(study)
    settings = solver_settings(study.cases.values())
    if level is None:
        found = re.search(r"mesh level ([\d.]+);", settings)
        level = float(found[1]) if found else Solver.level
    solver = Solver(study.description.setup, level, time_limit)
    if settings and not settings.startswith(solver.settings):
        raise ExplorerError(
            f"The cases of {study.name} were computed with {settings!r}, but these would have "
            f"{solver.settings.rstrip(';')!r}. Use --into NAME to put them in a study of their own."
        )
    return solver


def _run_there(solver: Solver, request: Request) -> Outcome:
    check_installed()
    return run(solver, request.design)


def _running(stored: int, total: int) -> str:
    return "Running OpenFOAM" + (f": {stored} of {total} cases done" if total > 1 else "")


def _key(design: dict[str, float]) -> tuple[tuple[str, float], ...]:
    return tuple(sorted(design.items()))


def _by_design(study: Study) -> dict[tuple[tuple[str, float], ...], Case]:
    crashed_first = sorted(study.cases.values(), key=lambda case: case.status != "crashed")
    return {_key(case.design): case for case in crashed_first}


def _missing(study: Study, requests: Sequence[Request], retry: bool) -> list[Request]:
    """The requests to compute, each with the name that its case will have."""
    cases, taken = _by_design(study), set(study.cases)
    todo = {}
    for request in requests:
        key = _key(study.description.design(request.design))
        earlier = cases.get(key)
        if key in todo or (earlier and not (retry and earlier.status == "crashed")):
            continue
        name = earlier.name if earlier else _free_name(request, taken)
        taken.add(name)
        todo[key] = replace(request, name=name)
    return [*todo.values()]


def _free_name(request: Request, taken: set[str]) -> str:
    if request.name and request.name not in taken:
        return check_name(request.name, "case")
    return next(name for n in count() if (name := f"{request.split}-{n:03d}") not in taken)


def _store(study: Study, request: Request, outcome: Outcome) -> Case:
    # Another process may have added cases since the names were chosen.
    earlier = _by_design(study).get(_key(request.design))
    if earlier and earlier.status != "crashed":
        return earlier
    case = Case(
        name=earlier.name if earlier else _free_name(request, set(study.cases)),
        split=request.split,
        design=request.design,
        scalars=outcome.scalars,
        status="ok" if outcome.solution else "crashed",
        reason=outcome.reason,
        settings=outcome.settings,
    )
    study.add_case(case, outcome.solution, outcome.log)
    return case
