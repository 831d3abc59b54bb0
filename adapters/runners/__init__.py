"""Runners, the outside agents that carry sustained work: what each is given, how it is confined, and what it says."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ValidationError

from adapters.process import option

_CODEX_OUTSIDE_FEATURES = (
    "apps plugins hooks tool_suggest skill_mcp_dependency_install daemon_auto_start "
    "browser_use browser_use_external computer_use image_generation multi_agent shell_snapshot"
)
_CODEX_SETTINGS = {
    "approval_policy": "never",
    "web_search": "disabled",
    "sandbox_workspace_write.network_access": False,
    "sandbox_workspace_write.exclude_slash_tmp": True,
    "sandbox_workspace_write.exclude_tmpdir_env_var": True,
    "skills.include_instructions": False,
    **{f"features.{name}": False for name in _CODEX_OUTSIDE_FEATURES.split()},
}
# --restricted keeps the file tools inside the working folder, whatever the owner's settings allow.
_CLAUDE_CONFINEMENT = (
    "--restricted --safe-mode --strict-mcp-config --disable-slash-commands "
    "--tools Read,Write,Edit,Glob,Grep --permission-mode acceptEdits"
)
_JOINER = "\u2060"  # Shows as nothing, and keeps a sign from starting a mention.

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


class Runner:
    """Any program, as confined as the owner's command line makes it. A subclass knows one program's ways."""

    def arguments(self, order: RunRequest, schema: Path) -> list[str]:
        """Return what follows the command. The prompt goes to standard input, and `schema` holds a RunReport's."""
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


class CodexRunner(Runner):
    """codex, whose sandbox lets commands write in the working folder alone, and gives them no network."""

    def arguments(self, order: RunRequest, schema: Path) -> list[str]:
        words = ["exec", "--json", "--skip-git-repo-check", "--output-schema", str(schema)]
        words += ["--ignore-user-config", "--ignore-rules", "--sandbox", "workspace-write"]
        words += [f"--config={name}={json.dumps(value)}" for name, value in _CODEX_SETTINGS.items()]
        return [*words, *option("--model", order.model), *option("resume", order.thread), "-"]

    def prompt(self, text: str) -> str:
        return re.sub(r"\$(?=[A-Za-z])", f"${_JOINER}", text)

    def thread(self, event: OutputEvent) -> object:
        return event.get("thread_id") if event.get("type") == "thread.started" else None

    def report(self, event: OutputEvent) -> RunReport | None:
        return RunReport.within(_at(event, "item", "text")) if _at(event, "item", "type") == "agent_message" else None

    def words(self, event: OutputEvent) -> str | None:
        if event.get("type") == "turn.failed":
            return _text(_at(event, "error", "message"))
        if event.get("type") != "item.completed" or _at(event, "item", "type") == "reasoning":
            return None
        command = _text(_at(event, "item", "command"))
        return f"$ {command}" if command else _text(_at(event, "item", "text"))


class ClaudeRunner(Runner):
    """claude, with file tools inside the working folder, and no shell, web or MCP server."""

    def arguments(self, order: RunRequest, schema: Path) -> list[str]:
        words = ["--print", "--output-format", "stream-json", "--verbose"]  # Only a stream gives the id at the start.
        words += ["--json-schema", schema.read_text(encoding="utf-8"), *_CLAUDE_CONFINEMENT.split()]
        return [*words, *option("--model", order.model), *option("--resume", order.thread)]

    def prompt(self, text: str) -> str:
        return re.sub(r"(?<![A-Za-z0-9])@", f"{_JOINER}@{_JOINER}", text)

    def thread(self, event: OutputEvent) -> object:
        return event.get("session_id")

    def report(self, event: OutputEvent) -> RunReport | None:
        return None if event.get("is_error") else RunReport.within(event.get("structured_output"))

    def words(self, event: OutputEvent) -> str | None:
        if event.get("type") == "result":
            return _text(event.get("result"))
        blocks = _at(event, "message", "content")
        if event.get("type") != "assistant" or not isinstance(blocks, list):
            return None
        lines = [
            _text(_at(block, "text")) or f"{_at(block, 'name')} {_at(block, 'input', 'file_path') or ''}".strip()
            for block in blocks
            if _at(block, "type") in ("text", "tool_use")
        ]
        return "\n".join(lines) or None


RUNNERS = {"codex": CodexRunner(), "claude": ClaudeRunner(), "command": Runner()}


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
