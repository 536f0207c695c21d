"""Models on disk: `models/<study>/<model>/` with `model.json` and `weights.safetensors`."""

import hashlib
import json
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import count
from pathlib import Path

from explorer.errors import ExplorerError, one_of, reading
from explorer.study.files import check_format, write_atomically
from explorer.study.store import Study
from explorer.study.workspace import Workspace
from explorer.surrogates.kinds import DEFAULT_KIND, KINDS
from explorer.surrogates.model import Card, Model
from explorer.surrogates.weights import from_bytes, to_bytes

Stamped = tuple[str, int]  # a model's folder, and when its card was written


@dataclass(frozen=True)
class Shelf:
    """The models of one study, shipped and the user's own, as they were when first listed."""

    workspace: Workspace
    study: Study

    @cached_property
    def _folders(self) -> dict[str, Stamped]:
        """Listed for every frame of a drag, so with one system call a model, and no `Path`."""
        found = {}
        for parent in self.workspace.model_shelves(self.study):
            for entry in os.scandir(parent) if parent.is_dir() else ():
                with suppress(FileNotFoundError, NotADirectoryError):
                    stamp = os.stat(f"{entry.path}/model.json").st_mtime_ns  # noqa: PTH116
                    found[entry.name] = entry.path, stamp
        return found

    def cards(self) -> dict[str, Card]:
        """Each model's record by name, newest first. One that cannot be read is reported."""
        found = {}
        for name, folder in self._folders.items():
            try:
                found[name] = _read_card(*folder)
            except ExplorerError as error:
                warnings.warn(str(error), stacklevel=1)
        return dict(sorted(found.items(), key=lambda item: item[1].created, reverse=True))

    def load(self, name: str | None = None) -> Model:
        """A model by name. A kind means its newest model; None, the default kind's.

        The newest model of the default kind gives whatever it does not cover.
        """
        model = self.own(name)
        if len(model.outputs) == len(model.description.outputs):
            return model
        rest = self.own()
        if rest.description.essentials != model.description.essentials:
            raise ExplorerError(
                f"{model.name} needs {rest.name} for its other outputs, but the study's "
                "description changed between their trainings. Retrain the older one."
            )
        return replace(model, rest=rest)

    def own(self, name: str | None = None) -> Model:
        """The same with nothing to complete it."""
        folders, name = self._folders, name or DEFAULT_KIND
        if name not in folders:
            newest = {card.kind: model for model, card in reversed(self.cards().items())}
            if name in KINDS and name not in newest:
                raise ExplorerError(
                    f"The study {self.study.name} has no {name} model yet. Train one on the Train "
                    f"page, or with `injector-explorer train {self.study.name} --model {name}`."
                )
            name = newest[one_of(name, [*newest, *folders], "model")]
        model = _read_model(*folders[name])
        # Labels and notes follow the study, as long as it still means what the model learnt.
        current = self.study.description
        same = current.essentials == model.description.essentials
        return replace(model, description=current) if same else model

    def publish(self, model: Model) -> Model:
        """Store a model under a name that is free. It appears whole, or not at all."""
        own = self.workspace.model_shelves(self.study)[-1]
        for attempt in count(1):
            folder = own / (model.name if attempt == 1 else f"{model.name}-{attempt}")
            try:
                folder.mkdir(parents=True)
                break
            except FileExistsError:
                continue
        write_atomically(folder / "weights.safetensors", to_bytes(model.surrogate))
        # The card is written last: a folder without one is not a model.
        card = model.card.model_dump_json(indent=1)
        write_atomically(folder / "model.json", card.encode())
        return replace(model, name=folder.name)


@lru_cache(maxsize=256)
def _read_card(folder: str, stamp: int) -> Card:
    path = Path(folder, "model.json")
    with reading(path):
        content = json.loads(path.read_bytes())
        check_format(content["format"])
        return Card.model_validate(content)


@lru_cache(maxsize=12)
def _read_model(folder: str, stamp: int) -> Model:
    card, path = _read_card(folder, stamp), Path(folder, "weights.safetensors")
    with reading(path):
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != card.weights_sha256:
            raise ExplorerError("it is damaged: its checksum is not the one in model.json.")
        surrogate = from_bytes(card, content)
    return Model(card.description, surrogate, card.calibration, name=path.parent.name, card=card)
