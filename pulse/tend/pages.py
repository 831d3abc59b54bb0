"""The pages that tending keeps: the folders' indexes, and the lists for the owner in the meta folder."""

from collections.abc import Iterator, Sequence

from canon.markdown.document import Document
from canon.store import Change
from pulse.tend import MEMORY, Remembered
from pulse.tend.layout import folder_of, within
from pulse.tend.library import PAGE, NoteIndex
from pulse.tend.note import VaultNote, with_marked
from pulse.tend.steps import Action, TendContext

MAX_SUGGESTIONS = 20  # Of one kind at a time.
_OWED = "owes an index to "


def page_path(context: TendContext, title: str) -> str:
    """Return where a page goes in the meta folder. A note of the owner's with that name keeps it."""
    path = f"{context.layout.meta}{title}.md"
    note = context.library.at(path)
    is_ours = not context.canon.find(path) or (note and note.is_a(PAGE))
    return path if is_ours else f"{context.layout.meta}{title} (Pulse).md"


def keep_page(context: TendContext, title: str, lines: Sequence[str], *, empty: str) -> Iterator[Action]:
    """Bring a page in the meta folder up to date. It is not made until it has something to say."""
    path = page_path(context, title)
    if note := context.library.at(path):
        document = with_marked(note.document, "list", lines or [empty])
        if document.text != note.text:
            yield Action.of("Updated", title, note.change(document))
    elif lines:
        document = with_marked(context.new_note(title, {"type": PAGE}), "list", lines)
        yield Action.of("Updated", title, Change(path, 0, document.text))


def section(heading: str, items: Sequence[str], limit: int = 200) -> list[str]:
    """Return the lines of a heading with a bullet for each item, or none if there are no items."""
    bullets = [f"- {item}" for item in items[:limit]]
    if len(items) > limit:
        bullets.append(f"- and {len(items) - limit:,} more")
    return ["", f"## {heading}", "", *bullets] if items else []


def indexes_owed(context: TendContext, action: Action) -> dict[str, Remembered]:
    """Return what to remember of the folders that an action files a note in, until `keep_indexes` has seen them."""
    folders = {folder_of(item.subject) for item in action.log_items if item.verb == "Filed"}
    return {_OWED + folder: "yes" for folder in folders - {context.layout.meta}}


def keep_indexes(context: TendContext, wanted: set[str]) -> Iterator[Action]:
    """Bring every marked index up to date, and give one to each `wanted` or owed folder that has none at all."""
    owed = [key for key in context.canon.state.all(MEMORY) if key.startswith(_OWED)]
    wanted = wanted | {key.removeprefix(_OWED) for key in owed}
    index = context.library.index()
    for folder in sorted(wanted & index.by_folder.keys()):
        if not any(note.is_index for note in context.library.under(folder) if folder_of(note.path) == folder):
            title = f"{folder.rstrip('/').rpartition('/')[2]} index".capitalize()
            document = _with_entries(context.new_note(title, {"type": PAGE}), index, folder)
            yield Action.of("Updated", title, Change(index.free_path(folder, title), 0, document.text))
    if owed:
        yield Action(remember=dict.fromkeys(owed))
    for note, document in outdated_indexes(context, index):
        yield Action.of("Updated", note.name, note.change(document))


def outdated_indexes(context: TendContext, index: NoteIndex) -> Iterator[tuple[VaultNote, Document]]:
    """Yield each note whose marked index is out of date, with what it should say."""
    frozen = context.layout.daily, context.layout.archive
    for note in index.everything.values():
        if not note.has_marked_index or note.opted_out:
            continue
        if not within(note.path, *frozen) and not context.layout.is_template(note.path):
            document = _with_entries(note.document, index, folder_of(note.path))
            if document.text != note.text:
                yield note, document


def _with_entries(document: Document, index: NoteIndex, folder: str) -> Document:
    notes = sorted(index.by_folder.get(folder, []), key=lambda note: note.name.casefold())
    return with_marked(document, "index", [f"- {index.link(note.path)}" for note in notes])
