"""What a page consists of."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dash import Dash
from dash.development.base_component import Component

from explorer.figures.style import Figure
from explorer.web.view import Library, View

Charts = dict[str, Callable[[], Figure]]  # by the id of their graph
Texts = dict[str, tuple[str, str]]  # by element id: the text, and its tone ("", "good", "warn")


@dataclass(frozen=True)
class Scene:
    """All that changes with the view. A drag, a settled page and a saved file draw on it alike."""

    provenance: str = ""
    charts: Charts = field(default_factory=dict)
    texts: Texts = field(default_factory=dict)
    model: str = ""  # the name that a copied link pins


@dataclass(frozen=True)
class Page:
    title: str
    path: str
    layout: Callable[[View], Component]
    scene: Callable[[View], Scene] = lambda view: Scene()
    callbacks: Callable[[Dash, Library], None] = lambda app, library: None
