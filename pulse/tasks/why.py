"""Explains a Task, a message of Pulse's, or the silence about a piece of evidence."""

from dataclasses import dataclass, field
from datetime import datetime

from adapters.sources.contract import Checkpoint
from canon.conversation import ConversationMessage
from canon.errors import NotFoundError
from canon.history import Revision
from canon.kinds import Kind
from canon.records import Record
from canon.store import Canon
from pulse.clock import in_zone
from pulse.errors import PulseError, UsageError
from pulse.home import Home
from pulse.sources import LONG_AGO, SourceWalk
from pulse.sources.state import source_state

_REASON_BY_KIND = {
    "morning": "it was the first wake of the day from the morning hour on",
    "evening": "it was the first wake of the day from the evening hour on",
    "reminder": "the Task's reminder time had come, and it was still open",
    "alert": "something critical failed, and this was the first wake to find it so",
    "cleared": "what had failed works again",
}


@dataclass
class CitedEvidence:
    ref: str
    at: datetime | None = None
    wake: str | None = None
    verdict: str | None = None
    reason: str = "this home has not read it"
    text: str | None = None
    """The sender's words, fetched again and not stored."""


@dataclass
class Explanation:
    id: str
    kind: str
    reason: str
    title: str | None = None
    rule: str | None = None
    wake: str | None = None
    tasks: list[str] = field(default_factory=list)
    evidence: list[CitedEvidence] = field(default_factory=list)
    history: list[str] = field(default_factory=list)


def explain_subject(home: Home, canon: Canon, subject: str) -> Explanation:
    """Explain what a Task's or a wait's id, a message's key or a source reference names."""
    if "://" in subject:
        return _explain_reference(home, canon, subject)
    if (entry := canon.ledger.get(subject)) and entry.ref:  # As --verbose names what it read.
        return _explain_reference(home, canon, entry.ref)
    message = canon.conversation.get(subject)
    if message and message.kind != "task":
        return _explain_message(home, canon, message)
    try:
        record = canon.records.named(Kind.WORK_THREAD, subject) or canon.tasks.resolve(subject).record
    except NotFoundError as error:
        raise NotFoundError(f"{error} A message's key or a source reference works too.") from None
    return _explain_record(home, canon, record)


def fetch_text(home: Home, canon: Canon, evidence: CitedEvidence) -> str:
    """Fetch a message's words from its source again, or say why they cannot be had."""
    name, _, message_id = evidence.ref.partition("://")[2].partition("/")
    if entries := [entry for entry in canon.ledger.with_ref(evidence.ref) if entry.source != name]:
        name, message_id = entries[0].source, evidence.ref  # The message brought its own reference.
    try:
        walk = SourceWalk.of(home, name, LONG_AGO)
        state = source_state(canon, name, home.config.sources[name].kind)
        message = walk.call(lambda: walk.source.fetch(message_id, Checkpoint(state.cursor, canon.receipts.marks(name))))
    except PulseError as error:
        return f"({error})"
    return message.text if message else "(It is no longer in the source.)"


def _explain_record(home: Home, canon: Canon, record: Record) -> Explanation:
    evidence = [_evidence(home, canon, ref) for ref in record.fields.get("evidence", [])]
    revisions = canon.history.of(record.number)
    first = revisions[0]
    return Explanation(
        id=record.id,
        kind=record.kind,
        title=record.title,
        rule=record.fields.get("rule"),
        reason=_why_created(first, evidence),
        wake=first.run_id if first.role == "wake" else None,
        evidence=evidence,
        history=[
            f"{in_zone(revision.at, home.config.zone):%Y-%m-%d %H:%M} {revision.why} ({revision.author})"
            for revision in revisions
        ],
    )


def _why_created(first: Revision, evidence: list[CitedEvidence]) -> str:
    if first.role == "wake" and evidence:
        return evidence[0].reason
    if first.role == "agent":
        return f"{first.author} added it"
    if first.role == "reply":
        return "I asked, and you said yes" if len(evidence) > 1 else "you told me of it"
    return "it was in the vault" if evidence else "you added it"


def _explain_reference(home: Home, canon: Canon, ref: str) -> Explanation:
    evidence = _evidence(home, canon, ref)
    citing = canon.records.linked("source", ref)
    if evidence.verdict is None and not citing:
        raise UsageError(
            f"No wake has judged {ref}. It may have come since the last one, or have been set aside as unreadable, "
            "which `pulse doctor` shows. `pulse source peek NAME` lists a source's references."
        )
    rule = next((record.fields.get("rule") for record in citing), None)
    ids = [record.id for record in citing]
    return Explanation(ref, "evidence", evidence.reason, rule=rule, wake=evidence.wake, tasks=ids, evidence=[evidence])


def _explain_message(home: Home, canon: Canon, message: ConversationMessage) -> Explanation:
    reason = _REASON_BY_KIND.get(message.kind, "you spoke to Pulse")
    evidence = []
    if message.about and "://" in message.about:
        evidence = [_evidence(home, canon, message.about)]
        reason = evidence[0].reason
    title = message.text.partition("\n")[0]
    return Explanation(message.key, message.kind, reason, title, wake=canon.wakes.id_at(message.at), evidence=evidence)


def _evidence(home: Home, canon: Canon, ref: str) -> CitedEvidence:
    if ref.startswith("owner-said://"):
        return CitedEvidence(ref, reason="you said so")
    if entry := next(iter(canon.ledger.with_ref(ref)), None):
        return CitedEvidence(ref, in_zone(entry.at, home.config.zone), entry.wake, entry.verdict, entry.reason)
    return CitedEvidence(ref)
