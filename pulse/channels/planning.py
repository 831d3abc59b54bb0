"""Decides what a channel is sent now, and in which pushes. The rest is held, or is no longer worth sending."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from adapters.channels import MAX_BYTES, Loudness
from canon.conversation import BRIEFS, NUMBERED, ConversationMessage
from canon.store import Canon
from canon.text import one_line, printable
from pulse.channels.connection import channel_subject
from pulse.config import Config
from pulse.incidents import clears
from pulse.language.phrasing import counted
from pulse.tasks.notices import NEW_TASK, QUESTIONS, notice_text

NOTICES_SHOWN = 5
_NUMBERS = 10
_LINE_BYTES = 380
_REST = "… (the rest is in `pulse chat`)"


@dataclass(frozen=True, slots=True)
class Notification:
    """The messages of one push."""

    text: str
    loudness: Loudness
    shown: Sequence[ConversationMessage]
    counted: Sequence[ConversationMessage] = ()


def reply_key(channel: str, reply_id: str) -> str:
    return f"{channel}@{reply_id}"


def _is_pressing(message: ConversationMessage) -> bool:
    """An emergency, an answer, or a reminder with a time of day."""
    timed = message.kind == "reminder" and not re.search(r":\d{4}-\d\d-\d\d$", message.key)
    return timed or message.kind == "answer" or _is_emergency(message)


def plan_notifications(
    canon: Canon, config: Config, channel: str, waiting: Sequence[ConversationMessage], now: datetime
) -> tuple[list[Notification], list[ConversationMessage]]:
    """The pushes in order, and the messages to skip. The numbered push is last, so that a short reply means it."""
    local = now.astimezone(config.zone)
    quiet = config.push.is_quiet(local.time())
    ready = [message for message in waiting if not (quiet and _can_wait(message))]
    over = _told_and_cleared(ready)
    skipped = [
        message
        for message in ready
        if message in over or not _is_for(channel, message) or _is_overtaken(canon, config, message, local)
    ]
    ready = [message for message in ready if message not in skipped]
    alone = sorted((one for one in ready if one.kind not in NUMBERED), key=lambda one: not _is_pressing(one))
    reminders, notices, questions = ([one for one in ready if one.kind == kind] for kind in NUMBERED)
    numbered = _numbered(reminders, _nearest_first(canon, notices, local.date()), questions)
    return [*(_alone(message, _loudness(message, quiet)) for message in alone), *numbered], skipped


def taken_apart(parcel: Notification) -> list[Notification]:
    """A push for each message that a numbered one shows, and one for the rest."""
    return [*(_alone(message, parcel.loudness) for message in parcel.shown), *_numbered([], list(parcel.counted), [])]


def _is_emergency(message: ConversationMessage) -> bool:
    return message.reason == "emergency"


def _can_wait(message: ConversationMessage) -> bool:
    return (message.kind in NUMBERED or message.reason == "blocked") and not _is_pressing(message)


def _loudness(message: ConversationMessage, quiet: bool) -> Loudness:
    if _is_emergency(message):
        return "urgent"
    return "silent" if message.kind == "cleared" or (quiet and not _is_pressing(message)) else "normal"


def _is_for(channel: str, message: ConversationMessage) -> bool:
    if message.kind == "answer":
        return message.key.startswith(f"answer:{reply_key(channel, '')}")
    return message.about != channel_subject(channel)


def _is_overtaken(canon: Canon, config: Config, message: ConversationMessage, local: datetime) -> bool:
    if message.kind in BRIEFS:
        return message.about != str(local.date()) or (
            message.kind == "morning" and local.time() >= config.voice.evening
        )
    if message.question_id:
        return not canon.state.get(QUESTIONS, message.question_id)
    task = canon.tasks.named(message.about or "") if message.kind in NUMBERED else None
    return not task.is_open if task else message.kind in ("task", "reminder")


def _told_and_cleared(messages: Sequence[ConversationMessage]) -> set[ConversationMessage]:
    """Return the messages of incidents that began and ended while the channel was away, which are no news."""
    endings = [message for message in messages if message.kind == "cleared"]
    return {message for ending in endings for alert in messages if clears(ending, alert) for message in (alert, ending)}


def _nearest_first(canon: Canon, notices: Sequence[ConversationMessage], today: date) -> list[ConversationMessage]:
    """Worded afresh, since "tomorrow" may have become today while they were held."""
    tasks = [(task, notice) for notice in notices if (task := canon.tasks.named(notice.about or ""))]
    tasks.sort(key=lambda pair: pair[0].due_day or date.max)
    return [replace(notice, text=notice_text(task, today)) for task, notice in tasks]


def _alone(message: ConversationMessage, loudness: Loudness) -> Notification:
    return Notification(_clipped(printable(message.text), MAX_BYTES, _REST), loudness, [message])


def _numbered(
    reminders: list[ConversationMessage], notices: list[ConversationMessage], questions: list[ConversationMessage]
) -> list[Notification]:
    """Only notices are cut short, since the briefs bring their Tasks back."""
    shown, rest = [*notices[:NOTICES_SHOWN], *questions, *reminders], notices[NOTICES_SHOWN:]
    pages = [shown[start : start + _NUMBERS] for start in range(0, len(shown), _NUMBERS)]
    return [_page(page, rest if page is pages[-1] else []) for page in pages]


def _page(shown: list[ConversationMessage], rest: list[ConversationMessage]) -> Notification:
    if len(shown) == 1 and not rest:
        return _alone(shown[0], "normal")
    only_tasks = all(message.kind == "task" for message in shown)
    heading = counted(len(shown) + len(rest), "new Task" if only_tasks else "thing") + (
        "" if only_tasks else " for you"
    )
    texts = [one_line(message.text).removeprefix(NEW_TASK if only_tasks else "") for message in shown]
    lines = [f"{heading}:", *(f"{n}. {_clipped(text, _LINE_BYTES, '…')}" for n, text in enumerate(texts, 1))]
    if rest:
        lines.append(f"And {counted(len(rest), 'more Task')}; `pulse task list` has them all.")
    return Notification("\n".join(lines), "normal", shown, rest)


def _clipped(text: str, limit: int, ending: str) -> str:
    if len(text.encode()) <= limit:
        return text
    return text.encode()[: limit - len(ending.encode())].decode(errors="ignore") + ending
