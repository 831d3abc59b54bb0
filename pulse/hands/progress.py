"""Takes in what a hand has done: binds its id, puts its report on the Task, and ticks its plan."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from adapters.runners import RunReport
from adapters.runners.run import DetachedRun
from canon.errors import BadInputError
from canon.markdown.document import Document
from canon.markdown.scanner import MarkdownBlock, scan
from canon.store import Canon, Change
from canon.tasks import Task
from canon.text import escape
from pulse.hands.hand import Hand, HandVerdict, hands
from pulse.home import Home
from pulse.language.phrasing import sentence
from pulse.language.privacy import claim_line
from pulse.tasks.service import edit_task, revised

log = logging.getLogger(__name__)
_MAX_FIELD_CHARS = 600


def collect_progress(home: Home, canon: Canon, hand: Hand) -> Hand:
    """Take in the id of a hand's run and, if it is over, its report. The caller holds the write lock."""
    if not hand.unsettled:
        return hand
    run = hand.run(home)
    is_running = run.running  # Asked first, so that all of a finished run's output is there to be read.
    if (thread := run.thread) and thread != hand.thread:
        hand = _bind_thread(canon, hand, thread)
    if is_running:
        return hand
    if not run.began:  # Pulse died between noting the run and starting it.
        return replace(hand, unsettled=False, runs_left=hand.runs_left + 1).save(canon)
    return conclude_run(home, canon, hand, _report_of(run))


def conclude_run(home: Home, canon: Canon, hand: Hand, report: RunReport) -> Hand:
    """Commit a run's end all at once: the Task's entry, the progress log, the owner's question and the hand's state."""
    log.info("run %d of a %s hand ended: %s", hand.runs, hand.runner, report.proposal)
    verdict = _verdict(hand, report)
    hand = replace(hand, unsettled=False, proposal=verdict)
    task = hand.task(canon)
    if task is None or task.record.missing_since:
        return hand.save(canon)
    entry = f"### {home.local_now():%Y-%m-%d %H:%M}, run {hand.runs}\n\n{_report_bullets(report, verdict)}"
    log_name = f"progress/{hand.name}-progress"

    def with_report(document: Document) -> Document:
        document = _with_entry(document, f"{entry}- Log: [[{log_name}]]\n")
        return revised(document, {"next_actor": "owner"}) if verdict and task.next_actor == "agent" else document

    with canon.transaction():
        edit_task(canon, task.record, with_report, author=hand_author(task), why="progress")
        with suppress(BadInputError):  # The Task has the entry too, so a damaged log holds nothing up.
            _append_to_log(canon, f"{log_name}.md", task, entry)
        if verdict and task.is_open:
            _ask_owner(canon, f"hand:{hand.name}:{hand.runs}", task, verdict)
        hand.save(canon)
    _edit_plan(canon, hand, lambda plan: _with_ticks(plan, report.steps_done))
    return hand


def write_plan(canon: Canon, hand: Hand, task: Task, steps: list[str]) -> None:
    """Write the steps as a checklist. A plan that is there is kept, and if it has other steps, these follow it."""

    def with_steps(plan: str) -> str:
        if [step.text for step in _latest_steps(plan)] == steps:
            return plan
        opening = f"{plan}\n## Revised\n\n" if plan else f"# Plan: {escape(task.title)}\n\n"
        return opening + "".join(f"{number}. [ ] {step}\n" for number, step in enumerate(steps, 1))

    _edit_plan(canon, hand, with_steps)


def hand_author(task: Task) -> str:
    return f"hand {task.id}"


def _bind_thread(canon: Canon, hand: Hand, thread: str) -> Hand:
    """Give a hand and its Task the runner's id for their conversation. An id that someone else put there stays."""
    task = hand.task(canon)
    is_taken = any(other.thread == thread for other in hands(canon, include_stopped=True))
    if task is None or task.record.missing_since or is_taken:
        return hand

    def with_thread(document: Document) -> Document:
        is_free = document.fields.get("active_thread_id") in (None, "", hand.thread)
        return revised(document, {"active_thread_id": thread}) if is_free else document

    with canon.transaction():
        edit_task(canon, task.record, with_thread, author=hand_author(task), why="bound to its hand")
        return replace(hand, thread=thread).save(canon)


def _report_of(run: DetachedRun) -> RunReport:
    """Return a finished run's own report, or one that says why it has none."""
    failure = run.failure
    if not failure and (report := run.report):
        return report
    reason = failure or "it ended without a report"
    if run.exit_status is not None and (lines := run.transcript()):  # It ended by itself, and may have said why.
        reason += f": {claim_line(lines[-1], 200)}"
    return RunReport(proposal="continue" if failure else "blocked", reason=reason)


def _verdict(hand: Hand, report: RunReport) -> HandVerdict | None:
    """Return what to propose to the owner. None if the hand was stopped, or will run again."""
    if hand.approval is None or (report.proposal == "continue" and hand.runs_left):
        return None
    reason = claim_line(report.reason or report.remains or report.changed, _MAX_FIELD_CHARS) or "it gave no reason"
    if report.proposal == "continue":
        return HandVerdict("blocked", f"it has used its runs without finishing ({reason})")
    return HandVerdict(report.proposal, reason)


def _report_bullets(report: RunReport, verdict: HandVerdict | None) -> str:
    claims = {"Changed": report.changed, "Why": report.why, "Checked": report.checked, "Remains": report.remains}
    lines = {label: claim_line(claim, _MAX_FIELD_CHARS) for label, claim in claims.items()}
    if verdict:
        lines[f"Proposes {verdict.status.title()}"] = verdict.reason
    else:
        lines["Not finished"] = claim_line(report.reason, _MAX_FIELD_CHARS)
    return "".join(f"- {label}: {escape(line)}\n" for label, line in lines.items() if line)


def _with_entry(task: Document, entry: str) -> Document:
    """Add an entry to a Task's Progress: newest first, below any words of the owner's that open the section."""
    section = task.section("Progress")
    if not section:
        return task.closed().with_lines(f"\n## Progress\n\n{entry}")
    section_end = section[-1].start + len(section[-1].raw)
    place = next((block.start for block in section[1:] if block.level), section_end)
    before, after = Document(task.text[:place]).closed(), task.text[place:]
    if not before.text.replace("\r", "").endswith("\n\n"):
        entry = f"\n{entry}"
    return Document(before.with_lines(f"{entry}\n" if after else entry).text + after)


def _append_to_log(canon: Canon, path: str, task: Task, entry: str) -> None:
    if record := canon.find(path):
        canon.edit(record, lambda document: document.with_lines(f"\n{entry}"), author=hand_author(task), why="progress")
    else:
        document = Document.new({"type": "progress", "created-by": "ai"}, f"Progress on {task.title}")
        text = document.with_lines(f"\nTask: [[{task.record.path[: -len('.md')]}]]\n\n{entry}").text
        canon.commit([Change(path, 0, text)], author=hand_author(task), why="progress")


def _ask_owner(canon: Canon, key: str, task: Task, verdict: HandVerdict) -> None:
    reason = sentence(claim_line(verdict.reason, 200))
    if verdict.status == "done":
        text = f"The hand on “{task.title}” proposes Done: {reason} If you agree, say “done”."
        canon.conversation.add(key, "question", text, task.id, proposes="done")
    else:
        text = f"The hand on “{task.title}” is blocked: {reason} To go on, run: pulse hand approve {task.id}"
        canon.conversation.add(key, "question", text, task.id)


def _edit_plan(canon: Canon, hand: Hand, decide: Callable[[str], str]) -> None:
    path = f".plans/{hand.name}.md"
    with suppress(OSError, UnicodeDecodeError):  # The plan only shows the work, which goes on without it.
        content = canon.vault.read(path)
        old = (content or b"").decode()
        if (new := decide(old)) != old:
            canon.vault.replace(path, new.encode(), content)


def _with_ticks(plan: str, done: list[int]) -> str:
    finished = {step for step in _latest_steps(plan) if int(step.marker[:-1]) in done and step.checkbox == " "}
    return "".join(block.raw.replace("[ ]", "[x]", 1) if block in finished else block.raw for block in scan(plan))


def _latest_steps(plan: str) -> list[MarkdownBlock]:
    start = max((block.start for block in scan(plan) if block.level and block.text == "Revised"), default=0)
    return [step for step in scan(plan) if step.start >= start and step.checkbox and step.raw[0].isdigit()]
