"""Turns the bytes of one mail into a Message, for every source that holds mail."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.errors import MessageError

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person, digest
from adapters.sources.mail.body import read_body
from adapters.sources.mail.bulk import has_bulk_headers, has_unsubscribe_footer, is_automatic
from adapters.sources.mail.headers import Headers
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
        mail = _from_headers(headers, raw, owner, arrived, sent, folder)
        return replace(mail, message=_with_body(mail.message, raw)) if with_text else mail
    except (MessageError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        # The standard library's parsers fail in all these ways on malformed mail. Their messages quote it.
        raise UnreadableMailError(f"it is malformed ({type(error).__name__})") from None


def _from_headers(headers: Headers, raw: bytes, owner: Owner, arrived: datetime, sent: bool, folder: str) -> Mail:
    authors = headers.people("from")
    sender = authors[-1] if authors else Person("")
    labels = tuple(label.strip(' "') for label in headers.text("x-gmail-labels").split(",") if label)
    bears_owner = any(_has_address(owner, author) for author in authors)
    from_owner = sent or _sent_through_gmail(headers, labels) or (bears_owner and "received" not in headers)
    claims_owner = bears_owner and not from_owner
    addressees = headers.people("to")
    others = tuple(dict.fromkeys(_other_than_owner(_as_delivered(owner, headers), addressees, from_owner)))
    date, subject = headers.date(owner.zone), headers.text("subject")
    name = next(iter(headers.message_ids("message-id")), "") or _content_name(headers, raw)
    # Anyone can reuse a Message-ID, and some mailers always do. Nor may a copy that only claims to be the owner's
    # stand in for the one in Sent. Lists and gateways add [tags] to the subject of what is still one mail.
    key = digest(name, sender.handle, date and date.astimezone(UTC), _SUBJECT_TAG.sub("", subject), claims_owner)
    message = Message(
        id=key,
        key=key,
        thread=digest([*headers.message_ids("references"), *headers.message_ids("in-reply-to"), name][0]),
        at=date or headers.received_at(owner.zone) or arrived,
        medium="mail",
        sender=sender,
        text="",
        subject=subject,
        to=others,
        cc=tuple(dict.fromkeys(person for person in headers.people("cc") if not _has_address(owner, person))),
        from_owner=from_owner,
        claims_owner=claims_owner,
        from_pulse="x-pulse-key" in headers,
        direct=len(others) <= 1 if from_owner else len(others) < len(set(addressees)),
        bulk=is_automatic(headers) if from_owner else has_bulk_headers(headers, sender.handle),
        folder=folder,
    )
    deleted = "D" in headers.first("x-status") or bool(_MOZILLA_EXPUNGED.fullmatch(headers.first("x-mozilla-status")))
    return Mail(message, digest(name), headers.body_start, labels, deleted)


def _with_body(message: Message, raw: bytes) -> Message:
    body = read_body(raw)
    bulk = message.bulk or (not message.from_owner and has_unsubscribe_footer(body.text))
    return replace(message, text=own_words(body.text), has_attachment=body.has_attachment, bulk=bulk)


def _content_name(headers: Headers, raw: bytes) -> str:
    """Stands in for a Message-ID, from what no store changes: not line ends, flags or the escaping of "From "."""
    opening = b"".join(raw[headers.body_start : headers.body_start + 8192].replace(b">", b"").split())[:4096]
    return digest(*map(headers.first, ("from", "to", "date", "subject")), opening)


def _has_address(owner: Owner, person: Person) -> bool:
    local, _, domain = person.handle.rpartition("@")
    return person.handle in owner.addresses or f"{local.partition('+')[0]}@{domain}" in owner.addresses


def _as_delivered(owner: Owner, headers: Headers) -> Owner:
    """The last server names the mailbox that it put the mail in, which may be one that the owner never mentioned."""
    return owner.also_at(headers.first("delivered-to").strip("<>")) if owner.addresses else owner


def _other_than_owner(owner: Owner, addressees: list[Person], from_owner: bool) -> list[Person]:
    if owner.addresses:
        return [person for person in addressees if not _has_address(owner, person)]
    if len(addressees) == 1 and not from_owner:
        return []
    return [person for person in addressees if not person.name or person.name.casefold() != owner.name.casefold()]


def _sent_through_gmail(headers: Headers, labels: tuple[str, ...]) -> bool:
    """A stranger can write the label too, but cannot keep the receiving server from adding its own headers."""
    return (
        "Sent" in labels
        and not any(name in headers for name in _DELIVERY_HEADERS)
        and all(map(_GMAIL_SUBMISSION.match, headers.all("received")))
    )
