"""What a study's `study.toml` says: design space, outputs, geometry and source."""

import math
import tomllib
from collections.abc import Collection, Mapping
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from explorer.errors import ExplorerError, one_of, reading
from explorer.study import limits
from explorer.study.arrays import Array
from explorer.study.files import FORMAT, check_format
from explorer.study.geometry import Design, Geometry, Meshes, Window
from explorer.study.typed import parse_record

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]
Source = Literal["RANS", "LES", "DNS", "experiment", "unstated"]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")


class Quantity(Section):
    label: str
    symbol: str  # what follows an underscore is a subscript
    unit: str = ""
    note: str = ""  # what a reader must know so as not to misread the number


class Input(Quantity):
    range: tuple[float, float]
    reference: float

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        low, high = self.range
        if not (-math.inf < low < high < math.inf and low <= self.reference <= high):
            raise ValueError("range must run from low to high and hold the reference value")
        return self

    @property
    def decimals(self) -> int:
        """Enough for a slider to have at least 300 steps."""
        return max(0, math.ceil(math.log10(300 / (self.range[1] - self.range[0]))))

    def snapped(self, value: float, finer: int = 0) -> float:
        """To a slider's steps, or so many decimals finer, and inside the range."""
        return min(max(round(float(value), self.decimals + finer), self.range[0]), self.range[1])


class Derived(Quantity):
    """A number that follows from the design alone: factor × Π input^power."""

    factor: float
    powers: dict[Name, float]

    def at(self, design: Design) -> float:
        return self.factor * math.prod(design[name] ** p for name, p in self.powers.items())


class Output(Quantity):
    bounds: tuple[float, float] = (-math.inf, math.inf)  # physical limits


class Scalar(Output):
    headline: bool = False  # gets a card and a profiler row by default
    caveat: str = ""  # shown on its design chart


class FlowField(Output):
    colours: str = "Viridis"
    iso: tuple[float, ...] = ()


class PublishedPoint(Section):
    design: dict[Name, float]
    scalars: dict[Name, float]
    fitted: bool = False  # the study's solver was calibrated on it, so it is not validation


class Published(Section):
    """Results of a better source than the study's own. They never enter training."""

    source: Source
    citation: str
    note: str = ""
    points: dict[str, PublishedPoint]


class Description(Section):
    format: int = FORMAT
    title: str
    source: Source = "unstated"
    solver: str = ""
    summary: str = ""
    setup: str = ""  # the OpenFOAM set-up with which `simulate` adds cases
    length_unit: str = ""
    inputs: dict[Name, Input] = Field(min_length=1)
    derived: dict[Name, Derived] = {}
    scalars: dict[Name, Scalar] = {}
    profiles: dict[Name, Output] = {}
    fields: dict[Name, FlowField] = {}
    geometry: Geometry | None = None
    meshes: Meshes | None = None
    published: Published | None = None

    @model_validator(mode="after")
    def _is_within_limits(self) -> Self:
        limits.check_count(len(self.inputs), limits.MOST_INPUTS, "inputs")
        limits.check_count(len(self.derived), limits.MOST_SCALARS, "derived numbers")
        limits.check_count(len(self.scalars), limits.MOST_SCALARS, "scalars")
        limits.check_count(len(self.profiles), limits.MOST_PROFILES, "profiles")
        limits.check_count(len(self.fields), limits.MOST_FIELDS, "fields")
        return self

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [*self.inputs, *self.scalars, *self.profiles, *self.fields]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"{', '.join(sorted(repeated))} names more than one quantity")
        if self.fields and (self.geometry is None) == (self.meshes is None):
            raise ValueError("a study with fields needs either a [geometry] or [meshes]")
        used = [name for derived in self.derived.values() for name in derived.powers]
        for name in [*used, *(self.geometry.inputs if self.geometry else ())]:
            one_of(name, self.inputs, "input")
        for point in self.published.points.values() if self.published else ():
            self.design(point.design)
        return self

    @classmethod
    def read(cls, path: Path) -> Self:
        with reading(path):
            content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            check_format(content["format"])
            return parse_record(cls, content, "description")

    @cached_property
    def outputs(self) -> dict[str, Output]:
        return {**self.scalars, **self.profiles, **self.fields}

    @cached_property
    def essentials(self) -> list[object]:
        """What a trained model depends on; the rest is presentation."""
        return [
            [(name, spec.unit, spec.range) for name, spec in self.inputs.items()],
            [(name, spec.unit, spec.bounds) for name, spec in self.outputs.items()],
            self.geometry and self.geometry.model_dump(exclude={"views", "opening"}),
            self.meshes and self.meshes.axisymmetric,
        ]

    def only(self, outputs: Collection[str]) -> Self:
        """The same study with no other outputs."""
        content = self.model_dump()
        for group in ("scalars", "profiles", "fields"):
            content[group] = {n: spec for n, spec in content[group].items() if n in outputs}
        return self.model_validate(content)

    @property
    def called(self) -> str:
        """The source as a noun in a sentence."""
        return "CFD" if self.source == "unstated" else self.source

    @property
    def headlines(self) -> list[str]:
        return [n for n, s in self.scalars.items() if s.headline] or [*self.scalars][:3]

    @property
    def reference(self) -> dict[str, float]:
        return {name: spec.reference for name, spec in self.inputs.items()}

    @property
    def middle(self) -> dict[str, float]:
        return {name: sum(spec.range) / 2 for name, spec in self.inputs.items()}

    @property
    def ranges(self) -> Array:
        """(2, inputs): the lower limits, then the upper."""
        return np.array([spec.range for spec in self.inputs.values()]).T

    @property
    def corners(self) -> list[dict[str, float]]:
        return [
            dict(zip(self.inputs, row, strict=True)) for row in product(*self.ranges.T.tolist())
        ]

    @property
    def shape(self) -> Geometry | Meshes:
        """For callers that cannot do without fields."""
        if (shape := self.geometry or self.meshes) is None:
            raise ExplorerError(f"The study {self.title!r} has no fields.")
        return shape

    @cached_property
    def extent(self) -> Window:
        """The box that holds the fluid of every design."""
        if isinstance(self.shape, Meshes):
            return self.shape.window
        ends = [dict(zip(self.inputs, row, strict=True)) for row in self.ranges]
        x, y = (np.hstack(marks) for marks in zip(*map(self.shape.landmarks, ends), strict=True))
        return float(x.min()), float(x.max()), float(y.min()), float(y.max())

    def design(self, values: Mapping[str, object]) -> dict[str, float]:
        """Check a design as a user gave it: every input, each a number inside its range."""
        for name in values:
            one_of(name, self.inputs, "input")
        if missing := [name for name in self.inputs if name not in values]:
            raise ExplorerError(f"The design needs a value for {', '.join(missing)}.")
        design = {}
        for name in self.inputs:
            try:
                design[name] = float(str(values[name]))
            except ValueError:
                raise ExplorerError(f"{name} = {values[name]!r} is not a number.") from None
        self.check(self.row(design)[None])
        return design

    def check(self, designs: Array) -> None:
        """Refuse (designs, inputs) values that are NaN or out of range."""
        low, high = self.ranges
        for row, column in np.argwhere(~((designs >= low) & (designs <= high)))[:1]:
            name, spec = [*self.inputs.items()][column]
            value = float(designs[row, column])
            where = f"Design {row + 1}: " if len(designs) > 1 else ""
            span = f"{low[column]:g} to {high[column]:g} {spec.unit}".strip()
            fault = "not a number" if math.isnan(value) else f"outside the study's range, {span}"
            raise ExplorerError(f"{where}{name} = {value} is {fault}.")

    def row(self, design: Design) -> Array:
        return np.array([design[name] for name in self.inputs])

    def unit_cube(self, designs: Array) -> Array:
        low, high = self.ranges
        scaled: Array = (designs - low) / (high - low)
        return scaled
