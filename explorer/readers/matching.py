"""Which of a file's arrays make each field of a study."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.errors import ExplorerError
from explorer.readers.channels import Channel, listing, named
from explorer.readers.options import Options
from explorer.readers.report import Match
from explorer.readers.vocabulary import FROM_K, KNOWN, identifier, recognise
from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.limits import MOST_FIELDS, check_count
from explorer.study.tables import Heading, key
from explorer.study.units import convert, plain

_MOMENTS = ("u_rms", "u_variance", "u_square", "u_moment")
_NO_FIELDS = (*_MOMENTS[1:], "q_flux", "fluid")


@dataclass(frozen=True)
class Formula:
    """Values on the solver's own nodes or cells, before any interpolation."""

    match: Match
    channels: tuple[Channel, ...]
    compute: Callable[..., Array]
    is_squared: bool = False  # a variance is interpolated and averaged, and only then rooted


@dataclass
class Matcher:
    channels: list[Channel]
    options: Options
    axes: str  # along, across, normal
    notes: list[str] = field(default_factory=list)

    def fields(self, like: Description | None) -> dict[str, Formula]:
        """The fields of `like` that the file has, or else all of the file's own."""
        if like and like.fields:
            wanted = {n: (s.unit, s.label) for n, s in like.fields.items()}
            found = {n: f for n in wanted if (f := self.formula(n, *wanted[n]))}
        else:
            found = self._all()
        for name in self.options.mapping:
            is_ingredient = name in _NO_FIELDS or (name in KNOWN and like and like.fields)
            wanted_anyway = name in self.options.fields or not is_ingredient
            if name not in found and wanted_anyway and (formula := self.formula(name)):
                found = {n: f for n, f in found.items() if f.channels != formula.channels}
                found[name] = formula
        if chosen := self.options.fields:
            found = {name: found.get(name) or self._required(name) for name in chosen}
        if not found:
            raise ExplorerError(
                f"it has no field{f' of {like.title}' if like and like.fields else 's'}. "
                f"Of {listing(self.channels)}, say which is which with --map NAME=ARRAY."
            )
        advice = f"Choose with --fields among {', '.join(found)}."
        check_count(len(found), MOST_FIELDS, "fields", advice)
        return found

    def formula(self, name: str, unit: str | None = None, label: str = "") -> Formula | None:
        """How to get a quantity in `unit`; without one, in the unit that the file has."""
        if channel := self._pick(name, label):
            return _copy(name, replace(channel, quantity=name) if name in KNOWN else channel, unit)
        if name == "u_rms":
            return self._fluctuation(unit)
        if name == "u" and (flux := self._pick("rhou")) and (density := self._pick("rho")):
            ratio = _match(
                name, replace(flux, unit="", quantity=name), unit, f"{flux.text} / {density.text}"
            )
            return Formula(ratio, (flux, density), np.divide)
        parts = [found for axis in "uvw" if name == "V" and (found := self._pick(axis))]
        if len(parts) < 2:
            return None
        match = _match(
            name, replace(parts[0], quantity=name), unit, f"magnitude of {listing(parts)}"
        )

        def speed(*values: Array) -> Array:
            each = [_in(v, part, match.unit) for v, part in zip(values, parts, strict=True)]
            length: Array = np.linalg.norm(each, axis=0)
            return length

        return Formula(match, tuple(parts), speed)

    def _required(self, name: str) -> Formula:
        return self.formula(name) or _copy(identifier(name), named(name, self.channels), None)

    def _pick(self, name: str, label: str = "") -> Channel | None:
        if name in self.options.mapping:
            return named(self.options.mapping[name], self.channels)
        quantity = name if name in KNOWN else recognise(name)
        taken = [Heading.of(text).name for text in self.options.mapping.values()]
        found = [
            channel
            for channel in self.channels
            if channel.text not in taken and channel.name not in taken
            if (quantity and channel.quantity == quantity)
            or (not channel.quantity and key(identifier(channel.name)) in _keys(name, label))
        ]
        found = [channel for channel in found if channel.averaged] or found
        found = [channel for channel in found if identifier(channel.name) == name] or found
        if len(found) > 1:
            raise ExplorerError(
                f"{name} could be any of {listing(found)}. Say which, as in "
                f'--map "{name}={found[0].text}".'
            )
        return found[0] if found else None

    def _all(self) -> dict[str, Formula]:
        means = {channel.identity for channel in self.channels if channel.averaged}
        quantities = {*self.options.mapping, *(channel.quantity for channel in self.channels)}
        fluctuation = self.formula("u_rms") if quantities & {*_MOMENTS} else None
        # A letter or two means too many things to be labelled by, unless it is part of a vector.
        sure = {"T", "p", *("uvw" if {"u", "v"} <= quantities else "")}
        found: dict[str, Formula] = {}
        for channel in self.channels:
            is_vague = len(channel.name) < 3 and channel.quantity not in sure
            quantity = "" if is_vague else channel.quantity
            is_snapshot = channel.identity in means and not channel.averaged
            is_used = channel.quantity == "fluid" or (fluctuation and channel.quantity in _MOMENTS)
            if (
                is_snapshot
                or is_used
                or quantity == "w"
                or channel.axes not in ("", *self.axes[:2])
            ):
                continue
            # A plain array keeps its name; TMean and U:0 take the usual T and u.
            is_plain = not channel.averaged and quantity not in ("u", "v")
            name = identifier(channel.name if is_plain else quantity or channel.name)
            while name in found:
                name += "_2"
            found[name] = _copy(name, replace(channel, quantity=quantity), None)
        return found | ({"u_rms": fluctuation} if fluctuation else {})

    def _fluctuation(self, unit: str | None) -> Formula | None:
        """Equation 12 from a raw second moment, or the root of a variance."""
        by_priority = sorted(_MOMENTS[1:], key=lambda name: name not in self.options.mapping)
        kind, moment = next(((n, c) for n in by_priority if (c := self._pick(n))), ("k", None))
        # In an LES, k is only the part that the mesh does not resolve.
        if not (moment := moment or (self._pick("k") if self.options.source == "RANS" else None)):
            return None
        mean = self._pick("u")
        stated = "m/s" * bool(moment.unit)
        match = Match("u_rms", "field", "", stated if unit is None else unit, stated)
        match = match._replace(label=KNOWN["u_rms"].label, quantity="u_rms", averaged=True)
        squared = f"{match.unit}*{match.unit}" if match.unit else ""
        if kind in ("k", "u_variance"):
            origin = FROM_K if kind == "k" else f"√{moment.text}, a variance"
            share = 2 / 3 if kind == "k" else 1
            match = match._replace(origin=origin)
            return Formula(match, (moment,), lambda v: share * _in(v, moment, squared), True)
        if mean is None and kind not in self.options.mapping:
            return None
        if mean is None:
            raise ExplorerError(
                f"u_rms from {moment.text} needs the mean velocity: give --map u=ARRAY, "
                f'or --map "u_variance={moment.text}" if it is a variance.'
            )

        def variance(second: Array, first: Array) -> Array:
            second, square = _in(second, moment, squared), _in(first, mean, match.unit) ** 2
            is_raw = _is_raw(second, square, kind, moment, mean)
            what = "a raw second moment (equation 12)" if is_raw else "a variance"
            self.notes.append(
                f"Its values against those of {mean.text} show {moment.text} to be {what}."
            )
            return second - square if is_raw else second

        origin = f"from {moment.text} and {mean.text}"
        return Formula(match._replace(origin=origin), (moment, mean), variance, True)


def _is_raw(second: Array, square: Array, kind: str, moment: Channel, mean: Channel) -> bool:
    """The mean of u² is nowhere below the square of the mean, and a variance mostly is."""
    fast = square > 0.01 * np.fmax.reduce(square)
    below = float(np.mean(second[fast] < 0.99 * square[fast])) if fast.any() else 0.0
    if below < 0.002 or (kind == "u_moment" and below > 0.8):
        return below < 0.002
    raise ExplorerError(
        f"{moment.text} is below the square of {mean.text} at {below:.0%} of the points, so it is "
        f'no raw second moment of it. If it is a variance, give --map "u_variance={moment.text}". '
        "Otherwise name its mean with --map u=ARRAY."
    )


def _keys(name: str, label: str) -> set[str]:
    names = (name, f"{name}Mean", f"mean {name}", identifier(label) * bool(label))
    return {key(text) for text in names if text}


def _match(name: str, channel: Channel, unit: str | None, origin: str) -> Match:
    quantity = channel.quantity
    label = KNOWN[quantity].label if quantity else channel.name
    unit = plain(channel.unit) if unit is None else unit
    return Match(name, "field", origin, unit, channel.unit, label, quantity, channel.averaged)


def _copy(name: str, channel: Channel, unit: str | None) -> Formula:
    match = _match(name, channel, unit, channel.text)
    return Formula(match, (channel,), lambda values: _in(values, channel, match.unit))


def _in(values: Array, channel: Channel, unit: str) -> Array:
    try:
        return convert(values, channel.unit or unit, unit)
    except ExplorerError as error:
        raise ExplorerError(f"{channel.text} does not fit: {error}.") from None
