"""The outputs' distributions when the inputs scatter about this design."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from dash import html

from explorer.analysis.answers import Answers
from explorer.analysis.problem import Problem
from explorer.analysis.tolerances import SAMPLES, Scatter, scatter
from explorer.errors import ExplorerError
from explorer.figures import decisions, labels
from explorer.web import components as ui
from explorer.web.page import Charts, Texts
from explorer.web.view import View

TITLE = "Tolerances"
_USUAL = 0.01  # of an input's range, until the user says otherwise
_MOST_DRAWN = 5
_WORKER = ThreadPoolExecutor(1)
Pairs = tuple[tuple[str, float], ...]
_COLUMNS = {"mean": "Mean", "std": "σ", "span": "95 % lie between", "chance": "Chance of breaking"}


def _deviations(view: View) -> dict[str, float]:
    found = {}
    for name, spec in view.description.inputs.items():
        given = view.number(f"scatter.{name}", f"The scatter of {name}")
        found[name] = float(f"{_USUAL * np.ptp(spec.range):.2g}") if given is None else given
    return found


@lru_cache(maxsize=2)
def _started(
    answers: Answers, design: Pairs, deviations: Pairs, names: tuple[str, ...], problem: Problem
) -> Future[Scatter]:
    return _WORKER.submit(scatter, answers, dict(design), dict(deviations), names, problem.limits)


def _study(view: View) -> Future[Scatter]:
    names = (*dict.fromkeys([*view.problem.names, *view.outputs]),)
    design, deviations = (tuple(values.items()) for values in (view.design, _deviations(view)))
    return _started(view.answers, design, deviations, names, view.problem)


def layout(view: View) -> list[ui.Child]:
    with suppress(ExplorerError):  # which the scene reports, with the controls there to mend it
        _study(view)  # runs while the browser builds the tab
    description = view.description
    entries = (
        ui.entry(f"scatter.{name}", ui.with_unit(description.inputs[name], False), f"{value:g}")
        for name, value in _deviations(view).items()
    )
    rows = (
        [ui.with_unit(spec), *(ui.live_text(f"{column}-{name}") for column in _COLUMNS)]
        for name, spec in description.scalars.items()
    )
    note = (
        f"{SAMPLES:,} samples about this design, with independent, normal inputs and the model's "
        "own uncertainty. Shown for the chosen outputs, the objectives and the limited scalars."
    )
    outputs = ui.select("outputs", "of", ui.labels_of(description.scalars), view.outputs)
    return [
        ui.box("panel bar settings", html.H3("Standard deviation of"), *entries),
        ui.chart(
            "histograms",
            html.H3("Distributions"),
            outputs,
            ui.live_text("any-chance", "heading"),
            height=340,
        ),
        ui.box(
            "panel",
            ui.table(["", *_COLUMNS.values()], rows, id="scatter"),
            ui.live_text("clipped", "note"),
            ui.box("note", note),
        ),
    ]


def _chance(share: float) -> str:
    return labels.percent(100 * share) if share else f"under {100 / SAMPLES:g} %"


def scene(view: View) -> tuple[Charts, Texts]:
    description, problem = view.description, view.problem
    found = _study(view).result()
    texts = {f"{column}-{name}": ("", "") for column in _COLUMNS for name in description.scalars}
    for name, samples in found.samples.items():
        digits, (low, high) = (
            labels.decimals_for(samples.std()),
            np.quantile(samples, [0.025, 0.975]),
        )
        own = {limit: share for limit, share in found.chances.items() if limit.name == name}
        chances = (
            f"{'≤' if k.sign > 0 else '≥'} {k.value:g}: {_chance(v)}" for k, v in own.items()
        )
        texts |= {
            f"mean-{name}": (f"{samples.mean():.{digits}f}", ""),
            f"std-{name}": (f"{samples.std():.{digits}f}", ""),
            f"span-{name}": (f"{low:.{digits}f} and {high:.{digits}f}", ""),
            f"chance-{name}": ("; ".join(chances), "warn" * (max(own.values(), default=0) > 0.05)),
        }
    broken = f"Chance of breaking any limit: {_chance(found.any_chance)}" * bool(problem.limits)
    clipped = (
        f"{_chance(found.clipped)} of the samples fall outside the study's ranges and are held at "
        "the edge, so the spread is understated on that side."
    )
    texts |= {"any-chance": (broken, ""), "clipped": (clipped * bool(found.clipped), "warn")}
    drawn = replace(found, samples=dict([*found.samples.items()][:_MOST_DRAWN]))
    return {"histograms": partial(decisions.histograms, description, view.design, drawn)}, texts
