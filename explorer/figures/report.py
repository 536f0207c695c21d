"""A review as one HTML file that needs nothing else, or as a PDF."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

import jinja2
from plotly.offline import get_plotlyjs

from explorer import __version__
from explorer.analysis import sensitivity, sweeps
from explorer.analysis.answers import as_design
from explorer.analysis.evidence import Evidence
from explorer.analysis.fidelity import Corrected
from explorer.analysis.optimisation import optimise
from explorer.analysis.problem import Problem
from explorer.errors import ExplorerError
from explorer.figures import comparison, decisions, export, labels, rendering, responses, verdicts
from explorer.figures.comparison import MOST_DESIGNS, Comparison
from explorer.figures.style import Figure
from explorer.study.pins import Pin
from explorer.study.workspace import Workspace
from explorer.surrogates import validation
from explorer.surrogates.scoring import headline_metric

ENDINGS = ("html", "pdf")


@dataclass(frozen=True)
class Review:
    workspace: Workspace
    evidence: Evidence
    pins: Sequence[Pin]  # without any, the study's reference design
    field: str = ""  # by default, the first
    problem: Problem | None = None
    corrected: Corrected | None = None  # shown beside the model's own values
    optimises_corrected: bool = False

    def render(self, ending: str) -> bytes:
        if ending.lower() not in ENDINGS:
            raise ExplorerError(f"A report's file must end in .html or .pdf, not .{ending}.")
        if ending.lower() == "html":
            return self._html().encode()
        rendering.need_browser()
        return rendering.printed(self._html())

    def _html(self) -> str:
        model = self.evidence.model
        description, provenance = model.description, labels.provenance(model)
        pins = [*self.pins] or [Pin(name="Reference design", design=description.reference)]
        # In groups that fit a page, each of which starts with the first design.
        rest = range(1, max(2, len(pins)), MOST_DESIGNS - 1)
        groups = [[pins[0], *pins[n : n + MOST_DESIGNS - 1]] for n in rest]
        field, figures = self.field or next(iter(description.fields), ""), {}
        figures["Maps and profiles"] = [
            draw()
            for index, group in enumerate(groups)
            for key, (_, draw) in Comparison(model, group, field).charts().items()
            if not (index and key == "design-0")
        ]
        if names := description.headlines:
            sweep = sweeps.along_each(model, pins[0].design, names)
            figures["How the outputs respond"] = [
                responses.profiler(self.evidence, pins[0].design, sweep),
                decisions.sobol_bars(description, sensitivity.sobol(model, names)),
            ]
        lines, figures["Optimisation"] = self._optimisation()
        template = files("explorer.figures").joinpath("report.html").read_text(encoding="utf-8")
        page: jinja2.Template = jinja2.Template(template, autoescape=True, trim_blocks=True)
        return page.render(
            description=description,
            provenance=provenance,
            made=f"Injector Explorer {__version__}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            is_current=model.card.is_current(self.evidence.study),
            tables=[
                (group, comparison.changes(model, group), self._best(group)) for group in groups
            ],
            changes_note=comparison.CHANGES_NOTE,
            corrected=self.corrected,
            sections={
                title: [export.plain(export.captioned(figure, provenance)) for figure in found]
                for title, found in figures.items()
            },
            optimisation=lines,
            validation=self._validation(),
            gaps=self.evidence.gaps,
            models=[model, *([model.rest] if model.rest else [])],
            labels=labels,
            plotly=get_plotlyjs(),
        )

    def _best(self, pins: Sequence[Pin]) -> dict[str, list[str]]:
        if not (corrected := self.corrected):
            return {}
        rows = [verdicts.corrected_values(corrected, pin.design) for pin in pins]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def _optimisation(self) -> tuple[list[str], list[Figure]]:
        if not (self.problem and self.problem.objectives):
            return [], []
        problem, description = self.problem, self.evidence.model.description
        corrected = self.corrected if self.optimises_corrected else None
        outcome = optimise(corrected or self.evidence.model, problem)
        lines = [
            f"{problem.text(description)}.",
            verdicts.basis(self.evidence.model, corrected, problem.names),
            outcome.verdict,
        ]
        if not len(outcome.designs):
            return lines, []
        best = as_design(description, outcome.designs[0])
        lines += [f"Optimum: {verdicts.optimum(self.evidence.model, problem, outcome)}."]
        lines += [verdicts.standing(self.evidence, best, problem.names)]
        charts = (decisions.front, decisions.parallel) if len(problem.objectives) > 1 else ()
        figures = [draw(description, problem, outcome, best) for draw in charts]
        for figure in figures:
            figure["layout"]["meta"]["notes"].append(labels.literal(lines[1]))
        return lines, figures

    def _validation(self) -> list[dict[str, Any]]:
        model, tests = self.evidence.model, self.evidence.study.usable("test")
        givers = {model.giver(name) for name in model.description.outputs}
        tested = {
            giver: validation.evaluate(self.workspace, giver, tests) for giver in givers if tests
        }
        return [
            {
                "spec": spec,
                "model": (giver := model.giver(name)).card.kind,
                "metric": (metric := headline_metric(model.description, name)),
                "scores": [
                    (labels.percent(getattr(score, metric)), f"{100 * score.coverage:.0f} %")
                    for score in [
                        model.cross_validated(name),
                        *([tested[giver].outputs[name]] if tests else []),
                    ]
                ],
            }
            for name, spec in model.description.outputs.items()
        ]
