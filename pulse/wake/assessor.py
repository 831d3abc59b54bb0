"""From a batch of messages to findings: rules first, then the judge, then a check of each proposal."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

from adapters.sources.contract import Owner, Source
from adapters.sources.items import MAX_TEXT_CHARS, Message, Person, digest, reference
from canon.dates import stamp
from canon.loose_ends import LooseEnd
from canon.store import Canon
from canon.text import slug
from pulse.home import KeyedHash
from pulse.judge.contract import Case, Opinion
from pulse.judge.examine import Examiner, is_genuine
from pulse.judge.findings import Finding
from pulse.judge.headers import own_subject
from pulse.judge.mind import Mind
from pulse.judge.signing import ending_in, with_signing
from pulse.judge.told import read_absence_reply
from pulse.language.names import aliases
from pulse.language.privacy import person_name
from pulse.sources import LONG_AGO
from pulse.tasks.bindings import noted_name
from pulse.tasks.deals import matters_named_in
from pulse.tasks.matching import OpenItems
from pulse.wake.addresses import AddressBook, from_new_address, from_service
from pulse.wake.calls import call_end, goes_on, is_mere_call
from pulse.wake.completions import task_to_sign
from pulse.wake.deadlines import Deadlines
from pulse.wake.loose_ends import answered_by, loose_end_of, wordless_end

MAX_CLAIMS = 20
"""The most claims kept of one message. A list of forty chores is a document, not forty notices."""
_CONTEXT_CHARS = 20_000
_MIN_OPENING_CHARS = 25
_MAX_OPENING_CHARS = 120
_ACQUAINTED_AFTER = timedelta(hours=12)
_NAMELESS = None, None
_BULK = "it is bulk"
_MERE_CALL = "it only calls you by name"
_WORDLESS = "it has no words of the sender's own"
_ONLY_KEPT = "it is a note to yourself with nothing to do in it, such as a link, a code or a draft"
# What a channel adds or words afresh, and so is in no stored message.
_PUSHED = re.compile(r"\W*(?:Pulse\W+)?(?:New Task: |\d+ (?:new Tasks?|things? for you):|This is a test\. Pulse)")
_TOO_LONG = f"it is very long, and only its first {MAX_TEXT_CHARS:,} characters were judged"
_TOO_MANY = f"it holds very many asks, and only the first {MAX_CLAIMS} were acted on"


@dataclass(kw_only=True)
class Assessor:
    """Assesses one source's messages. It reads canon and writes nothing."""

    canon: Canon
    source: Source[Any]
    name: str
    kind: str
    latest: datetime
    """A message that is dated later reads as of this time."""
    keyed_hash: KeyedHash
    contexts: Callable[[Sequence[Message]], Sequence[Sequence[Message] | None]]
    """Returns the earlier messages of each one's thread, or None where they cannot be read."""
    opinions: Callable[[Sequence[Case], Owner], Sequence[Opinion | None]]
    """Called only when there is something to judge."""
    skips_copies: bool = True
    skips_seen: bool = True

    def assess(self, messages: Sequence[Message]) -> list[Finding | None]:
        """Return a finding for each message, or None for one that nobody could judge now."""
        messages = self._addresses.with_whole_names(messages)
        screened = list(map(self._with_completion, self._screen(messages), messages))
        # The ledger does not have this batch yet.
        written_to = {finding.person_key for finding in screened if finding.from_owner and finding.person_key}
        findings: list[Finding | None] = list(map(partial(self._with_absence, written_to), screened, messages))
        heeded = {index: messages[index] for index, one in enumerate(screened) if not (one.screened or one.claims)}
        if notes := {index: message for index, message in heeded.items() if message.to_self and message.from_owner}:
            for index, earlier in zip(notes, self.contexts(list(notes.values())), strict=True):
                findings[index] = self._captured(screened[index], notes[index], earlier)
        to_judge = {index: message for index, message in heeded.items() if index not in notes}
        if not to_judge:
            return findings
        threads = zip(to_judge.values(), self.contexts(list(to_judge.values())), strict=True)
        open_items = OpenItems(self.canon)
        cases = [self._case(message, earlier, written_to, open_items) for message, earlier in threads]
        for index, case, opinion in zip(to_judge, cases, self.opinions(cases, self.source.visit.owner), strict=True):
            fuller = with_signing(case.message, opinion) if opinion else None
            findings[index] = self._with_claims(screened[index], case, fuller) if fuller else None
        return findings

    def _screen(self, messages: Sequence[Message]) -> Iterator[Finding]:
        """Yield each message's finding, without claims, and with the reason if a rule keeps it from the judge."""
        keys: set[str] = set()
        for message in messages:
            finding = self._bare_finding(message)
            is_repeated = self.skips_copies and message.key in keys
            is_copy = is_repeated or (
                self.skips_seen and self.canon.ledger.has_seen(finding.key, finding.echo, self.name)
            )
            reason = "the same message was read before" if is_copy else self._reason_to_skip(message)
            loose_end = self._unjudged_end(finding, message, reason)
            if reason == _MERE_CALL and not goes_on(message, messages):
                loose_end = call_end(self._in_local_time(message))
            yield finding.model_copy(update={"screened": reason, "is_copy": is_copy, "loose_end": loose_end})
            keys.add(message.key)

    def _unjudged_end(self, finding: Finding, message: Message, reason: str | None) -> LooseEnd | None:
        """Return what a message leaves open although no judge sees it."""
        if reason not in (_BULK, _WORDLESS) or self._mind.ignores(message):
            return None
        message = self._in_local_time(message)
        return self._deadlines.notice_in(message) if reason == _BULK else wordless_end(finding, message)

    def _with_completion(self, finding: Finding, message: Message) -> Finding:
        """Let a signing service settle, in its own name, what someone asked through it. That mail is often bulk."""
        sender = message.sender
        if not sender.is_signing_service or finding.screened not in (None, _BULK) or self._mind.ignores(message):
            return finding
        ending = ending_in(message)
        found = task_to_sign(self.canon, sender.name, ending.title) if ending else None
        if not ending or not found:
            return finding
        task, asker = found
        claim = self._examiner.claim(ending, Case(message=replace(self._in_local_time(message), bulk=False)))
        claim = claim.model_copy(update={"task": task.id, "person": task.person, "person_key": asker})
        via = person_name(sender.name)
        return finding.model_copy(update={"screened": None, "loose_end": None, "claims": (claim,), "via": via})

    def _with_absence(self, written_to: set[str], finding: Finding, message: Message) -> Finding:
        """Take the absence from the automatic reply of someone whom the owner has written to."""
        if not message.is_absence_reply or finding.screened != _BULK or self._mind.ignores(message):
            return finding
        key = self._person_key(message.sender)
        if not key or not (key in written_to or self.canon.ledger.was_written_to(key)):
            return finding
        case = Case(message=replace(self._in_local_time(message), bulk=False), known=True)
        claims = tuple(self._examiner.claim(proposal, case) for proposal in read_absence_reply(case.message))
        return finding.model_copy(update={"screened": None, "claims": claims}) if claims else finding

    def _captured(self, finding: Finding, message: Message, earlier: Sequence[Message] | None) -> Finding:
        from pulse.judge.captures import read_capture

        shown = [self._as_context(other) for other in earlier or () if self._may_be_shown(other)]
        case = Case(message=self._in_local_time(message), earlier=shown)
        opinion = read_capture(case, self.source.visit.owner.name)
        if not opinion.proposals:
            return finding.model_copy(update={"screened": _ONLY_KEPT})
        return self._with_claims(finding, case, opinion)

    def _bare_finding(self, message: Message) -> Finding:
        other = _other_party(message)
        writer = "" if message.from_owner else message.sender.name.casefold()
        key = self._person_key(other) if other and not (message.bulk or message.claims_owner) else None
        if message.claims_owner and not message.from_owner:
            writer = f"not vouched for: {writer}"  # Or a forgery would pass for a copy of the owner's own.
        relay = other.relay if other and key else None
        name_key, trust = self._addresses.meet(message, other, key) if other and key else (None, "trusted")
        is_new_address = trust == "new"
        # Bulk has a name too, so that the owner can ask what became of it.
        is_named = (key and not is_new_address) or (message.bulk and not (message.from_owner or message.claims_owner))
        is_stale = message.is_stale(self.source.visit.stale_before)  # A backlog can be huge, and has its `name_key`.
        alias, first_name = aliases(other.name, self.keyed_hash) if other and is_named and not is_stale else _NAMELESS
        return Finding(
            ref=self._ref(message),
            key=message.key,
            echo=digest(message.at.timestamp() // 60, writer, slug(message.text[:400], 200) or message.key),
            thread=message.thread,
            at=self._in_local_time(message).at,
            from_owner=message.from_owner,
            person=noted_name(self.canon, other.name) if other and not is_new_address else None,
            has_handle=bool(other and other.handle),
            person_key=key,
            name_key=name_key,
            alias=alias,
            first_name=first_name,
            addressees=self._keys_of(answered_by(message)),
            is_new_address=is_new_address,
            via=(person_name(relay.service) or "a service") if relay else None,
            is_unproven=trust == "unproven",
        )

    def _reason_to_skip(self, message: Message) -> str | None:
        if self.canon.records.linked("evidence", message.key):
            return "the vault already cites it"
        if self.source.settings.excludes(message):
            return "you excluded it from this source"
        if message.is_stale(self.source.visit.stale_before):
            return "it is stale"
        if message.from_pulse or self._repeats_pulse(message):
            return "it is Pulse's own message"
        if message.claims_owner and not message.from_owner:
            return "it bears your address, but nothing shows that you sent it"
        if message.bulk:
            return _BULK
        if not (message.text.strip() or own_subject(message) or (message.has_attachment and message.subject)):
            return _WORDLESS
        if sentence := self._mind.ignores(message):
            return f"MIND.md says: {sentence}"
        if is_mere_call(message, self.source.visit.owner.name):
            return _MERE_CALL
        return None

    def _case(
        self, message: Message, earlier: Sequence[Message] | None, written_to: set[str], open_items: OpenItems
    ) -> Case:
        key = None if message.from_owner else self._person_key(_as_vouched_for(message.sender))
        # Speaking in a group makes no correspondent of everyone in it.
        in_thread = any(other.from_owner and message.sender in other.to for other in earlier or ())
        shown = [self._as_context(other) for other in earlier or () if self._may_be_shown(other)]
        return Case(
            message=self._in_local_time(message),
            earlier=None if earlier is None else shown,
            open=open_items.of(message),
            known=key is not None and (in_thread or key in written_to or self.canon.ledger.was_written_to(key)),
            instructions=self._mind.sentences,
        )

    def _with_claims(self, finding: Finding, case: Case, opinion: Opinion) -> Finding:
        claims = [self._examiner.claim(proposal, case) for proposal in opinion.proposals[:MAX_CLAIMS]]
        if finding.is_new_address:
            claims = [from_new_address(claim, case.message) for claim in claims]
        if finding.via:
            claims = list(map(from_service, claims))
        judged = {
            "is_first_address": bool(claims) and self._is_first_address(finding, case),
            "claims": tuple(claims),
            "score": round(opinion.score, 4),
            "unknown_language": opinion.unknown_language,
            "addressees": self._keys_of(answered_by(case.message, case.earlier)),
            "unread_part": _unread_part(case.message, opinion),
        }
        finding = finding.model_copy(update=judged)
        loose_end = loose_end_of(finding, case, opinion, self.source.visit.owner.name)
        return self._deadlines.with_notice(finding.model_copy(update={"loose_end": loose_end}), case)

    def _is_first_address(self, finding: Finding, case: Case) -> bool:
        message = case.message
        if message.medium != "mail" or message.from_owner or finding.via:
            return False
        if case.known or self._is_acquainted(message):
            return False
        return bool(finding.person and finding.person_key) and self._addresses.is_noted_without(message, finding)

    def _as_context(self, message: Message) -> Message:
        return replace(self._in_local_time(message), text=message.text[:_CONTEXT_CHARS])

    def _may_be_shown(self, message: Message) -> bool:
        """Whether a judge may see a message as context: not if the rules keep it from being judged itself."""
        return is_genuine(message) and not self.source.settings.excludes(message) and not self._mind.ignores(message)

    def _ref(self, message: Message) -> str:
        if message.hashed_id != message.id:
            # What was first cited by its hash stays so, or an edit of it would pass for a new message.
            hashed = f"{self.kind}://{self.name}/{message.hashed_id}"
            if self.canon.ledger.with_ref(hashed) or self.canon.records.linked("source", hashed):
                return hashed
        return reference(self.kind, self.name, message)

    def _in_local_time(self, message: Message) -> Message:
        return replace(message, at=min(max(message.at, LONG_AGO), self.latest).astimezone(self.source.visit.owner.zone))

    def _person_key(self, person: Person) -> str | None:
        return self.keyed_hash(person.known_by) if person.known_by else None

    def _keys_of(self, people: Sequence[Person] | None) -> str | None:
        return None if people is None else " ".join(filter(None, map(self._person_key, people)))

    def _is_acquainted(self, message: Message) -> bool:
        key = self._person_key(message.sender)
        return key is not None and self.canon.ledger.knows(key, stamp(message.at - _ACQUAINTED_AFTER))

    def _repeats_pulse(self, message: Message) -> bool:
        """Whether it holds something that Pulse said, as a brief does that comes back without its header."""
        text = slug(message.text[:2000], 2000)
        if message.to_self and _PUSHED.match(message.text or message.subject):
            return True
        # A channel may push into the chat with oneself, where even a short line would come back as a Task.
        is_pushed = message.to_self and text.removeprefix("pulse-") in self._openings_of_own_messages
        long_enough = (opening for opening in self._openings_of_own_messages if len(opening) >= _MIN_OPENING_CHARS)
        return is_pushed or any(opening in text for opening in long_enough)

    @cached_property
    def _openings_of_own_messages(self) -> set[str]:
        said = self.canon.conversation.delivered(self.source.visit.list_from)
        openings = {slug(message.text, _MAX_OPENING_CHARS) for message in said if message.kind != "owner"}
        return {opening for opening in openings if opening}

    @cached_property
    def _addresses(self) -> AddressBook:
        return AddressBook(self.canon, self.keyed_hash, self.name, self.kind, self.source.visit.stale_before)

    @cached_property
    def _examiner(self) -> Examiner:
        matters = partial(matters_named_in, self.canon)
        return Examiner(self.source.visit.owner, self._mind, self._ref, self._person_key, self._is_acquainted, matters)

    @cached_property
    def _deadlines(self) -> Deadlines:
        return Deadlines(self.canon, self.source.visit.owner, self.source.visit.stale_before)

    @cached_property
    def _mind(self) -> Mind:
        return Mind(self.canon)


def _unread_part(message: Message, opinion: Opinion) -> str | None:
    if message.was_cut:
        return _TOO_LONG
    return _TOO_MANY if len(opinion.proposals) > MAX_CLAIMS else None


def _as_vouched_for(sender: Person) -> Person:
    """Return the sender at their own address, if a service proves it. That makes them known, and gives them no say."""
    relay = sender.relay
    return Person(sender.name, relay.origin) if relay and relay.origin and relay.standing == "proven" else sender


def _other_party(message: Message) -> Person | None:
    if not message.from_owner:
        return message.sender
    return message.to[0] if len(message.to) == 1 else None
