"""The `claude` and `codex` programs as models without tools: in an empty folder, and with little environment."""

import json
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from adapters.http import parse_json
from adapters.models import ModelError, ModelFault, ModelReply, ModelSettings, Schema, without_limits
from adapters.models.servers import ANTHROPIC_STOPS, MAX_REPLY_BYTES, AnthropicUsage, from_status, from_words
from adapters.process import ChildResult, TooMuchOutputError, bare_environment, find_program, option, run_child

_SIGNED_OUT = re.compile(r"not logged in|/login|(?:log|sign) in again|unauthorized|invalid api key", re.IGNORECASE)
_USED_UP = re.compile(r"usage limit|hit your .{0,20}limit", re.IGNORECASE)
_CLAUDE_ISOLATION = (
    "--tools",
    "",
    "--strict-mcp-config",
    "--safe-mode",  # No hooks, plugins or personal notes. Unlike --bare, it keeps the owner's sign-in.
    "--disable-slash-commands",
    "--no-session-persistence",
)
_CLAUDE_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",  # Otherwise it retries even a refused key until the time is up.
}
# Even with no tools, claude sends along any file that a prompt names as @path, and codex any skill named as $name.
# The variables that stop claude cannot be checked in its help, so both signs are written as JSON would escape them.
_FILE_MENTION = re.compile(r"(?<![A-Za-z0-9])@")
_SKILL_MENTION = re.compile(r"\$(?=[A-Za-z])")
_CODEX_ISOLATION = ("--ignore-user-config", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only")
_CODEX_NEEDS = ("--disable", "--config", "--json", "--output-schema", *_CODEX_ISOLATION)
_CODEX_SETTINGS = {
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
_STATUS = re.compile(r"\bstatus\W{1,3}([45]\d\d)\b")


class _ClaudeResult(BaseModel):
    type: Literal["result"]
    is_error: bool
    """`subtype` says "success" even when this is true."""
    api_error_status: int | None = None
    stop_reason: str | None = None
    result: str | None = None
    structured_output: Any = None
    usage: AnthropicUsage = AnthropicUsage()


class _CodexCatalog(BaseModel):
    models: list[dict[str, Any]]


class _CodexItem(BaseModel):
    type: str
    text: str = ""


class _CodexEvent(BaseModel):
    type: str
    item: _CodexItem | None = None
    input_tokens: int = Field(0, validation_alias=AliasPath("usage", "input_tokens"))
    output_tokens: int = Field(0, validation_alias=AliasPath("usage", "output_tokens"))
    message: str = Field("", validation_alias=AliasChoices(AliasPath("error", "message"), "message"))


class _ModelProgram(NamedTuple):
    """A program, for the length of one question."""

    name: str
    path: Path
    environment: Mapping[str, str]
    scratch: Path
    deadline: float

    def file(self, name: str, text: str) -> str:
        """Write a file beside the working folder, which stays empty, and return its path."""
        path = self.scratch / name
        path.write_text(text, encoding="utf-8", errors="replace")
        return str(path)

    def require(self, help_command: Sequence[str], arguments: Iterable[str]) -> None:
        """Raise unless the program's help offers each flag among these arguments."""
        offered = set(re.findall(r"--[\w-]+", self.describe(help_command)))
        if missing := [word for word in arguments if word.startswith("--") and word not in offered]:
            raise self.unsafe(f"lacks {', '.join(missing)}")

    def describe(self, command: Sequence[str]) -> str:
        """Return what the program says about itself."""
        finished = self.run(command)
        if finished.returncode:
            raise self.unsafe(f"fails at `{self.name} {' '.join(command)}`")
        return finished.stdout

    def unsafe(self, reason: str) -> ModelError:
        cause = f"this {self.name} program {reason}, so its tools cannot be turned off"
        return ModelError(cause, f"Update {self.name}, or choose another kind of model.", permanent=True)

    def failure(self, status: int | None, said: str) -> ModelError:
        """Return the error for the HTTP status and the explanation that the program passed on."""
        if status == 401 or _SIGNED_OUT.search(said):
            fix = f"Run `{self.name}` and sign in, or store a key."
            return ModelError(f"{self.name} is not signed in", fix, permanent=True)
        if _USED_UP.search(said):
            return ModelError(f"the plan's limit for {self.name} is used up", "Wait for it to reset.")
        if "reason: content_filter" in said:
            return ModelFault.DECLINED.error()
        if "reason: max_output_tokens" in said:
            return ModelFault.CUT_OFF.error()
        if known := from_words(said):
            return known
        if status and status >= 400:
            return from_status(status, said)
        return ModelError(f"the {self.name} program failed", f"If it goes on, run `{self.name}` yourself to see why.")

    def run(self, arguments: Sequence[str], prompt: str = "") -> ChildResult:
        try:
            return run_child(
                [str(self.path), *arguments],
                self.deadline - time.monotonic(),
                environment=self.environment,
                cwd=self.scratch / "empty",
                stdin=prompt.encode(errors="replace"),
                max_bytes=MAX_REPLY_BYTES,
                kill_leftovers=True,
            )
        except TimeoutError:
            raise ModelFault.TOO_SLOW.error() from None
        except TooMuchOutputError:
            raise ModelFault.TOO_LARGE.error() from None
        except (OSError, ValueError):
            fix = f"Install {self.name} again. If a key is stored for it, check that too."
            raise ModelError(f"the program {self.path} cannot be started", fix, permanent=True) from None


class ClaudeModel:
    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._settings = settings
        self._environment = dict(_CLAUDE_ENVIRONMENT)
        if key := (key or "").strip():
            self._environment["CLAUDE_CODE_OAUTH_TOKEN" if key.startswith("sk-ant-oat") else "ANTHROPIC_API_KEY"] = key
        self._checked = False

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> ModelReply:
        schema = without_limits(schema)
        arguments = ["--print", "--output-format", "json", "--json-schema", json.dumps(schema), *_CLAUDE_ISOLATION]
        arguments += ["--system-prompt", system, *option("--model", self._settings.model)]
        with _prepared(self._settings, self._environment, seconds) as program:
            if not self._checked:
                program.require(["--help"], ["--json-schema", *_CLAUDE_ISOLATION])
                self._checked = True
            finished = program.run(arguments, _FILE_MENTION.sub(r"\\u0040", prompt))
        result = _claude_result(finished.stdout)
        if result and result.stop_reason in ANTHROPIC_STOPS:
            raise ANTHROPIC_STOPS[result.stop_reason].error()
        if result and result.is_error:
            raise program.failure(result.api_error_status, result.result or "")
        if finished.returncode:
            raise program.failure(None, "")
        if not result:
            raise ModelFault.UNREADABLE.error()
        text = result.result if result.structured_output is None else json.dumps(result.structured_output)
        if not text:
            raise ModelFault.NO_ANSWER.error()
        return result.usage.reply(text)


class CodexModel:
    """The codex program. Tools come from its features, its settings and its catalog, so all three are emptied."""

    def __init__(self, settings: ModelSettings, key: str | None) -> None:
        self._settings = settings
        self._environment = {"CODEX_API_KEY": key.strip()} if key else {}
        self._features: list[str] = []
        self._catalog = ""

    def ask(self, system: str, prompt: str, schema: Schema, seconds: float) -> ModelReply:
        schema = without_limits(schema)
        with _prepared(self._settings, self._environment, seconds) as program:
            if not self._catalog:
                program.require(["exec", "--help"], _CODEX_NEEDS)
                self._features = _codex_features(program)
                self._catalog = _catalog_without_tools(program, self._settings.model)
            settings = _CODEX_SETTINGS | {
                "model_instructions_file": program.file("instructions.md", system),
                "model_catalog_json": program.file("catalog.json", self._catalog),
            }
            arguments = ["exec", "--json", "--output-schema", program.file("schema.json", json.dumps(schema))]
            arguments += [*_CODEX_ISOLATION, *(f"--disable={feature}" for feature in self._features)]
            arguments += [f"--config={name}={json.dumps(to, ensure_ascii=False)}" for name, to in settings.items()]
            arguments += [*option("--model", self._settings.model), "-"]
            return _codex_reply(program, program.run(arguments, _SKILL_MENTION.sub(r"\\u0024", prompt)))


@contextmanager
def _prepared(settings: ModelSettings, environment: Mapping[str, str], seconds: float) -> Iterator[_ModelProgram]:
    """Find a model's program, and give it a scratch folder for one question."""
    deadline = time.monotonic() + min(seconds, settings.timeout)
    wanted = settings.program or settings.kind
    path = find_program(wanted)
    if not path:
        fix = f"Install {settings.kind}, or set program to its full path."
        raise ModelError(f"there is no program {wanted}", fix, permanent=True)
    try:
        with tempfile.TemporaryDirectory(prefix="pulse-", ignore_cleanup_errors=True) as scratch:
            Path(scratch, "empty").mkdir()
            yield _ModelProgram(settings.kind, path, {**bare_environment(path), **environment}, Path(scratch), deadline)
    except OSError:
        raise ModelError("the temporary folder cannot be written", "Free some space, or check TMPDIR.") from None


def _claude_result(output: str) -> _ClaudeResult | None:
    try:
        found = json.loads(output)
        # If the owner turned on verbose output, the result ends a list of events.
        return _ClaudeResult.model_validate(found[-1] if found and isinstance(found, list) else found)
    except ValueError:
        return None


def _codex_features(program: _ModelProgram) -> list[str]:
    """Return the features to turn off: all that it knows, so that a tool added by an update is off too."""
    known = _FEATURE.findall(program.describe(["features", "list"]))
    if "shell_tool" not in known:
        raise program.unsafe("does not list its shell as a feature")
    return [feature for feature in known if feature not in _NEEDED_FEATURES]


def _catalog_without_tools(program: _ModelProgram, model: str | None) -> str:
    catalog = parse_json(_CodexCatalog, program.describe(["debug", "models", "--bundled"]))
    if not catalog:
        raise program.unsafe("does not show its catalog of models")
    if model and not any(entry.get("slug") == model for entry in catalog.models):
        # An unlisted model would get a default entry, with tools.
        fix = "Correct its name, or update codex."
        raise ModelError("codex does not know the configured model", fix, permanent=True)
    return json.dumps({"models": [entry | _NO_TOOLS for entry in catalog.models]})


def _codex_reply(program: _ModelProgram, finished: ChildResult) -> ModelReply:
    events = list(filter(None, (parse_json(_CodexEvent, line) for line in finished.stdout.split("\n"))))
    items = [event.item for event in events if event.item]
    if any(item.type not in _HARMLESS_ITEMS for item in items):
        raise program.unsafe("let the model use a tool")
    completed = next((event for event in events if event.type == "turn.completed"), None)
    if finished.returncode or (events and not completed):
        errors = [event.message for event in events if event.type in ("error", "turn.failed")]
        said = errors[-1] if errors else ""
        status = _STATUS.search(said)
        raise program.failure(int(status[1]) if status else None, said)
    if not completed:
        raise ModelFault.UNREADABLE.error()
    answers = [item.text for item in items if item.type == "agent_message" and item.text]
    if not answers:
        raise ModelFault.NO_ANSWER.error()
    return ModelReply(answers[-1], completed.input_tokens, completed.output_tokens)
