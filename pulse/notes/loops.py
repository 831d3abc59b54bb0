"""Reads from a note what is open, and decides when a follow-up that has passed moves on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from canon.dates import DATE, first_day
from canon.kinds import current_values, entity_labels
from canon.markdown.note import Bullet, Note, mirror
from pulse.notes.days import day_meant
from pulse.notes.meetings import planned_meetings
from pulse.notes.payload import Fact, Payload
from pulse.notes.shape import is_news

_OPEN_KEY = re.compile(
    r"(?:^|_)(?:open_(?:loop|question|item|issue|point|ask)s?|(?:a?waiting|pending|unanswered|blocker)s?)(?:_|$)"
    r"|^(?:deal_loop|loop|question)s?$"
)
_LEFT_OPEN = re.compile(r"(?:still )?(?:open(?: loop| question)?: *|(?=waiting (?:for|on)\b|awaiting\b))", re.I)
_SETTLED = re.compile(r"[\W_]*+(?:$|(?:none|n/a|no)\W*$|(?:resolved|answered|closed|done|received|cancell?ed)\b)", re.I)
_CLOSED_STAGE = re.compile(r"(?<![a-z])(?:won|lost|closed|dead|churned|archived|dropped|cancell?ed)(?![a-z])", re.I)
_ACTIVE_DAYS = 7
_LATE_STAGE = 5


@dataclass(frozen=True, slots=True)
class OpenLoop:
    """Something that is still open."""

    text: str
    sources: tuple[str, ...]
    day: date | None


@dataclass(frozen=True, slots=True)
class FollowUpMove:
    value: str
    """The follow-up's words, with the new date in them."""
    summary: str

    def payload(self, today: date) -> Payload:
        fact = Fact(key="follow_up", value=self.value, score=6, route="state_log")
        return Payload(date=today, title="Follow-up rolled", src=own_source(today), summary=self.summary, facts=(fact,))


def own_source(today: date) -> str:
    """Return the source that Pulse cites for a repair of its own."""
    return f"executor://{today}"


def has_passed(bullet: Bullet, today: date) -> bool:
    return (day_meant(bullet.value, bullet.day) or today) < today


def is_closed(stage: str) -> bool:
    return _CLOSED_STAGE.search(stage) is not None


def is_deal(labels: list[str]) -> bool:
    return any(label == "deal" or label.endswith("-deal") for label in labels)


def open_loops(note: Note) -> list[OpenLoop]:
    """Return what is open in State and in the newest Log entry. An older entry's may have been settled since."""
    loops = [OpenLoop(fact.value, fact.sources, fact.day) for key, fact in note.state.items() if _OPEN_KEY.search(key)]
    if entry := next(filter(is_news, note.entries), None):
        texts = [item.text for key, item in entry.items.items() if _OPEN_KEY.search(key)]
        for sentence in re.split(r"(?<=[.;?!]) ", entry.summary):
            if opener := _LEFT_OPEN.match(sentence):
                texts.append(sentence[opener.end() :])
        loops += [OpenLoop(text.rstrip(".;"), entry.sources, entry.day) for text in texts]
    return [loop for loop in loops if not _SETTLED.match(loop.text)]


def roll_follow_up(note: Note, today: date) -> FollowUpMove | None:
    """Decide whether a follow-up that is due moves on. Write any contact into the note first."""
    written = current_values(note)
    values = {key: mirror(value) for key, value in written.items()}
    due = first_day(values.get("follow_up", ""))
    if due is None or due > today or is_closed(values.get("stage", "")):
        return None
    moves = [(day, reason) for day, reason in _possible_moves(note, values, due, today) if day > due]
    if not moves:
        return None
    day, reason = next((move for move in moves if move[0] >= today), moves[-1])
    value = re.sub(DATE, day.isoformat(), written["follow_up"], count=1)
    return FollowUpMove(value, f"Moved follow_up from {due} to {day}: {reason}.")


def _possible_moves(note: Note, values: dict[str, str], due: date, today: date) -> Iterator[tuple[date, str]]:
    """Yield the days to which a follow-up could move, and why. The more particular reason comes first."""
    days_late = (today - due).days
    soon = today + timedelta(2)
    if days_late:
        for day in sorted(day for day, _ in planned_meetings(note) if day):
            yield day + timedelta(1), f"the meeting of {day} awaits its debrief"
        if open_loops(note):
            yield soon, "a question or loop is open"
    stage = re.search(r"\d{1,3}", values.get("stage", ""))
    if stage and int(stage[0]) >= _LATE_STAGE and is_deal(entity_labels(note.document.fields)):
        if days_late > 2:
            yield soon, f"the deal is at a late stage and {days_late} days overdue"
        if not days_late and any(has_passed(bullet, today) for key, bullet in note.state.items() if _is_deadline(key)):
            yield soon, "the deal is at a late stage and its deadline has gone"
    contact = first_day(values.get("last_contact", ""))
    if days_late and contact and (today - contact).days <= _ACTIVE_DAYS:
        yield today + timedelta(_ACTIVE_DAYS), f"the last contact was on {contact}"


def _is_deadline(key: str) -> bool:
    return key == "next_action" or not {"deadline", "due"}.isdisjoint(key.split("_"))
