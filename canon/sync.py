"""Takes the vault into the database: the owner's edits, moves and deletions, and what sync tools and git do."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from canon.copies import Traits, comparable, may_be_typed, path_key
from canon.errors import BadInputError
from canon.history import FOUND, OWNER, History
from canon.kinds import OBLIGATION_KINDS, Description, Kind, file_stem, id_of, kind_of
from canon.markdown.document import Document
from canon.missing import DELETED, drop_long_missing_tasks, missing_from_now
from canon.originals import Originals
from canon.records import Record, Records, select_records
from canon.state import Space, State
from canon.text import printable
from canon.vault import Vault

log = logging.getLogger(__name__)
OLDER = "put back to an earlier revision"
RENAMED = "renamed"
EDITED = "edited by hand"
"""These three reasons are a stored format, since a wake finds by them what to tell the owner."""
_FILES_PER_COMMIT = 500
_COPIES = Space("copies", int)
"""By a digest of a copy's path, its original's number. The original may since have been renamed."""
_TOLD_IF_OLDER = (Kind.TASK, Kind.WORK_THREAD, Kind.ENTITY, Kind.MIND, Kind.DIRECTION)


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
    kind: Kind | None
    """What it would be as a new record. None if its frontmatter does not parse."""
    could_be_task: bool
    holder: Record | None
    """The record that has this path, or last had it."""

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def import_file(records: Records, record: Record | None, path: str, content: bytes, why: str = EDITED) -> Record:
    """Make a file's bytes the owner's revision, whether or not they parse."""
    parsed: Description | str
    try:
        parsed = records.describe(record, path, content.decode())
    except UnicodeDecodeError:
        parsed = "it is not UTF-8 text; save it as UTF-8"
    except BadInputError as error:
        parsed = str(error)
    record = records.append(record, path, content.decode(errors="replace"), parsed, author=OWNER, why=why)
    records.set(record, published=record.revision, digest=digest_of(content), stat=None, missing_since=None)
    return records.numbered(record.number)


class Scan:
    """One comparison of the vault with the database. Beyond a `stat` of each file, it costs what has changed.

    It holds one file's bytes at a time and commits as it goes, so a scan that is killed keeps its progress.
    """

    def __init__(self, records: Records, vault: Vault) -> None:
        self.records = records
        self.db = records.db
        self.vault = vault
        self.listing = vault.listing()
        self.skipped = SkippedFiles()
        self._state = State(self.db)
        self._originals = Originals(records)
        self._were_copies = self._state.all(_COPIES)

    def run(self) -> SkippedFiles:
        """Import every manual edit, move and deletion. Raises StorageError if the whole vault seems to be gone."""
        listing = self.listing
        cursor = self.db.run("select path, stat from records where missing_since is null")
        cursor.row_factory = None  # Plain tuples are quicker, and there is one for each file.
        known: dict[str, int | None] = dict(cursor)
        if known and not (listing.stats or listing.evicted) and self.db.exists("select 1 from records where published"):
            raise self.vault.unavailable("is empty")
        self._set_stamped_copies_aside(known)
        self._ignore_pending_moves(known)
        for leftover in listing.leftovers:
            with suppress(OSError):
                self.vault.discard(leftover)
        self.skipped.unreadable = {printable(folder): cause for folder, cause in listing.unreadable.items()}
        suspects = [path for path, stat in listing.stats.items() if stat is None or known.get(path) != stat]
        vanished = [path for path in known.keys() - listing.stats.keys() if not listing.hides(path)]
        if suspects or vanished:
            log.debug("of %d files, %d may have changed and %d are gone", len(known), len(suspects), len(vanished))
            self._in_commits(vanished, lambda path: self._mark_missing(self.records.at(path)))
            self._import_changes(suspects, known)
        for key in self._were_copies.keys() - map(path_key, self.skipped.copies):
            self._state.put(_COPIES, key, None)
        drop_long_missing_tasks(self.records, listing)
        return self.skipped

    def _set_stamped_copies_aside(self, known: dict[str, int | None]) -> None:
        for path, original in self.listing.conflict_copies.items():
            # One that is a record already, perhaps by an earlier release, may have a history of its own.
            if path in known or (may_be_typed(path) and not self._has_existed(original)):
                self.listing.stats[path] = None
                continue
            cause = f"it is a sync conflict's copy of {original}"
            if original not in self.listing.stats and not self.listing.hides(original):
                cause += ", which is gone; to keep it, give it that name"
            self.skipped.copies[printable(path)] = printable(cause)

    def _has_existed(self, path: str) -> bool:
        if path in self.listing.stats or self.listing.hides(path) or self.records.at(path):
            return True
        return self.db.exists("select 1 from revisions where path = ?", path)

    def _ignore_pending_moves(self, known: dict[str, int | None]) -> None:
        """Pass over each file that Pulse has yet to move or remove: it is neither new here nor missing there."""
        for record in select_records(self.db, "leaving is not null"):
            old_path = record.leaving or record.path
            if old_path in self.listing.stats or self.listing.hides(old_path):
                for path in (old_path, record.path):
                    self.listing.stats.pop(path, None)
                    known.pop(path, None)
            else:
                with self.db.transaction():
                    self.records.set(record, leaving=None)

    def _import_changes(self, suspects: list[str], known: dict[str, int | None]) -> None:
        """Import files in rounds, from the surest match with a record to the least sure."""
        # Of two files that could be one record, the copy has the longer name.
        ordered = sorted(suspects, key=lambda path: (len(path), path))
        displaced = set(self._import_round([path for path in ordered if path in known], self._import_in_place))
        left = [path for path in ordered if path in displaced or path not in known]
        if self.db.exists("select 1 from records where missing_since is not null"):
            left = self._import_round(left, self._import_returned)
        self._import_round(left, self._import_unmatched)

    def _import_round(self, paths: list[str], take: Callable[[_ChangedFile], bool]) -> list[str]:
        """Offer each changed file to `take`, and return the paths of those that it left."""
        left = []

        def offer(path: str) -> None:
            file = self._read_if_changed(path)
            if file and not take(file):
                left.append(path)

        self._in_commits(paths, offer)
        return left

    def _in_commits(self, paths: Sequence[str], handle: Callable[[str], None]) -> None:
        for start in range(0, len(paths), _FILES_PER_COMMIT):
            with self.db.transaction():
                for path in paths[start : start + _FILES_PER_COMMIT]:
                    handle(path)

    def _read_if_changed(self, path: str) -> _ChangedFile | None:
        try:
            content = self.vault.read_listed(path)
        except OSError as error:
            self._mark_unreadable(path, f"it cannot be read ({error.strerror})")
            return None
        holder = self.records.at(path)
        stat = self.listing.stats[path]
        if content is None:  # It has gone since the listing.
            if not self.vault.is_evicted(path):
                self._mark_missing(holder)
            return None
        if holder and not holder.missing_since and holder.digest == digest_of(content):
            self.records.set(holder, stat=stat)
            return None
        document = Document(content.decode(errors="replace"))
        try:
            file_id = id_of(path, document.fields, holder.id if holder else "")
            kind = kind_of(path, document, None)
        except BadInputError:
            file_id = holder.id if holder else file_stem(path)
            return _ChangedFile(path, content, stat, file_id, kind=None, could_be_task=True, holder=holder)
        return _ChangedFile(path, content, stat, file_id, kind, "status" in document.fields, holder)

    def _import_in_place(self, file: _ChangedFile) -> bool:
        """Import an edit of the record at a file's path. With another id, the file may be another record's."""
        holder = file.holder
        if holder and holder.id == file.id and not self._was_unfinished(holder):
            self._import(file, holder)
            return True
        self._mark_missing(holder)
        return False

    def _import_returned(self, file: _ChangedFile) -> bool:
        """Import a file as the record without a file that has its id or its bytes."""
        candidates = self._missing_with("id", file.id)
        if not file.could_be_task:  # A note that merely has a deleted Task's name is not that Task.
            candidates = [record for record in candidates if record.kind is not Kind.TASK or record.path == file.path]
        candidates.sort(key=lambda record: record.path != file.path)
        for record in candidates + self._missing_with("digest", digest_of(file.content)):
            if not self._was_unfinished(record) and self._may_take_over(file, record):
                self._import(file, record)
                return True
        return False

    def _import_unmatched(self, file: _ChangedFile) -> bool:
        """Import a file as a record that changed its id or was renamed and edited, or as a new one. Or name a copy."""
        holder = file.holder
        is_plain = file.kind is Kind.NOTE and "/" in file.path  # At the top, it may be a copy of MIND.md or its like.
        if file.kind is None or is_plain or (holder and not self._was_unfinished(holder)):
            self._import(file, holder)
            return True
        alike = self._originals.named_like(file.path)
        if number := self._were_copies.get(path_key(file.path)):
            alike.append(number)
        traits = Traits.of(file.path, file.text)
        original = self._originals.copied_by(traits, file.kind, alike)
        if original and not (original.missing_since and self._may_take_over(file, original)):
            self._name_copy(file, original)
        else:
            self._import(file, original or self._renamed_record(file, traits) or holder)
        return True

    def _renamed_record(self, file: _ChangedFile, traits: Traits) -> Record | None:
        current = (self.records.numbered(number) for number in self._originals.renamed_to(traits, file.kind))
        return next((record for record in current if record.missing_since and self._may_take_over(file, record)), None)

    def _name_copy(self, file: _ChangedFile, original: Record) -> None:
        cause = f"it is a copy of {original.path}"
        if original.kind is Kind.TASK:
            cause += "; with another name and heading it would be a Task of its own"
        self.skipped.copies[file.path] = cause
        self._state.put(_COPIES, path_key(file.path), original.number)

    def _may_take_over(self, file: _ChangedFile, missing: Record) -> bool:
        """Whether a file may become a record's. A copy that was left lying must not bring back what was closed."""
        return path_key(file.path) not in self._were_copies or (missing.is_open and missing.kind is file.kind)

    def _was_unfinished(self, record: Record) -> bool:
        """Whether a record's file was never more than empty or broken, as a copy is while it downloads."""
        if record.kind is not Kind.NOTE or not (record.problem or record.digest == digest_of(b"")):
            return False
        return not self.db.exists("select 1 from revisions where record = ? and sound and text != ''", record.number)

    def _missing_with(self, column: str, value: str) -> list[Record]:
        condition = f"{column} = ? and missing_since is not null order by missing_since desc"
        return select_records(self.db, condition, value)

    def _import(self, file: _ChangedFile, record: Record | None) -> None:
        if record and record.published < record.revision:
            # Publishing merges the two sides. It only needs to know where the file is now.
            self.records.set(record, path=file.path, missing_since=None)
            return
        why = self._reason_to_import(file, record) if record else FOUND
        if record and why is None:
            self.records.set(record, missing_since=None, stat=file.stat)
            return
        imported = import_file(self.records, record, file.path, file.content, why or EDITED)
        self.records.set(imported, stat=file.stat)
        if imported.problem and imported.kind is Kind.NOTE:
            imported = self._with_own_id(imported, file)
        if record is None or record.path != file.path:
            self._originals.note(imported)

    def _reason_to_import(self, file: _ChangedFile, record: Record) -> str | None:
        """Return why a file makes a new revision of its record, or None if it holds the current one."""
        if record.kind in _TOLD_IF_OLDER and self._is_older(file.text, record):
            return OLDER
        if record.path != file.path:
            return RENAMED
        if record.problem or self.records.text(record).encode() != file.content:
            return EDITED
        return None

    def _is_older(self, text: str, record: Record) -> bool:
        """Whether a text is that of an earlier revision. The newest one, on its return, is not."""
        wanted = comparable(text)
        texts = History(self.db).sound_texts(record.number, (DELETED, OLDER))
        matches = (comparable(earlier) == wanted for earlier in texts)
        return not next(matches, True) and any(matches) and comparable(self.records.text(record)) != wanted

    def _with_own_id(self, record: Record, file: _ChangedFile) -> Record:
        """Give an id of its own to a new Task or WorkThread that has another's, as one made from a template does."""
        if file.kind not in OBLIGATION_KINDS or not self.records.named(file.kind, file.id):
            return record
        own_id = file_stem(file.path)
        if self.records.named(file.kind, own_id):
            own_id += f"-{path_key(file.path)[:4]}"
        try:
            text = Document(file.content.decode()).with_fields({"id": own_id}).text
            description = self.records.describe(record, file.path, text)
        except (BadInputError, UnicodeDecodeError):
            return record
        return self.records.append(record, file.path, text, description, author="pulse", why="given an id of its own")

    def _mark_unreadable(self, path: str, cause: str) -> None:
        record = self.records.at(printable(path))
        if record and record.path == path and not record.missing_since and record.published == record.revision:
            # With no digest, whatever can next be read there is imported, which clears the problem.
            self.records.set(record, problem=cause, digest=None, stat=None)
        else:
            self.skipped.unreadable[printable(path)] = cause

    def _mark_missing(self, record: Record | None) -> None:
        if record and record.published and not record.missing_since:
            self.records.set(record, missing_since=missing_from_now(self.records), stat=None)
