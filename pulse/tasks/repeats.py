"""Gives a Task with a `repeat` its rounds. `remind_at` is the next one, and until then the Task may *rest*.

A Task that rests is snoozed, so that no brief lists it, and its reminder wakes it as it would any other.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from canon.records import Record
from pulse.clock import in_zone
from pulse.config import Config
from pulse.errors import UsageError
from pulse.language.repeats.reading import read_repeat
from pulse.language.repeats.rule import Repeat
from pulse.language.repeats.wording import repeat_text
from pulse.language.when import stored_time
from pulse.tasks.notices import reminder_time

Fields = dict[str, object]
RESTING: Fields = {"status": "someday", "snoozed": "todo"}
ENDED: Fields = {"repeat": None, "remind_at": None}
HOW_TO_WRITE = "Write it as in “every Monday at 9”"


def repeat_of(record: Record, config: Config, now: datetime) -> Repeat | None:
    """Return a Task's rule. None if it has no `repeat`, or one that may be another program's."""
    if "repeat" in record.fields:
        with suppress(ValueError):  # The reminder's hour may be that of a snooze, so it is not the rule's.
            return pinned_repeat(record.fields["repeat"], record.fields.get("remind_at", "")[:10], config, now)
    return None


def pinned_repeat(text: str, remind_at: str | None, config: Config, now: datetime) -> Repeat:
    """Read a repeat. What it leaves open is that of the reminder, or of today. A ValueError has a clause."""
    local = now.astimezone(config.zone)
    first: date = local.date()
    if remind_at:
        moment = in_zone(remind_at, config.zone)
        first = moment if len(remind_at) > len("YYYY-MM-DD") else moment.date()
    return read_repeat(text, local).pinned(first, local, config.voice.morning)


def next_round(rule: Repeat, config: Config, after: datetime) -> date | datetime | None:
    return rule.next_after(after.astimezone(config.zone), config.voice.morning)


def schedule(rule: Repeat, config: Config, after: datetime) -> Fields:
    """Return the fields that set a rule's next round, or that take the rule off once it has run out."""
    moment = next_round(rule, config, after)
    if moment is None:
        return dict(ENDED)
    if rule.interval == 1 and rule.start and rule.start < after.astimezone(config.zone).date():
        rule = replace(rule, start=None)  # It has no more to say.
    return {"repeat": repeat_text(rule), "remind_at": stored_time(moment)}


def kept_schedule(record: Record, rule: Repeat, config: Config, after: datetime) -> Fields:
    """Return `schedule`, but leave the owner's own words for the rule if they will always mean it."""
    fields = schedule(rule, config, after)
    if fields["repeat"] and is_self_contained(record.fields["repeat"], rule, config, after):
        del fields["repeat"]
    return fields


def is_self_contained(text: str, rule: Repeat, config: Config, now: datetime) -> bool:
    """Whether a text gives a pinned rule on any day, as "Mondays at 9" does and "weekly" and "until Friday" do not."""
    if rule.start or rule.until:
        return False
    return read_repeat(text, now.astimezone(config.zone)) == rule


def finish_round(record: Record, config: Config, now: datetime) -> Fields | None:
    """Return the fields that let a Task rest until its next round. None if it has none, and should close."""
    if not (rule := repeat_of(record, config, now)):
        return None
    after = now
    if record.fields["status"] == "someday" and rule.is_once_a_day and "remind_at" in record.fields:
        coming = reminder_time(record.fields["remind_at"], config)
        if coming.date() == now.astimezone(config.zone).date():  # Today's was done before its reminder.
            after = max(now, coming)
    fields = kept_schedule(record, rule, config, after)
    if not fields["remind_at"]:
        return None
    if record.fields.get("due", "~")[:10] < str(fields["remind_at"])[:10]:  # It was this round's.
        fields["due"] = None
    return fields | RESTING | {"next_actor": "owner"}


def with_schedule(
    fields: Mapping[str, object],
    record: Record | None,
    config: Config,
    now: datetime,
    label: Callable[[str], str] = str,
) -> Fields:
    """Complete the fields that a command or a tool sets on a Task, or on a new one, for what they do to its repeat."""
    changes = dict(fields)
    if not changes.get("repeat"):
        is_ended = any(name in changes and not changes[name] for name in ENDED)
        if is_ended and record and repeat_of(record, config, now):
            return ENDED | changes
        return changes
    first = changes.get("remind_at")
    try:
        rule = pinned_repeat(str(changes["repeat"]), str(first) if first else None, config, now)
    except ValueError as error:
        raise UsageError(f"{label('repeat')}: {error}. {HOW_TO_WRITE}.") from None
    rounds = schedule(rule, config, now)
    if not rounds["remind_at"]:
        raise UsageError(f"{label('repeat')}: it has no time still to come.")
    changes |= {**rounds, "remind_at": first or rounds["remind_at"]}
    return changes if record or changes.get("due") or changes.get("status") else changes | RESTING
