"""Writes a payload into a note: one Log entry for its source, State, and the frontmatter's cache."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from canon.dates import first_day
from canon.errors import BadInputError, ConflictError
from canon.kinds import CACHED, TYPES, Kind, current_values, file_stem
from canon.markdown.abridged import LONG_NOTE_CHARS, Abridged
from canon.markdown.document import Document
from canon.markdown.note import DELETED, UNSOURCED_KEYS, Bullet, Edit, LogEntry, Note, cited
from canon.markdown.self_sources import NoteLocation, cited_place
from canon.store import Canon, Change
from canon.text import escape, name_key
from pulse.notes import shape
from pulse.notes.index import KnownNames, known_in, missing_mentions, wikilinks
from pulse.notes.payload import Fact, Payload
from pulse.notes.shape import FRONTMATTER, Scores, appended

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
            changes = plan_changes(canon, payloads, types=types, asserted=asserted)
            try:
                if changes:
                    canon.commit(changes, author=author, why=why)
            except ConflictError:
                continue
            return [change.path for change in changes]


def plan_changes(
    canon: Canon, payloads: Mapping[str, Payload], *, types: Sequence[str] = TYPES, asserted: Assertion | None = None
) -> list[Change]:
    """Return the changes that `write_notes` would commit."""
    changes = []
    for typed, payload in payloads.items():
        path = canon.vault.checked(typed)
        record = canon.find(path)
        before = canon.text_at(path)
        known = known_in(canon, " | ".join([_summary(payload), *payload.mentions]), types)
        try:
            if record and (record.problem or record.kind not in (Kind.ENTITY, Kind.NOTE)):
                raise BadInputError(record.problem or f"it is a {record.kind} file and no note; name another")
            text = with_payload(before, payload, path=path, known=known, asserted=asserted)
        except BadInputError as error:
            raise BadInputError(f"{path} is left alone, because {error}.") from None
        if text != before:
            changes.append(Change(path, record.revision if record else 0, text))
    return changes


def with_payload(
    text: str, payload: Payload, *, path: str, known: KnownNames | None = None, asserted: Assertion | None = None
) -> str:
    """Return a note with the payload in it. An empty text is a new note. Raises BadInputError with a clause."""
    note = shape.with_sections(shape.read_note(text or new_note(path, payload.type), NoteLocation(path)))
    _refuse_self_source(note, payload, asserted)
    note = note.edited(edit for _, edits in shape.catch_up_state(note) for edit in edits)
    sources = {*payload.sources, *(payload.extends or "").split(" + ")}
    entry = next((entry for entry in note.entries if not sources.isdisjoint(entry.sources)), None)
    fields = _entry_fields(payload, entry or LogEntry(0, 0, None, "", {}), known or {}, file_stem(path), asserted)
    if entry:
        log_edits = shape.set_entry_fields(note, entry, fields)
    else:
        fields["facts_touched"] = fields["facts_touched"] or shape.NOTHING
        log_edits = [shape.new_entry(note, payload.date, payload.title, fields)]
    facts = list(_facts_for_state(note, payload, entry))
    written = note.edited([*_state_edits(note, payload, facts, asserted), *log_edits])
    stale = (fact.key for fact in facts if _outdates_mirror(fact, note))
    return shape.with_mirrors(written, [*shape.drifted_keys(written), *stale]).text


def abridged_for(text: str, about: Sequence[str], day: date, today: date) -> Abridged:
    """Fold away what has no bearing on a payload of that day, whose sources or subjects are among `about`."""
    if len(text) <= LONG_NOTE_CHARS:
        return Abridged(text)
    note = shape.read_note(Abridged(text).text)
    if (first_day(current_values(note).get("follow_up", "")) or date.max) <= today:
        return Abridged(text, ["- **"])  # Rolling it takes the whole Log.
    if shape.drifted_keys(note):
        return Abridged(text, ["- **"])  # Any entry may back the frontmatter.
    # These tell whether a later entry has overtaken a fact.
    later_news = [f"({DELETED})", *{source for bullet in note.bullets for source in bullet.sources}]
    return Abridged(text, [*about, *later_news], day)


def new_note(path: str, note_type: str = "") -> str:
    """Return the text of an empty note. Without a type, the nearest folder that suggests one decides."""
    folders = [folder.casefold() for folder in reversed(PurePosixPath(path).parent.parts)]
    suggested = (kind for folder in folders for start, kind in _TYPE_OF_FOLDER.items() if folder.startswith(start))
    return Document.new({"type": note_type or next(suggested, "person")}, file_stem(path)).text


def _refuse_self_source(note: Note, payload: Payload, asserted: Assertion | None) -> None:
    """Raise BadInputError for a payload that cites the note itself. Only the owner can vouch for a passage of it."""
    for source in payload.sources:
        place = cited_place(source)
        if note.is_cited_by(source) or (asserted and place and place.is_at(note.location.path)):
            raise BadInputError(f"{source} is that note itself, and backs nothing; cite a message or owner-said://DATE")


def _summary(payload: Payload) -> str:
    kept = (fact for fact in payload.facts if fact.value and fact.score_and_route(payload.sources)[1] != "skip")
    return payload.summary or "; ".join(f"{fact.key}: {fact.value}" for fact in kept) or payload.title


def _entry_fields(
    payload: Payload, entry: LogEntry, known: KnownNames, own_name: str, asserted: Assertion | None
) -> dict[str, str]:
    """Return the new text of each field that gains something. What the entry says already stays as it is written."""
    summary = _summary(payload)
    linked = {name_key(known.get(name_key(name), name)) for name in entry.mentions}
    given = [known.get(name_key(name), name) for name in payload.mentions if name]
    names = {name_key(name): name for name in (*given, *missing_mentions(summary, given, known, own_name))}
    sources = tuple(source for source in payload.sources if source not in entry.sources)
    fields = {
        "src": appended(entry.field("src"), cited(sources), " + "),
        "mentions": appended(entry.field("mentions"), wikilinks(names[key] for key in names if key not in linked)),
        "summary": "" if _already_says(entry, summary) else appended(entry.summary, summary, " "),
        **shape.fact_fields(entry, _scores(payload)),
    }
    if asserted and str(asserted) not in entry.field("asserted_by"):
        fields["asserted_by"] = appended(entry.field("asserted_by"), str(asserted))
    return fields


def _already_says(entry: LogEntry, summary: str) -> bool:
    return f" {summary} " in f" {entry.summary} "


def _scores(payload: Payload) -> Scores:
    scores: Scores = {}
    for fact in payload.facts:
        score, route = fact.score_and_route(payload.sources)
        if route != "skip":
            deleted = fact.operation == "DELETE" and route == "state_log"
            scores[fact.key] = (None if score is None else round(score, 1), DELETED if deleted else route)
    return scores


def _facts_for_state(note: Note, payload: Payload, entry: LogEntry | None) -> Iterator[Fact]:
    """Yield the facts that are routed to State, and that nothing newer has overtaken."""
    later = [other for other in note.entries if other is not entry and other.day and other.day > payload.date]
    if entry and _already_says(entry, _summary(payload)):
        # The payload is a repeat. Within a day, the Log's order tells what came later.
        later += [other for other in note.entries if other.day == payload.date and other.start < entry.start]
    deleted = {key for other in later for key, (_, route) in other.scores.items() if route == DELETED}
    later_sources = {source for other in later for source in other.sources} - {FRONTMATTER}
    for fact in payload.facts:
        bullet = note.state.get(fact.key)
        is_overtaken = _is_newer(bullet, payload.date, later_sources) if bullet else fact.key in deleted
        if fact.score_and_route(payload.sources)[1] == "state_log" and not is_overtaken:
            yield fact


def _is_newer(bullet: Bullet, day: date, later_sources: set[str]) -> bool:
    """Whether a bullet is from after a day. Where its own date cannot tell, its sources do."""
    if bullet.day and bullet.day != day:
        return bullet.day > day
    if not bullet.day and bullet.key == "last_contact" and (first_day(bullet.value) or date.min) > day:
        return True
    return not later_sources.isdisjoint(bullet.sources)


def _state_edits(note: Note, payload: Payload, facts: list[Fact], asserted: Assertion | None) -> list[Edit]:
    deleted = {fact.key for fact in facts if fact.operation == "DELETE"}
    edits = [shape.replace_bullet(note, bullet, "") for bullet in note.bullets if bullet.key in deleted]
    by = f"by: {asserted}" if asserted else ""
    added = []
    for fact in (fact for fact in facts if fact.key not in deleted):
        score = shape.score_part(fact.score_and_route(payload.sources)[0])
        if bullet := note.state.get(fact.key):
            line = shape.bullet_line(bullet.label, _new_value(fact, bullet), payload.sources, payload.date, score, by)
            if line != note.line(bullet.start).lstrip():
                edits.append(shape.replace_bullet(note, bullet, line))
        else:
            added.append(shape.bullet_line(fact.key, fact.value, payload.sources, payload.date, score, by))
    return edits + shape.new_bullets(note, added)


def _outdates_mirror(fact: Fact, note: Note) -> bool:
    """Whether a fact changes a cached key. The frontmatter may hold the old remark, which is no drift."""
    old = note.state.get(fact.key)
    return fact.key in CACHED and (fact.operation == "DELETE" or (old is not None and old.value != fact.value))


def _new_value(fact: Fact, bullet: Bullet) -> str:
    """Return a bullet's value after a fact. ADD lengthens a list, such as `people`. Any other key has one value."""
    if fact.operation != "ADD" or fact.key not in UNSOURCED_KEYS:
        return fact.value
    is_listed = f", {fact.value}, " in f", {bullet.value}, "
    return bullet.value if is_listed else appended(bullet.value, fact.value)
