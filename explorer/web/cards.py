"""The figures on Explore: each scalar with its band and its gap, and the design's standing."""

from collections.abc import Iterable

from dash import html
from dash.development.base_component import Component

from explorer.analysis.evidence import Evidence
from explorer.analysis.fidelity import Corrected
from explorer.figures import labels, verdicts
from explorer.study.geometry import Design
from explorer.surrogates.contract import Estimate
from explorer.surrogates.model import Model
from explorer.web.components import box, live_text, named, symbol
from explorer.web.page import Texts


def card(model: Model, name: str) -> Component:
    spec = model.description.scalars[name]
    by = html.Span(f"by {model.giver(name).card.kind}", className="giver")
    return box(
        "panel card",
        box("name", named(spec), by if model.rest else None),
        box(
            "reading",
            live_text(f"value-{name}", "value"),
            live_text(f"band-{name}", "band"),
            html.Span(spec.unit, className="unit"),
        ),
        live_text(f"error-{name}", "line"),
        live_text(f"corrected-{name}", "line corrected"),
        live_text(f"gap-{name}", "line gap"),
        box("note", spec.note, title=spec.note),
        id=f"card-{name}",
    )


def standing(model: Model) -> list[Component]:
    rows = [
        box("fact", html.Span([spec.label, symbol(spec.symbol)]), live_text(f"derived-{name}"))
        for name, spec in model.description.derived.items()
    ]
    return [box("facts", *rows), box("standing", live_text("nearest"), live_text("hull"))]


def _gap(evidence: Evidence, design: Design, name: str) -> tuple[str, str]:
    description = evidence.model.description
    if description.published is None:
        return f"Unvalidated beyond the {description.source}" * (
            description.source == "RANS"
        ), "warn"
    better, every = description.published.source, evidence.gaps[name]
    if not every:
        return f"Unvalidated\nNo published {better} value", "warn"

    def span(values: Iterable[float]) -> str:
        return " to ".join(map(labels.signed_percent, values))

    difference = f"{description.source} − {better}"
    if around := evidence.gaps_around(design, name):
        points = " and ".join(gap.name + " (fitted)" * gap.point.fitted for gap in around)
        where = f"{'between' if len(around) > 1 else 'at'} {points}"
        return f"{difference}: {span(gap.percent for gap in around)}\n{where}", "known"
    gaps = [gap.percent for gap in every]
    return f"Unvalidated here\n{difference} elsewhere: {span([min(gaps), max(gaps)])}", "warn"


def texts(
    evidence: Evidence, design: Design, scalars: dict[str, Estimate], corrected: Corrected | None
) -> Texts:
    model = evidence.model
    description = model.description
    found: Texts = {}
    for name, estimate in scalars.items():
        digits = labels.decimals_for(model.typical_band(name))
        error = labels.percent(model.cross_validated(name).E_r)
        band = max(estimate.band[0], 10.0**-digits)  # never shown as zero
        found |= {
            f"value-{name}": (f"{estimate.mean[0]:.{digits}f}", ""),
            f"band-{name}": (f"± {band:.{digits}f}", ""),
            f"error-{name}": (
                f"95 % band on {description.called}; cross-validated error {error}",
                "",
            ),
            f"gap-{name}": _gap(evidence, design, name),
        }
    if corrected:
        for name, estimate in corrected.correct(description.row(design)[None], scalars).items():
            text = f"{corrected.label}: {verdicts.reading(model, name, estimate)}"
            found[f"corrected-{name}"] = text * (name in corrected.outputs), ""
    for name, derived in description.derived.items():
        found[f"derived-{name}"] = (f"{derived.at(design):#.3g} {derived.unit}".strip(), "")
    if support := evidence.support(design):
        away = f"{100 * support.distance:.0f} % of the ranges away"
        found["nearest"] = (f"Nearest run: {support.nearest.name}, {away}", "")
        inside, outside = "Inside the training runs", "Outside all training runs: extrapolating"
        found["hull"] = (inside, "good") if support.inside else (outside, "warn")
    return found
