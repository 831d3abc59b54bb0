"""NOW.md: the current orientation in a marked block, the markers in its frontmatter, and the owner's text left be."""

import re
from contextlib import suppress

from adapters.sources.items import digest
from canon.errors import BadInputError, ConflictError
from canon.kinds import NOW
from canon.markdown.document import Document
from canon.markdown.scanner import find_marked
from canon.records import Record
from canon.store import Canon, Change
from canon.text import escape
from pulse.home.starters import STARTERS
from pulse.language.phrasing import due_phrase, sentence
from pulse.sources.state import SourceState
from pulse.tasks.portfolio import link_to
from pulse.voice.briefs import headline, meeting_line
from pulse.voice.orientation import Orientation, unseen

BEGIN = "<!-- pulse:begin (rewritten by every wake; your own notes go above or below) -->"
_OPENING = r"<!-- pulse:begin[^\n]*?-->"
_CLOSING = r"(?<!\\)<!-- pulse:end ?(?P<stamps>[0-9a-f]*) -->"  # An escaped mark is part of some title.
_SOURCES_LISTED = 5
_OUR_KEYS = re.compile(r"(?:type|markers) *:|---\s*$")


def current_now(canon: Canon) -> Record | None:
    """NOW.md as it is on disk. If its file is gone or broken, the record still has the last markers."""
    record = canon.records.at(NOW)
    return canon.fresh(record) if record else None


def write_now(canon: Canon, view: Orientation, markers: dict[str, str], author: str) -> None:
    """Call it under the write lock, after `current`. If the owner saves the file meanwhile, it builds on that."""
    lines = _orientation(view)
    block = "\n".join([BEGIN, *lines, f"<!-- pulse:end {''.join(_stamp(line) for line in lines if line)} -->"])
    while True:
        with suppress(ConflictError):
            canon.commit([_rewritten(canon, block, markers)], author=author, why="oriented")
            return


def _rewritten(canon: Canon, block: str, markers: dict[str, str]) -> Change:
    record = canon.find(NOW)
    text = canon.records.text(record) if record else STARTERS[NOW]
    ours = canon.history.last_text_by_pulse(record.number) if record else None
    try:
        if record and record.problem:
            raise BadInputError(record.problem)
        document = _with_block(Document(text), block, ours).with_fields({"markers": markers})
    except BadInputError:
        document = _with_block(_salvaged(text), block, ours).with_fields({"markers": markers})
    return Change(NOW, record.revision if record else 0, document.text)


def _stamp(line: str) -> str:
    """The block ends with one for each of its lines. So any copy of it, however old, tells ours from the owner's."""
    return digest(line.strip())[:4]


def _with_block(document: Document, block: str, ours: str | None) -> Document:
    """Lines that the owner typed inside the block move to just below it."""
    last = find_marked(ours or "", _OPENING, _CLOSING)
    written = {line.strip() for line in last[0].splitlines()} - {""} if last else set()
    if found := find_marked(document.text, _OPENING, _CLOSING):
        # A stamp is short enough to fit one of the owner's lines by chance, so only an older copy goes by them.
        stamps = [] if last and last["stamps"] == found["stamps"] else re.findall("....", found["stamps"])
        lines = (line for line in found["inner"].splitlines() if line.strip() and line.strip() not in written)
        typed = [line for line in lines if _stamp(line) not in stamps]
        return document.with_marked(_OPENING, _CLOSING, "\n".join([block, "", *typed]) if typed else block)
    body = re.sub(_CLOSING, "", document.body)
    kept = [line for line in body.splitlines(keepends=True) if line.strip() not in written | {BEGIN}]
    return Document(document.text[: document.body_start] + "".join(kept)).with_marked(_OPENING, _CLOSING, block)


def _salvaged(text: str) -> Document:
    """Sound frontmatter, with what else stood in the broken one kept in the body."""
    broken = Document(text)
    stray = [line for line in broken.frontmatter.splitlines() if line.strip() and not _OUR_KEYS.match(line)]
    salvaged = Document(f"---{broken.newline}type: now{broken.newline}---{broken.newline}{broken.body}")
    return (
        salvaged.with_lines("\n".join(["", "Kept from frontmatter that did not parse:", "", *stray, ""]))
        if stray
        else salvaged
    )


def _orientation(view: Orientation) -> list[str]:
    today = view.today
    tasks = [*([view.focus.task] if view.focus else []), *view.next_up(5)]
    commitments = [link_to(task) + (f" ({due_phrase(task.due_day, today)})" if task.due_day else "") for task in tasks]
    if view.active_count > len(tasks):
        commitments.append(f"{view.active_count - len(tasks):,} more in the [[Portfolio]]")
    meetings = [meeting_line(view, meeting, today) for meeting in view.day(today).meetings]
    if len(meetings) > 4:
        meetings[3:] = [f"{len(meetings) - 3} more"]
    rechecks = [f"Time to check on: {title}" for title in view.rechecks(today, 2)]
    sections = {
        "Next": commitments,
        "Waiting": [escape(line) for line in (*view.waits(3)[0], *rechecks)],
        "Still today": [escape(line) for line in meetings],
        "Coverage": [escape(line) for line in _coverage(view)],
    }
    lines = [f"As of {view.now.astimezone(view.config.zone):%Y-%m-%d %H:%M}. {escape(headline(view))}"]
    for heading, bullets in sections.items():
        lines += ["", f"## {heading}", *(f"- {bullet}" for bullet in bullets)] if bullets else []
    return lines


def _coverage(view: Orientation) -> list[str]:
    """Sources in doubt come first, so that they are the last to be left out."""
    doubted = {name for name, state in view.states.items() if unseen(name, state, view.now, view.config.zone)}
    names = sorted(view.states, key=lambda name: name not in doubted)
    shown = names if len(names) <= _SOURCES_LISTED else names[: _SOURCES_LISTED - 1]
    lines = [_freshness(view, name, view.states[name]) for name in shown]
    if rest := names[len(shown) :]:
        doubts = len(doubted.intersection(rest))
        lines.append(f"{len(rest)} more sources, {f'{doubts} of them not covered' if doubts else 'all covered'}")
    return lines


def _freshness(view: Orientation, name: str, state: SourceState) -> str:
    through = state.covered_through
    horizon = f"read through {through.astimezone(view.config.zone):%Y-%m-%d %H:%M}" if through else "never fully read"
    if state.incident:
        return f"{name}: {horizon}, then {state.outcome}. {sentence(state.incident.failure.cause)}"
    doubt = unseen(name, state, view.now, view.config.zone)
    return f"{name}: {horizon}. {sentence(doubt)}" if doubt else f"{name}: {horizon}"
