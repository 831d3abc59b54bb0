"""Mail that an alias service passed on: addy.io, SimpleLogin (also behind Proton Pass), Firefox Relay, DuckDuckGo
and iCloud's Hide My Email.

Anyone can write these services' headers. So they may excuse a sign of bulk or name an alias, which gains a stranger
nothing, but a handle is always made from the From address.
"""

import re
from dataclasses import dataclass

from adapters.sources.items import Person
from adapters.sources.mail.headers import Headers, plain_name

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
_UNSUBSCRIBE = frozenset({"list-unsubscribe"})


@dataclass(frozen=True, slots=True)
class Forwarding:
    """What an alias service says of a mail that it passed on."""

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


def read_forwarding(headers: Headers) -> Forwarding | None:
    """None for mail that came through no alias service."""
    if "x-anonaddy-original-sender" in headers:
        return _addy(headers)
    if headers.first("x-simplelogin-type").lower() == "forward":
        return _simplelogin(headers)
    if "resent-from" in headers and _address(headers, "from").endswith(_RELAY_DOMAINS):
        return _relay(headers)
    if "duck-original-from" in headers:
        return _duckduckgo(headers)
    if "x-icloud-hme" in headers:
        return _icloud(headers)
    return None


def is_reply_address(address: str) -> bool:
    """Whether it stands for someone else, though it looks like the owner's alias with a +tag."""
    return bool(_REPLY_ADDRESS.fullmatch(address))


def people(headers: Headers, name: str, forwarding: Forwarding | None) -> list[Person]:
    """Those in a header, without the address that a service adds to each name. The owner's replies repeat it."""
    found = []
    for written, address in headers.mailboxes(name):
        if forwarding or is_reply_address(address) or address.endswith("@simplelogin.co"):
            # Twice, for a sender who had no name: "ana at silva.example 'ana at silva.example'".
            written = _ADDED_TO_NAME.sub("", _ADDED_TO_NAME.sub("", written))
        found.append(Person(plain_name(written), address))
    return found


def sender_behind(author: Person, forwarding: Forwarding | None) -> Person:
    """Gives each sender behind a shared From a handle of their own, under that address."""
    if not forwarding or not forwarding.shared_from:
        return author
    name, _, domain = author.handle.rpartition("@")
    return Person(author.name, f"{name}+{forwarding.origin.replace('@', '=')}@{domain}")


def _addy(headers: Headers) -> Forwarding:
    from_address = _address(headers, "from")
    in_from = _REPLY_ADDRESS.fullmatch(from_address)
    reply = in_from or _REPLY_ADDRESS.fullmatch(_address(headers, "reply-to"))
    # By one setting From is the bare alias. The mailbox behind the alias can only be there by forgery.
    shared_from = bool(reply and not in_from) and from_address != _address(headers, "delivered-to")
    return Forwarding(
        alias=f"{reply[1]}@{reply[4]}" if reply else "",
        origin=_address(headers, "x-anonaddy-original-sender"),
        return_path=headers.first("x-anonaddy-original-envelope-from"),
        own_headers=_UNSUBSCRIBE if _ADDY_UNSUBSCRIBE.search(headers.first("list-unsubscribe")) else frozenset(),
        shared_from=shared_from,
    )


def _simplelogin(headers: Headers) -> Forwarding:
    replaced = headers.first("x-simplelogin-unsub-behaviour") in ("alias-disable", "contact-block")
    is_own = replaced or _SIMPLELOGIN_UNSUBSCRIBE.search(headers.first("list-unsubscribe"))
    # The header that names the sender is optional. By default the display name does.
    spelt = next((found for name, _ in headers.mailboxes("from") if (found := _ADDED_TO_NAME.search(name))), None)
    in_name = f"{spelt[1]}@{spelt[2]}".lower() if spelt and spelt[1] else ""
    return Forwarding(
        alias=_address(headers, "x-simplelogin-envelope-to"),
        origin=_address(headers, "x-simplelogin-original-from") or in_name,
        return_path=headers.first("x-simplelogin-envelope-from"),
        own_headers=_UNSUBSCRIBE if is_own else frozenset(),
    )


def _relay(headers: Headers) -> Forwarding:
    """From is the alias, and To the owner's real address. It sends through Amazon SES, which adds a Feedback-ID."""
    return Forwarding(origin=_address(headers, "resent-from"), own_headers=frozenset({"feedback-id"}), shared_from=True)


def _duckduckgo(headers: Headers) -> Forwarding:
    """From is ana_at_silva.example_alias@duck.com."""
    from_address, origin = _address(headers, "from"), _address(headers, "duck-original-from")
    prefix = f"{origin.replace('@', '_at_')}_"
    return Forwarding(alias=from_address.removeprefix(prefix) if from_address.startswith(prefix) else "", origin=origin)


def _icloud(headers: Headers) -> Forwarding:
    """Its header reads "p=alias; f=mailbox; s=sender". Its Return-Path begins as the sender's did."""
    fields = dict(field.strip().partition("=")[::2] for field in headers.first("x-icloud-hme").lower().split(";"))
    return Forwarding(alias=fields.get("p", ""), origin=fields.get("s", ""), return_path=headers.first("return-path"))


def _address(headers: Headers, name: str) -> str:
    return next((address for _, address in headers.mailboxes(name)), "")
