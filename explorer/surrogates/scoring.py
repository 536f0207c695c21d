"""Predictions set against cases, and the record of how they fared."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import BaseModel

from explorer.study.arrays import Array
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.sampling import Grid
from explorer.study.truth import true_fields
from explorer.surrogates.contract import Estimate
from explorer.surrogates.metrics import Comparison, Scale, Score, relative_error, score, share
from explorer.surrogates.predictor import Predictor


def headline_metric(description: Description, output: str) -> str:
    """The one that the injector paper reports."""
    return "E_r" if output in description.scalars else "E_n"


class CaseScore(BaseModel):
    error: float | None  # in per cent: E_r for a scalar, else E_n
    mean: float | None = None  # a scalar's prediction
    std: float | None = None


class Scores(BaseModel):
    outputs: dict[str, Score]
    cases: dict[str, dict[str, CaseScore]]  # by case, then output

    def errors(self, description: Description) -> dict[str, float | None]:
        """Each output's headline error."""
        return {n: getattr(s, headline_metric(description, n)) for n, s in self.outputs.items()}

    @classmethod
    def of(
        cls,
        description: Description,
        comparisons: Mapping[str, Mapping[str, Comparison]],
        scales: Mapping[str, Scale],
    ) -> Self:
        """`comparisons` is by case, then output."""

        def one(name: str, case: Comparison) -> CaseScore:
            scale, (mean, std) = scales[name], case.estimate
            if name not in description.scalars:
                return CaseScore(error=share(np.abs(case.error).mean(), scale.mean))
            miss = abs(float(relative_error(case.error, case.truth, scale)[0]))
            return CaseScore(error=None if math.isnan(miss) else miss, mean=mean[0], std=std[0])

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


def truths(description: Description, case: Case) -> dict[str, Array]:
    """A case's outputs where they are scored: fields on the 128×256 grid, NaN outside the fluid."""
    found = {name: np.array([case.scalars[name]]) for name in description.scalars}
    found |= {name: case.solution().profiles[name][1] for name in description.profiles}
    if description.fields:
        fields = true_fields(
            description, case.design, case.solution(), Grid.over(description.extent)
        )
        found |= {name: values.astype(np.float32) for name, values in fields.items()}
    return found


def compare(
    predictor: Predictor, case: Case, of: Description | None = None
) -> dict[str, Comparison]:
    """The outputs that `of` has, or else the predictor's own, beside the case's."""
    description, design = of or predictor.surrogate.description, case.design
    truth = truths(description, case)
    found = predictor.scalars(description.row(design)[None], [*description.scalars])
    for name in description.profiles:
        x, (stations, estimate) = case.solution().profiles[name][0], predictor.profile(design, name)
        found[name] = Estimate(*(np.interp(x, stations, values) for values in estimate))
    if description.fields:
        grid, flow = Grid.over(description.extent), predictor.flow(design, [*description.fields])
        for name in description.fields:
            found[name] = Estimate(*(part.astype(np.float32) for part in flow.estimate(name, grid)))
    return {name: Comparison.where_fluid(truth[name], found[name]) for name in description.outputs}
