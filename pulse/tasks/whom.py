"""Works out whom a typed name means: people with a note or a Task, and those of whom there is only a hash."""

from dataclasses import dataclass, field

from canon.kinds import Kind, file_stem
from canon.ledger import LedgerEntry
from canon.people import People
from canon.records import Record
from canon.store import Canon
from canon.text import one_line
from pulse.home import Home
from pulse.judge.findings import NEW_ADDRESS
from pulse.language.names import aliases, could_mean, likeness_key, name_in_source, name_words
from pulse.language.tokens import split_words
from pulse.tasks.bindings import bare_name, bindings_of, note_known_by

_MAX_NAME_CHARS = 200
_MOST_CLOSED = 50


@dataclass
class Someone:
    name: str
    aliases: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    """Keyed hashes of their names, and of their addresses."""
    open: list[Record] = field(default_factory=list)
    """The Tasks for them, and the waits on them."""
    waits: list[Record] = field(default_factory=list)
    """The waits on them, also the latest closed ones. Only these show whom a mail to several went to."""
    is_on_record: bool = True
    """A note, a Task or a wait has their name."""
    has_note: bool = False
    is_named: bool = True
    """False if only their first name is known."""

    def entries(self, canon: Canon, limit: int) -> list[LedgerEntry]:
        asks = [entry for wait in self.waits for entry in canon.ledger.cited_by(wait.number) if entry.from_owner]
        found = {entry.key: entry for entry in (*People(canon.db).entries(self.aliases, self.keys, limit), *asks)}
        return sorted(found.values(), key=lambda entry: entry.at, reverse=True)[:limit]


def people_called(home: Home, canon: Canon, typed: str) -> list[Someone]:
    """Return everyone whom a whole name, a first name or an address fits. A surname fits those who are on record."""
    typed = one_line(typed[:_MAX_NAME_CHARS])
    if not name_words(typed):
        return []
    found = _on_record(home, canon, typed)
    # A name's hash tells capitals from small letters in Cyrillic and Greek.
    for spelling in dict.fromkeys([typed.title(), typed]):
        for stranger in _in_ledger(home, canon, spelling):
            if known := next((one for one in found if one.aliases & stranger.aliases), None):
                known.keys |= stranger.keys
            elif not any(stranger.keys and stranger.keys <= one.keys for one in found):
                found.append(stranger)
    return _with_loose_first_name(found)


def _with_loose_first_name(found: list[Someone]) -> list[Someone]:
    """Join a first name that only Tasks have to the one other person whom it fits."""
    loose = [one for one in found if one.is_on_record and not one.keys and len(name_words(one.name)) == 1]
    others = [one for one in found if one not in loose]
    if len(loose) != 1 or len(others) != 1 or loose[0].has_note:
        return found
    others[0].aliases |= loose[0].aliases
    others[0].open += loose[0].open
    others[0].waits += loose[0].waits
    others[0].is_on_record = True
    return others


def _on_record(home: Home, canon: Canon, typed: str) -> list[Someone]:
    """Return those whose name is in a note, a Task or a wait."""
    found: dict[frozenset[str], Someone] = {}
    at_address = note_known_by(canon, home.keyed_hash(typed.casefold()))
    for note in canon.index.entities(["person"]):
        stem = file_stem(note.path)
        names = [stem, *note.fields.get("names", ())]
        if (at_address and at_address.number == note.number) or any(_fits(typed, name) for name in names):
            someone = Someone(stem, _aliases(home, names), set(bindings_of(canon, note)), has_note=True)
            found |= {name_words(name): someone for name in names if name == stem or name_words(name) not in found}
    # A wait's title begins with the first names of those who owe it.
    closed = canon.index.obligations_with(split_words(typed)[:1], is_open=False, limit=_MOST_CLOSED)
    waits = [*canon.index.open_waits(), *(record for record in closed if record.kind is Kind.WORK_THREAD)]
    for name in sorted({*canon.tasks.people(), *(name for wait in waits for name in wait.people)}):
        if _fits(typed, name):
            found.setdefault(name_words(name), Someone(name, _aliases(home, [name])))
        if bearer := found.get(name_words(name)):
            bearer.open += [task.record for task in canon.tasks.open_with(name)]
            theirs = [wait for wait in waits if name in wait.people]
            bearer.waits += theirs
            bearer.open += [wait for wait in theirs if wait.is_open]
    return list({id(someone): someone for someone in found.values()}.values())


def _in_ledger(home: Home, canon: Canon, typed: str) -> list[Someone]:
    people = People(canon.db)
    whole, _ = aliases(typed, home.keyed_hash)
    kinds = {"mail", *(entry.kind for entry in home.config.sources.values())}
    names = [home.keyed_hash(name_in_source(kind, likeness_key(typed))) for kind in kinds]
    keys = {*people.keys_going_by(names), home.keyed_hash(typed.casefold())}
    shown = typed.lower() if "@" in typed else typed
    found = [Someone(shown, {whole} if whole else set(), keys, is_on_record=False)]
    for alias in people.aliases_with_first_name(whole) if whole else ():
        if alias != whole:
            name = _name_in_loose_ends(canon, alias)
            found.append(Someone(name or typed, {alias}, is_on_record=False, is_named=bool(name)))
    return [someone for someone in found if someone.entries(canon, 1)]


def _name_in_loose_ends(canon: Canon, alias: str) -> str | None:
    people = People(canon.db)
    ends = (people.loose_end(entry.key) for entry in people.entries([alias], limit=20))
    return next((end.person for end in ends if end and end.person), None)


def _fits(typed: str, name: str) -> bool:
    own = bare_name(name).removesuffix(NEW_ADDRESS)
    return could_mean(typed, name) or could_mean(typed, own) or likeness_key(typed) == likeness_key(own)


def _aliases(home: Home, names: list[str]) -> set[str]:
    """Return the hashes of some names. A namesake's is the first bearer's too, so they are known by address alone."""
    if bare_name(names[0]) != names[0] or names[0].endswith(NEW_ADDRESS):
        return set()
    return {whole for whole, _ in (aliases(name, home.keyed_hash) for name in names) if whole}
