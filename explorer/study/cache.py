"""Expensive results on disk, bounded in size. Keys name content, so nothing goes stale."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_PICKLE

from explorer import __version__

SIZE_LIMIT = 256 * 2**20
_SEAL = hashlib.sha256().digest_size


class _NeverUnpickles(diskcache.Disk):  # type: ignore[misc]
    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        return None if mode == MODE_PICKLE else super().fetch(mode, filename, value, read)


def cached(folder: Path, key: list[Any], compute: Callable[[], bytes]) -> bytes:
    """The stored result for `key` (any JSON), computed unless this release has stored it intact."""
    name = hashlib.sha256(json.dumps([__version__, key]).encode()).hexdigest()

    def sealed(result: bytes) -> bytes:
        return hashlib.sha256(name.encode() + result).digest() + result

    stored = _attempt(folder, lambda cache: cache.get(name))
    if isinstance(stored, bytes) and stored == sealed(result := stored[_SEAL:]):
        return result
    result = compute()
    _attempt(folder, lambda cache: cache.set(name, sealed(result)))
    return result


def _attempt(folder: Path, action: Callable[[diskcache.Cache], object]) -> object:
    """A cache that fails is emptied, which mends it if it is damaged and frees a full disk."""
    try:
        with diskcache.Cache(folder, disk=_NeverUnpickles, size_limit=SIZE_LIMIT) as cache:
            return action(cache)
    except Exception:  # a damaged database can make diskcache raise anything
        shutil.rmtree(folder, ignore_errors=True)
        return None
