"""What the vault keeps of a forgetting, so that neither a new home nor an older backup brings the target back.

A *mark* is a salt, and digests of the target's names and texts. It gives no name, but one at hand can be tested.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from canon.copies import comparable
from canon.errors import BadInputError
from canon.history import Revision
from canon.kinds import Kind, as_list, file_stem
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Canon, Change
from canon.text import slug_words
from pulse.forget.target import ForgetTarget

FILE_NAME = "forgotten.md"
WHY = "forgot something"
_ID = file_stem(FILE_NAME)
_TEXT = "Digests of what you had Pulse forget, so that neither a new home nor a backup brings it back.\n"
_MAX_NAME_WORDS = 4
_MAX_TEXTS = 50
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")


class ForgetRequest(NamedTuple):
    """The arguments of one `pulse forget`."""

    typed: str
    also: Sequence[str] = ()


@dataclass
class Forgotten:
    keys: list[str] = field(default_factory=list)
    """Of the messages that must make no Task again."""
    marks: list[str] = field(default_factory=list)

    def add_from(self, text: str) -> None:
        """Add what a version of the vault's file lists."""
        with suppress(BadInputError):
            fields = Document(text).fields
            if fields.get("id") == _ID:
                self.keys = _together(self.keys, fields.get("evidence_keys"))
                self.marks = _together(self.marks, fields.get("marks"))

    def add_from_canon(self, canon: Canon) -> None:
        """Add what any revision lists, since the file may be lost or not yet written."""
        record = canon.records.named(Kind.WORK_THREAD, _ID) or canon.records.at(f"threads/{FILE_NAME}")
        for revision in canon.history.of(record.number) if record else ():
            self.add_from(revision.text)

    def save(self, canon: Canon) -> None:
        """Add these to the vault's file."""

        def extended(document: Document) -> Document:
            added = {"evidence_keys": self.keys, "marks": self.marks}
            lists = {name: _together(document.fields.get(name), more) for name, more in added.items() if more}
            return document.with_fields(lists)

        if not (self.keys or self.marks):
            return
        if record := canon.records.named(Kind.WORK_THREAD, _ID):
            canon.edit(record, extended, author="pulse", why=WHY)
        else:
            new = Document.new({"id": _ID, "type": "workthread", "status": "dropped"}, "Forgotten")
            text = extended(new.with_lines(f"\n{_TEXT}")).text
            canon.commit([Change(f"threads/{FILE_NAME}", 0, text)], author="pulse", why=WHY)


def mark_of(canon: Canon, target: ForgetTarget) -> str:
    is_person = bool(target.names) and not target.label.lower().endswith(".md")
    # A name has the form that `_names_in` gives it.
    sought = [f"{'person' if is_person else 'word'} {_name_form(name)}" for name in target.names]
    first_texts = _first_texts(canon, target.records)
    for record in target.records:
        own = _own_revisions(canon, record, first_texts)
        sought += [f"file {record.path}", *map(_origin_form, own[:1]), *map(_text_form, own[-_MAX_TEXTS:])]
    salt = os.urandom(8).hex()
    return " ".join([salt, *sorted({_digest(salt, text) for text in sought})])


def requests_for(canon: Canon, marks: Iterable[str]) -> Iterator[ForgetRequest]:
    """Yield what must be forgotten in a canon that is older than some marks."""
    marks = list(marks)
    if not marks:
        return
    records = sorted(canon.index.every(), key=lambda record: record.kind is not Kind.ENTITY)
    first_texts = _first_texts(canon, records)
    files = []
    for record in records:
        own = _own_revisions(canon, record, first_texts)
        holder = canon.records.at(record.path)
        if holder and holder.number == record.number:  # A request goes by the path, which another may have now.
            files.append((record.path, *map(_origin_form, own[:1]), *map(_text_form, own[-1:])))
    names = _names_in(f"{record.path} {canon.records.text(record)}" for record in records)
    for salt, *digests in map(str.split, marks):

        def is_marked(text: str, salt: str = salt, digests: frozenset[str] = frozenset(digests)) -> bool:
            return _digest(salt, text) in digests

        people = [name for form, name in names.items() if is_marked(f"person {form}")]
        also = people or [name for form, name in names.items() if is_marked(f"word {form}")]
        paths = [path for path, *forms in files if any(map(is_marked, forms))]
        yield from (ForgetRequest(typed, also) for typed in (*people[:1], *paths))


def at_marked_paths(canon: Canon, marks: Iterable[str]) -> list[str]:
    """Return the files that lie where a forgotten one did. A path alone does not show that they are the same."""
    paths = [record.path for record in canon.index.present()]
    found: set[str] = set()
    for salt, *digests in map(str.split, marks):
        found.update(path for path in paths if _digest(salt, f"file {path}") in digests)
    return sorted(found)


def _names_in(texts: Iterable[str]) -> dict[str, str]:
    """Return each run of words that could be a name, by its form: one that begins and ends with a capital's word."""
    runs: set[str] = set()
    for text in texts:
        words = _WORD.findall(text)
        for start in (number for number, word in enumerate(words) if word[0].isalpha() and not word[0].islower()):
            ends = range(start, min(start + _MAX_NAME_WORDS, len(words)))
            runs.update(" ".join(words[start : end + 1]) for end in ends if not words[end][0].islower())
    return {_name_form(run): run for run in sorted(runs)}


def _name_form(name: str) -> str:
    return " ".join(slug_words(name))


def _first_texts(canon: Canon, records: Iterable[Record]) -> dict[str, int]:
    """Return, by its digest, the text with which each note in the vault began. Only plain notes need them."""
    if all(record.kind is not Kind.NOTE for record in records):
        return {}
    notes = sorted(record.number for record in canon.index.present() if record.kind is Kind.NOTE)
    firsts = ((first.text, number) for number in notes for first in canon.history.of(number)[:1])
    return {_digest("", text): number for text, number in firsts if text.strip()}


def _own_revisions(canon: Canon, record: Record, first_texts: dict[str, int]) -> list[Revision]:
    """Return a record's revisions, without those of another note that had its path before.

    That one was deleted, or was renamed with no scan before its path was taken, and so goes on as a newer record.
    """
    revisions = [revision for revision in canon.history.of(record.number) if not revision.removed]
    if record.kind is not Kind.NOTE:
        return revisions
    start = 0
    for place, (before, revision) in enumerate(pairwise(revisions), 1):
        has_moved_on = first_texts.get(_digest("", before.text), record.number) > record.number
        if revision.text != before.text and (revision.created or has_moved_on):
            start = place
    return revisions[start:]


def _origin_form(first: Revision) -> str:
    """Name a record by how it began, which holds in a backup from before it was moved or rewritten."""
    return f"origin {first.at} {_text_form(first)}"


def _text_form(revision: Revision) -> str:
    return f"text {revision.path} {_digest('', comparable(revision.text))}"


def _digest(salt: str, text: str) -> str:
    return hashlib.blake2b(f"{salt} {text}".encode(errors="backslashreplace"), digest_size=8).hexdigest()


def _together(first: object, second: object) -> list[str]:
    return list(dict.fromkeys(filter(str.strip, [*as_list(first), *as_list(second)])))
