"""Tells when a note is cited as the source of its own fact. That backs nothing, so it counts as no source."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple
from urllib.parse import parse_qs, unquote

from canon.text import name_key

_IN_THE_VAULT = re.compile(r"(?:obsidian://|vault://|vadimgest://obsidian/)(.*)|\[\[([^|]*).*\]\]", re.IGNORECASE)
_OBSIDIAN_ACTION = re.compile(r"[\w-]+/?\?(.*=.*)")


class CitedPlace(NamedTuple):
    """Where in the vault a source points. Both parts are spelled by `name_key`."""

    note: str
    """A path or a name, without `.md`. Empty in a link within the note."""
    heading: str

    @property
    def name(self) -> str:
        return self.note.rpartition("/")[2]

    def is_at(self, path: str) -> bool:
        return f"/{_note_key(path)}".endswith(f"/{self.note}")


class NoteLocation(NamedTuple):
    """What a reader knows of where a note lies."""

    path: str = ""
    paths_named: Callable[[str], Iterable[str]] | None = None
    """Given a note's name, returns at least the vault's paths that have it."""

    def is_cited_by(self, place: CitedPlace, names: Iterable[str]) -> bool:
        """Whether a source points at this note. Without a path, the names that the note gives itself must tell."""
        if not place.note:
            return True
        return place.is_at(self.path) if self.path else place.name in map(name_key, names)

    def was_cited_by(self, place: CitedPlace, names: Iterable[str]) -> bool:
        """Whether a source may point at where this note lay before a move or a rename: no other note answers to it."""
        others = [path for path in self.paths_named(place.name) if path != self.path] if self.paths_named else []
        if any(map(place.is_at, others)):
            return False
        if place.name in (_name_of(self.path), *map(name_key, names)):
            return True
        return self.paths_named is not None and place.name not in map(_name_of, others)


def cited_place(source: str) -> CitedPlace | None:
    """Read a reference to a note of the vault. None for any other source."""
    found = _IN_THE_VAULT.fullmatch(source)
    if not found:
        return None
    target = found[2] if found[1] is None else unquote(found[1])
    if action := _OBSIDIAN_ACTION.fullmatch(found[1] or ""):  # As Obsidian's "Copy Obsidian URL" writes it.
        query = parse_qs(action[1])
        if "file" not in query:
            return None
        target = query["file"][0]
    note, _, heading = target.partition("#")
    return CitedPlace(_note_key(note), name_key(heading))


def by_name(paths: Iterable[str]) -> Callable[[str], list[str]]:
    """Return a `NoteLocation.paths_named` for these paths."""
    named = defaultdict(list)
    for path in paths:
        named[_name_of(path)].append(path)
    return lambda name: named.get(name, [])


def _note_key(path: str) -> str:
    return name_key(path).removeprefix("./").strip("/").removesuffix(".md")


def _name_of(path: str) -> str:
    return _note_key(path).rpartition("/")[2]
