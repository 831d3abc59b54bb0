"""The frontmatter of Tasks and WorkThreads, read the way people type it."""

import re
from datetime import date, datetime
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from canon.dates import parse_written_date
from canon.errors import BadInputError
from canon.text import one_line

RESIDENT_ID = "resident-pulse"

Status = Literal["todo", "doing", "waiting", "someday", "done", "dropped", "superseded"]
Actor = Literal["owner", "other", "agent"]
TERMINAL = ("done", "dropped", "superseded")

_STATUS_SPELLINGS = {
    "open": "todo",
    "inprogress": "doing",
    "complete": "done",
    "completed": "done",
    "cancelled": "dropped",
    "canceled": "dropped",
}


def as_list(value: object) -> list[str]:
    """A YAML list's texts, or a lone text as a list of one."""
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
    try:
        checked = model.model_validate({name: value for name, value in fields.items() if value not in (None, "", [])})
    except ValidationError as error:
        first = error.errors()[0]
        cause = "it is missing" if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        raise BadInputError(f"its `{first['loc'][0]}` cannot be read: {cause}") from None
    return checked.model_dump(mode="json", exclude_defaults=True)
