"""The hydrogen paper's models (its section 3): an autoencoder, and kriging on its latent vector.

The paper does not give the layers' widths. All fields share one network, as its channels.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.layout import Layout
from explorer.study.limits import MOST_PARAMETERS, check_count
from explorer.study.sampling import PAPER_SHAPE, filled
from explorer.surrogates import shapes
from explorer.surrogates.contract import Estimate, Fitting, prefixed
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.descent import Plan, Seeded, compact, descend, ready
from explorer.surrogates.device import Bilinear, device
from explorer.surrogates.images import ImageSettings, Painter, masked_mse
from explorer.surrogates.krg import Krg
from explorer.surrogates.zscores import ZScores

_STARTS = 3  # of the kriging's search


class AutoencoderSettings(ImageSettings):
    presets: ClassVar[dict[str, dict[str, int]]]  # Table 2

    layers: int = Field(3, ge=1, le=6, description="In the encoder, and again in the decoder")
    latent: int = Field(20, ge=1, le=256, description="Length of the latent vector")
    epochs: int = Field(300, ge=1, le=100_000, description="Passes over the training cases")
    batch: int = Field(4, ge=1, le=256, description="Cases a step")
    rows: int = Field(PAPER_SHAPE[0], ge=8, le=512, description="Of the grid, twice as long")
    learning_rate: float
    noise: bool = Field(False, description="The kriging estimates noise in the latent vector")

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A preset fills in what is not given."""
        preset = str(values.get("preset") or "").upper()
        return cls.presets.get(preset, {}) | values | {"preset": preset or None}

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, 2 * self.rows


_TABLE_2 = (
    dict[str, int](),
    {"layers": 2},
    {"layers": 4},
    {"latent": 10},
    {"latent": 30},
    {"stride": 2},
)


class CaeSettings(AutoencoderSettings):
    presets = {f"C{n}": changes for n, changes in enumerate(_TABLE_2, 1)}  # noqa: RUF012

    preset: Literal["C1", "C2", "C3", "C4", "C5", "C6"] | None = Field(None, description="Table 2")
    stride: int = Field(1, ge=1, le=2, description="Of the convolutions")
    learning_rate: float = Field(2e-3, gt=0, le=1, description="At its peak")


class FcaeSettings(AutoencoderSettings):
    presets = {f"FC{n}": changes for n, changes in enumerate(_TABLE_2[:5], 1)}  # noqa: RUF012

    preset: Literal["FC1", "FC2", "FC3", "FC4", "FC5"] | None = Field(None, description="Table 2")
    learning_rate: float = Field(3e-4, gt=0, le=1, description="At its peak")


class Network(Seeded):
    def __init__(self, encoder: Sequence[nn.Module], decoder: Sequence[nn.Module]) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.Sequential(*encoder), nn.Sequential(*decoder)

    @property
    def size(self) -> int:
        return sum(values.numel() for values in self.parameters())


S = TypeVar("S", bound=AutoencoderSettings)


class Autoencoder(Painter[S]):
    """Only the decoder is kept: the training cases' latent vectors stand in for the encoder."""

    def __init__(self, description: Description, settings: S, tensors: dict[str, Tensor]) -> None:
        super().__init__(description, settings, tensors)
        channels = len(description.fields)
        wanted = shapes.of_network(self._blueprint(channels, settings).decoder, "decoder.")
        wanted |= shapes.of_painter(description, settings.shape) | {"reconstruction": (channels,)}
        wanted |= shapes.of_kriging("latent.", len(description.inputs), settings.latent)
        shapes.check(tensors, wanted)

    @classmethod
    @abstractmethod
    def network(cls, channels: int, settings: S) -> Network: ...

    @classmethod
    def _blueprint(cls, channels: int, settings: S) -> Network:
        """The network without its memory, unless it would be too large to build."""
        with torch.device("meta"):
            network = cls.network(channels, settings)
        advice = "Lower rows or latent, or choose fewer fields."
        check_count(network.size, MOST_PARAMETERS, "parameters of the network", advice)
        return network

    @classmethod
    def fit(cls, data: Dataset, settings: S, fitting: Fitting) -> Self:
        description = data.description
        cls._blueprint(len(description.fields), settings)
        tensors = cls._outline(data)
        scales = {name: ZScores.of(data.snapshots[name], (0, 1, 2)) for name in description.fields}
        images, fluid = _channels(data, scales)
        network = cls.network(len(scales), settings)

        def loss(rows: Tensor, epoch: int) -> Tensor:
            batch = images[rows]
            return masked_mse(network.decoder(network.encoder(batch)) - batch, fluid[rows])

        def encode() -> Tensor:
            return torch.cat([*map(network.encoder, images.split(8))])

        def regress() -> Krg:
            x, latent = description.unit_cube(data.designs), encode().double().cpu().numpy()
            return Krg.fit(x, latent, "constant", settings.noise, fitting.seed, _STARTS)

        def errors(latent: Tensor, cases: Dataset) -> list[float]:
            painted = torch.cat([*map(network.decoder, latent.split(8))])
            return [
                scale.normalised_error(painted[:, channel], cases.snapshots[name])
                for channel, (name, scale) in enumerate(scales.items())
            ]

        def error(cases: Dataset) -> float:
            latent = regress().mean(description.unit_cube(cases.designs))
            return float(np.mean(errors(torch.as_tensor(latent).to(images), cases)))

        # A short warm-up, then half a cosine down to nothing.
        done = (np.arange(settings.epochs) + 0.5) / settings.epochs
        rates = settings.learning_rate * np.minimum(done / 0.02, (1 + np.cos(np.pi * done)) / 2)
        content = [repr(network), *(data.snapshots[name] for name in scales)]
        plan = Plan(rates.tolist(), settings.batch)
        descend("all fields", network, plan, len(images), loss, error, fitting, content)
        with torch.no_grad():
            tensors |= {f"latent.{name}": values for name, values in regress().tensors.items()}
            tensors["reconstruction"] = torch.tensor(errors(encode(), data))
        tensors |= {f"scale.{name}": scale.tensor for name, scale in scales.items()}
        return cls(description, settings, tensors | compact(network.decoder, "decoder."))

    @cached_property
    def _decoder(self) -> nn.Module:
        network = self.network(len(self.description.fields), self.settings)
        return ready(network.decoder, self.tensors, "decoder.")

    @cached_property
    def _kriging(self) -> Krg:
        return Krg("constant", prefixed(self.tensors, "latent."))

    @property
    def parameters(self) -> int:
        return self._blueprint(len(self.description.fields), self.settings).size

    @property
    def reconstruction(self) -> dict[str, float]:
        errors = self.tensors["reconstruction"].tolist()
        return dict(zip(self.description.fields, errors, strict=True))

    def fields(self, design: Design, names: Sequence[str]) -> tuple[Layout, dict[str, Estimate]]:
        latent = self._kriging.mean(self.description.unit_cube(self.description.row(design)[None]))
        channels = self._decoder(torch.as_tensor(latent, dtype=torch.float32, device=device()))[0]
        painted = dict(zip(self.description.fields, channels, strict=True))
        return self._finish(design, {name: painted[name] for name in names})


def _channels(data: Dataset, scales: dict[str, ZScores]) -> tuple[Tensor, Tensor]:
    """The z-scored fields with no jump at the walls, and the mask."""
    whole = (np.array([*map(filled, data.snapshots[name])]) for name in scales)
    images = torch.stack([*map(ZScores.apply, scales.values(), whole)], 1)
    fluid = torch.as_tensor(np.isfinite(data.snapshots[next(iter(scales))]))[:, None]
    return images.contiguous(memory_format=torch.channels_last), fluid.to(images)


class Cae(Autoencoder[CaeSettings]):
    label = "Convolutional autoencoder with kriging (hydrogen paper)"
    settings_type = CaeSettings

    @classmethod
    def network(cls, channels: int, settings: CaeSettings) -> Network:
        """Convolution and max-pooling a layer; the decoder inverts each in turn."""
        encoder: list[nn.Module] = []
        decoder: list[nn.Module] = []
        size, stride = settings.shape, settings.stride
        widths = [channels, *[16] * (settings.layers > 1), *[32] * settings.layers]
        for outer, inner in pairwise(widths[: settings.layers + 1]):
            strided = [math.ceil(n / stride) for n in size]
            spare = (size[0] - 1) % stride, (size[1] - 1) % stride
            back = nn.ConvTranspose2d(inner, outer, 3, stride, 1, spare)
            grow = Bilinear((strided[0], strided[1]))
            decoder = [grow, back, *[nn.ReLU()] * bool(decoder), *decoder]
            pool = nn.MaxPool2d(2, ceil_mode=True)
            encoder += [nn.Conv2d(outer, inner, 3, stride, 1), pool, nn.ReLU()]  # they commute
            size = math.ceil(strided[0] / 2), math.ceil(strided[1] / 2)
        features = inner * size[0] * size[1]
        unfold = [nn.Linear(settings.latent, features), nn.ReLU(), nn.Unflatten(1, (*size, inner))]
        return Network(
            [*encoder, nn.Flatten(), nn.Linear(features, settings.latent)],
            [*unfold, _ChannelsFirst(), *decoder],
        )


class _ChannelsFirst(nn.Module):
    """In name only: they stay last in memory, where convolutions on a CPU are faster."""

    def forward(self, values: Tensor) -> Tensor:
        return values.permute(0, 3, 1, 2)


class Fcae(Autoencoder[FcaeSettings]):
    label = "Fully connected autoencoder with kriging (hydrogen paper)"
    settings_type = FcaeSettings

    @classmethod
    def network(cls, channels: int, settings: FcaeSettings) -> Network:
        """Widths fall evenly, in ratio, from 128 to the latent vector's."""
        shape = channels, *settings.shape
        hidden = np.geomspace(128, settings.latent, settings.layers)[:-1].round().astype(int)
        widths = [math.prod(shape), *hidden.tolist(), settings.latent]

        def stack(widths: list[int]) -> Sequence[nn.Module]:
            return [m for a, b in pairwise(widths) for m in (nn.Linear(a, b), nn.ReLU())][:-1]

        return Network(
            [nn.Flatten(), *stack(widths)], [*stack(widths[::-1]), nn.Unflatten(1, shape)]
        )
