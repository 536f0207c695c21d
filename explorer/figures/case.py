"""One case against its prediction: maps, error maps and line cuts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from explorer.figures import labels, maps, style
from explorer.figures.maps import Layer, Levels
from explorer.figures.style import Colouring, Figure, Trace
from explorer.study.arrays import Array
from explorer.study.case import Case, Solution
from explorer.study.description import Description, Quantity
from explorer.study.geometry import Window
from explorer.study.sampling import Grid
from explorer.study.truth import true_fields
from explorer.surrogates.contract import Estimate
from explorer.surrogates.metrics import NEAR_ZERO, relative_error
from explorer.surrogates.model import Model
from explorer.surrogates.predictor import Flow, Predictor
from explorer.surrogates.validation import has_fitted

_CUT_POINTS = 400


@dataclass(frozen=True)
class CaseFigures:
    model: Model
    predictor: Predictor  # the model, or the fold of it that has not seen the case
    case: Case
    attached: Description | None  # of the case's own source, if that is not the study's

    @property
    def prediction(self) -> str:
        return "Prediction" if self.predictor is self.model else "Left-out prediction"

    @property
    def source(self) -> str:
        return "attached " * bool(self.attached) + (self.attached or self.model.description).called

    def title(self, what: str) -> str:
        kind = labels.data_source(self.attached) if self.attached else self.case.split
        return f"{what}: {labels.literal(f'{kind} case {self.case.name}')}"

    def curves(
        self, what: str, x: Array, estimate: Estimate, truth: tuple[Array, Array], *of: Quantity
    ) -> Figure:
        data = [
            *style.banded(x, estimate, f"{self.prediction}, 95 % band", of),
            style.line(*truth, style.INK, self.source, of, dash="dot"),
        ]
        return style.figure(
            self.title(what),
            data,
            [labels.design_point(self.model.description, self.case.design), *labels.notes(of)],
            xaxis=style.axis(labels.axis_title(of[0])),
            yaxis=style.axis(labels.axis_title(of[1])),
        )

    def profile(self, name: str) -> Figure:
        description = self.model.description
        spec, along = description.profiles[name], labels.coordinates(description)[0]
        x, estimate = self.predictor.profile(self.case.design, name)
        truth = self.case.solution().profiles[name]
        return self.curves(labels.literal(spec.label), x, estimate, truth, along, spec)


@dataclass(frozen=True)
class FieldFigures(CaseFigures):
    name: str
    levels: Levels
    window: Window

    @cached_property
    def _flow(self) -> Flow:
        own = [name for name in self.levels if name in self.model.outputs]
        return self.predictor.flow(self.case.design, [*{self.name, *own}])

    @cached_property
    def _raster(self) -> Grid:
        return maps.raster(self.model.description, self.window)

    @cached_property
    def _solution(self) -> Solution:
        return self.case.solution()

    @cached_property
    def _truth(self) -> dict[str, Array]:
        return true_fields(self.model.description, self.case.design, self._solution, self._raster)

    @cached_property
    def _error(self) -> Array:
        return self._predicted(self._raster) - self._truth[self.name]

    def _predicted(self, grid: Grid) -> Array:
        return self._flow.on(self.name, grid)

    def _computed(self, grid: Grid) -> Array:
        if all(map(np.array_equal, grid, self._raster)):
            return self._truth[self.name]
        description = self.model.description
        return true_fields(description, self.case.design, self._solution, grid)[self.name]

    def _lines(self, colours: Sequence[str], predicted: bool, computed: bool) -> list[Trace]:
        """The prediction's are dashed and the solver's dotted, as in the injector paper."""
        description, flow = self.model.description, self._flow
        levels = {n: v for n, v in self.levels.items() if n in flow.fields and n in self._truth}
        lines = partial(maps.iso_lines, description, levels, colours=colours)
        traces = []
        if predicted:
            traces += lines(flow.gridded, dash="dash", suffix=", predicted")
        if computed:
            truth = {name: (self._raster, values) for name, values in self._truth.items()}
            traces += lines(truth.__getitem__, dash="dot", suffix=f", {self.source}")
        return traces

    def _map(self, what: str, layers: list[Layer], lines: list[Trace], note: str = "") -> Figure:
        description = self.model.description
        spec = description.fields[self.name]
        title = self.title(f"{labels.literal(spec.label)}. {what}")
        notes = [*labels.notes([spec]), note]
        return maps.field_map(
            description, self.case.design, self.window, title, layers, lines, notes
        )

    def _layer(self, predicted: bool) -> Layer:
        colouring = maps.field_colouring(self.model, self.name)
        who = self.prediction if predicted else self.source
        named = colouring._replace(column=f"{who} {colouring.column}")
        return Layer(self._predicted if predicted else self._computed, named)

    def predicted(self) -> Figure:
        lines = self._lines(maps.ON_FIELDS, True, False)
        return self._map(self.prediction, [self._layer(True)], lines)

    def computed(self) -> Figure:
        return self._map(
            self.source, [self._layer(False)], self._lines(maps.ON_FIELDS, False, True)
        )

    @property
    def split_title(self) -> str:
        return f"{self.prediction} above the axis, {self.source} below"

    def split(self) -> Figure:
        lines = self._lines(maps.ON_FIELDS, True, True)
        for trace in lines:
            side = 1 if trace["line"]["dash"] == "dash" else -1
            trace["y"] = np.where(side * trace["y"] >= 0, trace["y"], np.nan)
        return self._map(self.split_title, [self._layer(True), self._layer(False)], lines)

    def _signed(self, values: Array, title: str, column: str, limit: float | None) -> Layer:
        limit = limit or style.signed_range(values)
        return Layer(lambda _: values, Colouring(title, column, style.DIVERGING, -limit, limit))

    @property
    def error_title(self) -> str:
        return f"{self.prediction} − {self.source}"

    @property
    def error_range(self) -> float:
        return style.signed_range(self._error)

    @property
    def verdict(self) -> str:
        sizes = np.abs(self._error[np.isfinite(self._error)])
        unit, seen = (
            self.model.description.fields[self.name].unit,
            has_fitted(self.model, self.case),
        )
        mean = f": mean error {sizes.mean():.3g} {unit}".rstrip() if len(sizes) else ""
        return f"{self.model.name} − {self.source}{mean}" + " (fitted to this case)" * seen

    def error(self, limit: float | None = None, iso: bool = True) -> Figure:
        spec = self.model.description.fields[self.name]
        layer = self._signed(
            self._error, labels.axis_title(spec, "Δ"), labels.column(spec, "Δ"), limit
        )
        lines, who = self._lines(maps.ON_ERRORS, iso, iso), labels.literal(self.verdict)
        return self._map(self.error_title, [layer], lines, who)

    @property
    def undefined_note(self) -> str:
        spec = self.model.description.fields[self.name]
        floor = f"{NEAR_ZERO * self.model.scale(self.name).magnitude:.2g} {spec.unit}".strip()
        return f"Undefined and left grey where the {self.source} value is within {floor} of zero"

    def relative(self) -> Figure:
        values = relative_error(self._error, self._truth[self.name], self.model.scale(self.name))
        layer = self._signed(values, "Deviation [&#37;]", "Deviation [%]", None)
        what = f"({self.error_title}) / |{self.source}|"
        return self._map(what, [layer], [], labels.literal(self.undefined_note))

    def cut(self, axial: bool, at: float) -> Figure:
        description = self.model.description
        reach = self._solution.points[:, 0 if axial else 1]
        s = np.linspace(reach.min(), reach.max(), _CUT_POINTS)
        grid = Grid.line(axial, s, at)
        along, held = labels.coordinates(description)[:: 1 if axial else -1]
        estimate = Estimate(*(values.ravel() for values in self._flow.estimate(self.name, grid)))
        what = f"Cut at {held.symbol} = {at:g} {labels.literal(held.unit)}"
        truth = s, self._computed(grid).ravel()
        return self.curves(what, s, estimate, truth, along, description.fields[self.name])
