"""Reads the text of a MIME body. Attachments, and mails attached to it, are noticed and give it no words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.message import Message as MimePart
from html import unescape
from itertools import count
from typing import Any, cast

import webencodings

from adapters.sources.local import UnreadableItemError
from adapters.sources.mail import MAX_MAIL_LINES, check_mime
from adapters.sources.mail.headers import without_preamble

_TEXT_BYTES = 2 * 1024 * 1024
"""Read of all text parts together. It leaves room for HTML with pictures written into it."""
_MIME_HEADER_CHARS = 2000
_REACTION = "text/vnd.google.email-reaction+json"
_SIGNATURES = ("pgp-signature", "pkcs7-signature")

CALENDAR_BYTES = 256 * 1024
"""Read of a calendar part. Outlook writes an event's time after its guests and its description."""

_FROM_ORGANIZER = ("request", "cancel", "add", "declinecounter")
_FROM_ATTENDEE = ("reply", "counter", "refresh")
_FOLD = re.compile(r"\r?\n[ \t]")

STUB_BYTES = 1500
"""A plain part that is longer than this as it was sent is trusted, without a look at the HTML."""

_SHARED_WORDS = 2 / 3
_LINK = re.compile(r"(?:https?://|www\.|mailto:|cid:)[^\s<>]*")
_WORD = re.compile(r"[^\W_]+")
# An unclosed element runs to the end, so that nothing is scanned twice. `unescape` raises on an endless number.
_MARKUP = re.compile(r"<(style|script|title)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>|&#\d{8,}", re.DOTALL)

# The notes that alias services write into a body. `html` drops those that have an element of their own.
ALIAS_BANNER = re.compile(
    # addy.io
    r"<!--banner-info-->[\s\S]{0,3000}?<!--banner-info-->|"
    r"^This email was sent to \S{3,320} .{0,1000}\n\s{0,9}Click here to deactivate this alias|"
    r"^Warning: This email has (?:failed its domain's authentication|a high spam score).{0,200}|"
    # SimpleLogin
    r"^(?:Forwarded by SimpleLogin to .{0,1000} as subject|Email sent to \S{3,320} from an invalid address.{0,40}|"
    r"This email failed anti-phishing checks when it was received by SimpleLogin.{0,200}(?:\nMore info on .{0,200})?)"
    r"(?:\s{1,40}-{3,40}\r?$)?|"
    # Firefox Relay
    r"\A[\s\S]{0,600}?^---Begin Email---|"
    # DuckDuckGo
    r"^DuckDuckGo (?:removed .{0,40}tracker|did not detect any trackers).{0,1000}"
    r"(?:\s{1,40}(?:More|Deactivate|Report Spam|Unable to verify sender identity) ?\r?$){0,4}",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class CalendarPart:
    method: str
    """The iTIP method that its Content-Type names, in lower case."""
    text: str
    is_file: bool
    """It is offered as a file, and not as the mail's content."""

    def is_notice(self, sender_address: str) -> bool:
        """Whether it is an invitation, update, cancellation or answer, and not just an attached .ics file."""
        lines = _FOLD.sub("", self.text).lower().splitlines()
        if not self.is_file:
            return bool(self.method) or any(line.startswith("method:") for line in lines)
        # Some calendars attach their notice. It then speaks for the sender, which a file that is passed on does not.
        if self.method not in _FROM_ORGANIZER + _FROM_ATTENDEE:
            return False
        role = "organizer" if self.method in _FROM_ORGANIZER else "attendee"
        return any(line.startswith(role) and line.rstrip().endswith(f"mailto:{sender_address}") for line in lines)


@dataclass(frozen=True, slots=True)
class Body:
    text: str = ""
    """Plain text, quotes and signature included."""
    has_attachment: bool = False
    calendars: tuple[CalendarPart, ...] = ()


def read_body(raw: bytes) -> Body:
    """Read the body of a whole mail. Raises UnreadableItemError past a limit."""
    if max(raw.count(b"\n"), raw.count(b"\r")) > MAX_MAIL_LINES:
        raise UnreadableItemError(f"it has more than {MAX_MAIL_LINES:,} lines")
    numbers = count()
    root = message_from_bytes(without_preamble(raw), lambda: _BoundedPart(next(numbers)))
    leaves = list(_leaves(root))
    if any(leaf.get_content_type() == _REACTION for leaf in leaves):
        return Body()
    return Body(_TextReader().text(root), any(map(_is_attachment, leaves)), tuple(_calendars(root, is_content=True)))


class _BoundedPart(MimePart):
    """Stops the parser, which has no limits of its own, as soon as it passes one of ours."""

    def __init__(self, number: int) -> None:
        check_mime(parts=number)
        super().__init__()
        self.depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        check_mime(depth=payload.depth)
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if name.lower().startswith("content-"):
            super().set_raw(name, value[:_MIME_HEADER_CHARS])  # Splitting parameters takes quadratic time.


class _TextReader:
    def __init__(self) -> None:
        self._bytes_left = _TEXT_BYTES
        self._sources: dict[MimePart, str] = {}

    def text(self, part: MimePart) -> str:
        children = _children(part)
        if not children:
            return "" if _is_attachment(part) else self._leaf_text(part)
        if part.get_content_subtype() == "alternative":
            return next((text for text in map(self.text, self._best_first(children)) if text.strip()), "")
        return "\n\n".join(filter(None, map(self.text, children)))

    def _best_first(self, alternatives: list[MimePart]) -> list[MimePart]:
        first, *others = sorted(alternatives, key=lambda part: part.get_content_type() != "text/plain")
        if first.get_content_type() == "text/plain" and len(first.get_payload()) <= STUB_BYTES:
            html = " ".join(map(self._source, _html_parts(others)))
            if _is_stub(self._source(first), html):
                return [*others, first]
        return [first, *others]

    def _source(self, part: MimePart) -> str:
        if part not in self._sources:
            payload = _payload(part)[: self._bytes_left]
            self._bytes_left -= len(payload)
            # A browser's reading of charset names: mail that says ISO-8859-1 or GB2312 means their supersets.
            encoding = webencodings.lookup(part.get_content_charset("")) or "utf-8"
            self._sources[part] = webencodings.decode(payload, encoding)[0]
        return self._sources[part]

    def _leaf_text(self, part: MimePart) -> str:
        if part.get_content_type() not in ("text/plain", "text/html"):
            return ""
        text = self._source(part)
        if part.get_content_subtype() == "html":
            from adapters.sources.mail.html import html_text

            return html_text(text)
        if str(part.get_param("format")).lower() == "flowed":
            return _unflowed(text, delete_space=str(part.get_param("delsp")).lower() == "yes")
        return text


def _children(part: MimePart) -> list[MimePart]:
    opens = part.get_content_maintype() == "multipart" and part.get_content_disposition() != "attachment"
    return cast("list[MimePart]", part.get_payload()) if opens and part.is_multipart() else []


def _leaves(part: MimePart) -> Iterator[MimePart]:
    children = _children(part)
    if not children:
        yield part
    for child in children:
        yield from _leaves(child)


def _is_attachment(part: MimePart) -> bool:
    if part.get_content_subtype().endswith(_SIGNATURES):
        return False
    if part.get_content_disposition() == "attachment" or part.get_content_maintype() == "message":
        return True
    is_embedded_picture = part.get_content_maintype() == "image" and "content-id" in part
    return bool(part.get_filename()) and not is_embedded_picture


def _calendars(part: MimePart, *, is_content: bool) -> Iterator[CalendarPart]:
    """Yield the calendar parts. The whole of a mail, or one of its alternatives, is content even under a file name."""
    if part.get_content_type() == "text/calendar":
        text = _payload(part)[:CALENDAR_BYTES].decode(errors="replace")
        yield CalendarPart(str(part.get_param("method", "")).lower(), text, _is_attachment(part) and not is_content)
    for child in _children(part):
        yield from _calendars(child, is_content=part.get_content_subtype() == "alternative")


def _html_parts(parts: list[MimePart]) -> Iterator[MimePart]:
    """Yield the HTML parts, also those wrapped up with their pictures. An alternative further in chooses for itself."""
    for part in parts:
        if part.get_content_type() == "text/html" and not _is_attachment(part):
            yield part
        elif part.get_content_subtype() != "alternative":
            yield from _html_parts(_children(part))


def _payload(part: MimePart) -> bytes:
    return cast("bytes", part.get_payload(decode=True) or b"")


def _unflowed(text: str, *, delete_space: bool) -> str:
    """Join the lines that format=flowed wrapped: those that end in a space. Quotes are dropped later as they are."""
    pieces = []
    lines = text.splitlines()
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        flows = line.endswith(" ") and line != "-- " and not line.startswith(">")
        flows = flows and following not in ("", "-- ") and not following.startswith(">")
        line = line.removeprefix(" ")
        if flows and delete_space:
            line = line[:-1]
        pieces.append(line if flows else f"{line}\n")
    return "".join(pieces)


def _is_stub(plain: str, html: str) -> bool:
    """Whether a plain part only stands in for the HTML beside it, as "Your program cannot show this mail" does.

    A true plain part has the same words as its HTML, in any language. They are compared without laying the HTML out,
    which would cost as much as all the rest of reading a mail.
    """
    shown = _words(unescape(_MARKUP.sub(" ", html.lower())))
    written = _words(plain)
    return bool(shown) and len(shown & written) < _SHARED_WORDS * max(len(shown), len(written))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_LINK.sub(" ", text.lower())))
