"""What an agent may not write. Every text that it supplies is committed through here."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from canon.document import Document
from canon.entities import current_values, is_entity
from canon.errors import BadInputError, ConflictError
from canon.fields import RESIDENT_ID, as_list
from canon.kinds import NOW, Kind, declared_id, describe, file_stem
from canon.note import Note
from canon.records import Record
from canon.store import Canon, Change
from pulse.errors import UsageError
from pulse.home.identity import CHIEF_PREFIXES, ROLE_REF
from pulse.mcp.tool import ToolCall

_MATTERS = (Kind.TASK, Kind.WORK_THREAD)
_PROVENANCE = ("rule", "resolution", "evidence", "evidence_keys")
"""What says that Pulse read a message and its gate admitted it."""


def commit(call: ToolCall, changes: Sequence[Change], why: str) -> list[Record]:
    """All of them or none."""
    for change in changes:
        _check(call, change)
    return call.canon.commit(changes, author=call.author, why=why)


def writable(canon: Canon, typed: str) -> str:
    """A path in its one spelling. Names are compared as the most lenient file system would."""
    path = canon.vault.checked(typed)
    record, folded = canon.find(path), _folded(path)
    if (
        folded == _folded(NOW)
        or file_stem(folded) == RESIDENT_ID
        or (record and record.kind in (Kind.NOW, Kind.RESIDENT))
    ):
        raise UsageError(f"Only Pulse writes {NOW} and the resident Task, so {path} is left alone.")
    if record is None:
        for (other,) in canon.db.rows("select path from records where missing_since is null"):
            if _folded(other) == folded:
                raise UsageError(f"{path} would be the same file as {other} on some disks. Use that path.")
    return path


def at_revision(canon: Canon, record: Record, expected: int) -> Document:
    """The text from which a change is decided."""
    if record.revision != expected:
        raise ConflictError(record.path, expected, record.revision)
    return Document(canon.records.text(record))


def _check(call: ToolCall, change: Change) -> None:
    path, text = writable(call.canon, change.path), change.text or ""
    record = call.canon.find(path)
    if record:
        at_revision(call.canon, record, change.expected)
    try:
        after = describe(path, text, record.kind if record else None)
    except BadInputError as error:
        raise BadInputError(f"{path} was not written, because {error}.") from None
    before = call.canon.text_at(path)
    was_matter = record is not None and record.kind in _MATTERS
    old = _reserved(record.fields, True) if record and was_matter else _reserved(_fields(before), False)
    new = _reserved(after.fields, True) if after.kind in _MATTERS else _reserved(_fields(text), False)
    if _folded(declared_id(_fields(text))) == RESIDENT_ID:
        raise UsageError(f"The id {RESIDENT_ID} is Pulse's own, so {path} was not written.")
    if record and was_matter and (record.id, record.kind) != (after.id, after.kind):
        raise UsageError(f"{path} was not written: an agent cannot change its `id` or `type`.")
    if changed := next((name for name in old if old[name] != new[name]), None):
        raise UsageError(f"{path} was not written: only Pulse sets `{changed}`. Leave it as it is.")
    types = call.home.config.notes.types
    if _facts(before, types) != _facts(text, types):
        raise UsageError(f"{path} was not written: its State and Log change through fact_write, with a source.")


def _reserved(fields: dict[str, Any], is_matter: bool) -> dict[str, object]:
    return {
        "active_thread_id": fields.get("active_thread_id") or None,
        "refs": [ref for ref in as_list(fields.get("refs")) if _folded(ref).startswith((ROLE_REF, *CHIEF_PREFIXES))],
        **{name: as_list(fields.get(name)) if is_matter else [] for name in _PROVENANCE},
    }


def _facts(text: str, types: Sequence[str]) -> list[object]:
    if not is_entity(_fields(text), types):
        return []
    note = Note(text)
    return [
        *((bullet.key, bullet.value, bullet.citations) for bullet in note.bullets),
        *((entry.day, entry.title, [item.text for item in entry.items.values()]) for entry in note.entries),
        *current_values(note).items(),
    ]


def _fields(text: str) -> dict[str, Any]:
    with suppress(BadInputError):
        return Document(text).fields
    return {}


def _folded(name: str) -> str:
    if name.isascii():
        return name.lower()
    return "".join(
        char for char in unicodedata.normalize("NFKD", name).casefold() if unicodedata.category(char) != "Cf"
    )
