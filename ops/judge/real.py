"""Joins the labels in `mail/` to the mail that they count characters in."""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from ops.judge import enron
from ops.judge.conversations import ROLES, Conversation, Mark, Place, Tag, Turn
from pulse.language.names import same_name
from pulse.language.sentences import Extent

LABELS = Path(__file__).with_name("mail") / "labels.jsonl"
TRAINING_MAILBOX = "delainey-d"

_HELD_OUT = 10
"""One owner in this many."""


def real_conversations(mailboxes: Path) -> Iterator[Conversation]:
    letters = [*enron.inboxes(mailboxes), *enron.mailbox(mailboxes, TRAINING_MAILBOX)]
    wrote_to = {(one.message.sender.handle, person.handle) for one in letters for person in one.message.to[:3]}
    wrote_to |= {
        (one.message.sender.handle, mine) for one in letters if one.message.direct for mine in one.owner.addresses
    }
    wrote_to |= {
        (mine, one.message.sender.handle) for one in letters if _answers_owner(one) for mine in one.owner.addresses
    }
    by_id = {letter.id: letter for letter in letters}
    for row in map(json.loads, LABELS.read_text(encoding="utf-8").splitlines()):
        letter = by_id[row["id"]]
        known = any((mine, letter.message.sender.handle) in wrote_to for mine in letter.owner.addresses)
        is_held_out = letter.mailbox != TRAINING_MAILBOX and zlib.crc32(letter.mailbox.encode()) % _HELD_OUT == 0
        yield Conversation("real", letter.owner, known, _turns(letter, row), is_held_out=is_held_out)


def as_received(message: Message, owner: Owner) -> tuple[Message, Owner]:
    """The owner's mail as its first addressee got it. An ask is an ask from either side."""
    reader, *others = message.to
    sender = Person(owner.name, min(owner.addresses))
    received = replace(message, from_owner=False, direct=True, sender=sender, to=tuple(others))
    return received, replace(owner, name=reader.name, addresses=frozenset([reader.handle]))


def _answers_owner(letter: enron.Letter) -> bool:
    return letter.quoted is not None and same_name(letter.quoted.sender.name, letter.owner.name)


def _turns(letter: enron.Letter, row: dict[str, Any]) -> list[Turn]:
    turns = {"text": Turn(letter.message)}
    if "quoted" in row and letter.quoted:
        turns = {"quoted": Turn(_earlier(letter, letter.quoted, row.get("same_writer", False))), **turns}

    def place(part: str, start: int, end: int) -> Place | None:
        extent = Extent(start, end) if part == "subject" else letter.in_words(Extent(start, end), quoted=part != "text")
        return extent and Place(part == "subject", extent)

    for part, turn in turns.items():
        end = row["read" if part == "text" else "quoted"]
        turn.read = last.extent.end if (last := place(part, end - 1, end)) else 0
    for tagged in row.get("tags", ()):
        if (turn := turns.get(tagged["at"][0].replace("subject", "text"))) and (at := place(*tagged["at"])):
            tag = Tag.parse(tagged["tag"], at)
            turn.tags.append(tag)
            for letter_of_role, role in ROLES.items():
                for span in tagged.get(letter_of_role, ()):
                    if found := place(*span):
                        turns.get(span[0], turn).marks.append(Mark(role, tag.job, found))
    return list(turns.values())


def _earlier(letter: enron.Letter, quoted: Message, same_writer: bool) -> Message:
    """A quotation lacks most headers. Unless the same person wrote it, it is taken to come from the reply's reader."""
    reply = letter.message
    quoted = replace(quoted, key=quoted.id)
    if same_writer:
        return replace(reply, id=quoted.id, key=quoted.id, text=quoted.text)
    if reply.from_owner:
        sender = reply.to[0] if reply.to else quoted.sender
        return replace(quoted, from_owner=False, sender=sender, to=reply.to[1:], cc=reply.cc)
    sender = Person(letter.owner.name)
    return replace(quoted, from_owner=True, sender=sender, to=(reply.sender, *reply.to), cc=reply.cc)
