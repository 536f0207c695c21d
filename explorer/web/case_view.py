"""On Validate: one case beside its prediction, and the maps of their difference."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from dash import html
from dash.development.base_component import Component

from explorer.errors import ExplorerError
from explorer.figures import labels
from explorer.figures.case import CaseFigures, FieldFigures
from explorer.figures.style import Figure
from explorer.study.case import Case, Split
from explorer.study.description import Description
from explorer.surrogates import validation
from explorer.surrogates.model import Model
from explorer.web import components as ui
from explorer.web import scoreboard
from explorer.web.page import Charts, Texts
from explorer.web.view import View

MAPS = ("map-error", "map-rival", "map-relative", "map-predicted", "map-computed", "map-split")
_SPLITS: tuple[Split, ...] = ("test", "check", "train")
_NONE = "none"


class Chosen(NamedTuple):
    case: Case
    of: Description  # of the study that holds it, which for an attached case has other outputs
    label: str


def cases(view: View) -> dict[str, Chosen]:
    own = (case for split in _SPLITS for case in view.study.usable(split))
    found = {c.name: Chosen(c, view.description, f"{c.name} ({c.split})") for c in own}
    for name, study in view.study.attached.items():
        of = study.description
        found |= {
            f"{name}/{c.name}": Chosen(c, of, f"{c.name} ({name})") for c in study.usable(*_SPLITS)
        }
    return found


def _chosen(view: View) -> Chosen:
    every = cases(view)
    return every[view.choice("case", every)]


def _field(view: View, chosen: Chosen) -> str:
    """The field in the URL, if this case has it."""
    name = view.choice("map", view.description.fields)
    return name if name in chosen.of.fields else next(iter(chosen.of.fields))


def _rivals(view: View) -> dict[str, str]:
    cards = view.shelf.cards().items()
    painters = [n for n, card in cards if card.description.fields.keys() & card.calibration.keys()]
    return {_NONE: "no other model"} | {name: name for name in painters}


def _field_panels(view: View) -> list[ui.Child]:
    description = view.description
    limit = ui.entry("limit", "Error range ±", view.values.get("limit", ""), "auto")
    cut_y, cut_x = ui.cut_entries(view)

    def panel(name: str, *extras: Component) -> Component:
        return ui.chart(name, ui.live_text(f"title-{name}", "heading"), *extras, height=350)

    def cut(name: str, title: str, entry: Component) -> Component:
        return ui.chart(name, html.H3(title), entry, height=340)

    has_rival = view.choice("beside", _rivals(view)) != _NONE
    return [
        ui.box("panel bar", html.H3("Iso-line levels"), *ui.level_entries(view), limit),
        ui.box("row", panel("map-error"), panel("map-rival") if has_rival else None),
        panel("map-relative", ui.live_text("undefined", "note")),
        panel("map-predicted"),
        panel("map-computed"),
        panel("map-split") if description.shape.axisymmetric else None,
        ui.box(
            "row",
            cut("cut-axial", "Axial cut", cut_y),
            cut("cut-radial", "Cross cut", cut_x),
        ),
    ]


def layout(view: View) -> Component:
    every, chosen = cases(view), _chosen(view)
    options = {key: found.label for key, found in every.items()}
    # An attached case may lack outputs, so choosing one changes which panels there are.
    controls = [
        ui.select("case", "Case", options, view.choice("case", every), bool(view.study.attached))
    ]
    if chosen.of.fields:
        rivals = _rivals(view)
        controls += [
            ui.select("map", "Field", ui.labels_of(chosen.of.fields), _field(view, chosen)),
            ui.select("beside", "Beside", rivals, view.choice("beside", rivals), True),
            ui.window_buttons(view),
        ]
    return ui.box(
        "case-view",
        ui.box(
            "panel sticky",
            ui.box("bar", *controls),
            ui.box(
                "bar slim",
                ui.live_text("case-status", "status"),
                ui.live_text("field-note", "note"),
            ),
        ),
        scoreboard.case_table(chosen.of) if chosen.of.scalars else None,
        *(_field_panels(view) if chosen.of.fields else []),
        *(
            ui.chart(f"profile-{name}", html.H3(spec.label), height=320)
            for name, spec in chosen.of.profiles.items()
        ),
    )


def _figures(view: View, model: Model, chosen: Chosen, output: str) -> CaseFigures:
    giver, case = model.giver(output), chosen.case
    predictor = validation.without(view.library.workspace, view.study, giver, case)
    is_attached = chosen.of is not view.description
    return CaseFigures(giver, predictor, case, chosen.of if is_attached else None)


def _status(view: View, chosen: Chosen) -> tuple[str, str]:
    if chosen.of is not view.description:
        own, better = map(labels.data_source, (view.description, chosen.of))
        return f"Attached case, source: {better}. The model learnt from {own} alone.", "known"
    # The selected model's own outputs, unless a map shows another's.
    model = view.model.giver(_field(view, chosen)) if chosen.of.fields else view.model
    fitted = [m for m in (model, view.model) if validation.has_fitted(m, chosen.case)]
    if fitted:
        return f"{fitted[0].name} was fitted to this case, so its errors here are no test", "warn"
    if chosen.case.name in model.card.cases:
        return "Training case, shown with its left-out prediction from cross-validation", "known"
    return "Not seen in training", "good"


def scene(view: View) -> tuple[Charts, Texts]:
    model, chosen = view.model, _chosen(view)
    charts: Charts = {
        f"profile-{name}": partial(_figures(view, model, chosen, name).profile, name)
        for name in chosen.of.profiles
    }
    texts = {"case-status": _status(view, chosen)} | scoreboard.case_texts(model, chosen.case)
    if not chosen.of.fields:
        return charts, texts
    name, limit = _field(view, chosen), view.number("limit", "The error range")
    if limit is not None and limit <= 0:
        raise ExplorerError("The error range must be above zero.")

    def figures(model: Model) -> FieldFigures:
        base = vars(_figures(view, model, chosen, name))
        return FieldFigures(**base, name=name, levels=view.levels, window=view.window)

    field = figures(model)
    drawn: dict[str, tuple[Callable[[], Figure], str]] = {
        "map-error": (partial(field.error, limit), f"Error: {field.error_title}"),
        "map-relative": (field.relative, "Relative deviation"),
        "map-predicted": (field.predicted, field.prediction),
        "map-computed": (field.computed, field.source),
    }
    if (beside := view.choice("beside", _rivals(view))) != _NONE:
        pair = {"map-error": field, "map-rival": figures(view.shelf.load(beside))}
        limit = limit or max(one.error_range for one in pair.values())  # one scale for both
        drawn |= {key: (partial(one.error, limit, False), one.verdict) for key, one in pair.items()}
    if view.description.shape.axisymmetric:
        drawn["map-split"] = field.split, field.split_title
    height, station = view.cuts
    charts |= {key: draw for key, (draw, _) in drawn.items()}
    charts["cut-axial"] = partial(field.cut, True, height)
    charts["cut-radial"] = partial(field.cut, False, station)
    texts |= {f"title-{key}": (title, "") for key, (_, title) in drawn.items()}
    texts["field-note"] = view.description.fields[name].note, ""
    texts["undefined"] = field.undefined_note, ""
    return charts, texts
