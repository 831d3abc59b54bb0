"""Keeps people's notes current: writes what a message means for the note of its other party."""

import logging
from dataclasses import dataclass, field, replace

from pydantic import ValidationError

from canon.dates import first_day
from canon.errors import BadInputError, ConflictError
from canon.kinds import Kind, as_list, current_values, entity_names, file_stem, is_entity
from canon.markdown.abridged import Abridged
from canon.markdown.document import Document
from canon.markdown.links import link_targets
from canon.markdown.note import Note
from canon.records import Record
from canon.store import Change
from canon.text import escape
from pulse.judge.findings import Claim, Finding, Told
from pulse.language.names import same_name
from pulse.language.phrasing import sentence
from pulse.notes import shape
from pulse.notes.index import entities_named, known_in, named_in
from pulse.notes.loops import roll_follow_up
from pulse.notes.payload import Fact, Payload
from pulse.notes.writer import abridged_for, new_note, with_payload
from pulse.run import Run
from pulse.tasks.bindings import NoteParty, bare_name, bind, find_note, new_alias, new_note_path
from pulse.tasks.deals import matter_meant, matters_of
from pulse.tasks.facts import NoteChange, Statement, update_from
from pulse.tasks.service import logged_event
from pulse.tasks.settling import update_from_answer

log = logging.getLogger(__name__)
_MAX_RELATED = 8
_MAX_SOURCES = 20
"""An entry with this many takes no more news until its obligation closes. The obligation's own Log has the rest."""
_MAX_TRIES = 5
_SURE_TO_MATTER = 0.85
"""From this confidence, which only a language model gives, a stranger's fact or news of an unknown deal is noted."""


def update_notes(run: Run, source: str, finding: Finding, claims: list[Claim]) -> list[Claim]:
    """Note the contact, and the claims that had an effect or are meant for a note. Return those that changed a fact."""
    noted = []
    for key in filter(None, dict.fromkeys([*(claim.person_key for claim in claims), finding.person_key])):
        theirs = [claim for claim in claims if claim.person_key == key]
        for _ in range(_MAX_TRIES):
            try:
                noted += _NoteWriter(run, source, finding, theirs).commit()
            except ConflictError:
                continue  # The owner saved the note meanwhile, so decide again from their text.
            except (BadInputError, ValidationError):
                # A note that does not parse, or cannot take an entry, must not cost the message its Task.
                log.info("message %s could not be noted", finding.key, exc_info=True)
            break
    return noted


@dataclass
class _NoteWriter:
    """Writes what one message means for one person. Every note that it changes goes in one commit."""

    run: Run
    source: str
    finding: Finding
    claims: list[Claim]
    drafts: dict[str, str] = field(default_factory=dict)
    """The new text of each note, by path. The person's own comes first."""
    abridged: dict[str, Abridged] = field(default_factory=dict)
    """What the drafts began as. They leave out the Log entries that this message has nothing to do with."""
    noted: list[Claim] = field(default_factory=list)

    def commit(self) -> list[Claim]:
        canon = self.run.canon
        obligations = self._obligations()
        party = self._party(obligations)
        if self.finding.via:
            party = replace(party, has_handle=False, via=self.finding.via)
        note = find_note(self.run, party)
        if note and not self.claims and self._is_current(note):
            bind(canon, party, note)
            return []
        if not note and (party.could_be_anyone or not self._deserves_a_note(obligations)):
            return []
        path = note.path if note else new_note_path(self.run, party.name_in_task or party.name or "")
        if path is None:
            return []
        self._set_type_and_alias(path, party)
        is_automatic_reply = not (self.finding.person_key or self.finding.from_owner or self.finding.via)
        if not is_automatic_reply:
            self._set_last_contact(path)
        for obligation in obligations:
            self._log_obligation(path, obligation)
        for claim in self.claims:
            if claim.kind == "fact":
                self._log_fact(path, claim)
            elif claim.is_answer:
                self._log_answer(path, claim)
        if rolled := roll_follow_up(self._note(path), self.run.today):
            self._write(path, rolled.payload(self.run.today))
        changes = []
        for draft_path, text in self.drafts.items():
            record = canon.find(draft_path)
            whole = self.abridged[draft_path].restore(text)
            changes.append(Change(draft_path, record.revision if record else 0, whole))
        saved = canon.commit(changes, author=self.run.author, why="noted" if self.claims else "contact")
        bind(canon, party, saved[0], is_new=note is None)
        return self.noted

    def _obligations(self) -> list[Record]:
        """Return the Tasks and waits that cite the message, and are with this person or give them a say."""
        if not self.claims or not self.claims[0].person:
            return []
        citing = self.run.canon.records.linked("source", self.finding.ref)
        with_say = [record for record in citing if not self.finding.from_owner and self._has_say(record)]
        return [record for record in citing if record in with_say or same_name(record.person, self.claims[0].person)]

    def _has_say(self, obligation: Record) -> bool:
        return self.finding.key in obligation.fields.get("evidence_keys", ())

    def _party(self, obligations: list[Record]) -> NoteParty:
        if not self.claims:
            return NoteParty(self.source, self.finding.person, self.finding.person_key, self.finding.has_handle)
        claim = self.claims[0]
        other_names = (obligation.person for obligation in obligations if obligation.person != claim.person)
        name_in_task = next((name for name in other_names if same_name(name, claim.person)), None)
        return NoteParty(self.source, claim.person, claim.person_key, claim.facts.has_handle, name_in_task)

    def _is_current(self, note: Record) -> bool:
        """Whether mere contact would change nothing. The index tells, so most messages of a chat cost no reading."""
        follow_up = note.fields.get("follow_up")
        is_overdue = bool(follow_up and follow_up < str(self.run.today))
        return note.fields.get("last_contact", "") >= str(self.finding.at.date()) and not is_overdue

    def _deserves_a_note(self, obligations: list[Record]) -> bool:
        stated = [claim for claim in self.claims if claim.kind == "fact" and _is_for_their_note(claim)]
        is_credible = any(claim.facts.known_sender or claim.confidence >= _SURE_TO_MATTER for claim in stated)
        return is_credible or any(map(self._has_say, obligations))

    def _set_type_and_alias(self, path: str, party: NoteParty) -> None:
        document = self._note(path).document
        fields = document.fields
        changes: dict[str, object] = {}
        if not fields.get("type") and not is_entity(fields, self.run.config.notes.types):
            changes["type"] = "person"
        if alias := new_alias(self.run, party, file_stem(path), entity_names(file_stem(path), fields)):
            changes["aliases"] = [*as_list(fields.get("aliases")), alias]
        self.drafts[path] = document.with_fields(changes).text

    def _set_last_contact(self, path: str) -> None:
        """Bring `last_contact` forward. It makes no Log entry, or a year of chat would bury everything else."""
        note = shape.with_sections(self._note(path))
        day = self.finding.at.date()
        if (last := first_day(current_values(note).get("last_contact", ""))) and last >= day:
            return
        sources = (self.finding.ref,)
        old = note.state.get("last_contact")
        score, _ = Fact(key="last_contact", value=str(day), importance=7, durability=5, confidence=10).score_and_route(
            sources
        )
        line = shape.bullet_line(old.label if old else "last_contact", str(day), sources, day, shape.score_part(score))
        note = note.edited([shape.replace_bullet(note, old, line)] if old else shape.new_bullets(note, [line]))
        self.drafts[path] = shape.with_mirrors(note, ["last_contact"]).text

    def _log_obligation(self, path: str, obligation: Record) -> None:
        """Log what the message did to an obligation, in each note concerned. An entry about it is extended."""
        event = logged_event(Document(self.run.canon.records.text(obligation)), self.finding.ref)
        event = event.replace(escape(self.claims[0].person or ""), file_stem(path)) if event else "Mentioned"
        title = escape(obligation.title)
        target = file_stem(obligation.path)
        link = f"[[{target}|{title}]]" if title == obligation.title else f"[[{target}]]"
        day = self.finding.at.date()
        concerned = [path, *self._mentioned(obligation.title, path)]
        for note_path in concerned:
            change = NoteChange(title, f"{event}: {link}.")
            entries = self._note(note_path).entries
            if earlier := [entry for entry in entries if entry.sources and target in link_targets(entry.summary)]:
                if obligation.is_open and len(earlier[0].sources) >= _MAX_SOURCES:
                    continue
                summary = event if earlier[0].day == day else f"{day}: {event}"
                change = NoteChange(title, sentence(summary), extends=earlier[0].sources[0])
            self._log(note_path, change, concerned)

    def _log_fact(self, path: str, claim: Claim) -> None:
        """Enter a fact in the note of its deal or project, else in the person's, with a pointer in those it names."""
        statement = Statement(claim.title, claim.told or Told(), self.finding.at.date())
        matter = matter_meant(statement, self._matters(path)) if statement.told.is_of_work else None
        if matter:
            news = replace(statement, words=f"{file_stem(path)}: {claim.title}")
            if change := update_from(news, self._note(matter.path)):
                self._log(matter.path, change, [path])
                self.noted.append(claim)
        elif _is_for_their_note(claim) and (change := update_from(statement, self._note(path))):
            mentioned = self._mentioned(claim.title, path)
            self._log(path, change, mentioned)
            for other in mentioned:
                self._log(other, NoteChange(change.title, sentence(f"{file_stem(path)}: {change.title}")), [path])
            self.noted.append(claim)

    def _log_answer(self, path: str, claim: Claim) -> None:
        """Apply an answer to the person's note, and to their deals and projects."""
        matters = [] if claim.kind in ("back", "staying") else self._matters(path)[:_MAX_RELATED]
        for note_path in (path, *_other_paths(matters, path)):
            if change := update_from_answer(claim, self._note(note_path), file_stem(path), self.finding.at.date()):
                self._log(note_path, change, [path])
                self.noted.append(claim)

    def _matters(self, path: str) -> list[Record]:
        return matters_of(self.run.canon, path, self._note(path))

    def _mentioned(self, text: str, own_path: str) -> list[str]:
        """Return the paths of the notes that a text names, apart from the person's and the owner's."""
        canon, types = self.run.canon, self.run.config.notes.types
        own_names = (bare_name(file_stem(own_path)), self.claims[0].person, self.run.config.owner.name)
        names = named_in(text, known_in(canon, text, types))
        others = [name for name in names if not any(same_name(name, own) for own in own_names)]
        notes = [note for name in others[:_MAX_RELATED] for note in entities_named(canon, name, types)[:1]]
        return _other_paths(notes, own_path)

    def _log(self, path: str, change: NoteChange, concerned: list[str]) -> None:
        mentions = tuple(file_stem(other) for other in concerned if other != path)
        self._write(path, Payload(date=self.finding.at.date(), src=self.finding.ref, mentions=mentions, **vars(change)))

    def _write(self, path: str, payload: Payload) -> None:
        known = known_in(self.run.canon, payload.summary, self.run.config.notes.types)
        self.drafts[path] = with_payload(self._text(path), payload, path=path, known=known)

    def _note(self, path: str) -> Note:
        return shape.read_note(self._text(path))

    def _text(self, path: str) -> str:
        """Return a note's draft, else its file's text, else that of a new note."""
        if path in self.drafts:
            return self.drafts[path]
        self.abridged[path] = self._read(path)
        return self.abridged[path].text

    def _read(self, path: str) -> Abridged:
        canon = self.run.canon
        record = canon.find(path)
        if record is None:
            return Abridged(new_note(path, "person"))
        record = canon.fresh(record)
        if record.problem or record.kind not in (Kind.ENTITY, Kind.NOTE):
            raise BadInputError(f"{path} is left alone.")
        citing = canon.records.linked("source", self.finding.ref)
        about = [self.finding.ref, *(file_stem(obligation.path) for obligation in citing)]
        return abridged_for(canon.records.text(record), about, self.finding.at.date(), self.run.today)


def _is_for_their_note(claim: Claim) -> bool:
    """News of a deal that has no note is mostly the day's routine, unless the judge is very sure that it matters."""
    return not (claim.told and claim.told.topic == "deal") or claim.confidence >= _SURE_TO_MATTER


def _other_paths(notes: list[Record], own_path: str) -> list[str]:
    """Return the paths of the notes that parse, apart from the person's own."""
    return [note.path for note in notes if note.path != own_path and not note.problem]
