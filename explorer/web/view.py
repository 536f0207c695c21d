"""A URL's query, read as a study, a model, a design and the choices made on a page."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Self
from urllib.parse import parse_qsl

from flask import request

from explorer.analysis.answers import Answers
from explorer.analysis.evidence import Evidence
from explorer.analysis.fidelity import Corrected
from explorer.analysis.optimisation import Outcome, optimise
from explorer.analysis.problem import Problem
from explorer.errors import ExplorerError, one_of
from explorer.figures import maps
from explorer.figures.comparison import usual_cuts
from explorer.jobs.queue import Queue
from explorer.study.description import Description
from explorer.study.geometry import Window
from explorer.study.pins import Pin, pins
from explorer.study.store import Study
from explorer.study.workspace import Workspace
from explorer.surrogates import validation
from explorer.surrogates.model import Model
from explorer.surrogates.scoring import Scores
from explorer.surrogates.storage import Shelf

DEFAULT_STUDY = "injector"
MOST_LEVELS, MOST_OUTPUTS = 8, 3
GOALS = ("–", "most", "least")
_optimise = lru_cache(maxsize=4)(optimise)  # a click on the front needs the same front again


@dataclass(frozen=True)
class Library:
    """A workspace whose studies stay in memory until they change on disk."""

    workspace: Workspace
    _studies: dict[str, tuple[object, Study]] = field(default_factory=dict)
    _evidence: dict[tuple[str, str], Evidence] = field(default_factory=dict)

    @cached_property
    def queue(self) -> Queue:
        return Queue(self.workspace.root)

    def study(self, name: str) -> Study:
        revision, study = self._studies.get(name, (None, None))
        if study is None or study.revision != revision:
            study = self.workspace.study(name)
            self._studies[name] = study.revision, study
        return study

    def evidence(self, study: Study, model: Model) -> Evidence:
        known = self._evidence.get((study.name, model.card.kind))
        if known is None or known.study is not study or known.model.names != model.names:
            known = self._evidence[study.name, model.card.kind] = Evidence(study, model)
        return known


class View:
    """Whatever the query leaves out has a default; whatever it gets wrong is refused."""

    def __init__(self, library: Library, query: str) -> None:
        self.library, self.query = library, query
        self.values = dict(parse_qsl(query, keep_blank_values=True))

    @classmethod
    def requested(cls, library: Library) -> Self:
        """That of the HTTP request being served."""
        return cls(library, request.query_string.decode(errors="replace"))

    def filename(self, name: str) -> str:
        """For a download: it names the study and its source."""
        return f"{self.study.name}-{self.study.description.source}-{name}"

    @cached_property
    def study(self) -> Study:
        return self.library.study(self.values.get("study", DEFAULT_STUDY))

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf(self.library.workspace, self.study)

    @cached_property
    def model(self) -> Model:
        return self.shelf.load(self.values.get("model"))

    @property
    def description(self) -> Description:
        return self.model.description

    @property
    def evidence(self) -> Evidence:
        return self.library.evidence(self.study, self.model)

    def scores(self, model: Model) -> dict[str, Scores]:
        """Of a model's own outputs, by split. The training cases' come from cross-validation."""
        found = {"train": model.card.cross_validation}
        for split in ("test", "check"):
            if cases := self.study.usable(split):
                found[split] = validation.evaluate(self.library.workspace, model, cases)
        return found

    @cached_property
    def design(self) -> dict[str, float]:
        return self.description.design(self.description.reference | self._group("set."))

    @cached_property
    def levels(self) -> maps.Levels:
        given = {
            one_of(name, self.description.fields, "field"): _numbers(text, f"The {name} levels")
            for name, text in self._group("iso.").items()
        }
        if any(len(levels) > MOST_LEVELS for levels in given.values()):
            raise ExplorerError(f"A field can have at most {MOST_LEVELS} iso-lines.")
        return {k: v for k, v in {**maps.default_levels(self.description), **given}.items() if v}

    @property
    def windows(self) -> dict[str, Window]:
        """The zoom presets."""
        return {"Whole": maps.whole_window(self.description)} | self.description.shape.views

    @property
    def window(self) -> Window:
        edges = _numbers(self.values.get("window", ""), "The window's edges")
        if not edges:
            return maps.opening_window(self.description)
        if len(edges) != 4 or edges[0] >= edges[1] or edges[2] >= edges[3]:
            raise ExplorerError("The window must be: x from, x to, y from, y to.")
        return edges[0], edges[1], edges[2], edges[3]

    @property
    def cuts(self) -> tuple[float, float]:
        """The axial cut's height and the cross cut's x. By default, through the near field."""
        given = self.number("cut_y", "The axial cut"), self.number("cut_x", "The cross cut")
        usual = usual_cuts([*self.windows.values()][-1])
        y, x = (u if value is None else value for value, u in zip(given, usual, strict=True))
        return y, x

    @property
    def outputs(self) -> list[str]:
        chosen = self.choices("outputs", self.description.scalars, self.description.headlines)
        return chosen[-MOST_OUTPUTS:]  # so a further choice replaces the oldest

    @property
    def chart_axes(self) -> tuple[str, str, str]:
        """The design charts' scalar and two inputs."""
        inputs = self.description.inputs
        x = self.choice("x", inputs)
        y = self.choice("y", inputs, default=x)
        other = next(name for name in inputs if name != x)
        return self.choice("scalar", self.description.scalars), x, other if y == x else y

    @cached_property
    def pins(self) -> dict[str, Pin]:
        return pins(self.study)

    @cached_property
    def corrected(self) -> Corrected | None:
        known = self.evidence.corrections
        return known[self.choice("better", known)] if known else None

    @property
    def uses_corrected(self) -> bool:
        return self.choice("use", ("own", "corrected")) == "corrected" and bool(self.corrected)

    @property
    def answers(self) -> Answers:
        return self.corrected if self.corrected and self.uses_corrected else self.evidence.model

    @cached_property
    def goals(self) -> dict[str, str]:
        """Until it is told otherwise, the page aims for the most of the first headline."""
        first, names = self.description.headlines[:1], self.description.scalars
        return {n: self.choice(f"goal.{n}", GOALS, GOALS[n in first]) for n in names}

    @cached_property
    def problem(self) -> Problem:
        most, least = ([n for n, goal in self.goals.items() if goal == g] for g in GOALS[1:])
        under, over = (
            {
                name: limit
                for name in self._group(prefix)
                if (limit := self.number(prefix + name, f"The limit on {name}")) is not None
            }
            for prefix in ("under.", "over.")
        )
        return Problem.of(
            self.description, most, least, under, over, self.choice("sure", ("no", "yes")) == "yes"
        )

    @property
    def outcome(self) -> Outcome:
        return _optimise(self.answers, self.problem)

    def choice(self, key: str, options: Collection[str], default: str | None = None) -> str:
        fallback = next(iter(options), "") if default is None else default
        return one_of(self.values.get(key) or fallback, options, key)

    def choices(self, key: str, options: Collection[str], default: list[str]) -> list[str]:
        chosen = [one_of(name, options, key) for name in self.values.get(key, "").split()]
        return [*dict.fromkeys(chosen)] or default

    def number(self, key: str, what: str) -> float | None:
        found = _numbers(self.values.get(key, ""), what)
        if len(found) > 1:
            raise ExplorerError(f"{what} must be one number.")
        return found[0] if found else None

    def _group(self, prefix: str) -> dict[str, str]:
        return {k.removeprefix(prefix): v for k, v in self.values.items() if k.startswith(prefix)}


def _numbers(text: str, what: str) -> list[float]:
    if "." not in text and re.search(r"\d,\d", text):
        raise ExplorerError(
            f"{what}: {text!r} is ambiguous. Use a point for decimals, and spaces between numbers."
        )
    try:
        numbers = [float(word) for word in re.findall(r"[^\s,;]+", text)]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise ExplorerError(f"{what}: {text!r} holds something that is not a number.")
    return numbers
