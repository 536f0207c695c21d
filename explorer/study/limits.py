"""How large a study may be. Every way of making one is held to these."""

from explorer.errors import ExplorerError

MOST_INPUTS = 20
MOST_SCALARS = 200
MOST_PROFILES = 24
MOST_FIELDS = 24
MOST_CASES = 2000  # of a study, or of a set attached to it
MOST_POINTS = 2_000_000  # nodes of a case's plane


def check_count(count: int, limit: int, what: str, advice: str = "") -> None:
    if count > limit:
        raise ExplorerError(f"{count:,} {what} pass the limit of {limit:,}. {advice}".strip())
