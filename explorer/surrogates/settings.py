"""What a user may choose about a kind of model."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from explorer.errors import one_of
from explorer.study.description import Description
from explorer.study.sampling import Grid
from explorer.study.typed import parse_record
from explorer.surrogates.folds import FOLDS

Options = Mapping[str, Any]  # by name; `T.dropout` sets `dropout` for the field T alone


def folds_field(default: int) -> Any:
    return Field(default, ge=1, le=100, description="Of cross-validation; 1 just holds out a tenth")


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    folds: int = folds_field(FOLDS)
    learning_curve: bool = Field(False, description="Also measure the error with fewer cases")

    @classmethod
    def of(cls, options: Options) -> Self:
        """Check options as a user gave them. Numbers may be text."""
        flat: dict[str, Any] = {}
        for key, value in options.items():
            field, dot, name = key.rpartition(".")
            if dot and "by_field" in cls.model_fields:
                flat.setdefault("by_field", {}).setdefault(field, {})[name] = value
            else:
                flat[one_of(key, cls.model_fields, "setting")] = value
        return parse_record(cls, flat, "setting")

    def outputs(self, description: Description) -> list[str]:
        """Those that a model with these settings covers."""
        return [*description.outputs]

    def grid(self, description: Description) -> Grid | None:
        """The fixed grid on which the model learns fields. None: they are aligned instead."""
        return None


class ScalarSettings(Settings):
    def outputs(self, description: Description) -> list[str]:
        return [*description.scalars]
