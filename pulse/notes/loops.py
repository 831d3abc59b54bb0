"""Reads from a note what is planned, open or over, and decides when a follow-up that has passed moves on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from canon.dates import DATE, MONTH_AND_DAY, day_of, first_day
from canon.kinds import current_values, entity_labels
from canon.markdown.note import Bullet, LogEntry, Note, without_sources
from pulse.language.tokens import stems
from pulse.notes.payload import Fact, Payload, medium

_OPEN_KEY = re.compile(
    r"(?:^|_)(?:open_(?:loop|question|item|issue|point|ask)s?|(?:a?waiting|pending|unanswered|blocker)s?)(?:_|$)"
    r"|^(?:deal_loop|loop|question)s?$"
)
_LEFT_OPEN = re.compile(r"(?:still )?(?:open(?: loop| question)?: *|(?=waiting (?:for|on)\b|awaiting\b))", re.I)
_SETTLED = re.compile(r"[\W_]*+(?:$|(?:none|n/a|no)\W*$|(?:resolved|answered|closed|done|received|cancell?ed)\b)", re.I)
_MEETING_KEY = re.compile(r"(?:^|_)(?:meeting|call|slot|demo|interview|visit|lunch|dinner|scheduled|debrief)(?:_|$)")
_SCHEDULED = re.compile(r"[^\W_]+_scheduled\b", re.IGNORECASE)
_OVER = re.compile(r"(?<![a-z])(?:completed|conducted|held|done|debriefed|cancell?ed|last)(?![a-z])", re.IGNORECASE)
_CLOSED_STAGE = re.compile(r"(?<![a-z])(?:won|lost|closed|dead|churned|archived|dropped|cancell?ed)(?![a-z])", re.I)
_HELD = re.compile(
    r"\b(?:held|happened|took place|met|had|completed|conducted|done|went|debrief\w*|attended|spoke|talked|discussed"
    r"|recap|finished|gave|showed|ran|recorded)\b",
    re.IGNORECASE,
)
_NOT_YET = re.compile(
    r"\b(?:not|never|no|will|if|whether|be|before|had to|await\w*|pending|prep(?:ar)?\w*|upcoming|ahead of)\b"
    r"|n['’]t\b|\?",
    re.IGNORECASE,
)
_CALLED_OFF = re.compile(r"\b(?:cancel|postpon|reschedul|no-show|missed|called off|moved to)", re.IGNORECASE)
_ANY_MEETING = "meeting met call spoke talked"
_KINDS_OF_MEETING = "demo interview visit lunch dinner workshop"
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


def day_meant(value: str, written_on: date | None) -> date | None:
    """Return the last day that a value names. "5 March" means the one nearest to when it was written."""
    text = without_sources(value)
    days = [day_of(found) for found in re.finditer(DATE, text)]
    if written_on and not days:
        days = [_nearest_day(found, written_on) for found in re.findall(MONTH_AND_DAY, text)]
    return max(filter(None, days), default=None)


def has_passed(bullet: Bullet, today: date) -> bool:
    return (day_meant(bullet.value, bullet.day) or today) < today


def is_closed(stage: str) -> bool:
    return _CLOSED_STAGE.search(stage) is not None


def is_deal(labels: list[str]) -> bool:
    return any(label == "deal" or label.endswith("-deal") for label in labels)


def open_loops(note: Note) -> list[OpenLoop]:
    """Return what is open in State and in the newest Log entry. An older entry's may have been settled since."""
    loops = [OpenLoop(fact.value, fact.sources, fact.day) for key, fact in note.state.items() if _OPEN_KEY.search(key)]
    if entry := next(filter(_is_news, note.entries), None):
        texts = [item.text for key, item in entry.items.items() if _OPEN_KEY.search(key)]
        for sentence in re.split(r"(?<=[.;?!]) ", entry.summary):
            if opener := _LEFT_OPEN.match(sentence):
                texts.append(sentence[opener.end() :])
        loops += [OpenLoop(text.rstrip(".;"), entry.sources, entry.day) for text in texts]
    return [loop for loop in loops if not _SETTLED.match(loop.text)]


def planned_meetings(note: Note) -> Iterator[tuple[date | None, Bullet]]:
    """Yield State's meetings that are not held or called off, with their days. A stage `demo_scheduled` is one."""
    for key, bullet in note.state.items():
        if (_MEETING_KEY.search(key) or _SCHEDULED.search(bullet.value)) and not _OVER.search(f"{key} {bullet.value}"):
            yield day_meant(bullet.value, bullet.day), bullet


def proof_of(note: Note, meeting: Bullet) -> LogEntry | None:
    """Return the first entry to say that a meeting took place. Passing time alone shows nothing."""
    day = day_meant(meeting.value, meeting.day)
    if not day and meeting.day:
        day = meeting.day + timedelta(1)
    if not day:
        return None
    named = " ".join(_SCHEDULED.findall(meeting.value)) or meeting.key
    subject = stems(named.replace("_", " ")) - stems("scheduled confirmed slot next")
    if subject <= stems(_ANY_MEETING):
        subject = stems(_ANY_MEETING)
    subject |= stems(meeting.value) & stems(_KINDS_OF_MEETING)
    later = (entry for entry in reversed(note.entries) if entry.day and entry.day >= day and _is_news(entry))
    independent = (entry for entry in later if set(entry.sources) - set(meeting.sources))
    return next((entry for entry in independent if _shows_held(entry, day, subject)), None)


def roll_follow_up(note: Note, today: date) -> FollowUpMove | None:
    """Decide whether a follow-up that is due moves on. Write any contact into the note first."""
    values = current_values(note)
    due = first_day(values.get("follow_up", ""))
    if due is None or due > today or is_closed(values.get("stage", "")):
        return None
    moves = [(day, reason) for day, reason in _possible_moves(note, values, due, today) if day > due]
    if not moves:
        return None
    day, reason = next((move for move in moves if move[0] >= today), moves[-1])
    value = re.sub(DATE, day.isoformat(), values["follow_up"], count=1)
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


def _is_news(entry: LogEntry) -> bool:
    """Whether an entry tells of the world, and not of a repair by Pulse."""
    return "executor" not in map(medium, entry.sources)


def _shows_held(entry: LogEntry, day: date, subject: set[str]) -> bool:
    text = f"{entry.title}. {entry.summary}"
    was_recorded = entry.day == day and "hlopya" in map(medium, entry.sources)
    says_held = any(_HELD.search(clause) and not _NOT_YET.search(clause) for clause in re.split(r"[.;,!] ", text))
    return (was_recorded or (says_held and bool(subject & stems(text)))) and not _CALLED_OFF.search(text)


def _nearest_day(month_and_day: str, written_on: date) -> date | None:
    days = (first_day(f"{month_and_day} {written_on.year + years}") for years in (-1, 0, 1))
    return next((day for day in days if day and abs(day - written_on) <= timedelta(183)), None)
