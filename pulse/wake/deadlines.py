"""Decides whether a machine's message tells of a deadline or of an invitation, ends one, or only sells something."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import cached_property

from adapters.sources.contract import Owner
from adapters.sources.items import Message, digest
from adapters.sources.relays import domain_name, firm_behind
from canon.loose_ends import LooseEnd
from canon.store import Canon
from canon.text import slug, slug_words
from pulse.judge.contract import Case
from pulse.judge.findings import Finding
from pulse.judge.gate import decide
from pulse.judge.headers import bare_subject, is_forward, is_reply
from pulse.judge.selector import notice_reader
from pulse.language.particulars import Particulars
from pulse.language.privacy import claim_line, person_name
from pulse.language.privacy.inert import inert
from pulse.language.privacy.secrets import secrets_of
from pulse.language.questions import QUESTION_MARK, ends_in_question
from pulse.language.sentences import split_sentences
from pulse.voice.deadlines import NoticeTopic, is_same_sender
from pulse.voice.invitations import InvitationTopic, invitation_subject

_FURTHEST = timedelta(days=400)
_AT_ONCE_LASTS = timedelta(days=3)
_ENDING_LASTS = timedelta(days=14)
"""At least. Folders are read one after another, so what a message ends may be read after it."""
_SUBJECT_CHARS = 70
_OPENING_CHARS = 600
_PARTICULARS_CHARS = 1500
_GREETING_WORDS = 3
_FRIDAY = 4
_BEFORE_FIRM = {"the", "team", "lequipe", "el", "equipo", "het", "dein", "ihr"}
_FIRST_PERSON = r"\b(?:I|my|me|[Ii]k|mij|[Ii]ch|mi[rc]h?|[Jj]e (?:vous|te|suis|peux)|[Jj]['’]ai|moi|mi|[Yy]o)\b"


@dataclass
class Deadlines:
    """Reads one batch of fresh messages, whose times are local."""

    canon: Canon
    owner: Owner
    since: datetime
    """No fresh message is older."""

    def with_notice(self, finding: Finding, case: Case) -> Finding:
        """Return a judged message's finding as a notice, if it is one: many machines set no bulk header.

        A machine's notice or offer becomes no Task even where the judge heard an ask. A person's ask is left as it is.
        """
        message = case.message
        if message.from_owner or finding.unknown_language:
            return finding
        kinds = {claim.kind for claim in finding.claims if decide(claim).action != "silent"}
        is_machines = kinds <= {"request", "offer"} and _is_from_machine(case)
        if not is_machines and (kinds or _is_conversation(finding, case)):
            return finding
        end = self.notice_in(message)
        if end and end.due:
            if kinds and _ask_stands(finding, message, end):
                return finding
            return finding.model_copy(update={"loose_end": end, "claims": ()})
        if is_machines and (kinds or finding.loose_end) and notice_reader().is_offer(message.subject, message.text):
            return finding.model_copy(update={"loose_end": None, "claims": ()})
        return finding.model_copy(update={"loose_end": finding.loose_end or end})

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
        is_among_others = not message.direct and (message.medium == "chat" or is_reply(message))
        if message.from_owner or is_among_others or is_forward(message):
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
            topic=str(NoticeTopic(notice.kind.name.lower(), digest(_firm(message))[:6], _particulars(message))),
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


def _is_conversation(finding: Finding, case: Case) -> bool:
    """Whether it is a correspondent's chat, their mail that awaits a reply, or a chat that ends in a question."""
    message = case.message
    is_correspondents = case.known or is_reply(message)
    if message.medium == "chat":
        return is_correspondents or ends_in_question(message.text)
    return is_correspondents and finding.loose_end is not None and finding.loose_end.kind in ("reply", "settled")


def _is_from_machine(case: Case) -> bool:
    """Whether a firm writes, and nothing shows a person at the keys: a sole trader says "I", and a desk answers."""
    answers_owner = any(other.from_owner for other in case.earlier or ())
    speaks_for_self = re.search(_FIRST_PERSON, case.message.text[:_OPENING_CHARS])
    return _is_from_firm(case.message) and not answers_owner and not speaks_for_self


def _is_from_firm(message: Message) -> bool:
    """Whether the sender is a desk with no person's name, or is named after the domain while the mailbox is not."""
    sender = message.sender
    name, mailbox = slug_words(sender.name), slug(sender.handle.partition("@")[0])
    if sender.relay:
        return False
    if firm_behind(sender.handle) and (not name or mailbox in name):
        return True
    first = next((word for word in name if word not in _BEFORE_FIRM), "")
    domain = slug(_firm(message))
    is_named_after_domain = domain.startswith((first, f"the{first}")) or (len(name) == 1 and domain.endswith(first))
    return bool(first) and is_named_after_domain and first not in mailbox


def _ask_stands(finding: Finding, message: Message, notice: LooseEnd) -> bool:
    """Whether a firm's mail may be more than a notice. Machines give orders, and someone at a desk asks."""
    asks = (message.text[slice(*claim.span)] for claim in finding.claims if claim.span)
    if NoticeTopic.of(notice).kind != "late" and any(map(QUESTION_MARK.search, asks)):
        return True
    return not notice_reader().is_sure_of_notice(message.subject, message.text)


def _firm(message: Message) -> str:
    return domain_name(message.sender.handle) if "@" in message.sender.handle else ""


def _sender_name(message: Message) -> str | None:
    return person_name(inert(message.sender.name)) or person_name(_firm(message).capitalize())


def _particulars(message: Message) -> Particulars:
    text = message.text[:_PARTICULARS_CHARS]
    return Particulars.of(_heading(message), text, message.sender.name, _firm(message))


def _heading(message: Message) -> str:
    """Return the subject or, as for a text message, the first sentence that is more than a greeting."""
    text = message.text[:_OPENING_CHARS]
    sentences = (extent.of(text) for extent in split_sentences(text))
    first = next((sentence for sentence in sentences if len(sentence.split()) > _GREETING_WORDS), text)
    return bare_subject(message) or first


def _subject(message: Message) -> str:
    # A secret is known by the words around it, so it is hidden before anything is cut off.
    hidden = secrets_of(replace(message, text=message.text[:_OPENING_CHARS]), None).hide_in(_heading(message))
    line = inert(claim_line(hidden, 2 * _SUBJECT_CHARS))
    line = re.sub(rf"(?i)^{re.escape(message.sender.name)} ?[:|–-] ", "", line)
    return claim_line(line, _SUBJECT_CHARS).rstrip(".!")
