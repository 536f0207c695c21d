"""The names that solvers give to the usual quantities."""

import re
import unicodedata
from typing import NamedTuple


class Known(NamedTuple):
    label: str
    symbol: str
    unit: str
    # Of a name in lower case without punctuation. {x} is a component's axis, {u} its letter.
    pattern: str
    colours: str = "Viridis"


FROM_K = "modelled from k as √(2k/3)"
_VELOCITY = "(u|v|vel|velocity){x}|{x}vel(ocity)?|(sv|velocity)?{u}(velocity)?"
_NAMED = {"u": "|axialvelocity|velocityaxial", "v": "|radialvelocity|velocityradial", "w": ""}
_DIRECTIONS = {"u": "Axial", "v": "Transverse", "w": "Normal"}
_SPECIES = {"O2": "oxygen", "H2": "hydrogen", "H2O": "steam", "CH4": "methane"}
_SPECIES |= {"CO2": "carbon dioxide", "CO": "carbon monoxide", "N2": "nitrogen", "OH": "hydroxyl"}
_SUBSCRIPTS = str.maketrans("24", "₂₄")

KNOWN = {
    "T": Known("Temperature", "T", "K", "(sv)?t|(static)?temp(erature)?", "Inferno"),
    "p": Known("Pressure", "p", "Pa", "(sv)?p|(static)?pres(sure)?"),
    "p_abs": Known("Absolute pressure", "p_abs", "Pa", "pabs|absolutepressure"),
    "rho": Known("Density", "ρ", "kg/m³", "rho|(sv)?density"),
    **{
        name: Known(f"{_DIRECTIONS[name]} velocity", name, "m/s", _VELOCITY + _NAMED[name])
        for name in "uvw"
    },
    "V": Known("Speed", "V", "m/s", "speed|mag(nitude)?u|(u|v|vel|velocity)mag(nitude)?"),
    "rhou": Known("Axial momentum", "ρu", "kg/m²/s", "momentum{x}|{x}momentum|rho{u}"),
    "Mach": Known("Mach number", "Ma", "", "ma|mach(number)?"),
    "k": Known("Turbulent kinetic energy", "k", "m²/s²", "(sv)?k|tke|turb\\w*kineticenergy"),
    "Z": Known("Mixture fraction", "Z", "", "z(mix)?|(sv)?f|ft|mix(ture)?frac(tion)?"),
    **{
        f"{letter}_{formula}": Known(
            f"{word.capitalize()} {kind} fraction",
            f"{letter}_{formula.translate(_SUBSCRIPTS)}",
            "",
            pattern.replace("@", formula.lower()).replace("|co|", "|"),  # Co: Courant number
        )
        for formula, word in _SPECIES.items()
        for letter, kind, pattern in (
            ("Y", "mass", "(y|massfraction(of)?)@|@|@massfraction"),
            ("X", "mole", "(x|molef|mol(e|ar)fraction(of)?)@|@mol(e|ar)fraction"),
        )
    },
    "u_rms": Known(
        "Velocity fluctuation",
        "u_rms",
        "m/s",
        "{u}(prime)?rms|rmse?({x}|axial)velocity|(urms|rmsu|velocityrms){x}|rms{u}",
        "Magma",
    ),
    "u_variance": Known(
        "Variance of u",
        "u′²",
        "m²/s²",
        "uprime2{x}|{u}prime(2|{u}prime)|varianceofvelocity{x}|{u}var(iance)?"
        "|(statistical)?reynoldsstress({u}{u}|{x}{x}?)|{u}{u}reynoldsstress",
    ),
    "u_square": Known("Mean of u²", "u²", "m²/s²", "{u}squared?|(sqru|usqr){x}"),
    # Solvers use these names for the variance and for the raw moment alike.
    "u_moment": Known("Second moment of u", "uu", "m²/s²", "{u}{u}|{u}2|uu{x}"),
    "T0": Known("Total temperature", "T_0", "K", "t0|ttot(al)?|(total|stagnation)temperature"),
    "gamma": Known("Heat capacity ratio", "γ", "", "gamma|specificheatratio"),
    "R": Known("Gas constant", "R", "J/kg/K", "r(gas|bar|mix)|(specific)?gasconstant"),
    "W": Known("Molar mass", "W", "kg/kmol", "wmix|mol(ecular)?weight|molarmass"),
    "cp": Known("Heat capacity", "c_p", "J/kg/K", "cp|specificheat(cp)?"),
    "heat_release": Known("Heat release", "HR", "W/m³", "qdot|hrr?|heatrelease(rate)?", "Inferno"),
    "q_flux": Known("Wall heat flux", "q", "W/m²", "qflux|qw(all)?|(wall|boundary)?heatflux"),
    "fluid": Known("Fluid mask", "M", "", "vtkvalidpointmask|(fluid)?mask|fluid|valid|iblank"),
}
_MEAN = re.compile(
    r"^(?:time)?(?:mean|averaged?|avg)(?:of)?|(?:time)?(?:mean|trnavg|averaged?|avg)(?=[xyzuvw]?$)"
)
_BOOKKEEPING = re.compile(
    r"(node|cell|point|patch|proc|block|zone)(number|ids?|index)|vtk\w*|id|index|time(step)?"
    r"|isinternal|casepath"
)


def stem(name: str) -> tuple[str, bool]:
    """A name without case, punctuation and the mark of a time average, and whether it had one."""
    text = unicodedata.normalize("NFKC", name).lower().replace("'", "prime").replace("′", "prime")
    bare = re.sub(r"[\W_]", "", text)
    # Fluent's SV_T_MEAN may be a running sum that is still to be divided by the sampling time.
    rest = bare if text.startswith("sv_") else _MEAN.sub("", bare, count=1) or bare
    return rest, rest != bare


def recognise(name: str, axes: str = "xyz") -> str:
    """The known quantity that an array holds, or "". `axes`: along, across, normal."""
    bare, _ = stem(name)
    for quantity, known in KNOWN.items():
        axis = axes["uvw".index(quantity) if quantity in ("v", "w") else 0]
        if re.fullmatch(known.pattern.format(x=axis, u="uvw"["xyz".index(axis)]), bare):
            return quantity
    return ""


def is_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(stem(name)[0]))


def identifier(text: str) -> str:
    """A name of letters, digits and underscores, such as `delta_p` for Δp."""

    def spelt(letter: re.Match[str]) -> str:
        return f"_{unicodedata.name(letter[0], '').rpartition(' ')[2].lower()}_"

    text = re.sub(r"[Α-ω]", spelt, unicodedata.normalize("NFKD", text.replace("*", "_star")))
    name = "_".join(re.findall(r"[A-Za-z0-9]+", re.sub(r"[\u0300-\u036f]", "", text)))[:60]
    return name if name[:1].isalpha() else f"q_{name}".rstrip("_")
