"""A wait, or two open Tasks from one conversation, starts a WorkThread."""

import contextlib
from datetime import timedelta

from canon.errors import BadInputError
from canon.kinds import Kind
from canon.markdown.document import Document
from canon.records import Record
from canon.store import Change
from canon.tasks import Task
from pulse.judge.findings import Claim, Finding
from pulse.run import Run
from pulse.tasks.service import add_to_work_thread, change_task, free_id, work_thread_of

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
    siblings = [*canon.ledger.records_in_thread(finding.thread, 60), *canon.records.linked("source", finding.ref)]
    unique = {record.id: record for record in siblings if record.kind is Kind.TASK and record.id != task.id}
    related = [Task.of(record) for _, record in sorted(unique.items()) if record.is_open and not record.problem]
    if not related:
        return
    thread = next(filter(None, (work_thread_of(canon, other.record) for other in related)), None)
    members = [task] if thread else [*(other for other in related if not other.work_thread), task]
    with contextlib.suppress(BadInputError):  # A file that does not parse is left alone.
        thread = add_to_work_thread(canon, thread or _start_shared(run, finding, related[0]), members, run.author)
        for member in members:
            link = {"work_thread": f"[[{thread.id}]]"}
            change_task(canon, member.record, link, author=run.author, why="joined a WorkThread")


def _start_shared(run: Run, finding: Finding, first: Task) -> Record:
    title = f"Open with {first.person}" if first.person else f"Around “{first.title}”"
    purpose = f"See through what came of one conversation{f' with {first.person}' if first.person else ''}"
    return _start(run, title, {"status": "doing", "purpose": purpose}, finding.thread, None)


def _start(run: Run, title: str, fields: dict[str, object], origin: str, log: str | None) -> Record:
    thread_id = free_id(run.canon, Kind.WORK_THREAD, "threads", title, origin)
    document = Document.new({"id": thread_id, "type": "workthread", **fields, "created": run.today}, title)
    change = Change(f"threads/{thread_id}.md", 0, (document.with_bullet("Log", log) if log else document).text)
    return run.canon.commit([change], author=run.author, why="started")[0]
