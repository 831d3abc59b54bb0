"""Finds what is wrong in the vault. It mends nothing: each kind gets one card, and its list goes on one page."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date

from adapters.sources.items import digest
from canon.kinds import Kind
from canon.text import escape, one_line
from pulse.language.phrasing import counted
from pulse.notes.lint import lint
from pulse.tend.broken_links import HEALTH_PAGE, unresolved_links
from pulse.tend.layout import folder_of, within
from pulse.tend.library import NoteIndex
from pulse.tend.note import VaultNote
from pulse.tend.pages import keep_page, outdated_indexes, page_path, section
from pulse.tend.steps import OwnerQuestion, StepOutput, TendContext

_READ_UNLINKED = ("readme", "license", "changelog", "contributing", "claude")


def check_health(context: TendContext) -> Iterator[StepOutput]:
    index = context.library.index()
    checks = [
        ("broken-links", "Mend", "broken link", "broken links", _broken_links(context, index)),
        ("orphans", "Connect", "orphan note", "orphan notes", list(_orphans(context, index))),
        ("stale-indexes", "Update", "stale index", "stale indexes", list(_stale_indexes(context, index))),
        ("lint", "Mend", "lint finding", "lint findings", list(_lint_findings(context, index))),
    ]
    lines = [line for *_, plural, found in checks for line in section(plural.capitalize(), found)]
    yield from keep_page(context, HEALTH_PAGE, lines, empty="Nothing is wrong.")
    page = context.library.index().link(page_path(context, HEALTH_PAGE))
    for key, verb, noun, plural, found in checks:
        if found:
            yield OwnerQuestion(key, f"{verb} {counted(len(found), noun, plural)}, listed in {page}", found)


def _broken_links(context: TendContext, index: NoteIndex) -> list[str]:
    lines = []
    for edge, meant in unresolved_links(context, index).broken.items():
        hint = f", and may mean {index.link(meant)}" if meant else ""
        lines.append(f"{index.link(edge.source)} links to `{one_line(str(edge)).replace('`', '')}`{hint}")
    return list(dict.fromkeys(lines))


def _orphans(context: TendContext, index: NoteIndex) -> Iterator[str]:
    for path, note in index.notes.items():
        is_linked = index.graph.outbound(path) or index.inbound(path)
        stands_alone = note.is_index or note.name.casefold() in _READ_UNLINKED
        if not (is_linked or stands_alone or within(path, context.layout.meta)):
            yield index.link(path)


def _stale_indexes(context: TendContext, index: NoteIndex) -> Iterator[str]:
    for note, _ in outdated_indexes(context, index):
        yield f"{index.link(note.path)} is out of date; `pulse tend` renews it"
    for path, note in index.notes.items():
        if note.is_index and not note.has_marked_index:
            beside = {other.path for other in index.by_folder.get(folder_of(path), [])}
            missing = sorted(beside.difference(index.graph.outbound(path)))
            if 0 < len(missing) < len(beside):  # One that lists none of them is no index of its folder.
                yield f"{index.link(path)} lacks {counted(len(missing), 'note')}, such as {index.link(missing[0])}"


def _lint_findings(context: TendContext, index: NoteIndex) -> Iterator[str]:
    for record in context.canon.index.unreadable():
        if not within(record.path, context.layout.archive) and not context.layout.is_template(record.path):
            yield f"{index.link(record.path)} is left alone, because {escape(record.problem or '')}"
    types = context.home.config.notes.types
    for path, note in index.notes.items():
        if note.record.kind is Kind.ENTITY or set(note.values("type", "tags")) & set(types):
            for rule in _broken_rules(context, index, note):
                yield f"{index.link(path)}: {rule}"


def _broken_rules(context: TendContext, index: NoteIndex, note: VaultNote) -> list[str]:
    """Lint a note once a month, unless it changes, one of its dates passes in that month, or it cites a note."""
    settings, today = context.home.config.notes, context.today
    cited: list[str] = []

    def paths_named(name: str) -> set[str]:
        cited.append(name)
        return index.named(name)

    def rules(day: date) -> list[str]:
        findings = lint(note.text, today=day, path=note.path, types=settings.types, paths_named=paths_named)
        return list(dict.fromkeys(finding.rule for finding in findings))

    def all_month() -> list[str] | None:
        found = rules(today)
        last_day = today.replace(day=monthrange(today.year, today.month)[1])
        return found if not cited and found == rules(last_day) else None

    stamp = digest(note.record.revision, settings, today.replace(day=1))
    found = context.memos.recall(note.record.number, "lint", stamp, all_month)
    return rules(today) if found is None else found
