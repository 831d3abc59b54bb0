"""The contract of a runner: what it is given, and what it says."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ValidationError

from adapters.process import ChildResult

JOINER = "\u2060"  # Shows as nothing, and keeps a sign from starting a mention.

OutputEvent = Mapping[str, Any]
"""A line of output that is a JSON object."""


class RunReport(BaseModel):
    """A runner's last word on a run. It is a claim, which nothing has checked."""

    proposal: Annotated[Literal["done", "blocked", "continue"], BeforeValidator(lambda typed: str(typed).lower())]
    reason: str = ""
    changed: str = ""
    why: str = ""
    checked: str = ""
    remains: str = ""
    steps_done: list[int] = []

    @classmethod
    def within(cls, value: object) -> "RunReport | None":
        """Return the report that a JSON text or object holds, if any."""
        try:
            return cls.model_validate_json(value) if isinstance(value, str) else cls.model_validate(value)
        except ValidationError:
            return None

    @classmethod
    def strict_schema(cls) -> dict[str, Any]:
        """Return its JSON schema as hosted providers want it: every key required, and no others."""
        properties = {
            name: {keyword: value for keyword, value in part.items() if keyword not in ("default", "title")}
            for name, part in cls.model_json_schema()["properties"].items()
        }
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


@dataclass(frozen=True, slots=True, kw_only=True)
class RunRequest:
    prompt: str
    work: Path
    """The folder that it works in."""
    thread: str | None
    """The runner's own id for the conversation to continue."""
    seconds: float
    command: tuple[str, ...]
    """The program, and any arguments of the owner's."""
    model: str | None = None
    passed: tuple[str, ...] = ()
    """Further environment variables that it may see."""
    private: tuple[Path, ...] = ()
    """Folders that it must not read, wherever they lie. Its own folder may be inside one."""


Query = Callable[[Sequence[str], Mapping[str, str]], ChildResult]
"""Runs the runner's program briefly, with these arguments and further variables. Raises AdapterError."""


class Runner:
    """Any program, as confined as the owner's command line makes it. A subclass knows one program's ways."""

    def arguments(self, order: RunRequest, schema: Path, query: Query) -> list[str]:
        """Return what follows the command. Raises AdapterError if the run would not be confined.

        The prompt goes to standard input. `schema` holds a RunReport's, and other files may be put beside it.
        """
        return []

    def prompt(self, text: str) -> str:
        """Return the same words, with nothing in them that the program would take as a file to attach."""
        return text

    def thread(self, event: OutputEvent) -> object:
        """Return the id of the conversation, if this event gives it."""
        return event.get("thread_id") or event.get("session_id")

    def report(self, event: OutputEvent) -> RunReport | None:
        return RunReport.within(event)

    def words(self, event: OutputEvent) -> str | None:
        """Return what this event shows a person who reads the log."""
        return json.dumps(event, ensure_ascii=False)


def value_at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
