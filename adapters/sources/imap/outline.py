"""Downloads a large mail as an outline: its MIME headers, and only the parts with its words or a calendar."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from email.message import Message as MimeHeaders
from email.parser import BytesHeaderParser
from functools import cached_property
from typing import Any

from adapters.sources.imap.glances import Glance
from adapters.sources.imap.session import Reply, Session, section
from adapters.sources.mail.invitations import CALENDAR_BYTES
from adapters.sources.mail.limits import HEAD_BYTES, MAX_MIME_DEPTH, MAX_MIME_PARTS, UnreadableMailError
from adapters.sources.mail.stubs import STUB_BYTES

REFUSED = "the server would not give it"

_OPENING_BYTES = 8192
"""This much of the body goes into the key of a mail that has no Message-ID."""
_TEXT_BYTES = {"text/plain": 256 * 1024, "text/html": 1024 * 1024, "text/calendar": CALENDAR_BYTES}
_ALL_TEXT_BYTES = 2 * 1024 * 1024
_STUB_BYTES = 2 * STUB_BYTES
"""A plain part up to this size may be a stub, so its HTML is needed too. A server counts two bytes for a line end."""
_ITEMS_PER_COMMAND = 100


@dataclass
class _Part:
    number: str
    size: int = 0
    children: list["_Part"] = field(default_factory=list)
    header: bytes = b""
    content: bytes = b""

    @cached_property
    def mime(self) -> MimeHeaders:
        return BytesHeaderParser().parsebytes(self.header)

    def descendants(self) -> Iterator["_Part"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def as_bytes(self) -> bytes:
        if not self.children:
            return self.header + self.content
        line = b"\r\n--" + self.mime.get_boundary("").encode(errors="replace")
        return self.header + b"".join(line + b"\r\n" + child.as_bytes() for child in self.children) + line + b"--\r\n"


def download_outline(session: Session, glance: Glance) -> tuple[bytes, bytes]:
    """The start of the mail, and its outline. Raises FileNotFoundError if it is gone."""
    first = ["BODYSTRUCTURE", f"BODY.PEEK[HEADER]<0.{HEAD_BYTES}>", f"BODY.PEEK[TEXT]<0.{_OPENING_BYTES}>"]
    try:
        reply = _fetch(session, glance, first)
        root = _tree(reply[b"BODYSTRUCTURE"], ())
    except (LookupError, TypeError, ValueError, RecursionError):
        raise UnreadableMailError("the server could not describe its parts") from None
    root.header = section(reply, "HEADER")
    start = root.header + section(reply, "TEXT")
    parts = list(root.descendants())
    if len(parts) > MAX_MIME_PARTS:
        raise UnreadableMailError(f"it has more than {MAX_MIME_PARTS:,} MIME parts")
    reply = _fetch(session, glance, [f"BODY.PEEK[{part.number}.MIME]" for part in parts])
    for part in parts:
        part.header = section(reply, f"{part.number}.MIME]")
    calendars = [part for part in (root, *parts) if part.mime.get_content_type() == "text/calendar"]
    _fill(session, glance, [*_with_words(root), *calendars])
    return start, root.as_bytes()


def _tree(structure: Any, path: tuple[int, ...]) -> _Part:
    if len(path) > MAX_MIME_DEPTH:
        raise UnreadableMailError(f"its MIME parts are nested more than {MAX_MIME_DEPTH} deep")
    number = ".".join(map(str, path)) or "1"
    if not structure.is_multipart:
        return _Part(number, size=int(structure[6]))
    return _Part(number, children=[_tree(child, (*path, n)) for n, child in enumerate(structure[0], 1)])


def _with_words(part: _Part) -> Iterator[_Part]:
    if part.mime.get_content_disposition() == "attachment":
        return
    if (
        not part.children
        and part.mime.get_content_type() in ("text/plain", "text/html")
        and not part.mime.get_filename()
    ):
        yield part
    plain = [one for one in part.children if one.mime.get_content_type() == "text/plain" and one.size > _STUB_BYTES]
    for child in plain[:1] if plain and part.mime.get_content_subtype() == "alternative" else part.children:
        yield from _with_words(child)


def _fill(session: Session, glance: Glance, parts: list[_Part]) -> None:
    left, items = _ALL_TEXT_BYTES, []
    for part in parts:
        if length := min(_TEXT_BYTES[part.mime.get_content_type()], left):
            items.append(f"BODY.PEEK[{part.number}]<0.{length}>")
            left -= min(length, part.size)
    reply = _fetch(session, glance, items)
    for part in parts:
        content = section(reply, f"{part.number}]")
        # Base64 that is cut in mid-line may not decode.
        is_cut = len(content) < part.size and "base64" in str(part.mime["content-transfer-encoding"]).lower()
        part.content = content.rpartition(b"\n")[0] if is_cut else content


def _fetch(session: Session, glance: Glance, items: Sequence[str]) -> Reply:
    whole: Reply = {}
    for start in range(0, len(items), _ITEMS_PER_COMMAND):
        reply = session.fetch(glance.folder, [glance.uid], items[start : start + _ITEMS_PER_COMMAND]).get(glance.uid)
        if reply is None:
            raise FileNotFoundError
        if not reply:
            raise UnreadableMailError(REFUSED)
        whole |= reply
    return whole
