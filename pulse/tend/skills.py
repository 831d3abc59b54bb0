"""Suggests a skill for work that the logs and the done Tasks show more than once."""

import calendar
import re
from collections import defaultdict
from collections.abc import Iterator

from canon.text import escape, slug
from pulse.tend.log import others_lines
from pulse.tend.note import plain
from pulse.tend.pages import keep_page
from pulse.tend.steps import StepOutput, TendContext
from pulse.words import plain_words, stem

_SUGGESTED = 20
_OCCASIONS = {name.lower() for name in (*calendar.month_name, *calendar.day_name, "last", "next", "today", "another")}
_PAST = {"sent": "send", "wrote": "write", "paid": "pay", "ran": "run", "made": "make", "built": "build"}


def suggest_skills(tending: TendContext) -> Iterator[StepOutput]:
    # By title and day, so that a Task which a log also names counts once.
    done = tending.canon.db.rows(
        "select title, closed from tasks join records on number = record where status = 'done'"
    )
    work = {(title, (closed or "")[:10]) for title, closed in done}
    for note in tending.library.under(tending.layout.log):
        work |= {(plain(line), note.name) for line in others_lines(note)}
    kinds: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for line, _ in sorted(work, key=lambda pair: pair[::-1]):
        if len(words := _gist(line)) >= 2:
            kinds[stem(words[0]), stem(words[-1])].append(line)
    repeated = sorted((lines for lines in kinds.values() if len(lines) > 1), key=lambda lines: (-len(lines), lines))
    entries = [
        f"- `{_name(lines)}`: done {len(lines)} times, last as “{escape(lines[-1][:120])}”" for lines in repeated
    ]
    yield from keep_page(tending, "Skill suggestions", entries[:_SUGGESTED], empty="Nothing has come up twice.")


def _gist(line: str) -> list[str]:
    """The verb and its object, without the occasion: "Sent Ana the March invoice for Atlas" is "send invoice"."""
    clause = re.split(r" (?:for|to|from|with|into|in|on|about|at|by|and) |[,;(]", re.sub(r"^[\d: -]+", "", line[:300]))[
        0
    ]
    return [
        _PAST.get(word, word) for word in plain_words(clause) if word not in _OCCASIONS and not re.search(r"\d", word)
    ]


def _name(lines: list[str]) -> str:
    shared = set.intersection(*({stem(word) for word in _gist(line)} for line in lines))
    return slug(" ".join(word for word in _gist(lines[-1]) if stem(word) in shared))
