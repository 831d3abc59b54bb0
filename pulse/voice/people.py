"""What the briefs say of people. The index finds them, and at most one note is read for each."""

from collections.abc import Container, Iterator
from datetime import UTC, date, timedelta, tzinfo
from itertools import islice, zip_longest

from canon.history import OWNER
from canon.kinds import TYPES
from canon.markdown.links import WIKILINK, link_targets
from canon.markdown.note import Note
from canon.records import Record
from canon.store import Canon
from canon.text import one_line, unescape
from pulse.config import Config
from pulse.language.phrasing import counted, due_phrase
from pulse.notes.index import entities_named
from pulse.notes.loops import has_passed, is_closed
from pulse.notes.payload import link_name
from pulse.tasks.facts import DISPUTED
from pulse.voice.absences import noted_absences
from pulse.voice.standing import is_settled, is_stale, on_topic

_MAX_CLAUSE_CHARS = 90
_MAX_NOTES_SCANNED = 200
_TRANSIENT = ("away", "blocker")
"""Not `health`: a brief may show on a locked phone."""
_LASTING = ("role", "job", "position", "location", "city", "preference", "diet")
_WORTH_KNOWING = ("next_action", *_TRANSIENT, "decision", *_LASTING)


def worth_knowing(canon: Canon, name: str, zone: tzinfo = UTC) -> str | None:
    """Return one clause worth knowing before meeting someone. None if the name could mean two people."""
    notes = entities_named(canon, link_name(name), TYPES)
    if len(notes) != 1 or notes[0].problem or entities_named(canon, f"{link_name(name)} (2)", TYPES):
        return None
    dated = noted_absences(canon, notes[0], zone)  # A brief tells of those where they matter.
    clauses = _clauses(Note(canon.records.text(notes[0])), dated, canon.db.clock().astimezone(zone).date())
    return next((clause for clause in clauses if len(clause) <= _MAX_CLAUSE_CHARS), None)


def follow_ups(canon: Canon, config: Config, today: date, limit: int) -> list[str]:
    """List follow-ups that are due and people who have gone silent, alternately, each the most overdue first."""
    due = {note.number: _due_line(note, today) for note in islice(_dated(canon, config, "follow_up", today), limit)}
    quiet = _dated(canon, config, "last_contact", today - timedelta(config.notes.silent_days))
    silent = (_silent_line(note, today) for note in quiet if _is_missed(canon, note))
    return [line for pair in zip_longest(due.values(), islice(silent, limit)) for line in pair if line][:limit]


def _clauses(note: Note, left_out: Container[str], today: date) -> Iterator[str]:
    state = note.state
    for key, bullet in state.items():
        if key.endswith(DISPUTED) and (held := state.get(key.removesuffix(DISPUTED))):
            one, other = (plain_value(side.value).strip("“”") for side in (held, bullet))
            yield f"unclear whether “{one}” or “{other}”"
    for topic in _WORTH_KNOWING:
        for bullet in on_topic(note, topic):
            is_old = topic in (*_TRANSIENT, "decision") and is_stale(bullet, today)
            is_over = topic in ("next_action", *_TRANSIENT) and has_passed(bullet, today)
            if not (is_old or is_over or is_settled(bullet, today) or bullet.key in left_out):
                yield f"{topic.replace('_', ' ')}: {plain_value(bullet.value)}"


def plain_value(value: str) -> str:
    """Return a note's words without their links and markup."""
    return unescape(one_line(WIKILINK.sub(lambda link: link_targets(link[0])[0], value.replace(" — ", ", "))))


def _dated(canon: Canon, config: Config, key: str, latest: date) -> Iterator[Record]:
    notes = list(islice(canon.index.entities_dated(key, latest, config.notes.types), _MAX_NOTES_SCANNED))
    return (note for note in notes if not is_closed(note.fields.get("stage", "")))


def _is_missed(canon: Canon, note: Record) -> bool:
    """Whether silence is worth a word: only for a person whose note the owner has edited, and sets no follow-up."""
    is_unplanned = "person" in note.fields["types"] and "follow_up" not in note.fields
    return is_unplanned and canon.history.was_edited_by(note.number, OWNER)


def _due_line(note: Record, today: date) -> str:
    action = plain_value(note.fields.get("next_action", ""))
    step = f": {action}" if 0 < len(action) <= _MAX_CLAUSE_CHARS else ""
    return f"{note.fields['names'][0]} ({due_phrase(date.fromisoformat(note.fields['follow_up']), today)}{step})"


def _silent_line(note: Record, today: date) -> str:
    days = (today - date.fromisoformat(note.fields["last_contact"])).days
    return f"{note.fields['names'][0]} (no contact for {counted(days, 'day')})"
