"""Finds the record that a new file comes from: one that it is a copy of, or one whose file was renamed to it."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, takewhile

from canon.copies import Traits, is_copy, shorter_names, traits_of
from canon.history import History
from canon.kinds import FILE_GONE, OBLIGATION_KINDS, Kind, file_stem
from canon.records import Record, Records, select_records
from canon.text import WORD, caseless

_COPIED_KINDS = tuple(kind for kind in Kind if kind is not Kind.NOTE)
"""A copy of a plain note doubles nothing, and is a note of its own."""
_SOLE_KINDS = (Kind.NOW, Kind.MIND, Kind.DIRECTION, Kind.PORTFOLIO)
_REVISIONS_COMPARED = 100
_LETTERS_OF_A_WORD = 4
_LETTERS_OF_A_LINE = 7


class Originals:
    """Answers for one scan. It loads nothing until a file needs it."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.db = records.db
        self._began = self.db.now

    def note(self, record: Record) -> None:
        """Take notice of a record that the scan has just made or moved."""
        if record.kind in _COPIED_KINDS and "_spellings" in self.__dict__:
            insort(self._spellings, (_spelling(record.path), record.number))

    def named_like(self, path: str) -> list[int]:
        """Return the records whose names a file's name or folder extends, and those that extend its name."""
        folder = path[: path.rfind("/") + 1]
        names = [caseless(folder + name) for name in shorter_names(path)]
        if folder:  # A whole folder can be copied too, as "people 2".
            parent = folder[: folder.rfind("/", 0, -1) + 1]
            names += [caseless(f"{parent}{name}/{file_stem(path)}") for name in shorter_names(f"{folder[:-1]}.md")]
        shorter = (number for name in names for number in self._spelled_between(name, f"{name}\0"))
        # What follows the name is a space, a bracket, a hyphen or a full stop; or an underscore; or a tilde.
        ranges = ((names[0] + first, names[0] + end) for first, end in (" /", "_`", "~\x7f"))
        longer = (number for first, end in ranges for number in self._spelled_between(first, end))
        return list(dict.fromkeys(chain(shorter, longer)))

    def copied_by(self, file: Traits, kind: Kind, numbers: list[int]) -> Record | None:
        """Return the record of which a file is a copy: one of these, or one whose id it has or extends."""
        if kind is Kind.TASK and (resident := self.records.named(Kind.RESIDENT, file.id or file_stem(file.path))):
            return resident
        ids = [file.id] if file.id else list(shorter_names(file.path))
        by_id = (self.records.named(kind, name) for name in ids if kind in OBLIGATION_KINDS)
        by_number = (record for number in numbers for record in select_records(self.db, "number = ?", number))
        candidates = {record.number: record for record in chain(by_id, by_number) if record}
        return next((record for record in candidates.values() if self._is_copied(record, file, kind)), None)

    def renamed_to(self, file: Traits, kind: Kind | None) -> Iterator[int]:
        """Yield the records without a file that this one may be, after a rename and an edit. The surest come first."""
        keys = [("path", _spelling(file.path)), ("title", file.title), *(("line", line) for line in sorted(file.lines))]
        for key in filter(self._missing.__contains__, keys):
            record, last = self._missing[key]
            is_another = record.kind is not kind or (file.id and last.id)
            if not is_another and (key[0] == "path" or self._goes_on_from(file, last, record.kind)):
                yield record.number

    def _goes_on_from(self, file: Traits, last: Traits, kind: Kind) -> bool:
        """Whether a file that has a missing record's title, or one of its lines, is that record."""
        if kind is Kind.ENTITY:  # Two people can share a name, or the lines of a template.
            return file.title == last.title and file.shares_body(last)
        if file.title == last.title:
            return True
        if not file.shares_body(last):
            return False
        if _subject(file.title) & _subject(last.title):
            return True
        return any(_says_something(line) and self._line_counts[line] == 1 for line in file.lines & last.lines)

    def _is_copied(self, record: Record, file: Traits, kind: Kind) -> bool:
        if record.kind in _SOLE_KINDS:  # These are rewritten all the time, and keep their headings.
            depth = 1
        elif record.kind is kind and kind is not Kind.NOTE:
            depth = _REVISIONS_COMPARED
        else:
            return False
        newest = islice(History(self.db).newest_first(record.number), depth)
        revisions = traits_of((revision.path, revision.text) for revision in newest)
        return is_copy(file, revisions, has_namesakes=kind is Kind.ENTITY)

    def _spelled_between(self, first: str, end: str) -> Iterator[int]:
        spellings = self._spellings
        onward = (spellings[place] for place in range(bisect_left(spellings, (first, 0)), len(spellings)))
        return (number for _, number in takewhile(lambda entry: entry[0] < end, onward))

    @cached_property
    def _spellings(self) -> list[tuple[str, int]]:
        query = f"select path, number from records where kind in ({', '.join('?' * len(_COPIED_KINDS))})"
        return sorted((_spelling(path), number) for path, number in self.db.rows(query, *_COPIED_KINDS))

    @cached_property
    def _line_counts(self) -> Counter[str]:
        """How many Tasks, WorkThreads and templates have each line."""
        records = select_records(self.db, "+kind in (?, ?) or path like '%template%'", *OBLIGATION_KINDS)
        texts = map(self.records.text, records)
        return Counter(line for text in texts for line in set(map(str.strip, text.splitlines())))

    @cached_property
    def _missing(self) -> dict[tuple[str, str], tuple[Record, Traits]]:
        """The records whose file is gone, by its path, its title and each of its lines. The last to go wins."""
        found: dict[tuple[str, str], tuple[Record, Traits]] = {}
        condition = "missing_since is not null and +kind in (?, ?, ?) order by missing_since"
        for record in select_records(self.db, condition, *OBLIGATION_KINDS, Kind.ENTITY):
            last = Traits.of(record.path, self.records.text(record))
            keys = [("path", _spelling(record.path))]
            # A Task that was closed and deleted long ago is not the new one that has its title.
            went_just_now = (record.missing_since or "") >= self._began
            if record.is_open or went_just_now or record.fields.get("resolution") == FILE_GONE:
                keys += [("title", last.title), *(("line", line) for line in last.lines)]
            found |= dict.fromkeys(keys, (record, last))
        return found


def _spelling(path: str) -> str:
    return caseless(path[:-3])


def _subject(title: str) -> set[str]:
    """Return what a title is about. Its first word, such as "Call", and short ones are in too many others."""
    words = WORD.findall(title)
    return {word for word in words[1:] or words if len(word) >= _LETTERS_OF_A_WORD}


def _says_something(line: str) -> bool:
    """Whether a line is more than an empty checkbox, a rule or a label."""
    return sum(map(str.isalpha, line)) >= _LETTERS_OF_A_LINE and not line.rstrip("*_ ").endswith(":")
