"""Reads the written conversations in `threads/`. Names and addresses are drawn anew, so that none is learned."""

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from ops.judge.conversations import ROLES, Conversation, Mark, Place, Tag, Turn
from pulse.judge.embedded.reader import Language
from pulse.language.sentences import Extent

THREADS = Path(__file__).with_name("threads")

_START = datetime.fromisoformat("2026-03-02T09:00+01:00")
_HELD_OUT = 20
"""One in this many."""
_MARKUP = re.compile(r"\[(?P<role>[votdxn])(?P<jobs>\d+) |(?P<end>\])| ?\{(?P<tag>[^}]*)\}| ?(?P<gap>[¶↵]) ?| ?📎")
_OWNERS = """Sam Rivera, Sam Rivera, Lotte Verhaegen, Paula Jones, Mehdi Benali, Noor Janssens, Chris Okafor,
    Inés Prado, Jonas Keller, Camille Lambert, Wim Peeters, Alex Chen, Robin Maes, Marta Nowak, Priya Nair"""
_OWNER_NAMES = [name.strip() for name in _OWNERS.split(",")]


def written_conversations(chance: random.Random) -> Iterator[Conversation]:
    for path in sorted(THREADS.glob("*.txt")):
        blocks = filter(str.strip, re.split(r"(?m)^(?===)", path.read_text(encoding="utf-8")))
        for number, block in enumerate(blocks):
            conversation = _conversation(f"{path.stem}/{number}", block, chance)
            conversation.is_held_out = number % _HELD_OUT == _HELD_OUT - 1
            yield conversation


def _conversation(name: str, block: str, chance: random.Random) -> Conversation:
    owner_name = chance.choice([one for one in _OWNER_NAMES if one == "Sam Rivera" or one.split()[0] not in block])
    first, last = owner_name.split()
    for old, new in (("Sam", first), ("sam", first.lower()), ("SAM", first.upper()), ("Rivera", last)):
        block = re.sub(rf"\b{old}\b", new, block)
    header, *lines = filter(str.strip, block.splitlines())
    owner = Owner(name=owner_name, addresses=frozenset(["me@home.example"]), zone=ZoneInfo("Europe/Brussels"))
    language = re.search(r"lang=(\w+)", header)
    writers = [line.partition(":")[0] for line in lines if line[0] not in "#-"]
    others = [one for one in dict.fromkeys(writers) if one not in (first, owner_name)]
    domain = chance.choice(["", "", "else.example", "else.example", "home.example"])
    turns: list[Turn] = []
    subject, thread = "", 0
    for line in lines:
        if line.startswith("--"):
            header, subject, thread = line, "", thread + 1
        elif line.startswith("#"):
            subject = line[1:].strip()
        else:
            writer, _, text = line.partition(": ")
            message = Message(
                **dict.fromkeys(("id", "key"), f"{name}/{len(turns)}"),
                thread=f"{name}-{thread}",
                at=_START + timedelta(minutes=len(turns)),
                medium="mail" if "mail" in header else "chat",
                sender=Person(writer, f"them@{domain}" if domain and "mail" in header else ""),
                text="",
                from_owner=writer not in others,
                has_attachment="📎" in text or "[file" in text,
            )
            turns.append(_turn(_addressed(message, header, others, text, chance), subject, text, bool(language)))
            plain = turns[-1].message.subject
            subject = plain if not plain or plain.lower().startswith("re:") else f"Re: {plain}"
    if not language:
        return Conversation("plain", owner, chance.random() < 0.5, turns)
    known = "known" in block.partition("\n")[0] and chance.random() < 0.8
    return Conversation("written", owner, known, turns, Language[language[1].upper()])


def _addressed(message: Message, header: str, others: list[str], text: str, chance: random.Random) -> Message:
    """A feed or a chat often does not say who else a message went to, so half of them do not here."""
    is_direct = "direct" in header
    counts = {field: int(count) for field, count in re.findall(r"(to|cc)=(\d+)", header)}
    if message.from_owner:
        greeted = re.match(r"(?:\w+ )?([A-Z]\w+)[,:!]", text)
        name = next(iter(others), greeted[1] if greeted else chance.choice(_OWNER_NAMES[2:]))
        return replace(message, direct=is_direct, to=(Person(name),) if is_direct else ())
    if message.medium == "chat" or (counts.get("to", 1) <= 12 and chance.random() < 0.5):
        return replace(message, direct=is_direct)
    names = [name for name in others if name != message.sender.name]
    to = [Person(name) for name in [*names, *[""] * 200][: counts.get("to", 1) - is_direct]]
    return replace(
        message, direct=is_direct, to=tuple(to), cc=(Person(""),) * max(0, counts.get("cc", 0) - (not is_direct))
    )


def _turn(message: Message, subject: str, text: str, has_spans: bool) -> Turn:
    turn = Turn(message)
    plain = {"subject": _unmarked(subject, turn, True, has_spans), "text": _unmarked(text, turn, False, has_spans)}
    turn.message = replace(message, **plain)
    return turn


def _unmarked(marked: str, turn: Turn, in_subject: bool, has_spans: bool) -> str:
    """The text alone. Its tags and spans go to the turn."""
    text, position = "", 0
    opened: list[tuple[re.Match[str], int]] = []
    for found in _MARKUP.finditer(marked):
        text += marked[position : found.start()]
        position = found.end()
        if found["role"]:
            opened.append((found, len(text)))
        elif found["end"] and has_spans and opened:
            opening, start = opened.pop()
            place = Place(in_subject, Extent(start, len(text)))
            turn.marks += [Mark(ROLES[opening["role"]], int(job), place) for job in opening["jobs"]]
        elif found["tag"]:
            end = len(text.rstrip())
            turn.tags.append(Tag.parse(found["tag"], Place(in_subject, Extent(max(0, end - 1), end))))
        else:
            text += {"¶": "\n\n", "↵": "\n"}.get(found["gap"], found["end"] or "")
    return (text + marked[position:]).rstrip()
