"""Reads the Enron mailboxes as Pulse would, and ties a label's offsets to a mail's words."""

import gzip
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from adapters.sources.mail.body import read_body
from adapters.sources.mail.headers import Headers
from adapters.sources.mail.own_words import own_words
from adapters.sources.mail.parse import parse_mail
from pulse.language.sentences import Extent

ZONE = ZoneInfo("America/Chicago")
_QUOTED_SUBJECT = re.compile(r"(?m)^[ \t>]*Subject:.*\n")
_QUOTED_SENDER = re.compile(r"(?m)^[ \t>]*From:[ \t]*\"?([^\n\[<@/\"]+)")
_ROUTING = re.compile(r"\s*[<@].*|\(E-mail\)")


@dataclass(frozen=True)
class Letter:
    id: str
    mailbox: str
    owner: Owner
    message: Message
    body: str
    """The decoded body, quotations included. Labels count characters in it, so they outlast a change of the parser."""

    @cached_property
    def quoted(self) -> Message | None:
        """The mail that it answers or forwards, as far as its quotation shows."""
        start = max((place + length for _, place, length in _lines(self.message.text, self.body, 0)), default=0)
        header = _QUOTED_SUBJECT.search(self.body, start)
        if not header or not (text := own_words(re.sub(r"(?m)^(?:> ?)", "", self.body[header.end() :]))):
            return None
        named = _QUOTED_SENDER.search(self.body, start, header.start())
        sender = Person(_first_name_first(named[1]) if named else "")
        return replace(self.message, id=f"{self.message.id}q", text=text, sender=sender, to=(), cc=(), direct=True)

    def in_body(self, extent: Extent, *, quoted: bool) -> Extent | None:
        return _moved(extent, self._line_places(quoted))

    def in_words(self, extent: Extent, *, quoted: bool) -> Extent | None:
        return _moved(extent, [(place, start, length) for start, place, length in self._line_places(quoted)])

    def _line_places(self, quoted: bool) -> list[tuple[int, int, int]]:
        own = list(_lines(self.message.text, self.body, 0))
        if not quoted:
            return own
        return list(_lines(self.quoted.text, self.body, sum(own[-1][1:]) if own else 0)) if self.quoted else []


def _lines(text: str, body: str, place: int) -> Iterator[tuple[int, int, int]]:
    """For each line of the text: where it starts there, where it starts in the body, and its length."""
    for line in re.finditer(r"\S(?:.*\S)?", text):
        if (found := body.find(line[0], place)) >= 0:
            yield line.start(), found, len(line[0])
            place = found + len(line[0])


def _moved(extent: Extent, lines: list[tuple[int, int, int]]) -> Extent | None:
    start, end = (
        next((to + at - since for since, to, length in lines if since <= at <= since + length), None) for at in extent
    )
    return None if start is None or end is None else Extent(start, end)


def read_lines(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def mailbox(folder: Path, name: str) -> list[Letter]:
    about = json.loads((folder / "owners.json").read_text(encoding="utf-8"))[name]
    owner = Owner(name=about["name"], addresses=frozenset(about["addresses"]), zone=ZONE)
    return [_letter(row, name, owner, {}) for row in read_lines(folder / f"{name}.jsonl.gz")]


def inboxes(folder: Path) -> list[Letter]:
    """These bear no display names and do not say whose they are, so both are worked out from the headers."""
    rows = read_lines(folder / "inboxes.jsonl.gz")
    names: dict[str, str] = {}
    addressed: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        headers = Headers(row["raw"].encode("latin-1"))
        if (senders := headers.people("from")) and "@" not in (name := _ROUTING.sub("", headers.text("x-from"))):
            names.setdefault(senders[0].handle, _first_name_first(name))
        surname = row["owner"].split("-")[0]
        addressed[row["owner"]].update(one.handle for one in headers.people("to") if surname in one.handle)
    owners = {
        box: Owner(name=_name(counts.most_common(1)[0][0], names), addresses=frozenset(counts), zone=ZONE)
        for box, counts in addressed.items()
        if counts
    }
    return [_letter(row, row["owner"], owners[row["owner"]], names) for row in rows if row["owner"] in owners]


def _letter(row: dict[str, Any], box: str, owner: Owner, names: dict[str, str]) -> Letter:
    def named(person: Person) -> Person:
        return replace(person, name=person.name or _name(person.handle, names))

    raw = row["raw"].encode("latin-1")
    message = parse_mail(
        raw, owner=owner, arrived=datetime(2002, 1, 1, tzinfo=UTC), sent=row.get("sent", False)
    ).message
    people = {"sender": named(message.sender), "to": tuple(map(named, message.to)), "cc": tuple(map(named, message.cc))}
    return Letter(row["id"], box, owner, replace(message, **people), read_body(raw).text)


def _name(address: str, names: dict[str, str]) -> str:
    return names.get(address) or " ".join(re.findall(r"[a-z]{2,}", address.partition("@")[0])).title()


def _first_name_first(name: str) -> str:
    last, _, first = name.strip("\"' \t").partition(",")
    return " ".join(f"{first} {last}".split())
