"""One simulation: its design, its scalars, and its results on the solver's own mesh."""

import hashlib
import io
import json
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.lib.npyio import NpzFile

from explorer.errors import ExplorerError, reading
from explorer.study.arrays import Array, Indices

Split = Literal["train", "test", "check"]
Status = Literal["ok", "crashed", "filtered"]


@dataclass(frozen=True)
class Solution:
    """Fields on the nodes of a triangulated plane, and profiles along x, in the study's units."""

    points: Array  # (nodes, 2)
    triangles: Indices  # (cells, 3)
    fields: dict[str, Array]  # each (nodes,)
    profiles: dict[str, tuple[Array, Array]] = field(default_factory=dict)  # x ascending, values

    @property
    def is_consistent(self) -> bool:
        """Whether its arrays fit each other, and hold numbers only."""
        nodes = len(self.points)
        return (
            (self.points.shape[1:], self.triangles.shape[1:]) == ((2,), (3,))
            and bool(((self.triangles >= 0) & (self.triangles < nodes)).all())
            and all(values.shape == (nodes,) for values in self.fields.values())
            and all(np.isfinite(values).all() for values in (self.points, *self.fields.values()))
        )

    @property
    def topology(self) -> str:
        """Equal for solutions with the same nodes in the same order, wherever those lie."""
        return hashlib.sha256(np.ascontiguousarray(self.triangles, np.int64).data).hexdigest()

    def to_bytes(self) -> bytes:
        floats = {
            "points": self.points.T,
            **{f"field.{name}": values for name, values in self.fields.items()},
            **{f"profile.{name}": np.array(pair) for name, pair in self.profiles.items()},
        }
        if bad := [name for name, values in floats.items() if not np.isfinite(values).all()]:
            raise ExplorerError(f"The solution holds NaN or infinity in {', '.join(bad)}.")
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer,
            allow_pickle=False,
            # Differences between successive cells compress to almost nothing.
            triangle_steps=np.diff(self.triangles, axis=0, prepend=0).astype(np.int32),
            **{name: np.ascontiguousarray(values, np.float32) for name, values in floats.items()},
        )
        return buffer.getvalue()

    @classmethod
    def read(cls, path: Path) -> Self:
        with (
            reading(path, zlib.error, RuntimeError),
            path.open("rb") as file,
            NpzFile(file) as stored,
        ):

            def group(prefix: str) -> dict[str, Array]:
                keys = (key for key in stored if key.startswith(prefix))
                return {key.removeprefix(prefix): stored[key] for key in keys}

            return cls(
                stored["points"].T.astype(float),
                stored["triangle_steps"].cumsum(axis=0),
                group("field."),
                {name: (pair[0], pair[1]) for name, pair in group("profile.").items()},
            )


@dataclass(frozen=True)
class Case:
    name: str
    split: Split
    design: dict[str, float]
    scalars: dict[str, float] = field(default_factory=dict)
    status: Status = "ok"
    reason: str = ""  # why it crashed or was filtered; on an ok case, why it is flagged
    settings: str = ""  # the solver's settings; cases that differ in them are not mixed
    folder: Path | None = None  # where it is stored

    @property
    def solution_file(self) -> Path | None:
        return self._stored(".npz")

    @property
    def log_file(self) -> Path | None:
        return self._stored(".log")

    def solution(self) -> Solution:
        if self.solution_file is None:
            raise ExplorerError(
                f"Case {self.name} has no field file {self.name}.npz in {self.folder}."
            )
        return Solution.read(self.solution_file)

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything that a model could learn from this case does."""
        numbers = json.dumps([self.design, self.scalars], sort_keys=True).encode()
        fields = self.solution_file.read_bytes() if self.solution_file else b""
        return hashlib.sha256(numbers + fields).hexdigest()[:16]

    @property
    def stamp(self) -> list[object]:
        """Changes whenever the digest may have, and is known without reading the field file."""
        file = self.solution_file
        found = file.stat() if file else None
        return [self.design, self.scalars, str(file), found and (found.st_size, found.st_mtime_ns)]

    def _stored(self, suffix: str) -> Path | None:
        path = self.folder and self.folder / f"{self.name}{suffix}"
        return path if path and path.is_file() else None


def census(cases: Iterable[Case]) -> str:
    counts = Counter(case.split if case.status == "ok" else case.status for case in cases)
    return f"{counts.total()} cases: " + ", ".join(f"{n} {of}" for of, n in counts.most_common())
