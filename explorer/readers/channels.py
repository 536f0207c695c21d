"""A file's arrays, one component at a time, each with the quantity that its name stands for."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from explorer.errors import ExplorerError
from explorer.readers.vocabulary import KNOWN, is_bookkeeping, recognise, stem
from explorer.study.tables import Heading, key
from explorer.study.units import plain

_NUMBERED = re.compile(r"(.*?)(?:([:_])(\d)|\[([\dijk])\])")
_DIAGONALS = {9: (0, 4, 8)}  # a symmetric tensor's diagonal comes first


@dataclass(frozen=True)
class Channel:
    array: str
    component: int | None
    name: str  # without its unit, and with its axis: U_x
    unit: str
    quantity: str = ""

    @property
    def text(self) -> str:
        """How a user names it: T, or U:0."""
        return self.array if self.component is None else f"{self.array}:{self.component}"

    @property
    def averaged(self) -> bool:
        return stem(self.name)[1]

    @property
    def identity(self) -> str:
        """The same for a snapshot and its time average."""
        return self.quantity or stem(self.name)[0]

    @property
    def axes(self) -> str:
        """One letter for a vector's component, two for a tensor's."""
        return found[1] if (found := re.search(r"_([xyz]{1,2}|ij\d+)$", self.name)) else ""


def channels(widths: Mapping[str, int], axes: str, is_si: bool) -> list[Channel]:
    """`widths` has each array's number of components; `axes` is along, across and normal."""
    split, found = [*_split(widths)], []
    for channel in split:
        quantity = recognise(re.sub(r"_([xyz])\1$", r"_\1", channel.name), axes)
        if channel.name == "V" and not any(other.name == "U" for other in split):
            quantity = "V"  # the speed: as a component, it would come with U
        # OpenFOAM's incompressible solvers store the pressure divided by the density.
        usual = KNOWN[quantity].unit if is_si and quantity not in ("", "p") else ""
        if quantity or not is_bookkeeping(channel.name):
            found.append(replace(channel, quantity=quantity, unit=plain(channel.unit) or usual))
    return found


def _split(widths: Mapping[str, int]) -> Iterator[Channel]:
    headings = [Heading.of(array) for array in widths]
    names = [heading.name for heading in headings]
    for (array, width), (_, name, unit) in zip(widths.items(), headings, strict=True):
        if width > 1:
            yield from (Channel(array, n, _lettered(name, n, width), unit) for n in range(width))
            continue
        if match := _NUMBERED.fullmatch(name):
            base, mark, digit, bracketed = match.groups()
            count = sum(f"{base}{mark}{n}" in names for n in range(9))
            if bracketed or (count > 1 and f"{base}{mark}0" in names):  # T_0 alone is no component
                index = int((digit or bracketed).translate(str.maketrans("ijk", "012")))
                name = _lettered(base, index, count)
        yield Channel(array, None, name, unit)


def _lettered(name: str, index: int, count: int) -> str:
    axis = dict(zip(_DIAGONALS.get(count, (0, 1, 2)), "xyz", strict=True)).get(index)
    return f"{name}_{axis * (1 + (count > 3)) if axis else f'ij{index}'}"


def named(text: str, among: list[Channel]) -> Channel:
    """The channel that a user means by `T`, `U:0` or `Temp [degC]`."""
    _, name, unit = Heading.of(text)
    for found in (
        [c for c in among if c.text == text],
        [c for c in among if name in (c.text, c.name)],
        [c for c in among if key(name) in (key(c.text), key(c.name))],
    ):
        if len(found) == 1:
            return replace(found[0], unit=unit or found[0].unit)
    raise ExplorerError(f"it has no array {name}. It has {listing(among)}.")


def listing(among: list[Channel]) -> str:
    return ", ".join(channel.text for channel in among) or "no arrays"
