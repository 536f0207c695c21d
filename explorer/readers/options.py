"""All that a user can say about an import. The command and the page fill in the same record."""

from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from explorer.study.description import Source
from explorer.study.typed import parse_record


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = ""
    inputs: tuple[str, ...] = ()
    like: str = ""
    append: bool = False  # to the study `name`
    attach: str = ""  # to this study, as the set `name`
    replace: bool = False
    source: Source = "unstated"
    solver: str = ""
    title: str = ""
    ranges: dict[str, tuple[float, float]] = {}
    sheet: str = ""

    mapping: dict[str, str] = {}  # a quantity's name -> its column or array, perhaps with a unit
    ignore: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    coordinates: tuple[str, ...] = Field(default=(), max_length=3)
    blocks: tuple[str, ...] = ()
    mesh: str = ""
    length_unit: str = ""
    plane: str = ""  # such as z=0, or wedge
    axis: Literal["x", "y", "z"] = "x"
    axisymmetric: bool = False
    sector: float | None = Field(default=None, gt=0, le=360)
    workers: int = Field(default=1, ge=1, le=64)

    @field_validator("source", mode="before")
    @classmethod
    def _in_any_case(cls, given: str) -> str:
        return next((s for s in get_args(Source) if s.lower() == given.lower()), given)

    @field_validator("ranges", mode="before")
    @classmethod
    def _from_text(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {n: span.split(":") if isinstance(span, str) else span for n, span in given.items()}

    @model_validator(mode="after")
    def _has_one_purpose(self) -> Self:
        if sum(map(bool, (self.like, self.append, self.attach))) > 1:
            raise ValueError("give only one of --like, --append and --attach")
        if self.append and self.replace:
            raise ValueError("give only one of --append and --replace")
        if self.ranges and (self.append or self.attach):
            raise ValueError("--range is for a new study")
        return self

    @classmethod
    def of(cls, **given: Any) -> Self:
        return parse_record(cls, given, "option")
