"""The `claude` program, as a model without tools."""

import json
import re
from typing import Any, Literal

from pydantic import BaseModel

from adapters.models import failures
from adapters.models.anthropic import STOPS, Usage
from adapters.models.contract import ModelSettings, Reply, Schema
from adapters.models.program import prepared
from adapters.models.schema import without_limits

_ISOLATION = (
    *("--tools", ""),
    "--strict-mcp-config",
    "--safe-mode",  # No hooks, plugins or personal notes. Unlike --bare, it keeps the owner's sign-in.
    "--disable-slash-commands",
    "--no-session-persistence",
)
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",  # Otherwise it retries even a refused key until the time is up.
}
_MENTION = re.compile(r"(?<![A-Za-z0-9])@")


class _Result(BaseModel):
    type: Literal["result"]
    is_error: bool
    """`subtype` says "success" even when this is true."""
    api_error_status: int | None = None
    stop_reason: str | None = None
    result: str | None = None
    structured_output: Any = None
    usage: Usage = Usage()


class ClaudeModel:
    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._settings = settings
        self._environment = dict(_ENVIRONMENT)
        if key := (key or "").strip():
            self._environment["CLAUDE_CODE_OAUTH_TOKEN" if key.startswith("sk-ant-oat") else "ANTHROPIC_API_KEY"] = key
        self._checked = False

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> Reply:
        schema = without_limits(schema)
        arguments = ["--print", "--output-format", "json", "--json-schema", json.dumps(schema), *_ISOLATION]
        arguments += ["--system-prompt", system, *(["--model", self._settings.model] if self._settings.model else [])]
        with prepared(self._settings, self._environment, seconds) as program:
            if not self._checked:
                program.require(["--help"], ["--json-schema", *filter(None, _ISOLATION)])
                self._checked = True
            finished = program.run(arguments, _without_mentions(prompt))
        result = _parse(finished.stdout)
        if result and result.stop_reason in STOPS:
            raise STOPS[result.stop_reason]()
        if result and result.is_error:
            raise program.failure(result.api_error_status, result.result or "")
        if finished.returncode:
            raise program.failure(None, "")
        if not result:
            raise failures.unreadable()
        text = result.result if result.structured_output is None else json.dumps(result.structured_output)
        if not text:
            raise failures.no_answer()
        return result.usage.reply(text)


def _without_mentions(prompt: str) -> str:
    """Even with no tools, the program sends along any file that a prompt names as @path.

    The variables that stop this cannot be checked in its help, so the sign is also written as JSON would escape it.
    """
    return _MENTION.sub(r"\\u0040", prompt)


def _parse(output: str) -> _Result | None:
    try:
        found = json.loads(output)
        # If the owner turned on verbose output, the result ends a list of events.
        return _Result.model_validate(found[-1] if found and isinstance(found, list) else found)
    except ValueError:
        return None
