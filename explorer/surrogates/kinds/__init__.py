"""Every kind of surrogate, by the name that commands and pages use."""

from typing import Any

from explorer.errors import one_of
from explorer.surrogates.contract import Surrogate
from explorer.surrogates.kinds.autoencoders import Cae, Fcae
from explorer.surrogates.kinds.kriging import Kriging
from explorer.surrogates.kinds.mlp import Mlp
from explorer.surrogates.kinds.pod_gp import PodGp
from explorer.surrogates.kinds.unet import UNet

Kind = type[Surrogate[Any]]
DEFAULT_KIND = "pod-gp"
KINDS: dict[str, Kind] = {
    DEFAULT_KIND: PodGp,
    "mlp": Mlp,
    "kriging": Kriging,
    "unet": UNet,
    "cae": Cae,
    "fcae": Fcae,
}


def kind_named(name: str) -> Kind:
    return KINDS[one_of(name, KINDS, "model kind")]
