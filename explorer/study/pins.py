"""Designs that a review has set aside, with a name and a note: `pins.json` in the overlay."""

import json
from collections.abc import Iterable

from pydantic import BaseModel

from explorer.errors import ExplorerError, reading
from explorer.study.files import FORMAT, check_format, write_atomically
from explorer.study.geometry import Design
from explorer.study.store import Study

MOST_PINS, LONGEST_NAME, LONGEST_NOTE = 50, 40, 500


class Pin(BaseModel):
    name: str
    design: dict[str, float]
    note: str = ""


class _Stored(BaseModel):
    format: int = FORMAT
    made: int = 0  # so that a link never finds another design under a removed pin's key
    pins: dict[str, Pin] = {}


def _read(study: Study) -> _Stored:
    with reading(path := study.overlay / "pins.json", TypeError):
        if not path.exists():
            return _Stored()
        content = json.loads(path.read_bytes())
        check_format(content["format"])
        return _Stored.model_validate(content)


def pins(study: Study) -> dict[str, Pin]:
    """By key, oldest first."""
    return _read(study).pins


def pin(study: Study, design: Design, name: str = "", note: str = "") -> str:
    """Store a design, and return its key. Pinning it again under its name changes nothing."""
    checked, name, note = study.description.design(design), " ".join(name.split()), note.strip()
    if len(name) > LONGEST_NAME or len(note) > LONGEST_NOTE:
        raise ExplorerError(
            f"A pin's name can have {LONGEST_NAME} characters, and its note {LONGEST_NOTE}."
        )
    with study.lock():
        stored = _read(study)
        stored.made += 1
        new = Pin(name=name or f"Design {stored.made}", design=checked, note=note)
        for key, old in stored.pins.items():
            if (old.name, old.design) == (new.name, new.design) and note in ("", old.note):
                return key
            if old.name == new.name:
                raise ExplorerError(f"Another pin is named {new.name}. Remove it, or rename this.")
        if len(stored.pins) >= MOST_PINS:
            raise ExplorerError(f"A study can have {MOST_PINS} pins. Remove one on Compare.")
        stored.pins[key := str(stored.made)] = new
        _write(study, stored)
    return key


def unpin(study: Study, keys: Iterable[str]) -> None:
    with study.lock():
        stored = _read(study)
        for key in keys:
            stored.pins.pop(key, None)
        _write(study, stored)


def _write(study: Study, stored: _Stored) -> None:
    write_atomically(study.overlay / "pins.json", stored.model_dump_json(indent=1).encode())
