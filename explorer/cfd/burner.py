"""What a set-up must state about a steady diffusion flame, free of OpenFOAM's vocabulary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from explorer.cfd.gas import Gas
from explorer.cfd.mesh import Mesh


@dataclass(frozen=True)
class Stream:
    """A uniform state of the gas, in SI units."""

    fractions: Mapping[str, float]  # by mass, of the pseudo-species
    temperature: float
    speed: float  # along the axis
    k: float
    mixing_length: float

    @property
    def epsilon(self) -> float:
        return float(0.09**0.75 * self.k**1.5 / self.mixing_length)


@dataclass(frozen=True)
class Inlet:
    """Imposes the mass flow that `stream` carries at the burner's nominal pressure."""

    stream: Stream


@dataclass(frozen=True)
class Opening:
    """Holds the nominal pressure. With no `ambient` gas to draw in, it is a plain outlet."""

    ambient: Stream | None = None


@dataclass(frozen=True)
class Wall:
    slip: bool = False
    conductance: float = 0.0  # W/m²/K to the coolant; zero is adiabatic
    coolant: float = 0.0  # K


@dataclass(frozen=True)
class Relaxation:
    """The defaults suit a cold start and coarse meshes, which bear only small steps in velocity."""

    velocity: float = 0.7
    density: float = 0.02  # it must lag far behind temperature, or the flame sheet flaps

    @classmethod
    def for_mesh(cls, level: float, density: float) -> Self:
        """On a fine mesh it takes large steps in velocity to keep the flame sheet still."""
        if level >= 0.9:
            return cls(0.9, density / level)
        return cls(density=cls.density * min(1.0, 0.5 / level) ** 2)


@dataclass(frozen=True)
class Burner:
    mesh: Mesh
    gas: Gas
    pressure: float  # Pa
    boundaries: Mapping[str, Inlet | Opening | Wall]  # by patch name
    filling: Stream  # what surrounds the jets when the iterations start
    relaxation: Relaxation
    k_epsilon: Mapping[str, float] = field(default_factory=dict)  # constants that are not standard

    @property
    def inlets(self) -> dict[str, Stream]:
        return {name: b.stream for name, b in self.boundaries.items() if isinstance(b, Inlet)}

    def mass_flow(self, inlet: str) -> float:
        """kg/s through the whole annulus."""
        stream = self.inlets[inlet]
        gas_constant = float(self.gas.mix("gas_constant", stream.fractions, stream.temperature))
        area = float(self.mesh.rings[self.mesh.patches[inlet].cells[1]].sum())
        return self.pressure / (gas_constant * stream.temperature) * stream.speed * area
