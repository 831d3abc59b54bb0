"""Keeps notes current: what one message means for the note of its other party, and for those that it mentions."""

import contextlib
from dataclasses import dataclass, field

from pydantic import ValidationError

from canon.document import Document
from canon.entities import current_values, entity_names, is_entity
from canon.errors import BadInputError, ConflictError
from canon.fields import as_list
from canon.kinds import Kind, file_stem
from canon.note import Note
from canon.note_words import first_day, link_targets
from canon.records import Record
from canon.store import Change
from canon.text import escape
from pulse.judge.findings import Claim, Finding
from pulse.life import facts, people
from pulse.life.facts import NoteUpdate
from pulse.notes import shape
from pulse.notes.index import entities_named, known_in
from pulse.notes.names import named_in
from pulse.notes.payload import Fact, Payload
from pulse.notes.roll import roll
from pulse.notes.writer import new_note, written
from pulse.voice.phrasing import sentence
from pulse.wake.context import Run
from pulse.words import same_name

_BEYOND_DOUBT = 0.85
"""What a stranger says of themselves starts a note only from this confidence. Most of it is of no consequence."""
_MOST_RELATED = 8
_MOST_TRIES = 5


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
        note = people.note_of(self.run, party)
        if note and not self.claims and self._is_current(note):
            people.bind_note(canon, party, note)
            return []
        path = note.path if note else people.new_note_path(self.run, party) if self._deserves_a_note(matters) else None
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
        people.bind_note(canon, party, saved[0])
        return self.noted

    def _is_current(self, note: Record) -> bool:
        """The index tells, so that most messages of a chat cost no reading."""
        last, due = note.fields.get("last_contact", ""), note.fields.get("follow_up")
        return last >= str(self.finding.at.date()) and not (due and due < str(self.run.today))

    def _matters(self) -> list[Record]:
        """The Tasks and waits with this person on which the message is evidence."""
        name = next((claim.person for claim in self.claims), None)
        cited = self.run.canon.records.linked("source", self.finding.ref) if name else []
        return [one for one in cited if same_name(_person_of(one), name) or self._is_heeded_in(one)]

    def _is_heeded_in(self, matter: Record) -> bool:
        return not self.finding.from_owner and self.finding.key in matter.fields.get("evidence_keys", ())

    def _party(self, matters: list[Record]) -> people.Party:
        if not self.claims:
            finding = self.finding
            return people.Party(
                name=finding.person, key=finding.person_key, source=self.source, has_handle=finding.has_handle
            )
        claim = self.claims[0]
        called = (name for matter in matters if (name := _person_of(matter)) != claim.person)
        return people.Party(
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

    def _name(self, path: str, party: people.Party) -> None:
        document = self._note(path).document
        fields = document.fields
        typed = fields.get("type") or is_entity(fields, self.run.config.notes.types)
        changes: dict[str, object] = {} if typed else {"type": "person"}
        if alias := people.new_alias(self.run, party, file_stem(path), entity_names(file_stem(path), fields)):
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
        lines = Document(self.run.canon.records.text(matter)).bullets("Log")
        said = next((line.split(" · ") for line in reversed(lines) if f"`{self.finding.ref}`" in line), [])
        what = said[1].replace(escape(self.claims[0].person or ""), file_stem(path)) if len(said) > 2 else "Mentioned"
        title, link, day = escape(matter.title), file_stem(matter.path), self.finding.at.date()
        concerned = [path, *self._mentioned(matter.title, path)]
        for one in concerned:
            earlier = (entry for entry in self._note(one).entries if link in link_targets(entry.summary))
            if entry := next((entry for entry in earlier if entry.sources), None):
                told = NoteUpdate(
                    title, sentence(what if entry.day == day else f"{day}: {what}"), extends=entry.sources[0]
                )
            else:
                told = NoteUpdate(
                    title, f"{what}: [[{link}|{title}]]." if title == matter.title else f"{what}: [[{link}]]."
                )
            self._enter(one, told, concerned)

    def _take(self, path: str, claim: Claim) -> None:
        if claim.kind == "fact" and (told := facts.update_from_fact(claim, self._note(path))):
            mentioned = self._mentioned(claim.title, path)
            self._enter(path, told, mentioned)
            for other in mentioned:
                self._enter(other, NoteUpdate(told.title, sentence(f"{file_stem(path)}: {told.title}")), [path])
            self.noted.append(claim)
        for one in (path, *self._related(path)) if claim.is_reply else ():
            if told := facts.update_from_answer(claim, self._note(one), file_stem(path)):
                self._enter(one, told, [path])
                self.noted.append(claim)

    def _mentioned(self, text: str, own_path: str) -> list[str]:
        canon, types = self.run.canon, self.run.config.notes.types
        called = (people.bare_name(file_stem(own_path)), self.claims[0].person, self.run.config.owner.name)
        named = [
            name
            for name in named_in(text, known_in(canon, text, types))
            if not any(same_name(name, one) for one in called)
        ]
        notes = [note for name in named[:_MOST_RELATED] for note in entities_named(canon, name, types)[:1]]
        return _parseable_paths(notes, own_path)

    def _related(self, path: str) -> list[str]:
        """Deals and projects that link to the person, and in which their word therefore counts."""
        linking = self.run.canon.records.where(
            """number in (select record from links where relation = 'link' and target = ?) and +kind = ?
               and +missing_since is null order by path limit ?""",
            *(file_stem(path), Kind.ENTITY, _MOST_RELATED),
        )
        return _parseable_paths([note for note in linking if "person" not in note.fields.get("types", ())], path)

    def _enter(self, path: str, told: NoteUpdate, concerning: list[str]) -> None:
        mentions = tuple(file_stem(one) for one in concerning if one != path)
        self._write(path, Payload(date=self.finding.at.date(), src=self.finding.ref, mentions=mentions, **vars(told)))

    def _write(self, path: str, payload: Payload) -> None:
        known = known_in(self.run.canon, payload.summary, self.run.config.notes.types)
        self.texts[path] = written(self._text(path), payload, path=path, known=known)


def _person_of(matter: Record) -> str | None:
    name: str | None = matter.fields.get("person") or next(iter(matter.fields.get("people", ())), None)
    return name


def _parseable_paths(notes: list[Record], but: str) -> list[str]:
    return [note.path for note in notes if note.path != but and not note.problem]
