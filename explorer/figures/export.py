"""A figure on its way into a report: with its title and caption, or as a table of its numbers."""

import html
import re
from typing import Any

import numpy as np
import pandas as pd

from explorer.figures import labels, style
from explorer.figures.style import Figure, Trace

WIDTH = 1100
_TITLE, _LINE = 42, 19  # pixels
_CHARACTERS = 150  # that fit on a line of the caption


def captioned(figure: Figure, provenance: str) -> Figure:
    """The figure with its title above, and its design point, notes, model and source below."""
    layout = figure["layout"]
    notes = [*layout["meta"]["notes"], labels.literal(provenance)]
    # Breaks fall on spaces, which the markup of symbols does not contain.
    lines = [m for note in notes for m in re.findall(rf"\S.{{0,{_CHARACTERS}}}(?=\s|$)", note)]
    margin, below = layout["margin"] | {"l": layout["margin"]["l"] + 12}, _LINE * len(lines) + 18
    caption = {
        "text": "<br>".join(lines),
        "font": {"size": 13, "color": style.MUTED},
        "showarrow": False,
        "align": "left",
        **{"xref": "paper", "x": 0, "xanchor": "left", "xshift": 12 - margin["l"]},
        **{"yref": "paper", "y": 0, "yanchor": "top", "yshift": -margin["b"] - 8},
    }
    title = {"text": layout["meta"]["title"], "font": {"size": 17}, "x": 0.012, "xanchor": "left"}
    total = margin["t"] + _TITLE + _plot_height(layout) + margin["b"] + below
    return {
        "data": figure["data"],
        "layout": layout
        | {
            "title": title | {"y": 1 - 24 / total},
            "annotations": [caption],
            "margin": margin | {"t": margin["t"] + _TITLE, "b": margin["b"] + below},
            "width": WIDTH,
            "height": total,
        },
    }


def _plot_height(layout: dict[str, Any]) -> int:
    """A map is as tall as true proportions need; other charts, as their rows of panels do."""
    if "scaleanchor" in layout["yaxis"]:
        width = WIDTH - layout["margin"]["l"] - layout["margin"]["r"]
        return int(
            np.clip(
                width * np.ptp(layout["yaxis"]["range"]) / np.ptp(layout["xaxis"]["range"]),
                150,
                700,
            )
        )
    bottom, top = layout["yaxis"].get("domain", (0, 1))
    return int(280 + 110 / (top - bottom))


def table(figure: Figure) -> pd.DataFrame:
    """One row a point, and one column a quantity. A trace's `meta` names its columns."""

    def rows(trace: Trace) -> pd.DataFrame:
        if trace["type"] == "heatmap":
            j, i = np.indices(trace["z"].shape)
            columns = [trace["x0"] + i * trace["dx"], trace["y0"] + j * trace["dy"], trace["z"]]
        else:
            columns = [trace[key] for key in ("x", "y", "customdata") if key in trace]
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
