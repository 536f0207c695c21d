"""Cases as the arrays that a surrogate learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explorer.study.alignment import Alignment
from explorer.study.arrays import Array, Mask
from explorer.study.case import Case
from explorer.study.description import Description

_MESHES = 16  # that place the reference grid's lines


@dataclass(frozen=True)
class Dataset:
    description: Description
    designs: Array  # (cases, inputs)
    scalars: Array  # (cases, scalars)
    snapshots: dict[str, Array]  # (cases, nodes): aligned fields, and profiles
    stations: dict[str, Array]  # the x of each profile's nodes
    alignment: Alignment | None  # if there are fields

    @classmethod
    def of(cls, description: Description, cases: list[Case]) -> Self:
        typical = cases[:: -(-len(cases) // _MESHES)] if description.fields else []
        meshes = [(case.design, case.solution().points) for case in typical]
        alignment = Alignment.of(description, meshes) if meshes else None
        rows: dict[str, list[Array]] = {n: [] for n in (*description.profiles, *description.fields)}
        stations: dict[str, Array] = {}
        for case in cases if rows else ():
            solution = case.solution()
            found = alignment.snapshots(case.name, case.design, solution) if alignment else {}
            for name, (x, values) in solution.profiles.items():
                found[name] = np.interp(stations.setdefault(name, x), x, values)
            for name, snapshots in rows.items():
                snapshots.append(found[name].astype(np.float32))
        return cls(
            description,
            np.array([description.row(case.design) for case in cases]),
            np.array([[case.scalars[name] for name in description.scalars] for case in cases]),
            {name: np.array(snapshots) for name, snapshots in rows.items()},
            stations,
            alignment,
        )

    def subset(self, keep: Mask) -> Self:
        snapshots = {name: values[keep] for name, values in self.snapshots.items()}
        return replace(
            self, designs=self.designs[keep], scalars=self.scalars[keep], snapshots=snapshots
        )
