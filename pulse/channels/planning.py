"""Decides what a channel is sent now, and in which pushes. The rest is held, or is no longer worth sending."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from adapters.channels import MAX_BYTES, Loudness
from canon.conversation import BRIEFS, NUMBERED, ConversationMessage
from canon.store import Canon
from canon.text import one_line, printable
from pulse.channels.connection import FOR_ONE_CHANNEL, channel_alone, channel_subject
from pulse.config import Config
from pulse.incidents import clears
from pulse.language.phrasing import counted
from pulse.replies import is_answer_for_channel
from pulse.tasks.errands import ERRAND, is_stale_errand
from pulse.tasks.notices import NEW_TASK, QUESTIONS, notice_text
from pulse.voice.silence import is_silent, silences

NOTICES_SHOWN = 5
_LINES_PER_PUSH = 10
_LINE_BYTES = 380
_CUT_OFF = "… (the rest is in `pulse chat`)"


@dataclass(frozen=True, slots=True)
class Notification:
    """The messages of one push."""

    text: str
    loudness: Loudness
    shown: Sequence[ConversationMessage]
    counted: Sequence[ConversationMessage] = ()
    """Notices that the text gives only as a number."""


def plan_notifications(
    canon: Canon, config: Config, channel: str, waiting: Sequence[ConversationMessage], now: datetime
) -> tuple[list[Notification], list[ConversationMessage]]:
    """Return the pushes in order, and the messages to skip."""
    local = now.astimezone(config.zone)
    silent = is_silent(canon, now, config.zone)
    quiet = silent or config.push.is_quiet(local.time())
    ready = [message for message in waiting if not (quiet and _can_wait(message))]
    ready = [message for message in ready if not (silent and message.kind in BRIEFS)]
    needless = _told_and_cleared(ready) | _beside_their_notice(ready) | _from_a_holiday(canon, config, ready)
    skipped, alone = [], []
    by_kind: dict[str, list[ConversationMessage]] = {kind: [] for kind in NUMBERED}
    for message in ready:
        if message in needless or not _is_for(channel, message) or _is_outdated(canon, config, message, local):
            skipped.append(message)
        elif message.kind in NUMBERED:
            by_kind[message.kind].append(message)
        else:
            alone.append(message)
    alone.sort(key=_is_pressing, reverse=True)
    notices = _nearest_first(canon, by_kind["task"], local)
    numbered = _numbered(notices, by_kind["question"] + by_kind["reminder"])
    # The numbered push is last, so that a short reply means it.
    return [_alone(message, _loudness(message, quiet)) for message in alone] + numbered, skipped


def split_notification(notification: Notification) -> list[Notification]:
    """Return a push for each message that a numbered one shows, and one for those that it only counts."""
    singles = [_alone(message, notification.loudness) for message in notification.shown]
    return singles + _numbered(notification.counted)


def _is_pressing(message: ConversationMessage) -> bool:
    """Whether a message is an emergency, an answer, or a reminder that the owner gave a time of day."""
    is_owners = message.kind == "reminder" and message.reason != ERRAND
    timed = is_owners and not re.search(r":\d{4}-\d\d-\d\d$", message.key)
    return timed or message.kind == "answer" or message.reason == "emergency"


def _can_wait(message: ConversationMessage) -> bool:
    return (message.kind in NUMBERED or message.reason == "blocked") and not _is_pressing(message)


def _loudness(message: ConversationMessage, quiet: bool) -> Loudness:
    if message.reason == "emergency":
        return "urgent"
    return "silent" if message.kind == "cleared" or (quiet and not _is_pressing(message)) else "normal"


def _is_for(channel: str, message: ConversationMessage) -> bool:
    if message.kind == "answer":
        return is_answer_for_channel(message.key, channel)
    if (message.about or "").startswith(FOR_ONE_CHANNEL):
        return message.about == channel_alone(channel)
    return message.about != channel_subject(channel)


def _is_outdated(canon: Canon, config: Config, message: ConversationMessage, local: datetime) -> bool:
    if message.kind in BRIEFS:
        is_late = message.kind == "morning" and local.time() >= config.voice.evening
        return is_late or message.about != str(local.date())
    if message.question_id:
        return not canon.state.get(QUESTIONS, message.question_id)
    if message.kind in NUMBERED and (task := canon.tasks.named(message.about or "")):
        return not task.is_open or is_stale_errand(message, task, config, local)
    return message.kind in ("task", "reminder")  # Its Task is gone.


def _told_and_cleared(messages: Sequence[ConversationMessage]) -> set[ConversationMessage]:
    """Return the messages of incidents that began and ended while the channel was away, which are no news."""
    endings = [message for message in messages if message.kind == "cleared"]
    return {message for ending in endings for alert in messages if clears(ending, alert) for message in (alert, ending)}


def _beside_their_notice(messages: Sequence[ConversationMessage]) -> set[ConversationMessage]:
    """Return the reminders of errands whose notice was held until now, and says the same."""
    announced = {message.about for message in messages if message.kind == "task"}
    return {message for message in messages if message.reason == ERRAND and message.about in announced}


def _from_a_holiday(canon: Canon, config: Config, messages: Sequence[ConversationMessage]) -> set[ConversationMessage]:
    """Return the notices and blocked people of a holiday. The first brief after it sums them up."""
    holidays = [silence for silence in silences(canon) if silence.kind == "holiday"]
    news = [message for message in messages if message.kind == "task" or message.reason == "blocked"]
    return {one for one in news for holiday in holidays if holiday.covers(datetime.fromisoformat(one.at), config.zone)}


def _nearest_first(canon: Canon, notices: Sequence[ConversationMessage], local: datetime) -> list[ConversationMessage]:
    """Sort notices by due date, and word them afresh: "tomorrow" may have become today while they were held."""
    named = [(canon.tasks.named(notice.about or ""), notice) for notice in notices]
    found = [(task, notice) for task, notice in named if task]
    found.sort(key=lambda pair: pair[0].due_day or date.max)
    return [replace(notice, text=notice_text(task, local.date(), local.tzinfo)) for task, notice in found]


def _alone(message: ConversationMessage, loudness: Loudness) -> Notification:
    return Notification(_clipped(printable(message.text), MAX_BYTES, _CUT_OFF), loudness, [message])


def _numbered(notices: Sequence[ConversationMessage], others: Sequence[ConversationMessage] = ()) -> list[Notification]:
    """Join messages into numbered lists. Only notices are cut short, since the briefs bring their Tasks back."""
    shown = [*notices[:NOTICES_SHOWN], *others]
    rest = notices[NOTICES_SHOWN:]
    pages = [shown[start : start + _LINES_PER_PUSH] for start in range(0, len(shown), _LINES_PER_PUSH)]
    return [_page(page, rest if page is pages[-1] else []) for page in pages]


def _page(shown: list[ConversationMessage], rest: Sequence[ConversationMessage]) -> Notification:
    if len(shown) == 1 and not rest:
        return _alone(shown[0], "normal")
    texts = [one_line(message.text) for message in shown]
    if all(message.kind == "task" for message in shown):
        lines = [f"{counted(len(shown) + len(rest), 'new Task')}:"]
        texts = [text.removeprefix(NEW_TASK) for text in texts]
    else:
        lines = [f"{counted(len(shown) + len(rest), 'thing')} for you:"]
    lines += [f"{number}. {_clipped(text, _LINE_BYTES, '…')}" for number, text in enumerate(texts, 1)]
    if rest:
        lines.append(f"And {counted(len(rest), 'more Task')}; `pulse task list` has them all.")
    return Notification("\n".join(lines), "normal", shown, rest)


def _clipped(text: str, limit: int, ending: str) -> str:
    if len(text.encode()) <= limit:
        return text
    return text.encode()[: limit - len(ending.encode())].decode(errors="ignore") + ending
