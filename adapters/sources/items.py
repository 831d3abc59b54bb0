"""What a source delivers: messages and calendar events."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from urllib.parse import quote, unquote

from adapters.sources.events import Event as Event  # A source in another package imports it from here.

MAX_TEXT_CHARS = 200_000
"""A message's text is cut here, at about a hundred pages."""
_CUT_MARK = "[✂]"

_ADDRESS_OR_PHONE = re.compile(
    r"""@ | \+\d{6} | \d{3}[ .-]\d{3}[ .-]\d{4}
        | (?<!:\d\d) \+\d (?:[ ()./-]{0,2}\d){7} | \(\d{2,4}\)[ .-]?\d{3,4}[ .-]?\d{3,4}
        | (?<![A-Za-z\d:./-]) 0\d{1,4} (?:[ .]\d{2,4}){3,4} (?![A-Za-z\d])""",
    re.VERBOSE,
)
_LONG_NUMBER = re.compile(r"(?<![A-Za-z\d])\d{9,15}(?![A-Za-z\d])")
_DIGITS_OF_A_PHONE = re.compile(r"\d(?:[ ()./-]{0,2}\d){7}")
_TIME_OR_HEX = re.compile(
    r"""[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12} | [\da-f]{16,}
        | (?<!\d) 20\d\d-?[01]\d-?[0-3]\d (?:[T _]\d\d:?\d\d(?::?\d\d(?:\.\d+)?)?(?:[+-]\d\d:?\d\d)?)? (?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_KNOWS_PEOPLE_BY_PHONE = re.compile(r"whatsapp|signal|imessage|[sm]ms|viber|phone")
_COUNTS_ITS_OWN_IDS = re.compile(r"tg$|gh$|telegram|slack|discord|github|gmail|gcal|calendar|linkedin|twitter|hlopya")


def digest(*parts: object) -> str:
    """Return a short name for something that must not be stored in the clear. It is the same on every host."""
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode(errors="backslashreplace")).hexdigest()[:16]


def cut_text(text: str) -> str:
    """Return a text within the limit. One that was cut ends in a mark, so that the owner can be told."""
    return text if len(text) <= MAX_TEXT_CHARS else f"{text[:MAX_TEXT_CHARS]}\n\n{_CUT_MARK}"


def safe_id(native_id: str, service: str = "") -> str:
    """Return an id fit for a source reference: hashed if it could reveal an address or a number."""
    if len(native_id) > 80 or reveals_someone(native_id, service):
        return digest(native_id)
    return quote(native_id, safe=":=+", errors="backslashreplace")


def reveals_someone(native_id: str, service: str = "") -> bool:
    """Whether an id could hold an address or a phone number. Only its service tells what a long number is."""
    if _ADDRESS_OR_PHONE.search(native_id):
        return True
    if _KNOWS_PEOPLE_BY_PHONE.search(service.lower()):
        return bool(_LONG_NUMBER.search(native_id) or _DIGITS_OF_A_PHONE.search(_TIME_OR_HEX.sub("_", native_id)))
    return not _COUNTS_ITS_OWN_IDS.match(service.lower()) and _LONG_NUMBER.search(native_id) is not None


Standing = Literal["proven", "known", "plausible", "doubtful"]
"""How far an address bears out the service that a name gives.

- `proven`: a well-known service at its own domain, which sets Reply-To to the address of its user's account.
- `known`: a well-known service's name under another ending.
- `plausible`: any other service whose name fits its address.
"""


@dataclass(frozen=True, slots=True)
class Relay:
    """A service that sends mail in people's names from an address of its own, as in "Ana Silva via Docusign"."""

    service: str
    origin: str = ""
    """The address that the person is said to have."""
    standing: Standing = "doubtful"


@dataclass(frozen=True, slots=True)
class Person:
    name: str
    """The display name. Empty when the source knows only an address or a number."""
    handle: str = ""
    """The address, number or account id, in one spelling. Only a keyed hash of it is ever stored."""
    relay: Relay | None = None
    """Set if the handle is a service's, which many people share."""
    is_signing_service: bool = False
    """It is a well-known service for signatures that writes in its own name, and the address bears that out."""

    @property
    def known_by(self) -> str:
        """What tells them from everybody else. Behind a service that is never its address alone."""
        if self.relay:
            return f"{self.handle} for {self.relay.origin or self.name}".casefold()
        return (self.handle or self.name).casefold()

    @property
    def relay_names(self) -> tuple[str, ...]:
        """The other things that the owner may call them, if they came through a service."""
        return (self.relay.service, f"{self.name} via {self.relay.service}", self.relay.origin) if self.relay else ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """One mail or chat message. It lives in memory for one wake."""

    id: str
    """Ends the source reference, and finds the message again in `Source.fetch`. See `safe_id`."""
    key: str
    """A `digest` that stays the same under a new row id or file name, and in a second source."""
    thread: str
    """A `digest` shared by the messages of one conversation, in both directions."""
    at: datetime
    """When it was sent, with a zone. An undated message has its arrival time."""
    received: datetime | None = None
    """When a server took delivery of it, if one says so."""
    medium: Literal["mail", "chat"]
    sender: Person
    text: str
    """The sender's own new words: no quote, forward or signature."""
    subject: str = ""
    to: tuple[Person, ...] = ()
    """The addressees (To, not Cc) other than the owner. In a group chat, only those whom it calls."""
    cc: tuple[Person, ...] = ()
    """Those on copy, other than the owner."""
    from_owner: bool = False
    """The source vouches that the owner wrote it."""
    claims_owner: bool = False
    """It bears the owner's address, and the source cannot vouch for that."""
    to_self: bool = False
    """A note to self: the source vouches that the owner wrote it, and it went to the owner and to nobody else."""
    from_pulse: bool = False
    direct: bool = True
    """The owner is in To or is replied to, or the chat is one-to-one. For the owner's own: not to a group."""
    bulk: bool = False
    is_absence_reply: bool = False
    """A program answered for someone who is away. It is bulk too."""
    has_attachment: bool = False
    calendar: str = ""
    """The iCalendar text of a mail that is an invitation, or that changes, cancels or answers one."""
    chat: str = ""
    """The name of the chat or group."""
    folder: str = ""
    uri: str = ""
    """A source reference that it brings along, to be used in place of one made from its id."""

    @property
    def was_cut(self) -> bool:
        return self.text.endswith(_CUT_MARK)

    @property
    def hashed_id(self) -> str:
        """Its id as release 0.1.0 stored it, which took every long number for a phone's."""
        return digest(unquote(self.id)) if _LONG_NUMBER.search(self.id) else self.id

    def has_id(self, message_id: str) -> bool:
        """Whether a stored id, or a reference that it brought along, means this message."""
        return message_id in (self.id, self.hashed_id, self.uri or None)

    def is_stale(self, stale_before: datetime) -> bool:
        """Whether it is backlog. Delivery decides, since mail can be held up and a sender's clock be wrong."""
        return (self.received or self.at) < stale_before


def reference(kind: str, source_name: str, message: Message) -> str:
    """Return the source reference, by which the vault cites a message."""
    return quote(message.uri, safe=":/=+#%?&") if message.uri else f"{kind}://{source_name}/{message.id}"
