"""The page that shows what the notes are about, and how they hang together."""

import heapq
from collections import Counter
from collections.abc import Iterator

from canon.text import escape
from pulse.language.phrasing import counted
from pulse.tend.broken_links import unresolved_links
from pulse.tend.clusters import clusters
from pulse.tend.layout import folder_of, within
from pulse.tend.library import NoteIndex
from pulse.tend.pages import MAX_SUGGESTIONS, section
from pulse.tend.steps import PassContext

MAP = "Knowledge map"
_MAX_LINES = 50
_SHOWN_OF_A_CLUSTER = 12


def map_lines(context: PassContext) -> list[str]:
    index = context.index
    sizes = sorted(Counter(folder_of(path) for path in index.notes).items())
    folders = [f"{escape(folder) or 'At the top of the vault'}: {counted(size, 'note')}" for folder, size in sizes]
    is_template = context.layout.is_template
    inbound = {path: sum(not is_template(source) for source in index.inbound(path)) for path in index.notes}
    central = heapq.nsmallest(MAX_SUGGESTIONS, inbound, key=lambda path: (-inbound[path], path))
    most_linked = [f"{index.link(path)}, from {inbound[path]} notes" for path in central if inbound[path] > 1]
    return [
        *section("Clusters", sorted(_cluster_lines(context))),
        *section("Folders", folders, _MAX_LINES),
        *section("Hubs", list(map(index.link, index.hubs)), _MAX_LINES),
        *section("Most linked", most_linked),
        *section("Not written yet", _most_wanted(context)),
        *section("Open questions", list(map(index.link, open_questions(index))), _MAX_LINES),
        *section("About you", [index.link(path) for path in index.notes if within(path, context.layout.meta)]),
    ]


def open_questions(index: NoteIndex) -> list[str]:
    return [path for path, note in index.notes.items() if note.is_a("question") and note.values("status") == ["open"]]


def _cluster_lines(context: PassContext) -> Iterator[str]:
    for name, paths in clusters(context):
        shown = ", ".join(map(context.index.link, sorted(paths[:_SHOWN_OF_A_CLUSTER])))
        more = f" and {len(paths) - _SHOWN_OF_A_CLUSTER:,} more" if len(paths) > _SHOWN_OF_A_CLUSTER else ""
        yield f"**{escape(name)}**: {shown}{more}"


def _most_wanted(context: PassContext) -> list[str]:
    """Return the names that several notes link to, and that have no note."""
    unwritten = unresolved_links(context, context.index).unwritten
    wanted = Counter(target for target, _ in sorted({(edge.target, edge.source) for edge in unwritten}))
    return [f"{escape(name)}, from {times} notes" for name, times in wanted.most_common(MAX_SUGGESTIONS) if times > 1]
