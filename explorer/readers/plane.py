"""From a mesh or a cloud of points to values on one plane: a cut, or a mean around the axis."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError
from explorer.readers import clouds
from explorer.readers.options import Options
from explorer.readers.results import cloud, dimensions, polygons, with_arrays
from explorer.study.arrays import Array, Indices, Mask

_FLAT = 1e-5  # share of a mesh's size below which it has no thickness
_CUTS = 12  # through a wedge
_LEAST_GAP = 80  # degrees without points, for a mesh not to go all the way round


@dataclass(frozen=True)
class Plane:
    points: Array  # (nodes, 2)
    triangles: Indices | None  # None until a cloud of points has been triangulated
    values: dict[str, Array]

    @property
    def cells(self) -> Indices:
        """Its triangles, or for a cloud of points, Delaunay's."""
        return clouds.delaunay(self.points) if self.triangles is None else self.triangles

    @classmethod
    def of(cls, surface: pv.PolyData, basis: Array) -> Self:
        """`basis` (3, 2) has the directions of x and y."""
        surface = surface.triangulate(pass_verts=False, pass_lines=False)
        values = {name: np.asarray(v, float) for name, v in surface.point_data.items()}
        return cls(
            np.asarray(surface.points, float) @ basis,
            np.asarray(surface.regular_faces, np.intp),
            values,
        )

    def surface(self) -> pv.DataSet:
        return with_arrays(polygons(self.points, self.cells), self.values)

    def keeping(self, cells: Mask) -> Self:
        """Only these triangles, and only their nodes."""
        if not cells.any():
            raise ExplorerError("none of its cells lies in the fluid.")
        used = np.bincount(self.cells[cells].ravel(), minlength=len(self.points)) > 0
        triangles = (used.cumsum() - 1)[self.cells[cells]]
        return type(self)(
            self.points[used], triangles, {n: v[used] for n, v in self.values.items()}
        )

    def at(self, points: Array) -> tuple[Mask, dict[str, Array]]:
        """Which points lie on it, and the values there. VTK gives zero for the others."""
        found = cloud(points).sample(self.surface(), locator="static_cell")
        return found["vtkValidPointMask"] > 0, {name: found[name] for name in self.values}


@dataclass(frozen=True)
class Section:
    """Which plane a file's fields are taken on."""

    axes: str  # along, across, normal
    height: float | None  # of the cut along the normal; None around the axis
    is_flat: bool
    angles: tuple[float, float] | None  # in radians from `across`, that a volume spans

    @classmethod
    def of(cls, blocks: list[pv.DataSet], options: Options) -> Self:
        bounds = np.array([block.bounds for block in blocks])
        low, high = bounds[:, ::2].min(axis=0), bounds[:, 1::2].max(axis=0)
        slack = _FLAT * (high - low).max()
        flat = [axis for axis, size in zip("xyz", high - low, strict=True) if size <= slack]
        if len(flat) > 1 or dimensions(blocks[0]) == 1:
            raise ExplorerError("it holds only lines, and a field needs a plane or a volume.")
        normal, height = _chosen(options.plane)
        normal = flat[0] if flat else normal or ("y" if options.axis == "z" else "z")
        axes = "".join(sorted("xyz".replace(normal, ""), key=lambda a: a != options.axis)) + normal
        if flat:
            return cls(axes, 0.0, True, None)
        points = np.vstack([block.points[:: 1 + block.n_points // 200_000] for block in blocks])
        y, z = (points[:, "xyz".index(axis)] for axis in axes[1:])
        angles = _angles(y, z)
        if height is None:
            return cls(axes, None, angles[1] - angles[0] < 1e-3, angles)
        if dimensions(blocks[0]) == 2:
            raise ExplorerError(
                "it is a surface that lies in no plane of the axes. Choose one block with --block, "
                "or give --plane wedge if the surface is a plane through the axis."
            )
        bottom, top = low["xyz".index(normal)], high["xyz".index(normal)]
        if not options.plane and len(np.unique(np.round(z / slack))) == 2:
            height = (bottom + top) / 2  # a 2-D case, one cell thick
        elif not bottom - slack <= height <= top + slack:
            raise ExplorerError(
                f"the plane {normal} = {height:g} misses it, as its {normal} runs from {bottom:g} "
                f"to {top:g}. Give --plane {normal}=VALUE, or --plane wedge."
            )
        inset = slack / 100 * bool(dimensions(blocks[0]))  # VTK finds nothing on a boundary
        return cls(axes, float(np.clip(height, bottom + inset, top - inset)), False, angles)

    @property
    def degrees(self) -> float | None:
        return float(np.degrees(np.ptp(self.angles))) if self.angles else None

    def __str__(self) -> str:
        along, across, normal = list(self.axes)
        if self.height is None and self.is_flat:
            return f"in the files' own plane through the {along} axis"
        if self.height is None:
            return f"averaged over {self.degrees:.3g}° around the {along} axis"
        if self.is_flat:
            return f"in the files' own {along}-{across} plane"
        return f"cut at {normal} = {round(self.height, 6) + 0:g}"

    def take(self, mesh: pv.DataSet, vectors: list[tuple[str, str]]) -> Plane:
        """`vectors` pairs the names of components across and normal, which turn with the angle."""
        if self.height is not None:
            plane = self._cut(mesh, 0.0, self.height)
            _check_met(np.ptp(plane.points, axis=0).min() > _FLAT * mesh.length)
            return plane
        assert self.angles
        count = 1 if self.is_flat else _CUTS
        angles = self.angles[0] + np.ptp(self.angles) * (np.arange(count) + 0.5) / count
        planes = [_turned(self._cut(mesh, angle), angle, vectors) for angle in angles]
        base = planes.pop(count // 2)
        sums, counts = dict(base.values), np.ones(len(base.points))
        for plane in planes:
            inside, values = plane.at(base.points)
            sums = {name: sums[name] + np.where(inside, values[name], 0) for name in sums}
            counts += inside
        return replace(base, values={name: total / counts for name, total in sums.items()})

    def _cut(self, mesh: pv.DataSet, angle: float, height: float = 0.0) -> Plane:
        along, y, z = np.eye(3)[["xyz".index(axis) for axis in self.axes]]
        across, normal = (
            np.cos(angle) * y + np.sin(angle) * z,
            np.cos(angle) * z - np.sin(angle) * y,
        )
        basis = np.c_[along, across]
        if not dimensions(mesh):
            return self._cut_cloud(mesh, basis, normal, height)
        if self.is_flat:
            surface = mesh.extract_surface(algorithm="dataset_surface", pass_pointid=False)
        else:
            surface = mesh.slice(normal=normal, origin=height * normal, generate_triangles=True)
        _check_met(surface.n_cells > 0)
        plane = Plane.of(surface, basis)
        return upper_half(plane) if self.height is None else plane

    def _cut_cloud(self, mesh: pv.DataSet, basis: Array, normal: Array, height: float) -> Plane:
        points, values = np.asarray(mesh.points), np.column_stack(mesh.point_data.values())
        if not self.is_flat:
            points, values = clouds.cut(points, values, points @ normal - height, normal)
        near = (points @ basis[:, 1] >= -_FLAT * mesh.length) | (self.height is not None)
        _check_met(near.any())
        points, values = clouds.without_repeats(points[near] @ basis, values[near])
        return Plane(points, None, dict(zip(mesh.point_data.keys(), values.T, strict=True)))


def upper_half(plane: Plane) -> Plane:
    """The side y >= 0 of an axisymmetric flow. A plane wholly below the axis is mirrored."""
    y, slack = plane.points[:, 1], _FLAT * np.ptp(plane.points[:, 1])
    if y.min() >= -slack or y.max() <= slack:
        return replace(plane, points=np.c_[plane.points[:, 0], np.abs(y)])
    if plane.triangles is None:
        near = y >= -slack
        values = {name: values[near] for name, values in plane.values.items()}
        return upper_half(Plane(plane.points[near], None, values))
    half = Plane.of(plane.surface().clip(normal="y", origin=(0, 0, 0), invert=False), np.eye(3, 2))
    return replace(half, points=half.points.clip([-np.inf, 0]))


def _chosen(plane: str) -> tuple[str, float | None]:
    if plane.lower() in ("", "wedge"):
        return "", None if plane else 0.0
    if not (given := re.fullmatch(r"([xyz])\s*=\s*([-+]?\d*\.?\d+(e[-+]?\d+)?)", plane.lower())):
        raise ExplorerError(f"--plane takes wedge, or a plane such as z=0, and not {plane!r}.")
    return given[1], float(given[2])


def _angles(y: Array, z: Array) -> tuple[float, float]:
    radius = np.hypot(y, z)
    around = np.sort(np.arctan2(z, y)[radius > radius.max() / 2])
    gaps = np.diff(around, append=around[0] + 2 * np.pi)
    if np.degrees(gaps.max()) < _LEAST_GAP:
        return -np.pi, np.pi
    first = float(around[(gaps.argmax() + 1) % len(around)])
    return first, first + 2 * np.pi - float(gaps.max())


def _turned(plane: Plane, angle: float, vectors: list[tuple[str, str]]) -> Plane:
    values, cos, sin = dict(plane.values), np.cos(angle), np.sin(angle)
    for y, z in vectors:
        values[y], values[z] = cos * values[y] + sin * values[z], cos * values[z] - sin * values[y]
    return replace(plane, values=values)


def _check_met(is_met: bool) -> None:
    if not is_met:
        raise ExplorerError("the plane at most grazes it. Choose another with --plane or --axis.")
