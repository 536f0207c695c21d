"""The injector paper's networks for the scalars (its section 4.1), with Table 2's settings.

Every architecture, for every scalar and every fold, is padded to the largest and trained in
one batch. Adam treats each weight on its own, so the networks stay independent.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import Self

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from explorer.errors import ExplorerError
from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.surrogates.contract import Estimate, Fitting, Surrogate, prefixed
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.descent import Plan, Seeded, descend
from explorer.surrogates.device import device, one_thread
from explorer.surrogates.folds import assign_folds
from explorer.surrogates.settings import ScalarSettings, folds_field
from explorer.surrogates.shapes import check, of_network
from explorer.surrogates.zscores import ZScores

DEPTH, WIDTH = 3, 8
GRID = [*product(range(1, DEPTH + 1), range(2, WIDTH + 1))]  # hidden layers, and their width
_CHOOSING_FOLDS = 4
_CHUNK = 10_000  # designs at a time


class MlpSettings(ScalarSettings):
    folds: int = folds_field(4)
    epochs: int = Field(200, ge=1, le=100_000, description="Passes over the training cases")
    learning_rate: float = Field(0.012, gt=0, le=1, description="At first; it ends at 1 % of that")
    batch: int = Field(10, ge=1, le=256, description="Cases a step")
    weight_decay: float = Field(1e-4, ge=0, le=1, description="Adam's L2 penalty")
    dropout: float = Field(0.01, ge=0, le=0.9, description="Share of hidden values dropped")


class Networks(Seeded):
    def __init__(self, inputs: int, shapes: Tensor, dropout: float = 0.0) -> None:
        """`shapes` (networks, 2) holds each one's depth and width."""
        super().__init__()
        self.inputs, self.share = inputs, dropout
        self.shapes = nn.Buffer(shapes)
        sizes = [(inputs, WIDTH), *[(WIDTH, WIDTH)] * (DEPTH - 1), (WIDTH, 1)]
        self.weights = nn.ParameterList(torch.empty(len(shapes), *size) for size in sizes)
        self.biases = nn.ParameterList(torch.empty(len(shapes), 1, size[1]) for size in sizes)

    def initialise(self) -> None:
        for layer, pair in enumerate(zip(self.weights, self.biases, strict=True)):
            bound = (self.shapes[:, 1, None, None] if layer else self.inputs) ** -0.5
            for values in pair:
                nn.init.uniform_(values, -1, 1, self.generator).data *= bound

    def forward(self, x: Tensor) -> Tensor:
        """(networks, designs, inputs) -> (networks, designs)"""
        depth, width = self.shapes.T[:, :, None, None]
        used = (torch.arange(WIDTH, device=x.device) < width).to(x)
        for layer in range(DEPTH):
            hidden = torch.baddbmm(self.biases[layer], x, self.weights[layer]).relu()
            # Networks share their draws: each still loses its values at random.
            hidden = hidden * self.dropout(used, self.share, hidden.shape[1:])
            x = torch.where(layer < depth, hidden, x) if layer else hidden
        return torch.baddbmm(self.biases[-1], x, self.weights[-1])[..., 0]


class Mlp(Surrogate[MlpSettings]):
    label = "Small ReLU networks for the scalars (injector paper)"
    settings_type = MlpSettings
    is_network = True

    def __init__(
        self, description: Description, settings: MlpSettings, tensors: dict[str, Tensor]
    ) -> None:
        super().__init__(description, settings, tensors)
        inputs, outputs = len(description.inputs), len(description.scalars)
        wanted = of_network(Networks(inputs, torch.empty(outputs, 2)), "networks.")
        check(tensors, wanted | {"inputs": (2, 1, inputs), "outputs": (2, 1, outputs)})
        if not {*map(tuple, tensors["networks.shapes"].tolist())} <= {*GRID}:
            raise ExplorerError("it has a network whose depth or width is not among Table 2's.")

    @classmethod
    @one_thread()
    def fit(cls, data: Dataset, settings: MlpSettings, fitting: Fitting) -> Self:
        """Four folds choose each scalar's architecture. A fifth copy learns from every case."""
        inputs, outputs = ZScores.of(data.designs), ZScores.of(data.scalars)
        x, y = inputs.apply(data.designs), outputs.apply(data.scalars).T
        fold = torch.as_tensor(assign_folds(data.designs, fitting.seed, _CHOOSING_FOLDS))
        batch = (int(fold.max()) + 2, len(y), len(GRID))  # copies, scalars, architectures
        shapes = torch.tensor(GRID).repeat(batch[0] * batch[1], 1)
        networks = Networks(x.shape[1], shapes, settings.dropout)
        # Each copy's stand-in for each case: it takes as many steps as the others, on its own.
        own = [torch.nonzero(fold != k)[:, 0] for k in range(batch[0])]
        table = torch.stack([r[torch.arange(len(x)) % len(r)] for r in own]).to(device())

        def answers(at: Tensor) -> Tensor:
            """(copies or 1, designs, inputs) -> (copies, scalars, architectures, designs)"""
            spread = at[:, None, None].expand(*batch, -1, -1).flatten(0, 2)
            found: Tensor = networks(spread).unflatten(0, batch)
            return found

        def loss(rows: Tensor, epoch: int) -> Tensor:
            rows = table[:, rows]
            miss = answers(x[rows]) - y[:, rows].transpose(0, 1)[:, :, None]
            return miss.square().mean(-1).sum()

        def choice() -> Tensor:
            left_out = answers(x[None])[fold, :, :, torch.arange(len(x))]
            return (left_out - y.T[..., None]).abs().mean(0).argmin(1)

        def error(cases: Dataset) -> float:
            final = answers(inputs.apply(cases.designs)[None])[-1, torch.arange(len(y)), choice()]
            return outputs.normalised_error(final.T, cases.scalars)

        rates = settings.learning_rate * np.geomspace(1, 0.01, settings.epochs)
        plan = Plan(rates.tolist(), settings.batch, settings.weight_decay)
        content = ["mlp", settings.dropout, data.designs, data.scalars]
        descend("all scalars", networks, plan, len(x), loss, error, fitting, content)
        with torch.no_grad():
            chosen = torch.arange(len(y)), choice()
        tensors = {
            f"networks.{name}": values.unflatten(0, batch)[-1][chosen]
            for name, values in networks.state_dict().items()
        }
        scales = {"inputs": inputs.tensor, "outputs": outputs.tensor}
        return cls(data.description, settings, tensors | scales)

    @cached_property
    def _networks(self) -> Networks:
        networks = Networks(len(self.description.inputs), self.tensors["networks.shapes"])
        networks.load_state_dict(prefixed(self.tensors, "networks."))
        return networks.to(device()).eval().requires_grad_(False)

    @property
    def facts(self) -> dict[str, object]:
        return dict(zip(self.description.scalars, self._layers(), strict=True))

    @property
    def parameters(self) -> int:
        return sum((a + 1) * b for layers in self._layers() for a, b in pairwise(layers))

    def _layers(self) -> list[list[int]]:
        """As Table 3 writes them, such as [3, 7, 7, 1]."""
        inputs, shapes = len(self.description.inputs), self.tensors["networks.shapes"].tolist()
        return [[inputs, *[width] * depth, 1] for depth, width in shapes]

    def scalars(self, designs: Array, names: Sequence[str]) -> dict[str, Estimate]:
        inputs, outputs = (ZScores.stored(self.tensors[name]) for name in ("inputs", "outputs"))
        known = [*self.description.scalars]
        parts = (part.expand(len(known), -1, -1) for part in inputs.apply(designs).split(_CHUNK))
        mean = outputs.undo(torch.cat([*map(self._networks, parts)], 1).T)
        found = zip(known, mean.T, np.broadcast_to(outputs.std, mean.shape).T, strict=True)
        every = {name: Estimate(*pair) for name, *pair in found}
        return {name: every[name] for name in names}
