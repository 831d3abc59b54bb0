"""Who or what is to be forgotten: the records that are theirs, and the names that they go by."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date

from canon.errors import BadInputError, NotFoundError
from canon.kinds import OBLIGATION_KINDS, Kind, as_list, describe, file_stem
from canon.markdown.document import Document
from canon.markdown.links import link_targets
from canon.records import Record
from canon.store import Canon
from canon.text import one_line, slug
from pulse.errors import UsageError
from pulse.forget.redactor import Redactor
from pulse.home import Home
from pulse.judge.findings import NEW_ADDRESS
from pulse.language.english import word_set
from pulse.language.names import aliases, could_mean, first_name, is_among, name_words, same_name
from pulse.language.phrasing import listed
from pulse.tasks.bindings import bare_name, bindings_of, note_known_by
from pulse.tasks.notices import QUESTIONS

_MAX_NAME_CHARS = 200
_DRAFT_OR_PROGRESS = re.compile(r"^type: (?:draft|progress)\s*$", re.MULTILINE)
_EVERYDAY_WORDS = word_set("""
    april art august autumn bill brook chase cliff dad dawn don drew earl faith frank grace grant guy hope hunter
    jack jan joy june lane mark max may miles mom mum page pat penny ray rich rob rose sky sue summer van will
""")


@dataclass(frozen=True, kw_only=True)
class ForgetTarget:
    label: str
    records: list[Record]
    """Those that go whole."""
    names: list[str] = field(default_factory=list)
    """They can mean nobody else, so they are replaced wherever they stand."""
    doubtful: list[str] = field(default_factory=list)
    """A first name, or one that someone else has too. In the owner's text these are only pointed out."""
    others: list[str] = field(default_factory=list)
    """Everybody else's names."""
    keys: frozenset[str] = frozenset()
    """The keyed hashes by which the ledger knows them."""
    aliases: frozenset[str] = frozenset()
    """Those of their whole name, which also find the messages that left no note and no Task."""
    loose_keys: list[str] = field(default_factory=list)
    """The keys of their loose ends. A machine that sends notices has no hash."""
    asked: list[str] = field(default_factory=list)
    """The titles of their asks that only became questions."""


class _Directory:
    """The people, notes and obligations that canon knows, including those whose files were deleted."""

    def __init__(self, canon: Canon) -> None:
        indexed = canon.index.every()
        records = [_as_last_seen(canon, record) for record in indexed]
        self.notes = [(note, _names_of(canon, note)) for note in records if note.kind is Kind.ENTITY]
        self.plain_notes = [record for record, seen in zip(indexed, records, strict=True) if seen.kind is Kind.NOTE]
        self.obligations = [record for record in records if record.kind in OBLIGATION_KINDS]
        self.questions = [question.claim for question in canon.state.ever_held(QUESTIONS)]
        """What Pulse ever asked the owner about, or held to ask."""
        self.loose_ends = [message for message in canon.loose_ends.lasting(date.min) if message.end.person]
        names = [name for _, called in self.notes for name in called]
        names += [name for record in self.obligations for name in people_of(record)]
        names += [_own_name(message.end.person or "") for message in self.loose_ends]
        self.names = _distinct(names + [_own_name(claim.person) for claim in self.questions if claim.person])

    def note_of(self, typed: str) -> Record | None:
        name = self.full_name(typed)
        notes = [note for note, names in self.notes if is_among(name, names)]
        notes = [note for note in notes if not note.missing_since] or notes[:1]
        if len(notes) > 1:
            raise UsageError(f"{typed!r} fits several notes. Give one path: {', '.join(note.path for note in notes)}.")
        return next(iter(notes), None)

    def titled(self, typed: str) -> Record | None:
        """Return the Task or WorkThread with this very title, unless that is someone's name."""
        found = [record for record in self.obligations if record.title.casefold() == typed.casefold()]
        if len(found) > 1:
            paths = ", ".join(record.path for record in found[:5])
            raise UsageError(f"{typed!r} fits several files. Give one path: {paths}.")
        return None if is_among(typed, self.names) else next(iter(found), None)

    def full_name(self, typed: str) -> str:
        """Return the main name of the one person whom a name means, or else the name as it is."""
        fitting = [name for name in self.names if same_name(name, typed)]
        # A first name that is an alias of one person may still have been meant for another.
        exact = [name for name in fitting if is_among(typed, [name]) and (" " in name or self._main_name(name) == name)]
        people = _distinct(self._main_name(name) for name in exact or fitting)
        if len(people) > 1:
            raise UsageError(f"{typed!r} could be {listed(people[:5], len(people))}. Give the whole name, or a path.")
        return people[0] if people and (exact or " " not in typed) else typed

    def _main_name(self, name: str) -> str:
        holders = [names[0] for _, names in self.notes if is_among(name, names)]
        return name if not holders or is_among(name, holders) else holders[0]


def find_target(home: Home, canon: Canon, typed: str, also: Sequence[str]) -> ForgetTarget:
    """Work out what a typed name, address, id, title or path means. `also` gives more names to replace."""
    for name in (typed, *also):
        if len(slug(name)) < 2 or (len(name) > _MAX_NAME_CHARS and not name.lower().endswith(".md")):
            raise UsageError(f"{name[:40]!r} is no name. Give a person's name, or a path such as tasks/bike.md.")
    if not typed.lower().endswith(".md"):
        typed = one_line(typed)
    also = list(map(one_line, also))
    directory = _Directory(canon)
    if typed.lower().endswith(".md"):
        record: Record | None = _record_at(canon, typed)
    else:
        by_id = filter(None, (canon.records.named(kind, typed) for kind in (*OBLIGATION_KINDS, Kind.RESIDENT)))
        record = next(by_id, None) or directory.note_of(typed)
        record = record or note_known_by(canon, home.keyed_hash(typed.casefold())) or directory.titled(typed)
    if record and record.kind not in (*OBLIGATION_KINDS, Kind.ENTITY, Kind.NOTE):
        raise UsageError(f"Pulse needs {record.path}, so it cannot be forgotten. Edit it, or name a person in it.")
    if record and "person" not in record.fields.get("types", ()):
        # A deal may be called "Budget", and that word is not its own.
        names = _names_of(canon, record) if record.kind is Kind.ENTITY else []
        others = [name for name in directory.names if not is_among(name, names + also)]
        target = ForgetTarget(label=record.path, records=[record], names=also, doubtful=names, others=others)
    else:
        names = _names_of(canon, record) if record else [directory.full_name(typed)]
        target = _person(home, canon, directory, record, names, also)
    return replace(target, records=[*target.records, *_drafts_and_progress_logs(canon, target.records)])


def people_of(obligation: Record) -> list[str]:
    return list(map(_own_name, obligation.people))


def _own_name(name: str) -> str:
    """Return a name without what tells its bearer from a namesake, or from themselves at another address."""
    return bare_name(name).removesuffix(NEW_ADDRESS)


def _record_at(canon: Canon, path: str) -> Record:
    if record := canon.records.at(canon.vault.checked(path)):
        return _as_last_seen(canon, record)
    raise NotFoundError(f"The vault has no {path}, and never had. `pulse search TEXT` finds a file by its words.")


def _person(
    home: Home, canon: Canon, directory: _Directory, note: Record | None, names: list[str], also: list[str]
) -> ForgetTarget:
    """Gather all that is a person's. The first of `names` is their main one."""
    owner = home.config.owner.name
    if is_among(names[0], [owner]):
        raise UsageError(f"{owner} is you. To have Pulse forget everything, delete its home and the vault.")
    deleted = [other for other, called in directory.notes if other.missing_since and is_among(names[0], called[:1])]
    notes = {record.number: record for record in (note, *deleted) if record}
    namesakes = [name for other, called in directory.notes if other.number not in notes for name in called]
    others = _distinct([owner, *namesakes, *(name for name in directory.names if not is_among(name, names + also))])
    unshared = [name for name in names if not any(could_mean(name, other) for other in others)]

    # Words that Pulse knows as nobody's name are taken for one only if they look it.
    is_a_name = is_among(names[0], directory.names) or len([word for word in names[0].split() if word[0].isupper()]) > 1
    unmistakable = [name for name in unshared if is_a_name and len(name) > 1 and slug(name) not in _EVERYDAY_WORDS]
    certain = _distinct([*unmistakable, *also])
    parts = [word for name in names if is_a_name for word in (first_name(name), name.split()[-1]) if len(word) > 1]
    notes |= {record.number: record for record in directory.plain_notes if is_among(file_stem(record.path), certain)}

    keys = {key for record in notes.values() for key in bindings_of(canon, record)}
    keys |= {home.keyed_hash(name.casefold()) for name in (*unshared, *also)}
    their_questions = (claim for claim in directory.questions if is_among(_own_name(claim.person or ""), unshared))
    keys |= {claim.person_key for claim in their_questions if claim.person_key}
    loose = [message for message in directory.loose_ends if is_among(_own_name(message.end.person or ""), unshared)]
    keys |= {message.person_key for message in loose if message.person_key}
    by_name = Redactor(certain, spared=others)
    theirs = [record for record in directory.obligations if _is_theirs(canon, record, unshared + also, keys, by_name)]
    theirs_alone = [record for record in theirs if record.people and not _is_shared_wait(record)]
    keys.update(filter(None, (_first_party(canon, record) for record in theirs_alone)))
    return ForgetTarget(
        label=names[0],
        records=[*notes.values(), *theirs],
        names=certain,
        doubtful=[name for name in _distinct([*names, *parts]) if not is_among(name, certain)],
        others=others,
        keys=frozenset(keys),
        aliases=frozenset(filter(None, (aliases(name, home.keyed_hash)[0] for name in certain if " " in name))),
        loose_keys=[message.key for message in loose],
        asked=[claim.title for claim in directory.questions if claim.person_key in keys],
    )


def _is_theirs(canon: Canon, obligation: Record, names: list[str], keys: set[str], by_name: Redactor) -> bool:
    if not obligation.people:
        return by_name.finds(obligation.title)
    if _is_shared_wait(obligation):  # Its title and its file's name say who was asked.
        return any(is_among(name, names) for name in people_of(obligation))
    if all(is_among(name, names) for name in people_of(obligation)):
        return True
    return len(obligation.people) == 1 and _first_party(canon, obligation) in keys


def _is_shared_wait(obligation: Record) -> bool:
    return obligation.kind is Kind.WORK_THREAD and len(obligation.people) > 1 and "evidence" in obligation.fields


def _first_party(canon: Canon, obligation: Record) -> str | None:
    """Return the key of the other party to an obligation's first message. A WorkThread's is its first Task's."""
    links = [link.strip("[]") for link in obligation.fields.get("tasks", ())]
    first = next((task.record for link in links for task in canon.tasks.in_file(link)), obligation)
    entries = (canon.ledger.get(key) for key in first.fields.get("evidence_keys", ())[:2])
    return next((entry.person for entry in entries if entry and entry.person), None)


def _drafts_and_progress_logs(canon: Canon, records: list[Record]) -> Iterator[Record]:
    """Yield those of the Tasks and waits among some records. Each began with a link to its own."""
    obligations = (record for record in records if record.kind in OBLIGATION_KINDS)
    stems = {file_stem(revision.path) for record in obligations for revision in canon.history.of(record.number)}
    numbers = {record.number for record in records}
    for number, text in canon.history.first_texts_marked_ai().items():
        if _DRAFT_OR_PROGRESS.search(text) and not stems.isdisjoint(link_targets(text)[:1]) and number not in numbers:
            yield _as_last_seen(canon, canon.records.numbered(number))


def _as_last_seen(canon: Canon, record: Record) -> Record:
    """Describe a removed record from its history, since it is in no index. Any other is returned as it is."""
    if not record.missing_since:
        return record
    try:
        last = [revision for revision in canon.history.of(record.number) if not revision.removed][-1]
        was = describe(last.path, last.text, record.kind)
    except (BadInputError, IndexError):
        return record
    return replace(record, id=was.id, kind=was.kind, title=was.title, fields=was.fields, revision=last.revision)


def _names_of(canon: Canon, note: Record) -> list[str]:
    """Return a note's file name, its title if that shares a word with it, and its aliases."""
    stem = file_stem(note.path)
    names = [stem, note.title] if name_words(note.title) & name_words(stem) else [stem]
    with suppress(BadInputError):
        names += map(one_line, as_list(Document(canon.records.text(note)).fields.get("aliases")))
    return _distinct(map(_own_name, names)) or [stem]


def _distinct(names: Iterable[str]) -> list[str]:
    """Keep the first spelling of each name."""
    first: dict[frozenset[str], str] = {}
    for name in filter(slug, names):
        first.setdefault(name_words(name), name)
    return list(first.values())
