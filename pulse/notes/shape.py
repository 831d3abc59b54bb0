"""The edits that keep a note in shape, which the writer, the migrator and grooming share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date

from canon.dates import DATE, day_of
from canon.errors import BadInputError
from canon.kinds import CACHED, field_text
from canon.markdown.document import Document
from canon.markdown.headings import current_headings
from canon.markdown.mirrors import Backing, agree, backing
from canon.markdown.note import ENTRY_KEYS, Bullet, Edit, LogEntry, Note, NoteSection, cited, mirror
from canon.markdown.scanner import replacing
from canon.markdown.self_sources import NoteLocation
from pulse.notes.payload import as_line, medium

NOTHING = "—"
FRONTMATTER = "frontmatter"
"""Stands for the source of what an older note held without one."""
NEEDS_UPGRADE = "_needs upgrade_"
NO_SOURCE_MARK = f"`{FRONTMATTER}` · {NEEDS_UPGRADE}"
_LIKE_FRONTMATTER = re.compile(r"\ufeff?\s*+---\s*+[\w -]++:")
Scores = dict[str, tuple[float | None, str]]
Fix = tuple[str, list[Edit]]
"""A reason, and the edits that follow from it."""


@dataclass(frozen=True, slots=True)
class Repair:
    rule: str
    reason: str


@dataclass
class RepairedNote:
    """A note, with the repairs that it has had so far."""

    note: Note
    repairs: list[Repair] = field(default_factory=list)

    @property
    def text(self) -> str:
        return str(self.note)

    def apply(self, rule: str, fixes: Iterable[Fix]) -> None:
        """Make a rule's fixes all at once, so that the note is parsed once for each rule and not for each repair."""
        found = list(fixes)
        self.repairs += [Repair(rule, reason) for reason, _ in found]
        self.note = self.note.edited(edit for _, edits in found for edit in edits)

    def rewrite(self, rule: str, reason: str, text: str) -> None:
        if text != self.text:
            self.note = Note(text, self.note.location)
            self.repairs.append(Repair(rule, reason))


def read_note(text: str, location: NoteLocation | None = None) -> Note:
    """Parse a note. Raises BadInputError, with a clause that names the cause, for a text that would be misread."""
    note = Note(text, location)
    note.document.require_line_ends()
    if "\0" in text:
        raise BadInputError("it is not UTF-8 text; save it as UTF-8")
    if note.document.unclosed and _LIKE_FRONTMATTER.match(text):
        raise BadInputError("its frontmatter has no closing `---` line")
    _ = note.document.fields  # Raises for broken YAML.
    return note


def with_sections(note: Note) -> Note:
    """Return the note with a State and a Log section."""
    state, log = map(current_headings().line, ("state", "log"))
    if not note.named("state"):
        note = note.edited([new_paragraph(note, note.log.start if note.log else len(note.lines), [state])])
    return note if note.log else note.edited([new_paragraph(note, len(note.lines), [log])])


def new_paragraph(note: Note, at: int, lines: list[str]) -> Edit:
    """Insert lines, with an empty one on each side where there is none."""
    before = [""] if at > 0 and note.lines[at - 1].strip() else []
    after = [""] if at < len(note.lines) and note.lines[at].strip() else []
    return Edit(at, at, before + lines + after)


def bullet_line(label: str, value: str, sources: tuple[str, ...], day: date | None, *more: str) -> str:
    parts = [f"- **{label}:** {value}".rstrip(), f"src: {cited(sources)}", str(day or ""), *more]
    return " · ".join(filter(None, parts))


def score_part(score: float | None) -> str:
    return "" if score is None else f"score: {score:.1f}"


def new_bullets(note: Note, lines: list[str]) -> list[Edit]:
    """Insert lines after the last bullet of the first State section, which must exist."""
    if not lines:
        return []
    state = note.named("state")[0]
    if last := max((bullet.after for bullet in note.bullets if bullet.start < state.end), default=None):
        return [Edit(last, last, lines)]
    return [new_paragraph(note, _end_of(note, state), lines)]


def replace_bullet(note: Note, bullet: Bullet, line: str) -> Edit:
    """Replace a bullet, or with an empty line delete it. Its comments stay."""
    old = "".join(note.lines[bullet.start : bullet.end]).rstrip()
    new = replacing(old, line)
    return Edit(bullet.start, bullet.end, [old.removesuffix(old.lstrip()) + new] if new else [])


def new_entry(note: Note, day: date, title: str, fields: dict[str, str]) -> Edit:
    """Insert an entry above the first that is not newer, in a Log that must exist."""
    assert note.log
    lines = [_field_line(key, text) for key, text in fields.items() if text]
    older = next((entry.start for entry in note.entries if entry.day and entry.day <= day), None)
    return new_paragraph(note, older or _end_of(note, note.log), [f"### {day} — {title}", *lines])


def set_entry_fields(note: Note, entry: LogEntry, fields: dict[str, str]) -> list[Edit]:
    """Set those of an entry's fields that are given a text. A new one goes after those that usually precede it."""
    edits = []
    at = entry.start + 1
    for key in ENTRY_KEYS:
        text = fields.get(key)
        if item := entry.items.get(key):
            at = item.after
            if text and text != item.text:
                edits.append(replace_bullet(note, item, _field_line(key, text)))
        elif text:
            edits.append(Edit(at, at, [_field_line(key, text)]))
    return edits


def source_entry(note: Note, entry: LogEntry, src: str) -> list[Edit]:
    """Set an entry's `src`."""
    edits = set_entry_fields(note, entry, {"src": src})
    below = entry.start + 1
    is_before_prose = below < entry.end and note.lines[below].strip() and not note.lines[below].startswith(("- ", "* "))
    if is_before_prose and "src" not in entry.items:
        edits.append(Edit(below, below, [""]))  # Or the prose would display as part of the bullet.
    return edits


def is_news(entry: LogEntry) -> bool:
    """Whether an entry tells of the world, and not of a repair by Pulse."""
    return "executor" not in map(medium, entry.sources)


def appended(old: str, new: str, separator: str = ", ") -> str:
    """Return a field's text with more at its end. Empty if there is no more."""
    return old + separator + new if new and old.strip("—–- ") else new


def fact_fields(entry: LogEntry, scores: Scores) -> dict[str, str]:
    """Return an entry's `facts-touched` and `fact-scores` with these facts added. One that stays as it is is empty."""
    touched = [key for key, (_, route) in scores.items() if route != "log_only" and key not in entry.touched]
    merged = entry.scores | scores
    texts = (f"`{key}={'' if score is None else f'{score:.1f}'}({route})`" for key, (score, route) in merged.items())
    return {
        "facts_touched": appended(entry.field("facts_touched"), ", ".join(touched)),
        "fact_scores": "" if merged == entry.scores else ", ".join(texts),
    }


def drifted_keys(note: Note) -> list[str]:
    """Return the cached keys of State on which the frontmatter says something else, or nothing."""
    cached = (key for key in CACHED if key in note.state and note.state[key].value)
    return [key for key in cached if not agree(field_text(note.document.fields.get(key)), note.state[key].value)]


def outdated_bullets(note: Note) -> Iterator[tuple[Bullet, Backing]]:
    """Yield each bullet that contradicts the frontmatter while a newer Log entry backs that."""
    for key in CACHED:
        if newer := backing(note, key, field_text(note.document.fields.get(key))):
            yield note.state[key], newer


def backed_line(bullet: Bullet, newer: Backing) -> str:
    """Return what an outdated bullet should say."""
    score, _ = newer.entry.scores.get(bullet.key, (None, ""))
    sources = newer.entry.sources[:2] or (FRONTMATTER,)
    mark = NEEDS_UPGRADE if FRONTMATTER in sources else ""
    return bullet_line(bullet.label, as_line(newer.value), sources, newer.entry.day, score_part(score), mark)


def catch_up_state(note: Note) -> Iterator[Fix]:
    """Mend the outdated bullets. This comes before any sync, which would roll the frontmatter back to them."""
    for bullet, newer in outdated_bullets(note):
        reason = f"State's `{bullet.key}` becomes “{newer.value}”, as the newer entry of {newer.entry.day} shows."
        yield reason, [replace_bullet(note, bullet, backed_line(bullet, newer))]


def with_mirrors(note: Note, keys: Iterable[str]) -> Document:
    """Bring the frontmatter in step with State on these keys. One that State lacks is removed."""
    mirrors = {key: mirror(bullet.value) for key, bullet in note.state.items()}
    values = {key: mirrors.get(key) or None for key in keys}
    changes = {key: _as_yaml(value) for key, value in values.items() if value != note.document.fields.get(key)}
    return note.document.with_fields(changes)


def _as_yaml(value: str | None) -> object:
    """Turn a date or a whole number into one, so that it goes unquoted as Obsidian writes it."""
    if value and re.fullmatch(r"[1-9][0-9]{0,8}", value):
        return int(value)
    day = day_of(re.fullmatch(DATE, value or ""))
    return day if day and day.isoformat() == value else value


def _field_line(key: str, text: str) -> str:
    return f"- **{key.replace('_', '-')}:** {text}"


def _end_of(note: Note, section: NoteSection) -> int:
    if note.open_fence and section.end == len(note.lines):
        return section.end  # Empty lines there are part of the code.
    return note.content_end(section.start, section.end)
