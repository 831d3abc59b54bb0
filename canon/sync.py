"""Keeps the vault and the database in step: imports the owner's manual edits, and publishes committed revisions."""

import hashlib
import logging
from contextlib import suppress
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

log = logging.getLogger(__name__)
GRACE = timedelta(days=1)
"""How long a Task's file may be missing, as it is in the middle of a sync, before the Task is dropped."""
_EDITED = "edited by hand"
_RENAMED = "renamed"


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
    holder: Record | None
    """The record that had this path before the scan."""


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def import_file(records: Records, record: Record | None, path: str, content: bytes, why: str = _EDITED) -> Record:
    """Make a file's bytes the owner's revision, whether or not they parse. Raises DuplicateIdError for a new copy."""
    parsed: Description | str
    try:
        parsed = records.describe(record, path, content.decode())
    except UnicodeDecodeError:
        parsed = "it is not UTF-8 text; save it as UTF-8"
    except BadInputError as error:
        if record is None and isinstance(error, DuplicateIdError):
            raise
        parsed = str(error)
    record = records.append(record, path, content.decode(errors="replace"), parsed, author=OWNER, why=why)
    records.set(record, published=record.revision, digest=digest_of(content), stat=None, missing_since=None)
    return records.numbered(record.number)


class Scan:
    """One comparison of the vault with the database. Beyond a `stat` of each file, it costs what has changed."""

    def __init__(self, records: Records, vault: Vault) -> None:
        self.records = records
        self.db = records.db
        self.vault = vault
        self.skipped = SkippedFiles()
        self._claimed: set[int] = set()  # The records that a changed file was matched with.

    def run(self) -> SkippedFiles:
        """Import every manual edit, move and deletion. Raises StorageError if the whole vault seems to be gone."""
        listing = self.vault.listing()
        cursor = self.db.run("select path, stat from records where missing_since is null")
        cursor.row_factory = None  # Plain tuples are quicker, and there is one for each file.
        known: dict[str, int | None] = dict(cursor)
        if known and not (listing.stats or listing.evicted) and self.db.exists("select 1 from records where published"):
            raise self.vault.unavailable("is empty")
        self._ignore_pending_moves(listing, known)
        for leftover in listing.leftovers:
            with suppress(OSError):
                self.vault.discard(leftover)
        self.skipped.copies = dict.fromkeys(listing.conflict_copies, "it is a sync conflict's copy")
        self.skipped.unreadable = {printable(folder): cause for folder, cause in listing.unreadable.items()}
        suspects = [path for path, stat in listing.stats.items() if stat is None or known.get(path) != stat]
        vanished = [path for path in known.keys() - listing.stats.keys() if not listing.hides(path)]
        if suspects or vanished:
            log.debug("of %d files, %d may have changed and %d are gone", len(known), len(suspects), len(vanished))
            with self.db.transaction():
                for path in vanished:
                    self._mark_missing(self.records.at(path))
                self._import_changes(suspects, listing)
        self._drop_long_missing_tasks(listing)
        return self.skipped

    def _ignore_pending_moves(self, listing: Listing, known: dict[str, int | None]) -> None:
        """Pass over each file that Pulse has yet to move or remove: it is neither new here nor missing there."""
        for record in select_records(self.db, "leaving is not null"):
            old_path = record.leaving or record.path
            if old_path in listing.stats or listing.hides(old_path):
                for path in (old_path, record.path):
                    listing.stats.pop(path, None)
                    known.pop(path, None)
            else:
                with self.db.transaction():
                    self.records.set(record, leaving=None)

    def _import_changes(self, suspects: list[str], listing: Listing) -> None:
        # Of two files with one id, the copy has the longer name.
        ordered = sorted(suspects, key=lambda path: (len(path), path))
        read = (self._read_if_changed(path, listing.stats[path]) for path in ordered)
        files = [file for file in read if file]
        for file in files:
            if file.holder and file.holder.id != file.id:
                self._mark_missing(file.holder)
        matches = [(file, self._claim_record(file)) for file in files]
        for file, record in matches:
            if record is None and file.holder and file.holder.number not in self._claimed:
                record = file.holder  # No other file is that record, so it has only changed its id.
            self._import(file, record)

    def _read_if_changed(self, path: str, stat: int | None) -> _ChangedFile | None:
        try:
            content = self.vault.read_listed(path)
        except OSError as error:
            self._mark_unreadable(path, f"it cannot be read ({error.strerror})")
            return None
        holder = self.records.at(path)
        if content is None:
            return None
        if holder and not holder.missing_since and holder.digest == digest_of(content):
            self.records.set(holder, stat=stat)
            return None
        try:
            fields = Document(content.decode(errors="replace")).fields
        except BadInputError:
            file_id = holder.id if holder else file_stem(path)
            return _ChangedFile(path, content, stat, file_id, could_be_task=True, holder=holder)
        file_id = declared_id(fields) or file_stem(path)
        return _ChangedFile(path, content, stat, file_id, could_be_task="status" in fields, holder=holder)

    def _claim_record(self, file: _ChangedFile) -> Record | None:
        """Match a file with the record at its path, else with a missing one that has its id or its bytes."""
        if file.holder and file.holder.id == file.id:
            candidates = [file.holder]
        else:
            candidates = self._missing_with("id", file.id)
            if not file.could_be_task:  # A note that merely has a deleted Task's name is not that Task.
                candidates = [record for record in candidates if record.kind is not Kind.TASK]
            candidates += self._missing_with("digest", digest_of(file.content))
        for record in candidates:
            if record.number not in self._claimed:
                self._claimed.add(record.number)
                return record
        return None

    def _missing_with(self, column: str, value: str) -> list[Record]:
        condition = f"{column} = ? and missing_since is not null order by missing_since desc"
        return select_records(self.db, condition, value)

    def _import(self, file: _ChangedFile, record: Record | None) -> None:
        if record is None:
            why = FOUND
        elif record.published < record.revision:
            # Publishing merges the two sides. It only needs to know where the file is now.
            self.records.set(record, path=file.path, missing_since=None)
            return
        elif record.path != file.path:
            why = _RENAMED
        elif record.problem or self.records.text(record).encode() != file.content:
            why = _EDITED
        else:
            self.records.set(record, missing_since=None, stat=file.stat)
            return
        try:
            imported = import_file(self.records, record, file.path, file.content, why)
            self.records.set(imported, stat=file.stat)
        except DuplicateIdError as error:
            self.skipped.copies[file.path] = str(error)

    def _mark_unreadable(self, path: str, cause: str) -> None:
        record = self.records.at(printable(path))
        if record and record.path == path and not record.missing_since and record.published == record.revision:
            # With no digest, whatever can next be read there is imported, which clears the problem.
            self.records.set(record, problem=cause, digest=None, stat=None)
        else:
            self.skipped.unreadable[printable(path)] = cause

    def _mark_missing(self, record: Record | None) -> None:
        if record and record.published and not record.missing_since:
            self.records.set(record, missing_since=self.db.now, stat=None)

    def _drop_long_missing_tasks(self, listing: Listing) -> None:
        condition = "missing_since <= ? and (select open from tasks where record = number)"
        for record in select_records(self.db, condition, stamp(self.db.clock() - GRACE)):
            if listing.hides(record.path):
                continue
            fields = {"id": record.id, "type": "task", **record.fields, "status": "dropped"}
            text = Document.new(fields, record.title).text
            with self.db.transaction():
                description = self.records.describe(record, record.path, text)
                self.records.append(record, record.path, text, description, author=OWNER, why="its file was deleted")
                self.records.set(record, published=record.revision + 1)  # The file stays deleted.


class Publisher:
    """Brings files up to their committed revisions. Each step returns whether it is done with its record for now."""

    def __init__(self, records: Records, vault: Vault, *, scanned: bool = True) -> None:
        self.records = records
        self.db = records.db
        self.vault = vault
        # Before a scan, a file that has gone or changed is left: it may have been renamed, or its vault unmounted.
        self.scanned = scanned

    def run(self) -> dict[str, str]:
        """Publish all that waits, and return by path why a file could not be written. It holds back no other."""
        failures = {}
        for record in self.records.unpublished():
            try:
                while not self._step(record):
                    record = self.records.numbered(record.number)
            except OSError as error:
                log.debug("a file of the vault cannot be written: errno %s", error.errno)
                failures[record.path] = f"it cannot be written ({error.strerror})"
        return failures

    def _step(self, record: Record) -> bool:
        return self._vacate(record, record.leaving) if record.leaving else self._write(record)

    def _vacate(self, record: Record, old_path: str) -> bool:
        """Take a file from its old path. A move is a rename before it is a write, so an edit there moves along."""
        is_removed = record.missing_since is not None
        found = self.vault.read(old_path)
        if found is None and self._may_return(old_path):
            return True
        if found is not None and is_removed:
            return self._remove(record, old_path, found)
        blocked = found is not None and not self.vault.move(old_path, record.path)
        with self.db.transaction():
            self.records.set(record, leaving=None)
            # After a crash, the file in the way may be this very one, and the one at the old path new.
            if blocked and digest_of(self.vault.read(record.path) or b"") != record.digest:
                text = self.records.text(record)
                description = self.records.describe(record, old_path, text)
                why = f"not moved, because another file took {record.path}"
                self.records.append(record, old_path, text, description, author="pulse", why=why)
        return is_removed

    def _remove(self, record: Record, path: str, found: bytes) -> bool:
        """Delete a removed record's file. One that the owner has changed since stays, and is imported."""
        ours = digest_of(found) == record.digest or found == self.records.text(record, record.revision - 1).encode()
        if ours and not self.vault.remove(path, found):
            return False
        with self.db.transaction():
            self.records.set(record, leaving=None)
            if not ours:
                import_file(self.records, record, path, found)
        return True

    def _write(self, record: Record) -> bool:
        """Put a record's text in its file. If the file changes underneath, there is more to do."""
        holder = self.records.at(record.path) if record.missing_since else None
        if holder and holder.number != record.number:
            with self.db.transaction():
                self.records.set(record, published=record.revision)  # The owner put another record in its place.
            return True
        wanted = self.records.text(record).encode()
        found = self.vault.read(record.path)
        if found is None and self._may_return(record.path):
            return True
        if found is not None and found != wanted and digest_of(found) != record.digest:
            return not self.scanned or self._merge(record, found)
        if found != wanted and not self.vault.replace(record.path, wanted, found):
            return False
        with self.db.transaction():
            self.records.set(record, published=record.revision, digest=digest_of(wanted), stat=None, missing_since=None)
            last_path = "select path from revisions where record = ? order by revision desc"
            if self.db.value(last_path, record.number) != record.path:  # The owner moved it while it waited.
                import_file(self.records, record, record.path, wanted, _RENAMED)
        return True

    def _merge(self, record: Record, found: bytes) -> bool:
        """Merge a manual edit with an unpublished revision. History keeps both sides, then what comes of them."""
        from canon.markdown.merge import merge

        base = self.records.text(record, record.published)
        ours = self.records.text(record)
        with self.db.transaction():
            record = import_file(self.records, record, record.path, found)
            owners = self.records.text(record)
            merged, overlapped = merge(base, ours, owners)
            description = None
            if not record.problem:
                with suppress(BadInputError):
                    description = self.records.describe(record, record.path, merged)
            if description and merged != owners:
                record = self.records.append(record, record.path, merged, description, author="pulse", why=MERGED)
            if overlapped or description is None:  # What does not parse gives way to the owner's text.
                self.records.set(record, overlap=record.revision)
        return record.published == record.revision

    def _may_return(self, path: str) -> bool:
        """Whether a file that is not there may only be out of sight."""
        return not self.scanned or self.vault.is_evicted(path)
