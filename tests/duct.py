"""A study whose outputs are formulas, so that tests know the right answer at every design."""

import numpy as np
from scipy.stats import qmc

from explorer.study.case import Case, Solution
from explorer.study.description import Description


def quantity(symbol, unit="", **more):
    return {"label": f"The {symbol}", "symbol": symbol, "unit": unit, **more}


def description(**changes):
    """A pipe with a sleeve that ends `gap` before it opens into a duct of radius `height`."""
    return Description.model_validate(
        {
            "title": "Duct",
            "length_unit": "mm",
            "inputs": {
                "gap": quantity("g", "mm", range=(0, 4), reference=2),
                "height": quantity("h", "mm", range=(3, 5), reference=4),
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
                "x": [-6, "-gap", 0, 10],
                "y": [0, 1, 2, "height"],
                "blocks": ["##.", "#..", "..."],
                "layer": 1,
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


def add(study, name, split, gap, height, **changes):
    design = {"gap": float(gap), "height": float(height)}
    study.add_case(Case(name, split, design, scalars(gap, height) | changes), solution(gap, height))


def create(workspace, name="duct", train=16, test=3, **changes):
    study = workspace.create_study(name, description(**changes))
    for seed, (split, count) in enumerate({"train": train, "test": test}.items()):
        designs = qmc.LatinHypercube(2, seed=seed).random(count) * [4, 2] + [0, 3]
        for index, design in enumerate(designs):
            add(study, f"{split}-{index}", split, *design)
    return workspace.study(name)
