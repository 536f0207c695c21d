"""The design of experiments as joint plots (Figure 3 of the injector paper)."""

import numpy as np

from explorer.figures import labels, style
from explorer.figures.style import Figure, Panels, Trace
from explorer.study.case import Case
from explorer.study.store import Study

_LOOKS = {
    **{split: (colour, "circle") for split, colour in style.SPLIT_COLOURS.items()},
    "filtered": (style.MUTED, "square-open"),
    "crashed": (style.RED, "x"),
}
_BINS = 10


def joint_plots(study: Study) -> Figure:
    """Each pair of inputs below the diagonal, and each input's histogram on it."""
    inputs = study.description.inputs
    groups: dict[str, list[Case]] = {name: [] for name in _LOOKS}
    for case in study.cases.values():
        groups[case.split if case.status == "ok" else case.status].append(case)
    groups = {name: cases for name, cases in groups.items() if cases}

    def trace(group: str, x: str, y: str) -> Trace:
        cases, (colour, shape) = groups[group], _LOOKS[group]
        name, along = f"{group} ({len(cases)})", [case.design[x] for case in cases]
        if x != y:
            of, hover = (inputs[x], inputs[y]), [case.name for case in cases]
            up = [case.design[y] for case in cases]
            return style.dots(along, up, colour, name, of, 8, shape, hovertext=hover)
        counts, edges = np.histogram(along, _BINS, inputs[x].range)
        return {
            "type": "bar",
            "x": (edges[1:] + edges[:-1]) / 2,
            "y": counts,
            "name": name,
            "legendgroup": name,
            "marker": {"color": colour, "opacity": 0.75},
            "showlegend": len(inputs) == 1,
            "meta": [labels.column(inputs[x]), "runs"],
        }

    panels = Panels(len(inputs), len(inputs), 0.06, 0.04)
    data: list[Trace] = []
    axes: dict[str, object] = {}
    for row, y in enumerate(inputs):
        for column, x in enumerate([*inputs][: row + 1]):
            data += panels.place(row, column, [trace(group, x, y) for group in groups])
            title = labels.full_title(inputs[x]) * (row == len(inputs) - 1)
            side = labels.axis_title(inputs[y]) * (column == 0)
            y_axis = (
                style.axis("runs") if x == y else style.axis(side, style.padded(*inputs[y].range))
            )
            axes |= panels.axes(
                row, column, style.axis(title, style.padded(*inputs[x].range)), y_axis
            )
    return style.figure(
        "Design of experiments", style.legend_once(data), barmode="stack", bargap=0.08, **axes
    )
