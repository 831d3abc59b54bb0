"""Runners, the outside agents that carry sustained work. `contract` says what each is given and what it says."""

from adapters.runners.claude import ClaudeRunner
from adapters.runners.codex import CodexRunner
from adapters.runners.contract import OutputEvent, Runner, RunReport, RunRequest

__all__ = ["RUNNERS", "OutputEvent", "RunReport", "RunRequest"]

RUNNERS = {"codex": CodexRunner(), "claude": ClaudeRunner(), "command": Runner()}
