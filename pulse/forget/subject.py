"""Who or what is to be forgotten: the records that are theirs, and the names that they go by."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from canon.errors import BadInputError, NotFoundError
from canon.kinds import Kind, as_list, describe, file_stem
from canon.markdown.document import Document
from canon.markdown.note import link_targets
from canon.records import Record
from canon.store import Canon
from canon.text import one_line, slug
from pulse.errors import UsageError
from pulse.forget.redactor import Redactor
from pulse.home import Home
from pulse.language.names import could_mean, first_name, is_among, name_words, same_name
from pulse.language.phrasing import listed
from pulse.tasks.notices import QUESTIONS
from pulse.tasks.person_notes import bare_name, keys_of, note_known_by

MAX_NAME_CHARS = 200
MATTERS = (Kind.TASK, Kind.WORK_THREAD)

_BY_PRODUCT = re.compile(r"^type: (?:draft|progress)\s*$", re.MULTILINE)
_ALSO_WORDS = frozenset(
    """april art august autumn bill brook chase cliff dad dawn don drew earl faith frank grace grant guy hope hunter
    jack jan joy june lane mark max may miles mom mum page pat penny ray rich rob rose sky sue summer van will
    """.split()  # noqa: SIM905
)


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
    asked: list[str] = field(default_factory=list)
    """The titles of their asks that only became questions."""


def find_subject(home: Home, canon: Canon, typed: str, also: Sequence[str] = ()) -> ForgetTarget:
    subject = _named(home, canon, typed, also)
    return replace(subject, records=[*subject.records, *_by_products(canon, subject.records)])


def _by_products(canon: Canon, records: list[Record]) -> Iterator[Record]:
    """The drafts and progress logs of these Tasks and waits. Each began with a link to its own."""
    stems = {file_stem(old.path) for one in records if one.kind in MATTERS for old in canon.history.of(one.number)}
    numbers = {one.number for one in records}
    for number, text in canon.history.first_texts_marked_ai().items():
        if _BY_PRODUCT.search(text) and not stems.isdisjoint(link_targets(text)[:1]) and number not in numbers:
            yield _as_it_was(canon, canon.records.numbered(number))


def _named(home: Home, canon: Canon, typed: str, also: Sequence[str]) -> ForgetTarget:
    for name in (typed, *also):
        if len(slug(name)) < 2 or (len(name) > MAX_NAME_CHARS and not name.lower().endswith(".md")):
            raise UsageError(f"{name[:40]!r} is no name. Give a person's name, or a path such as tasks/bike.md.")
    everyone = _Everyone(canon)
    typed, more = typed if typed.lower().endswith(".md") else one_line(typed), list(map(one_line, also))
    record = _record(canon, typed) or everyone.note_of(typed) or note_known_by(canon, home.keyed_hash(typed.casefold()))
    record = record or everyone.titled(typed)
    if record and record.kind not in (*MATTERS, Kind.ENTITY, Kind.NOTE):
        raise UsageError(f"Pulse needs {record.path}, so it cannot be forgotten. Edit it, or name a person in it.")
    if record and "person" not in record.fields.get("types", ()):
        # A deal may be called "Budget", and that word is not its own.
        called = _names_of(canon, record) if record.kind is Kind.ENTITY else []
        others = [name for name in everyone.names if not is_among(name, called + more)]
        return ForgetTarget(label=record.path, records=[record], names=more, doubtful=called, others=others)
    return _person(home, everyone, record, _names_of(canon, record) if record else [everyone.full_name(typed)], more)


def _record(canon: Canon, typed: str) -> Record | None:
    if not typed.lower().endswith(".md"):
        named = (canon.records.named(kind, typed) for kind in (*MATTERS, Kind.RESIDENT))
        return next(filter(None, named), None)
    if record := canon.records.at(canon.vault.checked(typed)):
        return _as_it_was(canon, record)
    raise NotFoundError(f"The vault has no {typed}, and never had. `pulse search TEXT` finds a file by its words.")


def _as_it_was(canon: Canon, record: Record) -> Record:
    """A record that was removed is in no index, but its history still tells what it was."""
    earlier = [one for one in canon.history.of(record.number) if not one.removed] if record.missing_since else []
    try:
        was = describe(earlier[-1].path, earlier[-1].text, record.kind)
    except (BadInputError, IndexError):
        return record
    return replace(record, id=was.id, kind=was.kind, title=was.title, fields=was.fields, revision=earlier[-1].revision)


class _Everyone:
    """The people that canon knows, including those whose files were deleted."""

    def __init__(self, canon: Canon) -> None:
        self.canon = canon
        wanted = [
            record for record in canon.index.every() if record.kind in (Kind.ENTITY, *MATTERS) or record.missing_since
        ]
        records = [_as_it_was(canon, record) for record in wanted]
        self.notes = [(note, _names_of(canon, note)) for note in records if note.kind is Kind.ENTITY]
        self.matters = [record for record in records if record.kind in MATTERS]
        self.numbers = {record.number for record in records if record.kind is not Kind.NOTE}
        in_matters = (name for matter in self.matters for name in matter.people)
        self.asking = [question.claim for question in canon.state.ever_held(QUESTIONS)]
        """What Pulse ever asked the owner about, or held to ask."""
        in_questions = filter(None, (claim.person for claim in self.asking))
        self.names = _distinct([*(name for _, names in self.notes for name in names), *in_matters, *in_questions])

    def note_of(self, typed: str) -> Record | None:
        name = self.full_name(typed)
        notes = [note for note, names in self.notes if is_among(name, names)]
        notes = [note for note in notes if not note.missing_since] or notes[:1]
        if len(notes) > 1:
            raise UsageError(f"{typed!r} fits several notes. Give one path: {', '.join(one.path for one in notes)}.")
        return next(iter(notes), None)

    def titled(self, typed: str) -> Record | None:
        """The Task or WorkThread with this very title, unless that is someone's name."""
        found = [one for one in self.matters if one.title.casefold() == typed.casefold()]
        if len(found) > 1:
            raise UsageError(
                f"{typed!r} fits several files. Give one path: {', '.join(one.path for one in found[:5])}."
            )
        return None if is_among(typed, self.names) else next(iter(found), None)

    def full_name(self, typed: str) -> str:
        fitting = [name for name in self.names if same_name(name, typed)]
        # A first name that is an alias of one person may still have been meant for another.
        exact = [name for name in fitting if is_among(typed, [name]) and not self._is_short_alias(name)]
        people = _distinct(self._main_name(name) for name in exact or fitting)
        if len(people) > 1:
            raise UsageError(f"{typed!r} could be {listed(people[:5], len(people))}. Give the whole name, or a path.")
        return people[0] if people and (exact or " " not in typed) else typed

    def _is_short_alias(self, name: str) -> bool:
        return " " not in name and self._main_name(name) != name

    def _main_name(self, name: str) -> str:
        holders = [names[0] for _, names in self.notes if is_among(name, names)]
        return name if not holders or is_among(name, holders) else holders[0]


def _person(home: Home, everyone: _Everyone, note: Record | None, names: list[str], also: list[str]) -> ForgetTarget:
    canon, owner = everyone.canon, home.config.owner.name
    if is_among(names[0], [owner]):
        raise UsageError(f"{owner} is you. To have Pulse forget everything, delete its home and the vault.")
    deleted = [one for one, called in everyone.notes if one.missing_since and is_among(names[0], called[:1])]
    notes = {one.number: one for one in (*filter(None, [note]), *deleted)}
    namesakes = [name for one, called in everyone.notes if one.number not in notes for name in called]
    others = _distinct([owner, *namesakes, *(name for name in everyone.names if not is_among(name, names + also))])
    # Words that Pulse knows as nobody's name are taken for one only if they look it.
    is_a_name = is_among(names[0], everyone.names) or sum(word[0].isupper() for word in names[0].split()) > 1
    sure = _distinct([*(name for name in names if is_a_name and _is_unmistakable(name, others)), *also])
    plain = [record for record in canon.index.every() if record.kind is Kind.NOTE]
    notes |= {
        one.number: one for one in plain if is_among(file_stem(one.path), sure) and one.number not in everyone.numbers
    }
    unshared = [name for name in names if not any(could_mean(name, other) for other in others)]
    keys = {key for one in notes.values() for key in keys_of(canon, one)}
    keys |= {home.keyed_hash(name.casefold()) for name in (*unshared, *also)}
    keys |= {one.person_key for one in everyone.asking if one.person_key and is_among(one.person or "", unshared)}
    naming = Redactor(phrases=sure, spared=others)
    matters = [one for one in everyone.matters if _is_theirs(canon, one, [*unshared, *also], keys, naming)]
    keys |= {key for matter in matters if matter.people and (key := _first_party(canon, matter))}
    ends = [word for name in names if is_a_name for word in (first_name(name), name.split()[-1]) if len(word) > 1]
    return ForgetTarget(
        label=names[0],
        records=[*notes.values(), *matters],
        names=sure,
        doubtful=[part for part in _distinct([*names, *ends]) if not is_among(part, sure)],
        others=others,
        keys=frozenset(keys),
        asked=[one.title for one in everyone.asking if one.person_key in keys],
    )


def _is_theirs(canon: Canon, matter: Record, names: list[str], keys: set[str], naming: Redactor) -> bool:
    people = matter.people
    if not people:
        return naming.finds(matter.title)
    return all(is_among(name, names) for name in people) or (len(people) == 1 and _first_party(canon, matter) in keys)


def _first_party(canon: Canon, matter: Record) -> str | None:
    """Who the message that began a matter was from, or to. That of a WorkThread is its first Task's."""
    links = [link.strip("[]") for link in matter.fields.get("tasks", ())]
    began = next((task.record for link in links for task in canon.tasks.in_file(link)), matter)
    entries = (canon.ledger.get(key) for key in began.fields.get("evidence_keys", ())[:2])
    return next((entry.person for entry in entries if entry and entry.person), None)


def _is_unmistakable(name: str, others: list[str]) -> bool:
    return slug(name) not in _ALSO_WORDS and len(name) > 1 and not any(could_mean(name, other) for other in others)


def _names_of(canon: Canon, note: Record) -> list[str]:
    try:
        aliases = as_list(Document(canon.records.text(note)).fields.get("aliases"))
    except BadInputError:
        aliases = []
    heading = [note.title] if name_words(note.title) & name_words(file_stem(note.path)) else []
    return _distinct(map(bare_name, (file_stem(note.path), *heading, *map(one_line, aliases)))) or [
        file_stem(note.path)
    ]


def _distinct(names: Iterable[str]) -> list[str]:
    first: dict[frozenset[str], str] = {}
    for name in filter(slug, names):
        first.setdefault(name_words(name), name)
    return list(first.values())
