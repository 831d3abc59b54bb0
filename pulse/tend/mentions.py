"""Turns a note's first mention of another, and the name under a quotation, into a link."""

import re
from collections.abc import Iterator
from functools import partial

from canon.markdown.document import Document
from canon.memos import VAULT
from pulse.tend.naming import NoteNames
from pulse.tend.note import VaultNote, with_link
from pulse.tend.pages import MAX_SUGGESTIONS
from pulse.tend.steps import Action, PassContext

_MAX_SEARCHED_NAMES = 500


def link_mentions(context: PassContext) -> Iterator[Action]:
    """Link up Pulse's notes, and suggest that for the owner's."""
    index = context.index
    names, link = index.names, index.link
    _expire_for_changed_names(context, names)
    for path, indexed in index.notes.items():
        if not indexed.by_ai and len(context.suggestions.get("Link", ())) >= MAX_SUGGESTIONS:
            continue
        record = indexed.record
        targets = context.memos.recall(record.number, "mentions", record.revision, partial(_targets, names, indexed))
        if targets and not indexed.by_ai:
            context.suggest("Link", f"{link(path)} mentions {', '.join(map(link, targets[:5]))}")
        elif indexed.by_ai and (targets or _author(names, indexed)) and (note := context.current(path)):
            text = note.text
            for (start, end), target in sorted(names.unlinked_in(note).items(), reverse=True):
                text = text[:start] + link(target, text[start:end]) + text[end:]
            if author := _author(names, note):
                text = with_link(Document(text), "author", link(author, note.fields["author"])).text
            if text != note.text:
                yield Action.of("Linked up", note.name, note.change(Document(text)))


def _targets(names: NoteNames, note: VaultNote) -> list[str]:
    return list(dict.fromkeys(path for _, path in sorted(names.unlinked_in(note).items())))


def _author(names: NoteNames, note: VaultNote) -> str | None:
    """Return the note of the person whom a note's `author` names in plain words."""
    author = note.fields.get("author")
    if not isinstance(author, str) or not re.fullmatch(r"[\w .'’-]+", author):
        return None
    found = names.author(author)
    return found[1] if found and found[1] != note.path else None


def _expire_for_changed_names(context: PassContext, names: NoteNames) -> None:
    """Have those notes read again that hold a name which has come, gone or passed to another note."""
    memos = context.memos
    now = {**names.surnames, **names.paths}
    before = memos.last(VAULT, "names") or {}
    changed = {name for name, _ in now.items() ^ before.items()}
    if not changed:
        return
    if len(changed) > _MAX_SEARCHED_NAMES:
        numbers = {record.number for record in context.canon.index.every()}
    else:
        numbers = {number for name in changed for number in context.canon.index.with_phrase(name)}
    for number in numbers:
        memos.expire(number, "mentions")
    memos.put(VAULT, "names", "", now)
