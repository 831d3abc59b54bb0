"""Looks up who is away, going by their notes."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta, tzinfo
from functools import cached_property

from canon.kinds import file_stem
from canon.records import Record
from canon.state import Space
from canon.store import Canon
from canon.text import name_key
from pulse.language.names import name_words, same_name, short_name
from pulse.voice.away import Away, away_phrase

_READ = Space("absences", str)
"""What NOW.md last read in notes, a line for each absence. An idle wake goes by it, and parses no note."""
_KEY = "now"
_SOON = timedelta(days=3)
_TENTATIVE = "(tentative)"


@dataclass
class Absences:
    """Looks people's absences up. A name that could be two people has none."""

    canon: Canon
    zone: tzinfo
    today: date
    _by_name: dict[str, list[Away]] = field(default_factory=dict)
    _by_revision: dict[str, list[Away]] = field(default_factory=dict)

    def of(self, person: str | None) -> list[Away]:
        """Return someone's absences, earliest first, also those that are over."""
        if not person:
            return []
        if person not in self._by_name:
            notes = self.canon.index.entities_named([name_key(person)], ["person"])
            found = self._in_note(notes[0]) if len(notes) == 1 and not notes[0].problem else []
            self._by_name[person] = found if found and not self._has_namesake(person, notes[0]) else []
        return self._by_name[person]

    def is_away(self, person: str | None) -> bool:
        return any(away.overlaps(self.today, self.today) for away in self.of(person))

    def clause(self, person: str | None, due: date | None = None, day: date | None = None) -> str:
        """Say that someone is away, if they are on a day (by default today), or leave soon or by a due date."""
        day = day or self.today
        horizon = max(day + _SOON, due or day)
        away = next((away for away in self.of(person) if away.overlaps(day, horizon)), None)
        return f"{self.name_for(person)} {away_phrase(away, self.today)}" if person and away else ""

    def name_for(self, person: str) -> str:
        """Return the first name, unless someone else has it too."""
        short = short_name(person) or person
        known = (*self._noted.values(), *self._dealt_with)
        return person if any(same_name(short, name) and not same_name(person, name) for name in known) else short

    def remember(self) -> None:
        """Store what has been read, so that the next wake need not read it again."""
        lines = []
        for revision, found in sorted(self._by_revision.items()):
            lines += [" ".join(map(str, (revision, *away))) for away in found] or [revision]
        self.canon.state.put(_READ, _KEY, "\n".join(lines) or None)

    @cached_property
    def _noted(self) -> dict[str, str]:
        """The names of those who have a note, by its path."""
        return {path: file_stem(path) for path in self.canon.index.names_of_people()}

    @cached_property
    def _dealt_with(self) -> list[str]:
        return [*self.canon.tasks.people(), *(name for wait in self.canon.index.open_waits() for name in wait.people)]

    def _in_note(self, record: Record) -> list[Away]:
        text = self.canon.records.text(record)
        if "away" not in text.lower():
            return []
        revision = f"{record.number}.{record.revision}"
        rows = [line.split() for line in (self.canon.state.get(_READ, _KEY) or "").splitlines()]
        if known := [row[1:] for row in rows if row[0] == revision]:
            found = [_from_row(row) for row in known if row]
        else:
            found = sorted(noted_absences(self.canon, record, self.zone).values(), key=_by_first_day)
        self._by_revision[revision] = found
        return found

    def _has_namesake(self, person: str, note: Record) -> bool:
        others = (name for path, name in self._noted.items() if path != note.path)
        words = name_words(person)
        return any(words <= name_words(name) and (len(words) == 1 or name.endswith(")")) for name in others)


@dataclass
class AbsenceTeller:
    """Tells of each person's absence once in a text."""

    absences: Absences
    day: date
    _told: set[str] = field(default_factory=set)

    def of(self, people: Iterable[str | None], due: date | None = None) -> list[str]:
        clauses = dict.fromkeys(self.absences.clause(person, due, self.day) for person in people)
        new = [clause for clause in clauses if clause and clause not in self._told]
        self._told.update(new)
        return new


def noted_absences(canon: Canon, record: Record, zone: tzinfo) -> dict[str, Away]:
    """Return the absences in a note by their keys in State."""
    from canon.markdown.note import Note  # An idle wake need not load the notes' code.
    from pulse.notes.away import absences_in

    note = Note(canon.records.text(record))
    found = absences_in(canon, record, note, zone)
    return {key: Away(*absence, _TENTATIVE in note.state[key].value) for key, absence in found.items()}


def _by_first_day(away: Away) -> date:
    return away.first or date.min


def _from_row(row: list[str]) -> Away:
    first, last = (None if day == "None" else date.fromisoformat(day) for day in row[:2])
    return Away(first, last, row[2] == "True", row[3] == "True")
