"""A model corrected by a few cases of a better source: a Gaussian process on their difference.

This is Kennedy and O'Hagan's model with the scale factor held at 1, as a few cases cannot tell it
from the difference. Positive scalars are corrected by a ratio.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.special import stdtrit

from explorer.errors import ExplorerError, one_of
from explorer.study.arrays import Array
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.sampling import Grid
from explorer.study.store import Study
from explorer.surrogates.aligning import Alignment, align
from explorer.surrogates.contract import Z_95, Estimate
from explorer.surrogates.gp import GaussianProcesses
from explorer.surrogates.model import Model
from explorer.surrogates.predictor import Flow

PUBLISHED = "published"
# Where the cases do not vary an input, its length stays at this prior's mean, which is one range.
# The difference may then change along it as much as it has been seen to differ from zero.
_LOG_LENGTH = (0.0, 0.5, 0.0)


class _Difference(NamedTuple):
    process: GaussianProcesses
    sizes: Array  # (batch, 1, columns): the standard deviation for a unit variance

    @classmethod
    def fit(cls, cube: Array, values: Array) -> Self:
        """`values` is (batch, cases, columns)."""
        x, y = torch.as_tensor(cube).double(), torch.as_tensor(values).double()
        process = GaussianProcesses.fit(x, y, log_length=_LOG_LENGTH)
        # Student's t for the few cases, over the normal quantile.
        widening = float(stdtrit(len(np.unique(cube, axis=0)), 0.975)) / Z_95
        amplitudes = process.whitened.square().mean(1, keepdim=True)
        return cls(process, widening * amplitudes.sqrt().numpy())

    @torch.inference_mode()
    def at(self, cube: Array) -> Estimate:
        """Each (batch, designs, columns)."""
        mean, variance = self.process.predict(torch.as_tensor(cube).double())
        return Estimate(mean.numpy(), np.sqrt(variance.numpy())[..., None] * self.sizes)


def better_sources(study: Study) -> list[str]:
    """The attached sets of cases, then the published points."""
    attached = [name for name, found in study.attached.items() if found.usable("check")]
    return attached + [PUBLISHED] * (study.description.published is not None)


@dataclass(frozen=True, eq=False)
class Corrected:
    """Outputs that the better source lacks stay as the model gives them."""

    model: Model
    source: str  # such as LES
    origin: str  # in words
    cases: list[Case]
    of: Description | None = None  # the attached cases' own

    @classmethod
    def by(cls, study: Study, model: Model, better: str | None = None) -> Self:
        known, published = better_sources(study), model.description.published
        if not known:
            raise ExplorerError(
                f"{study.name} has no higher-fidelity cases. Add some with `import --attach`."
            )
        better = one_of(better or known[0], known, "better source")
        if better in study.attached:
            of, cases = study.attached[better].description, study.attached[better].usable("check")
            source = better if of.source in ("unstated", model.description.source) else of.source
            return cls(model, source, f"{len(cases)} attached cases ({better})", cases, of)
        assert published
        points = published.points.items()
        cases = [Case(name, "check", point.design, point.scalars) for name, point in points]
        return cls(model, published.source, f"{len(cases)} published points", cases)

    @property
    def description(self) -> Description:
        return self.model.description

    @property
    def label(self) -> str:
        return f"{self.source}-corrected"

    @cached_property
    def outputs(self) -> list[str]:
        """Those that it corrects."""
        found = {name for case in self.cases for name in case.scalars}
        found |= {*self.of.fields} if self.of else set()
        return [name for name in self.description.outputs if name in found]

    def _cube(self, cases: Sequence[Case]) -> Array:
        description = self.description
        return description.unit_cube(np.array([description.row(case.design) for case in cases]))

    @cached_property
    def _scalars(self) -> list[tuple[dict[str, bool], _Difference]]:
        """Scalars that the same cases have are one batch. Each says whether it is a ratio."""
        groups: dict[tuple[bool, ...], list[str]] = {}
        for name in filter(self.description.scalars.__contains__, self.outputs):
            groups.setdefault(tuple(name in case.scalars for case in self.cases), []).append(name)
        found = []
        for has, names in groups.items():
            cases, is_ratio, values = [*compress(self.cases, has)], {}, []
            rows = np.array([self.description.row(case.design) for case in cases])
            for name, (own, _) in self.model.scalars(rows, names).items():
                better = np.array([case.scalars[name] for case in cases])
                is_ratio[name] = min(self.model.scale(name).low, own.min(), better.min()) > 0
                values.append(np.log(better / own) if is_ratio[name] else better - own)
            found.append(
                (is_ratio, _Difference.fit(self._cube(cases), np.array(values)[..., None]))
            )
        return found

    def scalars(self, designs: Array, names: Sequence[str] | None = None) -> dict[str, Estimate]:
        return self.correct(designs, self.model.scalars(designs, names))

    def correct(self, designs: Array, own: dict[str, Estimate]) -> dict[str, Estimate]:
        """From the model's own answers at these designs."""
        found, cube = dict(own), self.description.unit_cube(designs)
        for is_ratio, difference in self._scalars:
            shifts, spreads = (values[..., 0] for values in difference.at(cube))
            for name, shift, spread in zip(is_ratio, shifts, spreads, strict=True):
                if name in own:
                    mean, std = own[name]
                    mean = mean * np.exp(shift) if is_ratio[name] else mean + shift
                    std = np.hypot(std, spread * mean if is_ratio[name] else spread)
                    found[name] = Estimate(mean.clip(*self.description.scalars[name].bounds), std)
        return found

    @cached_property
    def _fields(self) -> tuple[Alignment, dict[str, Array], dict[str, _Difference]]:
        """The differences on the better cases' own meshes, aligned as any fields are."""
        assert self.of
        alignment, rows = align(self.of, self.cases), []
        for case in self.cases:
            solution, flow = case.solution(), self.model.flow(case.design, [*self.of.fields])
            own = {name: flow.at(name, *solution.points.T).mean for name in flow.fields}
            gaps: dict[str, Array] = {n: np.nan_to_num(solution.fields[n] - own[n]) for n in own}
            rows.append(alignment.snapshots(case.name, case.design, replace(solution, fields=gaps)))
        snapshots = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        centres = {name: snapshots[name].mean(axis=0) for name in alignment.outline}
        cube = self._cube(self.cases)
        fitted = {
            n: _Difference.fit(cube, v[None] - centres.get(n, 0)) for n, v in snapshots.items()
        }
        return alignment, centres, fitted

    def flow(self, design: Design, names: Sequence[str] | None = None) -> "CorrectedFlow":
        own = self.model.flow(design, names)
        shifts = Flow(own.axisymmetric, {}, {})
        if wanted := [name for name in own.fields if name in self.outputs]:
            alignment, centres, fitted = self._fields
            cube = self.description.unit_cube(self.description.row(design)[None])
            outline = {name: centres[name] + fitted[name].at(cube).mean[0, 0] for name in centres}
            shifts.layouts.update(dict.fromkeys(wanted, alignment.layout(design, outline)))
            for name in wanted:
                shifts.fields[name] = Estimate(
                    *(alignment.expand(v[0, 0]) for v in fitted[name].at(cube))
                )
        return CorrectedFlow(self.description, own, shifts)


@dataclass(frozen=True)
class CorrectedFlow:
    description: Description
    own: Flow
    shifts: Flow

    @property
    def fields(self) -> list[str]:
        return [*self.own.fields]

    def estimate(self, name: str, grid: Grid) -> Estimate:
        shift = self.shifts.estimate(name, grid) if name in self.shifts.fields else None
        return self._sum(name, self.own.estimate(name, grid), shift)

    def at(self, name: str, x: Array, y: Array) -> Estimate:
        shift = self.shifts.at(name, x, y) if name in self.shifts.fields else None
        return self._sum(name, self.own.at(name, x, y), shift)

    def _sum(self, name: str, own: Estimate, shift: Estimate | None) -> Estimate:
        if shift is None:
            return own
        mean = (own.mean + shift.mean).clip(*self.description.fields[name].bounds)
        return Estimate(mean, np.hypot(own.std, shift.std))
