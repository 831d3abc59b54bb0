"""Finds the deal or project that someone's news belongs to."""

from collections.abc import Sequence

from canon.kinds import file_stem
from canon.markdown.links import link_targets
from canon.markdown.note import Note
from canon.records import Record
from canon.store import Canon
from canon.text import name_key
from pulse.judge.findings import Told
from pulse.notes.index import entities_named, known_in, named_in
from pulse.notes.loops import is_closed, is_deal

_MOST = 20


def matters_of(canon: Canon, person_path: str, note: Note) -> list[Record]:
    """Return the notes of the deals, projects and firms that link to a person, or that their State links to."""
    canon.records.finish_indexing()
    names = link_targets(" ".join([str(note.document.fields), *(bullet.value for bullet in note.bullets)]))
    linked = [other for name in names[:_MOST] for other in canon.records.linked("name", name_key(name))]
    notes = {one.path: one for one in (*canon.index.entities_linking_to(file_stem(person_path), _MOST), *linked)}
    return [one for one in notes.values() if "person" not in one.fields.get("types", ["person"]) and not one.problem]


def matter_meant(told: Told, matters: list[Record]) -> Record | None:
    """Return the one that the conversation names. If it names none, a deal's news is of the person's only open deal."""
    named = [note for note in matters if file_stem(note.path) in told.about and "org" not in note.fields["types"]]
    if named or told.topic != "deal":
        return named[0] if len(named) == 1 else None
    deals = list(filter(is_open_deal, matters))
    is_of_another = set(told.about) - {file_stem(note.path) for note in matters}
    return deals[0] if len(deals) == 1 and not is_of_another else None


def is_open_deal(note: Record) -> bool:
    return is_deal(note.fields["types"]) and not is_closed(note.fields.get("stage", ""))


def matters_named_in(canon: Canon, text: str, types: Sequence[str]) -> list[str]:
    """Return the names of the notes that a text names, but for people's."""
    notes = (entities_named(canon, name, types) for name in named_in(text, known_in(canon, text, types))[:_MOST])
    return [file_stem(note.path) for named in notes for note in named[:1] if "person" not in note.fields["types"]]
