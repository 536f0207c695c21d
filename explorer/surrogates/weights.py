"""A surrogate as safetensors bytes, which hold no code and belong to no device."""

import safetensors.torch

from explorer.errors import one_of
from explorer.study.description import Description
from explorer.surrogates.contract import Surrogate
from explorer.surrogates.model import KINDS


def to_bytes(surrogate: Surrogate) -> bytes:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in surrogate.tensors.items()}
    return safetensors.torch.save(tensors)


def from_bytes(kind: str, description: Description, content: bytes) -> Surrogate:
    return KINDS[one_of(kind, KINDS, "model kind")](description, safetensors.torch.load(content))
