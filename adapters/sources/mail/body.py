"""The text of a MIME body. Attachments, and mails attached to it, are noticed and give it no words."""

from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.message import Message as Part
from itertools import count
from typing import Any, cast

import webencodings

from adapters.sources.mail.headers import without_preamble
from adapters.sources.mail.invitations import CALENDAR_BYTES, CalendarPart
from adapters.sources.mail.limits import MAX_MAIL_LINES, MAX_MIME_DEPTH, MAX_MIME_PARTS, UnreadableMailError
from adapters.sources.mail.stubs import STUB_BYTES, is_stub

_TEXT_BYTES = 2 * 1024 * 1024
"""Read of all text parts together. It leaves room for HTML with pictures written into it."""
_MIME_HEADER_CHARS = 2000
_REACTION = "text/vnd.google.email-reaction+json"
_SIGNATURES = ("pgp-signature", "pkcs7-signature")


@dataclass(frozen=True, slots=True)
class Body:
    text: str = ""
    """Plain text, quotes and signature included."""
    has_attachment: bool = False
    calendars: tuple[CalendarPart, ...] = ()


def read_body(raw: bytes) -> Body:
    """The body of a whole mail. Raises UnreadableMailError past a limit."""
    if max(raw.count(b"\n"), raw.count(b"\r")) > MAX_MAIL_LINES:
        raise UnreadableMailError(f"it has more than {MAX_MAIL_LINES:,} lines")
    numbers = count()
    root = message_from_bytes(without_preamble(raw), lambda: _BoundedPart(next(numbers)))
    leaves = list(_leaves(root))
    if any(leaf.get_content_type() == _REACTION for leaf in leaves):
        return Body()
    return Body(_Reader().text(root), any(map(_is_attachment, leaves)), tuple(_calendars(root, is_content=True)))


class _BoundedPart(Part):
    """Stops the parser, which has no limits of its own, as soon as it passes one of ours."""

    def __init__(self, number: int) -> None:
        if number > MAX_MIME_PARTS:
            raise UnreadableMailError(f"it has more than {MAX_MIME_PARTS:,} MIME parts")
        super().__init__()
        self.depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        if payload.depth > MAX_MIME_DEPTH:
            raise UnreadableMailError(f"its MIME parts are nested more than {MAX_MIME_DEPTH} deep")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if name.lower().startswith("content-"):
            super().set_raw(name, value[:_MIME_HEADER_CHARS])  # Splitting parameters takes quadratic time.


def _children(part: Part) -> list[Part]:
    opens = part.get_content_maintype() == "multipart" and part.get_content_disposition() != "attachment"
    return cast("list[Part]", part.get_payload()) if opens and part.is_multipart() else []


def _leaves(part: Part) -> Iterator[Part]:
    children = _children(part)
    if not children:
        yield part
    for child in children:
        yield from _leaves(child)


def _is_attachment(part: Part) -> bool:
    if part.get_content_subtype().endswith(_SIGNATURES):
        return False
    if part.get_content_disposition() == "attachment" or part.get_content_maintype() == "message":
        return True
    is_embedded_picture = part.get_content_maintype() == "image" and "content-id" in part
    return bool(part.get_filename()) and not is_embedded_picture


def _calendars(part: Part, *, is_content: bool) -> Iterator[CalendarPart]:
    """The whole of a mail, or one of its alternatives, is its content even under a file name."""
    if part.get_content_type() == "text/calendar":
        text = _payload(part)[:CALENDAR_BYTES].decode(errors="replace")
        yield CalendarPart(str(part.get_param("method", "")).lower(), text, _is_attachment(part) and not is_content)
    for child in _children(part):
        yield from _calendars(child, is_content=part.get_content_subtype() == "alternative")


def _html_parts(parts: list[Part]) -> Iterator[Part]:
    """Those among the parts or wrapped up with their pictures. An alternative further in makes its own choice."""
    for part in parts:
        if part.get_content_type() == "text/html" and not _is_attachment(part):
            yield part
        elif part.get_content_subtype() != "alternative":
            yield from _html_parts(_children(part))


def _payload(part: Part) -> bytes:
    return cast("bytes", part.get_payload(decode=True) or b"")


class _Reader:
    def __init__(self) -> None:
        self._bytes_left = _TEXT_BYTES
        self._sources: dict[Part, str] = {}

    def text(self, part: Part) -> str:
        children = _children(part)
        if not children:
            return "" if _is_attachment(part) else self._leaf_text(part)
        if part.get_content_subtype() == "alternative":
            return next((text for text in map(self.text, self._best_first(children)) if text.strip()), "")
        return "\n\n".join(filter(None, map(self.text, children)))

    def _best_first(self, alternatives: list[Part]) -> list[Part]:
        first, *others = sorted(alternatives, key=lambda part: part.get_content_type() != "text/plain")
        if first.get_content_type() == "text/plain" and len(first.get_payload()) <= STUB_BYTES:
            html = " ".join(map(self._source, _html_parts(others)))
            if is_stub(self._source(first), html):
                return [*others, first]
        return [first, *others]

    def _source(self, part: Part) -> str:
        if part not in self._sources:
            payload = _payload(part)[: self._bytes_left]
            self._bytes_left -= len(payload)
            # A browser's reading of charset names: mail that says ISO-8859-1 or GB2312 means their supersets.
            encoding = webencodings.lookup(part.get_content_charset("")) or "utf-8"
            self._sources[part] = webencodings.decode(payload, encoding)[0]
        return self._sources[part]

    def _leaf_text(self, part: Part) -> str:
        if part.get_content_type() not in ("text/plain", "text/html"):
            return ""
        text = self._source(part)
        if part.get_content_subtype() == "html":
            from adapters.sources.mail.html import html_text

            return html_text(text)
        if str(part.get_param("format")).lower() == "flowed":
            return _unflowed(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
        return text


def _unflowed(text: str, *, delete_space: bool) -> str:
    """Join the lines that format=flowed wrapped: those that end in a space. Quotes are dropped later as they are."""
    pieces = []
    lines = text.splitlines()
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        flows = line.endswith(" ") and line != "-- " and not line.startswith(">")
        flows = flows and following not in ("", "-- ") and not following.startswith(">")
        line = line.removeprefix(" ")
        pieces.append((line[:-1] if delete_space else line) if flows else f"{line}\n")
    return "".join(pieces)
