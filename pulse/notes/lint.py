"""Checks a note against the State + Log shape. It needs no home, and changes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Literal

from canon.entities import CACHED, DATED, TYPES, current_values, field_text, is_entity
from canon.errors import BadInputError
from canon.kinds import file_stem
from canon.note import Note
from canon.note_parts import UNSOURCED_KEYS, Bullet, LogEntry
from canon.note_words import first_day, mirror
from pulse.notes.loops import has_passed
from pulse.notes.names import Known, unlinked, wikilinks
from pulse.notes.placeholders import weakness
from pulse.notes.shape import drifted, read_note

HARD = (
    *("unreadable", "has-state", "has-log", "state-sources", "log-sources"),
    *("cache-drift", "log-order", "duplicate-log", "duplicate-key"),
)

_Found = Iterator[tuple[str, int, str]]
"""The rule, the line counted from 0, and the message."""


@dataclass(frozen=True, slots=True)
class LintFinding:
    rule: str
    severity: Literal["hard", "soft"]
    line: int
    message: str


def lint(
    text: str, *, today: date, path: str = "", known: Known | None = None, types: Sequence[str] = TYPES
) -> list[LintFinding]:
    """In the order of their lines. Any text may be passed: one that is no entity note has none."""
    try:
        note = read_note(text)
    except BadInputError as error:
        return [unreadable(str(error))]
    return findings(note, today, file_stem(path), known or {}) if is_entity(note.document.fields, types) else []


def unreadable(cause: str) -> LintFinding:
    return LintFinding("unreadable", "hard", 1, f"Not checked, because {cause}.")


def findings(note: Note, today: date, name: str, known: Known) -> list[LintFinding]:
    found = [*_sections(note), *_cache(note), *_state(note, today), *_log(note, name, known)]
    return [
        LintFinding(rule, "hard" if rule in HARD else "soft", line + 1, message)
        for rule, line, message in sorted(found, key=lambda one: one[1])
    ]


def is_double(bullet: Bullet) -> bool:
    """Two sources joined by ` + ` are one citation."""
    return len(bullet.citations) > 1 or len(bullet.sources) > 2


def unpromoted(note: Note) -> dict[str, LogEntry]:
    """By key, the entry whose fact was meant for State and is not there."""
    newest: dict[str, tuple[str, LogEntry]] = {}
    for entry in sorted(note.entries, key=lambda entry: entry.day or date.min, reverse=True):
        for key, (_, route) in entry.scores.items():
            if route != "log_only":
                newest.setdefault(key, (route, entry))
    return {key: entry for key, (route, entry) in newest.items() if route == "state_log" and key not in note.state}


def _sections(note: Note) -> _Found:
    states = note.named("state")
    if not states:
        yield "has-state", 0, "There is no `## State` section. `pulse notes migrate` adds it."
    if not note.log:
        yield "has-log", 0, "There is no `## Log` section. `pulse notes migrate` adds it."
    logs = [log for log in note.named("log") if states and log.start > states[0].start]
    for section in logs[1:] + note.named("history")[1:]:
        yield "duplicate-log", section.start, f"A second `## {section.name.title()}`. `pulse notes migrate` joins them."


def _cache(note: Note) -> _Found:
    fields, drift = note.document.fields, drifted(note)
    for key in CACHED:
        cached, bullet = field_text(fields.get(key)), note.state.get(key)
        if cached and not bullet:
            yield "missing-mirror", note.document.line_of(key), f"`{key}` is in the frontmatter but not in State."
        elif bullet and key in drift and not cached:
            yield "missing-mirror", bullet.start, f"`{key}` is in State but not in the frontmatter."
        elif bullet and key in drift:
            message = f"`{key}` is “{cached}” here, but “{mirror(bullet.value)}” in State."
            yield "cache-drift", note.document.line_of(key), message
    for key, value in current_values(note).items():
        if key in DATED and any(map(str.isdigit, value)) and not first_day(mirror(value)):
            line = note.state[key].start if key in note.state else note.document.line_of(key)
            yield "unclear-date", line, f"`{key}` is “{mirror(value)}”, which is not one date. Write it as 2026-03-06."


def _state(note: Note, today: date) -> _Found:
    first: dict[str, int] = {}
    for bullet in note.bullets:
        if first.setdefault(bullet.key, bullet.start) != bullet.start:
            yield "duplicate-key", bullet.start, f"`{bullet.key}` is also on line {first[bullet.key] + 1}."
        if not bullet.sources and bullet.key not in UNSOURCED_KEYS:
            yield "state-sources", bullet.start, f"`{bullet.key}` has no `src:`."
        if is_double(bullet):
            yield "double-src", bullet.start, f"`{bullet.key}` has more than one source. Keep one, or join two with +."
        yield from _weak(bullet.start, bullet.sources)
    if (action := note.state.get("next_action")) and has_passed(action, today):
        yield "stale-next-action", action.start, "The date of `next_action` has passed."


def _log(note: Note, name: str, known: Known) -> _Found:
    for entry in note.entries:
        if not entry.day:
            yield "unclear-date", entry.start, "This entry does not start with one date. Write it as 2026-03-06."
        if entry.sources:
            yield from _weak(entry.items["src"].start, entry.sources)
        else:
            yield "log-sources", entry.start, "This entry has no `src:`."
        if missing := unlinked(entry.summary, entry.mentions, known, name):
            yield "mentions", entry.items["summary"].start, f"`mentions` lacks {wikilinks(missing)}."
    dated = [(entry.day, entry.start) for entry in note.entries if entry.day]
    for (above, _), (below, line) in pairwise(dated):
        if below > above:
            yield "log-order", line, f"{below} stands below {above}. The newest entry comes first."
    for key, entry in unpromoted(note).items():
        yield "unpromoted", entry.items["fact_scores"].start, f"`{key}` was routed to State, but has no bullet there."


def _weak(line: int, sources: Sequence[str]) -> _Found:
    for source in sources:
        if why := weakness(source):
            yield "needs-upgrade", line, f"`{source}` leads to no message: {why}."
