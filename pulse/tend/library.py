"""The vault's notes, their links and their likeness, each read once for as long as it does not change."""

from collections.abc import Collection, Mapping
from datetime import date, datetime, tzinfo
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING

from adapters.sources.items import digest
from canon.filenames import is_special, labelled
from canon.graph import Graph
from canon.kinds import Kind, file_stem
from canon.records import Record
from canon.store import Canon
from canon.text import caseless, escape
from pulse.tend.layout import Layout, folder_of, is_guide, within
from pulse.tend.memos import Memos
from pulse.tend.naming import NoteNames
from pulse.tend.note import UNLINKABLE, VaultNote, link_label

if TYPE_CHECKING:
    from pulse.tend.likeness import Likeness

PAGE = "tend-page"
"""The type of the indexes and lists that tending keeps. A link from one of them connects nothing."""
_MAX_NOTE_CHARS = 200_000


class Library:
    """Reads notes from canon, and parses each revision once."""

    def __init__(self, canon: Canon, layout: Layout, zone: tzinfo) -> None:
        self.canon = canon
        self.layout = layout
        self.memos = Memos(canon)
        self._zone = zone
        self._parsed: dict[tuple[int, int], VaultNote] = {}
        self._index: NoteIndex | None = None

    def index(self) -> "NoteIndex":
        """Return the index of the vault as it is now. It is the same object until a file changes."""
        seq = self.canon.history.last_seq()
        if self._index is None or self._index.seq != seq:
            self._index = NoteIndex(self, seq)
        return self._index

    def read(self, record: Record) -> VaultNote:
        key = record.number, record.revision
        if key not in self._parsed:
            self._parsed[key] = VaultNote(record, self.canon, self.memos)
        return self._parsed[key]

    def at(self, path: str) -> VaultNote | None:
        record = self.canon.find(path)
        return self.read(record) if record and not record.problem else None

    def under(self, folder: str) -> list[VaultNote]:
        """Return the notes in a folder and below it, but for AGENTS.md and those that do not parse."""
        records = (record for record in self.canon.index.present(folder) if record.kind in (Kind.NOTE, Kind.ENTITY))
        return [self.read(record) for record in records if not record.problem and not is_guide(record.path)]

    def arrived(self, record: Record) -> datetime:
        """Return when a file was written, or when Pulse first saw it if that was earlier."""
        seen = self.canon.history.first_seen(record.number).astimezone(self._zone)
        try:
            return min(seen, datetime.fromtimestamp((self.canon.vault.root / record.path).stat().st_mtime, self._zone))
        except (OSError, ValueError, OverflowError):
            return seen

    def created(self, note: VaultNote) -> date:
        return note.day("created", "date") or self.arrived(note.record).date()


class NoteIndex:
    """The vault's notes at one moment, with their links, names and likeness."""

    def __init__(self, library: Library, seq: int) -> None:
        self.seq = seq
        self._library = library
        self._layout = library.layout

    @cached_property
    def everything(self) -> dict[str, VaultNote]:
        return {note.path: note for note in self._library.under("")}

    @cached_property
    def notes(self) -> dict[str, VaultNote]:
        """The notes that hold knowledge: no journal, template, page of tending's, or note on its way in or out."""
        layout = self._layout
        excluded = layout.inbox, layout.processed, layout.log, layout.reviews, layout.archive
        return {
            path: note
            for path, note in self.everything.items()
            if not within(path, *excluded, "tasks/", "threads/")
            and not (layout.is_template(path) or layout.is_daily(path))
            and not note.fields.keys() & {"superseded_by", "kanban_plugin", "excalidraw_plugin", "task"}
            and not note.is_a(PAGE, "progress")
            and path != layout.board
            and not note.opted_out
            and note.length <= _MAX_NOTE_CHARS
        }

    @cached_property
    def by_folder(self) -> dict[str, list[VaultNote]]:
        """The notes that each folder's index should list."""
        folders: dict[str, list[VaultNote]] = {}
        for path, note in self.everything.items():
            if not note.is_index and not self.is_bookkeeping(path) and "superseded_by" not in note.fields:
                folders.setdefault(folder_of(path), []).append(note)
        return folders

    @cached_property
    def graph(self) -> Graph:
        return Graph(self._library.canon)

    @cached_property
    def likeness(self) -> "Likeness":
        """That of the plain notes. A person's or a deal's is found by its name."""
        from pulse.tend.likeness import Likeness  # It loads numpy, and a wake imports this module for the board.

        notes = [note for note in self.notes.values() if note.record.kind is Kind.NOTE and not note.is_index]
        templates = (note for path, note in self.everything.items() if self._layout.is_template(path))
        unfilled = {template.summary.words for template in templates if template.is_prose}
        notes = [note for note in notes if note.has_a_topic and note.summary.words not in unfilled]
        return Likeness(self._library.canon, self._library.memos, notes)

    @cached_property
    def names(self) -> NoteNames:
        return NoteNames(self.notes, self.graph.resolve)

    @cached_property
    def hubs(self) -> list[str]:
        return [path for path, note in self.notes.items() if note.is_hub]

    @cached_property
    def gist(self) -> str:
        """A digest that changes when a note comes, goes, moves, says something else or becomes a hub."""
        return digest(*(f"{note.path} {note.gist} {note.is_hub}" for note in self.likeness.notes))

    def is_bookkeeping(self, path: str) -> bool:
        """Tell whether a file is the board, a log or one of tending's pages."""
        note = self.everything.get(path)
        return path == self._layout.board or within(path, self._layout.log) or (note is not None and note.is_a(PAGE))

    def inbound(self, path: str) -> list[str]:
        """Return the notes that chose to link to a file."""
        return [source for source in self.graph.inbound(path) if source not in self._listing]

    def link(self, path: str, text: str | None = None) -> str:
        """Return a wikilink, by name alone unless another file has that name. The file need not exist yet."""
        name = file_stem(path)
        target = name if self._namesakes(path) <= {path} else path.removesuffix(".md")
        if UNLINKABLE.search(target):
            return escape(text or name)
        shown = link_label(text) if text else name
        return f"[[{target}]]" if shown == target else f"[[{target}|{shown}]]"

    def named(self, name: str) -> set[str]:
        """Return the paths of the files with a name, in any letter case."""
        return self._paths_by_name.get(caseless(name), set())

    def free_path(self, folder: str, name: str, taken: Collection[str] = (), *, copy_of: str = "") -> str:
        """Return a path whose name no file has, so that it takes over no links. A copy may share its original's."""
        canon = self._library.canon
        if is_special(name):
            name = labelled(name, "note")

        def is_free(path: str) -> bool:
            allowed = {copy_of} if file_stem(path) == file_stem(copy_of) else set()
            occupied = path in taken or canon.find(path) or (canon.vault.root / path).exists()
            return self._namesakes(path) <= allowed and not occupied

        numbered = (f"{folder}{name} {number}.md" for number in count(2))
        return next(filter(is_free, chain([f"{folder}{name}.md"], numbered)))

    def held_by_links(self, moves: Mapping[str, str]) -> set[str]:
        """Return the files that cannot make their move, because a link would then lead elsewhere or nowhere."""
        if not moves:
            return set()
        edges = [edge for edge in self.graph.broken_by(moves) if not self.is_bookkeeping(edge.source)]
        names = {file_stem(edge.path or "").casefold() for edge in edges}
        sources = {edge.source for edge in edges}
        return {path for path in moves if path in sources or file_stem(path).casefold() in names}

    @cached_property
    def _listing(self) -> set[str]:
        """The files whose links are no choice. An original names its filed copy, and an index all in its folder."""
        return {self._layout.board} | {
            path
            for path, note in self.everything.items()
            if "processed_to" in note.fields or note.has_marked_index or self.is_bookkeeping(path)
        }

    def _namesakes(self, path: str) -> set[str]:
        return self.named(file_stem(path))

    @cached_property
    def _paths_by_name(self) -> dict[str, set[str]]:
        paths: dict[str, set[str]] = {}
        for path in self._library.canon.index.paths():
            paths.setdefault(caseless(file_stem(path)), set()).add(path)
        return paths
