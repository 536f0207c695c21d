"""Fields in their true geometry, with hardware and iso-lines."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

import contourpy
import numpy as np

from explorer.analysis.fidelity import Corrected
from explorer.errors import ExplorerError, one_of
from explorer.figures import labels, style
from explorer.figures.style import Colouring, Figure, Trace
from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.geometry import Design, Window
from explorer.study.sampling import Grid
from explorer.surrogates.model import Model

Levels = Mapping[str, Sequence[float]]  # iso-line values by field
RASTER = (192, 512)  # rows and columns across the window, so that zooming adds detail
BAND_SUFFIX = ":band"  # after a field's name, asks for its uncertainty
ON_FIELDS = ("#00aaff", "#00c853", "#ff2fd0", "#8c8c8c")  # mid-tones, to show on dark and light
ON_ERRORS = ("#00707f", "#1d7a1d", "#000000", "#8a1c7c")
_WALL = 0.05  # drawn beyond a moving wall, as a share of the fluid's largest height


class Layer(NamedTuple):
    values: Callable[[Grid], Array]
    colouring: Colouring


def whole_window(description: Description) -> Window:
    x0, x1, y0, y1 = description.extent
    wall_moves = description.geometry and isinstance(description.geometry.y[-1], str)
    top = y1 + _WALL * (y1 - y0) * bool(wall_moves)
    return x0, x1, -top if description.shape.axisymmetric else y0, top


def opening_window(description: Description) -> Window:
    return description.shape.views.get(description.shape.opening) or whole_window(description)


def raster(description: Description, window: Window) -> Grid:
    """Pixels over the part of the window in which fluid can be."""
    x0, x1, y0, y1 = whole_window(description)
    seen = max(x0, window[0]), min(x1, window[1]), max(y0, window[2]), min(y1, window[3])
    return Grid.over(seen if seen[0] < seen[1] and seen[2] < seen[3] else window, RASTER)


def default_levels(description: Description) -> Levels:
    return {name: spec.iso for name, spec in description.fields.items() if spec.iso}


def field_colouring(model: Model, name: str) -> Colouring:
    """The range is that of all training runs, so it holds still while the design moves."""
    spec, scale = model.description.fields[name], model.scale(name)
    low, high = np.clip([scale.low, scale.high], *spec.bounds).tolist()
    return Colouring(labels.axis_title(spec), labels.column(spec), spec.colours, low, high)


def band_colouring(model: Model, name: str) -> Colouring:
    spec, top = model.description.fields[name], style.round_up(3 * model.typical_band(name))
    return Colouring(labels.axis_title(spec, "± "), labels.column(spec, "± "), "Cividis", 0, top)


def contour(grid: Grid, values: Array, levels: Sequence[float]) -> list[Array]:
    """For each level its (points, 2) lines, with a row of NaN between two pieces."""
    # `contour_generator` would spend five times the contouring on building masked arrays.
    x, y = np.broadcast_arrays(grid.x, grid.y[:, None])
    generator = contourpy.SerialContourGenerator(
        x,
        y,
        values.astype(float),
        np.isnan(values),
        corner_mask=False,
        line_type=contourpy.LineType.ChunkCombinedNan,
        fill_type=contourpy.FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=contourpy.ZInterp.Linear,
    )
    found = (chunks[0][0] for chunks in generator.multi_lines(list(levels)))
    return [np.asarray(np.empty((0, 2)) if points is None else points) for points in found]


def iso_lines(
    description: Description,
    levels: Levels,
    gridded: Callable[[str], tuple[Grid, Array]],
    colours: Sequence[str] = ON_FIELDS,
    dash: str = "solid",
    suffix: str = "",
) -> list[Trace]:
    """Lines of `gridded(field)`, which is mirrored if it covers one side of the axis."""
    palette, of, traces = cycle(colours), labels.coordinates(description), []
    for name, wanted in levels.items():
        grid, values = gridded(name)
        mirror = description.shape.axisymmetric and grid.y[0] >= 0
        for level, points in zip(wanted, contour(grid, values, wanted), strict=True):
            if mirror:
                points = np.concatenate([points, [[np.nan, np.nan]], points * [1, -1]])
            x, y = points.T.astype(np.float32, order="C")
            title = f"{labels.symbol(description.fields[name])} = {level:g}{suffix}"
            # A trace without points would lose its legend entry.
            x, y = (x, y) if len(x) else np.full((2, 1), np.nan)
            traces.append(style.line(x, y, next(palette), title, of, 1.5, dash))
    return [trace | {"hoverinfo": "skip", "hovertemplate": ""} for trace in traces]


def _hardware(description: Description, design: Design) -> list[Trace]:
    """Without a block geometry, all that is not fluid just shows the background."""
    if not (geometry := description.geometry):
        return []
    boxes = geometry.solids(design, whole_window(description)[3])
    if geometry.axisymmetric:
        boxes += [(x0, x1, -y1, -y0) for x0, x1, y0, y1 in boxes]
    rings = [[(a, c), (b, c), (b, d), (a, d), (a, c), (np.nan, np.nan)] for a, b, c, d in boxes]
    x, y = np.array(rings).reshape(-1, 2).T.copy()
    return [style.patch(x, y, style.HARDWARE)]


def field_map(
    description: Description,
    design: Design,
    window: Window,
    title: str,
    layers: Sequence[Layer],
    lines: Sequence[Trace] = (),
    notes: Sequence[str] = (),
) -> Figure:
    """One layer fills the window; of two, the first lies above the axis and the second below."""
    of, grid = labels.coordinates(description), raster(description, window)
    if len(layers) == 1:
        data = [style.image(grid, layers[0].values(grid), layers[0].colouring, of)]
    else:
        half = (grid.y[1] - grid.y[0]) / 2
        bottom, top = grid.y[0] - half, grid.y[-1] + half
        data = []
        spans = (max(0, bottom), top), (bottom, min(0, top))
        for layer, (y0, y1), middle in zip(layers, spans, (0.75, 0.25), strict=True):
            if y1 > y0:
                rows = max(2, round((y1 - y0) / (2 * half)))
                part = Grid(grid.x, Grid.over((0, 1, y0, y1), (rows, 1)).y)
                bar = {"len": 0.5, "y": middle, "nticks": 4}
                data.append(style.image(part, layer.values(part), layer.colouring, of, **bar))
    free = {"fixedrange": False, "showgrid": False, "constrain": "domain"}
    figure = style.figure(
        title,
        [*data, *_hardware(description, design), *lines],
        [labels.design_point(description, design), *notes],
        xaxis=style.axis(labels.axis_title(of[0]), window[:2], **free),
        yaxis=style.axis(labels.axis_title(of[1]), window[2:], scaleanchor="x", **free),
        plot_bgcolor=style.HARDWARE,
        margin={"l": 54, "r": 92, "t": 28, "b": 38, "autoexpand": False},
    )
    figure["layout"]["legend"] |= {"itemclick": False, "itemdoubleclick": False}
    return figure


def predicted_map(
    model: Model,
    design: Design,
    shown: Sequence[str],
    levels: Levels | None = None,
    window: Window | None = None,
    corrected: Corrected | None = None,
) -> Figure:
    """`corrected` replaces the colours of the fields that it has, and not the iso-lines.

    `shown` holds one field, or the upper and the lower one; `T:band` is T's uncertainty.
    """
    description = model.description
    if len(shown) > 1 and not description.shape.axisymmetric:
        raise ExplorerError("Only an axisymmetric study can show two fields on one map.")
    levels = default_levels(description) if levels is None else levels
    names = [one_of(s.removesuffix(BAND_SUFFIX), description.fields, "field") for s in shown]
    flow = model.flow(design, [*{*names, *levels}])

    def layer(name: str, is_band: bool) -> Layer:
        colouring = (band_colouring if is_band else field_colouring)(model, name)
        if corrected is None or name not in corrected.outputs:
            return Layer(lambda grid: flow.on(name, grid, is_band), colouring)
        better, title = corrected.flow(design, [name]), labels.literal(corrected.label)
        colouring = colouring._replace(
            title=f"{colouring.title}, {title}", column=f"{corrected.label} {colouring.column}"
        )
        if not is_band:
            return Layer(lambda grid: better.estimate(name, grid).mean, colouring)
        top = style.round_up(0.2 * (model.scale(name).high - model.scale(name).low))
        return Layer(lambda grid: better.estimate(name, grid).band, colouring._replace(high=top))

    specs = [(description.fields[n], n != s) for n, s in zip(names, shown, strict=True)]
    return field_map(
        description,
        design,
        window or opening_window(description),
        " above, ".join(labels.literal(s.label + ", 95 % band" * band) for s, band in specs)
        + " below" * (len(specs) > 1),
        [layer(name, band) for name, (_, band) in zip(names, specs, strict=True)],
        iso_lines(description, levels, flow.gridded),
        labels.notes(description.fields[name] for name in dict.fromkeys(names)),
    )
