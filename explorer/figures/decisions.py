"""Charts for deciding: the front, the feasible region, sensitivities and tolerances."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from explorer.analysis.answers import Answers, as_design
from explorer.analysis.evidence import differing
from explorer.analysis.optimisation import Outcome
from explorer.analysis.problem import Problem
from explorer.analysis.sensitivity import Indices, influence
from explorer.analysis.sweeps import across
from explorer.analysis.tolerances import Scatter
from explorer.figures import labels, maps, style
from explorer.figures.style import Colouring, Figure, Panels, Trace
from explorer.study.arrays import Array
from explorer.study.description import Description, Quantity
from explorer.study.geometry import Design, Window
from explorer.study.sampling import Grid
from explorer.surrogates.contract import Z_95
from explorer.surrogates.model import Model

_POINTS = 81  # each way, on the chart of the feasible region
_BINS = 50


def _is_chosen(description: Description, outcome: Outcome, design: Design) -> list[bool]:
    return [not differing(description, design, as_design(description, r)) for r in outcome.designs]


def front(description: Description, problem: Problem, outcome: Outcome, design: Design) -> Figure:
    """The first two objectives. A point's `ids` entry is its row in the front."""
    names = [*dict(problem.objectives)][1::-1]
    of, (x, y) = [description.scalars[n] for n in names], (outcome.values[n] for n in names)
    hover = [labels.design_point(description, as_design(description, r)) for r in outcome.designs]
    bars = {"color": style.BLUE, "thickness": 1, "width": 0}
    more: dict[str, Any] = {
        "error_x": bars | {"array": x.band},
        "error_y": bars | {"array": y.band},
    }
    here, rows = _is_chosen(description, outcome, design), [*map(str, range(len(hover)))]
    data = [
        style.dots(
            x.mean,
            y.mean,
            style.BLUE,
            "Pareto front, 95 % band",
            of,
            10,
            hovertext=hover,
            ids=rows,
            **more,
        ),
        style.dots(x.mean[here], y.mean[here], style.ORANGE, "This design", (), 16, "circle-open"),
    ]
    x_axis, y_axis = (style.axis(labels.full_title(spec)) for spec in of)
    return style.figure("Pareto front", data, labels.notes(of), xaxis=x_axis, yaxis=y_axis)


def parallel(
    description: Description, problem: Problem, outcome: Outcome, design: Design
) -> Figure:
    """Parallel coordinates as plain lines, which unlike Plotly's own can be clicked and printed."""
    specs = [*description.inputs.values(), *(description.scalars[name] for name in problem.names)]
    table = np.column_stack([outcome.designs, *(outcome.values[n].mean for n in problem.names)])
    low, high = table.min(axis=0), table.max(axis=0)
    low[: len(description.inputs)], high[: len(description.inputs)] = description.ranges
    heights = np.divide(table - low, high - low, np.full(table.shape, 0.5), where=high > low)
    x, lines = np.arange(len(specs), dtype=float), []
    for row, is_chosen in enumerate(_is_chosen(description, outcome, design)):
        colour, width = (style.ORANGE, 3) if is_chosen else (style.faint(style.BLUE, 0.5), 1.2)
        texts = [f"{labels.symbol(s)} = {v:.5g}" for s, v in zip(specs, table[row], strict=True)]
        more: dict[str, Any] = {
            "ids": [str(row)] * len(x),
            "hovertext": texts,
            "hoverinfo": "text",
            "meta": ["Axis", "Share of the axis"],
            "name": f"Design {row + 1}",
            "zorder": int(is_chosen),
        }
        lines.append(style.line(x, heights[row], colour, width=width) | more)
    ends = [
        style.words(x, np.full(len(x), at), [f"{v:.4g}" for v in values], style.INK)
        for at, values in ((-0.07, low), (1.06, high))
    ]
    titles = {"tickvals": x, "ticktext": [*map(labels.axis_title, specs)], "showgrid": False}
    return style.figure(
        "The front in parallel coordinates",
        [*(style.line([at, at], [0, 1], style.MUTED, width=1) for at in x), *lines, *ends],
        xaxis=style.axis("", (-0.3, len(x) - 0.7), showline=False, **titles),
        yaxis=style.axis("", (-0.14, 1.14), visible=False),
        margin={"l": 14, "r": 14, "t": 8, "b": 42},
    )


def with_limits(
    chart: Figure,
    answers: Answers,
    problem: Problem,
    design: Design,
    over: tuple[str, str],
    best: Array | None,
) -> Figure:
    """A design chart over two inputs, veiled where a limit is broken, with the `best` designs."""
    description, (x, y) = answers.description, over
    grid = Grid(*(np.linspace(*description.inputs[name].range, _POINTS) for name in (x, y)))
    broken, edges = np.zeros((_POINTS, _POINTS), bool), []
    for limit, dash in zip(problem.limits, cycle(("solid", "dash", "dot", "dashdot"))):
        found = across(answers, design, limit.name, (x, grid.x), (y, grid.y))
        broken |= (excess := limit.excess(found, problem.sure)) > 0
        points = np.vstack([*maps.contour(grid, excess, [0]), [np.nan, np.nan]])
        name = labels.subscripted(limit.text(description))
        edges.append(style.line(points[:, 0], points[:, 1], style.RED, name, (), 2.5, dash))
    of = description.inputs[x], description.inputs[y]
    veil = style.image(grid, np.where(broken, 0.0, np.nan), Colouring("", "", "Greys", 0, 1), of)
    del veil["meta"]
    veil |= {"opacity": 0.75, "showscale": False, "hovertemplate": "", "hoverinfo": "skip"}
    stars = []
    for optimum in (as_design(description, row) for row in (() if best is None else best)):
        is_off = bool(differing(description, design, optimum) - {x, y})
        name, shape = "Optimum" + ", off this cut" * is_off, "star" + "-open" * is_off
        stars.append(
            style.dots([optimum[x]], [optimum[y]], style.RED, name, of, 16, shape, cliponaxis=False)
        )
    layout, (image, *rest) = chart["layout"], chart["data"]
    layout["meta"]["notes"] += ["Pale: a limit is broken"] * bool(edges)
    layout["xaxis"]["range"], layout["yaxis"]["range"] = (spec.range for spec in of)
    return chart | {"data": [image, *[veil] * bool(edges), *rest, *edges, *stars]}


def sobol_bars(description: Description, indices: Mapping[str, Indices]) -> Figure:
    panels, symbols = (
        Panels(1, len(indices), 0.03, 0),
        [*map(labels.symbol, description.inputs.values())],
    )
    data: list[Trace] = []
    axes: dict[str, object] = {}
    for column, (name, found) in enumerate(indices.items()):
        spec = description.scalars[name]
        for title, colour, values, band in (
            ("First order: alone", style.BLUE, found.first, found.first_band),
            ("Total: with its interactions", style.ORANGE, found.total, found.total_band),
        ):
            bars = {"type": "bar", "x": symbols, "y": values, "name": title, "showlegend": True}
            bars |= {"marker": {"color": colour}, "error_y": {"array": band, "thickness": 1}}
            bars |= {"customdata": band, "meta": ["Input", f"Index of {spec.symbol}", "95 % ±"]}
            data += panels.place(
                0, column, [bars | {"texttemplate": "%{y:.2f}", "textposition": "outside"}]
            )
        y = style.axis("Share of the variance" * (not column), (0, 1.1), showticklabels=not column)
        axes |= panels.axes(0, column, style.axis(labels.full_title(spec), type="category"), y)
    notes = ["Inputs are uniform over their ranges. Bars: 95 &#37; interval of the sampling error"]
    return style.figure("Sobol indices", style.legend_once(data), notes, **axes)


def influence_map(model: Model, design: Design, field: str, name: str, window: Window) -> Figure:
    description = model.description
    spec, cause = description.fields[field], description.inputs[name]
    grid = maps.raster(description, window)
    values = influence(model, field, name, grid) + 0 * model.flow(design, [field]).on(field, grid)
    top = style.signed_range(values)
    colouring = Colouring(
        labels.axis_title(spec, "σ of "), labels.column(spec, "σ of "), "Viridis", 0, top
    )
    title = labels.literal(f"{spec.label}: standard deviation due to {cause.label}")
    note = f"Root of the total-effect variance of the uncorrected {description.called} model"
    return maps.field_map(
        description, design, window, title, [maps.Layer(lambda _: values, colouring)], [], [note]
    )


def histograms(description: Description, design: Design, found: Scatter) -> Figure:
    panels, share = (
        Panels(1, len(found.samples), 0.05, 0),
        Quantity(label="Share", symbol="Share", unit="%"),
    )
    data: list[Trace] = []
    axes: dict[str, object] = {}
    for column, (name, samples) in enumerate(found.samples.items()):
        spec, (counts, edges) = description.scalars[name], np.histogram(samples, _BINS)
        x, y = (edges[1:] + edges[:-1]) / 2, 100 * counts / len(samples)
        curve = style.line(
            x, y, style.BLUE, "Distribution", (spec, share), fill="tozeroy", fillcolor=style.BAND
        )
        reach = samples.mean() + 3 * Z_95 * samples.std() * np.array([-1, 1])
        limits = [
            k.value for k in found.chances if k.name == name and reach[0] <= k.value <= reach[1]
        ]
        lines = [style.line([v, v], [0, y.max()], style.RED, "Limit", dash="dash") for v in limits]
        data += panels.place(0, column, [curve, *lines])
        y_axis = style.axis("Share of samples [&#37;]" * (not column), rangemode="tozero")
        axes |= panels.axes(0, column, style.axis(labels.full_title(spec), nticks=5), y_axis)
    notes = [labels.design_point(description, design)]
    return style.figure(
        "Outputs under scatter of the inputs", style.legend_once(data), notes, **axes
    )
