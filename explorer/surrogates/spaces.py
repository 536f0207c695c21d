"""The settings that `tune` searches, and their ranges."""

from typing import Any

from optuna.distributions import BaseDistribution as Range
from optuna.distributions import CategoricalDistribution as Choice
from optuna.distributions import FloatDistribution as Real
from optuna.distributions import IntDistribution as Whole

from explorer.errors import ExplorerError
from explorer.surrogates.kinds.autoencoders import AutoencoderSettings, CaeSettings
from explorer.surrogates.kinds.unet import UNetSettings
from explorer.surrogates.recipe import Recipe

# Table 4 of the injector paper: the learning rate's range, then the decay's and α_GDL's with
# their steps. A field of another name takes T's.
_TABLE_4 = {
    "T": ((1e-3, 1e-2), (0.81, 0.99, 0.02), (50, 80, 10)),
    "Y_O2": ((1e-4, 1e-3), (0.85, 0.99, 0.01), (0, 20, 2)),
    "Z": ((1e-4, 1e-3), (0.85, 0.99, 0.01), (0, 100, 10)),
    "u": ((1e-4, 1e-2), (0.85, 0.99, 0.01), (0, 100, 10)),
    "u_rms": ((1e-3, 1e-2), (0.81, 0.99, 0.02), (50, 100, 10)),
}


def space(recipe: Recipe) -> dict[str, Range]:
    """By the name of the option that sets each."""
    settings = recipe.settings
    if isinstance(settings, UNetSettings):
        (field,) = recipe.description.fields
        rate, decay, gdl = _TABLE_4.get(field, _TABLE_4["T"])
        ranges: dict[str, Range] = {
            "batch": Choice([4, 8]),
            "learning_rate": Real(*rate, log=True),
            "dropout": Real(0, 0.02, step=0.005),
            "decay": Real(*decay[:2], step=decay[2]),
            "weight_decay": Real(0, 0.1, step=0.02),
            "gdl": Whole(*gdl[:2], step=gdl[2]),
        }
        return {f"{field}.{name}": found for name, found in ranges.items()}
    if isinstance(settings, AutoencoderSettings):
        usual = type(settings).model_fields["learning_rate"].default
        return {
            "layers": Whole(2, 4),
            "latent": Whole(10, 30, step=10),
            **({"stride": Whole(1, 2)} if isinstance(settings, CaeSettings) else {}),
            "learning_rate": Real(usual / 5, usual * 5, log=True),
        }
    raise ExplorerError(
        f"Only unet, cae and fcae can be tuned: {recipe.kind_name} makes its choices as it trains."
    )


def rounded(values: dict[str, Any]) -> dict[str, Any]:
    """To three figures, so that a trial's settings can be typed."""
    return {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in values.items()}
