"""A burner as an OpenFOAM case: steady SIMPLE, k-ε, and one eddy-dissipation step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from explorer.cfd.burner import Burner, Inlet, Opening, Relaxation, Stream, Wall
from explorer.cfd.flow import Flow
from explorer.cfd.mesh import SECTORS

SOLVER = "simpleReactingParcelFoam"  # the steady solver with species; its cloud is switched off
SNAPSHOT = 99  # iterations between written states; odd, so that a two-step flicker shows
Entries = dict[str, Any]

# Exponents of kg, m, s and K. Species have none.
DIMENSIONS = {
    "U": (0, 1, -1, 0),
    "p": (1, -1, -2, 0),
    "T": (0, 0, 0, 1),
    "k": (0, 2, -2, 0),
    "epsilon": (0, 2, -3, 0),
    "nut": (0, 2, -1, 0),
    "alphat": (1, -1, -1, 0),
}


def write_case(burner: Burner, folder: Path, iterations: int, start: Flow | None = None) -> None:
    """`start` is a solution on another mesh of the same blocks, to iterate on from."""
    from foamlib import FoamFile

    walls = [name for name, boundary in burner.boundaries.items() if isinstance(boundary, Wall)]
    files = {
        "system/blockMeshDict": burner.mesh.block_mesh(walls),
        **_numerics(burner, iterations, burner.relaxation if start else Relaxation()),
        **_physics(burner),
        **_fields(burner, start),
    }
    for name, entries in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with FoamFile(folder / name) as file:
            for keyword, value in entries.items():
                file[keyword] = value


def _state(burner: Burner, stream: Stream) -> Entries:
    """The value of each field in a stream."""
    return {
        "U": [float(stream.speed), 0.0, 0.0],
        "p": burner.pressure,
        "T": stream.temperature,
        "k": stream.k,
        "epsilon": stream.epsilon,
        "nut": 0.0,
        "alphat": 0.0,
        **{name: stream.fractions.get(name, 0.0) for name in burner.gas.tables},
    }


def _conditions(burner: Burner, patch: str) -> Entries:
    """The condition of each field on one patch."""
    start = _state(burner, burner.filling)

    def kind(name: str, of: str, **entries: Any) -> Entries:
        return {of: {"type": name, "value": start[of], **entries}}

    free = {name: {"type": "zeroGradient"} for name in start}
    computed = kind("calculated", "nut") | kind("calculated", "alphat")
    match burner.boundaries[patch]:
        case Inlet(stream):
            state = _state(burner, stream)
            flow = burner.mass_flow(patch) / SECTORS
            return (
                {name: {"type": "fixedValue", "value": value} for name, value in state.items()}
                | kind("flowRateInletVelocity", "U", massFlowRate=flow, value=state["U"])
                | {"p": free["p"]}
                | computed
            )
        case Opening(None):
            outflow = kind("inletOutlet", "U", inletValue=[0.0, 0.0, 0.0])
            return free | outflow | kind("fixedValue", "p") | computed
        case Opening(Stream() as ambient):
            return (
                {
                    name: {"type": "inletOutlet", "value": value, "inletValue": value}
                    for name, value in _state(burner, ambient).items()
                }
                | kind("pressureInletOutletVelocity", "U")
                | kind("totalPressure", "p", p0=("uniform", burner.pressure))
                | computed
            )
        case Wall(slip=True):
            return free | {"U": {"type": "slip"}} | computed
        case Wall(conductance=conductance, coolant=coolant):
            cooled = kind(
                "externalWallHeatFluxTemperature",
                "T",
                value=coolant,
                mode="coefficient",
                kappaMethod="fluidThermo",
                h=("constant", conductance),
                Ta=("constant", coolant),
            )
            return (
                free
                | kind("fixedValue", "U", value=[0.0, 0.0, 0.0])
                | kind("kqRWallFunction", "k")
                | kind("epsilonWallFunction", "epsilon")
                | kind("nutkWallFunction", "nut")
                | kind("compressible::alphatWallFunction", "alphat", Prt=0.85)
                | (cooled if conductance else {})
            )
    raise TypeError(f"The patch {patch} has no known kind of boundary.")


def _fields(burner: Burner, start: Flow | None) -> Mapping[str, Entries]:
    from foamlib import DimensionSet

    mesh = burner.mesh
    conditions = {patch: _conditions(burner, patch) for patch in mesh.patches}
    files = {}
    for name, filling in _state(burner, burner.filling).items():
        # Each jet starts out running through to the outlet. The first fluxes are then free of
        # divergence, and the first pressure correction stays bounded.
        rings = np.array([filling] * len(mesh.rings), dtype=float)
        for inlet, stream in burner.inlets.items() if name not in ("k", "epsilon") else ():
            rings[mesh.patches[inlet].cells[1]] = _state(burner, stream)[name]
        values = rings[mesh.cells[1]]
        if start and name in start.cells:
            values = start.cells[name][start.burner.mesh.holding(mesh)]
        kind = "volVectorField" if name == "U" else "volScalarField"
        files[f"0/{name}"] = {
            "FoamFile": {"version": 2.0, "format": "binary", "class": kind, "object": name},
            "dimensions": DimensionSet(*DIMENSIONS.get(name, (0, 0, 0, 0)), 0),
            "boundaryField": {patch: entries[name] for patch, entries in conditions.items()}
            | {side: {"type": "wedge"} for side in ("front", "back")},
            "internalField": values,
        }
    return files


def _physics(burner: Burner) -> Mapping[str, Entries]:
    from foamlib import DimensionSet

    step = {"type": "irreversibleinfiniteReaction", "reaction": f'"{burner.gas.reaction()}"'}
    return {
        "constant/thermophysicalProperties": {
            "thermoType": {
                "type": "heRhoThermo",
                "mixture": "singleStepReactingMixture",
                "transport": "sutherland",
                "thermo": "janaf",
                "energy": "sensibleEnthalpy",
                "equationOfState": "perfectGas",
                "specie": "specie",
            },
            "inertSpecie": "PRODUCT",
            "fuel": "FUEL",
            "chemistryReader": "foamChemistryReader",
            "foamChemistryFile": '"<constant>/reactions"',
            "foamChemistryThermoFile": '"<constant>/thermo"',
        },
        "constant/thermo": burner.gas.thermo(),
        "constant/reactions": {"species": [*burner.gas.tables], "reactions": {"step": step}},
        # Magnussen's constant. Cd = 0 removes a second rate, which depends on the cell size.
        "constant/combustionProperties": {
            "combustionModel": "EDM",
            "active": True,
            "EDMCoeffs": {"semiImplicit": True, "CEDC": 4.0, "Cd": 0},
        },
        "constant/turbulenceProperties": {
            "simulationType": "RAS",
            "RAS": {"RASModel": "kEpsilon", "turbulence": True, **burner.k_epsilon},
        },
        "constant/g": {
            "FoamFile": {
                "version": 2.0,
                "format": "ascii",
                "class": "uniformDimensionedVectorField",
                "object": "g",
            },
            "dimensions": DimensionSet(length=1, time=-2),
            "value": [0, 0, 0],
        },
        "constant/reactingCloud1Properties": {"solution": {"active": False}},
    }


def _numerics(burner: Burner, iterations: int, relaxation: Relaxation) -> Mapping[str, Entries]:
    scalars = [*burner.gas.tables, "h"]
    upwind = ("bounded", "Gauss", "upwind")
    linear = {"solver": "PBiCGStab", "preconditioner": "DILU", "tolerance": 1e-12, "relTol": 0.1}
    multigrid = {"solver": "GAMG", "smoother": "DIC", "tolerance": 1e-12, "relTol": 0.05}
    return {
        "system/controlDict": {
            "application": SOLVER,
            "startFrom": "startTime",
            "startTime": 0,
            "stopAt": "endTime",
            "endTime": iterations + 1,  # a snapshot is read once the next iteration has begun
            "deltaT": 1,
            "writeControl": "timeStep",
            "writeInterval": SNAPSHOT,
            "writeFormat": "binary",
            "writePrecision": 12,
            "runTimeModifiable": False,
        },
        "system/fvSchemes": {
            "ddtSchemes": {"default": "steadyState"},
            "gradSchemes": {
                "default": ("Gauss", "linear"),
                "limited": ("cellLimited", "Gauss", "linear", 1),
            },
            # One limiter shared by all scalars would flicker, and stall the residuals.
            "scalarSchemes": dict.fromkeys(scalars, ("linearUpwind", "limited")),
            "divSchemes": {
                "default": "none",
                "div(phi,U)": ("bounded", "Gauss", "linearUpwind", "limited"),
                "div(phi,Yi_h)": ("Gauss", "multivariateIndependent", "$scalarSchemes"),
                "div(phi,K)": upwind,
                "div(phi,k)": upwind,
                "div(phi,epsilon)": upwind,
                "div(((rho*nuEff)*dev2(T(grad(U)))))": ("Gauss", "linear"),
            },
            "laplacianSchemes": {"default": ("Gauss", "linear", "uncorrected")},
            "interpolationSchemes": {"default": "linear"},
            "snGradSchemes": {"default": "uncorrected"},
        },
        "system/fvSolution": {
            "solvers": {"p": multigrid | {"maxIter": 30}, '"U|h|Yi|k|epsilon"': linear},
            "SIMPLE": {"nNonOrthogonalCorrectors": 0, "rhoMin": 0.01, "rhoMax": 50},
            "cache": {"grad(U)": None},
            "relaxationFactors": {
                "fields": {"p": 1 - relaxation.velocity, "rho": relaxation.density},
                "equations": dict.fromkeys(("U", "k", "epsilon"), relaxation.velocity)
                | dict.fromkeys(scalars, 0.95),
            },
        },
    }
