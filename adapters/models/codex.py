"""The `codex` program, as a model without tools.

It has no one switch for that. Tools come from its features, from its settings, and from the model's entry in its
catalog, so all three are emptied.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from adapters.models import failures
from adapters.models.contract import ModelError, ModelSettings, Reply, Schema
from adapters.models.program import Program, prepared
from adapters.models.schema import without_limits
from adapters.process import ChildResult

_ISOLATION = ("--ignore-user-config", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_FLAGS = ("--disable", "--config", "--json", "--output-schema", *(one for one in _ISOLATION if one.startswith("--")))
_SETTINGS = {
    "web_search": "disabled",
    "approval_policy": "never",
    "tools.update_plan.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "skills.include_instructions": False,
    "include_permissions_instructions": False,
    "include_environment_context": False,
    "project_doc_max_bytes": 0,
    "analytics.enabled": False,
}
_NO_TOOLS: dict[str, Any] = {
    "shell_type": "disabled",
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
_FEATURE = re.compile(r"^([\w.]+) +(?!removed)\w[\w ]*? +(?:true|false)$", re.MULTILINE)
_NEEDED_FEATURES = ("secret_auth_storage", "system_proxy_fallback")
_HARMLESS_ITEMS = ("agent_message", "reasoning", "error")  # An item of type error is only a warning.
_MENTION = re.compile(r"\$(?=[A-Za-z])")
_STATUS = re.compile(r"\bstatus\W{1,3}([45]\d\d)\b")


class _Catalog(BaseModel):
    models: list[dict[str, Any]]


class _Item(BaseModel):
    type: str
    text: str = ""


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0


class _Error(BaseModel):
    message: str = ""


class _Event(BaseModel):
    type: str
    item: _Item | None = None
    usage: _Usage = _Usage()
    error: _Error | None = None
    message: str = ""


class CodexModel:
    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._settings = settings
        self._environment = {"CODEX_API_KEY": key.strip()} if key else {}
        self._features: list[str] = []
        self._catalog = ""

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> Reply:
        schema = without_limits(schema)
        with prepared(self._settings, self._environment, seconds) as program:
            if not self._catalog:
                program.require(["exec", "--help"], _FLAGS)
                self._features = _features(program)
                self._catalog = _catalog_without_tools(program, self._settings.model)
            settings = _SETTINGS | {
                "model_instructions_file": program.file("instructions.md", system),
                "model_catalog_json": program.file("catalog.json", self._catalog),
            }
            arguments = ["exec", "--json", "--output-schema", program.file("schema.json", json.dumps(schema))]
            arguments += [*_ISOLATION, *(f"--disable={feature}" for feature in self._features)]
            arguments += [f"--config={name}={json.dumps(to, ensure_ascii=False)}" for name, to in settings.items()]
            arguments += ["--model", self._settings.model] if self._settings.model else []
            return _reply(program, program.run([*arguments, "-"], _without_mentions(prompt)))


def _without_mentions(prompt: str) -> str:
    """The program sends along any skill that a prompt names as $name, so the sign is written as JSON escapes it."""
    return _MENTION.sub(r"\\u0024", prompt)


def _features(program: Program) -> list[str]:
    """All that it knows, so that a tool added by an update is off too."""
    known = _FEATURE.findall(program.describe(["features", "list"]))
    if "shell_tool" not in known:
        raise program.unsafe("does not list its shell as a feature")
    return [feature for feature in known if feature not in _NEEDED_FEATURES]


def _catalog_without_tools(program: Program, model: str | None) -> str:
    try:
        models = _Catalog.model_validate_json(program.describe(["debug", "models", "--bundled"])).models
    except ValidationError:
        raise program.unsafe("does not show its catalog of models") from None
    if model and not any(entry.get("slug") == model for entry in models):
        # An unlisted model would get a default entry, with tools.
        raise ModelError(
            "codex does not know the configured model", "Correct its name, or update codex.", permanent=True
        )
    return json.dumps({"models": [entry | _NO_TOOLS for entry in models]})


def _reply(program: Program, finished: ChildResult) -> Reply:
    events = list(_events(finished.stdout))
    items = [event.item for event in events if event.item]
    if any(item.type not in _HARMLESS_ITEMS for item in items):
        raise program.unsafe("let the model use a tool")
    completed = next((event for event in events if event.type == "turn.completed"), None)
    if finished.returncode or (events and not completed):
        errors = [(event.error or event).message for event in events if event.type in ("error", "turn.failed")]
        said = errors[-1] if errors else ""
        status = _STATUS.search(said)
        raise program.failure(int(status[1]) if status else None, said)
    if not completed:
        raise failures.unreadable()
    answers = [item.text for item in items if item.type == "agent_message" and item.text]
    if not answers:
        raise failures.no_answer()
    return Reply(answers[-1], completed.usage.input_tokens, completed.usage.output_tokens)


def _events(output: str) -> Iterator[_Event]:
    for line in output.split("\n"):
        with suppress(ValidationError):
            yield _Event.model_validate_json(line)
