"""The best designs within the limits: a broad sample finds the basins, and SLSQP their bottoms.

With several objectives, the first is optimised under a ladder of limits on the others (the
ε-constraint method), which also finds the parts of a front that are not convex.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from scipy.optimize import minimize

from explorer.analysis.answers import Answers, from_cube, spread_out
from explorer.analysis.problem import Limit, Problem
from explorer.errors import ExplorerError
from explorer.study.arrays import Array, Mask
from explorer.surrogates.contract import Estimate

_POWER = 11
_RUNGS = {1: 1, 2: 25, 3: 6}  # of the ladder, for each further objective
_STEP = 1e-4  # of a range, for the slopes
_MARGIN = 1e-6  # of an output's span: kept from each limit, so that rounding does not break it
_TIE = 1e-5  # of the span
_BINDS = 2e-3  # of the span: a limit this near is said to bind


@dataclass(frozen=True)
class Outcome:
    designs: Array  # (front, inputs), the best in the first objective first; empty if infeasible
    values: dict[str, Estimate]  # of every scalar there
    binding: list[Limit]  # at the first design, or those that cannot be met
    verdict: str


class _Search:
    """Works on a table of columns, each scaled by its span: costs, then the limits' excesses."""

    def __init__(self, answers: Answers, problem: Problem) -> None:
        self.answers, self.problem, self.goals = answers, problem, len(problem.objectives)
        self.cube = spread_out(len(answers.description.inputs), _POWER)
        raw = self._raw(self.cube)
        self.spans = np.where(spans := np.ptp(raw, axis=0), spans, 1)
        self.table = raw / self.spans

    def _raw(self, cube: Array) -> Array:
        problem = self.problem
        found = self.answers.scalars(from_cube(self.answers.description, cube), problem.names)
        costs = [sign * found[name].mean for name, sign in problem.objectives]
        excesses = [limit.excess(found[limit.name], problem.sure) for limit in problem.limits]
        return np.array(costs + excesses).T

    def ceilings(self) -> Array:
        return np.concatenate([np.full(self.goals, np.inf), np.zeros(len(self.problem.limits))])

    def best(self, column: int, ceilings: Array) -> int | None:
        """The row with the least `column` of those under the ceilings, after a polish."""
        held, inputs = np.isfinite(ceilings), self.cube.shape[1]

        @lru_cache(maxsize=1)
        def at(point: bytes) -> tuple[Array, Array]:
            x = np.frombuffer(point).clip(0, 1)
            steps = np.where(x > 0.5, -_STEP, _STEP)
            rows = self._raw(np.vstack([x, x + np.diag(steps)])) / self.spans
            return rows[0], np.ascontiguousarray(((rows[1:] - rows[0]) / steps[:, None]).T)

        room = {
            "type": "ineq",
            "fun": lambda x: (ceilings - _MARGIN - at(x.tobytes())[0])[held],
            "jac": lambda x: -at(x.tobytes())[1][held],
        }
        found = minimize(  # type: ignore[call-overload]
            lambda x: (at(x.tobytes())[0][column], at(x.tobytes())[1][column]),
            self.cube[self._leader(column, ceilings)],
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * inputs,
            constraints=[room] if held.any() else [],
            options={"maxiter": 40, "ftol": 1e-7},
        ).x
        self.cube = np.vstack([self.cube, found.clip(0, 1)])
        self.table = np.vstack([self.table, at(found.tobytes())[0]])
        leader = self._leader(column, ceilings)
        return leader if (self.table[leader] <= ceilings).all() else None

    def end(self, goal: int) -> int | None:
        """The best in one objective; and of the designs that tie, the best in the others."""
        ceilings, row = self.ceilings(), None
        for column in sorted(range(self.goals), key=lambda column: column != goal):
            if (row := self.best(column, ceilings)) is None:
                break
            ceilings[column] = self.table[row, column] + _TIE
        return row

    def _leader(self, column: int, ceilings: Array) -> int:
        excess = (self.table - ceilings).clip(min=0).sum(axis=1)
        return int(np.lexsort((self.table[:, column], excess))[0])


def optimise(answers: Answers, problem: Problem) -> Outcome:
    if not problem.objectives:
        raise ExplorerError("Choose at least one scalar to maximise or minimise.")
    description, search = answers.description, _Search(answers, problem)
    ends = [row for goal in range(search.goals) if (row := search.end(goal)) is not None]
    if not ends:
        return _infeasible(search)
    others, rows = search.table[ends, 1 : search.goals], [*ends]
    ladders = np.linspace(others.min(axis=0), others.max(axis=0), _RUNGS[search.goals]).T
    for rung in product(*ladders) if search.goals > 1 else ():
        ceilings = search.ceilings()
        ceilings[1 : search.goals] = np.add(rung, 2 * _MARGIN)
        if (row := search.best(0, ceilings)) is not None:
            rows.append(row)
    # Rounded, so that designs that differ by the optimiser's tolerance count once.
    costs, first = np.unique(search.table[rows, : search.goals].round(4), axis=0, return_index=True)
    front = np.array(rows)[first][_undominated(costs)]
    excesses = search.table[front[0], search.goals :]
    binding = [
        limit for limit, excess in zip(problem.limits, excesses, strict=True) if excess > -_BINDS
    ]
    designs = from_cube(description, search.cube[front])
    verdict = "At the optimum, no limit binds."
    if binding:
        verdict = (
            f"Binding at the optimum: {', '.join(limit.text(description) for limit in binding)}."
        )
    return Outcome(designs, answers.scalars(designs), binding, verdict if problem.limits else "")


def _undominated(costs: Array) -> Mask:
    no_worse, better = (test(costs[:, None], costs) for test in (np.less_equal, np.less))
    return np.asarray(~(no_worse.all(axis=2) & better.any(axis=2)).any(axis=0))


def _infeasible(search: _Search) -> Outcome:
    """Blame the limits that fail even alone; else each that alone stands in the way; else all."""
    description, limits = search.answers.description, search.problem.limits
    blamed: dict[Limit, str] = {}
    for is_alone in (True, False):
        for column, limit in enumerate(limits, search.goals):
            ceilings = search.ceilings() + (np.inf if is_alone else 0)
            ceilings[column] = np.inf
            row = search.best(column, ceilings)
            if row is not None and (excess := search.table[row, column] * search.spans[column]) > 0:
                reach, spec = limit.value + limit.sign * excess, description.scalars[limit.name]
                where = "anywhere in the ranges" if is_alone else "within the other limits"
                best = f"the best {where} is {reach:.5g} {spec.unit}".strip()
                blamed[limit] = f"{limit.text(description)} binds: {best}."
        if blamed:
            break
    causes = " ".join(blamed.values()) or "No one limit is to blame: relax several."
    nothing = np.empty((0, len(description.inputs)))
    return Outcome(nothing, {}, [*blamed], f"No design meets the limits. {causes}")
