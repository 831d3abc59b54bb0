"""Notices a known name that comes from a new address, and keeps what it says apart from the real person.

Anyone can type a name. An address has a right to one if it was the first to use it, had it before the source was first
read, or is one that the owner corresponds with.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import combinations
from typing import Literal

from adapters.sources.items import Message, Person, Relay, Standing
from canon.kinds import file_stem
from canon.store import Canon
from pulse.home import KeyedHash
from pulse.judge.findings import FROM_NEW_ADDRESS, NEW_ADDRESS, Claim, Finding
from pulse.language.names import likeness_key, name_in_source, name_words, same_name
from pulse.tasks.bindings import Binding, bare_name, bindings_of, note_known_by, notes_named

_REPLY_VOUCHES_AFTER = timedelta(days=3)
"""A reply may be no more than "Who is this?", and fraud is in a hurry."""
_MOST_WORDS = 5

Trust = Literal["trusted", "unproven", "new"]
"""An `unproven` name is taken for its bearer's, and the Task names the service. A `new` one is kept apart."""
# Anyone can write Reply-To, so it counts as far as the service does.
_WITH_THEIR_ADDRESS: dict[Standing, Trust] = {
    "proven": "trusted",
    "known": "unproven",
    "plausible": "unproven",
    "doubtful": "new",
}


@dataclass
class AddressBook:
    """Who goes by which name, from the ledger and from the batch in hand."""

    canon: Canon
    keyed_hash: KeyedHash
    source: str
    kind: str
    stale_before: datetime
    _holders: dict[str, list[str]] = field(default_factory=dict)
    _firsts: dict[str, dict[bool, datetime]] = field(default_factory=dict)

    def with_whole_names(self, messages: Sequence[Message]) -> list[Message]:
        """Return the messages with "Ana via Docusign" as Ana Silva, if that first name can only be hers."""
        return [self._with_whole_name(message, messages) for message in messages]

    def meet(self, message: Message, person: Person, key: str) -> tuple[str | None, Trust]:
        """Return a keyed hash of the other party's name if they may hold it, and how far that name is trusted."""
        if person.relay:
            return None, self._trust_relayed(message, person, person.relay)
        firsts = self._firsts.setdefault(key, {})
        firsts[message.from_owner] = min(firsts.get(message.from_owner, message.at), message.at)
        words = likeness_key(person.name)
        if not words or not person.handle or person.name.casefold() == person.handle.casefold():
            return None, "trusted"
        name = self._hashed(message, words)
        has_right = message.is_stale(self.stale_before) or self._has_gone_by(person, key, name)
        if not has_right and self._is_taken(message, person, key, words) and not self._corresponds(key, message.at):
            return name, "new"
        self._holders.setdefault(name, []).append(key)
        return name, "trusted"

    def is_noted_without(self, message: Message, finding: Finding) -> bool:
        """Whether the sender's name has a note that is the owner's own, or that began with someone's other handle."""
        notes = [bindings_of(self.canon, note) for note in notes_named(self.canon, message.sender.name)]
        is_whole = len(likeness_key(message.sender.name)) > 1
        return is_whole and any(keys.keys() != {finding.person_key} and not _only_relayed(keys) for keys in notes)

    def _with_whole_name(self, message: Message, batch: Sequence[Message]) -> Message:
        sender = message.sender
        if not sender.relay or len(name_words(sender.name)) != 1:
            return message
        names = self._bearers(sender.name, sender.relay.origin, batch)
        return replace(message, sender=replace(sender, name=names[0])) if len(names) == 1 else message

    def _bearers(self, first_name: str, origin: str, batch: Sequence[Message]) -> list[str]:
        """Return the known people with a first name. An address for replies picks one, or rules some out."""
        key = self.keyed_hash(origin)
        # On a first read they have no note yet.
        present = [person for person in _correspondents(batch) if same_name(person.name, first_name)]
        if origin and (note := note_known_by(self.canon, key)):
            return [name for name in [bare_name(file_stem(note.path))] if same_name(name, first_name)]
        if at_origin := [person.name for person in present if origin and person.handle == origin]:
            return at_origin[:1]
        noted = [name for name in self._noted_names if same_name(bare_name(name), first_name)]
        if origin:
            present = [person for person in present if not person.handle]
            noted = [name for name in noted if not self._is_noted_at_another_address(Person(name), key)]
        return list({name_words(name): name for name in (*(person.name for person in present), *noted)}.values())

    @cached_property
    def _noted_names(self) -> list[str]:
        names = (file_stem(note.path) for note in self.canon.index.entities(["person"]))
        return [name for name in names if not name.endswith(NEW_ADDRESS)]

    def _trust_relayed(self, message: Message, person: Person, relay: Relay) -> Trust:
        """Return how far to trust the name that a service gives. It gains no right to that name by it."""
        words = likeness_key(person.name)
        if not words or message.from_owner or message.is_stale(self.stale_before):
            return "trusted"
        key = self.keyed_hash(relay.origin or person.known_by)
        is_theirs = self._has_gone_by(person, key, self._hashed(message, words)) or self._corresponds(key, message.at)
        if relay.origin and is_theirs:
            return _WITH_THEIR_ADDRESS[relay.standing]
        is_well_known = relay.standing in ("proven", "known")
        if self._is_taken(message, person, key, words):
            return "unproven" if is_well_known and not relay.origin else "new"
        if not self._is_noted_apart_from(person, self.keyed_hash(person.known_by)):
            return "trusted"
        return "unproven" if is_well_known or (relay.origin and relay.standing == "plausible") else "new"

    def _is_noted_apart_from(self, person: Person, key: str) -> bool:
        """Whether the name has a note that this very sender did not begin."""
        own = (bindings_of(self.canon, note).get(key) for note in notes_named(self.canon, person.name))
        return any(not (binding and binding.began_relayed) for binding in own)

    def _hashed(self, message: Message, words: tuple[str, ...]) -> str:
        return self.keyed_hash(name_in_source("mail" if message.medium == "mail" else self.kind, words))

    def _has_gone_by(self, person: Person, key: str, name: str) -> bool:
        if key in self._holders.get(name, ()) or self.canon.ledger.has_gone_by(key, name):
            return True
        note = note_known_by(self.canon, key)
        return note is not None and note in notes_named(self.canon, person.name)

    def _is_taken(self, message: Message, person: Person, key: str, words: tuple[str, ...]) -> bool:
        """Whether another address has the name, or two of its words: "Ana M. Silva" passes for "Ana Silva"."""
        names = [self._hashed(message, part) for part in {words, *combinations(words[:_MOST_WORDS], 2)}]
        holders = {self.canon.ledger.holder_of(name) or self._holders.get(name, [key])[0] for name in names} - {key}
        if len(words) == 1:  # Many share a first name, so it counts only for someone close, in a direct message.
            return message.direct and any(True in self._first_times(holder) for holder in holders)
        return bool(holders) or self._is_noted_at_another_address(person, key)

    def _is_noted_at_another_address(self, person: Person, key: str) -> bool:
        """Whether a note with the name is bound in this source. The ledger of release 0.1.0 holds no names."""
        for note in notes_named(self.canon, person.name):
            others = (binding for other, binding in bindings_of(self.canon, note).items() if other != key)
            if any(binding.handle and binding.source == self.source for binding in others):
                return True
        return False

    def _corresponds(self, key: str, now: datetime) -> bool:
        """Whether the owner wrote to an address before it wrote, or answered it a while ago."""
        firsts = self._first_times(key)
        if True not in firsts:
            return False
        return firsts[True] <= firsts.get(False, now) or now - firsts[True] >= _REPLY_VOUCHES_AFTER

    def _first_times(self, key: str) -> dict[bool, datetime]:
        return self._firsts.get(key, {}) | self.canon.ledger.first_times(key)


def _correspondents(messages: Sequence[Message]) -> list[Person]:
    """Return those who write for themselves, and those whom the owner writes to."""
    personal = (message for message in messages if not (message.bulk or message.claims_owner))
    people = (person for message in personal for person in (message.to if message.from_owner else [message.sender]))
    return [person for person in people if not person.relay]


def _only_relayed(bindings: dict[str, Binding]) -> bool:
    """Whether a note's person has so far written only through services, and so has no address to be compared with."""
    return bool(bindings) and all(binding.began_relayed for binding in bindings.values())


def from_service(claim: Claim) -> Claim:
    """Return a claim without the rights of a known sender, such as to settle by name what the owner asked of them."""
    return claim.model_copy(update={"facts": claim.facts.model_copy(update={"known_sender": False})})


def from_new_address(claim: Claim, message: Message) -> Claim:
    """Return a claim that says where it came from in its person and its title, and that repeats no one else's ask."""
    mark = FROM_NEW_ADDRESS if message.medium == "mail" else " (from a new number or address)"
    changes: dict[str, object] = {"person": claim.person + NEW_ADDRESS if claim.person else None}
    if not claim.is_update:
        changes["task"] = None
    if claim.title and (claim.retitles or not claim.is_update):
        changes["title"] = claim.title.removesuffix(mark) + mark
    return claim.model_copy(update=changes)
