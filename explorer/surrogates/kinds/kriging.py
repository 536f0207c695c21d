"""The injector paper's reference for the scalars (its Table 3): SMT's KRG with a linear trend."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from pydantic import Field
from torch import Tensor

from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.surrogates import shapes
from explorer.surrogates.contract import Estimate, Fitting, Surrogate, prefixed
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.krg import Krg
from explorer.surrogates.settings import ScalarSettings


class KrigingSettings(ScalarSettings):
    noise: bool = Field(False, description="Estimate noise, and do not interpolate it")
    starts: int = Field(10, ge=1, le=100, description="Starts of COBYLA's search")


class Kriging(Surrogate[KrigingSettings]):
    label = "SMT's kriging for the scalars (injector paper)"
    settings_type = KrigingSettings
    spare_designs = 3  # a fold must still hold more designs than the trend has terms

    def __init__(
        self, description: Description, settings: KrigingSettings, tensors: dict[str, Tensor]
    ) -> None:
        super().__init__(description, settings, tensors)
        for name in description.scalars:
            shapes.check(tensors, shapes.of_kriging(f"{name}.", len(description.inputs), 1))

    @classmethod
    def fit(cls, data: Dataset, settings: KrigingSettings, fitting: Fitting) -> Self:
        x, tensors = data.description.unit_cube(data.designs), dict[str, Tensor]()
        for name, y in zip(data.description.scalars, data.scalars.T, strict=True):
            found = Krg.fit(x, y[:, None], "linear", settings.noise, fitting.seed, settings.starts)
            tensors |= {f"{name}.{key}": values for key, values in found.tensors.items()}
        return cls(data.description, settings, tensors)

    @cached_property
    def _models(self) -> dict[str, Krg]:
        return {n: Krg("linear", prefixed(self.tensors, f"{n}.")) for n in self.description.scalars}

    @property
    def parameters(self) -> int:
        return sum(model.parameters for model in self._models.values())

    def scalars(self, designs: Array, names: Sequence[str]) -> dict[str, Estimate]:
        x = self.description.unit_cube(designs)
        return {n: Estimate(*(v[:, 0] for v in self._models[n].estimate(x))) for n in names}
