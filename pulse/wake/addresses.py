"""Notices a known name that comes from a new address, and keeps what it says apart from the real person.

Anyone can type a name. An address has a right to one if it was the first to use it, had it before the source was first
read, or is one that the owner corresponds with.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import combinations

from adapters.sources.items import Message, Person
from canon.store import Canon
from pulse.home import KeyedHash
from pulse.judge.findings import FROM_NEW_ADDRESS, NEW_ADDRESS, Claim, Finding
from pulse.language.names import likeness_key
from pulse.tasks.person_notes import bindings_of, note_known_by, notes_named

_REPLY_VOUCHES_AFTER = timedelta(days=3)
"""A reply may be no more than "Who is this?", and fraud is in a hurry."""
_MOST_WORDS = 5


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

    def meet(self, message: Message, person: Person, key: str) -> tuple[str | None, bool]:
        """Return a keyed hash of the other party's name, and whether that name is someone else's."""
        firsts = self._firsts.setdefault(key, {})
        firsts[message.from_owner] = min(firsts.get(message.from_owner, message.at), message.at)
        words = likeness_key(person.name)
        if not words or not person.handle or person.name.casefold() == person.handle.casefold():
            return None, False
        name = self._hashed(message, words)
        has_right = message.is_stale(self.stale_before) or self._has_gone_by(person, key, name)
        if not has_right and self._is_taken(message, person, key, words) and not self._corresponds(key, message.at):
            return name, True
        self._holders.setdefault(name, []).append(key)
        return name, False

    def is_noted_without(self, message: Message, finding: Finding) -> bool:
        """Whether the sender's name has a note that is the owner's own, or that began with someone's other handle."""
        notes = notes_named(self.canon, message.sender.name)
        is_whole = len(likeness_key(message.sender.name)) > 1
        return is_whole and any(bindings_of(self.canon, note).keys() != {finding.person_key} for note in notes)

    def _hashed(self, message: Message, words: tuple[str, ...]) -> str:
        # One person has another handle in each chat service, so only those of one kind are compared.
        return self.keyed_hash(" ".join(("mail" if message.medium == "mail" else self.kind, *words)))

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


def from_new_address(claim: Claim, message: Message) -> Claim:
    """Return a claim that says where it came from in its person and its title, and that repeats no one else's ask."""
    mark = FROM_NEW_ADDRESS if message.medium == "mail" else " (from a new number or address)"
    changes: dict[str, object] = {"person": claim.person + NEW_ADDRESS if claim.person else None}
    if not claim.is_update:
        changes["task"] = None
    if claim.title and (claim.retitles or not claim.is_update):
        changes["title"] = claim.title.removesuffix(mark) + mark
    return claim.model_copy(update=changes)
