"""A figure on its way into a report: with its title and caption, or as a table of its numbers."""

import base64
import html
import re
from typing import Any, NamedTuple

import numpy as np
import orjson
import pandas as pd

from explorer.figures import labels, style
from explorer.figures.style import Figure, Trace

_TITLE, _LINE = 42, 19  # pixels
_CHARACTER = 7.3  # pixels, in the caption


class Size(NamedTuple):
    """Type is 12 to 14 pixels tall, so fewer pixels across the same paper make it larger."""

    pixels: int
    millimetres: int

    def scale(self, ending: str) -> float:
        """To the true size: at 300 dots an inch, or in CSS pixels for a drawing."""
        return self.millimetres / 25.4 * (300 if ending == "png" else 96) / self.pixels


SIZES = {"page": Size(860, 180), "column": Size(460, 90), "slide": Size(860, 320)}


def to_json(content: object) -> bytes:
    # orjson writes contiguous arrays itself, and hands the others to `default`.
    return orjson.dumps(content, default=lambda a: a.tolist(), option=orjson.OPT_SERIALIZE_NUMPY)


def packed(figure: Figure) -> Figure:
    """The figure with its images as Plotly's typed arrays, a quarter the size of JSON numbers."""

    def pack(trace: Trace) -> Trace:
        z = trace["z"].astype("<f4", order="C")
        shape = ", ".join(map(str, z.shape))
        return trace | {"z": {"dtype": "f4", "shape": shape, "bdata": base64.b64encode(z).decode()}}

    return figure | {"data": [pack(t) if t["type"] == "heatmap" else t for t in figure["data"]]}


def plain(figure: Figure) -> Any:
    """With nothing but lists, numbers and text in it."""
    return orjson.loads(to_json(packed(figure)))


def captioned(figure: Figure, provenance: str, size: Size = SIZES["page"]) -> Figure:
    """The figure with its title above, and its design point, notes, model and source below."""
    layout = figure["layout"]
    notes = [*layout["meta"]["notes"], labels.literal(provenance)]
    lines = [line for note in notes for line in _wrapped(note, size.pixels / _CHARACTER)]
    heading = _wrapped(layout["meta"]["title"], size.pixels / 10)
    # A legend above the plot takes more rows in a narrow figure.
    named = [trace["name"] for trace in figure["data"] if trace.get("showlegend")]
    legend = sum(len(_plain(name)) * _CHARACTER + 50 for name in named)
    rows = int(legend // (size.pixels - 150)) * (layout["legend"].get("orientation") == "h")
    above = _TITLE + 22 * (len(heading) - 1) + 24 * rows
    margin, below = layout["margin"] | {"l": layout["margin"]["l"] + 12}, _LINE * len(lines) + 18
    caption = {
        "text": "<br>".join(lines),
        "font": {"size": 13, "color": style.MUTED},
        "showarrow": False,
        "align": "left",
        **{"xref": "paper", "x": 0, "xanchor": "left", "xshift": 12 - margin["l"]},
        **{"yref": "paper", "y": 0, "yanchor": "top", "yshift": -margin["b"] - 8},
    }
    title = {"text": "<br>".join(heading), "font": {"size": 17}, "x": 0.012, "xanchor": "left"}
    total = margin["t"] + above + _plot_height(layout, size.pixels) + margin["b"] + below
    return {
        "data": figure["data"],
        "layout": layout
        | {key: _fitted(axis, size.pixels) for key, axis in layout.items() if "xaxis" in key}
        | {
            "title": title | {"y": 1 - 24 / total},
            "annotations": [caption],
            "margin": margin | {"t": margin["t"] + above, "b": margin["b"] + below},
            "width": size.pixels,
            "height": total,
        },
    }


def _fitted(axis: dict[str, Any], pixels: int) -> dict[str, Any]:
    """A title that is too long for its panel keeps only its symbol and unit."""
    (start, end), title = axis.get("domain", (0, 1)), axis["title"]
    short = re.search(r"\S+( \[.*\])?$", title["text"])
    if not short or len(_plain(title["text"])) * _CHARACTER < (end - start) * (pixels - 80):
        return axis
    return axis | {"title": title | {"text": short[0]}}


def _wrapped(markup: str, characters: float) -> list[str]:
    """Breaks fall on spaces, which the markup of symbols does not contain."""
    lines: list[str] = []
    for word in markup.split():
        if lines and len(_plain(f"{lines[-1]} {word}")) <= characters:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def _plot_height(layout: dict[str, Any], pixels: int) -> int:
    """A map is as tall as true proportions need; other charts, as their rows of panels do."""
    if "scaleanchor" in layout["yaxis"]:
        width = pixels - layout["margin"]["l"] - layout["margin"]["r"]
        return int(
            np.clip(
                width * np.ptp(layout["yaxis"]["range"]) / np.ptp(layout["xaxis"]["range"]),
                100,
                600,
            )
        )
    bottom, top = layout["yaxis"].get("domain", (0, 1))
    return int(pixels / 6 + 100 / (top - bottom))


def table(figure: Figure) -> pd.DataFrame:
    """One row a point, and one column a quantity. A trace's `meta` names its columns."""

    def rows(trace: Trace) -> pd.DataFrame:
        if trace["type"] == "heatmap":
            j, i = np.indices(trace["z"].shape)
            columns = [trace["x0"] + i * trace["dx"], trace["y0"] + j * trace["dy"], trace["z"]]
        else:
            columns = [trace[key] for key in ("x", "y", "customdata") if key in trace]
        if trace["type"] == "bar" and isinstance(columns[0], list):  # categories, as markup
            columns[0] = [*map(_plain, columns[0])]
        numbers = dict(zip(trace["meta"], map(np.ravel, columns), strict=True))
        texts = {"series": trace.get("name", "map")}
        if any(trace.get("hovertext", ())):
            texts["label"] = [*map(_plain, trace["hovertext"])]
        return pd.DataFrame(texts | {"series": _plain(texts["series"])} | numbers).dropna()

    return pd.concat(
        [rows(trace) for trace in figure["data"] if "meta" in trace] or [pd.DataFrame()]
    )


def _plain(markup: str) -> str:
    return html.unescape(markup.replace("<sub>", "_").replace("</sub>", "")).strip()
