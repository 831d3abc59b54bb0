"""Raises the signals that time makes due, and integrates and acknowledges the frozen ones."""

import contextlib
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath

from canon.document import Document
from canon.errors import AcknowledgementError, BadInputError, StorageError
from canon.fields import RESIDENT_ID, TERMINAL
from canon.kinds import NOW, Kind
from canon.records import Record
from canon.signals import OWNER_SAID, Signal, SignalResult
from canon.store import Canon
from canon.tasks import Task
from pulse.config import Config
from pulse.sources.coverage import source_state
from pulse.voice.notices import reminder_text
from pulse.voice.phrasing import reminder_time
from pulse.wake.context import SignalReport, Wake, WakeSnapshot

MAX_TRIES = 3


def raise_due_signals(wake: Wake) -> None:
    canon = wake.canon
    # A time is stored in whatever offset it was typed, so the index only narrows it down to the year.
    for task in canon.tasks.where("open and remind_at < ?", f"{wake.today.year + 1}-01-03", order="remind_at, id"):
        if task.remind_at and reminder_time(task.remind_at, wake.config) <= wake.now:
            canon.signals.add("reminder", f"reminder:{task.id}:{task.remind_at}", task.id)
    due = "number in (select record from links where relation = 'recheck' and target < ?) and missing_since is null"
    for thread in canon.records.where(due, f"{wake.today}~"):
        if thread.fields.get("status") not in TERMINAL:
            canon.signals.add("recheck", f"recheck:{thread.id}:{thread.fields['recheck']}", thread.id)


def source_of(signal: Signal, config: Config) -> str | None:
    """The source that a signal wants read."""
    return signal.ref if signal.kind in ("source-due", "change") and signal.ref in config.sources else None


def acknowledge(canon: Canon, config: Config, signal_id: str, queue_revision: int, disposal: SignalResult) -> None:
    """Acknowledge a signal, for a wake or for another program. A source's signal needs an attempt at that source."""
    signal = canon.signals.get(signal_id)
    if signal.kind == "source-due" and signal.status == "pending":
        name = source_of(signal, config)
        if name and not _attempted(canon, config, name, signal):
            raise AcknowledgementError(f"{name} has not been attempted since {signal_id} was added. Run `pulse wake`.")
        if not name and disposal.status == "accepted":
            raise AcknowledgementError(f"There is no source named {signal.ref!r}, so {signal_id} can only be rejected.")
        result = canon.find(disposal.result[0]) if disposal.result else None
        if result and (result.path == NOW or result.id == RESIDENT_ID):
            raise AcknowledgementError(
                f"{result.path} is no result of reading a source. Use --no-change, or name a Task."
            )
    canon.signals.acknowledge(signal_id, queue_revision, disposal)


def handle_signals(wake: Wake, freeze: WakeSnapshot) -> None:
    """Replies are not among them: those are answered before the freeze, and one that came since waits."""
    wake.account.signals = [
        process_signal(wake.canon, wake.config, signal, freeze.queue_revision, partial(_integrate, wake, freeze))
        for signal in freeze.signals
        if signal.kind != OWNER_SAID
    ]


def process_signal(
    canon: Canon,
    config: Config,
    signal: Signal,
    queue_revision: int,
    integrate: Callable[[Signal], SignalResult | None],
) -> SignalReport:
    """Integrate, read back, acknowledge."""
    # Counted before the work, because a crash leaves no chance to count afterwards.
    tries = (canon.state.get("tries", signal.id) or 0) + 1
    canon.state.put("tries", signal.id, tries)
    before = canon.db.seq
    try:
        disposal = _give_up(canon, signal) if tries > MAX_TRIES else integrate(signal)
        canon.read_back(before)
    except (StorageError, OSError, sqlite3.OperationalError):
        canon.state.put("tries", signal.id, tries - 1)  # A full disk is not the signal's fault.
        raise
    except Exception as error:
        # One bad signal must cost neither its neighbours nor the brief.
        reason = f"it failed with {type(error).__name__}, on try {tries} of {MAX_TRIES}"
        return SignalReport(id=signal.id, status="pending", reason=reason)
    with canon.transaction():
        canon.state.put("tries", signal.id, None)
        if disposal:
            with contextlib.suppress(AcknowledgementError):  # Another program settled it meanwhile.
                acknowledge(canon, config, signal.id, queue_revision, disposal)
    reason = disposal.reason if disposal else "its source was not attempted in this wake"
    return SignalReport(id=signal.id, status=canon.signals.get(signal.id).status, reason=reason)


def _attempted(canon: Canon, config: Config, name: str, signal: Signal) -> bool:
    state = source_state(canon, name, config.sources[name].kind)
    waits_for_a_cure = state.incident is not None and state.due_at is None
    return waits_for_a_cure or canon.receipts.any_after(name, signal.seq)


def _integrate(wake: Wake, freeze: WakeSnapshot, signal: Signal) -> SignalResult | None:
    """None leaves it pending."""
    if name := source_of(signal, wake.config):
        state = source_state(wake.canon, name, wake.config.sources[name].kind)
        if wake.canon.receipts.any_after(name, signal.seq):
            return SignalResult("accepted", f"{name} was attempted: {state.outcome}")
        unchanged = name not in freeze.order and _attempted(wake.canon, wake.config, name, signal)
        return (
            SignalResult("accepted", f"{name} is still {state.outcome}, and nothing has changed") if unchanged else None
        )
    if signal.kind == "source-due":
        return SignalResult("rejected", "it names no source")
    ref = PurePosixPath(signal.ref or "")
    if ref.is_absolute() or ".." in ref.parts:
        return SignalResult("rejected", "it points outside the vault")
    record = _record_named(wake.canon, signal.ref or "")
    if signal.kind == "reminder":
        return (
            _remind(wake, signal, record)
            if record and record.kind is Kind.TASK
            else SignalResult("rejected", "it names no Task")
        )
    if signal.kind == "recheck" and (record is None or record.kind is not Kind.WORK_THREAD):
        return SignalResult("rejected", "it names no WorkThread")
    if record is None:
        return SignalResult("accepted", "it names no source or record, so nothing changes")
    reason = "the briefs now raise it" if signal.kind == "recheck" else "its current text was taken in"
    return SignalResult("accepted", reason, (record.path, record.revision))


def _record_named(canon: Canon, ref: str) -> Record | None:
    return canon.find(ref) or canon.records.named(Kind.TASK, ref) or canon.records.named(Kind.WORK_THREAD, ref)


def _remind(wake: Wake, signal: Signal, record: Record) -> SignalResult:
    canon = wake.canon
    with canon.transaction():
        task = Task.of(canon.fresh(record))
        if not task.is_open or not task.remind_at or reminder_time(task.remind_at, wake.config) > wake.now:
            return SignalResult("accepted", "the reminder is no longer wanted")
        canon.conversation.add(
            f"reminder:{task.id}:{task.remind_at}", "reminder", reminder_text(task, wake.today), task.id
        )
        # Taken off the Task, so that a rebuilt home does not fire it again.
        with contextlib.suppress(BadInputError):
            record = canon.edit(record, _reminded, author=wake.author, why="reminded")
    return SignalResult("accepted", "you were reminded", (record.path, record.revision))


def _reminded(task: Document) -> Document:
    was = task.fields.get("snoozed")
    woken = {"status": was} if was in ("todo", "doing", "waiting") and task.fields["status"] == "someday" else {}
    return task.with_fields({"remind_at": None, "snoozed": None, **woken})


def _give_up(canon: Canon, signal: Signal) -> SignalResult:
    text = (
        f"A {signal.kind} signal failed in {MAX_TRIES} wakes in a row, so I have rejected it and carried on. "
        f"What it asked for was not done: look for {signal.id} in `pulse signal list --all`."
    )
    canon.conversation.add(f"alert:signal:{signal.id}", "alert", text)
    return SignalResult("rejected", f"it failed in {MAX_TRIES} wakes")
