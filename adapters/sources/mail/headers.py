"""Reads a mail's headers leniently, and the people in them, also behind an alias service.

Only the few headers that Pulse needs are decoded. That is many times faster than `email.policy.default`, and a
malformed header that nobody needs cannot cost the mail.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from email.headerregistry import HeaderRegistry
from email.parser import HeaderParser
from email.utils import getaddresses, parsedate_to_datetime
from functools import cached_property

from adapters.sources.contract import Owner
from adapters.sources.items import Person
from adapters.sources.local import UnreadableItemError
from adapters.sources.mail import MAX_HEADER_BYTES
from adapters.sources.people import has_owners_address, is_owner, plain_name
from adapters.sources.relays import behind_relay

_TEXT_CHARS = 1000
_ADDRESS_LIST_CHARS = 50_000
"""About 1,000 people with their names. Of a longer list only the addresses are read."""
_BLANK_LINE = re.compile(rb"\n\r?\n")
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]{0,8}(?:>?From (?! *:)[^\n]{0,1000}\n)?")
_USUAL_HEADERS = {"to", "date", "subject", "message-id", "received"}
_ADDRESS = re.compile(r"(?<![\w.+'=%-])[\w.+'=%-]{1,64}@[\w.-]{1,255}")
_ARCHIVED_ADDRESS = re.compile(r"^([\w.+-]{1,64}) at ([\w-]{1,63}\.[\w.-]{1,200})(?= \(|$)")
_MESSAGE_ID = re.compile(r"<([^<>]{1,500})>")
_REGISTRY = HeaderRegistry()

_REPLY_ADDRESS = re.compile(r"([^+@]+)\+([^@]+)=([\w-]+(?:\.[\w-]+)+)@([^@]+)")
"""addy.io's alias+ana=silva.example@domain, through which the owner reaches Ana."""
_SPELT_ADDRESS = r"([^\s'<>@]{1,64})(?:@| at |\(a\))([\w-]{1,63}\.[\w.-]{1,200})"
_DOMAIN = r"[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){0,4}\.[a-z]{2,24}"
_ADDED_TO_NAME = re.compile(
    rf"(?:^| - | ')(?:{_SPELT_ADDRESS}|{_DOMAIN})'?$|(?:^\S+| <[^<>]{{0,200}}>) \[via Relay\]$|^Hide My Email$"
)
_RELAY_DOMAINS = ("@mozmail.com", ".mozmail.com", "@relay.firefox.com")
_ADDY_UNSUBSCRIBE = re.compile(r"/deactivate/|/(?:deactivate|delete|block-email|block-domain)-one-click/")
# A signed request is base64 of [action, id]. Actions 2 and 3 switch off the alias or the contact; 4 leaves a list.
_SIMPLELOGIN_UNSUBSCRIBE = re.compile(r"/dashboard/(?:unsubscribe|block_contact)/\d|\?subject=(?:un\.Wz[IM]|\d+[=_]?>)")
_FAILED_CHECK = re.compile(r"\b(?:dmarc|compauth)=fail\b", re.IGNORECASE)
_UNSUBSCRIBE = frozenset({"list-unsubscribe"})


@dataclass(frozen=True, slots=True)
class Forwarding:
    """What an alias service says of a mail that it passed on.

    Anyone can write these services' headers. So they may excuse a sign of bulk or name an alias, which gains a stranger
    nothing, but a handle is always made from the From address.
    """

    alias: str = ""
    """The owner's address at the service, where To or Cc would show it."""
    origin: str = ""
    """The address that the mail is said to have come from."""
    return_path: str = ""
    """The one that it had before the service put in its own."""
    own_headers: frozenset[str] = frozenset()
    """The service wrote these itself, so they say nothing of the sender."""
    shared_from: bool = False
    """From is the same address whoever wrote."""

    def sender_behind(self, author: Person) -> Person:
        """Give each sender behind a shared From a handle of their own, under that address."""
        name, _, domain = author.handle.rpartition("@")
        return Person(author.name, f"{name}+{self.origin.replace('@', '=')}@{domain}") if self.shared_from else author


class Headers:
    """A mail's headers, by their names in lower case. Raises UnreadableItemError if it does not start like a mail."""

    def __init__(self, raw: bytes) -> None:
        if not raw or raw.isspace():
            raise UnreadableItemError("it is empty")
        mail = without_preamble(raw)
        blank = _BLANK_LINE.search(mail, 0, MAX_HEADER_BYTES)
        block = mail[: blank.end() if blank else MAX_HEADER_BYTES]
        self.body_start = len(raw) - len(mail) + len(block)
        self._values: dict[str, list[str]] = {}
        for name, value in HeaderParser().parsestr(block.decode(errors="replace")).items():
            self._values.setdefault(name.lower(), []).append(" ".join(value.split()))
        if "from" not in self and len(_USUAL_HEADERS & self._values.keys()) < 2:
            raise UnreadableItemError("it is not a mail: it has no mail headers")
        if not blank and len(mail) > MAX_HEADER_BYTES:
            raise UnreadableItemError(f"its headers are larger than {MAX_HEADER_BYTES // 1024} KB")

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    @cached_property
    def forwarding(self) -> Forwarding | None:
        """What addy.io, SimpleLogin (also behind Proton Pass), Firefox Relay, DuckDuckGo or Hide My Email says."""
        if "x-anonaddy-original-sender" in self:
            return _addy(self)
        if self.first("x-simplelogin-type").lower() == "forward":
            return _simplelogin(self)
        if "resent-from" in self and self.address("from").endswith(_RELAY_DOMAINS):
            return _relay(self)
        if "duck-original-from" in self:
            return _duckduckgo(self)
        if "x-icloud-hme" in self:
            return _icloud(self)
        return None

    def all(self, name: str) -> list[str]:
        return [value[:_TEXT_CHARS] for value in self._values.get(name, [])]

    def first(self, name: str) -> str:
        return next(iter(self.all(name)), "")

    def text(self, name: str) -> str:
        return _decoded(self.first(name))

    def message_ids(self, name: str) -> list[str]:
        value = self.first(name)
        found = [inner.replace(" ", "") for inner in _MESSAGE_ID.findall(value)]
        return found or ([value] if " " not in value and value.strip("<>") else [])

    def date(self, zone: tzinfo) -> datetime | None:
        """Return the Date header, if it makes sense. One that names no zone is taken to be in `zone`."""
        return _moment(self.first("date"), zone)

    def received_at(self, zone: tzinfo) -> datetime | None:
        """Return when the last server took delivery, which outlasts the copying that resets a file's time."""
        return _moment(self.first("received").rpartition(";")[2], zone)

    def address(self, name: str) -> str:
        return next((address for _, address in self.mailboxes(name)), "")

    def people(self, name: str) -> list[Person]:
        """Return those in a header, without the address that an alias service adds to a name and replies repeat."""
        found = []
        for written, address in self.mailboxes(name):
            if self.forwarding or _REPLY_ADDRESS.fullmatch(address) or address.endswith("@simplelogin.co"):
                # Twice, for a sender who had no name: "ana at silva.example 'ana at silva.example'".
                written = _ADDED_TO_NAME.sub("", _ADDED_TO_NAME.sub("", written))
            found.append(Person(plain_name(written), address))
        return found

    def mailboxes(self, name: str) -> list[tuple[str, str]]:
        """Return each display name as it was written, with its address in lower case."""
        value = ", ".join(self._values.get(name, []))
        value = _ARCHIVED_ADDRESS.sub(r"\1@\2", value)
        found = []
        surname = ""
        for display_name, address in _address_list(value):
            if "@" in address:
                # An unquoted "Silva, Ana <ana@...>" comes out as two entries, the first with no address.
                full_name = f"{surname}, {display_name}" if surname and display_name else display_name
                found.append((_decoded(full_name[:_TEXT_CHARS]), address.lower()))
            surname = "" if "@" in address else address
        # Newer Pythons refuse a whole list for one stray comma or bracket in it.
        return found or [("", address.lower()) for address in _ADDRESS.findall(value)]


def without_preamble(raw: bytes) -> bytes:
    """Drop the byte order mark and the mbox "From " line that saved mail may start with."""
    preamble = _PREAMBLE.match(raw)
    return raw[preamble.end() :] if preamble else raw


def read_addressees(
    headers: Headers, owner: Owner, *, from_owner: bool
) -> tuple[tuple[Person, ...], tuple[Person, ...], bool]:
    """Return a Message's `to`, `cc` and `direct`."""
    # The last server names the mailbox, and a service the alias. The owner may never have mentioned either.
    if headers.forwarding:
        owner = owner.also_at(headers.forwarding.alias)
    if owner.addresses:
        owner = owner.also_at(headers.first("delivered-to").strip("<>"))
    addressees = headers.people("to")
    others = tuple(dict.fromkeys(person for person in addressees if not _is_owner(owner, person)))
    copied = tuple(dict.fromkeys(person for person in headers.people("cc") if not _is_owner(owner, person)))
    if from_owner:
        return tuple(behind_relay(person, person.name) for person in others), copied, len(others) <= 1
    if not owner.addresses and len(addressees) == 1:
        return (), copied, True
    return others, copied, len(others) < len(set(addressees)) and not _alias_was_moved_to_to(headers, owner)


def read_sender(headers: Headers, author: Person) -> Person:
    """Return the person behind a From such as "Ana Silva via Docusign". Anyone else stays as they are."""
    if headers.forwarding or not author.name:
        return author
    # A server puts its own results on top, so a sender cannot hide a failure under results of their making.
    is_forged = bool(_FAILED_CHECK.search(headers.first("authentication-results")))
    return behind_relay(author, headers.mailboxes("from")[-1][0], headers.address("reply-to"), is_forged=is_forged)


def is_to_self(headers: Headers, owner: Owner, sender: Person) -> bool:
    """Whether the owner's mail went to their own addresses only. An answer to Pulse's does, and is no note."""
    if "@pulse.invalid>" in headers.first("in-reply-to") + headers.first("references"):
        return False
    owner = owner.also_at(sender.handle)
    everyone = [person for name in ("to", "cc", "bcc", "resent-to") for person in headers.people(name)]
    is_own = (has_owners_address(one, owner) and not _REPLY_ADDRESS.fullmatch(one.handle) for one in everyone)
    return bool(everyone) and all(is_own)


def is_owners_address(owner: Owner, address: str) -> bool:
    """Whether it is one of the owner's, with or without a +tag. A reply address only looks so."""
    if address in owner.addresses:
        return True
    return without_tag(address) in owner.addresses and not _REPLY_ADDRESS.fullmatch(address)


def without_tag(address: str) -> str:
    name, _, domain = address.rpartition("@")
    return f"{name.partition('+')[0]}@{domain}"


def _address_list(value: str) -> list[tuple[str, str]]:
    """Parse a list of addresses in linear time. Empty if it is too long, or its comments nest too deep."""
    if not value or len(value) > _ADDRESS_LIST_CHARS:
        return []
    if len(value) > _TEXT_CHARS:
        # Python takes quadratic time over the members of a group, "Team: a, b;", so they become a plain list.
        value = value.replace(":", ",,")
    try:
        return getaddresses([value])
    except RecursionError:
        return []


def _is_owner(owner: Owner, person: Person) -> bool:
    return is_owners_address(owner, person.handle) if owner.addresses else is_owner(person, owner)


def _alias_was_moved_to_to(headers: Headers, owner: Owner) -> bool:
    """Whether addy.io put the alias in To though it was on copy. It keeps the sender's To in a header of its own."""
    original = [Person(plain_name(name), address) for name, address in headers.mailboxes("x-anonaddy-original-to")]
    return bool(original) and not any(_is_owner(owner, person) for person in original)


def _decoded(value: str) -> str:
    return " ".join(str(_REGISTRY("subject", value)).split()) if "=?" in value else value


def _moment(value: str, zone: tzinfo) -> datetime | None:
    try:
        moment = parsedate_to_datetime(value.replace(" -0000", " +0000"))  # Python reads -0000, which is UTC, as naive.
    except (ValueError, OverflowError, IndexError):
        return None
    if not 1971 <= moment.year < 9999:  # A clock that was never set, or a year that no zone can be applied to.
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _addy(headers: Headers) -> Forwarding:
    from_address = headers.address("from")
    in_from = _REPLY_ADDRESS.fullmatch(from_address)
    reply = in_from or _REPLY_ADDRESS.fullmatch(headers.address("reply-to"))
    # By one setting From is the bare alias. The mailbox behind the alias can only be there by forgery.
    shared_from = bool(reply and not in_from) and from_address != headers.address("delivered-to")
    return Forwarding(
        alias=f"{reply[1]}@{reply[4]}" if reply else "",
        origin=headers.address("x-anonaddy-original-sender"),
        return_path=headers.first("x-anonaddy-original-envelope-from"),
        own_headers=_UNSUBSCRIBE if _ADDY_UNSUBSCRIBE.search(headers.first("list-unsubscribe")) else frozenset(),
        shared_from=shared_from,
    )


def _simplelogin(headers: Headers) -> Forwarding:
    replaced = headers.first("x-simplelogin-unsub-behaviour") in ("alias-disable", "contact-block")
    is_own = replaced or _SIMPLELOGIN_UNSUBSCRIBE.search(headers.first("list-unsubscribe"))
    # The header that names the sender is optional. By default the display name does.
    spelt = next(filter(None, (_ADDED_TO_NAME.search(name) for name, _ in headers.mailboxes("from"))), None)
    in_name = f"{spelt[1]}@{spelt[2]}".lower() if spelt and spelt[1] else ""
    return Forwarding(
        alias=headers.address("x-simplelogin-envelope-to"),
        origin=headers.address("x-simplelogin-original-from") or in_name,
        return_path=headers.first("x-simplelogin-envelope-from"),
        own_headers=_UNSUBSCRIBE if is_own else frozenset(),
    )


def _relay(headers: Headers) -> Forwarding:
    """Read Firefox Relay: From is the alias, and To the real address. Its sender, Amazon SES, adds a Feedback-ID."""
    return Forwarding(origin=headers.address("resent-from"), own_headers=frozenset({"feedback-id"}), shared_from=True)


def _duckduckgo(headers: Headers) -> Forwarding:
    """Read DuckDuckGo, whose From is ana_at_silva.example_alias@duck.com."""
    from_address = headers.address("from")
    origin = headers.address("duck-original-from")
    prefix = f"{origin.replace('@', '_at_')}_"
    return Forwarding(alias=from_address.removeprefix(prefix) if from_address.startswith(prefix) else "", origin=origin)


def _icloud(headers: Headers) -> Forwarding:
    """Read iCloud's header, "p=alias; f=mailbox; s=sender". Its Return-Path begins as the sender's did."""
    fields = dict(field.strip().partition("=")[::2] for field in headers.first("x-icloud-hme").lower().split(";"))
    return Forwarding(alias=fields.get("p", ""), origin=fields.get("s", ""), return_path=headers.first("return-path"))
