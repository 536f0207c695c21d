"""One field file to one stored case."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError, one_of, reading
from explorer.readers import clouds, fitting, merit
from explorer.readers.channels import Channel, channels, listing
from explorer.readers.formats import read_results
from explorer.readers.isolation import Request
from explorer.readers.matching import Formula, Matcher
from explorer.readers.plane import Plane, Section, upper_half
from explorer.readers.report import Converted, Match
from explorer.readers.results import Results, arrays, cloud, dimensions
from explorer.readers.vocabulary import KNOWN
from explorer.study.arrays import Array, Indices
from explorer.study.case import Solution
from explorer.study.tables import Heading, key

_PART = "+"  # marks the values that only serve to compute others


def convert(request: Request) -> Converted:
    results = read_results(request.path, request.options.coordinates, request.mesh, request.root)
    with reading(request.path, IndexError), np.errstate(invalid="ignore"):
        solution, converted = _convert(results, request)
    request.target.write_bytes(solution.to_bytes())
    return converted


def _convert(results: Results, request: Request) -> tuple[Solution, Converted]:
    options, like, design = request.options, request.like, request.design
    shaped = like if like and like.fields else None
    geometry = shaped.geometry if shaped else None
    blocks = _blocks(results, options.blocks)
    section = Section.of(blocks, options)
    matcher = Matcher(_channels(results, blocks, request, section), options, section.axes)
    fields = matcher.fields(like)
    derivable = [
        name for name in merit.possible(shaped) if name not in (*request.tabled, *options.ignore)
    ]
    parts = {n for name in derivable for n in merit.INGREDIENTS[name] if n != "q_flux"}
    extras = {_PART + n: f for n in parts if (f := matcher.formula(n, KNOWN[n].unit))}
    extras |= {"fluid": mask} if (mask := matcher.formula("fluid", "")) else {}
    turning = _turning(fields, matcher) if section.height is None else {}
    formulas = fields | extras | {_PART + name: formula for name, formula in turning.items()}

    mesh = _evaluated(blocks, formulas)
    plane = section.take(mesh, [(name, _PART + name) for name in turning])
    if request.is_axisymmetric:
        plane = upper_half(plane)
    unit = stated = options.length_unit or results.length_unit
    factor, unit = fitting.scale(plane, unit, shaped, design) if shaped else (1.0, unit)
    plane = replace(plane, points=plane.points * factor)
    if plane.triangles is None:
        plane = replace(plane, triangles=_triangles(plane, request))
    plane = fitting.only_fluid(plane, geometry, design)
    roots = {n: np.sqrt(plane.values[n].clip(0)) for n, f in fields.items() if f.is_squared}
    plane = replace(plane, values=plane.values | roots)
    if shaped:
        plane = fitting.inside(plane, shaped, design) if geometry else plane
        fitting.check_bounds(plane, shaped, {n: f.channels[0].name for n, f in fields.items()})

    assert plane.triangles is not None
    if not geometry and request.template:
        plane = replace(
            plane, triangles=_as_earlier(plane.points, plane.triangles, request.template)
        )
    assert plane.triangles is not None
    solution = Solution(plane.points, plane.triangles, {n: plane.values[n] for n in fields})
    matches, scalars = [formula.match for formula in fields.values()], {}
    if shaped and derivable:
        found = {name: plane.values[_PART + name] for name in parts if _PART + name in extras}
        origins = {name: extras[_PART + name].match.origin for name in found}
        wall, origins["q_flux"] = _wall(results, request, section)
        wall[:2] *= factor
        chamber = merit.Chamber(shaped, design, replace(solution, fields=found), origins, wall)
        try:
            chamber.derive(derivable)
        except ExplorerError as error:
            advice = f"Give it in the table, or --ignore it: one of {', '.join(derivable)}."
            raise ExplorerError(f"{error} {advice}") from None
        solution.profiles.update(chamber.profiles)
        matches, scalars = matches + chamber.matches, chamber.scalars
    for name in results.profiles.keys() & shaped.profiles.keys() if shaped else ():
        solution.profiles[name] = results.profiles[name][0] * factor, results.profiles[name][1]
        matches.append(Match(name, "profile", name, shaped.profiles[name].unit))  # type: ignore[union-attr]

    used = {c.array for formula in formulas.values() for c in formula.channels}
    unused = [*dict.fromkeys(c.array for c in matcher.channels if c.array not in used)]
    lengths = f"are in {unit}" if stated else f"are taken as {unit}, which fits the study"
    notes = [
        f"Fields are {section}. Coordinates {lengths if unit else 'have no stated unit'}.",
        *matcher.notes,
        *([f"Arrays not imported: {', '.join(unused)}."] if unused else []),
    ]
    (x0, y0), (x1, y1) = plane.points.min(axis=0).tolist(), plane.points.max(axis=0).tolist()
    unit = shaped.length_unit if shaped else unit
    window = x0, x1, y0, y1
    return solution, Converted(
        matches, scalars, notes, window, unit, solution.topology, section.degrees
    )


def _blocks(results: Results, chosen: tuple[str, ...]) -> list[pv.DataSet]:
    if not chosen:
        with_data = [block for block in results.body.values() if any(arrays(block))]
        return with_data or [*results.body.values()]
    by_leaf = {name.rpartition("/")[2]: block for name, block in results.blocks.items()}
    known = by_leaf | results.blocks
    return [known[one_of(name, known, "block")] for name in chosen]


def _channels(
    results: Results, blocks: Iterable[pv.DataSet], request: Request, section: Section
) -> list[Channel]:
    widths = {name: values[0].size for block in blocks for name, values in arrays(block)}
    ignored = {key(name) for name in request.options.ignore}
    kept = {
        name: width
        for name, width in widths.items()
        if name not in results.coordinates and not {key(name), key(Heading.of(name).name)} & ignored
    }
    return channels(kept, section.axes, results.is_si)


def _turning(fields: dict[str, Formula], matcher: Matcher) -> dict[str, Formula]:
    """For each field that is a vector's component across the axis, the component normal to it."""
    across, normal = matcher.axes[1:]
    found = {}
    for name, formula in fields.items():
        (channel, *more) = formula.channels
        if not more and "radial" not in channel.name.lower():
            if channel.quantity == "v":
                other = matcher.formula("w", formula.match.unit)
            elif channel.axes == across:
                twin = [c for c in matcher.channels if c.name == channel.name[:-1] + normal]
                other = replace(formula, channels=(twin[0],)) if twin else None
            else:
                continue
            if other is None:
                raise ExplorerError(
                    f"{channel.text} turns around the axis, and its {normal} component is missing. "
                    "Leave it out with --ignore."
                )
            found[name] = other
    return found


def _evaluate(block: pv.DataSet, formula: Formula) -> tuple[bool, Array] | None:
    """Whether the values are on nodes, and the values. Nodes come first: they reach the walls."""
    for on_nodes, data in ((True, block.point_data), (False, block.cell_data)):
        if all(channel.array in data for channel in formula.channels):
            columns = (data[c.array].reshape(len(data[c.array]), -1) for c in formula.channels)
            parts = zip(columns, formula.channels, strict=True)
            return on_nodes, formula.compute(
                *(np.array(v[:, c.component or 0], float) for v, c in parts)
            )
    return None


def _evaluated(blocks: list[pv.DataSet], formulas: dict[str, Formula]) -> pv.DataSet:
    """The blocks as one mesh that has each formula's values on its nodes, and nothing else."""
    pieces = []
    for block in blocks:
        piece = block.copy(deep=False)
        piece.clear_data()
        for name, formula in formulas.items():
            found = _evaluate(block, formula) or _evaluate(block.ctp(pass_cell_data=True), formula)
            if found is None:
                raise ExplorerError(
                    f"only some of its blocks have {listing([*formula.channels])}. "
                    "Choose the fluid's with --block; `inspect` lists them."
                )
            (piece.point_data if found[0] else piece.cell_data)[name] = found[1]
        pieces.append(piece)
    if dimensions(pieces[0]):
        mesh = pieces[0] if len(pieces) == 1 else pv.merge(pieces, merge_points=True)
    else:
        mesh = cloud(np.vstack([piece.points for piece in pieces]))
        mesh.point_data.update({n: np.hstack([p.point_data[n] for p in pieces]) for n in formulas})
    if "fluid" in mesh.cell_data:
        mesh = mesh.extract_cells(mesh.cell_data["fluid"] > 0)
    if mesh.cell_data:
        mesh = mesh.cell_data_to_point_data()
    for name in set(mesh.point_data.keys()) - set(formulas):
        del mesh.point_data[name]
    return mesh


def _triangles(plane: Plane, request: Request) -> Indices:
    """A cloud's triangles: those of an earlier case with the same points, if there is one."""
    if request.like and request.like.fields and request.like.geometry:
        triangles: Indices = clouds.delaunay(plane.points).simplices
        x, y = plane.points[triangles].mean(axis=1).T
        return triangles[request.like.geometry.fluid(request.design, x, y)]
    if request.template:
        earlier = Solution.read(request.template)
        if clouds.fits(plane.points, earlier.points, earlier.triangles):
            return earlier.triangles
    return clouds.fluid_triangles(plane.points)


def _as_earlier(points: Array, triangles: Indices, template: Path) -> Indices:
    """A quadrilateral is split along its shorter diagonal, which changes as a mesh deforms."""
    earlier = Solution.read(template)
    if not clouds.fits(points, earlier.points, earlier.triangles):
        return triangles
    ours, theirs = (np.abs(clouds.areas(points, t)).sum() for t in (triangles, earlier.triangles))
    return earlier.triangles if np.isclose(ours, theirs, 1e-4) else triangles


def _wall(results: Results, request: Request, section: Section) -> tuple[Array, str]:
    """(3, n) x, radius and wall heat flux, from the boundary blocks if they have it."""
    boundaries = [block for name, block in results.blocks.items() if name not in results.body]
    for blocks in (boundaries, [*results.body.values()]):
        among = _channels(results, blocks, request, section)
        if not among or not (
            formula := Matcher(among, request.options, section.axes).formula("q_flux", "W/m²")
        ):
            continue
        samples = []
        for block in blocks:
            if formula.channels[0].array in block.cell_data and blocks is boundaries:
                block = block.cell_centers()  # a face's own value, not mixed with other patches'
            if found := _evaluate(block, formula):
                points = block.points if found[0] else block.cell_centers().points
                x, y, z = (points[:, "xyz".index(axis)] for axis in section.axes)
                samples.append([x, np.hypot(y, z * bool(section.angles)), found[1]])
        return np.hstack(samples), formula.match.origin
    return np.empty((3, 0)), ""
