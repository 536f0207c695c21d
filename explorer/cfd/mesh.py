"""An axisymmetric wedge of rectangular blocks, seen by OpenFOAM as a list and by us as a grid."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Literal

import numpy as np

from explorer.study.arrays import Array, Indices, Mask

Side = Literal["upstream", "downstream", "inner", "outer"]
NORMALS: dict[Side, tuple[int, int]] = {
    "upstream": (-1, 0),
    "downstream": (1, 0),
    "inner": (0, -1),
    "outer": (0, 1),
}
MM = 1e-3
WEDGE = math.radians(2.0)
SECTORS = 2 * math.pi / math.sin(WEDGE)  # flat-sided wedges that have the area of a full circle


def graded(start: float, end: float, cells: int, first: float) -> Array:
    """Mesh lines from `start` to `end` whose spacing grows geometrically from `first`.

    They are evenly spaced if that is already as fine, and ascend whichever end is `start`.
    """
    from scipy.optimize import brentq

    length, powers = abs(end - start), np.arange(cells)
    growth = 1.0
    if cells > 1 and first * cells < length:
        steepest = (length / first) ** (1 / (cells - 1))  # the last cell alone spans the length
        growth = brentq(lambda q: first * (q**powers).sum() - length, 1, steepest)
    shares = np.r_[0, np.cumsum(growth**powers)]
    return np.sort(np.interp(shares, [0, shares[-1]], [start, end]))


def two_sided(start: float, end: float, cells: Sequence[int], first: Sequence[float]) -> Array:
    """Mesh lines that are fine at both ends; `cells` and `first` hold a value for each half."""
    middle = (start + end) / 2
    lower, upper = (graded(*half) for half in zip((start, end), [middle] * 2, cells, first))  # noqa: B905
    return np.concatenate([lower, upper[1:]])


@dataclass(frozen=True)
class Patch:
    """Boundary faces in OpenFOAM's order."""

    cells: tuple[Indices, Indices]  # the grid cell behind each face
    ends: Indices  # (faces, 2 ends, 2): the grid nodes of each face


@dataclass(frozen=True)
class Mesh:
    """Lengths are in mm. Grids have the shape (x, r) and hold zero in solid blocks."""

    columns: Sequence[Array]  # the mesh lines in x of each column of blocks, both ends included
    rows: Sequence[Array]  # the same in r, from the axis outward
    blocks: Sequence[tuple[int, int]]  # (column, row) of the blocks that hold fluid
    patch_name: Callable[[int, int, Side], str]  # of a block's side that has no neighbour

    @cached_property
    def x(self) -> Array:
        return np.concatenate([self.columns[0][:1], *(lines[1:] for lines in self.columns)])

    @cached_property
    def r(self) -> Array:
        return np.concatenate([self.rows[0][:1], *(lines[1:] for lines in self.rows)])

    @property
    def x_centres(self) -> Array:
        return (self.x[1:] + self.x[:-1]) / 2

    @property
    def r_centres(self) -> Array:
        return (self.r[1:] + self.r[:-1]) / 2

    @property
    def rings(self) -> Array:
        """(r,): the cross-section of each ring of cells, in m²."""
        return math.pi * np.diff(self.r**2) * MM**2

    @property
    def volumes(self) -> Array:
        """The volume of each full ring of fluid, in m³."""
        return np.outer(np.diff(self.x) * MM, self.rings) * self.fluid

    @cached_property
    def cells(self) -> tuple[Indices, Indices]:
        """The grid position of each cell, in OpenFOAM's order: `grid[mesh.cells]` is its list."""
        i, j = np.hstack([np.reshape(np.meshgrid(*self._span(*b)), (2, -1)) for b in self.blocks])
        return i, j

    @cached_property
    def fluid(self) -> Mask:
        return self.grid(1.0) > 0

    def grid(self, values: Array | float) -> Array:
        """Lay OpenFOAM's list of cell values out on the grid."""
        grid = np.zeros((len(self.x) - 1, len(self.r) - 1, *np.shape(values)[1:]))
        grid[self.cells] = values
        return grid

    def holding(self, other: "Mesh") -> tuple[Indices, Indices]:
        """The grid cell that holds the centre of each cell of `other`."""
        x, r = other.x_centres[other.cells[0]], other.r_centres[other.cells[1]]
        return np.searchsorted(self.x, x) - 1, np.searchsorted(self.r, r) - 1

    @cached_property
    def patches(self) -> dict[str, Patch]:
        def faces(column: int, row: int, side: Side) -> Indices:
            """(faces, 3, 2): the cell, then the two nodes."""
            normal = np.array(NORMALS[side])
            spans = zip(self._span(column, row), normal, strict=True)
            layer = (span[[0 if n < 0 else -1]] if n else span for span, n in spans)
            cells = np.array([*product(*layer)])
            start = cells + np.maximum(normal, 0)
            return np.stack([cells, start, start + (normal == 0)], axis=1)

        found = {name: np.vstack([faces(*s) for s in sides]) for name, sides in self._sides.items()}
        return {name: Patch((f[:, 0, 0], f[:, 0, 1]), f[:, 1:]) for name, f in found.items()}

    def on_nodes(self, grid: Array, boundary: Mapping[str, Array]) -> Array:
        """Interpolate a grid of cell values to the nodes; boundary nodes take the patch values."""
        weight = self.fluid / np.outer(np.diff(self.x), np.diff(self.r))
        cells = np.pad([grid * weight, weight], [(0, 0), (1, 1), (1, 1)])
        inside = cells[:, 1:, 1:] + cells[:, 1:, :-1] + cells[:, :-1, 1:] + cells[:, :-1, :-1]
        edge = np.zeros_like(inside)
        for name, patch in self.patches.items():
            i, j = patch.ends[..., 0], patch.ends[..., 1]
            closeness = 1 / (np.diff(self.x[i]) + np.diff(self.r[j]))
            np.add.at(edge[0], (i, j), closeness * boundary[name][:, None])
            np.add.at(edge[1], (i, j), closeness)
        total, weights = np.where(edge[1] > 0, edge, inside)
        return np.asarray(total / np.where(weights > 0, weights, 1))

    def plane(self, x_end: float) -> tuple[Mask, Array, Indices]:
        """The fluid up to the mesh line `x_end`: which grid nodes, their points, and triangles."""
        i, j = np.nonzero(self.fluid & (self.x_centres < x_end)[:, None])
        corners = np.array([i, i + 1, i + 1, i]), np.array([j, j, j + 1, j + 1])
        used = np.zeros((len(self.x), len(self.r)), dtype=bool)
        used[corners] = True
        quads = (used.cumsum().reshape(used.shape) - 1)[corners].T
        points = np.stack(np.meshgrid(self.x, self.r, indexing="ij"), axis=-1)[used]
        return used, points, np.vstack([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])

    def block_mesh(self, walls: Sequence[str]) -> dict[str, Any]:
        """The content of `blockMeshDict`. The patches named in `walls` get that type."""
        xs, rs = ([*(p[0] for p in parts), parts[-1][-1]] for parts in (self.columns, self.rows))
        cos, sin = math.cos(WEDGE / 2), math.sin(WEDGE / 2)

        def vertex(i: int, j: int, front: int) -> int:
            return 2 * (i * len(rs) + j) + (front if j else 0)  # both sides meet on the axis

        def flank(i: int, j: int, front: int) -> list[int]:
            return [vertex(i + a, j + b, front) for a, b in ((0, 0), (1, 0), (1, 1), (0, 1))]

        def face(i: int, j: int, side: Side) -> list[int]:
            di, dj = NORMALS[side]
            a = i + max(di, 0), j + max(dj, 0)
            b = a[0] + (di == 0), a[1] + (dj == 0)
            return [vertex(*a, 0), vertex(*b, 0), vertex(*b, 1), vertex(*a, 1)]

        def block(i: int, j: int) -> list[Any]:
            # One grading segment a cell puts every mesh line exactly where the grid has it.
            sizes = np.diff(self.columns[i]), np.diff(self.rows[j])
            grading = [[[float(d), 1, 1] for d in along] for along in sizes]
            counts = [*map(len, sizes), 1]
            return ["hex", flank(i, j, 0) + flank(i, j, 1), counts, "simpleGrading", [*grading, 1]]

        boundary = {
            name: ("wall" if name in walls else "patch", [face(*side) for side in sides])
            for name, sides in self._sides.items()
        } | {
            name: ("wedge", [flank(i, j, front) for i, j in self.blocks])
            for front, name in enumerate(("back", "front"))
        }
        return {
            "scale": MM,
            "vertices": [
                [float(x), float(r * cos), float(z * r * sin)]
                for x, r, z in product(xs, rs, (-1, 1))
            ],
            "blocks": [entry for i, j in self.blocks for entry in block(i, j)],
            "boundary": [(name, {"type": t, "faces": f}) for name, (t, f) in boundary.items()],
        }

    @cached_property
    def _sides(self) -> dict[str, list[tuple[int, int, Side]]]:
        sides: dict[str, list[tuple[int, int, Side]]] = {}
        for (i, j), (side, (di, dj)) in product(self.blocks, NORMALS.items()):
            if (i + di, j + dj) not in self.blocks and j + dj >= 0:
                sides.setdefault(self.patch_name(i, j, side), []).append((i, j, side))
        return sides

    def _span(self, column: int, row: int) -> list[Indices]:
        """The grid indices of a block's cells, in x and in r."""
        return [
            sum(len(lines) - 1 for lines in parts[:n]) + np.arange(len(parts[n]) - 1)
            for parts, n in ((self.columns, column), (self.rows, row))
        ]
