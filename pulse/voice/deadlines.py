"""What the briefs say of machines' notices whose day is near."""

from datetime import date
from functools import lru_cache
from typing import NamedTuple

from canon.loose_ends import SETTLED_MARKER, LooseEnd, LooseMessage
from canon.text import slug_words
from pulse.language.particulars import Particulars
from pulse.language.phrasing import day_name, labelled, listed
from pulse.tasks.notices import with_due
from pulse.voice.invitations import INVITATION, InvitationTopic, open_invitations
from pulse.voice.orientation import Orientation

_NEAR_DAYS = 3
_FRIDAY = 4
_DOCUMENT_DAYS = (60, 30, 14, 7)
"""So many days before a document expires, it is named once."""
_NAMED = 3


class NoticeTopic(NamedTuple):
    """The `topic` of a loose end that is, or ends, a notice. It is stored."""

    kind: str
    """One of "due", "document", "late" and "settled"."""
    firm: str
    """A short digest of the sender's domain."""
    about: Particulars

    def __str__(self) -> str:
        return f"{self.kind} {self.firm} {self.about}"

    @classmethod
    def of(cls, end: LooseEnd) -> "NoticeTopic":
        return _parsed(end.topic)


@lru_cache(4096)
def _parsed(topic: str) -> NoticeTopic:
    kind, firm, about, *_ = [*topic.split(" "), "", ""]
    return NoticeTopic(kind, firm, Particulars.parse("" if kind == INVITATION else about))


def near_notices(view: Orientation, day: date) -> list[LooseMessage]:
    """Return the notices and invitations that a brief about a day names, the soonest first."""
    invitations = [one for one in open_invitations(view) if _due(one) >= day]
    near = [one for one in (*_open_notices(view), *invitations) if _is_near(view, one, day)]
    return sorted(near, key=_due)


def notice_line(view: Orientation, notice: LooseMessage) -> str:
    end = notice.end
    what = ": ".join(filter(None, [end.person, end.subject])) or "A notice"
    if InvitationTopic.of(end):
        return f"{what} ({day_name(_due(notice), view.today)})"
    if _is_due_at_once(view, notice):
        return f"{what} (due now)"
    return with_due(what, end.due, view.today)


def deadline_lines(view: Orientation, day: date) -> list[str]:
    """Name the first few, and every one that is due by the day and not yet past. Invitations have their own line."""
    near = near_notices(view, day)
    invitations = [one for one in near if InvitationTopic.of(one.end)]
    notices = [one for one in near if one not in invitations]
    named = [notice_line(view, one) for one in _named(view, notices, day)]
    events = [_event_line(view, one) for one in _named(view, invitations, day)]
    return labelled(
        {
            "Deadlines": listed(named, len(notices), "; "),
            "Invitations with no answer": listed(events, len(invitations), "; "),
        }
    )


def is_same_sender(one: LooseEnd, other: LooseEnd) -> bool:
    """Whether one firm wrote both. A firm has several addresses, and a billing service writes for many firms."""
    if NoticeTopic.of(one).firm != NoticeTopic.of(other).firm:
        return False
    shorter, longer = sorted((slug_words(end.person or "") for end in (one, other)), key=len)
    return shorter[:1] == longer[:1] or (bool(shorter) and set(shorter) <= set(longer))


def _named(view: Orientation, notices: list[LooseMessage], day: date) -> list[LooseMessage]:
    pressing = [one for one in notices if view.today <= _due(one) <= day or _is_due_at_once(view, one)]
    others = [one for one in notices if one not in pressing]
    others.sort(key=lambda one: _due(one) < view.today)  # What is past has been named before.
    return sorted([*pressing, *others[: max(_NAMED - len(pressing), 0)]], key=_due)


def _event_line(view: Orientation, invitation: LooseMessage) -> str:
    title = invitation.end.subject[invitation.end.subject.find("“") :]
    sender = f" from {invitation.end.person}" if invitation.end.person else ""
    return f"{title}{sender} ({day_name(_due(invitation), view.today)})"


def _open_notices(view: Orientation) -> list[LooseMessage]:
    """Return the latest of each notice's repeats, unless its sender or the owner has settled it."""
    heeded = {message.key for message in view.loose_ends}
    # What the owner has settled is left out of the view, and still takes the place of its repeats.
    has_settled = any(name.startswith(SETTLED_MARKER) for name in view.current_markers)
    by_firm: dict[str, list[LooseMessage]] = {}
    for message in view.canon.loose_ends.lasting(view.today) if has_settled else view.loose_ends:
        if message.end.kind not in ("notice", "settled") or InvitationTopic.of(message.end):
            continue
        if message.end.kind == "settled" and not message.end.topic:  # A person has taken back an ask.
            continue
        earlier = by_firm.setdefault(NoticeTopic.of(message.end).firm, [])
        repeated = _replaced_by(view, message, earlier)
        earlier[:] = [one for one in earlier if one not in repeated]
        if any(one.key not in heeded and one.end.due == message.end.due for one in repeated):
            heeded.discard(message.key)
        if message.end.kind == "notice":
            earlier.append(message)
    return [notice for notices in by_firm.values() for notice in notices if notice.key in heeded]


def _replaced_by(view: Orientation, later: LooseMessage, earlier: list[LooseMessage]) -> list[LooseMessage]:
    """Return those that a message repeats or ends. If it fits several and gives no reference, it stands for none."""
    fitting = [one for one in earlier if _may_replace(view, later, one)]
    referred_to = [one for one in fitting if _about(later).has_references_of(_about(one))]
    return fitting if len(fitting) == 1 else referred_to


def _may_replace(view: Orientation, later: LooseMessage, earlier: LooseMessage) -> bool:
    if not is_same_sender(later.end, earlier.end):
        return False
    if later.end.kind == "settled":  # Another amount may be a part payment.
        return _about(later).is_about(_about(earlier)) and not _about(later).has_other_amount(_about(earlier))
    is_copy = (later.end.subject, _about(later)) == (earlier.end.subject, _about(earlier))
    if not (is_copy or _about(later).is_about(_about(earlier))):
        return False
    if later.end.due == earlier.end.due:
        return True
    is_late, was_late = (NoticeTopic.of(one.end).kind == "late" for one in (later, earlier))
    return is_late and (was_late or _due(earlier) <= view.local(later.at).date())


def _about(notice: LooseMessage) -> Particulars:
    return NoticeTopic.of(notice.end).about


def _is_near(view: Orientation, notice: LooseMessage, day: date) -> bool:
    days_left = (_due(notice) - day).days
    if NoticeTopic.of(notice.end).kind == "document":
        is_news = (day - view.local(notice.at).date()).days == 1
        if days_left in _DOCUMENT_DAYS or (is_news and days_left < max(_DOCUMENT_DAYS)):
            return True
    return days_left <= _NEAR_DAYS + (day.weekday() == _FRIDAY)


def _is_due_at_once(view: Orientation, notice: LooseMessage) -> bool:
    return NoticeTopic.of(notice.end).kind == "late" and notice.end.due == view.local(notice.at).date()


def _due(notice: LooseMessage) -> date:
    return notice.end.due or notice.end.until
