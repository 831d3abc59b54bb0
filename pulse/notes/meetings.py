"""Finds the meetings that a note has as planned, and decides which of them a later message shows to have been held."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from canon.markdown.note import Bullet, LogEntry, Note, key_name, without_remark
from canon.text import slug_words, unescape
from pulse.language.sentences import split_sentences
from pulse.language.tokens import stems
from pulse.notes.days import day_meant
from pulse.notes.payload import Fact, medium
from pulse.notes.shape import is_news

ShowsMeetingHeld = Callable[[str], bool]
"""Whether one sentence shows that a meeting took place."""

_MEETING_KEY = re.compile(r"(?:^|_)(?:meeting|call|slot|demo|interview|visit|lunch|dinner|scheduled|debrief)(?:_|$)")
_SCHEDULED = re.compile(r"[^\W_]+_scheduled\b", re.IGNORECASE)
_OVER = re.compile(r"(?<![a-z])(?:completed|conducted|held|done|debriefed|cancell?ed|last)(?![a-z])", re.IGNORECASE)
_PLANNED = re.compile(r"(?<![a-z])(?:(scheduled)|confirmed)(?![a-z])", re.IGNORECASE)
_TENTATIVE = re.compile(r"\b(?:not|to be|if|once) (?:yet )?(?:confirmed|scheduled)", re.IGNORECASE)
_QUOTATION = re.compile(r"[\"“„«]([^\"“”„«»]*+)[\"”“»]|(?<=: )['‘](.*?)['’](?!\w)")
_KINDS = "demo interview visit lunch dinner workshop"
_YESTERDAY = frozenset(["yesterday", "gisteren", "gestern", "gestrige", "ayer"])
"""Not the French, which is "here" in Dutch and German."""
_FRESH = timedelta(days=14)
"""Later than this, words that do not say which meeting they mean are about another."""
_NEUTRAL_SCORE = 6.0


def planned_meetings(note: Note) -> Iterator[tuple[date | None, Bullet]]:
    """Yield State's meetings that are not held or called off, with their days. A stage `demo_scheduled` is one."""
    for bullet in _meetings(note):
        if not _OVER.search(f"{bullet.key} {bullet.value}"):
            yield _day_of(bullet), bullet


def firm_meetings(note: Note, until: date) -> list[Bullet]:
    """Return the meetings that were scheduled or confirmed for a day up to this one, or for no stated day."""
    past = (meeting for day, meeting in planned_meetings(note) if (day or date.min) <= until)
    return [one for one in past if _PLANNED.search(f"{one.key} {one.value}") and not _TENTATIVE.search(one.value)]


def proof_of(note: Note, meeting: Bullet, shows_meeting_held: ShowsMeetingHeld) -> LogEntry | None:
    """Return the first entry to show that a meeting took place. Passing time alone shows nothing."""
    for entry in sorted(note.entries, key=lambda entry: (entry.day or date.min, -entry.start)):
        if not entry.day or not is_news(entry) or set(entry.sources) <= set(meeting.sources):
            continue
        if not _can_be_about(note, meeting, entry.day, f"{entry.title} {entry.summary}"):
            continue
        was_recorded = entry.day == _day_of(meeting) and "hlopya" in map(medium, entry.sources)
        if was_recorded or any(map(shows_meeting_held, _sentences(entry))):
            return entry
    return None


def facts_of_held_meeting(note: Note, day: date, words: str = "") -> list[Fact]:
    """Return the facts that mark a planned meeting as held, given words of that day which show that one was.

    There are none if the note has no scheduled or confirmed meeting that the words can be about.
    """
    facts: dict[str, Fact] = {}
    for meeting in firm_meetings(note, day):
        if _can_be_about(note, meeting, day, words):
            key, score = key_name(as_held(meeting.label)), min(meeting.score or _NEUTRAL_SCORE, 10)
            facts[meeting.key] = Fact(key=meeting.key, operation="DELETE")
            facts[key] = Fact(key=key, value=as_held(meeting.value) or str(day), score=score, route="state_log")
    return list(facts.values())


def as_held(text: str) -> str:
    """Reword a planned meeting's key or value."""
    return _PLANNED.sub(lambda word: "completed" if word[1] else "conducted", text)


def _meetings(note: Note) -> Iterator[Bullet]:
    return (one for key, one in note.state.items() if _MEETING_KEY.search(key) or _SCHEDULED.search(one.value))


def _day_of(meeting: Bullet) -> date | None:
    return day_meant(without_remark(meeting.value), meeting.day) or day_meant(meeting.value, meeting.day)


def _can_be_about(note: Note, meeting: Bullet, written_on: date, words: str) -> bool:
    """Whether words of a day can mean this meeting: they name its kind, or name none and it is the latest."""
    day = _day_of(meeting) or (meeting.day and meeting.day + timedelta(1))
    if not day or written_on < day:
        return False
    if _day_of(meeting) and _names_another_day(words, day, written_on):
        return False
    own = stems(f"{meeting.key} {meeting.value}".replace("_", " ")) & stems(_KINDS)
    named = stems(words) & stems(_KINDS)
    if own and named:
        return not own.isdisjoint(named)
    is_overtaken = any(day < (_day_of(other) or day) <= written_on for other in _meetings(note))
    return not is_overtaken and (not _day_of(meeting) or written_on - day <= _FRESH)


def _names_another_day(words: str, day: date, written_on: date) -> bool:
    """Whether "yesterday" is not the meeting's day. A weekday may as well be that of the next step."""
    return not _YESTERDAY.isdisjoint(slug_words(words)) and written_on - day != timedelta(1)


def _sentences(entry: LogEntry) -> Iterator[str]:
    """Yield what an entry says. A quotation stands apart, since its "I" and "you" are not those of the summary."""
    quoted = []

    def lift(quotation: re.Match[str]) -> str:
        words = (quotation[1] or quotation[2] or "").strip()
        if len(words.split()) < 3 and not words.endswith(("!", ".")):
            return quotation[0]  # A name, as in: the "Atlas" demo.
        quoted.append(words)
        return "\n\n"

    own_words = _QUOTATION.sub(lift, unescape(entry.summary))
    title = entry.title if " " in entry.title else ""  # One word, such as "Demo", says nothing of whether it was held.
    for text in (*quoted, own_words, title):
        sentences = (extent.of(text) for extent in split_sentences(text))
        yield from (sentence for sentence in sentences if not sentence.endswith(":") and sentence.strip(".,; "))
