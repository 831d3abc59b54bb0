"""Canon, and its one write path."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

from canon.conversation import ConversationStore
from canon.copies import stamped_original
from canon.database import Database
from canon.dates import stamp
from canon.errors import BadInputError, ConflictError, NotFoundError, StorageError
from canon.history import History
from canon.index import Index
from canon.kinds import Kind, as_task_at
from canon.ledger import Ledger, Receipts, Wakes
from canon.loose_ends import LooseEnds
from canon.markdown.document import Document
from canon.markdown.headings import DEFAULT_HEADINGS, SectionHeadings, current_headings
from canon.memos import StoredMemos
from canon.missing import GRACE
from canon.publisher import Publisher
from canon.records import Record, Records, select_records
from canon.signals import Signals
from canon.state import Space, State
from canon.sync import Scan, SkippedFiles, digest_of
from canon.tasks import Tasks
from canon.vault import MAX_FILE_BYTES, ScratchVault, Vault
from canon.vectors import Vectors

VAULT_PATHS = Space("vault", list[str])
"""Under `missing`, the paths whose files were gone at the last `Canon.pin`."""
_HEADINGS = Space("headings", SectionHeadings)
"""Under `indexed`, the headings by which the index has read the notes."""


@dataclass(frozen=True, slots=True)
class Change:
    """A write, move or removal of one file."""

    path: str
    expected: int
    """The revision that the new text was decided from. 0 creates."""
    text: str | None
    """None removes the file. Its history stays."""
    to: str | None = None
    """A vacant path to which the record moves."""


class Canon:
    """The database and the vault together. A change is committed to the first, then published to the second."""

    def __init__(self, db: Database, vault: Vault) -> None:
        self.db = db
        self.vault = vault
        self.records = Records(db)
        self.history = History(db)
        self.index = Index(db)
        self.vectors = Vectors(db)
        self.memos = StoredMemos(db)
        self.tasks = Tasks(db)
        self.wakes = Wakes(db)
        self.state = State(db)
        self.signals = Signals(db)
        self.receipts = Receipts(db)
        self.ledger = Ledger(db)
        self.loose_ends = LooseEnds(db)
        self.conversation = ConversationStore(db)

    def scratch(self, clock: Callable[[], datetime] | None = None) -> "Canon":
        """Return a copy for a dry run. Nothing done to it reaches a disk."""
        return Canon(self.db.copy(clock or self.db.clock), ScratchVault(self.vault))

    def sync(self) -> SkippedFiles:
        """Finish what a crash cut short, then import manual edits. In that order, no crash passes for an edit."""
        with self.db.lock():
            Publisher(self.records, self.vault, scanned=False).run()
            skipped = self.scan()
            skipped.unreadable |= Publisher(self.records, self.vault).run()
        return skipped

    def sync_for(self, record: Record | None) -> None:
        """Sync for a command about one record. While its file is as Pulse left it, no other is looked at."""
        with self.db.lock():
            is_current = record is not None and _is_sound(record) and not self._changed_on_disk(record.path)
            if not is_current or self.records.unpublished() or self._headings_changed():
                self.sync()

    def scan(self) -> SkippedFiles:
        """Import manual edits, and write no record's file."""
        with self.db.lock():
            if self._headings_changed():
                with self.db.transaction():
                    self.records.index_entities_again()
                    self.state.put(_HEADINGS, "indexed", current_headings())
            return Scan(self.records, self.vault).run()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit changes together with messages and signals. Their files are published once it ends."""
        outermost = not self.db.connection.in_transaction
        with self.db.lock():
            with self.db.transaction():
                seq = self.db.seq
                yield
            if outermost:
                self._publish(seq)

    def find(self, path: str) -> Record | None:
        """Return the record at a path, or None. Only a Task outlives its file."""
        record = self.records.at(path)
        if record and record.missing_since and record.kind is not Kind.TASK:
            return None
        return record

    def get(self, path: str) -> Record:
        """Return the record at a path as someone typed it. Raises BadInputError if there is none."""
        checked = self.vault.checked(path)
        record = self.find(checked)
        if record is None:
            self._require_vacant(checked)
            raise NotFoundError(f"The vault has no {path}. `pulse search TEXT` finds a file by its words.")
        return record

    def text_at(self, path: str) -> str:
        """Return the text of the record at a path, or an empty one."""
        record = self.find(path)
        return self.records.text(record) if record else ""

    def is_vacant(self, path: str) -> bool:
        try:
            return self.vault.read(path) is None and not self.vault.is_evicted(path)
        except OSError:
            return False

    def commit(self, changes: Sequence[Change], *, author: str, why: str) -> list[Record]:
        """Apply all changes or none. Raises ConflictError if any expects another revision than the current one."""
        changes = [self._checked(change) for change in changes]
        paths = [path for change in changes for path in (change.path, change.to) if path]
        if len(set(paths)) < len(paths):
            raise BadInputError("One commit cannot change the same file twice.")
        with self.db.lock():
            if any(self._changed_on_disk(path) for path in paths):
                self.scan()
            # A savepoint, because a caller inside a wider transaction may catch the conflict and carry on.
            with self.transaction(), self.db.savepoint():
                written = [self._apply(change, author, why) for change in changes]
            return [self.records.numbered(record.number) for record in written]

    def fresh(self, record: Record) -> Record:
        """Return the record as its file has it now, wherever that file has gone."""
        if self._changed_on_disk(self.records.numbered(record.number).path):
            self.scan()
        return self.records.numbered(record.number)

    def edit(self, record: Record, decide: Callable[[Document], Document], *, author: str, why: str) -> Record:
        """Re-read a record and commit what `decide` makes of it. On a conflict it decides again."""
        with self.db.lock():
            while True:
                record = self.fresh(record)
                holder = self.records.at(record.path)
                if record.problem or (holder and holder.number != record.number):
                    cause = record.problem or "another record has taken its place"
                    raise BadInputError(f"{record.path} is left alone, because {cause}. Mend the file first.")
                text = decide(Document(self.records.text(record))).text
                expected = record.revision if self.find(record.path) else 0
                with suppress(ConflictError):
                    return self.commit([Change(record.path, expected, text)], author=author, why=why)[0]

    def read_back(self, since: int) -> None:
        """Check that every revision after a `seq` has reached its file, or has been built on there by the owner."""
        with self.db.lock():
            for record in self.index.written_since(since):
                if self.vault.is_evicted(record.path):
                    continue
                record = self.fresh(record)
                if record.published < record.revision or record.leaving:
                    cause = "does not hold what was just written"
                    raise StorageError(f"{record.path} {cause}. Run `pulse doctor`.", cause)

    def pin(self) -> int:
        """Return a `seq` that names canon as it is now, first noting which files are gone: history does not say."""
        query = """select path from records as gone where missing_since is not null
                   and not exists (select 1 from records where path = gone.path and missing_since is null)"""
        self.state.put(VAULT_PATHS, "missing", sorted(self.db.column(query)) or None)
        return self.db.seq

    def restore_vault(self) -> int:
        """Write back from history every record whose file is gone, or went in the last day. Returns how many."""
        self.vault.root.mkdir(parents=True, exist_ok=True)
        with self.db.lock():
            with suppress(StorageError):  # An empty vault is what this is for.
                self.scan()
            with self.transaction():
                removed = "(select removed from revisions where record = number and revision = records.revision)"
                condition = f"coalesce(missing_since > ?, true) and not {removed}"
                recent = select_records(self.db, condition, stamp(self.db.clock() - GRACE))
                holders = [record for record in recent if self.records.at(record.path) == record]
                lost = [record for record in holders if self.is_vacant(record.leaving or record.path)]
                for record in lost:
                    self.records.set(record, published=0, digest=None, missing_since=None, leaving=None)
        return len(lost)

    def _publish(self, seq: int) -> None:
        """Write out what is committed. Raises only for a file that this transaction wrote; `sync` names the others."""
        waiting = select_records(self.db, "published < revision and published")
        # Each is read, so that a replay, which numbers records otherwise, makes the same reads.
        changed = [record for record in waiting if self._changed_on_disk(record.path)]
        if changed:
            self.scan()
        for path, cause in Publisher(self.records, self.vault).run().items():
            if self.db.exists("select 1 from revisions where seq = ? and path = ?", seq, path):
                raise StorageError(
                    f"{self.vault.root / path} is out of date: {cause}. "
                    "The change is kept, and is written by the first command after you mend that.",
                    cause,
                )

    def _headings_changed(self) -> bool:
        return current_headings() != (self.state.get(_HEADINGS, "indexed") or DEFAULT_HEADINGS)

    def _require_vacant(self, path: str) -> None:
        if not self.is_vacant(path):
            raise BadInputError(f"{path} exists but is no record, so it is left alone. `pulse doctor` says why.")

    def _changed_on_disk(self, path: str) -> bool:
        """Whether a path holds anything else than the database last saw there."""
        try:
            record = self.records.at(path)
            content = self.vault.read(record.leaving if record and record.leaving else path)
        except OSError:
            return True
        if content is None:
            return record is not None and record.published > 0 and not record.missing_since
        return record is None or record.missing_since is not None or record.digest != digest_of(content)

    def _checked(self, change: Change) -> Change:
        path = self.vault.checked(change.path)
        to = self.vault.checked(change.to or change.path)
        if stamped_original(to) and not self.records.at(to):
            raise BadInputError(f"{to} is named like a sync conflict's copy, which is no record. Rename it.")
        return Change(path, change.expected, change.text, None if to == path else to)

    def _apply(self, change: Change, author: str, why: str) -> Record:
        record = self._base_of(change)
        if change.text is not None and change.to is None:
            return self._write(record, change.path, change.text, author, why)
        if record is None or self.find(change.path) is None:
            raise NotFoundError(f"The vault has no {change.path}, so it cannot be moved or removed.")
        if record.kind is Kind.RESIDENT:
            raise BadInputError(f"{change.path} binds the vault to its resident, and stays where it is.")
        on_disk = None if record.missing_since else (record.leaving or record.path)
        if change.text is None or change.to is None:
            self.records.set(record, leaving=on_disk)
            return self.records.remove(record, author=author, why=why)
        self._begin_move(record, on_disk, change.to)
        return self._write(record, change.to, change.text, author, why)

    def _base_of(self, change: Change) -> Record | None:
        """Return the record that a change builds on. Raises unless the change was decided from its current revision."""
        path = change.path
        record = self.records.at(path)
        current = self.find(path)
        revision = current.revision if current else 0
        if record is None or (record.missing_since and not self.vault.is_evicted(path)):
            self._require_vacant(path)
        elif record.problem and record.digest is None:
            raise BadInputError(f"{path} is left alone, because {record.problem}. Mend the file first.")
        creates_anew = change.expected == 0 and current is not None and current.missing_since is not None
        if change.expected != revision and not creates_anew:
            raise ConflictError(path, change.expected, revision)
        return record

    def _begin_move(self, record: Record, on_disk: str | None, to: str) -> None:
        """Check that the new path is free, and note where publishing will find the file."""
        holder = self.records.at(to)
        if holder and not holder.missing_since:
            raise ConflictError(to, 0, holder.revision)
        if to == on_disk:  # It moves back before its first move was published.
            self.records.set(record, leaving=None)
        else:
            self._require_vacant(to)
            self.records.set(record, leaving=on_disk)

    def _write(self, record: Record | None, path: str, text: str, author: str, why: str) -> Record:
        if len(text.encode()) > MAX_FILE_BYTES:
            raise BadInputError(f"{path} was not written: it would be larger than {MAX_FILE_BYTES // 1_000_000} MB.")
        if record and _is_sound(record) and (record.path, self.records.text(record)) == (path, text):
            return record
        try:
            if record and record.kind is Kind.TASK and record.path != path:
                text = as_task_at(path, text, record.id)
            description = self.records.describe(record, path, text)
        except BadInputError as error:
            raise BadInputError(f"{path} was not written, because {error}.") from None
        record = self.records.append(record, path, text, description, author=author, why=why)
        self.records.set(record, missing_since=None)
        return record


def _is_sound(record: Record) -> bool:
    """Whether a record has a file, and that file parses."""
    return not record.missing_since and not record.problem
