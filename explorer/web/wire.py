"""A scene as it travels to the browser: settled as Plotly figures, or live as one binary frame."""

import base64
from typing import Any

import numpy as np
import orjson

from explorer.figures.style import Figure, Trace
from explorer.web.page import Scene

SHADES = 255  # a byte below this is a colour; this value itself is "outside the fluid"
_PAINTED = {
    *("x", "y", "xaxis", "yaxis", "mode", "line", "marker", "fillcolor", "text", "textfont"),
    *("x0", "dx", "y0", "dy", "colorscale"),
}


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


def frame(scene: Scene) -> bytes:
    """Four bytes of header length, a JSON header of texts and traces, then the images' bytes."""
    images: list[bytes] = []

    def slim(trace: Trace) -> dict[str, Any]:
        kept = {key: trace[key] for key in trace.keys() & _PAINTED}
        if trace["type"] == "heatmap":
            low, high = trace["zmin"], trace["zmax"]
            step = (high - low) / (SHADES - 1)
            # Rows that lie wholly in the wall need not travel, nor be drawn.
            rows = np.flatnonzero(~np.isnan(trace["z"]).all(axis=1)).tolist() or [0]
            kept["y0"] += rows[0] * trace["dy"]
            shades = trace["z"][rows[0] : rows[-1] + 1] - (low - step / 2)
            shades /= step
            shades.clip(0, SHADES - 1, out=shades)
            kept["image"] = [sum(map(len, images)), *shades.shape]
            # fmin turns NaN, and only NaN, into SHADES.
            images.append(np.fmin(shades, SHADES, out=shades).astype(np.uint8).tobytes())
        return kept

    charts = {name: [*map(slim, draw()["data"])] for name, draw in scene.charts.items()}
    header = to_json({"texts": scene.texts, "charts": charts})
    return b"".join([len(header).to_bytes(4, "little"), header, *images])
