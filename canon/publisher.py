"""Writes committed revisions to their files, and merges them with what the owner has changed there meanwhile."""

import logging
from contextlib import suppress

from canon.errors import BadInputError
from canon.history import MERGED
from canon.records import Record, Records
from canon.sync import RENAMED, digest_of, import_file
from canon.vault import Vault

log = logging.getLogger(__name__)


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
                import_file(self.records, record, record.path, wanted, RENAMED)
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
