"""Takes in what the owner did to the vault: edits, new files, renames and deletions."""

import contextlib
import hashlib
from dataclasses import dataclass, field
from datetime import timedelta

from canon.dates import stamp
from canon.document import Document
from canon.errors import BadInputError
from canon.kinds import Description, Kind, declared_id, file_stem
from canon.records import FOUND, OWNER, DuplicateIdError, Record, Records
from canon.text import printable
from canon.vault import Listing, Vault

GRACE = timedelta(days=1)
"""How long a Task's file may be missing, as it is in the middle of a sync, before the Task is dropped."""


@dataclass
class SkippedFiles:
    """Files that are no records, and why."""

    copies: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _ChangedFile:
    path: str
    content: bytes
    stat: int | None
    id: str
    could_be_task: bool
    here: Record | None


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def import_file(
    records: Records, record: Record | None, path: str, content: bytes, why: str = "edited by hand"
) -> Record:
    """Make a file's bytes the owner's revision, whether or not they parse."""
    reading: Description | str
    try:
        reading = records.describe(record, path, content.decode())
    except UnicodeDecodeError:
        reading = "it is not UTF-8 text; save it as UTF-8"
    except BadInputError as error:
        if record is None and isinstance(error, DuplicateIdError):
            raise
        reading = str(error)
    record = records.append(record, path, content.decode(errors="replace"), reading, author=OWNER, why=why)
    records.set(record, published=record.revision, digest=digest_of(content), stat=None, missing_since=None)
    return records.numbered(record.number)


class Scan:
    """One comparison of the vault with the database. Beyond a `stat` of each file, it costs what has changed."""

    def __init__(self, records: Records, vault: Vault) -> None:
        self.records = records
        self.db = records.db
        self.vault = vault
        self.strays = SkippedFiles()

    def run(self) -> SkippedFiles:
        listing = self.vault.listing()
        cursor = self.db.run("select path, stat from records where missing_since is null")
        cursor.row_factory = None
        known: dict[str, int | None] = dict(cursor)
        if known and not (listing.stats or listing.evicted) and self.db.value("select 1 from records where published"):
            raise self.vault.unavailable("is empty")
        self._leave_to_publishing(listing, known)
        for leftover in listing.leftovers:
            with contextlib.suppress(OSError):
                self.vault.discard(leftover)
        self.strays.copies = dict.fromkeys(listing.conflict_copies, "it is a sync conflict's copy")
        suspects = [path for path, stat in listing.stats.items() if stat is None or known.get(path) != stat]
        self.strays.unreadable = {printable(folder): cause for folder, cause in listing.unreadable.items()}
        unseen = known.keys() - listing.stats.keys() - listing.evicted
        vanished = {path for path in unseen if not path.startswith(tuple(listing.unreadable))}
        if suspects or vanished:
            with self.db.transaction():
                self._take_in_changes(suspects, vanished, listing)
        self._drop_long_missing(listing)
        return self.strays

    def _leave_to_publishing(self, listing: Listing, known: dict[str, int | None]) -> None:
        """A file that Pulse has yet to move or remove is neither new at its old path nor missing at its new one."""
        for record in self.records.where("leaving is not null"):
            old = record.leaving or record.path
            if old in listing.stats or old in listing.evicted or old.startswith(tuple(listing.unreadable)):
                for path in (old, record.path):
                    listing.stats.pop(path, None)
                    known.pop(path, None)
            else:
                with self.db.transaction():
                    self.records.set(record, leaving=None)

    def _take_in_changes(self, suspects: list[str], vanished: set[str], listing: Listing) -> None:
        for path in vanished:
            self._mark_missing(self.records.at(path))
        # Of two files with one id, the copy has the longer name.
        ordered = sorted(suspects, key=lambda path: (len(path), path))
        files = [file for path in ordered if (file := self._changed(path, listing.stats[path]))]
        for file in files:
            if file.here and file.here.id != file.id:
                self._mark_missing(file.here)
        loose = _MissingRecords(self.records)
        moved = {file.path: loose.claim(file) for file in files}
        for file in files:
            stayed = file.here if file.here and file.here.number not in loose.claimed else None
            self._take_in_file(file, moved[file.path] or stayed)

    def _changed(self, path: str, stat: int | None) -> _ChangedFile | None:
        try:
            content = self.vault.read_listed(path)
        except OSError as error:
            self._set_aside(path, f"it cannot be read ({error.strerror})")
            return None
        here = self.records.at(path)
        if content is None:
            return None
        if here and not here.missing_since and here.digest == digest_of(content):
            self.records.set(here, stat=stat)
            return None
        try:
            fields = Document(content.decode(errors="replace")).fields
        except BadInputError:
            return _ChangedFile(path, content, stat, here.id if here else file_stem(path), True, here)
        return _ChangedFile(path, content, stat, declared_id(fields) or file_stem(path), "status" in fields, here)

    def _set_aside(self, path: str, cause: str) -> None:
        record = self.records.at(printable(path))
        if record and record.path == path and not record.missing_since and record.published == record.revision:
            # With no digest, whatever can next be read there is taken in, which clears the problem.
            self.records.set(record, problem=cause, digest=None, stat=None)
        else:
            self.strays.unreadable[printable(path)] = cause

    def _take_in_file(self, file: _ChangedFile, record: Record | None) -> None:
        if record and record.published < record.revision:
            # Publishing merges the two sides. It only needs to know where the file is now.
            self.records.set(record, path=file.path, missing_since=None)
            return
        unchanged = record and not record.problem and self.records.text(record).encode() == file.content
        if record and record.path == file.path and unchanged:
            self.records.set(record, missing_since=None, stat=file.stat)
            return
        why = FOUND if record is None else "edited by hand" if record.path == file.path else "renamed"
        try:
            self.records.set(import_file(self.records, record, file.path, file.content, why), stat=file.stat)
        except DuplicateIdError as error:
            self.strays.copies[file.path] = str(error)

    def _mark_missing(self, record: Record | None) -> None:
        if record and record.published and not record.missing_since:
            self.records.set(record, missing_since=self.db.now, stat=None)

    def _drop_long_missing(self, listing: Listing) -> None:
        overdue = self.records.where(
            "missing_since <= ? and (select open from tasks where record = number)", stamp(self.db.clock() - GRACE)
        )
        for record in overdue:
            if record.path not in listing.evicted and not record.path.startswith(tuple(listing.unreadable)):
                text = Document.new(
                    {"id": record.id, "type": "task", **record.fields, "status": "dropped"}, record.title
                ).text
                with self.db.transaction():
                    description = self.records.describe(record, record.path, text)
                    self.records.append(
                        record, record.path, text, description, author=OWNER, why="its file was deleted"
                    )
                    self.records.set(record, published=record.revision + 1)  # The file stays deleted.


class _MissingRecords:
    """Records without a file, each of which may be one of the changed files under a new name."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.claimed: set[int] = set()

    def claim(self, file: _ChangedFile) -> Record | None:
        if file.here and file.here.id == file.id:
            candidates = [file.here]
        else:
            # A note that merely has a deleted Task's name is not that Task.
            named = [one for one in self._with("id", file.id) if file.could_be_task or one.kind is not Kind.TASK]
            candidates = named + self._with("digest", digest_of(file.content))
        found = next((record for record in candidates if record.number not in self.claimed), None)
        if found:
            self.claimed.add(found.number)
        return found

    def _with(self, column: str, value: str) -> list[Record]:
        return self.records.where(f"{column} = ? and missing_since is not null order by missing_since desc", value)
