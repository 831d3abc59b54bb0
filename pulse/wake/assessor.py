"""From a batch of messages to findings: rules first, then the judge, then a check of each proposal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person, digest, reference
from canon.dates import stamp
from canon.store import Canon
from canon.text import slug
from pulse.home import KeyedHash
from pulse.judge.contract import Case, Opinion
from pulse.judge.examine import Examiner
from pulse.judge.findings import Finding
from pulse.judge.mind import Mind
from pulse.judge.subjects import own_subject
from pulse.tasks.matching import open_items
from pulse.tasks.person_notes import noted_name

MAX_CLAIMS = 20
"""Of one message. A list of forty chores is a document, not forty notices."""

_OWN_MESSAGE_CHARS = (25, 120)
_ACQUAINTANCE = timedelta(hours=12)

Contexts = Callable[[Sequence[Message]], Sequence[Sequence[Message] | None]]


@dataclass(kw_only=True)
class Assessor:
    """Assesses one source's messages. It reads canon and writes nothing."""

    canon: Canon
    owner: Owner
    source: str
    kind: str
    now: datetime
    stale_before: datetime
    keyed_hash: KeyedHash
    excludes: Callable[[Message], bool]
    contexts: Contexts
    opinions: Callable[[Sequence[Case], Owner], Sequence[Opinion | None]]
    """Called only when there is something to judge."""
    skips_copies: bool = True

    def assess(self, messages: Sequence[Message]) -> list[Finding | None]:
        """None for a message that nobody could judge now."""
        screened: list[Finding] = []
        keys: set[str] = set()
        for message in messages:
            finding = self._finding(message)
            is_copy = self.skips_copies and message.key in keys
            is_copy = is_copy or self.canon.evidence.has_seen(finding.key, finding.echo, self.source)
            reason = "the same message was read before" if is_copy else self._screen(message)
            screened.append(finding.model_copy(update={"screened": reason, "is_copy": is_copy}))
            keys.add(message.key)
        findings: list[Finding | None] = list(screened)
        if places := [place for place, finding in enumerate(screened) if not finding.screened]:
            # The ledger does not have this batch yet.
            written_to = {one.person_key for one in screened if one.from_owner and one.person_key}
            examiner = Examiner(self.owner, self._mind, self._ref, self._person_key, self._is_acquainted)
            contexts = self.contexts([messages[place] for place in places])
            cases = [
                self._case(messages[place], earlier, written_to)
                for place, earlier in zip(places, contexts, strict=True)
            ]
            for place, case, opinion in zip(places, cases, self.opinions(cases, self.owner), strict=True):
                findings[place] = self._judged(examiner, screened[place], case, opinion) if opinion else None
        return findings

    def _judged(self, examiner: Examiner, finding: Finding, case: Case, opinion: Opinion) -> Finding:
        claims = tuple(examiner.claim(proposal, case) for proposal in opinion.proposals[:MAX_CLAIMS])
        found = {"claims": claims, "score": round(opinion.score, 4), "unknown_language": opinion.unknown_language}
        return finding.model_copy(update=found)

    @cached_property
    def _mind(self) -> Mind:
        return Mind(self.canon)

    def _ref(self, message: Message) -> str:
        return reference(self.kind, self.source, message)

    def _finding(self, message: Message) -> Finding:
        other = (message.to[0] if len(message.to) == 1 else None) if message.from_owner else message.sender
        writer = "" if message.from_owner else message.sender.name.casefold()
        return Finding(
            ref=self._ref(message),
            key=message.key,
            echo=digest(message.at.timestamp() // 60, writer, slug(message.text[:400], 200) or message.key),
            thread=message.thread,
            at=self._local(message).at,
            from_owner=message.from_owner,
            person=noted_name(self.canon, other.name) if other else None,
            has_handle=bool(other and other.handle),
            person_key=self._person_key(other) if other and not (message.bulk or message.claims_owner) else None,
        )

    def _screen(self, message: Message) -> str | None:
        if self.canon.records.linked("evidence", message.key):
            return "the vault already cites it"
        if self.excludes(message):
            return "you excluded it from this source"
        if message.at < self.stale_before:
            return "it is stale"
        if message.from_pulse or self._repeats_pulse(message):
            return "it is Pulse's own message"
        if message.claims_owner and not message.from_owner:
            return "it bears your address, but nothing shows that you sent it"
        if message.bulk:
            return "it is bulk"
        if not (message.text.strip() or own_subject(message) or (message.has_attachment and message.subject)):
            return "it has no words of the sender's own"
        if sentence := self._mind.ignores(message):
            return f"MIND.md says: {sentence}"
        return None

    def _case(self, message: Message, earlier: Sequence[Message] | None, written_to: set[str]) -> Case:
        key = None if message.from_owner else self._person_key(message.sender)
        # Speaking in a group makes no correspondent of everyone in it.
        in_thread = any(one.from_owner and message.sender in one.to for one in earlier or ())
        return Case(
            message=self._local(message),
            earlier=None if earlier is None else [self._local(one) for one in earlier if self._may_be_shown(one)],
            open=open_items(self.canon, message),
            known=key is not None and (in_thread or key in written_to or self.canon.evidence.was_written_to(key)),
            instructions=self._mind.sentences,
        )

    def _may_be_shown(self, message: Message) -> bool:
        """What the rules keep from a judge does not reach it as context either."""
        forged = message.claims_owner and not message.from_owner
        return not (
            message.bulk or forged or message.from_pulse or self.excludes(message) or self._mind.ignores(message)
        )

    def _local(self, message: Message) -> Message:
        return replace(message, at=min(max(message.at, _EPOCH), self.now).astimezone(self.owner.zone))

    def _person_key(self, person: Person) -> str | None:
        known_by = person.handle or person.name
        return self.keyed_hash(known_by.casefold()) if known_by else None

    def _is_acquainted(self, message: Message) -> bool:
        key = self._person_key(message.sender)
        return key is not None and self.canon.evidence.knows(key, stamp(message.at - _ACQUAINTANCE))

    def _repeats_pulse(self, message: Message) -> bool:
        """A brief that comes back by a way that drops its header."""
        text = slug(message.text[:2000], 2000)
        return any(opening in text for opening in self._openings_of_own_messages)

    @cached_property
    def _openings_of_own_messages(self) -> set[str]:
        shortest, longest = _OWN_MESSAGE_CHARS
        said = self.canon.conversation.delivered(self.stale_before)
        openings = {slug(message.text, longest) for message in said if message.kind != "owner"}
        return {opening for opening in openings if len(opening) >= shortest}


_EPOCH = datetime.fromisoformat("1970-01-02T00:00+00:00")
