"""Pinned designs side by side: maps on one scale, their differences, and overlays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import cycle

import numpy as np

from explorer.figures import labels, maps, style
from explorer.figures.maps import Layer, Levels
from explorer.figures.style import Colouring, Figure
from explorer.study.arrays import Array
from explorer.study.description import Description, Quantity
from explorer.study.geometry import Window
from explorer.study.pins import Pin
from explorer.study.sampling import Grid
from explorer.surrogates.contract import Estimate
from explorer.surrogates.model import Model
from explorer.surrogates.predictor import Flow

MOST_DESIGNS = 4
_COLOURS = (style.BLUE, style.ORANGE, style.GREEN, "#7a4fc9")
_DASHES = ("solid", "dash", "dot", "dashdot")
_CUT_POINTS = 400
CHANGES_NOTE = (
    "Values ± their 95 % band, and below them the change from the first design. A change's band "
    "treats the two errors as independent, which overstates it for designs that are close."
)


def usual_cuts(window: Window) -> tuple[float, float]:
    """The height of a cut along the flow, and the x of one across it."""
    x0, x1, y0, y1 = window
    y, x = (float(f"{low + 0.75 * (high - low):.2g}") for low, high in ((y0, y1), (x0, x1)))
    return y, x


def changes(model: Model, pins: Sequence[Pin]) -> list[tuple[Quantity, list[tuple[str, str]]]]:
    """A row for each input and scalar: each design's value, and its change from the first."""
    description = model.description
    rows: list[tuple[Quantity, list[tuple[str, str]]]] = [
        (spec, [(f"{pin.design[name]:.6g}", "") for pin in pins])
        for name, spec in description.inputs.items()
    ]
    designs = np.array([description.row(pin.design) for pin in pins])
    for name, estimate in model.scalars(designs).items():
        digits, (mean, _), band = (
            labels.decimals_for(model.typical_band(name)),
            estimate,
            estimate.band,
        )
        cells = []
        for n, value in enumerate(mean):
            change = labels.banded(value - mean[0], np.hypot(band[n], band[0]), digits, "+")
            share = (
                f"({labels.signed_percent(100 * (value - mean[0]) / abs(mean[0]))})"
                if mean[0]
                else ""
            )
            cells.append(
                (
                    labels.banded(value, band[n], digits),
                    " ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in (change, share))
                    * (n > 0),
                )
            )
        rows.append((description.scalars[name], cells))
    return rows


@dataclass(frozen=True)
class Comparison:
    model: Model
    pins: Sequence[Pin]
    field: str = ""
    levels: Levels | None = None
    window: Window | None = None
    cuts: tuple[float, float] | None = None

    @property
    def description(self) -> Description:
        return self.model.description

    def charts(self) -> dict[str, tuple[str, Callable[[], Figure]]]:
        """By id, each with its heading."""
        found: dict[str, tuple[str, Callable[[], Figure]]] = {}
        if self.field:
            first = self.pins[0].name
            found |= {
                f"design-{n}": (p.name, partial(self.map, p)) for n, p in enumerate(self.pins)
            }
            for n, pin in [*enumerate(self.pins)][1:]:
                found[f"difference-{n}"] = f"{pin.name} − {first}", partial(self.difference, n)
            if self._levels:
                found["iso-lines"] = "Iso-lines", self.iso_lines
            found["cut-along"] = "Axial cut", partial(self.cut, True)
            found["cut-across"] = "Cross cut", partial(self.cut, False)
        for name, spec in self.description.profiles.items():
            found[f"profiles-{name}"] = spec.label, partial(self.profile, name)
        return found

    @cached_property
    def _levels(self) -> Levels:
        return maps.default_levels(self.description) if self.levels is None else self.levels

    @cached_property
    def _window(self) -> Window:
        return self.window or maps.opening_window(self.description)

    @cached_property
    def _flows(self) -> list[Flow]:
        return [self.model.flow(pin.design, [*{self.field, *self._levels}]) for pin in self.pins]

    @cached_property
    def _differences(self) -> list[Array]:
        grid = maps.raster(self.description, self._window)
        first, *_ = pictures = [flow.on(self.field, grid) for flow in self._flows]
        return [picture - first for picture in pictures]

    @property
    def _points(self) -> list[str]:
        point = partial(labels.design_point, self.description)
        return [f"{labels.literal(pin.name)}: {point(pin.design)}" for pin in self.pins]

    def map(self, pin: Pin) -> Figure:
        figure = maps.predicted_map(
            self.model, pin.design, [self.field], self._levels, self._window
        )
        figure["layout"]["meta"]["title"] += f": {labels.literal(pin.name)}"
        return figure

    def difference(self, index: int) -> Figure:
        """Where both designs have fluid. All differences share one scale."""
        spec, pin = self.description.fields[self.field], self.pins[index]
        limit = max(style.signed_range(values, 95) for values in self._differences[1:])
        colouring = Colouring(
            labels.axis_title(spec, "Δ"), labels.column(spec, "Δ"), style.DIVERGING, -limit, limit
        )
        title = labels.literal(f"{spec.label}: {pin.name} − {self.pins[0].name}")
        layer = Layer(lambda _: self._differences[index], colouring)
        figure = maps.field_map(self.description, pin.design, self._window, title, [layer])
        figure["layout"]["meta"]["notes"] = [self._points[index], self._points[0]]
        return figure

    def iso_lines(self) -> Figure:
        """A colour for each design and a dash for each level, in the first design's outline."""
        lines = []
        for pin, flow, colour in zip(self.pins, self._flows, cycle(_COLOURS)):
            own = maps.iso_lines(self.description, self._levels, flow.gridded, [colour])
            for trace, dash in zip(own, cycle(_DASHES)):
                named = {
                    "name": f"{labels.literal(pin.name)}: {trace['name']}",
                    "showlegend": False,
                }
                lines.append(trace | named | {"line": trace["line"] | {"dash": dash}})
            lines.append(style.line([np.nan], [np.nan], colour, labels.literal(pin.name)))
        lines += [
            style.line([np.nan], [np.nan], style.INK, t["name"], (), 1.5, d)
            for t, d in zip(own, cycle(_DASHES))
        ]
        white = Layer(
            lambda grid: 0 * self._flows[0].on(self.field, grid), Colouring("", "", "Greys", 0, 1)
        )
        figure = maps.field_map(
            self.description, self.pins[0].design, self._window, "Iso-lines", [white], lines
        )
        del figure["data"][0]["meta"]
        figure["data"][0] |= {"showscale": False, "hovertemplate": "", "hoverinfo": "skip"}
        figure["layout"]["meta"]["notes"] = self._points
        return figure

    def _overlay(
        self, title: str, curves: Sequence[tuple[Array, Estimate]], *of: Quantity
    ) -> Figure:
        data = [
            trace
            for pin, (x, estimate), colour in zip(self.pins, curves, cycle(_COLOURS))
            for trace in style.banded(
                x, estimate, labels.literal(pin.name), of, colour, style.faint(colour)
            )
        ]
        x_axis, y_axis = (style.axis(labels.axis_title(quantity)) for quantity in of)
        return style.figure(
            title, data, [*self._points, *labels.notes(of)], xaxis=x_axis, yaxis=y_axis
        )

    def cut(self, axial: bool) -> Figure:
        x0, x1, y0, y1 = self.description.extent
        usual = usual_cuts([self._window, *self.description.shape.views.values()][-1])
        at = (self.cuts or usual)[not axial]
        s = np.linspace(*((x0, x1) if axial else (y0, y1)), _CUT_POINTS)
        grid = Grid.line(axial, s, at)
        along, held = labels.coordinates(self.description)[:: 1 if axial else -1]
        curves = [
            (s, Estimate(*map(np.ravel, flow.estimate(self.field, grid)))) for flow in self._flows
        ]
        title = f"Cut at {held.symbol} = {at:g} {labels.literal(held.unit)}"
        return self._overlay(title, curves, along, self.description.fields[self.field])

    def profile(self, name: str) -> Figure:
        spec, along = self.description.profiles[name], labels.coordinates(self.description)[0]
        curves = [self.model.profile(pin.design, name) for pin in self.pins]
        return self._overlay(labels.literal(spec.label), curves, along, spec)
