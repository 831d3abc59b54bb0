"""The claude program as a runner."""

import re
from pathlib import Path

from adapters.process import option
from adapters.runners.contract import JOINER, OutputEvent, Query, Runner, RunReport, RunRequest, text_of, value_at

# --restricted keeps the file tools inside the working folder, whatever the owner's settings allow.
_CONFINEMENT = (
    "--restricted --safe-mode --strict-mcp-config --disable-slash-commands "
    "--tools Read,Write,Edit,Glob,Grep --permission-mode acceptEdits"
)


class ClaudeRunner(Runner):
    """claude, with file tools inside the working folder, and no shell, web or MCP server."""

    def arguments(self, order: RunRequest, schema: Path, query: Query) -> list[str]:
        words = ["--print", "--output-format", "stream-json", "--verbose"]  # Only a stream gives the id at the start.
        words += ["--json-schema", schema.read_text(encoding="utf-8"), *_CONFINEMENT.split()]
        return [*words, *option("--model", order.model), *option("--resume", order.thread)]

    def prompt(self, text: str) -> str:
        return re.sub(r"(?<![A-Za-z0-9])@", f"{JOINER}@{JOINER}", text)

    def thread(self, event: OutputEvent) -> object:
        return event.get("session_id")

    def report(self, event: OutputEvent) -> RunReport | None:
        return None if event.get("is_error") else RunReport.within(event.get("structured_output"))

    def words(self, event: OutputEvent) -> str | None:
        if event.get("type") == "result":
            return text_of(event.get("result"))
        blocks = value_at(event, "message", "content")
        if event.get("type") != "assistant" or not isinstance(blocks, list):
            return None
        lines = [
            text_of(value_at(block, "text"))
            or f"{value_at(block, 'name')} {value_at(block, 'input', 'file_path') or ''}".strip()
            for block in blocks
            if value_at(block, "type") in ("text", "tool_use")
        ]
        return "\n".join(lines) or None
