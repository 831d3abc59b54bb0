"""What the vault keeps of a forgetting, so that neither a new home nor an older backup brings the target back.

A *mark* is a salt, and digests of the target's names and paths. It gives no name, but one at hand can be tested.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from canon.errors import BadInputError
from canon.kinds import Kind, as_list, file_stem
from canon.markdown.document import Document
from canon.store import Canon, Change
from canon.text import slug_words
from pulse.forget.target import ForgetTarget

FILE_NAME = "forgotten.md"
WHY = "forgot something"
_ID = file_stem(FILE_NAME)
_TEXT = "Digests of what you had Pulse forget, so that neither a new home nor a backup brings it back.\n"
_MAX_NAME_WORDS = 4
_WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")


class Request(NamedTuple):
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
    for record in target.records:
        sought += [f"file {record.path}", _origin(canon, record.number)]
    salt = os.urandom(8).hex()
    return " ".join([salt, *sorted({_digest(salt, text) for text in sought})])


def requests_for(canon: Canon, marks: Iterable[str]) -> Iterator[Request]:
    """Yield what must be forgotten in a canon that is older than some marks."""
    marks = list(marks)
    if not marks:
        return
    records = sorted(canon.index.every(), key=lambda record: record.kind is not Kind.ENTITY)
    files = [(record.path, f"file {record.path}", _origin(canon, record.number)) for record in records]
    names = _names_in(f"{record.path} {canon.records.text(record)}" for record in records)
    for salt, *digests in map(str.split, marks):

        def is_marked(text: str, salt: str = salt, digests: frozenset[str] = frozenset(digests)) -> bool:
            return _digest(salt, text) in digests

        people = [name for form, name in names.items() if is_marked(f"person {form}")]
        also = people or [name for form, name in names.items() if is_marked(f"word {form}")]
        paths = [path for path, *forms in files if any(map(is_marked, forms))]
        yield from (Request(typed, also) for typed in (*people[:1], *paths))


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


def _origin(canon: Canon, record: int) -> str:
    """Name a record by where and when it began, which holds in a backup from before it was moved."""
    return next((f"origin {first.path} {first.at}" for first in canon.history.of(record)), "origin")


def _digest(salt: str, text: str) -> str:
    return hashlib.blake2b(f"{salt} {text}".encode(errors="backslashreplace"), digest_size=8).hexdigest()


def _together(first: object, second: object) -> list[str]:
    return list(dict.fromkeys(filter(str.strip, [*as_list(first), *as_list(second)])))
