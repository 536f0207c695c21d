"""How outputs answer to the design: the profiler, the design charts, and profiles along x."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product

import numpy as np
from plotly.colors import sample_colorscale

from explorer.analysis.answers import Answers
from explorer.analysis.evidence import Evidence, differing
from explorer.analysis.fidelity import Corrected
from explorer.analysis.sweeps import Sweep, across, along_each
from explorer.figures import labels, style
from explorer.figures.maps import contour
from explorer.figures.style import Colouring, Figure, Panels, Trace
from explorer.study.arrays import Array
from explorer.study.description import Quantity
from explorer.study.geometry import Design
from explorer.study.sampling import Grid
from explorer.surrogates.contract import Estimate
from explorer.surrogates.model import Model

POINTS = 41  # each way on a design chart
_BREAK = np.full((1, 2), np.nan)
FAMILY_SIZE = 5
_FAMILY = sample_colorscale("Viridis", FAMILY_SIZE, high=0.82)


def _span(evidence: Evidence, name: str) -> tuple[float, float]:
    """All runs and published values fit, so the axis holds still while the design moves."""
    scale = evidence.model.scale(name)
    values = [scale.low, scale.high, *(gap.published for gap in evidence.gaps[name])]
    return style.padded(min(values), max(values), 0.1)


def _published(
    evidence: Evidence, design: Design, name: str, x: str, y: str, free: set[str]
) -> list[Trace]:
    """Published points: filled where only `free` inputs differ from the design, else hollow."""
    description, gaps = evidence.model.description, evidence.gaps[name]
    off = tuple(not differing(description, design, gap.point.design) <= free for gap in gaps)
    return _published_traces(evidence, name, x, y, off)


@lru_cache(maxsize=64)
def _published_traces(
    evidence: Evidence, name: str, x: str, y: str, off: tuple[bool, ...]
) -> list[Trace]:
    description, gaps = evidence.model.description, evidence.gaps[name]
    if not (description.published and gaps):
        return []
    of = description.inputs[x], (description.inputs | description.scalars)[y]
    traces = []
    for is_off, shape, suffix in ((False, "diamond", ""), (True, "diamond-open", ", off this cut")):
        kept = [gap for gap, gap_is_off in zip(gaps, off, strict=True) if gap_is_off == is_off]
        points = [gap.point.design | gap.point.scalars for gap in kept]
        traces.append(
            style.dots(
                [point[x] for point in points] or [np.nan],
                [point[y] for point in points] or [np.nan],
                style.ORANGE,
                description.published.source + suffix,
                of,
                size=9,
                shape=shape,
                hovertext=[f"{labels.literal(gap.name)}: {gap.published:g}" for gap in kept],
            )
        )
    return traces


def _citation(evidence: Evidence, names: Sequence[str]) -> str:
    published = evidence.model.description.published
    shown = published and any(evidence.gaps[name] for name in names)
    return (
        labels.literal(f"{published.source}: {published.citation}") if published and shown else ""
    )


@lru_cache(maxsize=8)
def _profiler_axes(evidence: Evidence, names: tuple[str, ...]) -> tuple[Panels, dict[str, object]]:
    description = evidence.model.description
    panels = Panels(len(names), len(description.inputs), 0.025, 0.045)
    axes: dict[str, object] = {}
    title = labels.full_title if len(description.inputs) <= 4 else labels.axis_title
    for (row, name), (column, spec) in product(
        enumerate(names), enumerate(description.inputs.values())
    ):
        bottom, left = row == len(names) - 1, column == 0
        x = style.axis(title(spec) * bottom, style.padded(*spec.range, 0.03))
        y = style.axis(
            labels.axis_title(description.scalars[name]) * left, _span(evidence, name), nticks=4
        )
        axes |= panels.axes(
            row, column, x | {"showticklabels": bottom}, y | {"showticklabels": left}
        )
    return panels, axes


def _better(
    corrected: Corrected, x: Array, curves: Estimate, row: int, of: Sequence[Quantity]
) -> list[Trace]:
    curve, name = Estimate(curves.mean[row], curves.std[row]), labels.literal(corrected.label)
    return style.banded(x, curve, name, of, style.ORANGE, style.faint(style.ORANGE))


def profiler(
    evidence: Evidence, design: Design, sweep: Sweep, corrected: Corrected | None = None
) -> Figure:
    """Each scalar against each input, through the design."""
    description, names = evidence.model.description, [*sweep.curves]
    positions, curves, here = sweep
    near = evidence.near_sweeps(design)
    better = (
        along_each(corrected, design, [n for n in names if n in corrected.outputs]).curves
        if corrected
        else {}
    )
    panels, axes = _profiler_axes(evidence, tuple(names))
    data: list[Trace] = []
    for row, name in enumerate(names):
        scalar = description.scalars[name]
        for column, (key, spec) in enumerate(description.inputs.items()):
            of, runs = (spec, scalar), near[column]
            curve = Estimate(curves[name].mean[column], curves[name].std[column])
            at, values = evidence.designs[runs, column], evidence.values[name][runs]
            traces = [
                style.dots(at, values, "#9aa3b0", f"Nearby {description.called} runs", of, size=6),
                *style.banded(positions[column], curve, "Surrogate, 95 % band", of),
                *(
                    _better(corrected, positions[column], better[name], column, of)
                    if corrected and name in better
                    else ()
                ),
                *_published(evidence, design, name, key, name, {key}),
                style.dots([design[key]], here[name].mean, style.INK, "This design", of, size=8),
            ]
            data += panels.place(row, column, traces)
    notes = labels.notes(description.scalars[name] for name in names)
    return style.figure(
        "Each output against each input",
        style.legend_once(data),
        [labels.design_point(description, design), *notes, _citation(evidence, names)],
        **axes,
    )


def _chart_notes(evidence: Evidence, design: Design, name: str) -> list[str]:
    description = evidence.model.description
    scalar = description.scalars[name]
    return [
        labels.design_point(description, design),
        *labels.notes([scalar]),
        labels.literal(scalar.caveat),
        _citation(evidence, [name]),
    ]


def design_contours(
    evidence: Evidence, design: Design, name: str, x: str, y: str, answers: Answers | None = None
) -> Figure:
    """One scalar over two inputs (Figure 5 of the injector paper)."""
    model = evidence.model
    scalar, scale = model.description.scalars[name], model.scale(name)
    of = model.description.inputs[x], model.description.inputs[y]
    grid = Grid(*(np.linspace(*spec.range, POINTS) for spec in of))
    values = across(answers or model, design, name, (x, grid.x), (y, grid.y)).mean
    step = style.round_up((scale.high - scale.low) / 14 or abs(scale.high))
    levels = step * np.arange(np.ceil(values.min() / step), values.max() / step)[:40]
    lines = contour(grid, values, levels.tolist())
    joined = np.vstack([_BREAK, *(part for points in lines for part in (points, _BREAK))])
    named = [
        (p[len(p) // 2], v) for p, v in zip(lines, levels, strict=True) if len(p) > POINTS // 3
    ]
    spots: Array = np.array([point for point, _ in named]).reshape(-1, 2)
    colouring = Colouring(
        labels.axis_title(scalar), labels.column(scalar), "Viridis", *_span(evidence, name)
    )
    data = [
        style.image(grid, values, colouring, of),
        style.line(joined[:, 0], joined[:, 1], "rgba(255,255,255,0.5)", width=1),
        style.words(spots[:, 0], spots[:, 1], [f"{v:.6g}" for _, v in named], "white"),
        *_published(evidence, design, name, x, y, {x, y}),
        style.dots([design[x]], [design[y]], style.INK, "This design", of, 10, showlegend=False),
    ]
    x_axis, y_axis = (
        style.axis(labels.full_title(s), style.padded(*s.range, 0.0125), showgrid=False) for s in of
    )
    return style.figure(
        labels.full_title(scalar),
        data,
        _chart_notes(evidence, design, name),
        xaxis=x_axis,
        yaxis=y_axis,
    )


def design_families(
    evidence: Evidence,
    design: Design,
    name: str,
    x: str,
    y: str,
    corrected: Corrected | None = None,
) -> Figure:
    """One scalar against `x`, as a curve for each of several values of `y`."""
    description = evidence.model.description
    scalar, along, family = description.scalars[name], description.inputs[x], description.inputs[y]
    positions = np.linspace(*along.range, POINTS)
    members = np.linspace(*family.range, FAMILY_SIZE).round(family.decimals).clip(*family.range)
    found = across(evidence.model, design, name, (x, positions), (y, np.append(members, design[y])))
    data = [
        style.line(
            positions,
            curve,
            colour,
            f"{labels.symbol(family)} = {value:g} {labels.literal(family.unit)}",
            (along, scalar),
            width=1.5,
            customdata=np.full(POINTS, value),
        )
        for value, curve, colour in zip(members, found.mean, _FAMILY, strict=False)
    ]
    for trace in data:
        trace["meta"].append(labels.column(family))
    own = Estimate(found.mean[-1], found.std[-1])
    if corrected and name in corrected.outputs:
        better = across(corrected, design, name, (x, positions), (y, np.array([design[y]])))
        data += _better(corrected, positions, better, 0, (along, scalar))
    here = evidence.model.scalars(description.row(design)[None], [name])[name].mean
    data += [
        *style.banded(positions, own, f"This {labels.symbol(family)}", (along, scalar), style.INK),
        *_published(evidence, design, name, x, name, {x}),
        style.dots([design[x]], here, style.INK, "This design", (along, scalar), size=9),
    ]
    return style.figure(
        labels.full_title(scalar),
        data,
        _chart_notes(evidence, design, name),
        xaxis=style.axis(labels.full_title(along), style.padded(*along.range, 0.02)),
        yaxis=style.axis(labels.axis_title(scalar), _span(evidence, name)),
        legend={"font": {"size": 12}},
        margin={"l": 62, "r": 14, "t": 12, "b": 44},
    )


def profile(model: Model, design: Design, name: str) -> Figure:
    description = model.description
    spec, scale = description.profiles[name], model.scale(name)
    x, estimate = model.profile(design, name)
    of = labels.coordinates(description)[0], spec
    return style.figure(
        labels.literal(spec.label),
        style.banded(x, estimate, "Surrogate, 95 % band", of),
        [labels.design_point(description, design), *labels.notes([spec])],
        xaxis=style.axis(labels.axis_title(of[0]), (x[0], x[-1])),
        yaxis=style.axis(labels.axis_title(spec), style.padded(scale.low, scale.high)),
    )
