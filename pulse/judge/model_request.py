"""What is sent to a model, and which cases go together. Nothing else of a case leaves the machine."""

import json
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any

from adapters.sources.items import Message, Person
from pulse.judge.contract import Case, OpenItem
from pulse.judge.examine import is_genuine
from pulse.judge.subjects import own_subject
from pulse.language.privacy import claim_line, person_name

# Sizes are in bytes of UTF-8, which follow tokens more closely than characters do.
REQUEST_BYTES = 6000
"""Cases share a request up to this size. One case alone may need more, within the bounds below."""
MESSAGE_BYTES = 3500
EARLIER_BYTES = 600
CONTEXT_BYTES = 1500
RULES_BYTES = 1500
MAX_CASES = 8
MAX_EARLIER = 6
MAX_OPEN = 8
MAX_ADDRESSEES = 5
CALENDAR_DAYS = 15

_CUT = "\n[…]\n"
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class Request:
    """Some cases as one prompt, in which messages go by short labels."""

    def __init__(self, cases: Sequence[Case], owner_name: str) -> None:
        self._judged = {message: f"m{n}" for n, message in enumerate(dict.fromkeys(c.message for c in cases), 1)}
        self.labels = [self._judged[case.message] for case in cases]
        """Of each case, in order."""
        self.ids: dict[str, str] = {}
        """The real id behind each label, context included."""
        self.tasks: dict[str, str] = {}
        """The real label behind each short one. A Task's own holds words of its title, unscrubbed."""
        self._context_count = 0
        document = {
            "owner": person_name(owner_name) or "",
            "owner_rules": _rules(cases),
            "calendar": _calendar(case.message.at.date() for case in cases),
            "threads": [self._thread([cases[place] for place in places]) for places in _threads(cases)],
        }
        # As JSON, no text can close its own quotation and pose as another message or as the owner's rules.
        self.prompt = _valid(json.dumps(document, ensure_ascii=False, separators=(",", ":")))

    def _thread(self, cases: Sequence[Case]) -> dict[str, Any]:
        # A source may describe a message a little differently as context, so the judged version comes last and wins.
        shown = {one.id: one for case in cases for one in (*_context(case), case.message)}
        shown |= {case.message.id: case.message for case in cases}
        messages = dict.fromkeys([*shown.values(), *(case.message for case in cases)])
        # What the owner typed for themselves is no part of any conversation, and stays here.
        items = {item.label: item for case in cases for item in case.open[:MAX_OPEN] if item.keys or item.person}
        thread: dict[str, Any] = {"medium": cases[0].message.medium}
        if items:
            thread["open"] = list(map(self._open, items.values()))
        if any(case.earlier is None for case in cases):
            thread["context"] = "unreadable"
        thread["messages"] = [self._entry(message) for message in sorted(messages, key=lambda one: one.at)]
        return thread

    def _open(self, item: OpenItem) -> dict[str, str]:
        label = f"t{len(self.tasks) + 1}"
        self.tasks[label] = item.label
        return {"id": label, "title": claim_line(item.title), "owed_by": "owner" if item.owner_owes else "other"}

    def _entry(self, message: Message) -> dict[str, Any]:
        label = self._judged.get(message)
        limit = MESSAGE_BYTES if label else EARLIER_BYTES
        if not label:
            self._context_count += 1
            label = f"e{self._context_count}"
        self.ids[label] = message.id
        entry = {
            "id": label,
            "sent": f"{_day(message.at.date())} {message.at:%H:%M}",
            "by_owner": message.from_owner,
            "from": "" if message.from_owner else _name(message.sender),
            "to": [name for person in message.to[:MAX_ADDRESSEES] if (name := _name(person))],
            "addressees": len(message.to) + (message.direct and not message.from_owner)
            if message.medium == "mail"
            else "",
            "audience": "direct" if message.direct else "group or copy",
            "subject": claim_line(message.subject),
            "text": _clip(message.text, limit),
        }
        return {field: value for field, value in entry.items() if value not in ("", [])}


def groups(cases: Sequence[Case]) -> list[list[int]]:
    """The indexes of the cases that go into each request. Given one group's cases, it gives that one group."""

    def pack(pieces: Iterable[list[int]]) -> list[list[int]]:
        packed: list[list[int]] = []
        for piece in pieces:
            if packed and _fit([cases[place] for place in packed[-1] + piece]):
                packed[-1] += piece
            else:
                packed.append(piece)
        return packed

    return pack(piece for places in _threads(cases) for piece in pack([place] for place in places))


def _fit(cases: Sequence[Case]) -> bool:
    return (
        len(cases) <= MAX_CASES
        and len({tuple(case.instructions) for case in cases}) == 1
        and _size(Request(cases, "").prompt) <= REQUEST_BYTES
    )


def _threads(cases: Sequence[Case]) -> list[list[int]]:
    threads: dict[str, list[int]] = {}
    for place, case in enumerate(cases):
        threads.setdefault(case.message.thread, []).append(place)
    return list(threads.values())


def _context(case: Case) -> list[Message]:
    """The latest earlier messages that the gate would let a proposal answer."""
    worded = [message for message in case.earlier or () if message.text.strip() or own_subject(message)]
    genuine = [message for message in worded if is_genuine(message)][-MAX_EARLIER:]
    return genuine[_first_fitting([min(_size(one.text), EARLIER_BYTES) for one in genuine], CONTEXT_BYTES) :]


def _rules(cases: Sequence[Case]) -> list[str]:
    """If they do not all fit, the last ones: corrections are appended."""
    rules = [_clip(rule, EARLIER_BYTES) for rule in dict.fromkeys(one for case in cases for one in case.instructions)]
    return rules[_first_fitting([_size(rule) for rule in rules], RULES_BYTES) :]


def _first_fitting(sizes: Sequence[int], room: int) -> int:
    start = len(sizes)
    while start and (room := room - sizes[start - 1]) >= 0:
        start -= 1
    return start


def _calendar(days: Iterable[date]) -> str:
    coming = {day + timedelta(days=ahead) for day in set(days) for ahead in range(CALENDAR_DAYS)}
    return ", ".join(map(_day, sorted(coming)))


def _day(day: date) -> str:
    return f"{_WEEKDAYS[day.weekday()]} {day.isoformat()}"


def _name(person: Person) -> str:
    """Some programs put the address or the account's id where the name belongs."""
    return "" if person.name.casefold() == person.handle.casefold() else person_name(person.name) or ""


def _clip(text: str, limit: int) -> str:
    """The start and the end, which is where people ask for things."""
    raw = text.strip().encode(errors="replace")
    if len(raw) <= limit:
        return raw.decode()
    tail = limit // 3
    return raw[: limit - tail - _size(_CUT)].decode(errors="ignore") + _CUT + raw[-tail:].decode(errors="ignore")


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _valid(text: str) -> str:
    """Without the lone surrogates that broken mail can hold and providers reject."""
    return text.encode(errors="replace").decode()
