"""Commands that silence Pulse for a while: a mute, a holiday, and the end of either."""

import re
from calendar import MONDAY
from datetime import UTC, datetime, time, timedelta

from canon.tasks import Task
from pulse.clock import midnight
from pulse.language.periods import Period, parse_period
from pulse.language.phrasing import listed, sentence, short_date, shortened
from pulse.language.when import parse_day
from pulse.replies.context import DAY_OF_RETURN, Command, ReplyContext, UnclearError
from pulse.replies.settings.configuring import begin_change
from pulse.tasks.notices import task_due_phrase
from pulse.voice.ranking import due_moment
from pulse.voice.silence import SILENCES, TRIPS, Silence, SilenceKind, silence_name, silences

_DAY = timedelta(days=1)
_SHORT_MUTE = "for 2 hours"
_NO_LENGTH = re.compile(r"(?:for )?(?:a (?:little )?(?:bit|while)|(?:right )?now)?")
_UNTIL = re.compile(r"(?:until|'?till?|up to) (?!.*end of)(.+)")
_LONGEST = timedelta(days=300)
_KEPT_FOR = timedelta(days=30)
"""The first brief after a silence, and the pushes that it held, still ask when it was."""
_NAMED = 3
_TITLE_CHARS = 60
_LAST = "the last silence"
"""The target of a command that corrects the one before."""
_OPEN_ENDED = "until"
"""The text of a command whose silence begins now, so that a bare day is its end."""
_STILL_GOES = "only emergencies and reminders with an hour will disturb you"


def mute(context: ReplyContext, command: Command) -> str:
    begin_change(context)
    words = _time_words(context, command)
    period = _period(context, command, _SHORT_MUTE if _NO_LENGTH.fullmatch(words) else words)
    until = _UNTIL.fullmatch(words)
    limit = parse_period(until[1], context.written_at) if until else None
    if limit and limit.start > period.start:  # Unlike a deadline, "until Monday" leaves Monday out.
        period = Period(period.start, limit.start)
    return _mute_for(context, command, period)


def holiday(context: ReplyContext, command: Command) -> str:
    begin_change(context)
    if not command.when:
        raise UnclearError("Until when are you off?", Command(verb="holiday", text=_OPEN_ENDED), awaits="when")
    words = _time_words(context, command)
    period, zone = _period(context, command, words), context.config.zone
    start, end = midnight(period.first_day, zone), midnight(period.end.date(), zone)
    if end == start or (period.start > context.written_at and period.end - period.start < _DAY):  # Part of a day.
        return _mute_for(context, command, period)
    is_back_then = command.text == DAY_OF_RETURN or (_UNTIL.fullmatch(words) and period.last_day.weekday() == MONDAY)
    if is_back_then and period.last_day > start.date():  # Whoever is off until Monday is back on it.
        end = midnight(period.last_day, zone)
    silence = _add(context, command, "holiday", Period(max(start, context.written_at), end))
    due = _due_on_days(context, Period(start, end))
    return f"{sentence(f'{_name(context, silence)}: {_STILL_GOES}')} {due} Say “I'm back” to end it."


def unmute(context: ReplyContext, command: Command) -> str:
    """End what is in force. If nothing is, call off the next one."""
    begin_change(context)
    zone, now = context.config.zone, context.now
    every = silences(context.canon)
    if current := [silence for silence in every if silence.covers(now, zone)]:
        ended = [one.model_copy(update={"end": now.isoformat()}) if one in current else one for one in every]
        context.canon.state.put(SILENCES, "", ended)
        return f"Your {listed(sorted({silence.kind for silence in current}))} is over, and I speak as usual again."
    if not (ahead := [silence for silence in every if silence.span(zone)[0] > now]):
        trip = context.canon.state.get(TRIPS, "")
        hint = " Say “I'm home” to go back to your own time zone." if trip and trip.zone != trip.home else ""
        raise UnclearError(f"I am not muted, and you have no holiday set, so nothing has changed.{hint}")
    nearest = min(ahead, key=lambda silence: silence.span(zone))
    context.canon.state.put(SILENCES, "", [silence for silence in every if silence != nearest])
    return f"Called off: {_name(context, nearest)}. Say “undo” to keep it."


def _time_words(context: ReplyContext, command: Command) -> str:
    words = " ".join(command.when.lower().split())
    is_hour = re.fullmatch(r"(?:at )?\d\d?(?:[:.]\d\d)? ?(?:[ap]m)?|noon", words)
    is_end = (
        command.text in (_OPEN_ENDED, DAY_OF_RETURN) and parse_day(words, context.today) and not _UNTIL.fullmatch(words)
    )
    return f"until {re.sub('^(?:at|on) ', '', words)}" if is_hour or is_end else words


def _period(context: ReplyContext, command: Command, words: str) -> Period:
    """Return what is still to come of the period that some words name, or ask for one."""
    now = context.written_at
    period = parse_period(words, now)
    if period and period.start - now > _LONGEST:  # "From 3 to 10 March", said on the 5th, is under way.
        period = parse_period(words, now, past=True)
    if period is None:
        problem = f"I cannot tell when “{command.when[:60]}” is."
    elif period.end <= context.now:
        problem = "That time is over."
    elif period.end - period.start > _LONGEST:
        problem = "That is too long to keep silent."
    else:
        return Period(max(period.start, now), period.end)
    unfinished = Command(verb=command.verb, target=command.target, text=_OPEN_ENDED)
    raise UnclearError(f"{problem} Until when? Say it as in “3pm”, “Friday” or “next week”.", unfinished, awaits="when")


def _mute_for(context: ReplyContext, command: Command, period: Period) -> str:
    silence = _add(context, command, "mute", period)
    # An errand's reminder would be held until it is too late, so this is its reminder.
    tasks = context.canon.tasks.due_between(period.first_day, period.last_day, limit=50)
    errands = [task for task in tasks if (due := due_moment(task, period.start)) and period.start <= due <= period.end]
    meanwhile = f" Due meanwhile: {_titles(context, errands, len(errands))}." if errands else ""
    return f"{sentence(f'{_name(context, silence)}: {_STILL_GOES}')}{meanwhile} Say “unmute” to end it."


def _add(context: ReplyContext, command: Command, kind: SilenceKind, period: Period) -> Silence:
    """Store a silence, in place of one that it corrects or says again. What has passed of that stays on record."""
    zone, now = context.config.zone, context.written_at
    earlier = silences(context.canon)
    kept = []
    for old in earlier:
        start, end = old.span(zone)
        is_corrected = command.target == _LAST and old is earlier[-1]
        is_replaced = is_corrected or (old.kind == kind and max(start, now) == period.start < end)
        if is_replaced and start < now:
            kept.append(old.model_copy(update={"end": _stored(min(end, now))}))
        elif not is_replaced and end > now - _KEPT_FOR:
            kept.append(old)
    silence = Silence(kind=kind, start=_stored(period.start), end=_stored(period.end))
    context.canon.state.put(SILENCES, "", [*kept, silence])
    context.update_topic(timed=Command(verb=kind, target=_LAST, text=_OPEN_ENDED if period.start <= now else ""))
    return silence


def _stored(moment: datetime) -> str:
    """Return a midnight as any zone's, and another time as the instant that it is."""
    return str(moment.date()) if moment.time() == time() else moment.astimezone(UTC).isoformat()


def _name(context: ReplyContext, silence: Silence) -> str:
    return silence_name(silence, context.now, context.config.zone)


def _due_on_days(context: ReplyContext, days: Period) -> str:
    tasks, first, last = context.canon.tasks, days.first_day, days.last_day
    count = sum(tasks.count_due_on(first + number * _DAY) for number in range((last - first).days + 1))
    due = "Nothing is due in that time."
    if count:
        due = f"Due in that time: {_titles(context, tasks.due_between(first, last, _NAMED), count)}."
    held = [task for task in tasks.reminders(first, last + _DAY) if len(task.remind_at or "") == len("YYYY-MM-DD")]
    if not held:
        return due
    titles = listed([f"“{shortened(task.title, _TITLE_CHARS)}”" for task in held[:_NAMED]], len(held))
    return f"{due} I will remind you of {titles} only on {short_date(last + _DAY)}."


def _titles(context: ReplyContext, tasks: list[Task], count: int) -> str:
    today, zone = context.today, context.config.zone
    named = [(shortened(task.title, _TITLE_CHARS), task_due_phrase(task, today, zone)) for task in tasks[:_NAMED]]
    return listed([f"“{title}” ({due.removeprefix('due ')})" for title, due in named], count)
