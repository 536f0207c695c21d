"""Conversion between units as solvers and people write them."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from explorer.errors import ExplorerError
from explorer.study.arrays import Array

if TYPE_CHECKING:
    from pint import UnitRegistry

_NONE = ("", "-", "1", "/", "–")
# pint would read these as Boltzmann's constant, megametres, coulombs and so on.
_CAPITALS = {"k": "K", "w": "W", "pa": "Pa", "PA": "Pa", "S": "s", "Bar": "bar", "BAR": "bar"}
_CAPITALS |= {"M": "m", "MM": "mm", "Mm": "mm", "CM": "cm", "M/S": "m/s"}
_SPELLINGS = _CAPITALS | {"C": "degC", "F": "degF", "R": "degR"}
_LONGEST = 40  # characters
# Words, each with at most one power of one digit. The only number is the 1 of 1/s.
_FACTOR = r"[A-Za-z_µμ°ÅΩΔ%‰]++(?:\^-?[0-9]|⁻?[¹²³⁴⁵⁶⁷⁸⁹])?|1(?= */)"
_PRODUCT = re.compile(rf"(?:(?:{_FACTOR})(?![\w^])|\*(?! *\*)|[ /·.()])*")
_WORDED_POWER = re.compile(r"\b(?:squared?|sq|cubed|cubic)\b")


def plain(unit: str) -> str:
    """A unit as it is shown: nothing for a pure number."""
    return "" if unit.strip() in _NONE else _CAPITALS.get(unit.strip(), unit.strip())


def convert(values: Array, unit: str, wanted: str) -> Array:
    if plain(unit) == plain(wanted):
        return values
    try:
        converted: Array = _registry().Quantity(values, _spelt(unit)).m_as(_spelt(wanted))
    except Exception:  # pint's parser raises whatever its tokenizer and evaluator do
        raise ExplorerError(
            f"{unit} cannot be converted to {wanted or 'a number without unit'}"
        ) from None
    return converted


def _spelt(unit: str) -> str:
    unit = re.sub(r"(?<=[A-Za-z])(?:\^|\*\*)?(-?\d)(?!\d)", r"^\1", plain(unit))  # m2, s-1, m**2
    # pint evaluates arithmetic, so that a tower of powers would never return.
    if len(unit) > _LONGEST or not _PRODUCT.fullmatch(unit) or _WORDED_POWER.search(unit):
        raise ValueError(unit)
    unit = re.sub(r"(?:deg\.? ?|°)([CF])\b", r"deg\1", unit)
    return re.sub(r"[A-Za-z]+", lambda word: _SPELLINGS.get(word[0], word[0]), unit)


@cache
def _registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry

    return UnitRegistry()
