"""A wait, or two open Tasks from one conversation, starts a WorkThread."""

import contextlib
from datetime import timedelta
from operator import methodcaller

from canon.errors import BadInputError
from canon.kinds import Kind, as_list, file_stem
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Change
from canon.tasks import Task
from pulse.judge.findings import Claim, Finding
from pulse.run import Run
from pulse.tasks.matching import is_open
from pulse.tasks.service import free_id

_PATIENCE = timedelta(days=7)
"""How long a promise without a date is left alone."""


def wait_dates(finding: Finding, claim: Claim) -> dict[str, object]:
    return {"due": claim.due, "recheck": claim.due + timedelta(days=1) if claim.due else finding.at.date() + _PATIENCE}


def wait_summary(person: str | None, title: str) -> str:
    return f"{person or 'Someone'} is to {title[:1].lower()}{title[1:]}"


def start_wait(run: Run, finding: Finding, claim: Claim, log: str) -> None:
    person = claim.person or "Someone"
    fields = {
        "status": "waiting",
        "purpose": f"See that {person} keeps a promise to you",
        "summary": wait_summary(claim.person, claim.title),
        "next_move": f"Ask {person} if nothing has come by the recheck date",
        "people": [claim.person] if claim.person else None,
        **wait_dates(finding, claim),
        "evidence": claim.refs(finding),
        "evidence_keys": claim.keys(finding),
    }
    _start(run, claim.title, fields, finding.key, log)


def join_related(run: Run, finding: Finding, task: Task) -> None:
    canon = run.canon
    siblings = [*canon.evidence.records_in_thread(finding.thread, 60), *canon.records.linked("source", finding.ref)]
    unique = {record.id: record for record in siblings if record.kind is Kind.TASK and record.id != task.id}
    related = [Task.of(record) for _, record in sorted(unique.items()) if is_open(record) and not record.problem]
    if not related:
        return
    thread = next(filter(None, (_thread_of(run, one) for one in related)), None)
    members = [task] if thread else [*(one for one in related if not one.work_thread), task]
    with contextlib.suppress(BadInputError):  # A file that does not parse is left alone.
        thread = _enlist(run, thread or _start_shared(run, finding, related[0]), members)
        link = methodcaller("with_fields", {"work_thread": f"[[{thread.id}]]"})
        for member in members:
            canon.edit(member.record, link, author=run.author, why="joined a WorkThread")


def close_if_finished(run: Run, closed: Record) -> None:
    """Keep a Task's WorkThread true after the Task has closed."""
    if closed.kind is Kind.TASK and (thread := _thread_of(run, Task.of(closed))):
        with contextlib.suppress(BadInputError):
            _enlist(run, thread, [])


def _thread_of(run: Run, task: Task) -> Record | None:
    thread = run.canon.records.named(Kind.WORK_THREAD, task.work_thread) if task.work_thread else None
    return thread if thread and not thread.missing_since and is_open(thread) else None


def _start_shared(run: Run, finding: Finding, first: Task) -> Record:
    title = f"Open with {first.person}" if first.person else f"Around “{first.title}”"
    purpose = f"See through what came of one conversation{f' with {first.person}' if first.person else ''}"
    return _start(run, title, {"status": "doing", "purpose": purpose}, finding.thread, None)


def _start(run: Run, title: str, fields: dict[str, object], origin: str, log: str | None) -> Record:
    thread_id = free_id(run.canon, Kind.WORK_THREAD, "threads", title, origin)
    document = Document.new({"id": thread_id, "type": "workthread", **fields, "created": run.today}, title)
    change = Change(f"threads/{thread_id}.md", 0, (document.with_bullet("Log", log) if log else document).text)
    return run.canon.commit([change], author=run.author, why="started")[0]


def _enlist(run: Run, thread: Record, members: list[Task]) -> Record:
    def extend(document: Document) -> Document:
        fields = document.fields
        links = [*as_list(fields.get("tasks")), *(f"[[{file_stem(task.record.path)}]]" for task in members)]
        people = [*as_list(fields.get("people")), *(task.person for task in members if task.person)]
        left = [task for link in links for task in run.canon.tasks.where("stem = ? and open", link.strip("[]"))]
        return document.with_fields(
            {
                "status": fields.get("status") if left else "done",
                "summary": f"{len(left)} of its {len(links)} Tasks open",
                "next_move": min(left, key=lambda task: task.due or "~").title if left else None,
                "people": list(dict.fromkeys(people)) or None,
                "tasks": links,
            }
        )

    return run.canon.edit(thread, extend, author=run.author, why="followed its Tasks")
