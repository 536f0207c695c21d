"""Whether stored tensors fit their model. Both may come from anyone, in an exported study."""

from collections.abc import Mapping

from torch import Tensor, nn

from explorer.errors import ExplorerError
from explorer.study.description import Description
from explorer.study.limits import MOST_CASES, MOST_FIELDS, MOST_INPUTS, MOST_PROFILES, check_count

Shapes = dict[str, tuple[int | str, ...]]  # a word is a size that is free, but one throughout
# Conditioning takes memory as the square of the designs, times the outputs and their regions.
_MOST = {
    "designs": MOST_CASES,
    "modes": MOST_CASES,
    "outputs": MOST_FIELDS + MOST_PROFILES + 2,  # and the outline
    "regions": MOST_INPUTS + 2,
}


def check(tensors: Mapping[str, Tensor], shapes: Shapes) -> None:
    free: dict[str, int] = {}
    for name, shape in shapes.items():
        if name not in tensors:
            raise ExplorerError(f"it lacks the tensor {name}, which model.json calls for.")
        found = tuple(tensors[name].shape)
        free = {n: size for n, size in zip(shape, found, strict=False) if isinstance(n, str)} | free
        if found != (wanted := tuple(free.get(str(size), size) for size in shape)):
            raise ExplorerError(
                f"its tensor {name} has the shape {found}, and model.json calls for {wanted}."
            )
    for word, size in free.items():
        check_count(size, _MOST[word], word)


def of_network(network: nn.Module, prefix: str) -> Shapes:
    return {prefix + name: tuple(values.shape) for name, values in network.state_dict().items()}


def of_kriging(prefix: str, inputs: int, columns: int) -> Shapes:
    x, y, scale = ("designs", inputs), ("designs", columns), (2, 1, columns)
    return {f"{prefix}x": x, f"{prefix}y": y, f"{prefix}scale": scale}


def of_processes(description: Description) -> Shapes:
    """Of `pod-gp`: those that set how many processes are conditioned, and on how many designs."""
    scalars, inputs = len(description.scalars), len(description.inputs)
    hyper = 2 * inputs + 1
    own: Shapes = {"x": ("designs", inputs), "scalars.y": (scalars, "designs", 1)}
    own["scalars.hyper"] = scalars, hyper
    if description.fields or description.profiles:
        own["modes.y"] = "outputs", "designs", "modes"
        own["modes.hyper"] = "outputs", "regions", hyper
    return own


def of_painter(description: Description, grid: tuple[int, int]) -> Shapes:
    scales: Shapes = {f"scale.{name}": (2, 1, 1, 1) for name in description.fields}
    return scales if description.geometry else scales | {"fluid": grid}
