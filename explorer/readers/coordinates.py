"""Which of a file's columns are the positions of its points."""

import re
from collections.abc import Sequence

import numpy as np

from explorer.errors import ExplorerError
from explorer.study.arrays import Array
from explorer.study.tables import Heading, find
from explorer.study.units import convert, plain

# The plainest come last, as Z is also the mixture fraction.
_SPELLINGS = (
    ("points0", "points1", "points2"),
    *(
        [pattern.replace("@", axis) for axis in "xyz"]
        for pattern in ("(points|coord(inate)?s?|position|centroid)@", "@(coord(inate)?|pos)")
    ),
    ("axialcoordinate", "radialcoordinate"),
    ("x(/[a-z]\\w*)?", "y(/[a-z]\\w*)?", "z(/[a-z]\\w*)?"),
    ("x", "r|radius"),
    ("z", "r|radius"),
)
ADVICE = "x and y; name its coordinates with --coordinates"


def locate(headings: list[Heading], given: Sequence[str] = ()) -> dict[int, int]:
    """The column of each axis that there is one for."""
    if given:
        named = {axis: find(headings, name) for axis, name in enumerate(given)}
        found = {axis: column for axis, column in named.items() if column is not None}
        return found if found == named else {}
    keys = [re.sub(r"[\s_:.\[\]-]", "", heading.name) for heading in headings]
    best: dict[int, int] = {}
    for spelling in _SPELLINGS:
        found = {}
        for axis, pattern in enumerate(spelling):
            columns = [n for n, key in enumerate(keys) if re.fullmatch(pattern, key.lower())]
            if axis == 2 and found:  # beside x and y, Z is no coordinate
                is_upper = keys[found[min(found)]].isupper()
                columns = [n for n in columns if len(keys[n]) > 1 or keys[n].isupper() == is_upper]
            if columns:
                found[axis] = columns[0]
        if len(found) > 1:
            return found
        best = best or found
    return best


def positions(
    headings: list[Heading], axes: dict[int, int], columns: dict[int, Array]
) -> tuple[Array, str]:
    """The (n, 3) points, and their unit."""
    unit = next(filter(None, (plain(headings[column].unit) for column in axes.values())), "")
    points = np.zeros((len(columns[next(iter(axes.values()))]), 3))
    for axis, column in axes.items():
        try:
            points[:, axis] = convert(columns[column], headings[column].unit or unit, unit)
        except ExplorerError as error:
            raise ExplorerError(f"its coordinates differ in kind: {error}.") from None
    return points, unit
