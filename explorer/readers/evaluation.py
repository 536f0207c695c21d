"""Formulas evaluated on a file's own nodes or cells."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyvista as pv

from explorer.errors import ExplorerError
from explorer.readers.channels import Channel, channels, listing
from explorer.readers.matching import Formula, Matcher
from explorer.readers.options import Options
from explorer.readers.plane import Section
from explorer.readers.results import Results, arrays, cloud, dimensions
from explorer.study.arrays import Array
from explorer.study.tables import Heading, key


def matcher_for(
    results: Results, blocks: Iterable[pv.DataSet], options: Options, axes: str
) -> Matcher:
    ignored = {key(name) for name in options.ignore}
    widths = {
        name: values[0].size
        for block in blocks
        for name, values in arrays(block)
        if name not in results.coordinates and not {key(name), key(Heading.of(name).name)} & ignored
    }
    return Matcher(channels(widths, axes, results.is_si), options, axes)


def on_nodes(blocks: list[pv.DataSet], formulas: dict[str, Formula]) -> pv.DataSet:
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
        wet = np.flatnonzero(mesh.cell_data["fluid"]).tolist()
        mesh = mesh.extract_cells(wet, pass_cell_ids=False, pass_point_ids=False)
    return mesh.cell_data_to_point_data() if mesh.cell_data else mesh


def normal_components(fields: dict[str, Formula], matcher: Matcher) -> dict[str, Formula]:
    """For each field that is a vector's component across the axis, the one normal to the plane."""
    across, normal = matcher.axes[1], matcher.axes[2]

    def twin(formula: Formula, channel: Channel) -> Formula | None:
        if channel.quantity == "v":
            return matcher.formula("w", formula.match.unit)
        found = (c for c in matcher.channels if c.name == channel.name[:-1] + normal)
        return next((replace(formula, channels=(c,)) for c in found), None)

    twins = {}
    for name, formula in fields.items():
        channel, *more = formula.channels
        is_across = channel.axes == across or channel.quantity == "v"
        if is_across and not more and "radial" not in channel.name.lower():
            if not (other := twin(formula, channel)):
                raise ExplorerError(
                    f"{channel.text} turns around the axis, and its {normal} component is missing. "
                    "Leave it out with --ignore."
                )
            twins[name] = other
    return twins


def wall_flux(results: Results, options: Options, section: Section) -> tuple[Array, str]:
    """(3, n) x, radius and wall heat flux, and its array. Boundary blocks come first."""
    boundaries = [block for name, block in results.blocks.items() if name not in results.body]
    for blocks in (boundaries, [*results.body.values()]):
        matcher = matcher_for(results, blocks, options, section.axes)
        if not (matcher.channels and (formula := matcher.formula("q_flux", "W/m²"))):
            continue
        samples = []
        for block in blocks:
            if blocks is boundaries and formula.channels[0].array in block.cell_data:
                block = block.cell_centers()  # a face's own value, not mixed with other patches'
            if found := _evaluate(block, formula):
                points = block.points if found[0] else block.cell_centers().points
                x, y, z = (points[:, "xyz".index(axis)] for axis in section.axes)
                samples.append([x, np.hypot(y, z * bool(section.angles)), found[1]])
        return np.hstack(samples), formula.match.origin
    return np.empty((3, 0)), ""


def _evaluate(block: pv.DataSet, formula: Formula) -> tuple[bool, Array] | None:
    """Whether the values are on nodes, and the values. Nodes come first: they reach the walls."""
    for is_nodal, data in ((True, block.point_data), (False, block.cell_data)):
        if all(channel.array in data for channel in formula.channels):
            stored = ((data[c.array], c.component or 0) for c in formula.channels)
            columns = (np.array(v.reshape(len(v), -1)[:, part], float) for v, part in stored)
            return is_nodal, formula.compute(*columns)
    return None
