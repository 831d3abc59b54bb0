"""The owner's ordering of open Tasks. A wake adds to its end and takes off what is closed, and never reorders it."""

import re

from canon.errors import BadInputError
from canon.history import OWNER
from canon.kinds import PORTFOLIO, PORTFOLIO_ENTRY, file_stem
from canon.markdown.document import Document
from canon.markdown.scanner import blanked, replacing
from canon.state import Space
from canon.store import Canon, Change
from canon.tasks import Scope, Task
from canon.text import escape, unescape
from pulse.home.starters import STARTERS, edit_starter

UNDONE = Space("undone", list[int])
"""By the author of a run, the records in which it has been undone."""
_ORDERED_BY = Space("portfolio", str)


def update_portfolio(canon: Canon, author: str) -> None:
    """Add the open Tasks that the Portfolio lacks to its end, and take off the closed ones."""
    unlisted = [task for task in canon.tasks.outside_portfolio(Scope.OPEN) if _is_linkable(task)]
    closed = canon.tasks.in_portfolio(Scope.CLOSED)
    if not unlisted and not closed:
        return
    closed_names = {name for task in closed for name in (task.id, file_stem(task.record.path))}

    def update(document: Document) -> Document:
        text = document.text
        listed = set()
        pieces = []
        copied_to = 0
        for entry in PORTFOLIO_ENTRY.finditer(blanked(text)):
            listed.add(entry["target"].strip())
            if entry["target"].strip() in closed_names:
                pieces += [text[copied_to : entry.start()], replacing(text[entry.start() : entry.end()], "")]
                copied_to = entry.end()
        kept = Document("".join(pieces) + text[copied_to:])
        lines = "".join(f"- {link_to(task)}\n" for task in unlisted if file_stem(task.record.path) not in listed)
        return kept.closed().with_lines(lines) if lines else kept

    record = canon.find(PORTFOLIO)
    if record is None:
        # A file that was lost comes back in the order that the owner gave it.
        lost = canon.records.at(PORTFOLIO)
        text = canon.records.text(lost) if lost and not lost.problem else STARTERS[PORTFOLIO]
        canon.commit([Change(PORTFOLIO, 0, update(Document(text)).text)], author=author, why="written again")
    elif not canon.fresh(record).problem:
        canon.edit(record, update, author=author, why="followed the open Tasks")


def put_first(canon: Canon, task: Task, author: str) -> None:
    """Move a Task's line to the top, on the owner's word. It keeps what they wrote after the link."""
    names = task.id, file_stem(task.record.path)

    def move_up(document: Document) -> Document:
        text = document.with_lines("").text
        entries = list(PORTFOLIO_ENTRY.finditer(blanked(text)))
        own = next((entry for entry in entries if entry["target"].strip() in names), None)
        if own is None:
            raise BadInputError(f"{task.record.path} cannot be linked to. Rename it without ], | or #.")
        top = entries[0].start()
        return Document(text[:top] + text[own.start() : own.end()] + text[top : own.start()] + text[own.end() :])

    update_portfolio(canon, author)
    edit_starter(canon, PORTFOLIO, move_up, author=author, why="put first")
    if not is_ordered(canon):
        canon.state.put(_ORDERED_BY, "ordered", author)


def is_ordered(canon: Canon) -> bool:
    """Whether the owner has ordered the Portfolio. Until then it is only the order in which Tasks arrived."""
    record = canon.find(PORTFOLIO)
    if record and canon.history.was_edited_by(record.number, OWNER):
        return True
    reply = canon.state.get(_ORDERED_BY, "ordered")
    return reply is not None and not canon.state.get(UNDONE, reply)


def note_on(canon: Canon, task: Task) -> str:
    """Return what the owner wrote after a Task's link: a reason, or the goal that it serves."""
    text = blanked(canon.text_at(PORTFOLIO))
    name = file_stem(task.record.path)
    for mention in re.finditer(re.escape(name), text):
        entry = PORTFOLIO_ENTRY.match(text, text.rfind("\n", 0, mention.start()) + 1)
        if entry and entry["target"].strip() == name:
            return unescape(entry["note"]).strip().removeprefix(task.title).strip(" -–—:,.")
    return ""


def link_to(task: Task) -> str:
    # Nothing can be escaped inside a wikilink, so a title that needs it goes beside the link.
    name = file_stem(task.record.path)
    return f"[[{name}|{task.title}]]" if escape(task.title) == task.title else f"[[{name}]] {escape(task.title)}"


def _is_linkable(task: Task) -> bool:
    return not re.search(r"[\]|#\n]|%%|<!--", file_stem(task.record.path))
