"""The codex program as a runner."""

import json
import re
from pathlib import Path

from adapters.errors import AdapterError
from adapters.process import find_program, option
from adapters.runners.contract import JOINER, OutputEvent, Query, Runner, RunReport, RunRequest, text_of, value_at

_OUTSIDE_FEATURES = (
    "apps plugins hooks tool_suggest skill_mcp_dependency_install daemon_auto_start "
    "browser_use browser_use_external computer_use image_generation multi_agent multi_agent_v2 shell_snapshot"
)
_SETTINGS = {
    "approval_policy": "never",
    "web_search": "disabled",
    "skills.include_instructions": False,
    "project_doc_max_bytes": 0,  # A hand could make its AGENTS.md a link to a secret.
    "shell_environment_policy.exclude": ["*KEY*", "*SECRET*", "*TOKEN*", "*PROXY*", "DBUS_*"],
    **{f"features.{name}": False for name in _OUTSIDE_FEATURES.split()},
}
_OWN_PROGRAM_MISSING = re.compile(r"^bwrap: execvp (/.+): No such file", re.MULTILINE)
_TRY_TO_READ = '(: < "$1") 2>/dev/null || echo confined'


class CodexRunner(Runner):
    """codex, whose sandbox shows commands only the system's programs and the working folder, and no network."""

    def arguments(self, order: RunRequest, schema: Path, query: Query) -> list[str]:
        words = ["exec", "--json", "--skip-git-repo-check", "--output-schema", str(schema)]
        # With --sandbox, codex would drop the permissions and let commands read every file.
        words += ["--ignore-user-config", "--ignore-rules", *_proven_permissions(order, schema, query)]
        catalog = schema.with_name("catalog.json")
        catalog.write_text(_catalog_without_sub_agents(query), encoding="utf-8")
        settings = _SETTINGS | {"model_catalog_json": str(catalog)}
        words += [f"--config={name}={_toml(value)}" for name, value in settings.items()]
        return [*words, *option("--model", order.model), *option("resume", order.thread), "-"]

    def prompt(self, text: str) -> str:
        return re.sub(r"\$(?=[A-Za-z])", f"${JOINER}", text)

    def thread(self, event: OutputEvent) -> object:
        return event.get("thread_id") if event.get("type") == "thread.started" else None

    def report(self, event: OutputEvent) -> RunReport | None:
        return (
            RunReport.within(value_at(event, "item", "text"))
            if value_at(event, "item", "type") == "agent_message"
            else None
        )

    def words(self, event: OutputEvent) -> str | None:
        if event.get("type") == "turn.failed":
            return text_of(value_at(event, "error", "message"))
        if event.get("type") != "item.completed" or value_at(event, "item", "type") == "reasoning":
            return None
        command = text_of(value_at(event, "item", "command"))
        return f"$ {command}" if command else text_of(value_at(event, "item", "text"))


def _proven_permissions(order: RunRequest, private_file: Path, query: Query) -> list[str]:
    """Return the arguments that confine a run, once a command under them has failed to read a file in the home.

    An old codex ignores them, and a machine-wide setting may override them.
    """
    no_settings = private_file.with_name("codex")
    no_settings.mkdir()
    program = find_program(order.command[0])
    for _ in range(2):
        permissions = _permissions(order, program)
        command = ["/bin/sh", "-c", _TRY_TO_READ, "sh", str(private_file)]
        trial = query(["sandbox", *permissions, "--", *command], {"CODEX_HOME": str(no_settings)})
        if trial.stdout.strip() == "confined":
            return permissions
        # On Linux codex starts itself again inside the sandbox. Behind a wrapper, only its complaint says from where.
        if not (missing := _OWN_PROGRAM_MISSING.search(trial.stderr)):
            break
        program = Path(missing[1])
    raise _unconfined("could not show that its sandbox keeps a hand out of Pulse's home")


def _permissions(order: RunRequest, program: Path | None) -> list[str]:
    """Return the arguments for a permission profile. What it does not list cannot be read, and the network is off."""
    access = {":minimal": "read", ":workspace_roots": "write"}
    if program:
        access[str(_installation(program.resolve()))] = "read"
    access |= {str(folder.resolve()): "deny" for folder in order.private}
    table = ",".join(f"{_toml(place)}={_toml(right)}" for place, right in access.items())
    return ['--config=default_permissions="hand"', f"--config=permissions.hand.filesystem={{{table}}}"]


def _installation(program: Path) -> Path:
    """Return the folder with codex and the tools that come with it, or the program alone if it has none of its own."""
    own = (folder for folder in program.parents if folder.name == "@openai" or (folder / "codex-package.json").exists())
    return next(own, program)


def _catalog_without_sub_agents(query: Query) -> str:
    """Return codex's catalog of models. A model's entry gives it sub-agents even with the feature off."""
    try:
        models = json.loads(query(["debug", "models", "--bundled"], {}).stdout)["models"]
        return json.dumps({"models": [entry | {"multi_agent_version": None} for entry in models]})
    except (ValueError, LookupError, TypeError):
        raise _unconfined("does not show its catalog of models, so its sub-agents cannot be turned off") from None


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)  # TOML has no surrogate pairs.


def _unconfined(reason: str) -> AdapterError:
    fix = "Update codex and remove any `sandbox_mode` from /etc/codex, or run `pulse config set hands.runner claude`."
    return AdapterError(f"this codex program {reason}", fix, permanent=True)
