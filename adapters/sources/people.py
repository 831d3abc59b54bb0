"""Tells names from addresses and numbers, and whether a name is someone's. Names are stored, and handles never are."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from adapters.sources.contract import Owner
from adapters.sources.items import Person

_MAX_CHARS = 320
_ADDRESS = re.compile(r"[^\s<>()\[\]\",;:@]+(?::\d+)?@[^\s<>()\[\]\",;]+")
_NUMBER = re.compile(r"(?<!\w)(?!\d{4}-\d\d-\d\d\b|20\d\d ?- ?20\d\d\b)\+?\(?\d(?:[\s().-]{0,2}\d){6,}")
_BRACKETED = re.compile(r"<([^<>]*)>")
_SAME_DOMAINS = {"googlemail.com": "gmail.com", "me.com": "icloud.com", "mac.com": "icloud.com"}
_SUFFIXES = {"jr", "sr", "ii", "iii", "iv", "md", "phd", "esq", "cpa", "mba", "inc", "ltd", "llc", "llp", "gmbh"}


@lru_cache(maxsize=1024)  # A few people write most lines of a file.
def read_person(written: str, handle: str = "") -> Person:
    """Read "Ana Silva", "Ana <ana@silva.example>", or a bare address or number. A given handle wins."""
    written = written[:_MAX_CHARS].strip()
    name = display_name(written)
    if bracketed := _BRACKETED.search(written):
        found = bracketed[1]
    elif inside := _ADDRESS.search(written) or _NUMBER.search(written):
        found = inside[0]
    else:
        found = "" if name else written
    return Person(name, _one_spelling(handle or found))


def display_name(written: str) -> str:
    """Return what is left of a name without any address or number."""
    name = written[:_MAX_CHARS]
    for handle in (_BRACKETED, _ADDRESS, _NUMBER):
        name = handle.sub("", name)
    name = " ".join(re.sub(r"\(\s*\)|\[\s*\]|(?i:mailto:|tel:)|[\u202a-\u202e]", "", name).split()).strip("\"' ,-~")
    is_number = any(map(str.isdigit, name)) and not any(map(str.isalpha, name))
    return "" if is_number else name


def plain_name(written: str) -> str:
    """Return a mail's display name with the first name first, or nothing if it holds an address."""
    name = written.strip("'\" ")
    if "@" in name:
        return ""
    last, _, first = (part.strip() for part in name.partition(","))
    first, bracket, remark = first.partition(" (")
    if not first or "," in first or len(first.split()) > 2 or first.replace(".", "").casefold() in _SUFFIXES:
        return name
    # "Ana Silva, Acme" is a name and a firm, where "van der Berg, Ana" is one name.
    if sum(word[0].isupper() for word in last.split()) > 1:
        return name
    return f"{first} {last}{bracket}{remark}"


def without_handles(text: str) -> str:
    """Hide the addresses and numbers in a text, such as the name of a file."""
    return _NUMBER.sub("…", _ADDRESS.sub("…", text))


def is_named(written: str, names: Iterable[str]) -> bool:
    """Whether it is one of these names, numbers or ids, however it is spaced or capitalized."""
    return bool(written.strip()) and _comparable(written) in map(_comparable, names)


def is_owner(person: Person, owner: Owner) -> bool:
    """Whether someone bears the owner's address or full name. That alone proves nothing."""
    named = bool(person.name) and person.name.casefold() == " ".join(owner.name.casefold().split())
    return named or (bool(person.handle) and person.handle in map(_one_spelling, owner.addresses))


def has_owners_address(person: Person, owner: Owner) -> bool:
    """Whether someone's address reaches the owner, however it is spelt. Two tags on one mailbox may be two people."""
    mailbox, tag = _mailbox_and_tag(person.handle)
    known = map(_mailbox_and_tag, owner.addresses)
    return any(mailbox == own and (tag == own_tag or not tag or not own_tag) for own, own_tag in known)


def fits_title(sender: str, title: str) -> bool:
    """Whether a chat is named after this sender. A file's name loses punctuation and emoji, and people shorten it."""
    name, short = (re.findall(r"[^\W_]+", text.casefold()) for text in (sender, title))
    return name[: len(short)] == short or "".join(name) == "".join(short)


def _mailbox_and_tag(address: str) -> tuple[str, str]:
    local, _, domain = _one_spelling(address).strip("<> ").rpartition("@")
    name, _, tag = local.partition("+")
    domain = _SAME_DOMAINS.get(domain, domain)
    if domain == "gmail.com":
        name = name.replace(".", "")
    return f"{name}@{domain}", tag


def _comparable(written: str) -> str:
    return _one_spelling(" ".join(unicodedata.normalize("NFKC", written).casefold().split())).lstrip("+")


def _one_spelling(handle: str) -> str:
    handle = handle.strip().lower().removeprefix("mailto:").removeprefix("tel:")
    return re.sub(r"[^\d+]", "", handle) if _NUMBER.fullmatch(handle) else handle
