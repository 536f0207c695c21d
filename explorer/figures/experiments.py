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
_MOST_PAIRED = 8  # inputs; the pairs of more are too small to read, and too slow to draw
_COLUMNS = 4


def joint_plots(study: Study) -> Figure:
    """Each pair of inputs below the diagonal, and each input's histogram on it.

    Of many inputs, the histograms alone.
    """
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
            "showlegend": not 1 < len(inputs) <= _MOST_PAIRED,
            "meta": [labels.column(inputs[x]), "runs"],
        }

    if is_paired := len(inputs) <= _MOST_PAIRED:
        panels = Panels(len(inputs), len(inputs), 0.06, 0.04)
        numbered = [*enumerate(inputs)]
        shown = {(j, i): (x, y) for j, y in numbered for i, x in numbered[: j + 1]}
    else:
        panels = Panels(-(-len(inputs) // _COLUMNS), _COLUMNS, 0.06, 0.06)
        shown = {divmod(n, _COLUMNS): (x, x) for n, x in enumerate(inputs)}
    data: list[Trace] = []
    axes: dict[str, object] = {}
    for (row, column), (x, y) in shown.items():
        data += panels.place(row, column, [trace(group, x, y) for group in groups])
        title = labels.full_title(inputs[x]) * (row == panels.rows - 1 or not is_paired)
        side = labels.axis_title(inputs[y]) * (column == 0)
        y_axis = style.axis("runs") if x == y else style.axis(side, style.padded(*inputs[y].range))
        axes |= panels.axes(row, column, style.axis(title, style.padded(*inputs[x].range)), y_axis)
    return style.figure(
        "Design of experiments", style.legend_once(data), barmode="stack", bargap=0.08, **axes
    )
