"""What the networks that paint fields on a fixed grid have in common."""

from collections.abc import Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np
import torch
from pydantic import Field, field_validator
from torch import Tensor

from explorer.errors import ExplorerError, one_of
from explorer.study.arrays import Mask
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.layout import Blocks, Layout, Masked
from explorer.study.sampling import PAPER_SHAPE, Grid, nearest
from explorer.surrogates.contract import Estimate, Surrogate
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.settings import Settings, folds_field
from explorer.surrogates.zscores import ZScores


class ImageSettings(Settings):
    folds: int = folds_field(1)
    fields: tuple[str, ...] = Field((), description="The fields to learn; all by default")

    @field_validator("fields", mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @property
    def shape(self) -> tuple[int, int]:
        return PAPER_SHAPE

    def outputs(self, description: Description) -> list[str]:
        return [one_of(n, description.fields, "field") for n in self.fields or description.fields]

    def grid(self, description: Description) -> Grid:
        return Grid.over(description.extent, self.shape)


S = TypeVar("S", bound=ImageSettings)


class Painter(Surrogate[S]):
    """Its band is as wide everywhere: a network does not know where it errs."""

    is_network = is_tunable = True

    @cached_property
    def _grid(self) -> Grid:
        return self.settings.grid(self.description)

    @staticmethod
    def _outline(data: Dataset) -> dict[str, Tensor]:
        """With no geometry to give a new design's mask, all designs must share one."""
        if data.description.geometry:
            return {}
        fluid = np.isfinite(next(iter(data.snapshots.values())))
        if (fluid != fluid[0]).any():
            raise ExplorerError(
                "This kind of model must be told where the fluid is, and here that changes from "
                "case to case. Describe the study's [geometry], or use pod-gp, which predicts it."
            )
        return {"fluid": torch.as_tensor(fluid[0])}

    def _fluid(self, design: Design) -> Mask:
        if geometry := self.description.geometry:
            return geometry.fluid(design, self._grid.x[None], self._grid.y[:, None])
        return self.tensors["fluid"].cpu().numpy()

    def _finish(
        self, design: Design, painted: Mapping[str, Tensor]
    ) -> tuple[Layout, dict[str, Estimate]]:
        """From z-scores. Solid cells were never learnt, so they take the nearest fluid value."""
        fluid, found = self._fluid(design), {}
        source = np.ravel_multi_index(nearest(fluid), fluid.shape)
        for name, scores in painted.items():
            scale = ZScores.stored(self.tensors[f"scale.{name}"].flatten())
            mean = scale.undo(scores).astype(np.float32).take(source)
            found[name] = Estimate(mean, np.full_like(mean, scale.std))
        if geometry := self.description.geometry:
            return Blocks(geometry, design, self._grid), found
        return Masked(self._grid, fluid - 0.5), found


def masked_mse(error: Tensor, fluid: Tensor) -> Tensor:
    """Both (cases, channels, rows, columns); `fluid` has one channel, of 0 and 1."""
    return (error.square() * fluid).sum() / (fluid.sum() * error.shape[1])
