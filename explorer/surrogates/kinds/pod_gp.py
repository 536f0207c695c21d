"""The default surrogate: align the fields, compress them by POD, regress by Gaussian processes.

The idea is that of MMGP (Casenave, Staber and Roynard, NeurIPS 2023).
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from explorer.study.arrays import Array
from explorer.study.description import Description
from explorer.study.geometry import Design
from explorer.study.layout import Layout
from explorer.surrogates import shapes
from explorer.surrogates.aligning import Alignment, restore
from explorer.surrogates.contract import Estimate, Fitting, Surrogate, prefixed
from explorer.surrogates.dataset import Dataset
from explorer.surrogates.device import device
from explorer.surrogates.gp import GaussianProcesses
from explorer.surrogates.pod import pod
from explorer.surrogates.regions import fit_regions, shares
from explorer.surrogates.settings import Settings

MODES = 48  # at most. All of them would gain 3 %, for twice the size and the time of a frame.
_RESOLUTION = 1e-5  # of a field's largest value: no band is narrower


class _Basis(NamedTuple):
    """One output's modes and regions, ready to be summed."""

    place: int  # among the outputs that have modes
    modes: Tensor  # (modes, nodes)
    shares: Tensor  # (regions, nodes)
    spreads: Tensor  # (regions, nodes): the variance at a node for a unit of a region's own


class PodGp(Surrogate[Settings]):
    label = "Aligned POD with Gaussian processes, for everything (the default)"
    settings_type = Settings
    is_quick = True

    def __init__(
        self, description: Description, settings: Settings, tensors: dict[str, Tensor]
    ) -> None:
        super().__init__(description, settings, tensors)
        shapes.check(tensors, shapes.of_processes(description))
        t = self.tensors
        self._scalar_gps = GaussianProcesses(t["x"], t["scalars.y"], t["scalars.hyper"])
        self._bases: dict[str, _Basis] = {}
        # One design's fields and profiles are asked for in turn, and share their coefficients.
        self._latest: tuple[Array, Tensor, Tensor] | None = None

    @classmethod
    def fit(cls, data: Dataset, settings: Settings, fitting: Fitting) -> Self:
        description = data.description

        def tensor(values: Array) -> Tensor:
            return torch.as_tensor(values, device=device()).double()

        x, values = tensor(description.unit_cube(data.designs)), tensor(data.scalars)
        # Positive quantities are regressed in their logarithm, which keeps them positive.
        lower = values.new_tensor([spec.bounds[0] for spec in description.scalars.values()])
        logarithmic = (lower >= 0) & (values > 0).all(0)
        values = torch.where(logarithmic, values.log(), values)
        centre = torch.where((values == values[0]).all(0), values[0], values.mean(0))
        scalar_gps = GaussianProcesses.fit(x, (values - centre).T[..., None])
        tensors = {
            "x": x,
            "scalars.logarithmic": logarithmic,
            "scalars.centre": centre,
            "scalars.y": scalar_gps.y,
            "scalars.hyper": scalar_gps.hyper,
        }

        weights = {name: np.gradient(stations) for name, stations in data.stations.items()}
        if alignment := data.alignment:
            weights |= dict.fromkeys(description.fields, alignment.areas(description.middle))
            weights |= {name: np.ones(data.snapshots[name].shape[1]) for name in alignment.outline}
            tensors |= {f"alignment.{k}": torch.as_tensor(v) for k, v in alignment.arrays.items()}
        y, modes = x.new_zeros(len(data.snapshots), len(x), min(MODES, len(x))), []
        for index, (name, snapshots) in enumerate(data.snapshots.items()):
            basis = pod(tensor(snapshots), tensor(weights[name]), MODES)
            y[index, :, : len(basis.modes)] = basis.coefficients
            modes.append(basis.modes.float())
            unresolved = basis.truncation.square() + (_RESOLUTION * basis.mean.abs().max()) ** 2
            if alignment and name in description.fields:
                unresolved += tensor(alignment.unresolved(snapshots.mean(axis=0))) ** 2
            elif name in data.stations:
                tensors[f"x.{name}"] = tensor(data.stations[name])
            tensors[f"mean.{name}"] = basis.mean.float()
            # Rounded node positions would fold the thin cells along a wall.
            is_output = name in description.outputs
            tensors[f"shapes.{name}"] = basis.modes.half() if is_output else basis.modes.float()
            tensors[f"unresolved.{name}"] = unresolved.float()
        if modes:
            areas = [tensor(weights[name]) for name in data.snapshots]
            tensors |= {"modes.y": y, "modes.hyper": fit_regions(x, y, modes, areas)}
        return cls(description, settings, tensors)

    @property
    def parameters(self) -> int:
        fitted = ("scalars.y", "scalars.hyper", "modes.", "mean.", "shapes.")
        return sum(t.numel() for name, t in self.tensors.items() if name.startswith(fitted))

    @property
    def facts(self) -> dict[str, object]:
        return {"modes": {n: len(modes) for n, modes in prefixed(self.tensors, "shapes.").items()}}

    @torch.inference_mode()
    def scalars(self, designs: Array, names: Sequence[str]) -> dict[str, Estimate]:
        which = [[*self.description.scalars].index(name) for name in names]
        mean, variance = self._scalar_gps.predict(self._unit(designs), which)
        rows = torch.tensor(which, dtype=torch.long, device=mean.device)[:, None]
        mean = mean[..., 0] + self.tensors["scalars.centre"].take(rows)
        std = (variance * self._scalar_gps.amplitude.take(rows)).sqrt()
        logarithmic = self.tensors["scalars.logarithmic"].take(rows)
        mean = torch.where(logarithmic, mean.exp(), mean)
        std = torch.where(logarithmic, mean * std, std)
        return dict(zip(names, map(Estimate, mean.cpu().numpy(), std.cpu().numpy()), strict=True))

    def profile(self, design: Design, name: str) -> tuple[Array, Estimate]:
        return self.tensors[f"x.{name}"].cpu().numpy(), self._expand(design, [name])[name]

    def fields(self, design: Design, names: Sequence[str]) -> tuple[Layout, dict[str, Estimate]]:
        alignment = self._alignment
        outline = {n: e.mean for n, e in self._expand(design, alignment.outline).items()}
        return alignment.layout(design, outline), {
            name: Estimate(*map(alignment.expand, estimate))
            for name, estimate in self._expand(design, names).items()
        }

    @property
    def processes(self) -> GaussianProcesses:
        """The kernel of each scalar that varies, and of each field's first region."""
        t = self.tensors
        kernels = [t["scalars.hyper"][t["scalars.y"].flatten(1).any(1)]]
        kernels += [t["modes.hyper"][:, 0]] if "modes.hyper" in t else []
        hyper = torch.cat(kernels)
        return GaussianProcesses(t["x"], hyper.new_zeros(len(hyper), len(t["x"]), 1), hyper)

    def _unit(self, designs: Array) -> Tensor:
        return torch.as_tensor(self.description.unit_cube(designs)).to(self.tensors["x"])

    @cached_property
    def _alignment(self) -> Alignment:
        stored = prefixed(self.tensors, "alignment.")
        return restore(self.description, {name: t.cpu().numpy() for name, t in stored.items()})

    @cached_property
    def _mode_gps(self) -> GaussianProcesses:
        """For each output in turn, one process a region."""
        x, y, hyper = (self.tensors[name] for name in ("x", "modes.y", "modes.hyper"))
        return GaussianProcesses(x, y.repeat_interleave(hyper.shape[1], 0), hyper.flatten(0, 1))

    def _basis(self, name: str) -> _Basis:
        if name not in self._bases:
            outline = self._alignment.outline if self.description.fields else ()
            place = [*self.description.profiles, *self.description.fields, *outline].index(name)
            regions = self.tensors["modes.hyper"].shape[1]
            modes, own = self.tensors[f"shapes.{name}"].float(), regions * place
            share, amplitude = shares(self._mode_gps, slice(own, own + regions), modes)
            self._bases[name] = _Basis(place, modes, share, share * amplitude.float())
        return self._bases[name]

    @torch.inference_mode()
    def _expand(self, design: Design, names: Sequence[str]) -> dict[str, Estimate]:
        row, latest = self.description.row(design), self._latest
        if latest is None or (latest[0] != row).any():
            mean, variance = self._mode_gps.predict(self._unit(row[None]))
            shape = self.tensors["modes.hyper"].shape[:2]
            latest = self._latest = row, mean.float().view(*shape, -1), variance.float().view(shape)
        _, coefficients, variances = latest
        estimates = {}
        for name in names:
            place, modes, share, spreads = self._basis(name)
            by_region = coefficients[place, :, : len(modes)] @ modes
            mean = by_region.mul_(share).sum(0).add_(self.tensors[f"mean.{name}"])
            std = self.tensors[f"unresolved.{name}"].addmv(spreads.T, variances[place]).sqrt_()
            estimates[name] = Estimate(mean.cpu().numpy(), std.cpu().numpy())
        return estimates
