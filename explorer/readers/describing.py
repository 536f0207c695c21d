"""The description of an imported study, from its table, its files and the study that it is like."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.errors import ExplorerError, one_of
from explorer.readers.options import Options
from explorer.readers.report import Converted, Match, Report
from explorer.readers.vocabulary import FROM_K, KNOWN
from explorer.study.case import Case
from explorer.study.description import Description, Input, Published
from explorer.study.geometry import Window
from explorer.study.store import LABELS


def check_inputs(names: Sequence[str], like: Description, options: Options) -> None:
    """Joining a study takes exactly its inputs; borrowing its geometry, those that move it."""
    joins = options.append or options.attach
    needed = like.inputs if joins else like.geometry.inputs if like.geometry else ()
    if missing := [name for name in needed if name not in names]:
        raise ExplorerError(f"{like.title} needs the inputs {', '.join(missing)} as well.")
    for name in names if joins else ():
        one_of(name, like.inputs, "input")


def fixed_ranges(like: Description | None, options: Options) -> dict[str, tuple[float, float]]:
    """The ranges that rows must lie in. A study that took its own from its rows grows with them."""
    grows = options.append and like and not like.geometry and not like.setup
    taken = {n: spec.range for n, spec in like.inputs.items()} if like and not grows else {}
    return taken | options.ranges


def describe(
    options: Options,
    like: Description | None,
    cases: list[Case],
    files: list[Converted],
    axisymmetric: bool,
    report: Report,
) -> Description:
    groups: dict[str, dict[str, Any]] = {k: {} for k in ("input", "scalar", "profile", "field")}
    fixed = fixed_ranges(like, options)
    for match in report.matches:
        known = like and getattr(like, f"{match.kind}s").get(match.name)
        # Caveats, and the note on a modelled fluctuation, are about the other study's solver.
        spec = known.model_dump(exclude={"caveat"}) if known else _quantity(match)
        if match.name == "u_rms":
            spec["note"] = FROM_K * (match.origin == FROM_K)
        if match.kind == "input":
            values = [case.design[match.name] for case in cases]
            low, high = spec["range"] = fixed.get(match.name, (min(values), max(values)))
            middle = (low + high) / 2
            spec["reference"] = float(np.clip(spec.get("reference", middle), low, high))
            if not low < high:
                raise ExplorerError(
                    f"{match.name} is {low:g} in every row, so it is no input. Leave it out of "
                    f"--inputs, or give --range {match.name}=LOW:HIGH."
                )
        groups[match.kind][match.name] = spec
    inputs, scalars, profiles, fields = groups.values()
    for name in options.ranges:
        one_of(name, inputs, "input")
    _check_names([match.name for match in report.matches], inputs, bool(fields))

    content: dict[str, Any] = {
        "title": options.title or options.name,
        "source": options.source,
        "solver": options.solver,
        "inputs": inputs,
        "scalars": _in_order(scalars, like.scalars if like else {}),
        "profiles": profiles,
        "fields": fields,
    }
    if like:
        derived = like.derived.items()
        content["derived"] = {n: d for n, d in derived if d.powers.keys() <= inputs.keys()}
        content["published"] = _published(like, inputs, scalars)
    if fields and like and like.geometry:
        for end in (0, 1):
            marks = like.geometry.landmarks({n: spec["range"][end] for n, spec in inputs.items()})
            if any((np.diff(lines) < 0).any() for lines in marks):
                raise ExplorerError(f"With that --range, the walls of {like.title} would cross.")
        content |= {"geometry": like.geometry, "length_unit": like.length_unit}
    elif fields:
        same = len({file.topology for file in files}) == 1
        content["length_unit"] = files[0].length_unit
        content["meshes"] = {
            "window": _around([file.window for file in files]),
            "axisymmetric": axisymmetric,
            "alignment": "nodes" if same else "box",
        }
    return Description.model_validate(content)


def widened(
    description: Description, cases: list[Case], files: list[Converted], same_mesh: bool
) -> Description:
    """A study's description, with room for more cases."""
    content = description.model_dump()
    for name, spec in content["inputs"].items():
        values = [*spec["range"], *(case.design[name] for case in cases)]
        spec["range"] = min(values), max(values)
    if (meshes := description.meshes) and files:
        content["meshes"] |= {
            "window": _around([meshes.window, *(file.window for file in files)]),
            "alignment": meshes.alignment if same_mesh else "box",
        }
    return Description.model_validate(content)


def _around(windows: list[Window]) -> Window:
    x0, x1, y0, y1 = zip(*windows, strict=True)
    return min(x0), max(x1), min(y0), max(y1)


def _quantity(match: Match) -> dict[str, Any]:
    spec = {"label": match.label or match.name, "symbol": match.name, "unit": match.unit}
    if known := KNOWN.get(match.quantity):
        spec |= {"symbol": known.symbol, "colours": known.colours}
    return spec


def _in_order(found: dict[str, Any], order: dict[str, Any]) -> dict[str, Any]:
    return {name: found[name] for name in (*order, *found) if name in found}


def _check_names(names: list[str], inputs: dict[str, Any], has_fields: bool) -> None:
    """Tables of predictions add the columns NAME_std, x and y."""
    outputs = [name for name in names if name not in inputs]
    added = [f"{name}_std" for name in outputs] + ["x", "y"] * has_fields
    for name in names:
        if names.count(name) > 1 or name in LABELS or (name in added and name not in ("x", "y")):
            raise ExplorerError(
                f"The name {name} is taken twice, or by a column that is written here. Rename one "
                f"with --map NEW={name}, or leave it out with --ignore."
            )
        if name in added and name in inputs:
            raise ExplorerError(f"{name} names a coordinate. Rename it with --map NEW={name}.")
    if not outputs:
        raise ExplorerError("The table has no results: neither scalars nor a column `file`.")


def _published(
    like: Description, inputs: dict[str, Any], scalars: dict[str, Any]
) -> Published | None:
    """The published values still hold, but nothing was fitted to them."""
    if not like.published or inputs.keys() != like.inputs.keys():
        return None
    ranges = {name: Input(**spec).range for name, spec in inputs.items()}
    points = {
        name: {"design": point.design, "scalars": values}
        for name, point in like.published.points.items()
        if (values := {n: v for n, v in point.scalars.items() if n in scalars})
        and all(ranges[n][0] <= v <= ranges[n][1] for n, v in point.design.items())
    }
    content = like.published.model_dump() | {"points": points, "note": ""}
    return Published.model_validate(content) if points else None
