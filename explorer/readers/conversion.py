"""One field file to one stored case."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError, one_of, reading
from explorer.readers import clouds, evaluation, fitting, merit
from explorer.readers.formats import read_results
from explorer.readers.isolation import Request
from explorer.readers.matching import Formula, Matcher
from explorer.readers.plane import Plane, Section, upper_half
from explorer.readers.report import Converted, Match
from explorer.readers.results import Results, arrays
from explorer.readers.vocabulary import KNOWN
from explorer.study.arrays import Array, Indices
from explorer.study.case import Solution
from explorer.study.description import Description
from explorer.study.limits import MOST_POINTS, check_count

_PART = "+"  # before the names of values that only serve to compute others
_SNAPSHOTS = "These are snapshots: Fluent's own statistics are not read. Export its means as CGNS."


def convert(request: Request) -> Converted:
    results = read_results(request.path, request.options.coordinates, request.mesh, request.root)
    with reading(request.path, IndexError), np.errstate(invalid="ignore"):
        solution, converted = _Conversion(results, request).run()
    request.target.write_bytes(solution.to_bytes())
    return converted


@dataclass(frozen=True)
class _Conversion:
    results: Results
    request: Request

    @property
    def like(self) -> Description | None:
        """The study whose fields, units and shape the case must have."""
        return self.request.like if self.request.like and self.request.like.fields else None

    @cached_property
    def blocks(self) -> list[pv.DataSet]:
        everything, body = self.results.blocks, [*self.results.body.values()]
        known = {name.rpartition("/")[2]: block for name, block in everything.items()} | everything
        chosen = [known[one_of(name, known, "block")] for name in self.request.options.blocks]
        return chosen or [block for block in body if any(arrays(block))] or body

    @cached_property
    def section(self) -> Section:
        return Section.of(self.blocks, self.request.options)

    @cached_property
    def matcher(self) -> Matcher:
        options = self.request.options
        return evaluation.matcher_for(self.results, self.blocks, options, self.section.axes)

    @cached_property
    def fields(self) -> dict[str, Formula]:
        return self.matcher.fields(self.like)

    @cached_property
    def derivable(self) -> list[str]:
        settled = *self.request.tabled, *self.request.options.ignore
        return [name for name in merit.possible(self.like) if name not in settled]

    @cached_property
    def ingredients(self) -> dict[str, Formula]:
        names = {name for output in self.derivable for name in merit.INGREDIENTS[output]}
        return {n: f for n in sorted(names) if (f := self.matcher.formula(n, KNOWN[n].unit))}

    def run(self) -> tuple[Solution, Converted]:
        request, like = self.request, self.like
        plane, used = self._plane()
        check_count(len(plane.points), MOST_POINTS, "points in its plane", "Export fewer.")
        stated = request.options.length_unit or self.results.length_unit
        factor, unit = fitting.scale(plane, stated, like, request.design) if like else (1, stated)
        plane = self._fluid(replace(plane, points=plane.points * factor))
        solution = Solution(plane.points, plane.cells, {n: plane.values[n] for n in self.fields})
        matches, scalars = [formula.match for formula in self.fields.values()], {}
        if like and self.derivable:
            chamber = self._chamber(like, plane, factor)
            solution.profiles.update(chamber.profiles)
            matches, scalars = matches + chamber.matches, chamber.scalars
            used |= {*chamber.origins.values()}
        for name, (x, values) in self.results.profiles.items():
            if like and name in like.profiles:
                solution.profiles[name] = x * factor, values
                matches.append(Match(name, "profile", name, like.profiles[name].unit))

        unused = dict.fromkeys(c.array for c in self.matcher.channels if c.array not in used)
        lengths = f"are in {unit}" if stated else f"are taken as {unit}, which fits the study"
        notes = [
            f"Fields are {self.section}. Coordinates {lengths if unit else 'have no stated unit'}.",
            *self.matcher.notes,
            *[_SNAPSHOTS] * any(name.startswith("SV_") and "MEAN" in name for name in unused),
            *[f"Arrays not imported: {', '.join(unused)}."] * bool(unused),
        ]
        (x0, y0), (x1, y1) = plane.points.min(axis=0).tolist(), plane.points.max(axis=0).tolist()
        unit, window = like.length_unit if like else unit, (x0, x1, y0, y1)
        return solution, Converted(
            matches, scalars, notes, window, unit, solution.topology, self.section.degrees
        )

    def _plane(self) -> tuple[Plane, set[str]]:
        """In the file's own coordinates, and the arrays that went into it."""
        is_averaged = self.section.height is None
        normals = evaluation.normal_components(self.fields, self.matcher) if is_averaged else {}
        formulas = self.fields | {_PART + n: f for n, f in self.ingredients.items()}
        formulas |= {2 * _PART + name: formula for name, formula in normals.items()}
        formulas |= {"fluid": mask} if (mask := self.matcher.formula("fluid", "")) else {}
        mesh = evaluation.on_nodes(self.blocks, formulas)
        plane = self.section.take(mesh, [(name, 2 * _PART + name) for name in normals])
        used = {channel.array for formula in formulas.values() for channel in formula.channels}
        return upper_half(plane) if self.request.is_axisymmetric else plane, used

    def _fluid(self, plane: Plane) -> Plane:
        like, design = self.like, self.request.design
        geometry = like.geometry if like else None
        plane = fitting.only_fluid(replace(plane, triangles=self._cells(plane)), geometry, design)
        squared = (name for name, formula in self.fields.items() if formula.is_squared)
        roots = {name: np.sqrt(plane.values[name].clip(0)) for name in squared}
        plane = replace(plane, values=plane.values | roots)
        if like:
            plane = fitting.inside(plane, like, design) if geometry else plane
            origins = {name: formula.channels[0].name for name, formula in self.fields.items()}
            fitting.check_bounds(plane, like, origins)
        return plane

    def _cells(self, plane: Plane) -> Indices:
        """An earlier case's triangles where they fit, so that the cases align node to node.

        A mesh's own need not be the same: a quadrilateral is split along its shorter diagonal.
        """
        points, own = plane.points, plane.triangles
        geometry = self.like.geometry if self.like else None
        if self.request.template and not geometry:
            earlier = Solution.read(self.request.template)
            if clouds.fits(points, earlier.points, earlier.triangles):
                area = partial(clouds.area, points)
                if own is None or np.isclose(area(earlier.triangles), area(own), 1e-4, 0):
                    return earlier.triangles
        if own is not None:
            return own
        if not geometry:
            return clouds.fluid_triangles(points)
        triangles = clouds.delaunay(points)
        return triangles[geometry.fluid(self.request.design, *points[triangles].mean(axis=1).T)]

    def _chamber(self, like: Description, plane: Plane, factor: float) -> merit.Chamber:
        values = {name: plane.values[_PART + name] for name in self.ingredients}
        origins = {name: formula.match.origin for name, formula in self.ingredients.items()}
        wall: Array = np.empty((3, 0))
        if {"q_wall", "q_flux"} & {*self.derivable}:
            options = self.request.options
            wall, origins["q_flux"] = evaluation.wall_flux(self.results, options, self.section)
        ingredients = Solution(plane.points, plane.cells, values)
        wall = wall * [[factor], [factor], [1]]
        chamber = merit.Chamber(like, self.request.design, ingredients, origins, wall)
        try:
            chamber.derive(self.derivable)
        except ExplorerError as error:
            advice = f"Give it in the table, or --ignore it: one of {', '.join(self.derivable)}."
            raise ExplorerError(f"{error} {advice}") from None
        return chamber
