"""Purges a person or a record: `plan` says what would go, and `apply` takes it out for good."""

from canon.store import Canon

PURGED = "what it read and did was purged by `pulse forget`"
"""Among the unknowns of a wake's account."""


def unfinished(canon: Canon) -> list[int] | None:
    """The records that a purge which was cut short has yet to erase. None if there is no such purge."""
    pending = canon.state.get("forget", "unfinished")
    return list(pending["records"]) if pending else None
