"""The tools for Tasks."""

import os
from typing import Annotated

from pydantic import Field

from canon.kinds import Actor, Status
from canon.records import Record
from canon.store import Change
from canon.tasks import Scope, Task
from pulse.errors import UsageError
from pulse.mcp.tool import Arguments, Line, Result, Revision, Tool, ToolCall, at_revision, commit, page_of, writable
from pulse.tasks.repeats import with_schedule
from pulse.tasks.service import create_task, log_line, read_fields, read_title, revised


class TaskList(Tool):
    """Open Tasks, nearest date first. With `all`, or a closed status, closed ones too."""

    reads_only = True
    all: bool = False
    status: Status | None = None
    person: Line | None = None
    limit: Annotated[int, Field(ge=1, le=200)] = 50
    offset: Revision = 0

    def run(self, call: ToolCall) -> Result:
        scope = Scope.ALL if self.all else Scope.OPEN
        total, tasks = call.canon.tasks.page(scope, self.status, self.person, self.limit, self.offset)
        return {"total": total, "tasks": [brief_task(task) for task in tasks]}


class TaskShow(Tool):
    """One Task, with its revision, evidence and file."""

    reads_only = True
    id: Line

    def run(self, call: ToolCall) -> Result:
        task = call.canon.tasks.resolve(self.id)
        return whole_task(task) | page_of(call.canon.records.text(task.record), 0)


class _Fields(Arguments):
    status: Status | None = None
    due: Line | None = None
    """2026-03-06, or friday."""
    remind_at: Line | None = None
    repeat: Line | None = None
    """every Monday at 9."""
    person: Line | None = None
    next_actor: Actor | None = None
    next_action: Line | None = None
    why: Line = ""
    """The owner's word or the evidence, for the Log."""

    def frontmatter(self, call: ToolCall, record: Record | None = None) -> dict[str, object]:
        now = call.home.local_now()
        fields = read_fields(self.model_dump(include=set(_Fields.model_fields) - {"why"}), now)
        return with_schedule(fields, record, call.home.config, now)

    def log_line(self, call: ToolCall) -> str:
        return log_line(call.home.local_now(), self.why.strip() or "Added", f"by: {call.author}")


class TaskCreate(_Fields, Tool):
    """Add a Task that the owner asked for or took on. Search for a duplicate first."""

    title: Line

    def run(self, call: ToolCall) -> Result:
        fields = {name: value for name, value in self.frontmatter(call).items() if value}
        title = read_title(self.title)
        log = self.log_line(call)
        origin = os.urandom(8).hex()
        task = create_task(
            call.canon, title, fields, origin=origin, today=call.home.today(), log=log, author=call.author, why="added"
        )
        return whole_task(task)


class _TaskChange(_Fields):
    id: Line
    expected_revision: Revision
    title: Line | None = None

    def change(self, call: ToolCall) -> Change:
        record = call.canon.tasks.resolve(self.id).record
        fields = self.frontmatter(call, record)
        writable(call.canon, record.path)
        if not fields and not self.why and self.title is None:
            raise UsageError(f"Say what to change in {record.id}, as in status or due.")
        if record.problem:
            raise UsageError(f"{record.path} is left alone, because {record.problem}. Mend the file first.")
        title = None if self.title is None else read_title(self.title)
        log = self.log_line(call) if self.why else None
        document = revised(at_revision(call.canon, record, self.expected_revision), fields, title=title, log=log)
        return Change(record.path, self.expected_revision, document.text)


class TaskUpdate(_TaskChange, Tool):
    """Change a Task, unless it has changed since you read it. An empty text clears a field."""

    also: Annotated[list[_TaskChange], Field(max_length=100)] = []
    """More changes. All commit together or none does."""

    def run(self, call: ToolCall) -> Result:
        first, *others = commit(call, [edit.change(call) for edit in (self, *self.also)], "updated")
        result = whole_task(Task.of(first))
        if others:
            result["also"] = [brief_task(Task.of(record)) for record in others]
        return result


def brief_task(task: Task) -> Result:
    """Return what a list shows of a Task."""
    shown = task.model_dump(include={"title", "status", "due", "repeat", "person", "next_actor"}, exclude_defaults=True)
    return {"id": task.id, "revision": task.record.revision, "title": task.title, **shown}


def whole_task(task: Task) -> Result:
    shown = task.model_dump(exclude={"record", "evidence_keys"})
    return brief_task(task) | {name: value for name, value in shown.items() if value} | {"path": task.record.path}
