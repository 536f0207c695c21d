"""The fluid domain: rectangular blocks whose edges move with the design, or just the meshes."""

from collections.abc import Mapping
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from explorer.study.arrays import Array, Mask

Design = Mapping[str, float]
Landmark = float | str  # a position, or the name of an input with an optional minus sign
Window = tuple[float, float, float, float]  # x from, x to, y from, y to

# A point that misses a wall only by rounding is on it. As a share of the domain's size.
WALL_TOLERANCE = 1e-9


class Shape(BaseModel):
    """What every study with fields says about their plane."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    axisymmetric: bool = False  # then y is the radius
    views: dict[str, Window] = {}  # zoom presets
    opening: str = ""  # the preset that maps open with; without one, they show everything

    @model_validator(mode="after")
    def _opening_is_a_view(self) -> Self:
        if self.opening and self.opening not in self.views:
            raise ValueError(f"opening must name one of the views, and {self.opening!r} does not")
        return self


class Meshes(Shape):
    """For a study with no block geometry: each case's mesh is all that is known of its shape."""

    window: Window  # holds every mesh
    alignment: Literal["nodes", "box"]  # "nodes" if all have the same nodes in the same order


class Geometry(Shape):
    """Landmark lines in `x` and `y`, and which blocks between them hold fluid.

    `blocks` is a picture, top row first, with `.` for fluid and `#` for solid.
    `layer` is the thickness of the boundary and shear layers that sit on the landmarks.
    """

    x: tuple[Landmark, ...] = Field(min_length=2)
    y: tuple[Landmark, ...] = Field(min_length=2)
    blocks: tuple[str, ...]
    layer: float = Field(gt=0)

    @model_validator(mode="after")
    def _picture_fits(self) -> Self:
        rows, columns = len(self.y) - 1, len(self.x) - 1
        if len(self.blocks) != rows or any(
            len(row) != columns or set(row) - set(".#") for row in self.blocks
        ):
            raise ValueError(f"blocks must be {rows} rows of {columns} characters, each . or #")
        return self

    @property
    def inputs(self) -> set[str]:
        """The inputs that move a landmark."""
        return {mark.removeprefix("-") for mark in self.x + self.y if isinstance(mark, str)}

    @property
    def fluid_blocks(self) -> Mask:
        """(rows, columns), bottom row first."""
        return np.array([[block == "." for block in row] for row in reversed(self.blocks)])

    def landmarks(self, design: Design) -> tuple[Array, Array]:
        def position(mark: Landmark) -> float:
            if not isinstance(mark, str):
                return mark
            return -design[mark[1:]] if mark.startswith("-") else design[mark]

        return np.array([*map(position, self.x)]), np.array([*map(position, self.y)])

    def fluid(self, design: Design, x: Array, y: Array) -> Mask:
        """Which points lie in the fluid or on its boundary. `x` and `y` broadcast."""

        def inside(marks: Array, at: Array) -> Mask:
            slack = WALL_TOLERANCE * (marks[-1] - marks[0])
            edges = marks.reshape(-1, *[1] * at.ndim)
            within: Mask = (at >= edges[:-1] - slack) & (at <= edges[1:] + slack)
            return within

        marks_x, marks_y = self.landmarks(design)
        columns = inside(marks_x, x)
        rows = inside(marks_y, np.abs(y) if self.axisymmetric else y)
        mask = np.zeros(np.broadcast_shapes(x.shape, y.shape), dtype=bool)
        for row, wet in zip(rows, self.fluid_blocks, strict=True):
            mask |= row & columns[wet].any(axis=0)
        return mask

    def solids(self, design: Design, top: float) -> list[Window]:
        """The hardware as rectangles. A wall that moves is drawn solid up to `top`."""
        x, y = self.landmarks(design)
        rows, columns = np.nonzero(~self.fluid_blocks)
        found = [(x[i], x[i + 1], y[j], y[j + 1]) for j, i in zip(rows, columns, strict=True)]
        return [*found, (x[0], x[-1], y[-1], top)] if isinstance(self.y[-1], str) else found
