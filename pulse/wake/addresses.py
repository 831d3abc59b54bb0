"""Notices a known name that comes from a new address, and keeps what it says apart from the real person.

Anyone can type a name. An address has a right to one if it was the first to use it, had it before the source was first
read, or is one that the owner writes to.
"""

from dataclasses import dataclass, field
from datetime import datetime

from adapters.sources.items import Message, Person
from canon.store import Canon
from pulse.home import KeyedHash
from pulse.judge.findings import Claim
from pulse.language.names import likeness_key
from pulse.tasks.person_notes import NEW_ADDRESS, bindings_of, note_known_by, notes_named


@dataclass
class AddressBook:
    """Who goes by which name, from the ledger and from the batch in hand."""

    canon: Canon
    keyed_hash: KeyedHash
    source: str
    kind: str
    stale_before: datetime
    _holders: dict[str, list[str]] = field(default_factory=dict)
    _written_to: set[str] = field(default_factory=set)

    def meet(self, message: Message, person: Person, key: str) -> tuple[str | None, bool]:
        """Return a keyed hash of the other party's name, and whether that name is someone else's."""
        if message.from_owner:
            self._written_to.add(key)
        words = likeness_key(person.name)
        if not words or not person.handle or person.name.casefold() == person.handle.casefold():
            return None, False
        # One person has another handle in each chat service, so only those of one kind are compared.
        name = self.keyed_hash(" ".join(("mail" if message.medium == "mail" else self.kind, *words)))
        if not self._has_right(message, name, key) and self._is_taken(message, name, is_whole=len(words) > 1):
            return name, True
        self._holders.setdefault(name, []).append(key)
        return name, False

    def _has_right(self, message: Message, name: str, key: str) -> bool:
        if message.is_stale(self.stale_before) or key in self._holders.get(name, ()):
            return True
        return self.canon.ledger.has_gone_by(key, name) or self._was_written_to(key) or self._has_note(message, key)

    def _has_note(self, message: Message, key: str) -> bool:
        note = note_known_by(self.canon, key)
        return note is not None and note in notes_named(self.canon, message.sender.name)

    def _is_taken(self, message: Message, name: str, *, is_whole: bool) -> bool:
        holder = self.canon.ledger.holder_of(name) or next(iter(self._holders.get(name, ())), None)
        if not is_whole:  # Many share a first name, so it counts only for someone close, in a direct message.
            return holder is not None and message.direct and self._was_written_to(holder)
        return holder is not None or self._is_noted_at_another_address(message)

    def _is_noted_at_another_address(self, message: Message) -> bool:
        """Whether a note with the name is bound in this source. The ledger of release 0.1.0 holds no names."""
        notes = notes_named(self.canon, message.sender.name)
        bindings = [binding for note in notes for binding in bindings_of(self.canon, note).values()]
        return any(binding.handle and binding.source == self.source for binding in bindings)

    def _was_written_to(self, key: str) -> bool:
        return key in self._written_to or self.canon.ledger.was_written_to(key)


def from_new_address(claim: Claim, message: Message) -> Claim:
    """Return a claim that says where it came from in its person and its title, and that repeats no one else's ask."""
    mark = " (from a new address)" if message.medium == "mail" else " (from a new number or address)"
    changes: dict[str, object] = {"person": claim.person + NEW_ADDRESS if claim.person else None}
    if not claim.is_update:
        changes["task"] = None
    if claim.title and (claim.retitles or not claim.is_update):
        changes["title"] = claim.title.removesuffix(mark) + mark
    return claim.model_copy(update=changes)
