"""What a rehearsal made no Task of, so that the owner can look for its misses. It is shown, and never stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from adapters.sources.items import Message
from canon.ledger import LedgerEntry
from canon.store import Canon
from canon.text import one_line
from pulse.judge.findings import Finding
from pulse.judge.headers import bare_subject
from pulse.language.privacy import HIDDEN, claim_line
from pulse.language.privacy.secrets import secrets_of

InBriefs = Literal["unanswered", "unread", "deadline"]

_SENDER_CHARS = 40
_SUBJECT_CHARS = 70
_OPENING_CHARS = 1000
"""As much of a text as is searched for the secrets that its subject may repeat."""
_CORRESPONDENT = 0.25
_ALONE = 0.15
_IN_BRIEFS = 0.3
"""What a message's rank gains beside the judge's score."""


@dataclass(frozen=True, slots=True)
class Judged:
    """A message as a rehearsal met it."""

    message: Message
    finding: Finding
    before: Message | None
    """The one before it in its chat, which may say that this one is a password."""


@dataclass(frozen=True, slots=True, kw_only=True)
class PassedOver:
    """A person's message that led to nothing."""

    sender: str
    subject: str
    """Or the opening words of a message that has none."""
    at: datetime
    ref: str
    reason: str
    direct: bool
    score: float
    in_briefs: InBriefs | None
    answered: bool
    """The owner wrote in its conversation afterwards."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BulkSender:
    sender: str
    count: int
    subject: str
    """Of their latest message, or of the latest with a deadline."""
    deadlines: int
    """How many of them the briefs would have named."""


def passed_over(canon: Canon, judged: Sequence[Judged], in_briefs: Mapping[str, InBriefs]) -> list[PassedOver]:
    """Return people's messages that made no Task, wait or question: the direct ones first, the likeliest on top."""
    ranked = []
    for one in judged:
        message, finding = one.message, one.finding
        if message.bulk or not (entry := _silent_entry(canon, finding)):
            continue
        row = PassedOver(
            sender=_sender(message),
            subject=_subject(one),
            at=finding.at,
            ref=finding.ref,
            reason=entry.reason,
            direct=message.direct,
            score=finding.score,
            in_briefs=in_briefs.get(finding.key),
            answered=canon.ledger.owner_wrote_in(finding.thread, finding.at),
        )
        is_correspondent = bool(finding.person_key and canon.ledger.was_written_to(finding.person_key))
        gains = _CORRESPONDENT * is_correspondent + _ALONE * (not message.to) + _IN_BRIEFS * bool(row.in_briefs)
        ranked.append(((row.direct, row.score + gains, row.at), row))
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def bulk_senders(judged: Sequence[Judged], in_briefs: Mapping[str, InBriefs]) -> list[BulkSender]:
    """Sum up bulk by sender: those with a deadline first, then the busiest."""
    bulk = [one for one in judged if one.message.bulk and not one.message.from_owner]
    dated = [one for one in bulk if one.finding.key in in_briefs]
    counts, deadlines = (Counter(_sender(one.message) for one in some) for some in (bulk, dated))
    latest = {_sender(one.message): one for one in (*bulk, *dated)}
    senders = sorted(counts, key=lambda sender: (not deadlines[sender], -counts[sender], sender))
    return [
        BulkSender(sender=sender, count=counts[sender], subject=_subject(latest[sender]), deadlines=deadlines[sender])
        for sender in senders
    ]


def _silent_entry(canon: Canon, finding: Finding) -> LedgerEntry | None:
    entry = canon.ledger.get(finding.key)
    return entry if entry and entry.verdict in ("silent", "note") and not finding.from_owner else None


def _sender(message: Message) -> str:
    """Return the sender's name, or else their address, since the owner must be able to tell who it is."""
    sender = message.sender
    name = one_line(sender.name or sender.handle)[:_SENDER_CHARS] or "No name"
    if sender.relay:
        return f"{name} via {one_line(sender.relay.service)[:_SENDER_CHARS]}"
    is_group = message.medium == "chat" and message.chat and message.chat != sender.name
    return f"{name} in {one_line(message.chat)[:_SENDER_CHARS]}" if is_group else name


def _subject(one: Judged) -> str:
    message = replace(one.message, text=one.message.text[:_OPENING_CHARS])
    words = bare_subject(message) or one_line(message.text)[: 3 * _SUBJECT_CHARS]
    if not words:
        return "(an attachment)" if message.has_attachment else "(no words)"
    secrets = secrets_of(message, [one.before] if one.before else None)
    shown = claim_line(secrets.hide_in(words), _SUBJECT_CHARS)
    return shown if shown.strip(f" {HIDDEN}") else "(only a link, a number or a code)"
