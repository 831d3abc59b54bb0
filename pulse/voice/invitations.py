"""Which invitations have no answer from the owner, going by the calendars and by mail."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from adapters.sources.events import series_of
from canon.loose_ends import SETTLED_MARKER, LooseEnd, LooseMessage
from pulse.language.privacy.inert import inert
from pulse.sources import AGENDA_DAYS
from pulse.sources.agenda import Meeting, current_meetings
from pulse.voice.orientation import Orientation

INVITATION = "invitation"


class InvitationTopic(NamedTuple):
    """The `topic` of a loose end that is, or ends, an invitation. It is stored."""

    series: str
    slot: str = ""
    """Empty unless it is about one occurrence."""
    sequence: int = 0

    def __str__(self) -> str:
        return f"{INVITATION} {self.series} {self.sequence} {self.slot}"

    @classmethod
    def of(cls, end: LooseEnd) -> "InvitationTopic | None":
        match end.topic.split(" ", 3):
            case [kind, series, sequence, slot] if kind == INVITATION and sequence.isdecimal():
                return cls(series, slot, int(sequence))
        return None


def invitation_subject(title: str) -> str:
    return f"Answer the invitation to “{inert(title) or 'Untitled event'}”"


def open_invitations(view: Orientation) -> list[LooseMessage]:
    """Return one for each event or series. Where a calendar tells whether the owner has answered, it decides."""
    meetings = _meetings(view)
    by_mail = list(_by_mail(view))
    found = {topic.series: mail for topic, mail in by_mail if not _calendar_decides(view, mail, topic, meetings)}
    answered = {(meeting.id, meeting.start) for meeting in meetings if meeting.awaits_answer is False}
    replies = {topic.series for topic, mail in _mails(view) if mail.end.kind == "settled" and not topic.slot}
    replies -= {topic.series for topic, _ in by_mail}
    for meeting in sorted(meetings, key=lambda meeting: meeting.start):
        series = series_of(meeting.id)
        is_answered = (meeting.id, meeting.start) in answered or series in replies
        if meeting.awaits_answer and meeting.start > view.now and not is_answered:
            found.setdefault(series, _of_meeting(view, meeting))
    # Mail and calendar share a key, so that what the owner settles in one stays settled in the other.
    named = [replace(invitation, key=series, ref="") for series, invitation in found.items()]
    return [invitation for invitation in named if SETTLED_MARKER + invitation.key not in view.current_markers]


def _meetings(view: Orientation) -> list[Meeting]:
    """Return those of which a calendar tells whether the owner has answered."""
    current = current_meetings(list(view.agendas.values()))
    return [meeting for meeting, _ in current if meeting.awaits_answer is not None]


def _mails(view: Orientation) -> list[tuple[InvitationTopic, LooseMessage]]:
    return [(topic, mail) for mail in view.loose_ends if (topic := InvitationTopic.of(mail.end))]


def _by_mail(view: Orientation) -> Iterator[tuple[InvitationTopic, LooseMessage]]:
    """Yield the latest revision of each invitation, unless it was answered or cancelled. The soonest comes last."""
    by_series: dict[str, list[tuple[InvitationTopic, LooseMessage]]] = {}
    for topic, mail in sorted(_mails(view), key=lambda found: found[0].sequence):
        by_series.setdefault(topic.series, []).append((topic, mail))
    for mails in by_series.values():
        latest = {topic.slot: (topic, mail) for topic, mail in mails if mail.end.kind == "notice"}
        endings = [(topic, mail) for topic, mail in mails if mail.end.kind == "settled"]
        for topic, mail in sorted(latest.values(), key=lambda found: found[1].end.until, reverse=True):
            is_ended = any(
                (ending.slot == topic.slot and ending.sequence >= topic.sequence)
                or (ending.slot in ("", topic.slot) and other.at >= mail.at)
                for ending, other in endings
            )
            if not is_ended and not mail.is_answered:
                yield topic, mail


def _calendar_decides(view: Orientation, mail: LooseMessage, topic: InvitationTopic, meetings: list[Meeting]) -> bool:
    """Whether a calendar knows better than the mail, or will: an answer given in a calendar leaves no mail in Sent."""
    if view.agendas and mail.end.until >= view.today + timedelta(days=AGENDA_DAYS):
        return True
    if any(series_of(meeting.id) == topic.series for meeting in meetings):
        return True
    editions = (agenda.editions.get(topic.series) for agenda in view.agendas.values())
    return any(one and (one.off or (one.sequence or 0) > topic.sequence) for one in editions)


def _of_meeting(view: Orientation, meeting: Meeting) -> LooseMessage:
    day = view.local(meeting.start).date()
    topic = str(InvitationTopic(series_of(meeting.id)))
    end = LooseEnd(kind="notice", until=day, subject=invitation_subject(meeting.title), due=day, topic=topic)
    return LooseMessage(end, key="", ref="", source="", thread="", person_key=None, at=view.now, is_answered=False)
