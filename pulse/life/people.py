"""Which note is about the other party of a message. A keyed hash of their handle tells, and a name only at first."""

import re
from dataclasses import dataclass
from itertools import count

from canon.kinds import Kind, file_stem
from canon.note_words import name_key
from canon.records import Record
from canon.store import Canon
from pulse.notes.index import entities_named
from pulse.notes.payload import link_name
from pulse.privacy import person_name
from pulse.wake.context import Run

_SPACE = "person"
_MOST_NAMES = 10
_NUMBERED = re.compile(r" \(\d+\)$")
_LINKED_BY_PULSE = ("now", "mind", "direction", "portfolio")


@dataclass(frozen=True, slots=True, kw_only=True)
class Party:
    name: str | None
    key: str | None
    source: str
    has_handle: bool
    also: str | None = None
    """Their name in a Task that the message joined."""


def note_of(run: Run, party: Party) -> Record | None:
    bound = run.canon.state.get(_SPACE, party.key) if party.key else None
    if bound and (note := _bound_note(run.canon, bound["note"])):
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
    bound = canon.state.get(_SPACE, key)
    return _bound_note(canon, bound["note"]) if bound else None


def noted_name(canon: Canon, display_name: str) -> str | None:
    """The name, if a note has it. That of anyone else who merely writes is not kept."""
    name = person_name(display_name)
    return name if name and canon.records.linked("name", name_key(link_name(name))) else None


def new_note_path(run: Run, party: Party) -> str | None:
    """Where their note goes. An untyped note of the owner's that is already there becomes it."""
    canon, name = run.canon, link_name(party.also or party.name or "")
    if not any(map(str.isalpha, name)):
        return None
    capital = canon.db.value("select 1 from records where path between 'People/' and 'People0' and +kind = 'entity'")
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
    bound = canon.state.get(_SPACE, party.key) if party.key else None
    if party.key and (not bound or bound["note"] != note.id):
        canon.state.put(_SPACE, party.key, {"note": note.id, "source": party.source, "handle": party.has_handle})


def keys_of(canon: Canon, note: Record) -> dict[str, dict[str, object]]:
    """The keyed hashes by which a note's person is known."""
    return {key: bound for key, bound in canon.state.all(_SPACE).items() if bound["note"] == note.id}


def bare_name(note_name: str) -> str:
    """Without the number that tells a namesake's note apart."""
    return _NUMBERED.sub("", note_name)


def _bound_note(canon: Canon, note_id: str) -> Record | None:
    """A note that was renamed in Obsidian still has its heading."""
    here = "kind = ? and id = ? and missing_since is null"
    found = canon.records.where(here, Kind.ENTITY, note_id) or canon.records.where(here, Kind.NOTE, note_id)
    titled = "number in (select rowid from search where title match ?) and title = ? and +kind = ?"
    phrase = '"' + note_id.replace('"', '""') + '"'
    found = found or canon.records.where(f"{titled} and +missing_since is null", phrase, note_id, Kind.ENTITY)
    return next((note for note in found if note.fields.get("types") or note.problem), None)


def _is_a_namesakes(canon: Canon, note: Record, party: Party, name: str) -> bool:
    """One source with two handles has two people. Across sources a whole name is taken for one, a first name not."""
    others = keys_of(canon, note).values()
    if party.has_handle and any(one["handle"] and one["source"] == party.source for one in others):
        return True
    mere_first_name = " " not in name and name != party.also and name.isascii()
    return mere_first_name and (bool(others) and (party.has_handle or name_key(name) != name_key(file_stem(note.path))))
