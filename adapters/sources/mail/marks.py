"""What is known of the mails in a store without their content: where each lies, which are unread, and their threads.

A *mark* remembers enough of a mail to know it again and to find its thread.
"""

import heapq
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

_LOOKAHEAD = 5000
"""Unread mails are put in order of their dates this many at a time, which bounds the work of one poll.

File times will not do: after a first sync they put the whole inbox before the answers in Sent.
"""


@dataclass(frozen=True, slots=True)
class Slot:
    """Where one mail lies: a whole file, or a stretch of an mbox."""

    key: str
    """The key of its mark, a digest of the place."""
    version: str
    """Changes when the bytes in that place may have."""
    path: str
    folder: str
    start: int = 0


class Mark(NamedTuple):
    """The value of a mark. One that has only a version stands for something skipped or set aside."""

    version: str
    id: str = ""
    link: str = ""
    thread: str = ""
    at: int = 0
    """In seconds since 1970."""
    body_size: int = 0

    def dump(self) -> str:
        return f"{self.version} {self.id} {self.link} {self.thread} {self.at:x} {self.body_size:x}"


MarkedMail = tuple[Slot, Mark]


def load_marks(stored: Mapping[str, str]) -> dict[str, Mark]:
    """Read a checkpoint's marks. One in another format is left out, so that its mail is read again."""
    marks = {}
    for key, value in stored.items():
        with suppress(ValueError):
            version, mail_id, link, thread, at, body_size = value.split(" ")
            marks[key] = Mark(version, mail_id, link, thread, int(at, 16), int(body_size, 16))
    return marks


def mark_of(slot: Slot, known: Mapping[str, Mark]) -> Mark | None:
    """Return the mark of the mail that is in a slot now, if it has one."""
    mark = known.get(slot.key)
    return mark if mark and mark.version == slot.version else None


class Backlog:
    """The unread mails of a window. It lasts from batch to batch, so that a batch costs the same in any store."""

    def __init__(self, known: dict[str, Mark], slots: Iterable[Slot]) -> None:
        self.known = known
        self.ids = {mark.id for mark in known.values()}
        self.thread_of = {mark.link: mark.thread for mark in known.values()}
        self.has_missed = False
        """Whether a mail that was taken has no mark, and is left for a later wake."""
        self._unseen = deque(enumerate(slot for slot in slots if not mark_of(slot, known)))
        self._by_date: list[tuple[int, int, MarkedMail]] = []

    def __len__(self) -> int:
        return len(self._unseen) + len(self._by_date)

    def take(self, count: int, preview: Callable[[Slot], Mark]) -> list[MarkedMail]:
        """Remove the oldest mails, each with the mark that its headers promise."""
        while self._unseen and len(self._by_date) < _LOOKAHEAD:
            position, slot = self._unseen.popleft()
            mark = preview(slot)
            heapq.heappush(self._by_date, (mark.at, position, (slot, mark)))
        return [heapq.heappop(self._by_date)[2] for _ in range(min(count, len(self._by_date)))]

    def add_marks(self, marks: Mapping[str, Mark]) -> None:
        self.known |= marks
        self.ids.update(mark.id for mark in marks.values())


class Conversations:
    """Finds the mails that are connected by an id, link or thread, even if a reply names only its parent."""

    def __init__(self, mails: Iterable[MarkedMail]) -> None:
        self._by_name: dict[str, list[MarkedMail]] = {}
        self._newest_first: dict[str, list[MarkedMail]] = {}
        for mail in mails:
            _, mark = mail
            for name in {mark.id, mark.link, mark.thread} - {""}:
                self._by_name.setdefault(name, []).append(mail)

    def copies(self, mail_id: str) -> list[MarkedMail]:
        return [(slot, mark) for slot, mark in self._by_name.get(mail_id, ()) if mark.id == mail_id]

    def until(self, seconds: int, thread: str, mail_id: str) -> Iterator[MarkedMail]:
        """Yield the mails connected to a thread or a mail, from a time backwards."""
        names = [thread, *(mark.link for _, mark in self.copies(mail_id))]
        distinct = {id(mails): mails for mails in map(self._connected, names)}
        return heapq.merge(*(_from(mails, seconds) for mails in distinct.values()), key=_age)

    def _connected(self, name: str) -> list[MarkedMail]:
        """Return a whole conversation, newest first. It is gathered once, however many of its mails ask."""
        if name not in self._newest_first:
            found: dict[Slot, Mark] = {}
            followed = {name}
            pending = [name]
            while pending:
                for slot, mark in self._by_name.get(pending.pop(), ()):
                    found[slot] = mark
                    new = sorted({mark.link, mark.thread} - followed)
                    followed.update(new)
                    pending += new
            self._newest_first |= dict.fromkeys(followed, sorted(found.items(), key=_age))
        return self._newest_first[name]


def _age(mail: MarkedMail) -> int:
    return -mail[1].at


def _from(newest_first: list[MarkedMail], seconds: int) -> Iterator[MarkedMail]:
    first = bisect_left(newest_first, -seconds, key=_age)
    return (newest_first[index] for index in range(first, len(newest_first)))
