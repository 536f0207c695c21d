"""The plain Dash design, kept as a latency baseline.

One callback returns whole figures: ``go.Contour`` for the field and the iso-lines,
``make_subplots`` for the response curves. The model is an analytic stand-in.

    python -m benchmarks.plain_dash_baseline PORT
"""

from __future__ import annotations

import logging
import sys
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
import waitress
from dash import Dash, Input, Output, dcc, html
from numpy.typing import NDArray
from plotly.subplots import make_subplots

Array = NDArray[np.float64]

X = np.linspace(0.0, 2.0, 256)
Y = np.linspace(0.0, 1.0, 128)
SWEEP = np.linspace(0.0, 1.0, 41)
SLIDERS = ("a", "b", "c")
T_MIN, T_MAX = 300.0, 2200.0
ISO_LINES = ((0, 0.3, "cyan"), (0, 0.6, "lime"), (1, 0.0, "white"))  # field, level, colour


@dataclass(frozen=True)
class Prediction:
    """Everything that one slider position puts on the screen."""

    temperature: Array  # (128, 256), NaN outside the fluid
    others: tuple[Array, Array]  # the fields that carry the iso-lines
    outline: tuple[Array, Array]
    kpis: list[str]
    mean: Array  # (KPI, slider, sweep)
    spread: Array


def predict(a: float, b: float, c: float) -> Prediction:
    """Return a smooth flame-like field behind a step whose size follows the sliders."""
    x, y = X[None, :], Y[:, None]
    step_x, step_y = 0.2 + 0.4 * a, 0.25 + 0.3 * b
    solid = np.where((x < step_x) & (y > step_y), np.nan, 0.0)
    jet = np.exp(-((y / (0.15 + (0.1 + 0.3 * c) * x)) ** 2)) * np.exp(-0.5 * x)
    flame = np.exp(-(((jet - 0.35) / 0.25) ** 2)) * (1 - np.exp(-(1 + 3 * a) * x))
    eddy = 0.4 - np.exp(-(((x - step_x - 0.35) / 0.3) ** 2)) * np.exp(-(((y - 0.75) / 0.2) ** 2))
    point = np.array([a, b, c])
    totals = point.sum() - point[:, None] + SWEEP  # each slider swept, the others held
    phase = np.arange(3)[:, None, None] + 0.5 * np.arange(3)[None, :, None]
    mean = 0.5 + 0.3 * np.sin(2 * totals + phase)
    return Prediction(
        temperature=T_MIN + (T_MAX - T_MIN) * flame + solid,
        others=(jet + solid, eddy + solid),
        outline=(np.array([0, step_x, step_x, 2]), np.array([step_y, step_y, 1, 1])),
        kpis=[f"{0.5 + 0.3 * np.sin(2 * point.sum() + k):.5f}" for k in range(3)],
        mean=mean,
        spread=np.broadcast_to(0.03 + 0.1 * (SWEEP - point[:, None]) ** 2, mean.shape),
    )


def field_figure(p: Prediction) -> go.Figure:
    """Draw the temperature map, the iso-lines and the wall."""
    fig = go.Figure()
    fig.add_contour(
        x=X, y=Y, z=p.temperature, zmin=T_MIN, zmax=T_MAX, colorscale="Inferno", line_width=0
    )
    for field, level, colour in ISO_LINES:
        fig.add_contour(
            x=X,
            y=Y,
            z=p.others[field],
            contours={"start": level, "end": level, "size": 1, "coloring": "none"},
            line={"color": colour, "width": 2},
            hoverinfo="skip",
        )
    fig.add_scatter(x=p.outline[0], y=p.outline[1], mode="lines", line_color="gray")
    fig.update_layout(xaxis_range=[0, 2], yaxis_range=[0, 1], uirevision="keep")
    return fig


def curves_figure(p: Prediction) -> go.Figure:
    """Draw each KPI against each slider, with its uncertainty band."""
    fig = make_subplots(rows=3, cols=3)
    for i, j in np.ndindex(3, 3):
        mean, spread = p.mean[i, j], p.spread[i, j]
        band = go.Scatter(
            x=np.r_[SWEEP, SWEEP[::-1]],
            y=np.r_[mean + spread, (mean - spread)[::-1]],
            mode="none",
            fill="toself",
            fillcolor="rgba(70,130,180,0.25)",
        )
        line = go.Scatter(x=SWEEP, y=mean, mode="lines", line_color="steelblue")
        fig.add_traces([band, line], rows=i + 1, cols=j + 1)
    fig.update_xaxes(range=[0, 1])
    fig.update_yaxes(range=[0, 1])
    return fig


def page_layout() -> html.Div:
    """Return three sliders, three KPIs and two empty graphs."""
    sliders = [dcc.Slider(0, 1, 0.001, value=0.5, id=s, updatemode="drag") for s in SLIDERS]
    kpis = [html.H3(id=f"kpi{k}", style={"flex": 1}) for k in range(3)]
    graphs = [dcc.Graph(id=g, style={"height": 380}) for g in ("field", "curves")]
    return html.Div([*sliders, html.Div(kpis, style={"display": "flex"}), *graphs])


def create_app() -> Dash:
    """Build the app."""
    app = Dash(__name__)
    app.layout = page_layout()

    @app.callback(
        [Output("field", "figure"), Output("curves", "figure")]
        + [Output(f"kpi{k}", "children") for k in range(3)],
        [Input(s, "value") for s in SLIDERS],
    )
    def redraw(a: float, b: float, c: float) -> list[go.Figure | str]:
        p = predict(a, b, c)
        figures = [field_figure(p), curves_figure(p)]
        for fig in figures:
            fig.update_layout(showlegend=False, margin={"l": 40, "r": 100, "t": 20, "b": 30})
        return [*figures, *p.kpis]

    return app


if __name__ == "__main__":
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.serve(create_app().server, host="127.0.0.1", port=int(sys.argv[1]))
