"""Marked blocks, and the pages that hold nothing else: indexes, the map and the lists for the owner."""

import re
from collections.abc import Iterator, Sequence

from canon.markdown.document import Document
from canon.markdown.scanner import find_marked
from canon.store import Change
from pulse.tend.layout import folder_of, within
from pulse.tend.library import PAGE, NoteIndex, is_opted_out
from pulse.tend.note import VaultNote, new_note
from pulse.tend.steps import Action, TendContext

_LISTED = 200
_OPENING, _CLOSING = "<!-- pulse:{} -->", "<!-- /pulse:{} -->"


def marked(text: str, name: str) -> re.Match[str] | None:
    return find_marked(text, _OPENING.format(name), _CLOSING.format(name))


def with_block(document: Document, name: str, lines: Sequence[str]) -> Document:
    opening, closing = _OPENING.format(name), _CLOSING.format(name)
    return document.with_marked(opening, closing, "\n".join([opening, *lines, closing]))


def page_path(tending: TendContext, title: str, folder: str | None = None) -> str:
    """A note of the owner's keeps its name."""
    path = f"{folder or tending.layout.meta}{title}.md"
    note = tending.library.at(path)
    return path if not tending.canon.find(path) or (note and note.is_a(PAGE)) else f"{path[:-3]} (Pulse).md"


def keep_page(tending: TendContext, title: str, lines: Sequence[str], *, empty: str) -> Iterator[Action]:
    """A page in the meta folder. It is not made until it has something to say."""
    path = page_path(tending, title)
    if note := tending.library.at(path):
        if (document := with_block(note.document, "list", lines or [empty])).text != note.text:
            yield Action.of("Updated", title, note.change(document))
    elif lines:
        document = with_block(Document(new_note(title, {"type": PAGE}, "", tending.today)), "list", lines)
        yield Action.of("Updated", title, Change(path, 0, document.text))


def section(heading: str, items: Sequence[str], limit: int = _LISTED) -> list[str]:
    rest = [f"- and {len(items) - limit:,} more"] * (len(items) > limit)
    return ["", f"## {heading}", "", *(f"- {item}" for item in items[:limit]), *rest] if items else []


def keep_indexes(tending: TendContext, wanted: set[str]) -> Iterator[Action]:
    """Bring every marked index up to date, and give one to each `wanted` folder that has no index at all."""
    shelf = tending.library.shelf()
    folders = by_folder(shelf)
    for folder in sorted(wanted & folders.keys()):
        if not any(is_index(note) for note in tending.library.under(folder) if folder_of(note.path) == folder):
            title = f"{folder.rstrip('/').rpartition('/')[2]} index".capitalize()
            empty = Document(new_note(title, {"type": PAGE}, "", tending.today))
            document = with_block(empty, "index", _entries(shelf, folders[folder]))
            yield Action.of("Updated", title, Change(shelf.free_path(folder, title), 0, document.text))
    for note, document in outdated_indexes(tending, shelf):
        yield Action.of("Updated", note.name, note.change(document))


def outdated_indexes(tending: TendContext, shelf: NoteIndex) -> Iterator[tuple[VaultNote, Document]]:
    folders, layout = by_folder(shelf), tending.layout
    for note in shelf.everything.values():
        frozen = within(note.path, layout.daily, layout.archive, layout.templates) or is_opted_out(note)
        if marked(note.text, "index") and not frozen:
            document = with_block(note.document, "index", _entries(shelf, folders.get(folder_of(note.path), [])))
            if document.text != note.text:
                yield note, document


def by_folder(shelf: NoteIndex) -> dict[str, list[VaultNote]]:
    """What the index of each folder lists."""
    folders: dict[str, list[VaultNote]] = {}
    for note in shelf.everything.values():
        if not is_index(note) and not shelf.is_bookkeeping(note.path) and "superseded_by" not in note.fields:
            folders.setdefault(folder_of(note.path), []).append(note)
    return folders


def is_index(note: VaultNote) -> bool:
    return bool(re.fullmatch(r"[_0 -]*index", note.name, re.IGNORECASE) or marked(note.text, "index"))


def _entries(shelf: NoteIndex, notes: list[VaultNote]) -> list[str]:
    return [f"- {shelf.link(note.path)}" for note in sorted(notes, key=lambda note: note.name.casefold())]
