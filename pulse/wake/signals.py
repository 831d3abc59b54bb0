"""Does what time makes due: raises signals, handles those in the wake's snapshot, and sees to errands and waits."""

import contextlib
from datetime import date, timedelta
from functools import partial
from pathlib import PurePosixPath

from canon.errors import BadInputError
from canon.history import REMINDED
from canon.kinds import Kind
from canon.records import Record
from canon.signals import OWNER_SAID, Signal, SignalResult
from canon.store import Canon
from canon.tasks import Task
from pulse.signals import process_signal, source_of, was_attempted
from pulse.sources.state import source_state
from pulse.tasks.errands import BROUGHT_UP, bring_up_errands, own_reminder_serves
from pulse.tasks.notices import reminder_text, reminder_time
from pulse.tasks.service import change_task
from pulse.tasks.waits import lapse_waits
from pulse.wake.context import Wake, WakeSnapshot


def raise_due_signals(wake: Wake) -> None:
    """Queue a signal for each reminder and each WorkThread's recheck whose time has come."""
    canon = wake.canon
    if revised := canon.index.repeats_revised_since(canon.wakes.last_seq()):
        from pulse.wake.typed_repeats import follow_typed_repeats  # An idle wake need not load it.

        follow_typed_repeats(wake, revised)
    # A time is stored in whatever offset it was typed, so the index only narrows it down.
    for task in canon.tasks.reminders(before=wake.today + timedelta(days=3)):
        if task.remind_at and reminder_time(task.remind_at, wake.config) <= wake.now:
            # An undo or a mended file can bring back a round that has come, and the next one must still be set.
            attempt = f":{task.record.revision}" if task.repeat else ""
            canon.signals.add("reminder", f"reminder:{task.id}:{task.remind_at}{attempt}", task.id)
    for thread in canon.index.rechecks(date.min, wake.today):
        canon.signals.add("recheck", f"recheck:{thread.id}:{thread.fields['recheck']}", thread.id)


def handle_signals(wake: Wake, snapshot: WakeSnapshot) -> None:
    """Process each signal but the owner's replies. Those were answered earlier, and one that came since waits."""
    handle = partial(_integrate, wake, snapshot)
    for signal in snapshot.signals:
        if signal.kind != OWNER_SAID:
            wake.report.signals.append(process_signal(wake.canon, wake.config, signal, snapshot.queue_revision, handle))
    # After the sources were read, which may have brought an answer, a move or a close.
    bring_up_errands(wake)
    lapse_waits(wake)


def _integrate(wake: Wake, snapshot: WakeSnapshot, signal: Signal) -> SignalResult | None:
    """Do what a signal asks, and return how to acknowledge it. None leaves it pending."""
    if name := source_of(signal, wake.config):
        state = source_state(wake.canon, name, wake.config.sources[name].kind)
        if wake.canon.receipts.any_after(name, signal.seq):
            return SignalResult("accepted", f"{name} was attempted: {state.outcome}")
        if name not in snapshot.due_sources and was_attempted(wake.canon, wake.config, name, signal):
            return SignalResult("accepted", f"{name} is still {state.outcome}, and nothing has changed")
        return None
    if signal.kind == "source-due":
        return SignalResult("rejected", "it names no source")
    ref = PurePosixPath(signal.ref or "")
    if ref.is_absolute() or ".." in ref.parts:
        return SignalResult("rejected", "it points outside the vault")
    record = _record_named(wake.canon, signal.ref or "")
    if signal.kind == "reminder":
        if record is None or record.kind is not Kind.TASK:
            return SignalResult("rejected", "it names no Task")
        return _remind(wake, record)
    if signal.kind == "recheck" and (record is None or record.kind is not Kind.WORK_THREAD):
        return SignalResult("rejected", "it names no WorkThread")
    if record is None:
        return SignalResult("accepted", "it names no source or record, so nothing changes")
    reason = "the briefs now raise it" if signal.kind == "recheck" else "its current text was taken in"
    return SignalResult("accepted", reason, (record.path, record.revision))


def _record_named(canon: Canon, ref: str) -> Record | None:
    return canon.find(ref) or canon.records.named(Kind.TASK, ref) or canon.records.named(Kind.WORK_THREAD, ref)


def _remind(wake: Wake, record: Record) -> SignalResult:
    canon = wake.canon
    with canon.transaction():
        task = Task.of(canon.fresh(record))
        if not task.is_open or not task.remind_at or reminder_time(task.remind_at, wake.config) > wake.now:
            return SignalResult("accepted", "the reminder is no longer wanted")
        text = reminder_text(task, wake.today, wake.config.zone)
        canon.conversation.add(f"reminder:{task.id}:{task.remind_at}", "reminder", text, task.id)
        # Taken off the Task, so that a rebuilt home does not fire it again.
        changes: dict[str, object] = {"remind_at": None}
        if task.repeat:
            changes |= _next_round(wake, task)
        if own_reminder_serves(task, wake.config):
            changes[BROUGHT_UP] = task.due
        with contextlib.suppress(BadInputError):
            record = change_task(canon, record, changes, author=wake.author, why=REMINDED)
    return SignalResult("accepted", "you were reminded", (record.path, record.revision))


def _next_round(wake: Wake, task: Task) -> dict[str, object]:
    """Return the fields that wake a Task and set its next round. That counts from now, so missed ones come as one."""
    from pulse.tasks.repeats import kept_schedule, repeat_of

    rule = repeat_of(task.record, wake.config, wake.now)
    return {"snoozed": None, **kept_schedule(task.record, rule, wake.config, wake.now)} if rule else {}
