"""A surrogate as safetensors bytes, which hold no code and belong to no device."""

from typing import Any

import safetensors.torch

from explorer.errors import ExplorerError
from explorer.surrogates.contract import Surrogate
from explorer.surrogates.kinds import kind_named
from explorer.surrogates.model import Card


def to_bytes(surrogate: Surrogate[Any]) -> bytes:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in surrogate.tensors.items()}
    return safetensors.torch.save(tensors)


def from_bytes(card: Card, content: bytes) -> Surrogate[Any]:
    """Each kind checks the tensors' shapes, before it builds anything of the card's size."""
    try:
        tensors = safetensors.torch.load(content)
    except safetensors.SafetensorError as error:
        raise ExplorerError(f"it is no safetensors file: {error}.") from None
    kind = kind_named(card.kind)
    settings = kind.settings_type.model_validate(card.settings)
    return kind(card.description.only(card.calibration), settings, tensors)
