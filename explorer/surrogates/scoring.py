"""Predictions set against cases, and the record of how they fared."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import BaseModel

from explorer.study.arrays import Array
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.sampling import Grid, sample
from explorer.surrogates.contract import Estimate
from explorer.surrogates.metrics import Comparison, Scale, Score, score
from explorer.surrogates.predictor import Predictor


class CaseScore(BaseModel):
    error: float | None  # in per cent: E_r for a scalar, else E_n
    mean: float | None = None  # a scalar's prediction
    std: float | None = None


class Scores(BaseModel):
    outputs: dict[str, Score]
    cases: dict[str, dict[str, CaseScore]]  # by case, then output

    @classmethod
    def of(
        cls,
        description: Description,
        comparisons: Mapping[str, Mapping[str, Comparison]],
        scales: Mapping[str, Scale],
    ) -> Self:
        """`comparisons` is by case, then output."""

        def one(name: str, case: Comparison) -> CaseScore:
            alone = score([case], scales[name])
            if name not in description.scalars:
                return CaseScore(error=alone.E_n)
            return CaseScore(error=alone.E_r, mean=case.estimate.mean[0], std=case.estimate.std[0])

        return cls(
            outputs={
                name: score([case[name] for case in comparisons.values()], scales[name])
                for name in (description.outputs if comparisons else ())
            },
            cases={
                case: {name: one(name, comparison) for name, comparison in outputs.items()}
                for case, outputs in comparisons.items()
            },
        )


def true_fields(description: Description, case: Case, grid: Grid) -> dict[str, Array]:
    """The solver's own fields on a grid; NaN outside the fluid."""
    geometry = description.shape
    y = np.abs(grid.y) if geometry.axisymmetric else grid.y
    rows, back = np.unique(y, return_inverse=True)
    fluid = geometry.fluid(case.design, grid.x[None], grid.y[:, None])
    sampled = sample(case.solution(), Grid(grid.x, rows))
    return {name: np.where(fluid, sampled[name][back], np.nan) for name in description.fields}


def compare(predictor: Predictor, case: Case) -> dict[str, Comparison]:
    """Every output of a case beside its prediction; fields on the paper's 128×256 grid."""
    description = predictor.description
    found = {
        name: Comparison(np.array([case.scalars[name]]), estimate)
        for name, estimate in predictor.scalars(description.row(case.design)[None]).items()
    }
    for name in description.profiles:
        x, truth = case.solution().profiles[name]
        stations, estimate = predictor.profile(case.design, name)
        found[name] = Comparison(truth, Estimate(*(np.interp(x, stations, v) for v in estimate)))
    if description.fields:
        grid, flow = Grid.over(description.extent), predictor.flow(case.design)
        for name, truth in true_fields(description, case, grid).items():
            fluid = np.isfinite(truth)
            estimate = Estimate(*(values[fluid] for values in flow.estimate(name, grid)))
            found[name] = Comparison(truth[fluid].astype(np.float32), estimate)
    return found
