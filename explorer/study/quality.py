"""The injector paper's quality filters (its equations 8 and 9), and the user's last word."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from explorer.study.case import Case
from explorer.study.description import Description

Decision = Literal["keep", "exclude"]
Z_LIMIT = 3.0


def solver_settings(cases: Iterable[Case]) -> str:
    """A study's settings are those of its first case that records any."""
    return next((case.settings for case in cases if case.settings), "")


def screen(
    description: Description, cases: Sequence[Case], decisions: Mapping[str, Decision]
) -> list[Case]:
    """Give each finished case its status and reason.

    A scalar outside its physical bounds (a negative pressure drop) or other solver settings
    than the study's first case exclude a case. A z-score above 3 only flags it: a converged
    extreme design is information. Mean and spread come from the training cases alone.
    """
    settings = solver_settings(cases)

    def faults(case: Case) -> list[str]:
        found = [
            f"{name} = {case.scalars[name]:.4g} is not physical"
            for name, spec in description.scalars.items()
            if not spec.bounds[0] <= case.scalars[name] <= spec.bounds[1]
        ]
        if case.settings not in ("", settings):
            found.append("its solver settings differ from the study's")
        return found

    sound = [c for c in cases if c.status == "ok" and c.split == "train" and not faults(c)]
    columns = {name: np.array([c.scalars[name] for c in sound]) for name in description.scalars}
    moments = {name: (v.mean(), v.std()) for name, v in columns.items() if sound and np.ptp(v) > 0}

    def judge(case: Case) -> Case:
        scores = {name: (case.scalars[name] - m) / s for name, (m, s) in moments.items()}
        flags = [f"z-score of {name} is {z:.1f}" for name, z in scores.items() if abs(z) > Z_LIMIT]
        found, decision = faults(case), decisions.get(case.name)
        excluded = decision == "exclude" or (bool(found) and decision != "keep")
        verdict = [f"{'excluded' if excluded else 'kept'} by the user"] if decision else []
        reason = "; ".join(verdict + found + flags)
        return replace(case, status="filtered" if excluded else "ok", reason=reason)

    return [case if case.status == "crashed" else judge(case) for case in cases]
