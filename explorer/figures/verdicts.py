"""What a review's results rest on, in words."""

from collections.abc import Sequence

from explorer.analysis.answers import as_design
from explorer.analysis.evidence import Evidence
from explorer.analysis.fidelity import Corrected
from explorer.analysis.optimisation import Outcome
from explorer.analysis.problem import Problem
from explorer.figures import labels
from explorer.study.geometry import Design
from explorer.surrogates.contract import Estimate
from explorer.surrogates.model import Model


def value(model: Model, name: str, estimate: Estimate) -> str:
    """The first of an estimate's values, to the figures that its band allows."""
    band = float(estimate.band[0])
    return labels.banded(
        estimate.mean[0], band, labels.decimals_for(max(band, model.typical_band(name)))
    )


def reading(model: Model, name: str, estimate: Estimate) -> str:
    return f"{value(model, name, estimate)} {model.description.scalars[name].unit}".strip()


def corrected_values(corrected: Corrected, design: Design) -> dict[str, str]:
    description = corrected.description
    names = [name for name in corrected.outputs if name in description.scalars]
    found = corrected.scalars(description.row(design)[None], names)
    return {name: value(corrected.model, name, estimate) for name, estimate in found.items()}


def basis(model: Model, corrected: Corrected | None, names: Sequence[str]) -> str:
    """Which source's values these scalars have."""
    own = model.description.called
    if corrected is None:
        return f"Values are the {own} model's own."
    plain = [
        model.description.outputs[name].label for name in names if name not in corrected.outputs
    ]
    rest = f"; {', '.join(plain)} stay{'s' * (len(plain) == 1)} {own}" * bool(plain)
    return f"Values are {corrected.label}, by {corrected.origin}{rest}."


def optimum(model: Model, problem: Problem, outcome: Outcome) -> str:
    description = model.description
    values = (
        f"{description.scalars[name].symbol} = {reading(model, name, outcome.values[name])}"
        for name in problem.names
    )
    design = labels.design_words(description, as_design(description, outcome.designs[0]))
    return f"{design} gives {', '.join(values)}"


def standing(evidence: Evidence, design: Design, names: Sequence[str]) -> str:
    """The warnings that an optimum deserves."""
    description, warnings = evidence.model.description, []
    if description.source == "RANS" and (unchecked := evidence.unvalidated(design, names)):
        symbols = ", ".join(description.scalars[name].symbol for name in unchecked)
        warnings.append(f"At this optimum the RANS is unvalidated for {symbols}.")
    if (support := evidence.support(design)) and not support.inside:
        warnings.append("It lies outside all training runs.")
    return " ".join([*warnings, *filter(None, (description.scalars[n].caveat for n in names))])
