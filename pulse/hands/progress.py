"""Takes in what a hand has done: binds its id, puts its report on the Task, and ticks its plan."""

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

MAX_FIELD_CHARS = 600
_LABELS = {"changed": "Changed", "why": "Why", "checked": "Checked", "remains": "Remains"}


def collect_progress(home: Home, canon: Canon, hand: Hand) -> Hand:
    """The caller holds the write lock."""
    if not hand.unsettled:
        return hand
    run = hand.run(home)
    over = not run.running  # Asked first, so that all of a finished run's output is there to be read.
    if (thread := run.thread) and thread != hand.thread:
        hand = _bind(canon, hand, thread)
    if not over:
        return hand
    if not run.began:  # Pulse died between noting the run and starting it.
        return replace(hand, unsettled=False, runs_left=hand.runs_left + 1).save(canon)
    return conclude(home, canon, hand, _report(run))


def conclude(home: Home, canon: Canon, hand: Hand, report: RunReport) -> Hand:
    """The entry, the log, the word to the owner and the hand's state are committed together."""
    proposal = _proposal(hand, report)
    hand, task = replace(hand, unsettled=False, proposal=proposal), hand.task(canon)
    if task is None or task.record.missing_since:
        return hand.save(canon)
    heading = f"{home.clock().astimezone(home.config.zone):%Y-%m-%d %H:%M}, run {hand.runs}"
    entry = _entry(heading, report, proposal)
    log = f"progress/{hand.name}-progress"

    def reported(document: Document) -> Document:
        document = _with_entry(document, f"{entry}- Log: [[{log}]]\n")
        return revised(document, {"next_actor": "owner"}) if proposal and task.next_actor == "agent" else document

    with canon.transaction():
        edit_task(canon, task.record, reported, author=author(task), why="progress")
        with suppress(BadInputError):  # The Task has the entry too, so a damaged log holds nothing up.
            _append_to_log(canon, f"{log}.md", task, entry)
        if proposal and task.is_open:
            canon.conversation.add(
                f"hand:{hand.name}:{hand.runs}",
                "question",
                _question(task, proposal),
                task.id,
                proposes="done" if proposal.status == "done" else None,
            )
        hand.save(canon)
    tick_plan(canon, hand, report.steps_done)
    return hand


def author(task: Task) -> str:
    return f"hand {task.id}"


def _bind(canon: Canon, hand: Hand, thread: str) -> Hand:
    """The Task is read afresh, and an id that someone else has put there is not replaced."""
    task = hand.task(canon)
    if (
        task is None
        or task.record.missing_since
        or any(one.thread == thread for one in hands(canon, include_stopped=True))
    ):
        return hand

    def bound(document: Document) -> Document:
        free = document.fields.get("active_thread_id") in (None, "", hand.thread)
        return revised(document, {"active_thread_id": thread}) if free else document

    with canon.transaction():
        edit_task(canon, task.record, bound, author=author(task), why="bound to its hand")
        return replace(hand, thread=thread).save(canon)


def _report(run: DetachedRun) -> RunReport:
    failure = run.failure
    if not failure and (report := run.report):
        return report
    cause = failure or "it ended without a report"
    last = run.transcript()[-1:] if not failure or "status" in failure else []
    reason = ": ".join([cause, *(claim_line(line, 200) for line in last)])
    return RunReport(proposal="continue" if failure else "blocked", reason=reason)


def _proposal(hand: Hand, report: RunReport) -> HandVerdict | None:
    reason = _short(report.reason or report.remains or report.changed) or "it gave no reason"
    if hand.approval is None:
        return None
    if report.proposal != "continue":
        return HandVerdict(report.proposal, reason)
    return None if hand.runs_left else HandVerdict("blocked", f"it has used its runs without finishing ({reason})")


def _entry(heading: str, report: RunReport, proposal: HandVerdict | None) -> str:
    said = {label: _short(getattr(report, name)) for name, label in _LABELS.items()}
    if proposal:
        said[f"Proposes {proposal.status.title()}"] = proposal.reason
    else:
        said["Not finished"] = _short(report.reason)
    return f"### {heading}\n\n" + "".join(f"- {label}: {escape(text)}\n" for label, text in said.items() if text)


def _with_entry(document: Document, entry: str) -> Document:
    """Newest first, below any words of the owner's that open the section."""
    section = document.section("Progress")
    if not section:
        return document.closed().with_lines(f"\n## Progress\n\n{entry}")
    place = next((block.start for block in section[1:] if block.level), section[-1].start + len(section[-1].raw))
    before, after = Document(document.text[:place]).closed(), document.text[place:]
    gap = "" if before.text.replace("\r", "").endswith("\n\n") else "\n"
    return Document(before.with_lines(gap + entry + ("\n" if after else "")).text + after)


def _append_to_log(canon: Canon, path: str, task: Task, entry: str) -> None:
    record = canon.find(path)
    if record:
        canon.edit(record, lambda log: log.with_lines(f"\n{entry}"), author=author(task), why="progress")
    else:
        log = Document.new({"type": "progress", "created-by": "ai"}, f"Progress on {task.title}")
        text = log.with_lines(f"\nTask: [[{task.record.path[:-3]}]]\n\n{entry}").text
        canon.commit([Change(path, 0, text)], author=author(task), why="progress")


def _question(task: Task, proposal: HandVerdict) -> str:
    reason = sentence(claim_line(proposal.reason, 200))
    if proposal.status == "done":
        return f"The hand on “{task.title}” proposes Done: {reason} If you agree, say “done”."
    return f"The hand on “{task.title}” is blocked: {reason} To go on, run: pulse hand approve {task.id}"


def _short(text: str) -> str:
    return claim_line(text, MAX_FIELD_CHARS)


def plan_path(hand: Hand) -> str:
    return f".plans/{hand.name}.md"


def write_plan(canon: Canon, hand: Hand, task: Task, steps: list[str]) -> None:
    """A plan that is there is kept. If it has other steps than these, they follow it."""

    def planned(text: str) -> str:
        if [step.text for step in _current_steps(text)] == steps:
            return text
        checklist = "".join(f"{number}. [ ] {step}\n" for number, step in enumerate(steps, 1))
        return (f"{text}\n## Revised\n\n" if text else f"# Plan: {escape(task.title)}\n\n") + checklist

    _change_plan(canon, hand, planned)


def tick_plan(canon: Canon, hand: Hand, done: list[int]) -> None:
    def ticked(text: str) -> str:
        finished = {step for step in _current_steps(text) if int(step.marker[:-1]) in done and step.checkbox == " "}
        return "".join(block.raw.replace("[ ]", "[x]", 1) if block in finished else block.raw for block in scan(text))

    _change_plan(canon, hand, ticked)


def _current_steps(plan: str) -> list[MarkdownBlock]:
    start = max((block.start for block in scan(plan) if block.level and block.text == "Revised"), default=0)
    return [step for step in scan(plan) if step.start >= start and step.checkbox and step.raw[0].isdigit()]


def _change_plan(canon: Canon, hand: Hand, decide: Callable[[str], str]) -> None:
    with suppress(OSError, UnicodeDecodeError):  # The plan only shows the work, which goes on without it.
        old = canon.vault.read(plan_path(hand))
        if (new := decide((old or b"").decode()).encode()) != (old or b""):
            canon.vault.replace(plan_path(hand), new, old)
