"""The solver's own results, where a model is trained or judged."""

import numpy as np

from explorer.study.arrays import Array
from explorer.study.case import Solution
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.layout import mirrored
from explorer.study.sampling import Grid, locate


def true_fields(
    description: Description, design: Design, solution: Solution, grid: Grid
) -> dict[str, Array]:
    """The solver's own fields on a grid; NaN outside the fluid."""
    geometry = description.geometry
    names = [name for name in description.fields if name in solution.fields]

    def one_side(grid: Grid) -> Array:
        stencil = locate(solution.points, solution.triangles, grid)
        found = np.array([stencil.apply(solution.fields[name]) for name in names])
        if geometry:
            found[:, ~geometry.fluid(design, grid.x[None], grid.y[:, None])] = np.nan
        return found

    return dict(zip(names, mirrored(description.shape.axisymmetric, grid, one_side), strict=True))
