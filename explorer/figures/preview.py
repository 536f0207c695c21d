"""One field of a case that is about to be imported."""

import numpy as np

from explorer.figures import labels, style
from explorer.readers.report import Match
from explorer.readers.vocabulary import KNOWN
from explorer.study.case import Solution
from explorer.study.description import Quantity
from explorer.study.sampling import Grid, sample

_PIXELS = (240, 720)


def field_preview(solution: Solution, match: Match, length_unit: str) -> style.Figure:
    """What is not fluid is drawn as hardware, so that a wrong plane or mask shows at once."""
    (x0, y0), (x1, y1) = solution.points.min(axis=0), solution.points.max(axis=0)
    grid, values = Grid.over((x0, x1, y0, y1), _PIXELS), solution.fields[match.name]
    image = sample(Solution(solution.points, solution.triangles, {"": values}), grid)[""]
    field = Quantity(label=match.name, symbol=match.name, unit=match.unit)
    colours = KNOWN[match.quantity].colours if match.quantity else "Viridis"
    ends = float(values.min()), float(values.max())
    colouring = style.Colouring(labels.axis_title(field), labels.column(field), colours, *ends)
    x, y = (Quantity(label=name, symbol=name, unit=length_unit) for name in "xy")
    free = {"fixedrange": False, "showgrid": False}
    return style.figure(
        "Preview",
        [style.image(grid, image.astype(np.float32), colouring, (x, y))],
        xaxis=style.axis(labels.axis_title(x), (x0, x1), **free),
        yaxis=style.axis(labels.axis_title(y), (y0, y1), **free),
        plot_bgcolor=style.HARDWARE,
    )
