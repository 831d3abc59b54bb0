"""Reads what a machine wrote for a deadline: a bill, a failed payment, something that expires or must be approved.

A small head over the encoder says what kind of message it is, and marks the words of its deadline. Code reads the day.
"""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime
from enum import auto
from pathlib import Path

import numpy as np

from canon.text import one_line
from pulse.judge.embedded.encoder import MODEL_FOLDER, Floats, Passage, open_network, shared_encoder
from pulse.judge.embedded.page import IndexEnum
from pulse.judge.embedded.reader import Language
from pulse.language.sentences import Extent
from pulse.language.stated_days import stated_day

NOTICE_HEAD = "notices.onnx"
GLANCE_CHARS, OPENING_CHARS = 160, 700
# From which chances it acts. They are set on patterns and real mail that a trial run held out.
_WORTH_READING, _NOTICE, _SETTLED, _DEADLINE = 0.05, 0.55, 0.7, 0.15
_SUBJECT_CHARS = 140
_SOURCE_CHARS = 12_000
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


_OWED = [NoticeKind.DUE, NoticeKind.DOCUMENT, NoticeKind.LATE]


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
        if 1 - reading.kinds[NoticeKind.NONE] < _WORTH_READING:
            return None
        if (whole := opening(subject, text)) != reading.passage.text:
            reading = self.read(whole)
        if reading.kinds[NoticeKind.SETTLED] >= _SETTLED:
            return Notice(NoticeKind.SETTLED)
        if reading.kinds[_OWED].sum() < _NOTICE:
            return None
        kind = max(_OWED, key=reading.kinds.__getitem__)
        due = _deadline(reading, said_at)
        if due is None and kind is NoticeKind.LATE:
            due = said_at.date()
        return Notice(kind, due) if due else None

    def read(self, text: str) -> NoticeReading:
        passage = self._encoder.encode(text)
        return NoticeReading(passage, *self._network.run(None, {"states": passage.states.astype(np.float32)}))


def opening(subject: str, text: str, chars: int = OPENING_CHARS) -> str:
    """Return what the head reads: the subject and the first words, without links, rules and padding."""
    return f"{_words(subject)[:_SUBJECT_CHARS]} | {_words(text)[:chars]}".strip(" |")


def _words(text: str) -> str:
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text[:_SOURCE_CHARS]))
    words = one_line(_NO_WORDS.sub(" ", visible))
    return re.sub(r"\b[^\W\da-zà-ÿ]{4,}\b", lambda shouted: shouted[0].capitalize(), words)


def _deadline(reading: NoticeReading, said_at: datetime) -> date | None:
    """Return the day of the most strongly marked words that name one still to come."""
    languages = [LANGUAGES[index] for index in np.argsort(-reading.languages)[:2]]
    for marked in _marked_runs(reading):
        days = (stated_day(reading.passage.text, marked, language, said_at) for language in languages)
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
