"""Decides whether a machine's message tells of a deadline or of an invitation, or ends one."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property

from adapters.sources.contract import Owner
from adapters.sources.items import Message, digest
from canon.loose_ends import LooseEnd
from canon.store import Canon
from canon.text import slug, slug_words
from pulse.judge.contract import Case
from pulse.judge.findings import Finding
from pulse.judge.gate import decide
from pulse.judge.headers import bare_subject, is_forward, is_reply
from pulse.judge.selector import notice_reader
from pulse.language.privacy import claim_line, person_name
from pulse.language.privacy.inert import inert
from pulse.language.privacy.secrets import secrets_of
from pulse.language.sentences import split_sentences
from pulse.voice.deadlines import NoticeTopic, is_same_sender
from pulse.voice.invitations import InvitationTopic, invitation_subject

_FURTHEST = timedelta(days=400)
_AT_ONCE_LASTS = timedelta(days=3)
_ENDING_LASTS = timedelta(days=14)
"""At least. Folders are read one after another, so what a message ends may be read after it."""
_SUBJECT_CHARS = 70
_OPENING_CHARS = 600
_GREETING_WORDS = 3
_FRIDAY = 4
_FIRM = re.compile(r"([^.]{1,63})\.(?:(?:com?|org|net|gov|ac|edu|gouv|gob)\.\w\w|[^.]+)$")


@dataclass
class Deadlines:
    """Reads one batch of fresh messages, whose times are local."""

    canon: Canon
    owner: Owner
    since: datetime
    """No fresh message is older."""

    def with_notice(self, finding: Finding, case: Case) -> Finding:
        """Return a judged message's finding as a notice, if it is one: many machines set no bulk header.

        A firm's notice becomes no Task even where the judge heard an ask. A correspondent is no machine.
        """
        kinds = {claim.kind for claim in finding.claims if decide(claim).action != "silent"}
        is_firms_ask = kinds <= {"request", "offer"} and _is_from_firm(case.message)
        if case.known or finding.unknown_language or (kinds and not is_firms_ask):
            return finding
        end = self.notice_in(case.message)
        if end is None or (end.kind == "settled" and finding.loose_end):
            return finding
        return finding.model_copy(update={"loose_end": end, "claims": () if end.due else finding.claims})

    def notice_in(self, message: Message) -> LooseEnd | None:
        """Return the notice or the invitation in a message, or its ending of one."""
        end = self._invitation(message) if message.calendar else self._notice(message)
        if end and end.kind == "notice":
            self._open.append(end)
        return end

    @cached_property
    def _open(self) -> list[LooseEnd]:
        return [one.end for one in self.canon.loose_ends.lasting(self.since.date()) if one.end.kind == "notice"]

    def _notice(self, message: Message) -> LooseEnd | None:
        is_group_chat = message.medium == "chat" and not message.direct
        if message.from_owner or is_group_chat or is_reply(message) or is_forward(message):
            return None
        notice = notice_reader().notice(message.subject, message.text, message.at)
        day = message.at.date()
        if notice is None or (notice.due and notice.due > day + _FURTHEST):
            return None
        end = LooseEnd(
            kind="notice" if notice.due else "settled",
            until=day,
            person=_sender_name(message),
            subject=_subject(message),
            due=notice.due,
            topic=str(NoticeTopic(notice.kind.name.lower(), digest(_firm(message))[:6])),
        )
        if notice.due:
            return end.model_copy(update={"until": _last_day(notice.due, day)})
        return _outlasting(end, [other for other in self._open if is_same_sender(end, other)])

    def _invitation(self, message: Message) -> LooseEnd | None:
        from adapters.sources.calendar.invitations import read_invitation

        invitation = read_invitation(message, self.owner)
        if invitation is None:
            return None
        topic = str(InvitationTopic(invitation.series, invitation.slot, invitation.sequence))
        if invitation.next is None:
            same = [other for other in self._open if invitation.series in other.topic]
            return _outlasting(LooseEnd(kind="settled", until=message.at.date(), topic=topic), same)
        day = invitation.next.start.date()
        subject = invitation_subject(claim_line(invitation.next.title, 80))
        return LooseEnd(kind="notice", until=day, person=_sender_name(message), subject=subject, due=day, topic=topic)


def _outlasting(ending: LooseEnd, ended: list[LooseEnd]) -> LooseEnd:
    """Keep an ending for as long as what it ends would last, or that would come back."""
    return ending.model_copy(update={"until": max([ending.until + _ENDING_LASTS, *(end.until for end in ended)])})


def _last_day(due: date, written: date) -> date:
    """Return the working day after. What was due at once gets longer, since no brief could tell of it beforehand."""
    if due == written:
        return due + _AT_ONCE_LASTS
    return due + timedelta(days=1 if due.weekday() < _FRIDAY else 7 - due.weekday())


def _firm(message: Message) -> str:
    """Return the word in the sender's domain that names them, as "brightline" does in mail.brightline.co.uk."""
    found = _FIRM.search(message.sender.handle.partition("@")[2])
    return found[1] if found else ""


def _is_from_firm(message: Message) -> bool:
    """Whether the sender is named after the domain, and the mailbox is not named after the sender."""
    name = slug_words(message.sender.name)
    mailbox = slug(message.sender.handle.partition("@")[0])
    is_named_after_domain = bool(name) and slug(_firm(message)).startswith(name[0])
    return is_named_after_domain and not message.sender.relay and name[0] not in mailbox


def _sender_name(message: Message) -> str | None:
    return person_name(inert(message.sender.name)) or person_name(_firm(message).capitalize())


def _subject(message: Message) -> str:
    """Return the subject or, as for a text message, the first sentence that is more than a greeting."""
    text = message.text[:_OPENING_CHARS]
    sentences = (extent.of(text) for extent in split_sentences(text))
    first = next((sentence for sentence in sentences if len(sentence.split()) > _GREETING_WORDS), text)
    # A secret is known by the words around it, so it is hidden before anything is cut off.
    hidden = secrets_of(replace(message, text=text), None).hide_in(bare_subject(message) or first)
    line = inert(claim_line(hidden, 2 * _SUBJECT_CHARS))
    line = re.sub(rf"(?i)^{re.escape(message.sender.name)} ?[:|–-] ", "", line)
    return claim_line(line, _SUBJECT_CHARS).rstrip(".!")
