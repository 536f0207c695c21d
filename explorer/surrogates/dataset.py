"""Cases as the arrays that a surrogate learns from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explorer.study.arrays import Array, Indices, Mask
from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.sampling import Grid
from explorer.study.truth import true_fields
from explorer.surrogates.aligning import Alignment, align


@dataclass(frozen=True)
class Dataset:
    description: Description
    designs: Array  # (cases, inputs)
    scalars: Array  # (cases, scalars)
    snapshots: dict[str, Array]  # (cases, ...): fields, profiles and the alignment's outline
    stations: dict[str, Array]  # the x of each profile's nodes
    alignment: Alignment | None  # if there are fields, and they are not on a fixed grid

    @classmethod
    def of(cls, description: Description, cases: list[Case], grid: Grid | None = None) -> Self:
        """Fields are aligned, or else sampled on `grid`, with NaN outside the fluid."""
        alignment = align(description, cases) if description.fields and not grid else None
        names = [
            *description.profiles,
            *description.fields,
            *(alignment.outline if alignment else ()),
        ]
        rows: dict[str, list[Array]] = {name: [] for name in names}
        stations: dict[str, Array] = {}
        for case in cases if rows else ():
            solution = case.solution()
            if grid:
                found = true_fields(description, case.design, solution, grid)
            else:
                found = alignment.snapshots(case.name, case.design, solution) if alignment else {}
                for name in description.profiles:
                    x, values = solution.profiles[name]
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

    def subset(self, keep: Mask | Indices) -> Self:
        snapshots = {name: values[keep] for name, values in self.snapshots.items()}
        return replace(
            self, designs=self.designs[keep], scalars=self.scalars[keep], snapshots=snapshots
        )
