"""One reference grid that is stretched over every design's geometry.

On a fixed grid the post tip and the wall move across pixels. Here a node keeps its place
relative to the landmarks, so its value varies smoothly with the design.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.ndimage import distance_transform_edt

from explorer.errors import ExplorerError
from explorer.study.arrays import Array, Indices, Mask
from explorer.study.case import Solution
from explorer.study.description import Description
from explorer.study.geometry import Design, Geometry
from explorer.study.sampling import Grid, sample

CELLS_X, CELLS_Y = 144, 128
_FEWEST_CELLS = 4
_LEAST_COVERED = 0.8  # share of the fluid nodes that a case's mesh must reach


@dataclass(frozen=True)
class Alignment:
    geometry: Geometry
    cells_x: tuple[int, ...]  # in each interval between landmarks
    cells_y: tuple[int, ...]

    @classmethod
    def of(cls, description: Description) -> Self:
        """Share the cells out by each interval's length in layers, and by its fluid."""
        geometry = description.shape
        dx, dy = map(np.diff, geometry.landmarks(description.middle))

        def share(total: int, lengths: Array, across: Array) -> tuple[int, ...]:
            weights = np.log1p(lengths / geometry.layer) * np.sqrt(across)
            return tuple(max(_FEWEST_CELLS, round(total * w)) for w in weights / weights.sum())

        wet = geometry.fluid_blocks
        return cls(geometry, share(CELLS_X, dx, dy @ wet), share(CELLS_Y, dy, wet @ dx))

    def grid(self, design: Design) -> Grid:
        """The nodes in this design's geometry.

        In an interval of length L, log((δ + t) / (δ + L − t)) is evenly spaced, where t is
        the distance from its start and δ the layer thickness. Nodes crowd at both ends, where
        they keep nearly the same distance from the landmark whatever L is. L may be zero.
        """
        layer = self.geometry.layer

        def axis(marks: Array, cells: tuple[int, ...]) -> Array:
            nodes = [marks[:1]]
            for (start, end), n in zip(pairwise(marks), cells, strict=True):
                length = end - start
                ratio = (1 + length / layer) ** (2 * np.arange(1, n) / n - 1)
                offsets = (ratio * (layer + length) - layer) / (1 + ratio)
                nodes += [start + offsets, np.array([end])]
            return np.concatenate(nodes)

        x, y = self.geometry.landmarks(design)
        return Grid(axis(x, self.cells_x), axis(y, self.cells_y))

    @cached_property
    def fluid(self) -> Mask:
        """(y, x): the nodes that touch a fluid cell. Snapshots hold these only."""
        cells = self.geometry.fluid_blocks.repeat(self.cells_y, 0).repeat(self.cells_x, 1)
        padded = np.pad(cells, 1)
        return padded[1:, 1:] | padded[1:, :-1] | padded[:-1, 1:] | padded[:-1, :-1]

    @cached_property
    def spread(self) -> Indices:
        """`snapshot[spread]` fills the whole grid, a solid node from the nearest fluid one."""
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


def nearest(known: Mask) -> tuple[Indices, ...]:
    """An index that replaces each unknown entry of an array by the nearest known one."""
    return tuple(distance_transform_edt(~known, return_distances=False, return_indices=True))
