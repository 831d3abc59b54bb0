"""The vault's notes, their links and their likeness, each read once for as long as it does not change."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import date, datetime, tzinfo
from functools import cached_property

from canon.graph import Graph
from canon.kinds import Kind, file_stem
from canon.records import Record
from canon.store import Canon
from canon.text import escape
from pulse.tend.layout import Layout, is_guide, within
from pulse.tend.note import UNLINKABLE, VaultNote, label

RELATED_FROM = 0.15
"""The likeness from which a link between two notes is worth making."""
_KEY_TERMS = 10
_NOTES_PER_TERM = 16
_CANDIDATES = 6
Vector = dict[str, float]
PAGE = "tend-page"
"""The type of the indexes and lists that tending keeps. A link from one of them connects nothing."""
_MAX_NOTE_CHARS = 200_000


class Likeness:
    """The cosine of TF-IDF vectors, over the few notes that an index of each one's key terms offers."""

    def __init__(self, notes: Mapping[str, Counter[str]]) -> None:
        self._total = len(notes)
        self._spread = Counter(term for terms in notes.values() for term in terms)
        self._vectors = {path: self._vector(terms) for path, terms in notes.items()}
        self._holders: dict[str, list[str]] = defaultdict(list)
        for path, vector in self._vectors.items():
            for term in self._key_terms(vector, 2) + [term for term in vector if self._spread[term] == 1]:
                if len(self._holders[term]) < _NOTES_PER_TERM:
                    self._holders[term].append(path)

    def like_note(self, path: str) -> list[tuple[str, float]]:
        return self._near(self._vectors[path], 2, path)

    def like_text(self, terms: Counter[str]) -> list[tuple[str, float]]:
        return self._near(self._vector(terms), 1, "")

    def _near(self, vector: Vector, least_spread: int, itself: str) -> list[tuple[str, float]]:
        """Paths with their likeness from 0 to 1, the most alike first."""
        shared = Counter(path for term in self._key_terms(vector, least_spread) for path in self._holders.get(term, ()))
        del shared[itself]
        scored = [(path, _cosine(vector, self._vectors[path])) for path, _ in shared.most_common(_CANDIDATES)]
        return sorted(scored, key=lambda pair: (-pair[1], pair[0]))

    def _key_terms(self, vector: Vector, least_spread: int) -> list[str]:
        shared = (term for term in vector if self._spread[term] >= least_spread)
        return heapq.nlargest(_KEY_TERMS, shared, key=lambda term: (vector[term], term))

    def _vector(self, terms: Counter[str]) -> Vector:
        weights = {
            term: (1 + math.log(count)) * math.log(1 + (self._total + 1) / max(self._spread[term], 1))
            for term, count in terms.items()
        }
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}


def _cosine(one: Vector, other: Vector) -> float:
    return round(sum(one[term] * other[term] for term in one.keys() & other.keys()), 6)


class Library:
    def __init__(self, canon: Canon, layout: Layout, zone: tzinfo) -> None:
        self.canon, self.layout, self._zone = canon, layout, zone
        self._read: dict[tuple[int, int], VaultNote] = {}
        self._shelf: NoteIndex | None = None

    def shelf(self) -> "NoteIndex":
        """The same object until a file changes."""
        edition = self.canon.history.last_seq()
        if self._shelf is None or self._shelf.edition != edition:
            self._shelf = NoteIndex(self, edition)
        return self._shelf

    def read(self, record: Record) -> VaultNote:
        key = record.number, record.revision
        if key not in self._read:
            self._read[key] = VaultNote(record, self.canon.records.text(record))
        return self._read[key]

    def at(self, path: str) -> VaultNote | None:
        record = self.canon.find(path)
        return self.read(record) if record and not record.problem else None

    def under(self, folder: str) -> list[VaultNote]:
        records = [
            record
            for record in self.canon.index.present(folder)
            if record.kind in (Kind.NOTE, Kind.ENTITY) and not record.problem
        ]
        return [self.read(record) for record in records if not is_guide(record.path)]

    def arrived(self, record: Record) -> datetime:
        """When its file was written, or when Pulse first saw it if that was earlier."""
        seen = self.canon.history.first_seen(record.number).astimezone(self._zone)
        try:
            return min(seen, datetime.fromtimestamp((self.canon.vault.root / record.path).stat().st_mtime, self._zone))
        except (OSError, ValueError, OverflowError):
            return seen

    def created(self, note: VaultNote) -> date:
        return note.day("created", "date") or self.arrived(note.record).date()


class NoteIndex:
    """The library at one moment."""

    def __init__(self, library: Library, edition: int) -> None:
        self.edition = edition
        self._library, self._layout = library, library.layout

    @cached_property
    def everything(self) -> dict[str, VaultNote]:
        return {note.path: note for note in self._library.under("")}

    @cached_property
    def notes(self) -> dict[str, VaultNote]:
        """What the vault knows: no journal, template, page of tending's, or note that is on its way in or out."""
        layout = self._layout
        apart = layout.inbox, layout.processed, layout.log, layout.reviews, layout.archive, layout.daily
        return {
            path: note
            for path, note in self.everything.items()
            if not within(path, *apart, layout.templates, "tasks/", "threads/")
            and not note.fields.keys() & {"superseded_by", "kanban_plugin", "excalidraw_plugin", "task"}
            and not note.is_a(PAGE, "progress")
            and path != layout.board
            and not is_opted_out(note)
            and len(note.text) <= _MAX_NOTE_CHARS
        }

    @cached_property
    def graph(self) -> Graph:
        return Graph(self._library.canon)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness({path: note.terms for path, note in self.notes.items()})

    def is_bookkeeping(self, path: str) -> bool:
        note, layout = self.everything.get(path), self._layout
        return path == layout.board or within(path, layout.log) or (note is not None and note.is_a(PAGE))

    def inbound(self, path: str) -> list[str]:
        """The notes that chose to link to it."""
        sources = self.graph.inbound(path)
        return [one for one in sources if not self.is_bookkeeping(one) and not self._only_lists(one)]

    def link(self, path: str, text: str | None = None) -> str:
        """By its name alone, unless another file has that name. The file need not exist yet."""
        name = file_stem(path)
        alone = self._names[name.casefold()] == (path in self._paths)
        target, shown = name if alone else path.removesuffix(".md"), label(text) if text else name
        if UNLINKABLE.search(target):
            return escape(text or name)
        return f"[[{target}]]" if shown == target else f"[[{target}|{shown}]]"

    def free_path(self, folder: str, name: str, taken: Collection[str] = (), *, copy_of: str = "") -> str:
        """With a name of its own, or it would take over the links to another note. A copy may share its original's."""
        canon, number = self._library.canon, 1
        while True:
            path = f"{folder}{name}{f' {number}' * (number > 1)}.md"
            namesakes = self._names[file_stem(path).casefold()] - (file_stem(path) == file_stem(copy_of))
            if not (namesakes or path in taken or canon.find(path) or (canon.vault.root / path).exists()):
                return path
            number += 1

    def held_by_links(self, moves: Mapping[str, str]) -> set[str]:
        """The files that cannot make their move, because a link would then lead elsewhere or nowhere."""
        edges = [edge for edge in self.graph.broken_by(moves) if not self.is_bookkeeping(edge.source)] if moves else []
        names = {file_stem(edge.path or "").casefold() for edge in edges}
        sources = {edge.source for edge in edges}
        return {path for path in moves if path in sources or file_stem(path).casefold() in names}

    def _only_lists(self, source: str) -> bool:
        """An original names its filed copy, and an index names all that is in its folder."""
        note = self.everything.get(source)
        return note is not None and ("processed_to" in note.fields or "<!-- pulse:index" in note.text)

    @cached_property
    def _paths(self) -> set[str]:
        return self._library.canon.index.paths()

    @cached_property
    def _names(self) -> Counter[str]:
        return Counter(file_stem(path).casefold() for path in self._paths)


def is_opted_out(note: VaultNote) -> bool:
    return note.values("tend") in (["no"], ["false"], ["off"])
