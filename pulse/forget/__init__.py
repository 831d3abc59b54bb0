"""Purges a person or a record: `make_plan` says what would go, and `apply` takes it out for good."""

from canon.state import Frozen, Space
from canon.store import Canon

PURGED = "what it read and did was purged by `pulse forget`"
"""Stands among the unknowns in the report of a wake whose recording was purged."""


class Progress(Frozen):
    records: list[int]
    """Those that are still to be erased."""


PROGRESS = Space("forget", Progress)


def unfinished(canon: Canon) -> list[int] | None:
    """Return the records that a purge which was cut short has yet to erase. None if there is no such purge."""
    progress = canon.state.get(PROGRESS, "unfinished")
    return progress.records if progress else None
