"""Decides whether a machine's message tells of a deadline."""

from adapters.sources.items import Message
from canon.loose_ends import LooseEnd


def notice_in(message: Message) -> LooseEnd | None:
    """Return the notice in a fresh message that is bulk, or of which the judge made nothing. Its time is local."""
    return None
