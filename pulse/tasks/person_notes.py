"""Keeps people's notes current: finds the note of a message's other party, and writes what the message means for it."""

import contextlib
import re
from dataclasses import dataclass, field
from itertools import count

from pydantic import ValidationError

from canon.dates import first_day
from canon.errors import BadInputError, ConflictError
from canon.kinds import Kind, as_list, current_values, entity_names, file_stem, is_entity
from canon.markdown.document import Document
from canon.markdown.note import Note, link_targets
from canon.records import Record
from canon.state import Frozen, Space
from canon.store import Canon, Change
from canon.text import escape, name_key
from pulse.judge.findings import Claim, Finding
from pulse.language.names import same_name
from pulse.language.phrasing import sentence
from pulse.language.privacy import person_name
from pulse.notes import shape
from pulse.notes.index import entities_named, known_in, named_in
from pulse.notes.loops import roll
from pulse.notes.payload import Fact, Payload, link_name
from pulse.notes.writer import new_note, written
from pulse.run import Run
from pulse.tasks import facts
from pulse.tasks.facts import NoteChange
from pulse.tasks.service import logged_event

_MOST_NAMES = 10
_NUMBERED = re.compile(r" \(\d+\)$")
_LINKED_BY_PULSE = ("now", "mind", "direction", "portfolio")
_BEYOND_DOUBT = 0.85
"""What a stranger says of themselves starts a note only from this confidence. Most of it is of no consequence."""
_MOST_RELATED = 8
_MOST_TRIES = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Party:
    name: str | None
    key: str | None
    source: str
    has_handle: bool
    also: str | None = None
    """Their name in a Task that the message joined."""


class Binding(Frozen):
    """Ties the keyed hash of someone's handle or name to their note."""

    note: str
    source: str
    handle: bool


BINDINGS = Space("person", Binding)


def note_of(run: Run, party: Party) -> Record | None:
    bound = run.canon.state.get(BINDINGS, party.key) if party.key else None
    if bound and (note := _bound_note(run.canon, bound.note)):
        return note
    for name in filter(None, (party.also, party.name)):
        turned = " ".join(reversed(name.split(", ")))
        for spelling in dict.fromkeys([link_name(name), link_name(turned)]):
            for note in entities_named(run.canon, spelling, run.config.notes.types):
                # An owner who deleted their note has merged it with the namesake's.
                if bound or not _is_a_namesakes(run.canon, note, party, name):
                    return note
    return None


def note_known_by(canon: Canon, key: str) -> Record | None:
    bound = canon.state.get(BINDINGS, key)
    return _bound_note(canon, bound.note) if bound else None


def noted_name(canon: Canon, display_name: str) -> str | None:
    """The name, if a note has it. That of anyone else who merely writes is not kept."""
    name = person_name(display_name)
    return name if name and canon.records.linked("name", name_key(link_name(name))) else None


def new_note_path(run: Run, party: Party) -> str | None:
    """Where their note goes. An untyped note of the owner's that is already there becomes it."""
    canon, name = run.canon, link_name(party.also or party.name or "")
    if not any(map(str.isalpha, name)):
        return None
    capital = canon.index.has_entity_in("People")
    folders = ("People", "people") if capital else ("people", "People")
    for free in (name if number == 1 else f"{name} ({number})" for number in count(1)):
        if name_key(free) not in _LINKED_BY_PULSE and not entities_named(canon, free, run.config.notes.types):
            paths = [f"{folder}/{free}.md" for folder in folders]
            return next((path for path in paths if canon.find(path)), paths[0])
    return None


def new_alias(run: Run, party: Party, note_name: str, known_as: list[str]) -> str | None:
    """Anyone can type a name, so one that is another note's does not become an alias."""
    name = link_name(party.name or "")
    if not name or name_key(name) in map(name_key, (bare_name(note_name), *known_as)) or len(known_as) >= _MOST_NAMES:
        return None
    return None if entities_named(run.canon, name, run.config.notes.types) else name


def bind_note(canon: Canon, party: Party, note: Record) -> None:
    bound = canon.state.get(BINDINGS, party.key) if party.key else None
    if party.key and (not bound or bound.note != note.id):
        canon.state.put(BINDINGS, party.key, Binding(note=note.id, source=party.source, handle=party.has_handle))


def keys_of(canon: Canon, note: Record) -> dict[str, Binding]:
    """The keyed hashes by which a note's person is known."""
    return {key: bound for key, bound in canon.state.all(BINDINGS).items() if bound.note == note.id}


def bare_name(note_name: str) -> str:
    """Without the number that tells a namesake's note apart."""
    return _NUMBERED.sub("", note_name)


def _bound_note(canon: Canon, note_id: str) -> Record | None:
    return next(
        (note for note in canon.index.notes_known_as(note_id) if note.fields.get("types") or note.problem), None
    )


def _is_a_namesakes(canon: Canon, note: Record, party: Party, name: str) -> bool:
    """One source with two handles has two people. Across sources a whole name is taken for one, a first name not."""
    others = keys_of(canon, note).values()
    if party.has_handle and any(one.handle and one.source == party.source for one in others):
        return True
    mere_first_name = " " not in name and name != party.also and name.isascii()
    return mere_first_name and (bool(others) and (party.has_handle or name_key(name) != name_key(file_stem(note.path))))


def update_notes(run: Run, source: str, finding: Finding, claims: list[Claim]) -> list[Claim]:
    """`claims` are those that had an effect or are meant for a note. Returns those that changed what one says."""
    noted = []
    for key in filter(None, dict.fromkeys([*(claim.person_key for claim in claims), finding.person_key])):
        # A note that waits to be mended, or cannot take an entry, must not cost the message its Task.
        with contextlib.suppress(BadInputError, ValidationError):
            noted += _keep(run, source, finding, [claim for claim in claims if claim.person_key == key])
    return noted


def _keep(run: Run, source: str, finding: Finding, claims: list[Claim]) -> list[Claim]:
    """If the owner saves a note meanwhile, it is decided again from their text."""
    for _ in range(_MOST_TRIES):
        with contextlib.suppress(ConflictError):
            return _NoteWriter(run, source, finding, claims).commit()
    return []


@dataclass
class _NoteWriter:
    """One message, as it concerns one person. Every note that it changes goes in one commit."""

    run: Run
    source: str
    finding: Finding
    claims: list[Claim]
    texts: dict[str, str] = field(default_factory=dict)
    noted: list[Claim] = field(default_factory=list)

    def commit(self) -> list[Claim]:
        canon, matters = self.run.canon, self._matters()
        party = self._party(matters)
        note = note_of(self.run, party)
        if note and not self.claims and self._is_current(note):
            bind_note(canon, party, note)
            return []
        path = note.path if note else new_note_path(self.run, party) if self._deserves_a_note(matters) else None
        if path is None:
            return []
        self._name(path, party)
        self._touch(path)
        for matter in matters:
            self._tell_of(path, matter)
        for claim in self.claims:
            self._take(path, claim)
        if rolled := roll(self._note(path), self.run.today):
            self._write(path, rolled.payload(self.run.today))
        changes = [
            Change(one, record.revision if (record := canon.find(one)) else 0, self.texts[one]) for one in self.texts
        ]
        saved = canon.commit(changes, author=self.run.author, why="noted" if self.claims else "contact")
        bind_note(canon, party, saved[0])
        return self.noted

    def _is_current(self, note: Record) -> bool:
        """The index tells, so that most messages of a chat cost no reading."""
        last, due = note.fields.get("last_contact", ""), note.fields.get("follow_up")
        return last >= str(self.finding.at.date()) and not (due and due < str(self.run.today))

    def _matters(self) -> list[Record]:
        """The Tasks and waits with this person on which the message is evidence."""
        name = next((claim.person for claim in self.claims), None)
        cited = self.run.canon.records.linked("source", self.finding.ref) if name else []
        return [one for one in cited if same_name(one.person, name) or self._is_heeded_in(one)]

    def _is_heeded_in(self, matter: Record) -> bool:
        return not self.finding.from_owner and self.finding.key in matter.fields.get("evidence_keys", ())

    def _party(self, matters: list[Record]) -> Party:
        if not self.claims:
            finding = self.finding
            return Party(name=finding.person, key=finding.person_key, source=self.source, has_handle=finding.has_handle)
        claim = self.claims[0]
        called = (name for matter in matters if (name := matter.person) != claim.person)
        return Party(
            name=claim.person,
            key=claim.person_key,
            source=self.source,
            has_handle=claim.facts.has_handle,
            also=next((name for name in called if same_name(name, claim.person)), None),
        )

    def _deserves_a_note(self, matters: list[Record]) -> bool:
        told = (claim for claim in self.claims if claim.kind == "fact")
        return any(self.finding.key in matter.fields.get("evidence_keys", ()) for matter in matters) or any(
            claim.facts.known_sender or claim.confidence >= _BEYOND_DOUBT for claim in told
        )

    def _note(self, path: str) -> Note:
        return shape.read_note(self._text(path))

    def _text(self, path: str) -> str:
        if path in self.texts:
            return self.texts[path]
        record = self.run.canon.find(path)
        record = record and self.run.canon.fresh(record)
        if record and (record.problem or record.kind not in (Kind.ENTITY, Kind.NOTE)):
            raise BadInputError(f"{path} is left alone.")
        return self.run.canon.records.text(record) if record else new_note(path, "person")

    def _name(self, path: str, party: Party) -> None:
        document = self._note(path).document
        fields = document.fields
        typed = fields.get("type") or is_entity(fields, self.run.config.notes.types)
        changes: dict[str, object] = {} if typed else {"type": "person"}
        if alias := new_alias(self.run, party, file_stem(path), entity_names(file_stem(path), fields)):
            changes["aliases"] = [*as_list(fields.get("aliases")), alias]
        self.texts[path] = document.with_fields(changes).text

    def _touch(self, path: str) -> None:
        """Contact alone makes no Log entry, or a year of chat would bury everything else."""
        note, day = shape.with_sections(self._note(path)), self.finding.at.date()
        if (last := first_day(current_values(note).get("last_contact", ""))) and last >= day:
            return
        sources, old = (self.finding.ref,), note.state.get("last_contact")
        score, _ = Fact(key="last_contact", value=str(day), importance=7, durability=5, confidence=10).weighed(sources)
        line = shape.bullet_line(old.label if old else "last_contact", str(day), sources, day, shape.score_part(score))
        note = note.edited([shape.rewritten(note, old, line)] if old else shape.new_bullets(note, [line]))
        self.texts[path] = shape.with_mirrors(note, ["last_contact"]).text

    def _tell_of(self, path: str, matter: Record) -> None:
        """More on a Task extends the entry that it has."""
        event = logged_event(Document(self.run.canon.records.text(matter)), self.finding.ref)
        what = event.replace(escape(self.claims[0].person or ""), file_stem(path)) if event else "Mentioned"
        title, link, day = escape(matter.title), file_stem(matter.path), self.finding.at.date()
        concerned = [path, *self._mentioned(matter.title, path)]
        for one in concerned:
            earlier = (entry for entry in self._note(one).entries if link in link_targets(entry.summary))
            if entry := next((entry for entry in earlier if entry.sources), None):
                told = NoteChange(
                    title, sentence(what if entry.day == day else f"{day}: {what}"), extends=entry.sources[0]
                )
            else:
                told = NoteChange(
                    title, f"{what}: [[{link}|{title}]]." if title == matter.title else f"{what}: [[{link}]]."
                )
            self._enter(one, told, concerned)

    def _take(self, path: str, claim: Claim) -> None:
        if claim.kind == "fact" and (told := facts.update_from_fact(claim, self._note(path))):
            mentioned = self._mentioned(claim.title, path)
            self._enter(path, told, mentioned)
            for other in mentioned:
                self._enter(other, NoteChange(told.title, sentence(f"{file_stem(path)}: {told.title}")), [path])
            self.noted.append(claim)
        for one in (path, *self._related(path)) if claim.is_reply else ():
            if told := facts.update_from_answer(claim, self._note(one), file_stem(path)):
                self._enter(one, told, [path])
                self.noted.append(claim)

    def _mentioned(self, text: str, own_path: str) -> list[str]:
        canon, types = self.run.canon, self.run.config.notes.types
        called = (bare_name(file_stem(own_path)), self.claims[0].person, self.run.config.owner.name)
        named = [
            name
            for name in named_in(text, known_in(canon, text, types))
            if not any(same_name(name, one) for one in called)
        ]
        notes = [note for name in named[:_MOST_RELATED] for note in entities_named(canon, name, types)[:1]]
        return _parseable_paths(notes, own_path)

    def _related(self, path: str) -> list[str]:
        """Deals and projects that link to the person, and in which their word therefore counts."""
        linking = self.run.canon.index.entities_linking_to(file_stem(path), _MOST_RELATED)
        return _parseable_paths([note for note in linking if "person" not in note.fields.get("types", ())], path)

    def _enter(self, path: str, told: NoteChange, concerning: list[str]) -> None:
        mentions = tuple(file_stem(one) for one in concerning if one != path)
        self._write(path, Payload(date=self.finding.at.date(), src=self.finding.ref, mentions=mentions, **vars(told)))

    def _write(self, path: str, payload: Payload) -> None:
        known = known_in(self.run.canon, payload.summary, self.run.config.notes.types)
        self.texts[path] = written(self._text(path), payload, path=path, known=known)


def _parseable_paths(notes: list[Record], but: str) -> list[str]:
    return [note.path for note in notes if note.path != but and not note.problem]
