"""What stands behind a prediction: the runs near it, and the gap to a better source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from explorer.analysis.fidelity import Corrected, better_sources
from explorer.study.arrays import Array, Indices
from explorer.study.case import Case
from explorer.study.description import Description, PublishedPoint
from explorer.study.geometry import Design
from explorer.study.store import Study
from explorer.surrogates.model import Model

SAME = 1e-4  # of an input's range
_CLOSE = 0.05


class Support(NamedTuple):
    nearest: Case
    distance: float  # Euclidean, with each input's range as 1
    inside: bool  # the convex hull of the runs


class Gap(NamedTuple):
    """The study's own source against one published value."""

    name: str
    point: PublishedPoint
    own: float
    published: float
    simulated: bool  # `own` is a case's value, and not the surrogate's

    @property
    def percent(self) -> float:
        return 100 * (self.own / self.published - 1)


def differing(description: Description, a: Design, b: Design) -> set[str]:
    """The inputs in which two designs differ."""
    return {
        name
        for name, spec in description.inputs.items()
        if abs(a[name] - b[name]) > SAME * (spec.range[1] - spec.range[0])
    }


@dataclass(frozen=True, eq=False)
class Evidence:
    study: Study
    model: Model

    @cached_property
    def runs(self) -> list[Case]:
        """The cases that the model was trained on."""
        return [self.study.cases[n] for n in self.model.card.fitted if n in self.study.cases]

    @cached_property
    def designs(self) -> Array:
        return self.study.designs(self.runs)

    @cached_property
    def values(self) -> dict[str, Array]:
        names = self.model.description.scalars
        return {n: np.array([case.scalars.get(n, np.nan) for case in self.runs]) for n in names}

    def _offsets(self, design: Design) -> Array:
        description = self.model.description
        return description.unit_cube(self.designs) - description.unit_cube(description.row(design))

    def support(self, design: Design) -> Support | None:
        """None if the study no longer holds any of the model's runs."""
        if not self.runs:
            return None
        offsets = self._offsets(design)
        distances = np.linalg.norm(offsets, axis=1)
        # Inside the hull, some weights that are not negative and sum to 1 cancel the offsets.
        system = np.vstack([np.ones(len(offsets)), offsets.T])
        residual = float(nnls(system, np.eye(len(system))[0])[1])
        return Support(self.runs[distances.argmin()], float(distances.min()), residual < 1e-8)

    def near_sweeps(self, design: Design, count: int = 6) -> Indices:
        """(inputs, count): the runs closest to the line on which only that input varies."""
        squares = self._offsets(design) ** 2
        return np.argsort(squares.sum(axis=1) - squares.T, axis=1)[:, :count]

    @cached_property
    def gaps(self) -> dict[str, list[Gap]]:
        """For each scalar, its gap at every published point that has it."""
        description = self.model.description
        found: dict[str, list[Gap]] = {name: [] for name in description.scalars}
        cases = self.study.usable("check", "test", "train")
        for label, point in description.published.points.items() if description.published else ():
            run = next(
                (c for c in cases if not differing(description, c.design, point.design)), None
            )
            for name, estimate in self.model.scalars(description.row(point.design)[None]).items():
                if name in point.scalars:
                    own = run.scalars[name] if run else float(estimate.mean[0])
                    found[name].append(Gap(label, point, own, point.scalars[name], bool(run)))
        return found

    @cached_property
    def corrections(self) -> dict[str, Corrected]:
        """By the name of the better source."""
        return {
            name: Corrected.by(self.study, self.model, name) for name in better_sources(self.study)
        }

    def unvalidated(self, design: Design, names: Sequence[str]) -> list[str]:
        """The scalars that no better source has at this design, close to it, or on either side."""
        description = self.model.description
        here = description.unit_cube(description.row(design))
        checked = {
            name
            for correction in self.corrections.values()
            for case in correction.cases
            if np.abs(description.unit_cube(description.row(case.design)) - here).max() < _CLOSE
            for name in case.scalars
        }
        return [
            name for name in names if name not in checked and not self.gaps_around(design, name)
        ]

    def gaps_around(self, design: Design, name: str) -> list[Gap]:
        """The published point at a design, or the two on either side of it along one input.

        Anywhere else the list is empty: the design is unvalidated.
        """
        description = self.model.description
        apart = [(gap, differing(description, design, gap.point.design)) for gap in self.gaps[name]]
        if here := [gap for gap, inputs in apart if not inputs]:
            return here[:1]
        for along in description.inputs:
            line = {g.point.design[along] - design[along]: g for g, by in apart if by == {along}}
            if line and min(line) < 0 < max(line):
                return [line[max(t for t in line if t < 0)], line[min(t for t in line if t > 0)]]
        return []
