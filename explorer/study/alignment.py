"""One reference grid that is stretched over every design's geometry.

On a fixed grid the post tip and the wall move across pixels. Here a node keeps its place
relative to the landmarks, so its value varies smoothly with the design.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from explorer.errors import ExplorerError
from explorer.study.arrays import Array, Indices, Mask
from explorer.study.case import Solution
from explorer.study.geometry import Design, Geometry
from explorer.study.layout import Blocks, Layout
from explorer.study.sampling import Grid, nearest, sample

MOST_LINES = 160  # each way
_EVEN_SHARE = 0.2  # of them are spread evenly, so that no coarse region goes without
_FEWEST_CELLS = 4
_LEAST_COVERED = 0.8  # share of the fluid nodes that a case's mesh must reach


def to_reference(marks: Array, layer: float, at: Array) -> Array:
    """The interval between landmarks that each position is in, plus its place in it (0..1).

    In an interval of length L, the place is linear in log((δ + t) / (δ + L − t)), where t is
    the distance from its start and δ the layer thickness. Near either end, one place means
    nearly the same distance from the landmark whatever L is, so boundary layers line up.
    """
    interval = (np.searchsorted(marks, at, "right") - 1).clip(0, len(marks) - 2)
    length = np.diff(marks)[interval]
    t = (at - marks[interval]).clip(0, length)
    span = np.maximum(np.log1p(length / layer), 1e-300)
    place: Array = interval + (1 + np.log((layer + t) / (layer + length - t)) / span) / 2
    return place


def from_reference(marks: Array, layer: float, places: Array) -> Array:
    """The inverse of `to_reference`. An interval may have zero length."""
    place, whole = np.modf(places)
    interval = whole.astype(int)
    length = np.diff(marks, append=marks[-1])[interval]
    ratio = (1 + length / layer) ** (2 * place - 1)
    t = (ratio * (layer + length) - layer) / (1 + ratio)
    position: Array = marks[interval] + np.where(place > 0, t, 0)
    return position


@dataclass(frozen=True, eq=False)
class BlockAlignment:
    geometry: Geometry
    lines: Grid  # in reference coordinates; every landmark is among them
    outline = ()  # the geometry gives it

    @classmethod
    def of(cls, geometry: Geometry, middle: Design, meshes: Sequence[tuple[Design, Array]]) -> Self:
        """Put the lines where these designs' (nodes, 2) mesh points are.

        The solver's mesh is fine where the flow needs it. And a mesh line that all cases share
        becomes a reference line, along which nothing is lost to interpolation.
        """

        def lines(axis: int) -> Array:
            spans = np.log1p(np.diff(geometry.landmarks(middle)[axis]) / geometry.layer)
            counts = np.maximum(_FEWEST_CELLS, _EVEN_SHARE * MOST_LINES * spans / spans.sum())
            even = [i + np.arange(int(n)) / int(n) for i, n in enumerate(counts)]
            places = [
                to_reference(geometry.landmarks(design)[axis], geometry.layer, points[:, axis])
                for design, points in meshes
            ]
            shares = np.linspace(0, 1, MOST_LINES - sum(map(len, even)))
            meshed = np.quantile(np.concatenate(places), shares, method="nearest")
            return np.unique(np.concatenate([*even, [len(spans)], meshed]).round(4))

        return cls(geometry, Grid(lines(0), lines(1)))

    @property
    def arrays(self) -> dict[str, Array | Indices]:
        return {"x": self.lines.x, "y": self.lines.y}

    def layout(self, design: Design, outline: Mapping[str, Array]) -> Layout:
        return Blocks(self.geometry, design, self.grid(design))

    def expand(self, snapshot: Array) -> Array:
        """Over the whole grid, a solid node taking the nearest fluid one's value."""
        return snapshot.take(self._spread)

    def unresolved(self, snapshot: Array) -> Array:
        return interpolation_error(self.expand(snapshot), self.lines)[self.fluid]

    def grid(self, design: Design) -> Grid:
        """The nodes in this design's geometry."""
        axes = zip(self.geometry.landmarks(design), self.lines, strict=True)
        return Grid(*(from_reference(marks, self.geometry.layer, lines) for marks, lines in axes))

    @cached_property
    def fluid(self) -> Mask:
        """(y, x): the nodes that touch a fluid cell. Snapshots hold these only."""
        columns, rows = (lines[:-1].astype(int) for lines in self.lines)
        padded: Mask = np.pad(self.geometry.fluid_blocks[np.ix_(rows, columns)], 1)
        return padded[1:, 1:] | padded[1:, :-1] | padded[:-1, 1:] | padded[:-1, :-1]

    @cached_property
    def _spread(self) -> Indices:
        numbers: Indices = self.fluid.cumsum().reshape(self.fluid.shape) - 1
        return numbers[nearest(self.fluid)]

    def areas(self, design: Design) -> Array:
        """The area that each fluid node stands for."""
        x, y = self.grid(design)
        return np.outer(np.gradient(y), np.gradient(x))[self.fluid]

    def snapshots(self, name: str, design: Design, solution: Solution) -> dict[str, Array]:
        """The fields of the case `name` at the fluid nodes."""
        fields = sample(solution, self.grid(design))
        meshed = np.isfinite(next(iter(fields.values())))
        if (covered := meshed[self.fluid].mean()) < _LEAST_COVERED:
            raise ExplorerError(
                f"The mesh of case {name} covers only {covered:.0%} of the study's geometry. "
                "Check its length unit and its design."
            )
        source = tuple(index[self.fluid] for index in nearest(meshed))
        return {field: values[source] for field, values in fields.items()}


def interpolation_error(field: Array, lines: Grid) -> Array:
    """Between nodes, linear interpolation misses by about h² f″ / 12 each way."""
    error = np.zeros(field.shape)
    for values, axis, sink in ((field, lines.x, error), (field.T, lines.y, error.T)):
        steps = np.diff(axis)
        bends = np.abs(np.diff(np.diff(values) / steps))
        sink[:, 1:-1] += bends * np.minimum(steps[1:], steps[:-1]) / 12
    return error
