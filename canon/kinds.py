"""Tells what kind of record a file is, reads its frontmatter as people type it, and says what the index keeps."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from canon.dates import first_day, parse_written_date
from canon.errors import BadInputError
from canon.markdown.document import Document
from canon.markdown.links import anchors_in, links_in
from canon.markdown.scanner import LIST_MARKER, SPACE, blanked, conflict_start
from canon.text import caseless, name_key, one_line

if TYPE_CHECKING:
    from canon.markdown.note import Note

RESIDENT_ID = "resident-pulse"
Status = Literal["todo", "doing", "waiting", "someday", "done", "dropped", "superseded"]
Actor = Literal["owner", "other", "agent"]
TERMINAL = ("done", "dropped", "superseded")
FILE_GONE = "deleted"
"""The `resolution` of a Task that was dropped because its file stayed away."""
UNRESOLVED = "it holds git's conflict markers; keep the lines that you want, and delete the markers"
_STATUS_SPELLINGS = {
    "open": "todo",
    "inprogress": "doing",
    "complete": "done",
    "completed": "done",
    "cancelled": "dropped",
    "canceled": "dropped",
}
TYPES = ("person", "org", "deal", "project-hub", "*-deal")
CACHED = ("stage", "last_contact", "follow_up", "next_action")
"""The State keys that the frontmatter mirrors."""
GONE_MARKER = "gone:"
"""Begins a marker of NOW.md that keeps an evidence key, once the file that cited it is gone."""
DATED = ("last_contact", "follow_up")
NOW = "NOW.md"
MIND = "MIND.md"
DIRECTION = "Direction.md"
PORTFOLIO = "Portfolio.md"
PORTFOLIO_ENTRY = re.compile(
    rf"^{SPACE}*+{LIST_MARKER}{SPACE}++(?:\[.\]{SPACE}++)?\[\[(?:[^\]|#\n]*/)?(?P<target>[^\]|#/\n]+?)(?:\.md)?"
    r"(?:[|#][^\n]*?)?\]\](?P<note>[^\r\n]*)(?:\r?\n)?",
    re.MULTILINE,
)
"""Match it against `blanked` text, so that an entry in code or a comment is none."""
_PLAIN_ENTRY = re.compile(rf"^{LIST_MARKER} \[\[[^\[\]|#/\n]++(?:\|[^\[\]\n]*+)?\]\]\r?\n", re.MULTILINE)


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


OBLIGATION_KINDS = (Kind.TASK, Kind.WORK_THREAD)
"""The kinds of record that say what is owed."""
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


def as_list(value: object) -> list[str]:
    """Return a YAML list's texts, or a lone text as a list of one."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def read_status(typed: object) -> str:
    word = re.sub(r"[\s_-]", "", _text(typed)).lower()
    return _one_of(_STATUS_SPELLINGS.get(word, word), typed, get_args(Status))


def read_actor(typed: object) -> str:
    return _one_of(_text(typed).lower(), typed, get_args(Actor))


def _one_of(word: str, typed: object, allowed: tuple[str, ...]) -> str:
    if word not in allowed:
        raise ValueError(f"{_text(typed)!r} is not one of {', '.join(allowed)}")
    return word


def _text(value: object) -> str:
    # YAML reads an unquoted [[wikilink]] as a list in a list, and Obsidian turns some keys into lists.
    for _ in range(2):
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(value, str):
        raise ValueError("it should be one line of text")
    return one_line(value)


def _name(value: object) -> str:
    return re.sub(r"^\[\[(?:[^|]*\|)?(.*)\]\]$", r"\1", _text(value))


def _moment(value: object) -> str:
    moment = parse_written_date(_text(value))
    return moment.isoformat(timespec="minutes") if isinstance(moment, datetime) else moment.isoformat()


_Line = Annotated[str, BeforeValidator(_text)]
_Name = Annotated[str, BeforeValidator(_name)]
_Lines = Annotated[tuple[str, ...], BeforeValidator(as_list)]
_Moment = Annotated[str, BeforeValidator(_moment)]
"""An ISO date, perhaps with a time. A time without an offset is in the owner's zone."""


class TaskFields(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    status: Annotated[Status, BeforeValidator(read_status)]
    next_actor: Annotated[Actor, BeforeValidator(read_actor)] = "owner"
    outcome: _Line | None = None
    next_action: _Line | None = None
    due: _Moment | None = None
    remind_at: _Moment | None = None
    repeat: Annotated[str | None, BeforeValidator(lambda value: field_text(value) or None)] = None
    """As it was typed. Other programs use this key too, so no value of it makes a Task unreadable."""
    person: _Name | None = None
    work_thread: _Name | None = None
    rule: _Line | None = None
    resolution: _Line | None = None
    """How evidence closed it: delivered, withdrawn or declined."""
    evidence: _Lines = ()
    """Source references, oldest first."""
    evidence_keys: _Lines = ()
    """The same messages by their keys, which hold in any home."""
    refs: _Lines = ()
    active_thread_id: _Line | None = None

    @property
    def is_open(self) -> bool:
        return self.status not in TERMINAL

    @property
    def is_active(self) -> bool:
        """Whether the next move is the owner's."""
        return self.next_actor == "owner" and self.status in ("todo", "doing")

    @property
    def due_day(self) -> date | None:
        return date.fromisoformat(self.due[:10]) if self.due else None


class WorkThreadFields(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    status: Annotated[Status, BeforeValidator(read_status)] = "todo"
    purpose: _Line | None = None
    summary: _Line | None = None
    next_move: _Line | None = None
    people: _Lines = ()
    tasks: _Lines = ()
    due: _Moment | None = None
    recheck: _Moment | None = None
    resolution: _Line | None = None
    evidence: _Lines = ()
    evidence_keys: _Lines = ()


def validated(model: type[BaseModel], fields: dict[str, Any]) -> dict[str, Any]:
    """Return frontmatter as the index keeps it. Raises BadInputError, with a clause."""
    try:
        checked = model.model_validate({name: value for name, value in fields.items() if value not in (None, "", [])})
    except ValidationError as error:
        first = error.errors()[0]
        cause = "it is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        raise BadInputError(f"its `{first['loc'][0]}` cannot be read: {cause}") from None
    return checked.model_dump(mode="json", exclude_defaults=True)


def entity_labels(fields: dict[str, Any]) -> list[str]:
    """Return a note's type and tags, in lower case."""
    tags = [tag for listed in as_list(fields.get("tags")) for tag in re.split(r"[,\s]+", listed)]
    return list(filter(None, (name.strip("# ").casefold() for name in (*as_list(fields.get("type")), *tags))))


def has_type(note_labels: Iterable[str], types: Iterable[str]) -> bool:
    return any(fnmatchcase(label, pattern) for pattern in types for label in note_labels)


def is_entity(fields: dict[str, Any], types: Iterable[str] = TYPES) -> bool:
    return has_type(entity_labels(fields), types)


def entity_names(stem: str, fields: dict[str, Any]) -> list[str]:
    aliases = [*as_list(fields.get("aliases")), *as_list(fields.get("alias"))]
    return list(dict.fromkeys(filter(None, map(one_line, (stem, *aliases)))))


def field_text(value: object) -> str:
    """Write a frontmatter value as one line. YAML reads an unquoted [[wikilink]] as a list in a list."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {field_text(inner)}" for key, inner in value.items())
    if not isinstance(value, list):
        return one_line(value) if isinstance(value, str) else ""
    if len(value) == 1 and isinstance(value[0], list):
        return f"[[{field_text(value[0])}]]"
    return ", ".join(map(field_text, value))


def current_values(note: "Note") -> dict[str, str]:
    """Return the cached keys that have a value. State wins over the frontmatter, unless the Log shows it behind."""
    from canon.markdown.mirrors import backing

    values = {key: field_text(note.document.fields.get(key)) for key in CACHED}
    for key in values.keys() & note.state.keys():
        newer = backing(note, key, values[key])
        values[key] = newer.value if newer else note.state[key].value
    return {key: value for key, value in values.items() if value}


def file_stem(path: str) -> str:
    # Not through pathlib, which took a seventh of a first take-in.
    name = path.rpartition("/")[2]
    stem, _, extension = name.rpartition(".")
    return stem if stem and extension else name


def id_of(path: str, fields: dict[str, Any], was: str = "") -> str:
    """Return a file's id: the one that it declares, else its name. A name that is only respelled changes none."""
    stem = file_stem(path)
    return declared_id(fields) or (was if caseless(was) == caseless(stem) else stem)


def declared_id(fields: dict[str, Any]) -> str:
    return one_line(fields["id"]) if isinstance(fields.get("id"), str) else ""


def describe(path: str, text: str, was: Kind | None = None, had_id: str = "") -> Description:
    """Read a file for the index. Raises BadInputError, with a clause that names the cause, if it does not parse."""
    document = Document(text)
    conflict = conflict_start(text)
    if conflict is not None and conflict < max(document.body_start, 1) and path != NOW:
        raise BadInputError(UNRESOLVED)
    fields = document.fields
    record_id = id_of(path, fields, had_id)
    kind = kind_of(path, document, was)
    if conflict is not None and kind is Kind.NOTE:  # The board or the inbox would act on both sides.
        raise BadInputError(UNRESOLVED)
    title = one_line(document.title or "") or file_stem(path)
    kept: dict[str, Any] = {}
    links: dict[str, list[str]] = {}
    if kind in OBLIGATION_KINDS:
        kept = validated(TaskFields if kind is Kind.TASK else WorkThreadFields, fields)
        links = {"evidence": kept.get("evidence_keys", []), "source": kept.get("evidence", [])}
    if kind is Kind.TASK and record_id == RESIDENT_ID:
        kind = Kind.RESIDENT
    elif kind is Kind.WORK_THREAD:
        if kept.get("status") not in TERMINAL:
            links["recheck"] = as_list(kept.get("recheck"))
        if kept.get("status") == "waiting":
            links["wait"] = [kept.get("due", "~")]
    elif kind is Kind.PORTFOLIO:
        document.require_line_ends()
        links = {"portfolio": [entry["target"].strip() for entry in PORTFOLIO_ENTRY.finditer(blanked(text))]}
    elif kind in (Kind.ENTITY, Kind.NOTE):
        kept, links = _entity_index(file_stem(path), document)
    elif kind is Kind.NOW and isinstance(markers := fields.get("markers"), dict):
        kept = {"markers": {key: value for key, value in markers.items() if isinstance(value, str)}}
        links = {"evidence": [key.removeprefix(GONE_MARKER) for key in markers if key.startswith(GONE_MARKER)]}
    return Description(record_id, kind, title, document.body, kept, links | _graph_index(document, kind))


def as_task_at(path: str, text: str, task_id: str) -> str:
    """Return a moved Task's text, with what a new home needs to know it outside `tasks/`."""
    document = Document(text)
    if kind_of(path, document, None) is Kind.TASK:
        return text
    types = as_list(document.fields.get("type"))
    changes: dict[str, object] = {"id": declared_id(document.fields) or task_id}
    if "task" not in map(str.casefold, types):
        changes["type"] = [*types, "task"] if types else "task"
    return document.with_fields(changes).text


def kind_of(path: str, document: Document, was: Kind | None) -> Kind:
    """Return the kind of a file that may have had one before. Raises BadInputError, with a clause."""
    if path in _SINGLETONS:
        return _SINGLETONS[path]
    fields = document.fields
    folder = path.partition("/")[0].casefold()
    types = {name.casefold() for name in as_list(fields.get("type"))}
    was_task = was in (Kind.TASK, Kind.RESIDENT)
    among_tasks = folder == "tasks" or was_task
    if among_tasks and re.match(r"\ufeff?---\r(?!\n)", document.text):
        raise BadInputError("its lines end with CR alone; save it with LF or CRLF line ends")
    if among_tasks and document.unclosed:
        raise BadInputError("its frontmatter has no closing `---` line")
    if was_task or (among_tasks and "status" in fields) or ("task" in types and "id" in fields):
        return Kind.TASK
    if "workthread" in types:
        return Kind.WORK_THREAD
    return Kind.ENTITY if is_entity(fields) else Kind.NOTE


def _entity_index(stem: str, document: Document) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Return the fields and the look-up values to keep.

    Which types count is a setting, so every note with a type or tag is kept, and queries choose among them.
    """
    types = entity_labels(document.fields)
    if not types:
        return {}, {}
    from canon.markdown.note import Note, mirror

    values = {key: mirror(value) for key, value in current_values(Note(document)).items()}
    dated = {key: first_day(values.pop(key, "")) for key in DATED}
    days = {key: day.isoformat() for key, day in dated.items() if day}
    known_as = entity_names(stem, document.fields)
    links = {"type": types, "name": list(map(name_key, known_as))} | {key: [day] for key, day in days.items()}
    return {"types": types, "names": known_as, **values, **days}, links


def _graph_index(document: Document, kind: Kind) -> dict[str, list[str]]:
    # The Portfolio is long and often written, and its plain entries are in the index already.
    text = _PLAIN_ENTRY.sub("", document.text) if kind is Kind.PORTFOLIO else document.text
    targets = (f"{link.target}#{link.fragment}" if link.fragment else link.target for link in links_in(text))
    return {
        "link": list(dict.fromkeys(targets)),
        "anchor": list(dict.fromkeys(anchors_in(text))),
        "alias": as_list(document.fields.get("aliases") or document.fields.get("alias")),
    }
