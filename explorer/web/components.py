"""The pieces that pages are built from."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dash import ClientsideFunction, Dash, Input, State, dcc, html
from dash.development.base_component import Component

from explorer.figures import labels
from explorer.figures.style import Figure
from explorer.study.description import Input as StudyInput
from explorer.study.description import Quantity
from explorer.web.view import View

Child = Component | str | None
_GRAPH: Any = {
    "displaylogo": False,
    "modeBarButtons": [["zoom2d", "pan2d"]],  # and none that sends the figure anywhere
    "doubleClick": "autosize",
    "showTips": False,
}


class Slider(Component):
    """A native range input with a number box, drawn by `assets/slider.js`.

    Its events go straight to the live drawing, ahead of Dash's render cycle.
    """

    _namespace, _type = "explorerComponents", "Slider"

    def __init__(self, name: str, spec: StudyInput, value: float) -> None:
        self._prop_names = ["name", "label", "unit", "low", "high", "decimals", "value"]
        self._valid_wildcard_attributes: list[str] = []
        low, high = spec.range
        super().__init__(  # type: ignore[no-untyped-call]
            name=name,
            label=spec.label,
            unit=spec.unit,
            low=low,
            high=high,
            decimals=spec.decimals,
            value=value,
        )


def data(**values: object) -> dict[str, Any]:
    return {f"data-{key}": value for key, value in values.items()}


def box(classes: str, *children: Child, **more: Any) -> Component:
    return html.Div([child for child in children if child is not None], className=classes, **more)


def symbol(text: str) -> Component:
    """In each word, what follows an underscore is a subscript."""
    parts: list[Component | str] = []
    for base, _, index in (word.partition("_") for word in text.split()):
        parts += [f" {base}", html.Sub(index)] if index else [f" {base}"]
    return html.Span(parts, className="symbol")


def named(quantity: Quantity) -> Component:
    return html.Span(
        [quantity.label * (quantity.label != quantity.symbol), symbol(quantity.symbol)]
    )


def with_unit(quantity: Quantity, label: bool = True) -> Component:
    name = named(quantity) if label else symbol(quantity.symbol)
    return html.Span([name, f" [{quantity.unit}]" * bool(quantity.unit)], title=quantity.label)


def labels_of(quantities: Mapping[str, Quantity]) -> dict[str, str]:
    return {name: quantity.label for name, quantity in quantities.items()}


def live_text(name: str, classes: str = "") -> Component:
    """A place for one of the scene's texts."""
    return html.Span(id=name, className=classes)


def _control(key: str, rebuild: bool) -> dict[str, Any]:
    return {"control": key, "rebuild": rebuild}


def select(
    key: str,
    label: str,
    options: Mapping[str, str],
    value: str | list[str],
    rebuild: bool = False,
) -> Component:
    """A choice that lives in the URL under `key`. `rebuild` if the layout depends on it."""
    dropdown = dcc.Dropdown(
        id=_control(key, rebuild),
        options=dropdown_options(options),
        value=value,
        multi=isinstance(value, list),
        clearable=False,
        searchable=len(options) > 12,
        maxHeight=420,
    )
    named = {"role": "group", "aria-label": label or key}
    return box("control select", html.Span(label), dropdown, **named, **data(control=key))


def dropdown_options(options: Mapping[str, str]) -> list[Any]:
    return [{"value": value, "label": label} for value, label in options.items()]


def entry(key: str, label: Child, value: str, placeholder: str = "") -> Component:
    """Typed text that lives in the URL under `key`."""
    field = dcc.Input(
        value, "text", id=_control(key, False), debounce=True, placeholder=placeholder
    )
    return html.Label([html.Span(label), field], className="control entry", **data(control=key))


def action(label: str, changes: Mapping[str, str], page: str = "", classes: str = "") -> Component:
    """A button that changes the URL's query. With `page`, it builds that page anew."""
    return html.Button(label, className=classes, **data(set=json.dumps(changes), page=page))


def window_buttons(view: View) -> Component:
    return box(
        "segments",
        *(action(name, {"window": " ".join(map(str, w))}) for name, w in view.windows.items()),
    )


def level_entries(view: View) -> list[Component]:
    return [
        entry(f"iso.{n}", symbol(spec.symbol), " ".join(f"{v:g}" for v in view.levels.get(n, ())))
        for n, spec in view.description.fields.items()
    ]


def cut_entries(view: View) -> list[Component]:
    """For the axial cut, then the cross cut."""
    held = zip(
        ("cut_y", "cut_x"), labels.coordinates(view.description)[::-1], view.cuts, strict=True
    )
    return [entry(key, f"at {labels.column(axis)}", f"{value:g}") for key, axis, value in held]


def download(label: str, path: str, title: str = "") -> Component:
    """A button that saves what `path` gives for the current view."""
    return html.Button(label, title=title, **data(download=path))


def graph(figure: Figure, **more: Any) -> Component:
    return dcc.Graph(figure=figure, config=_GRAPH, responsive=True, className="graph", **more)


def chart(name: str, *heading: Child, classes: str = "", height: int | None = None) -> Component:
    """A panel for one of the scene's charts, with its buttons for saving."""
    kinds = ("png", "svg", "pdf", "csv")
    save = [
        html.Button(kind.upper(), title="Save", **data(save=kind, chart=name)) for kind in kinds
    ]
    blank = {"layout": {"xaxis": {"visible": False}, "yaxis": {"visible": False}}}
    return box(
        f"panel chart {classes}",
        box("bar", *heading, box("save", *save)),
        graph(blank, id=name),
        style={"height": height} if height else None,
    )


def table(headings: Sequence[Any], rows: Iterable[Sequence[Any]], **more: Any) -> Component:
    head = html.Thead(html.Tr([html.Th(cell) for cell in headings]))
    body = html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows])
    return html.Table([head, body], **more)


def follow_zoom(app: Dash, *maps: str) -> None:
    """Put these maps' zoom in the URL, which redraws them for the new window."""
    for name in maps:
        zoomed = Input(name, "relayoutData")
        app.clientside_callback(ClientsideFunction("explorer", "zoomed"), zoomed, State(name, "id"))
