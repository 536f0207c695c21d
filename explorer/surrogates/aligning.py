"""Which alignment a study's fields get, and what every alignment offers."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from explorer.study.alignment import BlockAlignment
from explorer.study.arrays import Array, Indices
from explorer.study.case import Case, Solution
from explorer.study.description import Description
from explorer.study.geometry import Design, Meshes
from explorer.study.layout import Layout
from explorer.study.mesh_alignment import BoxAlignment, NodeAlignment
from explorer.study.sampling import Grid

_MESHES = 16  # that place a reference grid's lines
_BY_NAME: dict[str, type[NodeAlignment | BoxAlignment]] = {
    "nodes": NodeAlignment,
    "box": BoxAlignment,
}


class Alignment(Protocol):
    """Turns each case's fields into vectors of one length, whose entries correspond."""

    @property
    def outline(self) -> tuple[str, ...]:
        """The further snapshots that give a case's shape. A model must predict them too."""

    @property
    def arrays(self) -> dict[str, Array | Indices]:
        """What `restore` needs."""

    def snapshots(self, name: str, design: Design, solution: Solution) -> dict[str, Array]: ...

    def areas(self, design: Design) -> Array:
        """The area that each entry stands for."""

    def unresolved(self, snapshot: Array) -> Array:
        """About how much is lost around each entry, by interpolating between entries."""

    def expand(self, snapshot: Array) -> Array:
        """In the form that the layout takes."""

    def layout(self, design: Design, outline: Mapping[str, Array]) -> Layout: ...


def align(description: Description, cases: Sequence[Case]) -> Alignment:
    shape, typical = description.shape, cases[:: -(-len(cases) // _MESHES)]
    if isinstance(shape, Meshes):
        return _BY_NAME[shape.alignment].of([case.solution() for case in typical])
    meshes = [(case.design, case.solution().points) for case in typical]
    return BlockAlignment.of(shape, description.middle, meshes)


def restore(description: Description, arrays: Mapping[str, Any]) -> Alignment:
    if isinstance(shape := description.shape, Meshes):
        return _BY_NAME[shape.alignment](**arrays)
    return BlockAlignment(shape, Grid(**arrays))
