"""NOW.md: the current orientation in a marked block, the markers in its frontmatter, and the owner's text kept."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from adapters.sources.items import digest
from canon.errors import BadInputError, ConflictError
from canon.kinds import NOW
from canon.markdown.document import Document
from canon.markdown.scanner import find_marked
from canon.store import Canon, Change
from canon.tasks import Task
from canon.text import escape
from pulse.home.starters import STARTERS
from pulse.language.phrasing import sentence
from pulse.tasks.notices import task_due_phrase, with_details
from pulse.tasks.portfolio import link_to
from pulse.voice.absences import Absences, AbsenceTeller
from pulse.voice.deadlines import near_notices, notice_line
from pulse.voice.headline import headline
from pulse.voice.meetings import meeting_line
from pulse.voice.orientation import Orientation
from pulse.voice.unanswered import awaiting_reply, by_weight, unanswered_line, unread_clauses
from pulse.voice.waits import first_waits, rechecks

T = TypeVar("T")
_BEGIN = "<!-- pulse:begin (rewritten by every wake; your own notes go above or below) -->"
_OPENING = r"<!-- pulse:begin[^\n]*?-->"
_CLOSING = r"(?<!\\)<!-- pulse:end ?(?P<stamps>[0-9a-f]*) -->"  # An escaped mark is part of some title.
_FEW = 3
_SOURCES_LISTED = 5
_OUR_KEYS = re.compile(r"(?:type|markers) *:|---\s*$")


def read_markers(canon: Canon) -> dict[str, str]:
    """Return the markers of NOW.md as it is on disk. If its file is gone or broken, its record has the last ones."""
    record = canon.records.at(NOW)
    return canon.fresh(record).fields.get("markers", {}) if record else {}


def write_now(canon: Canon, view: Orientation, markers: dict[str, str], author: str) -> None:
    """Rewrite the block and the markers. Call it under the write lock, after `read_markers`."""
    absences = Absences(canon, view.config.zone, view.today)  # Its own, so that it stores no look-up of a brief.
    lines = _block_lines(view, AbsenceTeller(absences, view.today))
    absences.remember()
    block = "\n".join([_BEGIN, *lines, f"<!-- pulse:end {''.join(_stamp(line) for line in lines if line)} -->"])
    while True:
        with suppress(ConflictError):  # The owner saved the file meanwhile, so build on that.
            canon.commit([_rewritten(canon, block, markers)], author=author, why="oriented")
            return


def _rewritten(canon: Canon, block: str, markers: dict[str, str]) -> Change:
    def filled(document: Document, last_written: str) -> str:
        return _with_block(document, block, last_written).with_fields({"markers": markers}).text

    record = canon.find(NOW)
    if record is None:
        return Change(NOW, 0, filled(Document(STARTERS[NOW]), ""))
    document = Document(canon.records.text(record))
    last_written = canon.history.last_text_by_pulse(record.number) or ""
    if not record.problem:
        with suppress(BadInputError):
            return Change(NOW, record.revision, filled(document, last_written))
    return Change(NOW, record.revision, filled(_salvaged(document), last_written))


def _stamp(line: str) -> str:
    """Digest a line. The block ends with one for each, so even an old copy tells Pulse's lines from the owner's."""
    return digest(line.strip())[:4]


def _with_block(document: Document, block: str, last_written: str) -> Document:
    """Replace the block. Lines that the owner typed inside it move to just below it."""
    last = find_marked(last_written, _OPENING, _CLOSING)
    written = {line.strip() for line in last[0].splitlines()} - {""} if last else set()
    if found := find_marked(document.text, _OPENING, _CLOSING):
        # A stamp is short enough to fit one of the owner's lines by chance, so only an older copy goes by them.
        stamps = [] if last and last["stamps"] == found["stamps"] else re.findall("....", found["stamps"])
        lines = (line for line in found["inner"].splitlines() if line.strip() and line.strip() not in written)
        typed = [line for line in lines if _stamp(line) not in stamps]
        return document.with_marked(_OPENING, _CLOSING, "\n".join([block, "", *typed]) if typed else block)
    body = re.sub(_CLOSING, "", document.body)
    kept = [line for line in body.splitlines(keepends=True) if line.strip() not in written | {_BEGIN}]
    return Document(document.text[: document.body_start] + "".join(kept)).with_marked(_OPENING, _CLOSING, block)


def _salvaged(broken: Document) -> Document:
    """Give a file sound frontmatter, and keep in its body what else stood in the broken one."""
    salvaged = Document(f"---{broken.newline}type: now{broken.newline}---{broken.newline}{broken.body}")
    if stray := [line for line in broken.frontmatter.splitlines() if line.strip() and not _OUR_KEYS.match(line)]:
        return salvaged.with_lines("\n".join(["", "Kept from frontmatter that did not parse:", "", *stray, ""]))
    return salvaged


def _block_lines(view: Orientation, away: AbsenceTeller) -> list[str]:
    today = view.today
    waiting, _ = first_waits(view, 3, away)  # An absence matters most beside a wait, so these come first.
    tasks = [_task_bullet(view, task, away) for task in view.with_focus(view.next_up(5))]
    if view.active_count > len(tasks):
        tasks.append(f"{view.active_count - len(tasks):,} more in the [[Portfolio]]")
    unanswered = by_weight(view, awaiting_reply(view))
    waiting += [f"Time to check on: {title}" for title in rechecks(view, today, 2)]
    sections = {
        "Next": tasks,
        "No reply yet": _first_few(unanswered, partial(unanswered_line, view)),
        "Deadlines": _first_few(near_notices(view, today), partial(notice_line, view)),
        "Waiting": [escape(line) for line in waiting],
        "Still today": _first_few(view.day(today).meetings, lambda meeting: meeting_line(view, meeting, today)),
        "Coverage": [escape(line) for line in (*_coverage_lines(view), *map(sentence, unread_clauses(view)))],
    }
    lines = [f"As of {view.local(view.now):%Y-%m-%d %H:%M}. {escape(headline(view))}"]
    for heading, bullets in sections.items():
        if bullets:
            lines += ["", f"## {heading}", *(f"- {bullet}" for bullet in bullets)]
    return lines


def _first_few(items: Sequence[T], line: Callable[[T], str]) -> list[str]:
    shown = items if len(items) <= _FEW + 1 else items[:_FEW]
    more = [f"{len(items) - len(shown):,} more"] if len(items) > len(shown) else []
    return [*(escape(line(item)) for item in shown), *more]


def _task_bullet(view: Orientation, task: Task, away: AbsenceTeller) -> str:
    due = [task_due_phrase(task, view.today, view.config.zone)] if task.due else []
    return with_details(link_to(task), [*due, *map(escape, away.of([task.person], task.due_day))], "; ")


def _coverage_lines(view: Orientation) -> list[str]:
    """Say how far each source has been read. Those in doubt come first, so that they are the last to be left out."""
    names = sorted(view.states, key=lambda name: name not in view.doubts)
    shown = names if len(names) <= _SOURCES_LISTED else names[: _SOURCES_LISTED - 1]
    lines = [_coverage_line(view, name) for name in shown]
    if rest := names[len(shown) :]:
        doubted = view.doubts.keys() & rest
        coverage = f"{len(doubted)} of them not covered" if doubted else "all covered"
        lines.append(f"{len(rest)} more sources, {coverage}")
    return lines


def _coverage_line(view: Orientation, name: str) -> str:
    state = view.states[name]
    line = f"{name}: never fully read"
    if state.covered_through:
        line = f"{name}: read through {view.local(state.covered_through):%Y-%m-%d %H:%M}"
    if state.incident:
        return f"{line}, then {state.outcome}. {sentence(state.incident.failure.cause)}"
    return f"{line}. {sentence(view.doubts[name])}" if name in view.doubts else line
