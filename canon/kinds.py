"""Tells what kind of record a file is, and what the index keeps of it."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any

from canon.document import Document
from canon.entities import entity_index, is_entity
from canon.errors import BadInputError
from canon.fields import RESIDENT_ID, TERMINAL, TaskFields, WorkThreadFields, as_list, validated
from canon.text import one_line
from canon.wikilinks import anchors_in, links_in

NOW = "NOW.md"
MIND = "MIND.md"
DIRECTION = "Direction.md"
PORTFOLIO = "Portfolio.md"

PORTFOLIO_ENTRY = re.compile(
    r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?:\[.\] )?\[\[(?:[^\]|#\n]*/)?(?P<target>[^\]|#/\n]+?)(?:\.md)?"
    r"(?:[|#][^\n]*?)?\]\](?P<note>[^\r\n]*)(?:\r?\n)?",
    re.MULTILINE,
)
_PLAIN_ENTRY = re.compile(r"^- \[\[[^\[\]|#/\n]++(?:\|[^\[\]\n]*+)?\]\]\r?\n", re.MULTILINE)


class Kind(StrEnum):
    TASK = "task"
    RESIDENT = "resident"
    WORK_THREAD = "workthread"
    ENTITY = "entity"
    DIRECTION = "direction"
    PORTFOLIO = "portfolio"
    MIND = "mind"
    NOW = "now"
    NOTE = "note"


_SINGLETONS = {NOW: Kind.NOW, MIND: Kind.MIND, DIRECTION: Kind.DIRECTION, PORTFOLIO: Kind.PORTFOLIO}


@dataclass(frozen=True, slots=True)
class Description:
    id: str
    kind: Kind
    title: str
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    links: dict[str, list[str]] = field(default_factory=dict)
    """Values by which the record can be looked up, by relation."""


def file_stem(path: str) -> str:
    return PurePosixPath(path).stem


def declared_id(fields: dict[str, Any]) -> str:
    return one_line(declared) if isinstance(declared := fields.get("id"), str) else ""


def describe(path: str, text: str, was: Kind | None = None) -> Description:
    """Raises BadInputError, with a clause that names the cause, for a file that does not parse."""
    document = Document(text)
    fields = document.fields
    record_id = declared_id(fields) or file_stem(path)
    kind = _kind(path, document, was)
    title = one_line(document.title or "") or file_stem(path)
    kept: dict[str, Any] = {}
    links: dict[str, list[str]] = {}
    if kind is Kind.TASK:
        kept = validated(TaskFields, fields)
        links = {"evidence": kept.get("evidence_keys", []), "source": kept.get("evidence", [])}
        kind = Kind.RESIDENT if record_id == RESIDENT_ID else kind
    elif kind is Kind.WORK_THREAD:
        kept = validated(WorkThreadFields, fields)
        links = {"evidence": kept.get("evidence_keys", []), "source": kept.get("evidence", [])}
        if kept.get("status") not in TERMINAL:
            links["recheck"] = as_list(kept.get("recheck"))
        if kept.get("status") == "waiting":
            links["wait"] = [kept.get("due", "~")]
    elif kind is Kind.PORTFOLIO:
        links = {"portfolio": [entry["target"].strip() for entry in PORTFOLIO_ENTRY.finditer(document.body)]}
    elif kind in (Kind.ENTITY, Kind.NOTE):
        kept, links = entity_index(file_stem(path), document)
    elif kind is Kind.NOW and isinstance(markers := fields.get("markers"), dict):
        kept = {"markers": {key: value for key, value in markers.items() if isinstance(value, str)}}
    return Description(record_id, kind, title, document.body, kept, links | _graph_index(document, kind))


def _graph_index(document: Document, kind: Kind) -> dict[str, list[str]]:
    # The Portfolio is long and often written, and its plain entries are in the index already.
    text = _PLAIN_ENTRY.sub("", document.text) if kind is Kind.PORTFOLIO else document.text
    targets = (f"{one.target}#{one.fragment}" if one.fragment else one.target for one in links_in(text))
    return {
        "link": list(dict.fromkeys(targets)),
        "anchor": list(dict.fromkeys(anchors_in(text))),
        "alias": as_list(document.fields.get("aliases") or document.fields.get("alias")),
    }


def as_task_at(path: str, text: str, task_id: str) -> str:
    """A moved Task's text, with what a new home needs to know it outside `tasks/`."""
    document = Document(text)
    if _kind(path, document, None) is Kind.TASK:
        return text
    types = as_list(document.fields.get("type"))
    typed = {} if "task" in map(str.casefold, types) else {"type": [*types, "task"] if types else "task"}
    return document.with_fields({"id": declared_id(document.fields) or task_id, **typed}).text


def _kind(path: str, document: Document, was: Kind | None) -> Kind:
    if path in _SINGLETONS:
        return _SINGLETONS[path]
    fields = document.fields
    folder = path.partition("/")[0].casefold()
    types = {name.casefold() for name in as_list(fields.get("type"))}
    among_tasks = folder == "tasks" or was in (Kind.TASK, Kind.RESIDENT)
    if among_tasks and re.match(r"\ufeff?---\r(?!\n)", document.text):
        raise BadInputError("its lines end with CR alone; save it with LF or CRLF line ends")
    if among_tasks and document.unclosed:
        raise BadInputError("its frontmatter has no closing `---` line")
    if (
        was in (Kind.TASK, Kind.RESIDENT)
        or (among_tasks and "status" in fields)
        or ("task" in types and "id" in fields)
    ):
        return Kind.TASK
    if "workthread" in types:
        return Kind.WORK_THREAD
    return Kind.ENTITY if is_entity(fields) else Kind.NOTE
