"""Which direct messages still await the owner's reply, and what the briefs say of them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from canon.loose_ends import WORDLESS, LooseMessage
from pulse.language.phrasing import counted, labelled, listed
from pulse.tasks.waits import working_days_after
from pulse.voice.orientation import Orientation, source_label

_MOST_NAMED = 3
_NEW_FOR_DAYS = 2
_PLAIN = 0.75
"""The weight of a question to the owner alone from someone whom they write to."""
_NUDGE_AFTER = timedelta(hours=3)
"""Sooner, a second message only goes on with the first."""
_NUDGE_WEIGHT = 0.5
_WEIGHT_LOST_A_DAY = 0.05
"""So that a brief makes room for what it has not named yet."""


@dataclass(frozen=True, slots=True)
class Unanswered:
    """What one person has written in one conversation since the owner last answered."""

    messages: tuple[LooseMessage, ...]
    """Oldest first."""

    @property
    def first(self) -> LooseMessage:
        """The first that expects a reply by itself, or else the first of all."""
        return next((message for message in self.messages if message.end.kind == "reply"), self.messages[0])

    @property
    def person(self) -> str:
        end = self.first.end
        return end.person or (f"Someone at {end.firm}" if end.firm else "A sender with no name")

    @property
    def subject(self) -> str:
        return next((message.end.subject for message in (self.first, *self.messages) if message.end.subject), "")

    @property
    def was_nudged(self) -> bool:
        worded = [message.at for message in self.messages if message.end.topic != WORDLESS]
        return bool(worded) and worded[-1] - self.first.at >= _NUDGE_AFTER

    @property
    def weight(self) -> float:
        return max(message.end.weight for message in self.messages) + _NUDGE_WEIGHT * self.was_nudged


def awaiting_reply(view: Orientation) -> list[Unanswered]:
    """Return each conversation that seems to expect a reply, oldest first, also one that began only today."""
    return sorted(filter(_expects_reply, _conversations(view)), key=lambda entry: entry.first.at)


def unread(view: Orientation) -> list[Unanswered]:
    """Return the other conversations in which the owner has not answered something that could not be read."""
    others = (entry for entry in _conversations(view) if not _expects_reply(entry))
    unreadable = (tuple(one for one in entry.messages if one.end.kind == "unread") for entry in others)
    return list(map(Unanswered, filter(None, unreadable)))


def unanswered(view: Orientation) -> list[Unanswered]:
    """Return those that have had no reply by the next morning."""
    morning = _last_morning(view)
    return [entry for entry in awaiting_reply(view) if entry.first.at < morning]


def came_today(view: Orientation) -> list[Unanswered]:
    morning = _last_morning(view)
    return [entry for entry in awaiting_reply(view) if entry.first.at >= morning]


def by_weight(view: Orientation, entries: list[Unanswered]) -> list[Unanswered]:
    """Put first those that matter most."""
    return sorted(entries, key=lambda entry: _WEIGHT_LOST_A_DAY * _days(view, entry) - entry.weight)


def reply_lines(view: Orientation, entries: list[Unanswered], room: int) -> list[str]:
    """Name those that matter most: as a list if there is room for one, and else in a single line."""
    named = [entry for entry in by_weight(view, entries) if _is_worth_naming(view, entry)]
    if entries and not named:
        return [f"No reply yet to {counted(len(entries), 'older message')}; say “unanswered” for the list."]
    lines = [unanswered_line(view, entry) for entry in named[:_MOST_NAMED]]
    if len(lines) > 1 and len(lines) < room:
        count = f" ({len(lines)} of {len(entries):,})" if len(entries) > len(lines) else ""
        return [f"No reply yet{count}:", *(f"- {line}" for line in lines)]
    return labelled({"No reply yet": listed(lines[:2], len(entries), "; ")})


def older_lines(view: Orientation) -> list[str]:
    """Name only the people of those that the morning has had, and only in a wrap that would else read as all clear."""
    if view.focus:
        return []
    people = list(dict.fromkeys(entry.person for entry in by_weight(view, unanswered(view))))
    return labelled({"Unanswered from earlier": listed(people[:_MOST_NAMED], len(people))})


def unanswered_line(view: Orientation, entry: Unanswered) -> str:
    """Name the person, the subject and how long, as in "Ana Silva: “Lease” (2 days)"."""
    details = how_long(view, entry) + (", wrote again" if entry.was_nudged else "")
    if entry.subject:
        return f"{entry.person}: “{entry.subject}” ({details})"
    source = entry.first.source
    where = f", in {source_label(source, view.states[source])}" if source in view.states else ""
    return f"{entry.person}{where} ({details})"


def how_long(view: Orientation, entry: Unanswered) -> str:
    days = _days(view, entry)
    if days == 0:
        return f"since {view.local(entry.first.at):%H:%M}"
    return "since yesterday" if days == 1 else counted(days, "day")


def unread_clauses(view: Orientation) -> list[str]:
    """Name the direct messages that could not be read, and count what sources have set aside in the last day."""
    senders = list(dict.fromkeys(f"{entry.person} ({entry.first.end.topic})" for entry in unread(view)))
    clauses = [f"I could not read what came from {listed(senders[:2], len(senders))}"] if senders else []
    for name, count in view.canon.receipts.set_aside_since(view.now - timedelta(days=1)).items():
        if name in view.states and name not in view.calendars:
            where = source_label(name, view.states[name])
            clauses.append(f"{counted(count, 'message')} in {where} could not be read in full; see `pulse doctor`")
    return clauses


def _is_worth_naming(view: Orientation, entry: Unanswered) -> bool:
    """Whether it is new, or plainly awaits a reply. To repeat a doubtful one all week would teach the owner to skip."""
    return view.today <= working_days_after(view.local(entry.first.at).date(), _NEW_FOR_DAYS) or entry.weight >= _PLAIN


def _conversations(view: Orientation) -> list[Unanswered]:
    conversations: dict[tuple[str, str | None], list[LooseMessage]] = {}
    for message in view.loose_ends:
        conversation = message.thread, message.person_key
        if message.end.kind == "settled":
            conversations.pop(conversation, None)
        elif message.end.kind != "notice" and not message.is_answered:
            conversations.setdefault(conversation, []).append(message)
    return [Unanswered(tuple(messages)) for messages in conversations.values()]


def _expects_reply(entry: Unanswered) -> bool:
    return entry.first.end.kind == "reply" or entry.was_nudged


def _days(view: Orientation, entry: Unanswered) -> int:
    return max((view.today - view.local(entry.first.at).date()).days, 0)


def _last_morning(view: Orientation) -> datetime:
    morning = datetime.combine(view.today, view.config.voice.morning, view.config.zone)
    return morning if morning <= view.now else morning - timedelta(days=1)
