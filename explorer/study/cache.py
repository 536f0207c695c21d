"""Expensive results on disk, bounded in size. Keys name content, so nothing goes stale."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_PICKLE

from explorer import __version__

SIZE_LIMIT = 256 * 2**20


class _NeverUnpickles(diskcache.Disk):  # type: ignore[misc]
    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        return None if mode == MODE_PICKLE else super().fetch(mode, filename, value, read)


def cached(folder: Path, key: list[Any], compute: Callable[[], bytes]) -> bytes:
    """The stored result for `key` (any JSON), computed if this release has not stored it."""
    digest = hashlib.sha256(json.dumps([__version__, key]).encode()).hexdigest()
    with diskcache.Cache(folder, disk=_NeverUnpickles, size_limit=SIZE_LIMIT) as cache:
        result: bytes | None = cache.get(digest)
        if result is None:
            result = cache[digest] = compute()
    return result
