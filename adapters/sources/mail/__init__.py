"""What every mail source shares. This file imports no parser, since an idle poll loads it.

Each bound on one mail lies far above real mail, and keeps a hostile one from using up the wake.
"""

from adapters.sources.local import UnreadableItemError

MAX_MAIL_BYTES = 100 * 1024 * 1024
MAX_MAIL_LINES = 2_000_000
MAX_HEADER_BYTES = 256 * 1024
_MAX_MIME_DEPTH = 30
_MAX_MIME_PARTS = 1000

HEAD_BYTES = MAX_HEADER_BYTES + 16 * 1024
"""This much of a mail's start gives everything but its text."""


def check_size(size: int) -> None:
    if size > MAX_MAIL_BYTES:
        raise UnreadableItemError(f"it is larger than {MAX_MAIL_BYTES // 1024**2} MB")


def check_mime(*, parts: int = 0, depth: int = 0) -> None:
    if parts > _MAX_MIME_PARTS:
        raise UnreadableItemError(f"it has more than {_MAX_MIME_PARTS:,} MIME parts")
    if depth > _MAX_MIME_DEPTH:
        raise UnreadableItemError(f"its MIME parts are nested more than {_MAX_MIME_DEPTH} deep")
