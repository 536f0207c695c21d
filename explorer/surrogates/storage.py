"""Models on disk: `models/<study>/<model>/` with `model.json` and `weights.safetensors`."""

import hashlib
import json
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, count
from pathlib import Path

from explorer.errors import ExplorerError, one_of, reading, writing
from explorer.study.files import check_format, write_atomically
from explorer.study.store import Study
from explorer.study.workspace import Workspace
from explorer.surrogates.kinds import DEFAULT_KIND, KINDS
from explorer.surrogates.model import Card, Model
from explorer.surrogates.weights import from_bytes, to_bytes

Stamped = tuple[str, int]  # a model's folder, and when its card was written: 0 if it has none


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
                if entry.is_dir():
                    found[entry.name] = entry.path, _stamp(f"{entry.path}/model.json")
        return found

    @cached_property
    def _cards(self) -> dict[str, Card]:
        found = {name: _read_card(*folder) for name, folder in self._folders.items()}
        cards = ((name, card) for name, card in found.items() if isinstance(card, Card))
        return dict(sorted(cards, key=lambda item: item[1].created, reverse=True))

    def cards(self) -> dict[str, Card]:
        """Each sound model's record by name, newest first. Any other is warned of."""
        for fault in self.faults():
            warnings.warn(fault, stacklevel=1)
        return {name: card for name, card in self._cards.items() if name not in self._faults}

    def faults(self) -> list[str]:
        """A sentence on each model that cannot be loaded."""
        return [f"The model {name} cannot be used. {why}" for name, why in self._faults.items()]

    @cached_property
    def _faults(self) -> dict[str, str]:
        found = {
            name: _fault(folder, stamp, _stamp(f"{folder}/weights.safetensors"))
            for name, (folder, stamp) in self._folders.items()
        }
        return {name: fault for name, fault in found.items() if fault}

    def changes(self, card: Card) -> str:
        """How the training cases have changed since a model saw them; empty if they have not."""
        return self.study.changes(card.digests)

    def up_to_date(self) -> Model | None:
        """The default model, if it is sound and has learnt the study as it is now."""
        with suppress(ExplorerError):
            model = self.own()
            same = model.description.essentials == self.study.description.essentials
            if same and not self.changes(model.card):
                return model
        return None

    def load(self, name: str | None = None) -> Model:
        """A model by name. A kind means its newest model; None, the default kind's.

        The newest sound model of the default kind gives whatever it does not cover.
        """
        model = self.own(name)
        if len(model.outputs) == len(model.description.outputs):
            return model
        rest = self._completion
        if rest.description.essentials != model.description.essentials:
            raise ExplorerError(
                f"{model.name} needs {rest.name} for its other outputs, but the study's "
                "description changed between their trainings. Retrain the older one."
            )
        return replace(model, rest=rest)

    @property
    def _completion(self) -> Model:
        try:
            return self.own()
        except ExplorerError:
            return self.own(
                next((n for n, c in self.cards().items() if c.kind == DEFAULT_KIND), "")
            )

    def own(self, name: str | None = None) -> Model:
        """The same with nothing to complete it."""
        name = name or DEFAULT_KIND
        model = _read_model(*self._folders[name if name in self._folders else self._newest(name)])
        # Labels and notes follow the study, as long as it still means what the model learnt.
        current = self.study.description
        same = current.essentials == model.description.essentials
        return replace(model, description=current) if same else model

    def _newest(self, kind: str) -> str:
        """An older model never answers in the place of one that cannot be read."""
        cards = self._cards
        newest = {card.kind: name for name, card in reversed(cards.items())}
        trained = cards[newest[kind]].created.timestamp() if kind in newest else 0
        for name in self._folders.keys() - cards.keys():
            folder, stamp = self._folders[name]
            if name.startswith(f"{kind}-") and _stamp(folder) / 1e9 > trained:
                raise ExplorerError(
                    f"The model {name} may be the newest {kind}. Choose another model, train a "
                    f"new one, or delete its folder. {_read_card(folder, stamp)}"
                )
        if kind in KINDS and kind not in newest:
            raise ExplorerError(
                f"The study {self.study.name} has no {kind} model yet. Train one on the Train "
                f"page, or with `injector-explorer train {self.study.name} --model {kind}`."
            )
        return newest[one_of(kind, [*newest, *cards], "model")]

    def publish(self, model: Model) -> Model:
        """Store a model under a name that is free. It appears whole, or not at all."""
        own = self.workspace.model_shelves(self.study)[-1]
        names = chain([model.name], (f"{model.name}-{n}" for n in count(2)))
        with self.workspace.draft() as draft:
            write_atomically(draft / "weights.safetensors", to_bytes(model.surrogate))
            write_atomically(draft / "model.json", model.card.model_dump_json(indent=1).encode())
            with writing(own), self.workspace.lock():
                own.mkdir(parents=True, exist_ok=True)
                name = next(name for name in names if not (own / name).exists())
                draft.rename(own / name)
        return replace(model, name=name)


def _stamp(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns  # noqa: PTH116
    except FileNotFoundError:
        return 0


@lru_cache(maxsize=256)
def _read_card(folder: str, stamp: int) -> Card | str:
    """Or why it cannot be read, so that a damaged one is not parsed again for every frame."""
    try:
        with reading(path := Path(folder, "model.json"), TypeError):
            content = json.loads(path.read_bytes())
            check_format(content["format"])
            return Card.model_validate(content)
    except ExplorerError as error:
        return str(error)


def _read_files(folder: str, stamp: int) -> tuple[Card, bytes]:
    if isinstance(card := _read_card(folder, stamp), str):
        raise ExplorerError(card)
    with reading(path := Path(folder, "weights.safetensors")):
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != card.weights_sha256:
            raise ExplorerError("it is damaged: its checksum is not the one in model.json.")
    return card, content


@lru_cache(maxsize=256)
def _fault(folder: str, stamp: int, weights_stamp: int) -> str:
    try:
        _read_files(folder, stamp)
    except ExplorerError as error:
        return str(error)
    return ""


@lru_cache(maxsize=12)
def _read_model(folder: str, stamp: int) -> Model:
    card, content = _read_files(folder, stamp)
    with reading(Path(folder, "weights.safetensors")):
        surrogate = from_bytes(card, content)
    return Model(card.description, surrogate, card.calibration, name=Path(folder).name, card=card)
