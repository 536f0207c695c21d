"""The injector paper's U-Net (its section 4.4): one network a field, 486,337 parameters each."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch
from pydantic import BaseModel, Field
from torch import Tensor, nn
from torch.nn import functional

from explorer.errors import one_of
from explorer.study.arrays import Array, Mask
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.layout import Layout
from explorer.surrogates import shapes
from explorer.surrogates.contract import Estimate, Fitting
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.descent import Plan, Seeded, compact, descend, ready
from explorer.surrogates.device import Bilinear
from explorer.surrogates.images import ImageSettings, Painter, masked_mse
from explorer.surrogates.zscores import ZScores

_WIDTHS = (16, 32, 32, 64, 128, 128, 128)  # each level halves the grid
_WIDE_KERNELS = 4  # levels; the deeper ones have too few cells for them
# At full weight from the start, GDL keeps a network from learning at all. So α_GDL rises from 0
# over this many epochs, or over a tenth of them if that is less.
_RAMP = 40


class Training(BaseModel):
    """One network's settings. What is None falls back on Table 5."""

    model_config = ImageSettings.model_config

    batch: int | None = Field(None, ge=2, le=256, description="Cases a step")
    learning_rate: float | None = Field(None, gt=0, le=1, description="At the first epoch")
    dropout: float | None = Field(None, ge=0, le=0.9, description="Share of channels dropped")
    decay: float | None = Field(None, gt=0, le=1, description="Factor on the rate, each epoch")
    weight_decay: float | None = Field(None, ge=0, le=1, description="Adam's L2 penalty")
    gdl: float | None = Field(None, ge=0, le=1000, description="α_GDL of equation 18")


# In the order of `Training`. A field of another name takes T's.
TABLE_5 = {
    "T": (4, 0.0047, 0.01, 0.98, 0, 70),
    "Y_O2": (4, 0.00096, 0.015, 0.96, 0, 10),
    "Z": (4, 0.00097, 0.01, 0.97, 0, 30),
    "u": (4, 0.0015, 0.015, 0.97, 0, 80),
    "u_rms": (8, 0.00736, 0.005, 0.96, 0, 90),
}


class UNetSettings(Training, ImageSettings):
    epochs: int = Field(500, ge=1, le=100_000, description="Passes over the training cases")
    by_field: dict[str, Training] = {}

    def outputs(self, description: Description) -> list[str]:
        for name in self.by_field:
            one_of(name, description.fields, "field")
        return super().outputs(description)

    def training(self, field: str) -> dict[str, float]:
        names = Training.model_fields
        found: dict[str, float] = dict(zip(names, TABLE_5.get(field, TABLE_5["T"]), strict=True))
        for layer in (self, self.by_field.get(field, self)):
            found |= layer.model_dump(include={*names}, exclude_none=True)
        return found


class Network(Seeded):
    def __init__(self, planes: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.share = dropout
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        deepest = len(_WIDTHS) - 1
        for level, (outer, inner) in enumerate(zip((planes, *_WIDTHS), _WIDTHS, strict=False)):
            pad = int(level < _WIDE_KERNELS)
            down = nn.Conv2d(outer, inner, 2 + 2 * pad, 2, pad)
            norm = [nn.BatchNorm2d(inner, momentum=None)] if 0 < level < deepest else []
            self.down.append(nn.Sequential(down, *norm))
            if level:
                pad = int(level <= _WIDE_KERNELS)
                up = nn.Conv2d(inner * (1 if level == deepest else 2), outer, 1 + 2 * pad, 1, pad)
                grow = Bilinear()
                self.up.insert(0, nn.Sequential(grow, up, nn.BatchNorm2d(outer, momentum=None)))
        self.last = nn.ConvTranspose2d(2 * _WIDTHS[0], 1, 4, 2, 1)

    def initialise(self) -> None:
        super().initialise()
        nn.init.zeros_(self.last.weight)  # or it starts with a chequerboard, which GDL punishes

    def train(self, mode: bool = True) -> Self:
        """Each epoch averages the batch statistics anew: those of a few batches are too noisy."""
        for layer in self.modules() if mode else ():
            if isinstance(layer, nn.BatchNorm2d):
                layer.reset_running_stats()
        return super().train(mode)

    def forward(self, planes: Tensor) -> Tensor:
        """(cases, inputs + 1, 128, 256) -> (cases, 1, 128, 256)"""
        skips = [self.down[0](planes)]
        for layer in self.down[1:]:
            skips.append(self._drop(layer(functional.leaky_relu(skips[-1], 0.2))))
        values = skips.pop()
        for layer in self.up:
            values = torch.cat([self._drop(layer(values.relu())), skips.pop()], 1)
        painted: Tensor = self.last(values.relu())
        return painted

    def _drop(self, values: Tensor) -> Tensor:
        return self.dropout(values, self.share, (*values.shape[:2], 1, 1))


def mixed_loss(painted: Tensor, truth: Tensor, fluid: Tensor, gdl: float) -> Tensor:
    """MSE + α_GDL × GDL (equations 18 and 19), each a mean over the fluid cells.

    A difference counts where both of its cells are fluid, as a solid cell has no true value.
    """
    error = painted - truth
    across = error.diff(dim=2).square() * (fluid[:, :, 1:] * fluid[:, :, :-1])
    along = error.diff(dim=3).square() * (fluid[..., 1:] * fluid[..., :-1])
    return masked_mse(error, fluid) + gdl * (across.sum() + along.sum()) / fluid.sum()


def _planes(inputs: ZScores, designs: Array, fluid: Mask) -> Tensor:
    """Each input as a constant plane, then the mask."""
    constants = inputs.apply(designs)[:, :, None, None].expand(-1, -1, *fluid.shape[1:])
    planes = torch.cat([constants, torch.as_tensor(fluid[:, None]).to(constants)], 1)
    return planes.contiguous(memory_format=torch.channels_last)


class UNet(Painter[UNetSettings]):
    label = "U-Net for each field (injector paper)"
    settings_type = UNetSettings

    def __init__(
        self, description: Description, settings: UNetSettings, tensors: dict[str, Tensor]
    ) -> None:
        super().__init__(description, settings, tensors)
        inputs = len(description.inputs)
        with torch.device("meta"):
            network = Network(inputs + 1)
        wanted = shapes.of_painter(description, settings.shape) | {"inputs": (2, 1, inputs)}
        for name in description.fields:
            wanted |= shapes.of_network(network, f"network.{name}.")
        shapes.check(tensors, wanted)

    @classmethod
    def networks(cls, description: Description) -> int:
        return len(description.fields)

    @classmethod
    def fit(cls, data: Dataset, settings: UNetSettings, fitting: Fitting) -> Self:
        tensors = cls._outline(data) | {"inputs": ZScores.of(data.designs).tensor}
        for name in data.description.fields:
            tensors |= _fit_field(name, data, settings, fitting)
        return cls(data.description, settings, tensors)

    @cached_property
    def _networks(self) -> dict[str, nn.Module]:
        planes, names = len(self.description.inputs) + 1, self.description.fields
        return {name: ready(Network(planes), self.tensors, f"network.{name}.") for name in names}

    @property
    def parameters(self) -> int:
        return sum(p.numel() for network in self._networks.values() for p in network.parameters())

    @property
    def facts(self) -> dict[str, object]:
        return {name: self.settings.training(name) for name in self.description.fields}

    def fields(self, design: Design, names: Sequence[str]) -> tuple[Layout, dict[str, Estimate]]:
        fluid, inputs = self._fluid(design), ZScores.stored(self.tensors["inputs"])
        planes = _planes(inputs, self.description.row(design)[None], fluid[None])
        return self._finish(design, {name: self._networks[name](planes)[0, 0] for name in names})


def _fit_field(
    name: str, data: Dataset, settings: UNetSettings, fitting: Fitting
) -> dict[str, Tensor]:
    chosen, images = settings.training(name), data.snapshots[name]
    inputs, scale = ZScores.of(data.designs), ZScores.of(images, (0, 1, 2))
    planes, truth = _planes(inputs, data.designs, np.isfinite(images)), scale.apply(images)[:, None]
    network = Network(planes.shape[1], chosen["dropout"])

    def loss(rows: Tensor, epoch: int) -> Tensor:
        gdl, batch = chosen["gdl"] * min(1, epoch / min(_RAMP, settings.epochs / 10)), planes[rows]
        return mixed_loss(network(batch), truth[rows], batch[:, -1:], gdl)

    def error(cases: Dataset) -> float:
        wanted = cases.snapshots[name]
        batches = _planes(inputs, cases.designs, np.isfinite(wanted)).split(8)
        return scale.normalised_error(torch.cat([*map(network, batches)])[:, 0], wanted)

    rates = [chosen["learning_rate"] * chosen["decay"] ** e for e in range(settings.epochs)]
    plan = Plan(rates, int(chosen["batch"]), chosen["weight_decay"])
    content = ["unet", float(chosen["dropout"]), float(chosen["gdl"]), data.designs, images]
    descend(name, network, plan, len(images), loss, error, fitting, content)
    return compact(network, f"network.{name}.") | {f"scale.{name}": scale.tensor}
