"""Studies of any size, as the files that a user would import. Formulas stand in for a solver.

A jet spreads in a channel whose wall moves with the first input, so every case has its own mesh.
The inputs act through three mixtures of them, each input less than the one before.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import qmc


class Size(NamedTuple):
    cases: int
    inputs: int
    points: int

    @property
    def name(self):
        return f"c{self.cases}-i{self.inputs}-p{self.points}"

    @property
    def columns(self):
        return [f"a{n}" for n in range(1, self.inputs + 1)]


def _results(design, weights, s, t):
    """On the nodes (s, t) of the unit square."""
    spread, heat, reach = np.tanh(weights @ (2 * design - 1))
    x, y = 100 * s, t * (10 + 6 * design[0] * (1 - np.exp(-5 * s)))
    width = 1.5 + x * (0.06 + 0.025 * spread)
    mixed = np.exp(-((y / width) ** 2)) / (1 + x / (45 + 20 * reach))
    flame = np.exp(-(((mixed - 0.3 - 0.05 * heat) / 0.2) ** 2))
    fields = {"T": 300 + (2200 + 400 * heat) * flame, "u": (20 + 150 * mixed) * (1 - t**20)}
    scalars = {
        "thrust": 900 + 80 * heat - 30 * spread**2,
        "load": 40 * np.exp(0.4 * heat + 0.3 * spread * reach),
        "length": (45 + 20 * reach) * (2 - 0.4 * heat),
    }
    return np.c_[x, y], fields | {"Z": mixed}, scalars


def write(folder, size):
    """The field files and their table, whose path it returns."""
    folder.mkdir(parents=True)
    rows = round((size.points / 4) ** 0.5)
    s, t = np.meshgrid(np.linspace(0, 1, size.points // rows), np.linspace(0, 1, rows))
    node = np.arange(s.size, dtype=np.int32).reshape(s.shape)
    a, b, c, d = (n.ravel() for n in (node[:-1, :-1], node[:-1, 1:], node[1:, 1:], node[1:, :-1]))
    triangles = np.c_[a, b, c, a, c, d].reshape(-1, 3)
    weights = np.random.default_rng(3).normal(size=(3, size.inputs)) / np.arange(2, size.inputs + 2)
    table = []
    for n, design in enumerate(qmc.LatinHypercube(size.inputs, rng=4).random(size.cases).round(5)):
        points, fields, scalars = _results(design, weights, s.ravel() ** 1.5, t.ravel())
        arrays = {name: v.astype(np.float32) for name, v in ({"points": points} | fields).items()}
        np.savez(folder / f"run-{n}.npz", triangles=triangles, **arrays)
        row = dict(zip(size.columns, design, strict=True))
        table.append(row | scalars | {"file": f"run-{n}.npz"})
    pd.DataFrame(table).to_csv(folder / "cases.csv", index=False)
    return folder / "cases.csv"
