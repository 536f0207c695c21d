"""Lists and settings as they are typed in a command or in a form."""

from collections.abc import Iterable

from explorer.errors import ExplorerError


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
