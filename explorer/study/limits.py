"""How large a study and its files may be. docs/import.md states the same figures."""

from explorer.errors import ExplorerError

MB, GB = 2**20, 2**30

MOST_INPUTS = 20
MOST_SCALARS = 200
MOST_PROFILES = 24
MOST_FIELDS = 24
MOST_CASES = 2000  # of a study, or of a set attached to it
MOST_POINTS = 2_000_000  # nodes of a case's plane

MOST_TABLE_BYTES = 200 * MB
MOST_COLUMNS = 2000
MOST_SHEET_CELLS = 25_000_000  # from A1 to the farthest, with the empty ones

MOST_FILE_BYTES = 16 * GB
MOST_TEXT_BYTES = 1 * GB
MOST_FILE_POINTS = 50_000_000  # before a plane is taken
MOST_SECONDS = 1200  # for reading one file

MOST_UPLOAD_BYTES = 16 * GB
MOST_MEMBERS = 50_000  # of a zip
MOST_UNPACKED_BYTES = 32 * GB
MOST_INFLATION = 200  # times, of a zip that unpacks to more than HARMLESS_BYTES
HARMLESS_BYTES = 256 * MB

MOST_PARAMETERS = 300_000_000  # about the hydrogen paper's FC4; training takes 16 bytes for each


def check_count(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise ExplorerError(f"{count:,} {what} pass the limit of {limit:,}. {advice}".strip())


def check_bytes(size: int, limit: int, what: str = "it", advice: str = "") -> None:
    if size > limit:
        stated = f"{limit // GB} GB" if limit >= GB else f"{limit // MB} MB"
        raise ExplorerError(f"{what} is larger than the limit of {stated}. {advice}".strip())
