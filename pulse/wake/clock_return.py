"""Takes back what was done while the clock ran ahead."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from canon.errors import BadInputError
from canon.history import REMINDED
from canon.kinds import OBLIGATION_KINDS
from canon.markdown.document import Document
from canon.records import Record
from canon.rewind import Rewind
from pulse.run import Run
from pulse.sources.state import SOURCES, forget_source
from pulse.tasks.errands import BROUGHT_UP
from pulse.tasks.notices import ALARMS, QUESTIONS, reminder_time
from pulse.tasks.repeats import kept_schedule, repeat_of, schedule
from pulse.tasks.service import edit_task
from pulse.timekeeping import DAY, Timekeeper

_WHY = "the clock had run ahead"


def take_back(run: Run, keeper: Timekeeper) -> list[str]:
    """Put right what was stamped too late, and return the titles of what may have got a wrong date."""
    canon, jump = run.canon, keeper.jump
    rewind = Rewind(canon.db)
    sure = min(jump.before, run.now) if jump else run.now
    wrong_days = {moment.astimezone(run.config.zone).date() for moment in rewind.times()} - {run.today}
    written = [record for record in rewind.written() if record.kind in OBLIGATION_KINDS and not record.missing_since]
    suspects = [record.title for record in written if _may_be_misdated(run, record, wrong_days)]
    for record in written:
        with suppress(BadInputError):  # A file that does not parse is left alone.
            fields = _repeat_fields(run, rewind, record, sure, wrong_days)
            _mend(run, record, fields or _reminder_fields(run, rewind, record, sure), wrong_days)
    if jump:
        canon.state.put_back(QUESTIONS, jump.seq)
        canon.state.put_back(ALARMS, jump.seq)
    for name, state in canon.state.all(SOURCES).items():
        if state.first_read and state.first_read > run.now + DAY:  # It took what was new for backlog.
            forget_source(canon, name)
            rewind.unread(name)
    rewind.free_keys(run.today)
    rewind.restamp()
    keeper.set_jump(None)
    return suspects


def _may_be_misdated(run: Run, record: Record, wrong_days: set[date]) -> bool:
    """Whether the owner may have dated it by a word such as "tomorrow". Evidence counts from its own date."""
    days = [record.fields[name][:10] for name in ("due", "remind_at") if record.fields.get(name)]
    is_late = bool(wrong_days) and max(days, default="") >= str(min(wrong_days))
    return is_late and record.is_open and next(run.canon.history.newest_first(record.number)).role != "wake"


def _reminder_fields(run: Run, rewind: Rewind, record: Record, sure: datetime) -> dict[str, object]:
    """Return the fields that put back a Task's reminder, and its snooze, if that went off too early."""
    revision = rewind.reminded_in(record)
    if not revision or not record.is_open or record.fields.get("remind_at"):
        return {}
    text = run.canon.records.text(record, revision - 1)
    remind_at = run.canon.records.describe(record, record.path, text).fields.get("remind_at")
    if not remind_at:  # It was an errand, brought up before its hour.
        return {BROUGHT_UP: None}
    if reminder_time(remind_at, run.config) <= sure:
        return {}
    before = Document(text).fields
    if before.get("snoozed") and revision == record.revision:
        return {name: before[name] for name in ("remind_at", "snoozed", "status")}
    return {"remind_at": before["remind_at"]}


def _repeat_fields(
    run: Run, rewind: Rewind, record: Record, sure: datetime, wrong_days: set[date]
) -> dict[str, object]:
    """Return the fields that bring a repeat back to its true next round, also one that ran out too early."""
    if not record.is_open:
        return {}
    if not (revision := rewind.reminded_in(record)):
        is_late = bool(wrong_days) and record.fields.get("remind_at", "") >= str(min(wrong_days))
        rule = repeat_of(record, run.config, run.now) if is_late else None
        return kept_schedule(record, rule, run.config, run.now) if rule else {}
    text = run.canon.records.text(record, revision - 1)
    before = replace(record, fields=run.canon.records.describe(record, record.path, text).fields)
    is_untouched = next(run.canon.history.newest_first(record.number)).why == REMINDED
    rule = repeat_of(before if is_untouched else record, run.config, sure)
    if not rule or "remind_at" not in before.fields:
        return {}
    if not is_untouched or reminder_time(before.fields["remind_at"], run.config) <= sure:
        return schedule(rule, run.config, sure)
    written = Document(text).fields
    return {name: written.get(name) for name in ("repeat", "remind_at", "snoozed", "status")}


def _mend(run: Run, record: Record, fields: dict[str, object], wrong_days: set[date]) -> None:
    def mended(document: Document) -> Document:
        body = document.body
        for day in wrong_days:
            body = re.sub(rf"(?m)^- {day}(?=(?: \d\d:\d\d)? · )", f"- {run.today}", body)  # A line of the Log.
        is_misdated = str(document.fields.get("created")) in map(str, wrong_days)
        changes = {**fields, "created": run.today} if is_misdated else fields
        return Document(document.text[: document.body_start] + body).with_fields(changes)

    edit_task(run.canon, record, mended, author="pulse", why=_WHY)
