"""Brings files up to their committed revisions. It can be cut short anywhere, and run again."""

from canon.errors import BadInputError
from canon.hand_edits import digest_of, import_file
from canon.records import MERGED, Record, Records
from canon.vault import Vault

_LAST_PATH = "select path from revisions where record = ? order by revision desc"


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
    from canon.merge import merge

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
