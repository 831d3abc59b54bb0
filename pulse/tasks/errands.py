"""Brings up an *errand*, which is a Task that is due at an hour, shortly before that hour."""

from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from canon.conversation import ConversationMessage
from canon.errors import BadInputError
from canon.history import REMINDED
from canon.markdown.document import Document
from canon.store import Canon
from canon.tasks import Task
from pulse.clock import in_zone
from pulse.config import Config
from pulse.run import Run
from pulse.tasks.notices import reminder_text, reminder_time
from pulse.tasks.service import change_task

ERRAND = "errand"
"""Begins the key of its reminder."""
BROUGHT_UP = "reminded_for"
"""The field with the `due` that needs no more reminder. It lasts through a rebuilt home, and not through a move."""
_AHEAD = timedelta(minutes=75)
"""With a wake each half hour, that is an hour ahead, give or take a quarter."""
_BETWEEN_WAKES = timedelta(minutes=30)
_BEFORE_QUIET = timedelta(minutes=45)
"""Long enough to hold a wake that is a little late."""
_OWN_REMINDER_SERVES = timedelta(hours=3)


def bring_up_errands(run: Run) -> None:
    """Remind the owner of each errand whose hour is near, or is in the quiet hours that are near, once."""
    # A time is stored in whatever offset it was typed, so the index only narrows it down.
    for record in run.canon.index.due_at_an_hour(run.today - timedelta(days=1), run.today + timedelta(days=2)):
        if _is_near(Task.of(record), run.config, run.now):
            with run.canon.transaction():
                _bring_up(run, Task.of(run.canon.fresh(record)))


def own_reminder_serves(task: Task, config: Config) -> bool:
    """Whether the owner's own reminder is so near an errand's hour that another would double it."""
    hour = _hour_of(task, config)
    if hour is None or not task.remind_at:
        return False
    return abs(hour - reminder_time(task.remind_at, config)) <= _OWN_REMINDER_SERVES


def is_still_to_come(canon: Canon, task: Task, config: Config, now: datetime) -> bool:
    """Whether a Task is an errand that is yet to be brought up."""
    hour = _hour_of(task, config)
    return hour is not None and now < hour and not _was_brought_up(canon, task)


def is_stale_errand(message: ConversationMessage, task: Task, config: Config, now: datetime) -> bool:
    """Whether a message is an errand's reminder that was held until the hour had passed or moved."""
    return message.reason == ERRAND and not (message.key == _key(task) and _is_near(task, config, now))


def _bring_up(run: Run, task: Task) -> None:
    canon = run.canon
    if not task.is_active or not _is_near(task, run.config, run.now) or _was_brought_up(canon, task):
        return
    if own_reminder_serves(task, run.config):
        return
    if not _has_just_been_announced(run, task):
        canon.conversation.add(_key(task), "reminder", reminder_text(task, run.today, run.config.zone), task.id)
    with suppress(BadInputError):  # Then the message's key alone keeps it from coming twice.
        change_task(canon, task.record, {BROUGHT_UP: task.due}, author=run.author, why=REMINDED)


def _has_just_been_announced(run: Run, task: Task) -> bool:
    notice = run.canon.conversation.get(task.id)
    if notice is None:
        return False
    is_pending = not run.canon.conversation.delivery_seq(task.id)
    return is_pending or _is_near(task, run.config, datetime.fromisoformat(notice.at))


def _was_brought_up(canon: Canon, task: Task) -> bool:
    with suppress(BadInputError):
        return Document(canon.records.text(task.record)).fields.get(BROUGHT_UP) == task.due
    return False


def _is_near(task: Task, config: Config, now: datetime) -> bool:
    hour = _hour_of(task, config)
    if hour is None or hour <= now:
        return False
    return hour - now <= _AHEAD or _is_last_chance(hour, config, now)


def _is_last_chance(hour: datetime, config: Config, now: datetime) -> bool:
    """Whether quiet hours are about to begin, and would hold a reminder until it is too late."""
    push, today = config.push, now.astimezone(config.zone).date()
    if push.quiet_from == push.quiet_until:
        return False
    starts = (_moment(today + timedelta(days=days), push.quiet_from, config) for days in (0, 1))
    start = next(moment for moment in starts if moment > now)
    last_day = start.astimezone(config.zone).date() + timedelta(days=push.quiet_until < push.quiet_from)
    end = _moment(last_day, push.quiet_until, config)
    return start - now <= _BEFORE_QUIET and start < hour < end + _BETWEEN_WAKES


def _moment(day: date, clock: time, config: Config) -> datetime:
    return datetime.combine(day, clock, config.zone).astimezone(UTC)


def _hour_of(task: Task, config: Config) -> datetime | None:
    """Return an errand's hour in UTC, where a difference is right across a change of the clocks."""
    if not task.due or len(task.due) == len("YYYY-MM-DD"):
        return None
    with suppress(OverflowError):
        return in_zone(task.due, config.zone).astimezone(UTC)
    return None


def _key(task: Task) -> str:
    return f"{ERRAND}:{task.id}:{task.due}"
