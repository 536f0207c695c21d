"""Lists and settings as they are typed in a command or in a form."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

from explorer.errors import ExplorerError

if TYPE_CHECKING:
    from pydantic import BaseModel

Record = TypeVar("Record", bound="BaseModel")


def parse_list(text: str | None) -> tuple[str, ...]:
    """The items of `a, b, c`."""
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


def parse_pairs(flag: str, pairs: Iterable[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for pair in pairs or []:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise ExplorerError(f"{flag} takes NAME=VALUE, but was given {pair!r}.")
        if name in values:
            raise ExplorerError(f"{flag} gives {name} more than once.")
        values[name] = value
    return values


def parse_record(kind: type[Record], values: object, noun: str) -> Record:
    """Each fault is named as it is typed, as in `T.dropout = '2'`."""
    from pydantic import ValidationError  # only now, so that a command's help comes at once

    try:
        return kind.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            name = ".".join(str(part) for part in fault["loc"] if part != "by_field")
            is_single = isinstance(fault["input"], str | int | float)
            place = f"{name} = {fault['input']!r:.60}" if is_single else name
            cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            faults.append(f"Bad {noun}{f' {place}' * bool(name)}: {cause.rstrip('.')}.")
        raise ExplorerError(" ".join(faults)) from None
