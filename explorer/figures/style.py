"""The look that all figures share, and the few kinds of trace that they are made of.

Live figures use only what `assets/paint.js` can draw too: evenly spaced heatmaps, and scatter
traces with lines, a fill, text, or circle and diamond markers.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from plotly.colors import get_colorscale, hex_to_rgb, named_colorscales

from explorer.errors import one_of
from explorer.figures.labels import column, symbol
from explorer.study.arrays import Array
from explorer.study.description import Quantity
from explorer.study.sampling import Grid
from explorer.surrogates.contract import Estimate

Figure = dict[str, Any]
Trace = dict[str, Any]
Values = Array | Sequence[float]

INK, MUTED, RULE, HARDWARE = "#1c2430", "#5b6675", "#e4e8ee", "#a9b0ba"
BLUE, ORANGE, GREEN, RED = "#1c64c8", "#d9640a", "#12805c", "#c42b3a"
BAND = "rgba(28,100,200,0.22)"
SPLIT_COLOURS = {"train": BLUE, "test": ORANGE, "check": GREEN}
DIVERGING = "RdBu_r"
FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"


class Colouring(NamedTuple):
    title: str  # Plotly markup
    column: str
    colours: str
    low: float
    high: float


def figure(title: str, data: list[Trace], notes: Sequence[str] = (), /, **layout: Any) -> Figure:
    """`title` and `notes` (Plotly markup) are printed when the figure is saved."""
    base = {
        "font": {"family": FONT, "size": 13, "color": INK},
        "margin": {"l": 62, "r": 14, "t": 28, "b": 42},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 12}},
        "meta": {"title": title, "notes": [note for note in notes if note]},
    }
    return {"data": data, "layout": base | layout}


def axis(title: str = "", span: Values | None = None, **more: Any) -> dict[str, Any]:
    """With a `span` the axis holds still, whatever is drawn on it."""
    fixed = {} if span is None else {"range": [*map(float, span)], "fixedrange": True}
    frame = {"showline": True, "linecolor": MUTED, "ticks": "outside", "ticklen": 3}
    text = {"title": {"text": title, "standoff": 6, "font": {"size": 14}}, "tickfont": {"size": 12}}
    return frame | text | {"gridcolor": RULE, "zeroline": False} | fixed | more


class Panels(NamedTuple):
    """A grid of subplots, each with its own pair of axes. Gaps are shares of the figure."""

    rows: int
    columns: int
    gap_x: float
    gap_y: float

    def _suffix(self, row: int, column: int) -> str:
        return str(row * self.columns + column + 1) if row or column else ""

    def place(self, row: int, column: int, traces: list[Trace]) -> list[Trace]:
        n = self._suffix(row, column)
        return [trace | {"xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in traces]

    def axes(self, row: int, column: int, x: dict[str, Any], y: dict[str, Any]) -> dict[str, Any]:
        def domain(index: int, count: int, gap: float) -> list[float]:
            pitch = (1 + gap) / count
            return [index * pitch, min(1, (index + 1) * pitch - gap)]

        n, from_bottom = self._suffix(row, column), self.rows - 1 - row
        return {
            f"xaxis{n}": x
            | {"domain": domain(column, self.columns, self.gap_x), "anchor": f"y{n}"},
            f"yaxis{n}": y
            | {"domain": domain(from_bottom, self.rows, self.gap_y), "anchor": f"x{n}"},
        }


def legend_once(traces: list[Trace]) -> list[Trace]:
    """Give each name one legend entry, however many panels repeat it."""
    seen = set()
    for trace in traces:
        if trace.get("showlegend"):
            trace["legendgroup"], trace["showlegend"] = trace["name"], trace["name"] not in seen
            seen.add(trace["name"])
    return traces


def _scatter(x: Values, y: Values, name: str, of: Sequence[Quantity], **more: Any) -> Trace:
    """`of` names the two quantities, which puts the trace in the hover box and in the CSV."""
    trace = {"type": "scatter", "x": x, "y": y, "name": name, "showlegend": bool(name)}
    if not of:
        return trace | {"hoverinfo": "skip"} | more
    hover = f"{symbol(of[0])} = %{{x:.5~g}}<br>{symbol(of[1])} = %{{y:.5~g}}"
    hover += "<br>%{hovertext}" * ("hovertext" in more) + "<extra>%{fullData.name}</extra>"
    return trace | {"hovertemplate": hover, "meta": [*map(column, of)]} | more


def line(
    x: Values,
    y: Values,
    colour: str,
    name: str = "",
    of: Sequence[Quantity] = (),
    width: float = 2,
    dash: str = "solid",
    **more: Any,
) -> Trace:
    style = {"color": colour, "width": width, "dash": dash}
    return _scatter(x, y, name, of, mode="lines", line=style, **more)


def dots(
    x: Values,
    y: Values,
    colour: str,
    name: str = "",
    of: Sequence[Quantity] = (),
    size: float = 7,
    shape: str = "circle",
    **more: Any,
) -> Trace:
    edge = {"color": "white", "width": 1.5 if shape.endswith("open") else 0.8}
    marker = {"color": colour, "size": size, "symbol": shape, "line": edge}
    return _scatter(x, y, name, of, mode="markers", marker=marker, **more)


def words(x: Values, y: Values, texts: list[str], colour: str) -> Trace:
    return _scatter(x, y, "", (), mode="text", text=texts, textfont={"color": colour, "size": 12})


def patch(x: Values, y: Values, colour: str) -> Trace:
    return _scatter(x, y, "", (), mode="none", fill="toself", fillcolor=colour)


def banded(
    x: Array,
    estimate: Estimate,
    name: str,
    of: Sequence[Quantity],
    colour: str = BLUE,
    fill: str = BAND,
) -> list[Trace]:
    """A curve in its 95 % band. Each run of finite values gets its own piece of band."""
    band = estimate.band
    low, high = estimate.mean - band, estimate.mean + band
    ends = [-1, *np.isnan(low).nonzero()[0].tolist(), len(x)]
    runs = [slice(a + 1, b) for a, b in pairwise(ends) if b > a + 1]
    pieces = [
        patch(np.concatenate([x[i], x[i][::-1]]), np.concatenate([low[i], high[i][::-1]]), fill)
        for i in runs
    ]
    curve = line(x, estimate.mean, colour, name, of, customdata=band)
    curve["hovertemplate"] = curve["hovertemplate"].replace(
        "<extra>", " ± %{customdata:.2~g}<extra>"
    )
    curve["meta"].append(column(of[1], "95 % band ± "))
    return [*pieces, curve]


@cache
def _stops(colours: str) -> list[list[Any]]:
    one_of(colours.lower().removesuffix("_r"), named_colorscales(), "colour scale")
    return list(get_colorscale(colours))


def image(grid: Grid, z: Array, colouring: Colouring, of: Sequence[Quantity], **bar: Any) -> Trace:
    """A heatmap on an evenly spaced grid."""
    place = f"{symbol(of[0])} = %{{x:.4~g}}, {symbol(of[1])} = %{{y:.4~g}}"
    return {
        "type": "heatmap",
        "z": z,
        "x0": float(grid.x[0]),
        "dx": float(grid.x[1] - grid.x[0]),
        "y0": float(grid.y[0]),
        "dy": float(grid.y[1] - grid.y[0]),
        "zsmooth": "fast",
        "zmin": colouring.low,
        "zmax": colouring.high if colouring.high > colouring.low else colouring.low + 1,
        "colorscale": _stops(colouring.colours),
        "colorbar": {
            "title": {"text": colouring.title, "side": "right"},
            "thickness": 12,
            "outlinewidth": 0,
            "tickfont": {"size": 12},
            "ypad": 4,
            "x": 1,
        }
        | bar,
        "hoverongaps": False,
        "hovertemplate": f"{colouring.title}: %{{z:.4~g}}<br>{place}<extra></extra>",
        "meta": [*map(column, of), colouring.column],
    }


def padded(low: float, high: float, share: float = 0.07) -> tuple[float, float]:
    margin = share * ((high - low) or abs(high) or 1)
    return low - margin, high + margin


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    if not value > 0:
        return 1.0
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= value)


def signed_range(values: Array, percent: float = 99) -> float:
    """A round number that this share of the values are smaller than."""
    sizes = np.abs(values[np.isfinite(values)])
    return round_up(float(np.percentile(sizes, percent)) if len(sizes) else 0)


def faint(colour: str, opacity: float = 0.15) -> str:
    return "rgba({},{},{},{})".format(*hex_to_rgb(colour), opacity)


def nothing(why: str) -> Figure:
    hidden = axis("", (0, 1), visible=False)
    return figure(why, [words([0.5], [0.5], [why], MUTED)], xaxis=hidden, yaxis=hidden)


def enlarged(layout: dict[str, Any], factor: float = 1.2) -> dict[str, Any]:
    """A layout with larger type, and the margins to hold it."""

    def grown(key: str, value: Any) -> Any:
        if key == "margin":
            return value | {side: value[side] * factor for side in "lrtb"}
        if isinstance(value, dict):
            return enlarged(value, factor)
        return value * factor if key == "size" else value

    return {key: grown(key, value) for key, value in layout.items()}
