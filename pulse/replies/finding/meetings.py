"""Finds the meetings that the owner's words mean, by title, attendee, day or hour."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from difflib import get_close_matches

from pulse.language.days import named_days
from pulse.language.tokens import plain_words, stem
from pulse.language.when import parse_when
from pulse.sources.agenda import Meeting, current_meetings
from pulse.voice.orientation import Orientation

READS_CALENDAR_ONLY = "I only read your calendar, so I cannot make, move or cancel a meeting."
_TYPO_LIKENESS = 0.8
_HOUR = re.compile(
    r"\b(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?[:.hu]\d\d\b|\d\d?h\b|\d\d? o['’]?clock|noon\b|(?<=\bat )\d\d?\b)",
    re.IGNORECASE,
)
# What any meeting may be called, and the words around it, in the five languages of replies.
_GENERIC = frozenset(
    """meeting meetings meet call calls appointment appointments appt event session visit chat catch sync thing next
    upcoming coming first see seeing m ll re am start starts begin begins talk speak go going time calendar
    reunion rendez vous rdv appel prochain prochaine mon ma mes le la les l un une du des d avec chez je j vois verrai
    lui elle vergadering afspraak gesprek overleg volgende mijn m n de het een met bij van ik zie hem haar
    termin besprechung treffen sitzung anruf gesprach nachste nachsten nachster nachstes mein meine meinem meinen meiner
    der die das dem den mit bei beim vom ich sehe treffe ihn sie
    cita llamada junta proxima proximo siguiente mi el los del al con vea veo lo""".split()  # noqa: SIM905
)


def find_meetings(view: Orientation, words: str, person: str = "") -> list[Meeting]:
    """Return the meetings to come or under way that fit, earliest first. Empty if a telling word fits none."""
    meetings = meetings_from(view, view.now)
    if hour := _HOUR.search(words):
        meetings = [meeting for meeting in meetings if _starts_at(view, meeting, hour[0])]
        words = words.replace(hour[0], " ")
    described = {meeting: _words_of(meeting) for meeting in meetings}
    known = set().union(*described.values())
    for start, end, day in reversed(named_days(words, view.today)):
        if day and not known.issuperset(map(stem, plain_words(words[start:end]))):  # "Friday drinks" is a title.
            meetings = [meeting for meeting in meetings if _is_on(view, meeting, day, words[start:end])]
            words = f"{words[:start]} {words[end:]}"
    for word in [word for word in plain_words(words) if word not in _GENERIC] + plain_words(person):
        spellings = spelt_like(stem(word), known)
        meetings = [meeting for meeting in meetings if described[meeting].intersection(spellings)]
    return meetings


def is_a_meeting(view: Orientation, words: str) -> bool:
    """Whether some words name a meeting to come. Those that would fit any, such as "thing", do not."""
    return not _GENERIC.issuperset(plain_words(words)) and bool(find_meetings(view, words))


def meetings_from(view: Orientation, start: datetime) -> list[Meeting]:
    """Return the meetings that have not ended by a moment, earliest first. One in two calendars counts once."""
    found: dict[tuple[datetime, str], Meeting] = {}
    for meeting, _ in sorted(current_meetings(list(view.agendas.values())), key=lambda pair: not pair[0].free):
        if meeting.end > start or meeting.start >= start:
            key = (meeting.start, meeting.title)
            people = dict.fromkeys((*found.get(key, meeting).people, *meeting.people))
            found[key] = meeting.model_copy(update={"people": tuple(people)})
    return [found[key] for key in sorted(found)]


def spelt_like(word: str, known: Iterable[str]) -> list[str]:
    """Return the word if it is known, and otherwise the known words of which it may be a typo."""
    words = list(known)
    if word in words or not word.isalpha():
        return [word]
    swapped = {word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(1, len(word) - 1)}
    return sorted(swapped.intersection(words)) or get_close_matches(word, words, cutoff=_TYPO_LIKENESS)


def _words_of(meeting: Meeting) -> set[str]:
    return set(map(stem, plain_words(" ".join((meeting.title, *meeting.people)))))


def _starts_at(view: Orientation, meeting: Meeting, hour: str) -> bool:
    start = view.local(meeting.start)
    named = parse_when(f"{start.date()} at {hour.replace('’', '')}", start)
    return isinstance(named, datetime) and not meeting.all_day and named.time() == start.time()


def _is_on(view: Orientation, meeting: Meeting, day: date, phrase: str) -> bool:
    """Whether a meeting is on a named day. "Tuesday" on a Tuesday may be today, and "this week" ends on its day."""
    starts = view.local(meeting.start).date()
    if "week" in phrase.lower():
        return starts.isocalendar()[:2] == day.isocalendar()[:2]
    return starts == day or (starts == view.today and phrase.lower() == f"{starts:%A}".lower())
