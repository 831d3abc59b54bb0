"""Whom a mail went to, and whether the owner is among them."""

from dataclasses import dataclass

from adapters.sources.contract import Owner
from adapters.sources.items import Person
from adapters.sources.mail.aliases import Forwarding, is_reply_address, people
from adapters.sources.mail.headers import Headers


@dataclass(frozen=True, slots=True)
class Addressees:
    """As in a Message."""

    to: tuple[Person, ...]
    cc: tuple[Person, ...]
    direct: bool


def read_addressees(headers: Headers, owner: Owner, forwarding: Forwarding | None, *, from_owner: bool) -> Addressees:
    owner = _as_delivered(owner, headers, forwarding)
    addressees = people(headers, "to", forwarding)
    copied = _others(owner, people(headers, "cc", forwarding))
    others = _others(owner, addressees)
    if from_owner:
        return Addressees(others, copied, direct=len(others) <= 1)
    if not owner.addresses and len(addressees) == 1:
        return Addressees((), copied, direct=True)
    direct = len(others) < len(set(addressees)) and not _alias_was_moved_to_to(headers, owner)
    return Addressees(others, copied, direct)


def is_owners_address(owner: Owner, address: str) -> bool:
    return address in owner.addresses or (without_tag(address) in owner.addresses and not is_reply_address(address))


def without_tag(address: str) -> str:
    name, _, domain = address.rpartition("@")
    return f"{name.partition('+')[0]}@{domain}"


def _as_delivered(owner: Owner, headers: Headers, forwarding: Forwarding | None) -> Owner:
    """The last server names the mailbox, and a service the alias. The owner may never have mentioned either."""
    owner = owner.also_at(forwarding.alias) if forwarding else owner
    return owner.also_at(headers.first("delivered-to").strip("<>")) if owner.addresses else owner


def _others(owner: Owner, found: list[Person]) -> tuple[Person, ...]:
    return tuple(dict.fromkeys(person for person in found if not _is_owner(owner, person)))


def _is_owner(owner: Owner, person: Person) -> bool:
    if owner.addresses:
        return is_owners_address(owner, person.handle)
    return bool(person.name) and person.name.casefold() == owner.name.casefold()


def _alias_was_moved_to_to(headers: Headers, owner: Owner) -> bool:
    """addy.io may put the alias in To though it was on copy, and keeps the sender's To in a header of its own."""
    original = headers.people("x-anonaddy-original-to")
    return bool(original) and not any(_is_owner(owner, person) for person in original)
