"""Finds what is wrong in the vault. It mends nothing: each kind gets one card, and its list goes on one page."""

from collections.abc import Iterator

from canon.kinds import Kind, file_stem
from canon.text import escape, one_line
from pulse.language.phrasing import counted
from pulse.notes.lint import lint
from pulse.tend.layout import folder_of, within
from pulse.tend.library import NoteIndex
from pulse.tend.pages import by_folder, is_index, keep_page, marked, outdated_indexes, page_path, section
from pulse.tend.steps import OwnerQuestion, StepOutput, TendContext

_PAGE = "Vault health"


def check_health(tending: TendContext) -> Iterator[StepOutput]:
    shelf = tending.library.shelf()
    kinds = {
        ("broken-links", "Mend", "broken link", "broken links"): _broken_links(tending, shelf),
        ("orphans", "Connect", "orphan note", "orphan notes"): _orphans(tending, shelf),
        ("stale-indexes", "Update", "stale index", "stale indexes"): _stale_indexes(tending, shelf),
        ("lint", "Mend", "lint finding", "lint findings"): _lint_findings(tending, shelf),
    }
    lines = [line for (*_, plural), found in kinds.items() for line in section(plural.capitalize(), found)]
    yield from keep_page(tending, _PAGE, lines, empty="Nothing is wrong.")
    page = tending.library.shelf().link(page_path(tending, _PAGE))
    for (key, verb, noun, plural), found in kinds.items():
        if found:
            yield OwnerQuestion(key, f"{verb} {counted(len(found), noun, plural)}, listed in {page}", found)


def _broken_links(tending: TendContext, shelf: NoteIndex) -> list[str]:
    layout = tending.layout
    # This run may yet write the three, and the next must find the same.
    coming = {str(tending.today), file_stem(layout.board).casefold(), _PAGE.casefold()}
    edges = (
        edge
        for edge in shelf.graph.broken()
        if not within(edge.source, layout.templates, layout.archive, layout.processed)
        and not shelf.is_bookkeeping(edge.source)
        and edge.source not in ("NOW.md", "Portfolio.md")
        and edge.target.casefold() not in coming
    )
    return list(
        dict.fromkeys(f"{shelf.link(edge.source)} links to `{one_line(str(edge)).replace('`', '')}`" for edge in edges)
    )


def _orphans(tending: TendContext, shelf: NoteIndex) -> list[str]:
    def is_linked(path: str) -> bool:
        return bool(shelf.graph.outbound(path) or shelf.inbound(path))

    return [
        shelf.link(path)
        for path, note in shelf.notes.items()
        if not (is_linked(path) or is_index(note) or within(path, tending.layout.meta))
    ]


def _stale_indexes(tending: TendContext, shelf: NoteIndex) -> list[str]:
    found = [
        f"{shelf.link(note.path)} is out of date; `pulse tend` renews it"
        for note, _ in outdated_indexes(tending, shelf)
    ]
    folders = by_folder(shelf)
    for note in shelf.notes.values():
        if is_index(note) and not marked(note.text, "index") and (listed := set(shelf.graph.outbound(note.path))):
            beside = {one.path for one in folders.get(folder_of(note.path), [])}
            if beside & listed and (missing := sorted(beside - listed)):
                found.append(
                    f"{shelf.link(note.path)} lacks {counted(len(missing), 'note')}, such as {shelf.link(missing[0])}"
                )
    return found


def _lint_findings(tending: TendContext, shelf: NoteIndex) -> list[str]:
    layout, types = tending.layout, tending.home.config.notes.types
    unread = tending.canon.index.unreadable()
    found = [
        f"{shelf.link(record.path)} is left alone, because {escape(record.problem or '')}"
        for record in unread
        if not within(record.path, layout.templates, layout.archive)
    ]
    for note in shelf.notes.values():
        if note.record.kind is Kind.ENTITY or set(note.values("type") + note.values("tags")) & set(types):
            findings = lint(note.text, today=tending.today, path=note.path, types=types)
            found += [f"{shelf.link(note.path)}: {rule}" for rule in dict.fromkeys(one.rule for one in findings)]
    return found
