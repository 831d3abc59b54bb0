"""`pulse task`."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated

import typer

from canon.errors import ConflictError
from canon.history import OWNER
from canon.kinds import RESIDENT_ID, Kind
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope, Task
from pulse.cli.shared import AsJson, opened, output, output_table, warn
from pulse.errors import UsageError
from pulse.home import Home
from pulse.tasks.service import change_task, create_task, read_fields, read_title

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, help="List, show, add and change Tasks.")
app.add_typer(commands, name="task")


def _complete_id(incomplete: str) -> list[str]:
    with opened(sync=False) as (_, canon):
        return [row.id for row in canon.tasks.rows(Scope.OPEN) if row.id.startswith(incomplete)][:50]


TaskId = Annotated[
    str, typer.Argument(metavar="ID", help="The id, or a part that only it has.", autocompletion=_complete_id)
]
Due = Annotated[str | None, typer.Option(help="As in 2026-03-06, friday or tomorrow. `none` takes it off.")]
Remind = Annotated[
    str | None, typer.Option(help="When to be reminded, as in 'in 3 hours', 'friday at 9' or '2026-03-06 09:00'.")
]
Repeats = Annotated[
    str | None, typer.Option(help="How the reminder repeats, as in 'every Monday at 9' or an RRULE. `none` ends it.")
]
Person = Annotated[str | None, typer.Option(help="Whom it is for, or waits on.")]
Expect = Annotated[int | None, typer.Option(metavar="REV", help="Refuse unless the Task is at this revision.")]


@commands.command("list")
def list_tasks(
    closed_too: Annotated[bool, typer.Option("--all", help="Closed Tasks too.")] = False, as_json: AsJson = False
) -> None:
    """Open Tasks, in the Portfolio's order."""
    with opened() as (_, canon):
        tasks = canon.tasks.by_position(Scope.OPEN)
        if closed_too:
            tasks += canon.tasks.by_position(Scope.CLOSED)
    rows = [(_with_repeat(task), task.due, task.person, task.status, task.id) for task in tasks]
    empty = "No Tasks." if closed_too else "No open Tasks."
    output_table(as_json, list(map(task_json, tasks)), ["Task", "Due", "Person", "Status", "Id"], rows, empty=empty)


@commands.command()
def closed(
    days: Annotated[int, typer.Option(min=1, max=3650, help="How far to look back.")] = 7, as_json: AsJson = False
) -> None:
    """The Tasks and waits that evidence or an agent closed, with the words that take each back."""
    from pulse.tasks.closings import closings
    from pulse.voice.naming import words_for

    with opened() as (home, canon):
        now = home.local_now()
        found = [
            {
                "id": record.id,
                "title": record.title,
                "at": at.astimezone(now.tzinfo).isoformat(timespec="minutes"),
                "cause": cause,
                "reply": f"reopen {words_for(canon, record, now)}",
            }
            for record, at, cause in reversed(closings(canon, since=now - timedelta(days=days)))
        ]
    rows = [(row["title"], row["at"][:10], row["cause"], row["reply"]) for row in found]
    empty = "Nothing was closed without your word."
    output_table(as_json, found, ["Task or wait", "Closed", "Because", "To take it back, say"], rows, empty=empty)


@commands.command()
def show(task_id: TaskId, as_json: AsJson = False) -> None:
    """One Task, with its evidence."""
    with opened(sync=False) as (_, canon):
        task = _current_task(canon, task_id)
    cause = "its file is gone" if task.record.missing_since else task.record.problem
    if cause:
        warn(f"{task.record.path} is shown as it last was, because {cause}.")
    lines = [task.title]
    for name, value in task_json(task).items():
        if value and name not in ("title", "evidence_keys"):
            text = ", ".join(value) if isinstance(value, tuple) else value
            lines.append(f"  {name.replace('_', ' '):17}{text}")
    output(as_json, task_json(task), *lines)


@commands.command()
def add(
    title: Annotated[str, typer.Argument(help="What there is to do.")],
    due: Due = None,
    remind: Remind = None,
    repeat: Repeats = None,
    person: Person = None,
    as_json: AsJson = False,
) -> None:
    """Add a Task of your own."""
    with opened() as (home, canon):
        fields = _scheduled(home, None, _typed_fields(home, due=due, remind_at=remind, repeat=repeat, person=person))
        task = create_task(
            canon, read_title(title), fields, origin=canon.db.now, today=home.today(), author=OWNER, why="added"
        )
    _report(task, "Added", as_json)


@commands.command()
def update(
    task_id: TaskId,
    expect: Expect = None,
    title: Annotated[str | None, typer.Option(help="A new title.")] = None,
    status: Annotated[
        str | None, typer.Option(help="todo, doing, waiting, someday, done, dropped or superseded.")
    ] = None,
    due: Due = None,
    remind: Remind = None,
    repeat: Repeats = None,
    person: Person = None,
    next_actor: Annotated[str | None, typer.Option(help="owner, other or agent.")] = None,
    next_action: Annotated[str | None, typer.Option(help="The next step.")] = None,
    as_json: AsJson = False,
) -> None:
    """Change a Task. The rest of its file stays as it is."""
    typed = {"status": status, "due": due, "remind_at": remind, "repeat": repeat, "person": person}
    with opened(sync=False) as (home, _):
        fields = _typed_fields(home, **typed, next_actor=next_actor, next_action=next_action)
    if not fields and title is None:
        raise UsageError("Say what to change, as in --status doing or --due friday.")
    new_title = None if title is None else read_title(title)
    _report(_edit(task_id, expect, fields, "updated", new_title), "Updated", as_json)


@commands.command()
def done(task_id: TaskId, expect: Expect = None, as_json: AsJson = False) -> None:
    """Mark a Task as done."""
    _report(_edit(task_id, expect, {"status": "done"}, "done"), "Done", as_json)


def task_json(task: Task) -> dict[str, object]:
    fields = task.model_dump(exclude={"record", "id", "title"})
    return {"id": task.id, "revision": task.record.revision, "title": task.title, **fields, "path": task.record.path}


def _with_repeat(task: Task) -> str:
    return f"{task.title} ({task.repeat})" if task.repeat and task.remind_at and task.is_open else task.title


def _current_task(canon: Canon, task_id: str) -> Task:
    """Return a Task as its file has it now. A whole id needs one file read; a part could also fit a new file."""
    canon.sync_for(canon.records.named(Kind.TASK, task_id))
    return canon.tasks.resolve(task_id)


def _edit(task_id: str, expect: int | None, fields: Mapping[str, object], why: str, title: str | None = None) -> Task:
    with opened(sync=False) as (home, canon), canon.db.lock():
        record = canon.fresh(_current_task(canon, task_id).record)
        if record.id == RESIDENT_ID:
            raise UsageError("The resident Task is Pulse's own plumbing. `pulse register` sets it up and repairs it.")
        if expect is not None and expect != record.revision:
            raise ConflictError(record.path, expect, record.revision)
        fields = _scheduled(home, record, fields)
        return Task.of(change_task(canon, record, fields, title=title, author=OWNER, why=why))


def _report(task: Task, verb: str, as_json: bool) -> None:
    due = f", due {task.due}" if task.due and task.is_open else ""
    reminder = f", reminder {task.remind_at.replace('T', ' ')}" if task.remind_at and task.is_open else ""
    repeat = f", repeats {task.repeat}" if task.repeat and reminder else ""
    output(as_json, task_json(task), f"{verb}: {task.title}{due}{reminder}{repeat} ({task.id})")


def _typed_fields(home: Home, **typed: str | None) -> dict[str, object]:
    """Turn the values of flags into frontmatter. An error names the flag."""
    return read_fields(typed, home.local_now(), _flag)


def _scheduled(home: Home, record: Record | None, fields: Mapping[str, object]) -> Mapping[str, object]:
    if "repeat" not in fields and "remind_at" not in fields:
        return fields
    from pulse.tasks.repeats import with_schedule  # Most commands need not load it.

    return with_schedule(fields, record, home.config, home.local_now(), _flag)


def _flag(field: str) -> str:
    return f"--{field.removesuffix('_at').replace('_', '-')}"
