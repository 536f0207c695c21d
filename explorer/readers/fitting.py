"""A plane put into a study: in its length unit, only the fluid, and checked against its walls."""

from dataclasses import replace
from itertools import product

import numpy as np

from explorer.errors import ExplorerError
from explorer.readers.plane import Plane
from explorer.study.arrays import Mask
from explorer.study.case import Solution
from explorer.study.description import Description
from explorer.study.geometry import Design, Geometry, Window
from explorer.study.sampling import Grid, sample
from explorer.study.units import convert

_LENGTHS = ("m", "mm", "cm", "in", "µm")
_LEAST_COVERED = 0.85  # share of the geometry's fluid
_WALL_SLACK = 0.04  # share of the height by which a mesh may miss a wall that moves


def window_of(description: Description, design: Design) -> Window:
    if description.geometry is None:
        return description.extent
    x, y = description.geometry.landmarks(design)
    return x[0], x[-1], y[0], y[-1]


def scale(plane: Plane, unit: str, like: Description, design: Design) -> tuple[float, str]:
    """The factor to the study's length unit, and the file's unit: the stated, or what fits."""

    def factor(name: str) -> float:
        return float(convert(np.ones(1), name, like.length_unit)[0])

    if not like.length_unit:
        return 1.0, ""
    if not unit:
        *_, bottom, top = window_of(like, design)
        ratio = (top - bottom) / np.ptp(plane.points[~is_solid(plane), 1])
        unit = min(_LENGTHS, key=lambda name: abs(np.log(factor(name) / ratio)))
    return factor(unit), unit


def _is_masked(plane: Plane) -> Mask:
    return plane.values.get("fluid", np.ones(len(plane.points))) < 0.999


def is_solid(plane: Plane) -> Mask:
    """The nodes that the file masks, or leaves without a number."""
    solid: Mask = _is_masked(plane) | ~np.isfinite([*plane.values.values()]).all(axis=0)
    if solid.all():
        names = [name for name, v in plane.values.items() if not np.isfinite(v).any()]
        raise ExplorerError(f"it has no values{' of ' * bool(names)}{', '.join(names)} anywhere.")
    return solid


def only_fluid(plane: Plane, geometry: Geometry | None, design: Design) -> Plane:
    """Drop the triangles that touch a solid node. NaN stands for solid only where that can be."""
    solid, (x, y) = is_solid(plane), plane.points.T
    values = {name: v for name, v in plane.values.items() if name != "fluid"}
    wrong = solid & ~_is_masked(plane)
    if geometry:
        step = geometry.layer / 100  # a node on the wall may go either way
        near = [geometry.fluid(design, x + a, y + b) for a, b in product((step, -step), repeat=2)]
        wrong &= np.all(near, axis=0)
        solid |= ~np.any(near, axis=0) & ~np.any([*values.values()], axis=0)  # filled with zeros
    elif wrong.any() and len(np.unique(x)) * len(np.unique(y)) == len(x):
        # A regular grid has no other way to show hardware: as a patch, in every field at once.
        in_patch = np.zeros(len(x), bool)
        in_patch[plane.cells[solid[plane.cells].sum(axis=1) > 1]] = True
        wrong &= ~(in_patch & np.isnan([*values.values()]).all(axis=0))
    for node in np.flatnonzero(wrong)[:1]:
        names = ", ".join(
            name.lstrip("+") for name, v in values.items() if not np.isfinite(v[node])
        )
        raise ExplorerError(
            f"it has NaN, infinity or no value in the fluid, at {wrong.sum():,} of its points: "
            f"first in {names} at ({x[node]:.4g}, {y[node]:.4g})."
        )
    return replace(plane, values=values).keeping(solid[plane.cells].sum(axis=1) == 0)


def inside(plane: Plane, like: Description, design: Design) -> Plane:
    """The part in the study's geometry, which it must fill."""
    assert like.geometry
    x0, x1, y0, y1 = window = window_of(like, design)
    grid = Grid.over(window, (64, 128))
    meshed = sample(Solution(plane.points, plane.cells, {"y": plane.points[:, 1]}), grid)["y"]
    covered = np.isfinite(meshed)[like.geometry.fluid(design, grid.x[None], grid.y[:, None])].mean()
    (left, bottom), (right, top) = plane.points.min(axis=0), plane.points.max(axis=0)
    spans = (
        f"It spans x = {left:.4g} to {right:.4g} and y = {bottom:.4g} to {top:.4g} "
        f"{like.length_unit}, and its design x = {x0:g} to {x1:g} and y = {y0:g} to {y1:g}. "
        "Check that it belongs to this row, and its --length-unit, --axis and --plane."
    )
    if covered < _LEAST_COVERED:
        raise ExplorerError(f"it covers only {covered:.0%} of the study's geometry. {spans}")
    x, y = plane.points.T[:, plane.cells]
    within = (x.max(axis=1) > x0) & (x.min(axis=1) < x1)
    highest = y[within][y[within].max(axis=1).argmax()]
    misses = abs(highest.max() - y1) > _WALL_SLACK * (y1 - y0) + np.ptp(highest)
    if misses and isinstance(wall := like.geometry.y[-1], str):
        raise ExplorerError(f"its wall is not at {wall} = {y1:g}. {spans}")
    return plane.keeping(within & (y.min(axis=1) < y1) & (y.max(axis=1) > y0))


def check_bounds(plane: Plane, like: Description, origins: dict[str, str]) -> None:
    """Values far outside a field's physical bounds are in another unit."""
    for name, spec in like.fields.items():
        if (values := plane.values.get(name)) is not None:
            slack = 0.1 * min(np.abs(values).max(), spec.bounds[1] - spec.bounds[0])
            if values.min() < spec.bounds[0] - slack or values.max() > spec.bounds[1] + slack:
                raise ExplorerError(
                    f"{name} runs from {values.min():.4g} to {values.max():.4g}, which is not "
                    f'physical. If it has another unit, give --map "{name}={origins[name]} [UNIT]".'
                )
