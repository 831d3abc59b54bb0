"""The step itself. Each item becomes Tasks and a note of Pulse's; the owner's file is stamped, and moved aside."""

from collections.abc import Iterator
from itertools import chain, count

from adapters.sources.items import digest
from canon.errors import BadInputError
from canon.text import escape
from pulse.tend.inbox import reading
from pulse.tend.inbox.item import PATIENCE, InboxItem
from pulse.tend.layout import within
from pulse.tend.library import is_opted_out
from pulse.tend.note import VaultNote
from pulse.tend.pages import is_index, keep_indexes
from pulse.tend.steps import OwnerQuestion, Remark, StepOutput, TendContext


def triage(tending: TendContext) -> Iterator[StepOutput]:
    layout, shelf = tending.layout, tending.library.shelf()
    leaving = [note.path for note in _items(tending) if not reading.is_capture_list(note)]
    moves = {path: _aside(tending, path[len(layout.inbox) :]) for path in leaving}
    # Obsidian matches a link against the end of a path, so `[[inbox/Walks]]` finds `processed/inbox/Walks.md`.
    moves |= {path: _aside(tending, path) for path in shelf.held_by_links(moves)}
    held = shelf.held_by_links(moves)
    filled: set[str] = set()
    for note in _items(tending):
        item = InboxItem(tending, shelf, note, None if note.path in held else moves.get(note.path))
        try:
            if action := item.process():
                yield action
        except BadInputError as error:
            yield Remark(f"{note.path} stays in the inbox, because {error}.")
        filled |= item.folders
    yield from keep_indexes(tending, filled - {layout.meta})
    yield from _questions(tending, held)


def _items(tending: TendContext) -> list[VaultNote]:
    layout = tending.layout
    return [
        note
        for note in tending.library.under(layout.inbox)
        if not within(note.path, layout.processed, layout.log, layout.daily)
        and note.path != layout.board
        and not is_index(note)
        and not is_opted_out(note)
    ]


def _aside(tending: TendContext, ending: str) -> str:
    """A free path in the processed folder. The file keeps its name, because links go by name."""
    between = chain(["", f"{tending.today}/"], (f"{tending.today} {number}/" for number in count(2)))
    places = (f"{tending.layout.processed}{folder}{ending}" for folder in between)
    return next(path for path in places if not tending.canon.find(path))


def _questions(tending: TendContext, held: set[str]) -> Iterator[OwnerQuestion]:
    layout, shelf = tending.layout, tending.library.shelf()
    for note in tending.library.under(layout.processed) + _items(tending):
        if note.values("unclear") in (["yes"], ["true"]):
            yield OwnerQuestion(
                f"unclear-{digest(note.name, note.words)[:8]}",
                f"Decide what to do with the unclear {shelf.link(note.path)}",
            )
        elif note.path in held and "processed_to" in note.fields:
            text = f"Move {shelf.link(note.path)} to {escape(layout.processed)} in Obsidian, which mends its links"
            yield OwnerQuestion(f"linked-{digest(note.path)[:8]}", text)
    if (tending.canon.vault.root / layout.inbox).is_dir():
        files = [
            path
            for path in tending.canon.vault.attachments()
            if within(path, layout.inbox) and not within(path, layout.processed, layout.log) and _is_old(tending, path)
        ]
        if loose := sorted(path for path in files if not shelf.graph.inbound(path)):
            names = ", ".join(escape(path[len(layout.inbox) :]) for path in loose[:3])
            yield OwnerQuestion(
                "files", f"File what is no note in the inbox: {names}{' and more' * (len(loose) > 3)}", loose
            )


def _is_old(tending: TendContext, path: str) -> bool:
    try:
        return tending.now.timestamp() - (tending.canon.vault.root / path).lstat().st_mtime >= PATIENCE.total_seconds()
    except OSError:
        return False
