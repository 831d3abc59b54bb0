"""Writes a payload into a note: one Log entry for its source, State, and the frontmatter's cache."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from canon.dates import first_day
from canon.errors import BadInputError, ConflictError
from canon.kinds import CACHED, TYPES, Kind, file_stem
from canon.markdown.document import Document
from canon.markdown.note import UNSOURCED_KEYS, Bullet, Edit, LogEntry, Note, cited
from canon.store import Canon, Change
from canon.text import escape, name_key
from pulse.notes import shape
from pulse.notes.index import Known, known_in, unlinked, wikilinks
from pulse.notes.payload import Fact, Payload
from pulse.notes.shape import DELETED, Scores, joined

_TYPE_OF_FOLDER = {"deal": "deal", "org": "org", "compan": "org", "project": "project-hub"}


@dataclass(frozen=True, slots=True)
class Assertion:
    """Who says so, when that is not Pulse or the owner. A write proves nothing about its source."""

    by: str
    source_read: bool

    def __str__(self) -> str:
        return f"{escape(self.by).replace(':', '')} (source {'read' if self.source_read else 'not read'} by Pulse)"


def write_notes(
    canon: Canon,
    payloads: Mapping[str, Payload],
    *,
    author: str,
    why: str = "facts",
    types: Sequence[str] = TYPES,
    asserted: Assertion | None = None,
) -> list[str]:
    """Commit all the notes or none, and return the paths that changed. It decides again after a hand edit."""
    with canon.db.lock():
        while True:
            changes = planned(canon, payloads, types=types, asserted=asserted)
            try:
                if changes:
                    canon.commit(changes, author=author, why=why)
            except ConflictError:
                continue
            return [change.path for change in changes]


def planned(
    canon: Canon, payloads: Mapping[str, Payload], *, types: Sequence[str] = TYPES, asserted: Assertion | None = None
) -> list[Change]:
    """What `write_notes` would commit."""
    changes = []
    for typed, payload in payloads.items():
        path = canon.vault.checked(typed)
        record = canon.find(path)
        before = canon.text_at(path)
        known = known_in(canon, " | ".join([_summary(payload), *payload.mentions]), types)
        try:
            if record and (record.problem or record.kind not in (Kind.ENTITY, Kind.NOTE)):
                raise BadInputError(record.problem or f"it is a {record.kind} file and no note; name another")
            text = written(before, payload, path=path, known=known, asserted=asserted)
        except BadInputError as error:
            raise BadInputError(f"{path} is left alone, because {error}.") from None
        if text != before:
            changes.append(Change(path, record.revision if record else 0, text))
    return changes


def written(
    text: str, payload: Payload, *, path: str, known: Known | None = None, asserted: Assertion | None = None
) -> str:
    """The note with the payload in it. An empty text is a new note. Raises BadInputError with a clause."""
    note = shape.with_sections(shape.read_note(text or new_note(path, payload.type)))
    cites = {*payload.sources, *(payload.extends or "").split(" + ")}
    entry = next((entry for entry in note.entries if not cites.isdisjoint(entry.sources)), None)
    fields = _entry_fields(payload, entry, known or {}, file_stem(path), asserted)
    if entry:
        log_edits = shape.entry_fields(note, entry, fields)
    else:
        lines = [shape.field_line(key, value) for key, value in fields.items() if value]
        log_edits = [shape.new_entry(note, payload.date, [f"### {payload.date} — {payload.title}", *lines])]
    facts = _facts_for_state(note, payload, entry)
    note = note.edited([*_state_edits(note, payload, facts, asserted), *log_edits])
    deleted = [fact.key for fact in facts if fact.operation == "DELETE" and fact.key in CACHED]
    return shape.with_mirrors(note, [*shape.drifted(note), *deleted]).text


def new_note(path: str, note_type: str = "") -> str:
    folders = [folder.casefold() for folder in reversed(PurePosixPath(path).parent.parts)]
    told = (kind for folder in folders for start, kind in _TYPE_OF_FOLDER.items() if folder.startswith(start))
    return Document.new({"type": note_type or next(told, "person")}, file_stem(path)).text


def _summary(payload: Payload) -> str:
    kept = (fact for fact in payload.facts if fact.value and fact.weighed(payload.sources)[1] != "skip")
    return payload.summary or "; ".join(f"{fact.key}: {fact.value}" for fact in kept) or payload.title


def _entry_fields(
    payload: Payload, entry: LogEntry | None, known: Known, own_name: str, asserted: Assertion | None
) -> dict[str, str]:
    """The fields that gain something. What the entry says already stays as it is written."""
    old = entry or LogEntry(0, 0, None, "", {})
    summary = _summary(payload)
    linked = {name_key(known.get(name_key(name), name)) for name in old.mentions}
    given = [known.get(name_key(name), name) for name in payload.mentions if name]
    names = {name_key(name): name for name in (*given, *unlinked(summary, given, known, own_name))}
    facts = shape.fact_fields(old, _scores(payload))
    sources = tuple(source for source in payload.sources if source not in old.sources)
    mentions = wikilinks(name for key, name in names.items() if key not in linked)
    by = str(asserted or "")
    return {
        "src": joined(old.field("src"), " + ", cited(sources)),
        "mentions": joined(old.field("mentions"), ", ", mentions),
        "summary": joined(old.summary, " ", "" if _tells(old, summary) else summary),
        "facts_touched": facts["facts_touched"] or ("" if entry else shape.NOTHING),
        "fact_scores": facts["fact_scores"],
        "asserted_by": joined(old.field("asserted_by"), ", ", "" if by in old.field("asserted_by") else by),
    }


def _tells(entry: LogEntry, summary: str) -> bool:
    return f" {summary} " in f" {entry.summary} "


def _scores(payload: Payload) -> Scores:
    scores: Scores = {}
    for fact in payload.facts:
        score, route = fact.weighed(payload.sources)
        if route != "skip":
            deleted = fact.operation == "DELETE" and route == "state_log"
            scores[fact.key] = (None if score is None else round(score, 1), DELETED if deleted else route)
    return scores


def _facts_for_state(note: Note, payload: Payload, entry: LogEntry | None) -> list[Fact]:
    """Those that nothing newer has overtaken. Within a day, the Log's order tells what came later."""
    repeated = entry is not None and _tells(entry, _summary(payload))
    later = [
        other
        for other in note.entries
        if other is not entry and other.day and other.day >= payload.date
        if other.day > payload.date or (entry and repeated and other.start < entry.start)
    ]
    deleted = {key for other in later for key, (_, route) in other.scores.items() if route == DELETED}
    later_sources = {source for other in later for source in other.sources}

    def is_overtaken(key: str) -> bool:
        bullet = note.state.get(key)
        if bullet is None:
            return key in deleted
        since = bullet.day or (first_day(bullet.value) if key == "last_contact" else None) or date.min
        tied = bullet.day is None or since == payload.date
        return since > payload.date or (tied and not later_sources.isdisjoint(bullet.sources))

    bound = (fact for fact in payload.facts if fact.weighed(payload.sources)[1] == "state_log")
    return [fact for fact in bound if not is_overtaken(fact.key)]


def _state_edits(note: Note, payload: Payload, facts: list[Fact], asserted: Assertion | None) -> list[Edit]:
    deleted = {fact.key for fact in facts if fact.operation == "DELETE"}
    edits = [shape.rewritten(note, bullet, "") for bullet in note.bullets if bullet.key in deleted]
    added = []
    for fact in (fact for fact in facts if fact.key not in deleted):
        bullet = note.state.get(fact.key)
        more = shape.score_part(fact.weighed(payload.sources)[0]), f"by: {asserted}" if asserted else ""
        label = bullet.label if bullet else fact.key
        line = shape.bullet_line(label, _value(fact, bullet), payload.sources, payload.date, *more)
        if bullet is None:
            added.append(line)
        elif line != note.line(bullet.start).lstrip():
            edits.append(shape.rewritten(note, bullet, line))
    return edits + shape.new_bullets(note, added)


def _value(fact: Fact, bullet: Bullet | None) -> str:
    """ADD lengthens a list, such as `people`. Any other key has one value."""
    if bullet and fact.operation == "ADD" and fact.key in UNSOURCED_KEYS:
        listed = f", {fact.value}, " in f", {bullet.value}, "
        return bullet.value if listed else joined(bullet.value, ", ", fact.value)
    return fact.value
