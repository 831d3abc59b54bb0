"""Ties a person to their note: finds it by their key or name, and names a new one."""

import re
from dataclasses import dataclass

from canon.filenames import is_special, labelled
from canon.graph import files_named
from canon.kinds import file_stem
from canon.records import Record
from canon.state import Frozen, Space
from canon.store import Canon
from canon.text import name_key
from pulse.language.names import name_words
from pulse.language.privacy import person_name
from pulse.notes.index import entities_named
from pulse.notes.payload import link_name
from pulse.run import Run

_MAX_NAMES = 10


class Binding(Frozen):
    """Ties the keyed hash of someone's handle or name to their note."""

    note: str
    source: str
    handle: bool
    began_relayed: bool = False
    """The note began with a mail that a service sent in their name."""
    via: str | None = None
    """The service, if the key is that of its mail in their name."""


BINDINGS = Space("person", Binding)


@dataclass(frozen=True, slots=True)
class NoteParty:
    """The other party of a message."""

    source: str
    name: str | None
    key: str | None
    has_handle: bool
    name_in_task: str | None = None
    """Another form of their name, from a Task that cites the message."""
    via: str | None = None
    """The service that wrote in their name. Its key finds their note again, and is no address of theirs."""

    @property
    def could_be_anyone(self) -> bool:
        """Whether a service gave only a first name. A note for that would stand beside the person's real one."""
        return bool(self.via) and len(name_words(self.name or "")) == 1


def note_known_by(canon: Canon, key: str) -> Record | None:
    """Return the note of the person with this keyed hash."""
    binding = canon.state.get(BINDINGS, key)
    notes = canon.index.notes_known_as(binding.note) if binding else []
    return next((note for note in notes if note.fields.get("types") or note.problem), None)


def bindings_of(canon: Canon, note: Record) -> dict[str, Binding]:
    """Return the keyed hashes by which a note's person is known."""
    return {key: binding for key, binding in canon.state.all(BINDINGS).items() if binding.note == note.id}


def noted_name(canon: Canon, display_name: str) -> str | None:
    """Return a person's name if a note has it. The name of anyone else who merely writes is not kept."""
    return person_name(display_name) if notes_named(canon, display_name) else None


def notes_named(canon: Canon, display_name: str) -> list[Record]:
    name = person_name(display_name)
    return canon.records.linked("name", name_key(link_name(name))) if name else []


def bare_name(note_name: str) -> str:
    """Return a note's name without the number that tells namesakes apart."""
    return re.sub(r" \(\d+\)$", "", note_name)


def find_note(run: Run, party: NoteParty) -> Record | None:
    """Return someone's note: the one bound to their key, else one with their name that is no namesake's."""
    if party.key and (note := note_known_by(run.canon, party.key)):
        return note
    # An owner who deleted the note that was bound has merged it with the namesake's.
    was_merged = bool(party.key and run.canon.state.get(BINDINGS, party.key))
    for name in filter(None, (party.name_in_task, party.name)):
        surname_last = " ".join(reversed(name.split(", ")))
        for spelling in dict.fromkeys([link_name(name), link_name(surname_last)]):
            for note in entities_named(run.canon, spelling, run.config.notes.types):
                if was_merged or not _belongs_to_namesake(run.canon, note, party, name):
                    return note
    return None


def _belongs_to_namesake(canon: Canon, note: Record, party: NoteParty, name: str) -> bool:
    bindings = bindings_of(canon, note).values()
    if party.has_handle and any(binding.handle and binding.source == party.source for binding in bindings):
        return True  # Two handles in one source are two people.
    # Across sources, a whole name is taken for one person, but a first name is not.
    is_first_name = " " not in name and name != party.name_in_task and name.isascii()
    return is_first_name and bool(bindings) and (party.has_handle or name_key(name) != name_key(file_stem(note.path)))


def new_note_path(run: Run, person: str) -> str | None:
    """Return where someone's note goes. An untyped note of the owner's that is already there becomes it."""
    name = link_name(person)
    if not any(map(str.isalpha, name)):
        return None
    if not _can_name_a_note(run.canon, name):
        name = labelled(name, "person")
    free_name = name
    number = 1
    while entities_named(run.canon, free_name, run.config.notes.types):
        number += 1
        free_name = f"{name} ({number})"
    folders = ("People", "people") if run.canon.index.has_entity_in("People") else ("people", "People")
    paths = [f"{folder}/{free_name}.md" for folder in folders]
    return next((path for path in paths if run.canon.find(path)), paths[0])


def _can_name_a_note(canon: Canon, name: str) -> bool:
    """Whether a name, which its sender chose, makes an ordinary file that takes over the links to no other."""
    # In a conflict copy's name the word stands in brackets or after a sign, and such a file is no record.
    if is_special(name) or re.search(r"[-_(].*conflict", name, re.IGNORECASE):
        return False
    taken = files_named(canon, name)
    return not taken or f"people/{name}.md" in taken or f"People/{name}.md" in taken


def new_alias(run: Run, party: NoteParty, note_name: str, known_as: list[str]) -> str | None:
    """Return someone's name if their note lacks it. Anyone can type a name, so not if it is another note's."""
    name = link_name(party.name or "")
    if not name or name_key(name) in map(name_key, (bare_name(note_name), *known_as)) or len(known_as) >= _MAX_NAMES:
        return None
    return None if entities_named(run.canon, name, run.config.notes.types) else name


def bind(canon: Canon, party: NoteParty, note: Record, *, is_new: bool = False) -> None:
    if party.key:
        binding = canon.state.get(BINDINGS, party.key)
        if not binding or binding.note != note.id:
            began_relayed = is_new and bool(party.via)
            binding = Binding(
                note=note.id, source=party.source, handle=party.has_handle, began_relayed=began_relayed, via=party.via
            )
            canon.state.put(BINDINGS, party.key, binding)
