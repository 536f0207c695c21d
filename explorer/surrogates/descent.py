"""Adam over epochs, for any one network: seeded, watched, and resumed where it was stopped."""

import hashlib
import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from explorer.errors import ExplorerError, reading
from explorer.study.files import write_atomically
from explorer.surrogates.contract import Curve, Fitting, prefixed
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import Stopwatch, device, no_denormals, repeatable

CURVE_POINTS = 50
_SAVE_EVERY = 30.0  # seconds


class Diverged(ExplorerError):
    pass


class Seeded(nn.Module):
    """A network that draws from its own generator, so other threads cannot disturb it."""

    def __init__(self) -> None:
        super().__init__()
        self.generator = torch.Generator()

    def initialise(self) -> None:
        """Torch's default for each layer, from this generator."""
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
                bound = layer.weight[0].numel() ** -0.5
                for values in layer.parameters():
                    nn.init.uniform_(values, -bound, bound, self.generator)

    def dropout(self, values: Tensor, share: float, shape: Sequence[int]) -> Tensor:
        """`shape` broadcasts against the values: it says which are dropped together."""
        if not (self.training and share):
            return values
        kept = torch.rand(shape, generator=self.generator) >= share
        return values * (kept / (1 - share)).to(values)


@dataclass(frozen=True)
class Plan:
    rates: Sequence[float]  # the learning rate of each epoch
    batch: int
    weight_decay: float = 0.0


@no_denormals()
@repeatable()
def descend(
    name: str,
    network: Seeded,
    plan: Plan,
    cases: int,
    loss: Callable[[Tensor, int], Tensor],
    error: Callable[[Dataset], float],
    fitting: Fitting,
    content: Sequence[object],
) -> None:
    """Train `network` on `loss(rows, epoch)`, and leave it on the device, ready to predict.

    `content` is all else that the result depends on. It names the checkpoint.
    """
    network.generator.manual_seed(fitting.seed)
    network.initialise()
    network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    adam = torch.optim.Adam(network.parameters(), weight_decay=plan.weight_decay, fused=True)
    curve = Curve(planned=len(plan.rates))
    file_name = f"{_digest(plan, fitting.seed, *content)}.safetensors"
    path = fitting.checkpoints and fitting.checkpoints / file_name
    if path and path.exists():
        try:
            curve = _restore(path, network, adam)
        except ExplorerError as damage:
            warnings.warn(f"Training of {name} starts afresh. {damage}", stacklevel=1)
        else:
            fitting.watch(name, curve)
    watch, saved, earlier = Stopwatch(), time.monotonic(), curve.seconds
    marks = {math.ceil(curve.planned * (i + 1) / CURVE_POINTS) for i in range(CURVE_POINTS)}
    for epoch in range(curve.epochs[-1] if curve.epochs else 0, curve.planned):
        network.train()
        adam.param_groups[0]["lr"] = plan.rates[epoch]
        total = torch.zeros((), device=device())
        order = torch.randperm(cases, generator=network.generator).to(device())
        # Batches of near-equal size: a last batch of one would upset batch normalisation.
        for rows in order.tensor_split(max(1, round(cases / plan.batch))):
            adam.zero_grad()
            value = loss(rows, epoch)
            value.backward()
            adam.step()
            total += value.detach() * len(rows) / cases
        if epoch + 1 not in marks:
            continue
        if not total.isfinite():
            raise Diverged(f"Training of {name} diverged. Lower its learning_rate.")
        network.eval()
        with torch.no_grad():
            curve.validation += [error(fitting.held_out)] if fitting.held_out else []
        curve.epochs.append(epoch + 1)
        curve.loss.append(float(total))
        curve.seconds = earlier + watch.seconds
        if path and (time.monotonic() - saved > _SAVE_EVERY or epoch + 1 == curve.planned):
            _save(path, network, adam, curve)
            saved = time.monotonic()
        fitting.watch(name, curve)
    network.eval()


def _digest(*parts: object) -> str:
    found = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        found.update(np.ascontiguousarray(part).data if is_array else repr(part).encode())
    return found.hexdigest()[:32]


def _checksum(state: dict[str, Tensor], curve: str) -> str:
    names = sorted(state)
    return _digest(curve, names, *(state[name].numpy() for name in names))


def _save(path: Path, network: Seeded, adam: torch.optim.Adam, curve: Curve) -> None:
    state = {f"network.{name}": values for name, values in network.state_dict().items()}
    for index, moments in adam.state_dict()["state"].items():
        state |= {f"adam.{index}.{name}": values for name, values in moments.items()}
    state["generator"] = network.generator.get_state()
    tensors = {name: values.cpu().contiguous() for name, values in state.items()}
    text = curve.model_dump_json()
    notes = {"curve": text, "checksum": _checksum(tensors, text)}
    write_atomically(path, safetensors.torch.save(tensors, notes))


def _restore(path: Path, network: Seeded, adam: torch.optim.Adam) -> Curve:
    with reading(path, safetensors.SafetensorError), safetensors.safe_open(path, "pt") as file:
        state, notes = {name: file.get_tensor(name) for name in file.keys()}, file.metadata() or {}  # noqa: SIM118
        if _checksum(state, notes["curve"]) != notes["checksum"]:
            raise ExplorerError("it is damaged: its checksum is wrong.")
    network.load_state_dict(prefixed(state, "network."))
    network.generator.set_state(state["generator"])
    for index, values in enumerate(network.parameters()):
        # In the parameter's own memory layout, which the fused step takes for granted.
        adam.state[values] = {
            name: torch.empty_like(values).copy_(found) if found.ndim else found.to(values.device)
            for name, found in prefixed(state, f"adam.{index}.").items()
        }
    return Curve.model_validate_json(notes["curve"])


def compact(network: nn.Module, prefix: str) -> dict[str, Tensor]:
    """Weights as float16. Biases and batch statistics, which are few, stay float32."""
    state = network.state_dict().items()
    return {prefix + name: values.half() if values.ndim > 1 else values for name, values in state}


def ready(network: nn.Module, tensors: dict[str, Tensor], prefix: str) -> nn.Module:
    """`network` with the weights that `compact` gave, set up to predict."""
    network.load_state_dict(prefixed(tensors, prefix))
    network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network.eval().requires_grad_(False)
