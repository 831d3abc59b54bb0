"""The edits that keep a note in shape, which the writer, the migrator and grooming share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

from canon.dates import DATE, day_of
from canon.errors import BadInputError
from canon.kinds import CACHED, field_text
from canon.markdown.document import Document
from canon.markdown.note import ENTRY_KEYS, Bullet, Edit, LogEntry, Note, cited, mirror
from canon.markdown.scanner import replacing

NOTHING = "—"
DELETED = "deleted"
"""Stands for the route in `fact-scores`, so that nothing brings the fact back."""
Scores = dict[str, tuple[float | None, str]]
_LIKE_FRONTMATTER = re.compile(r"\ufeff?\s*+---\s*+[\w -]++:")
Fix = tuple[str, list[Edit]]
"""A reason, and the edits that follow from it."""


def read_note(text: str) -> Note:
    """Raises BadInputError, with a clause that names the cause, for a text that would be misread."""
    note = Note(text)
    note.document.require_line_ends()
    if "\0" in text:
        raise BadInputError("it is not UTF-8 text; save it as UTF-8")
    if note.document.unclosed and _LIKE_FRONTMATTER.match(text):
        raise BadInputError("its frontmatter has no closing `---` line")
    _ = note.document.fields
    return note


def bullet_line(label: str, value: str, sources: Sequence[str], day: date | None, *more: str) -> str:
    parts = [f"- **{label}:** {value}".rstrip(), f"src: {cited(tuple(sources))}", str(day or ""), *more]
    return " · ".join(filter(None, parts))


def score_part(score: float | None) -> str:
    return "" if score is None else f"score: {score:.1f}"


def rewritten(note: Note, bullet: Bullet, line: str) -> Edit:
    """Replace a bullet, or with an empty line delete it. Its comments stay."""
    old = "".join(note.lines[bullet.start : bullet.end]).rstrip()
    new = replacing(old, line)
    return Edit(bullet.start, bullet.end, [old.removesuffix(old.lstrip()) + new] if new else [])


def joined(old: str, joint: str, new: str) -> str:
    """A field's text with more in it. Empty if there is no more."""
    return old + joint + new if new and old.strip("—–- ") else new


def fact_fields(entry: LogEntry, scores: Scores) -> dict[str, str]:
    """An entry's `facts-touched` and `fact-scores` with these facts in them. Each is empty if it stays as it is."""
    touched = [key for key, (_, route) in scores.items() if route != "log_only" and key not in entry.touched]
    merged = entry.scores | scores
    texts = (f"`{key}={'' if score is None else f'{score:.1f}'}({route})`" for key, (score, route) in merged.items())
    return {
        "facts_touched": joined(entry.field("facts_touched"), ", ", ", ".join(touched)),
        "fact_scores": "" if merged == entry.scores else ", ".join(texts),
    }


def field_line(key: str, text: str) -> str:
    return f"- **{key.replace('_', '-')}:** {text}"


def block(note: Note, at: int, lines: Sequence[str]) -> Edit:
    """Lines to insert, with an empty one on each side where there is none."""
    before = [""] if at > 0 and note.lines[at - 1].strip() else []
    after = [""] if at < len(note.lines) and note.lines[at].strip() else []
    return Edit(at, at, [*before, *lines, *after])


def with_sections(note: Note) -> Note:
    if not note.named("state"):
        note = note.edited([block(note, note.log.start if note.log else len(note.lines), ["## State"])])
    return note if note.log else note.edited([block(note, len(note.lines), ["## Log"])])


def new_bullets(note: Note, lines: Sequence[str]) -> list[Edit]:
    """After the last bullet of the first State section, which must exist."""
    state = note.named("state")[0]
    last = max((bullet.after for bullet in note.bullets if bullet.start < state.end), default=None)
    if not lines:
        return []
    if last is None:
        return [block(note, _end_of(note, state.start, state.end), lines)]
    return [Edit(last, last, lines)]


def new_entry(note: Note, day: date, lines: Sequence[str]) -> Edit:
    """Above the first entry that is not newer, in a Log that must exist."""
    assert note.log
    older = next((entry.start for entry in note.entries if entry.day and entry.day <= day), None)
    return block(note, older or _end_of(note, note.log.start, note.log.end), lines)


def entry_fields(note: Note, entry: LogEntry, fields: dict[str, str]) -> list[Edit]:
    """Sets an entry's fields. A new one goes after those that usually precede it."""
    edits, at = [], entry.start + 1
    for key in ENTRY_KEYS:
        item, text = entry.items.get(key), fields.get(key)
        if item and text and text != item.text:
            edits.append(rewritten(note, item, field_line(key, text)))
        elif text and not item:
            edits.append(Edit(at, at, [field_line(key, text)]))
        at = item.after if item else at
    return edits


def drifted(note: Note) -> list[str]:
    """The cached keys of State on which the frontmatter says something else, or nothing."""
    fields = note.document.fields
    cached = (key for key in CACHED if key in note.state and note.state[key].value)
    return [key for key in cached if not _agree(field_text(fields.get(key)), note.state[key].value)]


def with_mirrors(note: Note, keys: Iterable[str]) -> Document:
    """The frontmatter in step with State on these keys. One that State lacks is removed."""
    fields = note.document.fields
    values = {key: mirror(note.state[key].value) or None if key in note.state else None for key in keys}
    changes = {key: _as_yaml(value) for key, value in values.items() if value != fields.get(key)}
    return note.document.with_fields(changes)


def _as_yaml(value: str | None) -> object:
    """A date or a whole number goes unquoted, as Obsidian writes it."""
    if value and re.fullmatch(r"[1-9][0-9]{0,8}", value):
        return int(value)
    day = day_of(re.fullmatch(DATE, value or ""))
    return day if day and day.isoformat() == value else value


def _agree(cached: str, value: str) -> bool:
    """Words after a dash, and another spelling of a date, are no difference."""
    return cached == mirror(value) or _meaning(cached) == _meaning(value)


def _meaning(value: str) -> object:
    head = mirror(value).strip("[]")
    return day_of(re.fullmatch(DATE, head)) or ("" if head.casefold() in (NOTHING, "-", "null", "none") else head)


def _end_of(note: Note, start: int, end: int) -> int:
    return end if note.open_fence and end == len(note.lines) else note.content_end(start, end)


@dataclass(frozen=True, slots=True)
class Repair:
    rule: str
    reason: str


@dataclass
class Mended:
    note: Note
    repairs: list[Repair] = field(default_factory=list)

    @property
    def text(self) -> str:
        return str(self.note)

    def apply(self, rule: str, fixes: Iterable[Fix]) -> None:
        """All at once, so the note is parsed once for each rule and not for each repair."""
        found = list(fixes)
        self.repairs += [Repair(rule, reason) for reason, _ in found]
        self.note = self.note.edited(edit for _, edits in found for edit in edits)

    def become(self, text: str, rule: str, reason: str) -> None:
        if text != self.text:
            self.note = Note(text)
            self.repairs.append(Repair(rule, reason))
