"""Turns the bytes of one mail into a Message, for every source that holds mail."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.errors import MessageError

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person, digest
from adapters.sources.mail.addressees import is_owners_address, read_addressees, without_tag
from adapters.sources.mail.alias_banners import without_alias_banners
from adapters.sources.mail.aliases import Forwarding, people, read_forwarding, sender_behind
from adapters.sources.mail.body import read_body
from adapters.sources.mail.bulk import has_bulk_headers, has_unsubscribe_footer, is_automatic
from adapters.sources.mail.headers import Headers
from adapters.sources.mail.invitations import is_notice
from adapters.sources.mail.limits import UnreadableMailError, check_size
from adapters.sources.mail.own_words import own_words

_SUBJECT_TAG = re.compile(r"\[[^\[\]]{0,60}\]|\s")
_GMAIL_SUBMISSION = re.compile(r"by \S+ with HTTP\b|from .{0,300} by (?:smtp\.gmail\.com|gmailapi\.google\.com) ")
_DELIVERY_HEADERS = ("delivered-to", "received-spf", "authentication-results", "arc-authentication-results")
_MOZILLA_EXPUNGED = re.compile(r"[\da-f]{3}[89a-f]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Mail:
    """A Message, with what a source needs to place it."""

    message: Message
    link: str
    """The digest by which replies name this mail. It is the `thread` of those that name it as their root."""
    body_start: int
    labels: tuple[str, ...]
    """The Gmail labels of a Takeout export."""
    deleted: bool
    """A mail program has marked it as deleted, and not yet compacted its mbox."""


def parse_mail(
    raw: bytes, *, owner: Owner, arrived: datetime, sent: bool = False, folder: str = "", with_text: bool = True
) -> Mail:
    """Read one mail, or raise UnreadableMailError with the cause.

    `sent` says that the source vouches for it as the owner's sent mail. Without text, the first HEAD_BYTES of the
    mail are enough, and give the same id, key and thread as the whole.
    """
    check_size(len(raw))
    try:
        headers = Headers(raw)
        forwarding = read_forwarding(headers)
        mail = _from_headers(headers, forwarding, raw, owner, arrived, sent, folder)
        return replace(mail, message=_with_body(mail.message, forwarding, raw)) if with_text else mail
    except (MessageError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        # The standard library's parsers fail in all these ways on malformed mail. Their messages quote it.
        raise UnreadableMailError(f"it is malformed ({type(error).__name__})") from None


def _from_headers(
    headers: Headers,
    forwarding: Forwarding | None,
    raw: bytes,
    owner: Owner,
    arrived: datetime,
    sent: bool,
    folder: str,
) -> Mail:
    written = people(headers, "from", forwarding)
    authors = [sender_behind(author, forwarding) for author in written]
    sender = authors[-1] if authors else Person("")
    labels = tuple(label.strip(' "') for label in headers.text("x-gmail-labels").split(",") if label)
    vouched = sent or _sent_through_gmail(headers, labels)
    bears_owner = any(is_owners_address(owner, author.handle) for author in authors)
    from_owner = vouched or (bears_owner and "received" not in headers and not forwarding)
    origin_is_owner = forwarding is not None and is_owners_address(owner, forwarding.origin)
    addressees = read_addressees(headers, owner, forwarding, from_owner=from_owner)
    date, subject = headers.date(owner.zone), headers.text("subject")
    name = next(iter(headers.message_ids("message-id")), "") or _content_name(headers, raw)
    key = _key(name, written, date, subject, owner, unvouched=not vouched and "received" in headers)
    message = Message(
        id=key,
        key=key,
        thread=digest([*headers.message_ids("references"), *headers.message_ids("in-reply-to"), name][0]),
        at=date or headers.received_at(owner.zone) or arrived,
        medium="mail",
        sender=sender,
        text="",
        subject=subject,
        to=addressees.to,
        cc=addressees.cc,
        from_owner=from_owner,
        claims_owner=(bears_owner or origin_is_owner) and not from_owner,
        from_pulse="x-pulse-key" in headers,
        direct=addressees.direct,
        bulk=is_automatic(headers) if from_owner else has_bulk_headers(headers, sender.handle, forwarding),
        folder=folder,
    )
    deleted = "D" in headers.first("x-status") or bool(_MOZILLA_EXPUNGED.fullmatch(headers.first("x-mozilla-status")))
    return Mail(message, digest(name), headers.body_start, labels, deleted)


def _with_body(message: Message, forwarding: Forwarding | None, raw: bytes) -> Message:
    body = read_body(raw)
    text = without_alias_banners(body.text) if forwarding else body.text
    sender_address = forwarding.origin if forwarding else message.sender.handle
    bulk = (
        message.bulk
        or any(is_notice(part, sender_address) for part in body.calendars)
        or (not message.from_owner and has_unsubscribe_footer(text))
    )
    return replace(message, text=own_words(text), has_attachment=body.has_attachment, bulk=bulk)


def _key(
    name: str, authors: list[Person], date: datetime | None, subject: str, owner: Owner, *, unvouched: bool
) -> str:
    """Keys are stored, so this goes by From as it is written, whatever an alias service says of it.

    Anyone can reuse a Message-ID, and some mailers always do. Nor may a copy that only looks like the owner's stand
    in for the one in Sent. Lists and gateways add [tags] to the subject of what is still one mail.
    """
    addresses = [author.handle for author in authors]
    looks_like_owner = unvouched and not owner.addresses.isdisjoint([*addresses, *map(without_tag, addresses)])
    address = addresses[-1] if addresses else ""
    return digest(name, address, date and date.astimezone(UTC), _SUBJECT_TAG.sub("", subject), looks_like_owner)


def _content_name(headers: Headers, raw: bytes) -> str:
    """Stands in for a Message-ID, from what no store changes: not line ends, flags or the escaping of "From "."""
    opening = b"".join(raw[headers.body_start : headers.body_start + 8192].replace(b">", b"").split())[:4096]
    return digest(*map(headers.first, ("from", "to", "date", "subject")), opening)


def _sent_through_gmail(headers: Headers, labels: tuple[str, ...]) -> bool:
    """A stranger can write the label too, but cannot keep the receiving server from adding its own headers."""
    return (
        "Sent" in labels
        and not any(name in headers for name in _DELIVERY_HEADERS)
        and all(map(_GMAIL_SUBMISSION.match, headers.all("received")))
    )
