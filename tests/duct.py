"""A study whose outputs are formulas, so that tests know the right answer at every design."""

import numpy as np
from scipy.stats import qmc

from explorer.study.case import Case, Solution
from explorer.study.description import Description


def quantity(symbol, unit="", **more):
    return {"label": f"The {symbol}", "symbol": symbol, "unit": unit, **more}


def description(length=1, **changes):
    """A pipe with a sleeve that ends `gap` before it opens into a duct of radius `height`."""
    return Description.model_validate(
        {
            "title": "Duct",
            "length_unit": "mm",
            "inputs": {
                "gap": quantity("g", "mm", range=(0, 4 * length), reference=2 * length),
                "height": quantity("h", "mm", range=(3 * length, 5 * length), reference=4 * length),
            },
            "scalars": {
                "gain": quantity("G", "W", bounds=(0, np.inf)),
                "swing": quantity("S_w"),
                "fixed": quantity("F"),
            },
            "profiles": {"flux": quantity("q", "W")},
            "fields": {
                "heat": quantity("T", "K", iso=[350]),
                "mix": quantity("Y", bounds=(0, 1)),
            },
            "geometry": {
                "axisymmetric": True,
                "x": [-6 * length, "-gap", 0, 10 * length],
                "y": [0, length, 2 * length, "height"],
                "blocks": ["##.", "#..", "..."],
                "layer": length,
            },
        }
        | changes
    )


def scalars(gap, height):
    return {"gain": 10 + gap**2 + 3 * height, "swing": np.sin(gap) - height / 8, "fixed": 0.1}


def fields(x, y, gap, height):
    return {
        "heat": 300 + (80 + 10 * gap) * np.exp(-((y / height) ** 2)) * (1 + x / 20),
        "mix": np.clip((x + gap) / 6 - y / 4, 0, 1),
    }


def flux(x, gap, height):
    return (1 + gap) * np.sqrt(1 + x) / height


def solution(gap, height, cells=12):
    points, triangles = [], []
    for x0, y0, y1 in [(-6, 0, 1), (-gap, 1, 2), (0, 2, height)]:
        x, y = np.meshgrid(np.linspace(x0, 10, 3 * cells), np.linspace(y0, y1, cells))
        node = sum(map(len, points)) + np.arange(x.size).reshape(x.shape)
        a, b, c, d = (
            n.ravel() for n in (node[:-1, :-1], node[:-1, 1:], node[1:, 1:], node[1:, :-1])
        )
        points.append(np.c_[x.ravel(), y.ravel()])
        triangles += [np.c_[a, b, c], np.c_[a, c, d]]
    points, wall = np.vstack(points), np.linspace(0, 10, 20)
    profiles = {"flux": (wall, flux(wall, gap, height))}
    return Solution(points, np.vstack(triangles), fields(*points.T, gap, height), profiles)


def add(study, name, split, gap, height, flat=None, length=1, value=1, **changes):
    """`flat` makes the field `mix` a constant. `length` and `value` are factors between units."""
    design = {"gap": length * float(gap), "height": length * float(height)}
    numbers = {name: value * found for name, found in scalars(gap, height).items()}
    points, triangles, found, profiles = vars(solution(gap, height)).values()
    found["heat"] *= value
    if flat is not None:
        found["mix"][:] = flat
    profiles = {name: (length * x, value * values) for name, (x, values) in profiles.items()}
    results = Solution(length * points, triangles, found, profiles)
    study.add_case(Case(name, split, design, numbers | changes), results)


def create(workspace, name="duct", train=16, test=3, length=1, value=1, **changes):
    study = workspace.create_study(name, description(length, **changes))
    for seed, (split, count) in enumerate({"train": train, "test": test}.items()):
        designs = qmc.LatinHypercube(2, seed=seed).random(count) * [4, 2] + [0, 3]
        for index, design in enumerate(designs):
            add(study, f"{split}-{index}", split, *design, length=length, value=value)
    return workspace.study(name)
