"""Keeps the vault and the database in step: imports the owner's manual edits, and publishes committed revisions."""

import contextlib
import hashlib
from dataclasses import dataclass, field
from datetime import timedelta

from canon.dates import stamp
from canon.errors import BadInputError
from canon.history import FOUND, MERGED, OWNER
from canon.kinds import Description, Kind, declared_id, file_stem
from canon.markdown.document import Document
from canon.records import DuplicateIdError, Record, Records, select_records
from canon.text import printable
from canon.vault import Listing, Vault

GRACE = timedelta(days=1)
"""How long a Task's file may be missing, as it is in the middle of a sync, before the Task is dropped."""
_LAST_PATH = "select path from revisions where record = ? order by revision desc"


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
        for record in select_records(self.records.db, "leaving is not null"):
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
        overdue = select_records(
            self.records.db,
            "missing_since <= ? and (select open from tasks where record = number)",
            stamp(self.db.clock() - GRACE),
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
        return select_records(
            self.records.db, f"{column} = ? and missing_since is not null order by missing_since desc", value
        )


def publish(records: Records, vault: Vault, *, scanned: bool = True) -> dict[str, str]:
    """Returns why each file that could not be written was not. One such file holds back no other.

    Before a scan, a file that has gone or changed is left: it may have been renamed, or its vault unmounted.
    """
    failures = {}
    for record in records.unpublished():
        try:
            while not (_leave if record.leaving else _publish)(records, vault, record, scanned):
                record = records.numbered(record.number)
        except OSError as error:
            failures[record.path] = f"it cannot be written ({error.strerror})"
    return failures


def _leave(records: Records, vault: Vault, record: Record, scanned: bool) -> bool:
    """Take a file from its old path. A move is a rename before it is a write, so an edit there moves along."""
    old = record.leaving or record.path
    found = vault.read(old)
    if found is None and (not scanned or vault.is_evicted(old)):
        return True
    if found is not None and record.missing_since:
        return _remove(records, vault, record, old, found)
    blocked = found is not None and not vault.move(old, record.path)
    with records.db.transaction():
        records.set(record, leaving=None)
        # After a crash, the file in the way may be this very one, and the one at the old path new.
        if blocked and digest_of(vault.read(record.path) or b"") != record.digest:
            text, why = records.text(record), f"not moved, because another file took {record.path}"
            records.append(record, old, text, records.describe(record, old, text), author="pulse", why=why)
    return record.missing_since is not None


def _remove(records: Records, vault: Vault, record: Record, path: str, found: bytes) -> bool:
    """A file that the owner has changed since stays."""
    ours = digest_of(found) == record.digest or found == records.text(record, record.revision - 1).encode()
    if ours and not vault.remove(path, found):
        return False
    with records.db.transaction():
        records.set(record, leaving=None)
        if not ours:
            import_file(records, record, path, found)
    return True


def _publish(records: Records, vault: Vault, record: Record, scanned: bool) -> bool:
    """False if the file changed underneath, so that there is more to do."""
    if record.missing_since and (holder := records.at(record.path)) and holder.number != record.number:
        with records.db.transaction():
            records.set(record, published=record.revision)  # The owner put another record in its place.
        return True
    wanted = records.text(record).encode()
    found = vault.read(record.path)
    if found is None and (not scanned or vault.is_evicted(record.path)):
        return True
    if found is not None and found != wanted and digest_of(found) != record.digest:
        return _merge(records, record, found) if scanned else True
    if found != wanted and not vault.replace(record.path, wanted, found):
        return False
    with records.db.transaction():
        records.set(record, published=record.revision, digest=digest_of(wanted), stat=None, missing_since=None)
        if records.db.value(_LAST_PATH, record.number) != record.path:  # The owner moved it while it waited.
            import_file(records, record, record.path, wanted, "renamed")
    return True


def _merge(records: Records, record: Record, found: bytes) -> bool:
    """The file matches neither version. History keeps both sides, then what comes of them."""
    from canon.markdown.merge import merge

    base, ours = records.text(record, record.published), records.text(record)
    with records.db.transaction():
        record = import_file(records, record, record.path, found)
        owners = records.text(record)
        merged, overlapped = merge(base, ours, owners)
        try:
            if record.problem:
                raise BadInputError(record.problem)
            description = records.describe(record, record.path, merged)
        except BadInputError:
            merged, overlapped = owners, True
        if merged != owners:
            record = records.append(record, record.path, merged, description, author="pulse", why=MERGED)
        if overlapped:
            records.set(record, overlap=record.revision)
    return merged == owners
