"""What an import tells its user: what was matched, what was assumed, and all that is wrong."""

from dataclasses import dataclass, field
from typing import NamedTuple

from explorer.errors import ExplorerError
from explorer.study.geometry import Window


class Match(NamedTuple):
    name: str
    kind: str  # input, scalar, profile or field
    origin: str  # the column or array, or how it is computed
    unit: str  # in the study
    stated: str = ""  # the unit that it came in, if any was given
    label: str = ""
    quantity: str = ""  # its name in the vocabulary, if it has one
    averaged: bool = False

    @property
    def conversion(self) -> str:
        if self.stated and self.stated != self.unit:
            return f"{self.stated} → {self.unit or 'pure number'}"
        return self.unit + " (assumed)" * bool(self.unit and not self.stated)


@dataclass(frozen=True)
class Converted:
    """One field file, once it is stored as a case."""

    matches: list[Match]
    scalars: dict[str, float]  # derived from its fields
    notes: list[str]
    window: Window
    length_unit: str
    topology: str  # equal for cases with the same triangles
    sector: float | None  # degrees that a 3-D mesh spans around the axis


@dataclass
class Report:
    matches: list[Match] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def refuse_if_faulty(self) -> None:
        if faults := [*dict.fromkeys(self.faults)]:
            count = f" There are {len(faults)} problems:" * (len(faults) > 1)
            listing = "".join(f"\n- {fault}" for fault in faults) if count else f" {faults[0]}"
            raise ExplorerError(f"Nothing was imported.{count}{listing}")
