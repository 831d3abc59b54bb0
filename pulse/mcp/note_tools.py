"""The tools for the vault's files, and for facts."""

from typing import Annotated, Literal

from pydantic import AliasChoices, Field

from canon.errors import BadInputError
from canon.markdown.note import Note
from canon.records import Record
from canon.store import Change
from canon.sync import digest_of
from pulse.errors import UsageError
from pulse.mcp.tool import Arguments, Line, Result, Revision, Tool, ToolCall, at_revision, commit, page_of, writable
from pulse.notes.payload import Payload
from pulse.notes.writer import Assertion, write_notes

Text = Annotated[str, Field(validation_alias=AliasChoices("text", "content"))]
Rating = Annotated[int, Field(ge=1, le=10)]


class NoteRead(Tool):
    """A Markdown file of the vault, and its revision. If next_offset is given, there is more."""

    reads_only = True
    path: Line
    """Relative to the vault."""
    offset: Revision = 0

    def run(self, call: ToolCall) -> Result:
        record = call.canon.get(self.path)
        text = call.canon.records.text(record)
        if record.problem and record.digest != digest_of(text.encode()):
            raise BadInputError(f"{record.path} is not shown, because {record.problem}.")
        return _path_and_revision(record) | page_of(text, self.offset)


class NoteCreate(Tool):
    """Create a Markdown file. One that exists is never replaced."""

    path: Line
    text: Text

    def run(self, call: ToolCall) -> Result:
        record = call.canon.find(writable(call.canon, self.path))
        if record and not record.missing_since:
            error = f"{record.path} exists already. Choose another path, or read it and use note_update."
            return {"error": error, "path": record.path, "current_revision": record.revision}
        return _path_and_revision(commit(call, [Change(self.path, 0, self.text)], "created")[0])


class _NoteChange(Arguments):
    path: Line
    expected_revision: Revision
    text: Text
    replacing: str | None = None
    """The one passage that text replaces. Without it, the whole file."""

    def change(self, call: ToolCall) -> Change:
        path = writable(call.canon, self.path)
        if self.replacing is None:
            return Change(path, self.expected_revision, self.text)
        document = at_revision(call.canon, call.canon.get(path), self.expected_revision)
        old, new = (_with_line_ends(text, document.newline) for text in (self.replacing, self.text))
        count = document.text.count(old) if old else 0
        if count != 1:
            raise UsageError(f"{path} holds that passage {count} times. Give one that it holds once.")
        return Change(path, self.expected_revision, document.text.replace(old, new))


class NoteUpdate(_NoteChange, Tool):
    """Change a file, unless it has changed since you read it."""

    also: Annotated[list[_NoteChange], Field(max_length=100)] = []
    """More changes; revision 0 creates. All commit together or none does."""

    def run(self, call: ToolCall) -> Result:
        first, *others = commit(call, [edit.change(call) for edit in (self, *self.also)], "updated")
        result = _path_and_revision(first)
        if others:
            result["also"] = [_path_and_revision(record) for record in others]
        return result


class NoteAppend(Tool):
    """Add lines at the end of a file, unless it has changed since you read it."""

    path: Line
    expected_revision: Revision
    text: Text

    def run(self, call: ToolCall) -> Result:
        record = call.canon.get(writable(call.canon, self.path))
        document = at_revision(call.canon, record, self.expected_revision)
        if record.problem:
            raise UsageError(f"{record.path} is left alone, because {record.problem}. Mend the file first.")
        text = document.with_lines(_with_line_ends(self.text, "\n").removesuffix("\n") + "\n").text
        return _path_and_revision(commit(call, [Change(record.path, record.revision, text)], "appended")[0])


class _Fact(Arguments):
    path: Line
    """As in people/Ana Silva.md. It is made if missing."""
    key: Line
    """What it is about, as in city or diet."""
    value: Line
    """Empty to DELETE."""
    operation: Literal["ADD", "UPDATE", "DELETE", "LOG_ONLY"] = "UPDATE"
    importance: Rating = 7
    confidence: Rating = 8
    durability: Rating = 7


class FactWrite(_Fact, Tool):
    """Record what one source says of people, organizations, deals or projects, in one commit.

    The note shows that you asserted it and whether Pulse read the source. Nothing checks that it is true.
    """

    source: Annotated[Line, Field(validation_alias=AliasChoices("source", "src"))]
    """A reference that Pulse gave you, owner-said://DATE, or any URI."""
    title: Line | None = None
    """Of the entry in the note's Log."""
    date: Line | None = None
    """Of the source. Today if left out."""
    also: Annotated[list[_Fact], Field(max_length=100)] = []
    """More facts from the same source."""

    def run(self, call: ToolCall) -> Result:
        canon = call.canon
        payloads = self._payloads(call)
        first = next(iter(payloads.values()))
        if first.date > call.home.today():
            raise UsageError("`date` is in the future. Give the day on which the source said it.")
        read = all(canon.ledger.with_ref(source) for source in first.sources)
        types = call.home.config.notes.types
        changed = write_notes(canon, payloads, author=call.author, types=types, asserted=Assertion(call.author, read))
        notes = []
        for path, payload in payloads.items():
            if record := canon.find(path):
                facts = _fact_outcomes(canon.text_at(path), payload)
                notes.append(_path_and_revision(record) | {"changed": path in changed, "facts": facts})
        return {"asserted_by": call.author, "source_read_by_pulse": read, "notes": notes}

    def _payloads(self, call: ToolCall) -> dict[str, Payload]:
        by_note: dict[str, list[Result]] = {}
        for fact in (self, *self.also):
            fields = fact.model_dump(include=set(_Fact.model_fields) - {"path"})
            by_note.setdefault(writable(call.canon, fact.path), []).append(fields)
        entry = {"date": self.date or call.home.today(), "src": self.source}
        return {
            path: Payload.model_validate(entry | {"title": self.title or facts[0]["key"], "facts": facts})
            for path, facts in by_note.items()
        }


def _fact_outcomes(text: str, payload: Payload) -> list[Result]:
    """Say where each fact went, and what State has now. A fact may score too low, or be older than what is there."""
    values = {key: bullet.value for key, bullet in Note(text).state.items()}
    return [
        {"key": fact.key, "route": fact.score_and_route(payload.sources)[1], "state_now": values.get(fact.key)}
        for fact in payload.facts
    ]


def _path_and_revision(record: Record) -> Result:
    return {"path": record.path, "revision": record.revision}


def _with_line_ends(text: str, newline: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", newline)
