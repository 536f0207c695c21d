"""A scene as it travels to the browser during a drag: one binary frame."""

from typing import Any

import numpy as np

from explorer.figures.export import to_json
from explorer.figures.style import Trace
from explorer.web.page import Scene

SHADES = 255  # a byte below this is a colour; this value itself is "outside the fluid"
_PAINTED = {
    *("x", "y", "xaxis", "yaxis", "mode", "line", "marker", "fillcolor", "text", "textfont"),
    *("x0", "dx", "y0", "dy", "colorscale"),
}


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
