"""Reads what a machine wrote for a deadline: a bill, a failed payment, something that expires or must be approved.

A small head over the encoder says what kind of message it is, and marks the words of its deadline. Code reads the day.
"""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime
from enum import auto
from itertools import islice
from pathlib import Path

import numpy as np

from canon.text import one_line
from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, Passage, open_network, shared_encoder
from pulse.judge.embedded.page import IndexEnum
from pulse.judge.embedded.reader import Language
from pulse.language.sentences import Extent
from pulse.language.stated_days import dates_to_come, stated_day

NOTICE_HEAD = "notices.onnx"
GLANCE_CHARS, OPENING_CHARS = 160, 700
# From which chances it acts. A missed bill costs more than a needless line, and a lost ask more than either.
_WORTH_READING, _NOTICE, _SETTLED, _DEADLINE = 0.02, 0.3, 0.7, 0.15
_SURE, _OFFER = 0.55, 0.5
_BEFORE_DATE, _AFTER_DATE, _LATER_DATES = 60, 60, 3
_SUBJECT_CHARS = 140
_SOURCE_CHARS = 20_000
"""Looked at to find the opening, which can lie behind long tracking links and a preview's invisible padding."""
_NO_WORDS = re.compile(r"(?:https?://|www\.|mailto:)\S*|\[(?:image|cid)[^\]]{0,80}\]|([^\w\s])\1{2,}|_{3,}|[<>]", re.I)
_INVISIBLE = re.compile("[\u00ad\u034f\u200b-\u200f\u2060\ufeff]")
LANGUAGES = [language.name.lower() for language in Language if language is not Language.OTHER]


class NoticeKind(IndexEnum):
    NONE = auto()
    DUE = auto()
    """Something is to be paid, renewed, signed or sent in by a day."""
    DOCUMENT = auto()
    """A document expires, and a new one takes weeks."""
    LATE = auto()
    """A payment failed, or something is overdue."""
    SETTLED = auto()
    OFFER = auto()
    """It sells something."""


OWED = [NoticeKind.DUE, NoticeKind.DOCUMENT, NoticeKind.LATE]


@dataclass(frozen=True, slots=True)
class Notice:
    kind: NoticeKind
    due: date | None = None
    """None only for one that settles."""


@dataclass(frozen=True, slots=True)
class NoticeReading:
    passage: Passage
    kinds: Floats
    languages: Floats
    marks: Floats
    """For each token, the chance that it is part of the deadline."""


class NoticeReader:
    def __init__(self, folder: Path = MODEL_FOLDER) -> None:
        self._encoder = shared_encoder(folder)
        self._network = open_network(folder / NOTICE_HEAD)

    def notice(self, subject: str, text: str, said_at: datetime) -> Notice | None:
        """Return what a message gives notice of. Most are put aside after a glance at their first words."""
        reading = self.read(opening(subject, text, GLANCE_CHARS))
        if reading.kinds[[*OWED, NoticeKind.SETTLED]].sum() < _WORTH_READING:
            return None
        if (whole := opening(subject, text)) != reading.passage.text:
            reading = self.read(whole)
        if reading.kinds[NoticeKind.SETTLED] >= _SETTLED:
            return Notice(NoticeKind.SETTLED)
        notice = _dated(reading, said_at)
        if notice is None and (further := _further(subject, text, _languages(reading)[0], said_at)):
            notice = _dated(self.read(further), said_at)
        return notice or _undated(reading, said_at)

    def is_sure_of_notice(self, subject: str, text: str) -> bool:
        return bool(self.read(opening(subject, text)).kinds[OWED].sum() >= _SURE)

    def is_offer(self, subject: str, text: str) -> bool:
        return bool(self.read(opening(subject, text)).kinds[NoticeKind.OFFER] >= _OFFER)

    def read(self, text: str) -> NoticeReading:
        passage = self._encoder.encode(text)
        return NoticeReading(passage, *self._network.run(None, {"states": passage.states.astype(np.float32)}))


def opening(subject: str, text: str, chars: int = OPENING_CHARS) -> str:
    """Return what the head reads: the subject and the first words, without links, rules and padding."""
    words = _words(text)
    rest_of_number = re.match(r"[\d/.-]{0,9}", words[chars:])  # Or "March 25" could become "March 2".
    end = chars + (rest_of_number.end() if rest_of_number else 0)
    return f"{_words(subject)[:_SUBJECT_CHARS]} | {words[:end]}".strip(" |")


def _words(text: str) -> str:
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text[:_SOURCE_CHARS]))
    words = one_line(_NO_WORDS.sub(" ", visible))
    return re.sub(r"\b[^\W\da-zà-ÿ]{4,}\b", lambda shouted: shouted[0].capitalize(), words)


def _further(subject: str, text: str, language: str, said_at: datetime) -> str:
    """Return the subject and the words around the dates that lie beyond the opening. Empty if there are none."""
    words, start = _words(text), OPENING_CHARS - _AFTER_DATE
    pieces, read_to = [], 0
    for place, _ in islice(dates_to_come(words[start:], language, said_at), _LATER_DATES):
        since, read_to = max(start + place.start - _BEFORE_DATE, read_to), start + place.end + _AFTER_DATE
        pieces.append(words[since:read_to])
    return opening(subject, "".join(pieces)) if pieces else ""


def _owed_kind(reading: NoticeReading) -> NoticeKind | None:
    is_owed = reading.kinds[OWED].sum() >= max(_NOTICE, 2 * reading.kinds[NoticeKind.OFFER])
    return max(OWED, key=reading.kinds.__getitem__) if is_owed else None


def _dated(reading: NoticeReading, said_at: datetime) -> Notice | None:
    kind = _owed_kind(reading)
    due = _deadline(reading, said_at) if kind else None
    return Notice(kind, due) if kind and due else None


def _undated(reading: NoticeReading, said_at: datetime) -> Notice | None:
    """Return a notice in which no marked words name a day. What is late is due at once, the rest on its first date."""
    kind = _owed_kind(reading)
    if kind is NoticeKind.LATE:
        return Notice(kind, said_at.date())
    if kind is None or reading.kinds[OWED].sum() < _SURE:
        return None
    dates = dates_to_come(reading.passage.text, _languages(reading)[0], said_at)
    return next((Notice(kind, day) for _, day in dates), None)


def _languages(reading: NoticeReading) -> list[str]:
    """Return the two likeliest."""
    return [LANGUAGES[index] for index in np.argsort(-reading.languages)[:2]]


def _deadline(reading: NoticeReading, said_at: datetime) -> date | None:
    """Return the day of the most strongly marked words that name one still to come."""
    for marked in _marked_runs(reading):
        days = (stated_day(reading.passage.text, marked, language, said_at) for language in _languages(reading))
        day = next(filter(None, days), None)
        if day and day >= said_at.date():
            return day
    return None


def _marked_runs(reading: NoticeReading) -> list[Extent]:
    """Return the runs of words with a marked token, the most strongly marked first."""
    text, bounds = reading.passage.text, np.array(reading.passage.tokens)
    runs: list[tuple[float, Extent]] = []
    for word in re.finditer(r"\S+", text):
        is_inside = (bounds[:, 0] < word.end()) & (bounds[:, 1] > word.start())
        chance, start = float(reading.marks[is_inside].max(initial=0)), word.start()
        if chance < _DEADLINE:
            continue
        if runs and runs[-1][1].end + 1 == start:
            before, run = runs.pop()
            chance, start = max(chance, before), run.start
        runs.append((chance, Extent(start, word.end())))
    return [run for _, run in sorted(runs, reverse=True)]
