"""Names, symbols and numbers as they are written on pages and figures."""

import html
import math
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from explorer.study.description import Description, Quantity
from explorer.study.geometry import Design
from explorer.surrogates.contract import Curve
from explorer.surrogates.model import Card, Model


@lru_cache(maxsize=4096)
def literal(text: str) -> str:
    """Text that Plotly shows as it is, and never reads as markup, a template or TeX."""
    return html.escape(text, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def symbol(quantity: Quantity) -> str:
    """Plotly markup. In each word, what follows an underscore is a subscript."""
    return subscripted(quantity.symbol)


@lru_cache(maxsize=4096)
def subscripted(text: str) -> str:
    words = (literal(word).partition("_") for word in text.split())
    return " ".join(f"{base}<sub>{index}</sub>" if index else base for base, _, index in words)


def _bracketed(quantity: Quantity) -> str:
    return f" [{quantity.unit}]" if quantity.unit else ""


def axis_title(quantity: Quantity, prefix: str = "") -> str:
    return prefix + symbol(quantity) + literal(_bracketed(quantity))


def full_title(quantity: Quantity) -> str:
    return axis_title(quantity, f"{literal(quantity.label)} " * (quantity.label != quantity.symbol))


def column(quantity: Quantity, prefix: str = "") -> str:
    """A heading for a CSV file."""
    return prefix + quantity.symbol + _bracketed(quantity)


def coordinates(description: Description) -> tuple[Quantity, Quantity]:
    across = "r" if description.fields and description.shape.axisymmetric else "y"
    x, y = (Quantity(label=n, symbol=n, unit=description.length_unit) for n in ("x", across))
    return x, y


def design_point(description: Description, design: Design, omit: Collection[str] = ()) -> str:
    """Plotly markup."""
    return ", ".join(
        f"{symbol(spec)} = {design[name]:g} {literal(spec.unit)}".strip()
        for name, spec in description.inputs.items()
        if name not in omit
    )


def design_words(description: Description, design: Design) -> str:
    """Plain text."""
    return ", ".join(
        f"{spec.symbol} = {design[name]:.5g} {spec.unit}".strip()
        for name, spec in description.inputs.items()
    )


def notes(quantities: Iterable[Quantity]) -> list[str]:
    """Plotly markup."""
    return [f"{symbol(q)}: {literal(q.note)}" for q in quantities if q.note]


def data_source(description: Description) -> str:
    return description.source + (f" ({description.solver})" if description.solver else "")


def provenance(model: Model) -> str:
    """Names the model that completes a partial one, and says which gives what."""
    description, source = model.description, f"source: {data_source(model.description)}"
    if model.rest is None:
        return f"Model {model.name}, trained on {len(model.card.fitted)} runs, {source}"
    groups = {"Scalars": {*description.scalars}, "Fields": {*description.fields}}
    whole = (title for title, group in groups.items() if group == {*model.outputs})
    own, runs = next(whole, ", ".join(model.outputs)), len(model.card.fitted)
    return (
        f"{own} by model {model.name}, trained on {runs} runs; the rest by {model.rest.name}, "
        f"on {len(model.rest.card.fitted)}; {source}"
    )


def validation(card: Card) -> str:
    scored = len(card.cross_validation.cases)
    if card.folds == 1:
        return f"Validation on {scored} training cases held out"
    how = "Leave-one-out" if card.folds == scored else f"{card.folds}-fold"
    return f"{how} cross-validation on {scored} training cases"


def options(values: Mapping[str, Any]) -> str:
    """As they are typed."""
    words = []
    for name, value in values.items():
        if isinstance(value, dict):  # by field
            words += [f"{field}.{k}={v}" for field, own in value.items() for k, v in own.items()]
        elif value != []:
            words.append(f"{name}={','.join(value) if isinstance(value, list) else value}")
    return " ".join(words)


def levelling(curves: Mapping[str, Curve]) -> str:
    changes = [
        f"{name} {signed_percent(-100 * gain)}"
        for name, curve in curves.items()
        if (gain := curve.late_gain) is not None
    ]
    heading = "Change of the validation error from the fourth fifth of training to the last"
    return f"{heading}: {', '.join(changes)}" if changes else ""


def duration(seconds: float) -> str:
    steps = ((5400, 3600, "h"), (90, 60, "min"), (1, 1, "s"), (0, 1e-3, "ms"))
    size, unit = next((size, unit) for least, size, unit in steps if seconds >= least)
    return f"{seconds / size:.{min(2, decimals_for(seconds / size))}f} {unit}"


def decimals_for(size: float) -> int:
    """As many decimals as show two figures of `size`."""
    return min(12, max(0, 1 - math.floor(math.log10(size)))) if size > 0 else 3


def banded(value: float, band: float, digits: int, sign: str = "") -> str:
    """A band is never shown as zero."""
    return f"{value:{sign}.{digits}f} ± {max(band, 10.0**-digits):.{digits}f}".replace("-", "−")


def percent(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.{min(4, decimals_for(value))}f} %"


def signed_percent(value: float) -> str:
    return f"{value:+.{2 if abs(value) < 0.1 else 1}f} %".replace("-", "−")


RECONSTRUCTION = "reconstruction E_n"
SCORE_HEADINGS = ("E_r", "E_n", "AARD", "RRMSE", "coverage", "band ±", "near zero")


def score_cells(score: Mapping[str, Any]) -> list[str]:
    """A dumped `Score` as text, under SCORE_HEADINGS."""
    errors = [percent(score[name]) for name in ("E_r", "E_n", "AARD", "RRMSE")]
    left_out = f"{100 * score['near_zero']:.1f} %" if score["near_zero"] else "none"
    return [*errors, f"{100 * score['coverage']:.1f} %", percent(score["band"]), left_out]
