"""Alignment where no geometry is described: the cases' meshes give the shape.

The shape is then part of each snapshot, so a model predicts it along with the fields.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import distance_transform_edt

from explorer.errors import ExplorerError
from explorer.study.alignment import interpolation_error
from explorer.study.arrays import Array, Indices, Mask
from explorer.study.case import Solution
from explorer.study.geometry import Design
from explorer.study.layout import Layout, Masked, Mesh, following
from explorer.study.sampling import Grid, nearest, sample
from explorer.study.thinning import between_nodes, thinned

_LINES = 256  # each way, at most


@dataclass(frozen=True, eq=False)
class NodeAlignment:
    """Every case has the same nodes in the same order, though they may move.

    Of a mesh too fine to draw during a drag, some nodes stand for all.
    """

    points: Array  # of one case
    triangles: Indices
    kept: Mask | None = None  # of a case's nodes; needed for training only
    outline = ("_shift",)

    @classmethod
    def of(cls, solutions: Sequence[Solution]) -> Self:
        points, triangles = solutions[0].points, solutions[0].triangles
        kept, triangles = thinned(points, triangles)
        return cls(points[kept], triangles, kept)

    @property
    def arrays(self) -> dict[str, Array | Indices]:
        return {"points": self.points, "triangles": self.triangles.astype(np.int32)}

    @cached_property
    def _still(self) -> Mesh:
        return Mesh(self.points, self.triangles)

    def snapshots(self, name: str, design: Design, solution: Solution) -> dict[str, Array]:
        kept = np.ones(len(self.points), bool) if self.kept is None else self.kept
        if len(solution.points) != len(kept):
            raise ExplorerError(
                f"Case {name} has {len(solution.points):,} nodes and others have "
                f'{len(kept):,}. Set alignment = "box" under [meshes] in study.toml.'
            )
        fields = {field: values[kept] for field, values in solution.fields.items()}
        return fields | {"_shift": (solution.points[kept] - self.points).ravel()}

    def areas(self, design: Design) -> Array:
        (ax, bx, cx), (ay, by, cy) = self.points.T[:, self.triangles.T]
        sizes = np.abs((bx - ax) * (cy - ay) - (cx - ax) * (by - ay)) / 6
        return np.bincount(self.triangles.ravel(), sizes.repeat(3), len(self.points)).astype(float)

    def unresolved(self, snapshot: Array) -> Array:
        if self.kept is None or self.kept.all():
            return np.zeros_like(snapshot)
        return between_nodes(self.points, self.triangles, snapshot)

    def expand(self, snapshot: Array) -> Array:
        return snapshot

    def layout(self, design: Design, outline: Mapping[str, Array]) -> Layout:
        shift = outline["_shift"].reshape(-1, 2)
        return Mesh(self.points + shift, self.triangles) if shift.any() else self._still


@dataclass(frozen=True, eq=False)
class BoxAlignment:
    """One grid is scaled to each case's bounding box, and the distance from the walls masks it.

    Unlike a mask of 0 and 1, that distance varies smoothly as a wall moves.
    """

    x: Array  # from 0 to 1
    y: Array
    outline = ("_box", "_depth")

    @classmethod
    def of(cls, solutions: Sequence[Solution]) -> Self:
        scaled = [(s.points - s.points.min(axis=0)) / np.ptp(s.points, axis=0) for s in solutions]
        return cls(*(following(axis, _LINES) for axis in np.concatenate(scaled).T))

    @property
    def arrays(self) -> dict[str, Array | Indices]:
        return {"x": self.x, "y": self.y}

    def _grid(self, box: Array) -> Grid:
        x0, y0, x1, y1 = box.astype(float)
        return Grid(x0 + (x1 - x0) * self.x, y0 + (y1 - y0) * self.y)

    def snapshots(self, name: str, design: Design, solution: Solution) -> dict[str, Array]:
        box = np.concatenate([solution.points.min(axis=0), solution.points.max(axis=0)])
        fields = sample(solution, self._grid(box))
        fluid = np.isfinite(next(iter(fields.values())))
        depth = np.ones(fluid.shape)
        if not fluid.all():  # in cells, with the wall halfway between a wet and a dry node
            depth = distance_transform_edt(fluid) - distance_transform_edt(~fluid)
            depth -= np.sign(depth) / 2
        source = nearest(fluid)
        filled = {field: values[source].ravel() for field, values in fields.items()}
        return filled | {"_box": box, "_depth": depth.clip(-16, 16).ravel()}

    def areas(self, design: Design) -> Array:
        return np.outer(np.gradient(self.y), np.gradient(self.x)).ravel()

    def unresolved(self, snapshot: Array) -> Array:
        return interpolation_error(self.expand(snapshot), Grid(self.x, self.y)).ravel()

    def expand(self, snapshot: Array) -> Array:
        return snapshot.reshape(len(self.y), len(self.x))

    def layout(self, design: Design, outline: Mapping[str, Array]) -> Layout:
        return Masked(self._grid(outline["_box"]), self.expand(outline["_depth"]))
