"""The home's SQLite database: one connection, one write lock, and numbered transactions."""

import fcntl
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from canon.dates import stamp
from canon.errors import StorageError

if TYPE_CHECKING:
    import sqlite_utils

log = logging.getLogger(__name__)
SCHEMA_VERSION = 6
"""How many migrations there are. Kept here so that opening a current database does not load them."""
_BUSY_SECONDS = 20
_MOMENT = 0.5
_LOCK_TRIES = 20


class Database:
    """A connection whose transactions are numbered. Rows carry that `seq`, so it names a past state of canon."""

    def __init__(self, path: Path | None, clock: Callable[[], datetime]) -> None:
        self.path = path
        self.clock = clock
        self._locked = False
        self._patience: float | None = None
        # A source's worker thread may load its marks while the wake waits for it.
        self.connection = sqlite3.connect(
            path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.connection.row_factory = sqlite3.Row
        self.connection.execute("pragma synchronous = full")
        # The log is removed when the last connection closes. While `pulse listen` runs, that may be never.
        self.connection.execute("pragma journal_size_limit = 4000000")
        if self.value("pragma user_version") != SCHEMA_VERSION:
            self._migrate()

    def close(self) -> None:
        self.connection.close()

    def expect_many_writes(self) -> None:
        """Use up to 64 MB each of cache and log. Keys are digests, so each batch touches pages all over the indexes."""
        self.run("pragma cache_size = -64000")
        self.run("pragma wal_autocheckpoint = 16000")
        self.run("pragma journal_size_limit = 80000000")

    def copy(self, clock: Callable[[], datetime]) -> "Database":
        """Return a database in memory with the same content."""
        copy = Database(None, clock)
        self.connection.backup(copy.connection)
        return copy

    @property
    def now(self) -> str:
        return stamp(self.clock())

    @property
    def seq(self) -> int:
        """The number of the transaction that is open, else of the last one."""
        return int(self.value("select seq from counter"))

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the lock of every write, to the database and the vault. SQLite before 3.51.3 can race two writers."""
        if self._locked or self.path is None:
            yield
            return
        with self.path.with_suffix(".lock").open("a") as file:
            _take_lock(file.fileno(), self._patience)
            self._locked = True
            try:
                yield
            finally:
                self._locked = False

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Let a block's writes wait only a moment for another process, then raise an OSError or sqlite3's error."""
        before, self._patience = self._patience, _MOMENT
        self.run(f"pragma busy_timeout = {_MOMENT * 1000:.0f}")
        try:
            yield
        finally:
            self._patience = before
            self.run(f"pragma busy_timeout = {(before or _BUSY_SECONDS) * 1000:.0f}")

    @contextmanager
    def transaction(self, *, numbered: bool = True) -> Iterator[None]:
        """Commit a block's writes together, or none of them. Inside another transaction it joins that one.

        One that writes only derived data takes no number, since it changes no state of canon.
        """
        if self.connection.in_transaction:
            yield
            return
        with self.lock():
            self.run("begin immediate")
            try:
                if numbered:
                    self.run("update counter set seq = seq + 1")
                yield
                self.run("commit")
            finally:
                self.connection.rollback()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Undo a block's writes if it raises, within a transaction that goes on either way."""
        self.run("savepoint part")
        try:
            yield
        except BaseException:
            if self.connection.in_transaction:  # A full disk ends the whole transaction by itself.
                self.run("rollback to part")
                self.run("release part")
            raise
        self.run("release part")

    def run(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        return self.run(sql, *parameters).fetchall()

    def row(self, sql: str, *parameters: object) -> sqlite3.Row | None:
        row: sqlite3.Row | None = self.run(sql, *parameters).fetchone()
        return row

    def value(self, sql: str, *parameters: object) -> Any:
        """Return the first column of the first row, or None if there is no row."""
        row = self.row(sql, *parameters)
        return row[0] if row else None

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.run(sql, *parameters)]

    def exists(self, sql: str, *parameters: object) -> bool:
        return self.row(sql, *parameters) is not None

    def insert(self, sql: str, row: Mapping[str, object]) -> bool:
        """Run an insert with named parameters, and tell whether it added a row. `:seq` and `:now` are filled in."""
        return self.connection.execute(sql, {"seq": self.seq, "now": self.now, **row}).rowcount > 0

    @cached_property
    def tables(self) -> "sqlite_utils.Database":
        """The same connection through sqlite-utils. Importing that loads numpy, so no step of a wake uses it."""
        import sqlite_utils

        return sqlite_utils.Database(self.connection, recursive_triggers=False, execute_plugins=False)

    def integrity_error(self) -> str | None:
        """Return SQLite's first complaint about the file, if it has one."""
        verdict: str = self.value("pragma integrity_check(1)")
        return None if verdict == "ok" else verdict

    def save_copy(self, path: Path) -> None:
        self.run("vacuum into ?", str(path))

    def _migrate(self) -> None:
        from canon.migrations import migrate

        with self.lock():
            version = self.value("pragma user_version")
            if version > SCHEMA_VERSION:
                raise StorageError(f"{self.path} was written by a newer Pulse. Upgrade Pulse to open it.")
            if 0 < version < SCHEMA_VERSION:
                log.info("migrating the database from version %d to %d", version, SCHEMA_VERSION)
            self.run("pragma journal_mode = wal")
            migrate(self.tables)


class Queries:
    """The base of each group of named queries. In their SQL, `+column` keeps SQLite from using that column's index."""

    def __init__(self, db: Database) -> None:
        self.db = db


def _take_lock(descriptor: int, seconds: float | None) -> None:
    """Lock a file. Raises BlockingIOError if another process holds it for longer than `seconds`."""
    if seconds is None:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        return
    for _ in range(_LOCK_TRIES):
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(seconds / _LOCK_TRIES)
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def prepare_restored_copy(path: Path) -> None:
    """Make what `Database.save_copy` wrote fit for use. Raises sqlite3.DatabaseError if it is damaged."""
    with closing(sqlite3.connect(path)) as connection:
        if connection.execute("pragma quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError
        connection.execute("pragma journal_mode = wal")  # A vacuumed copy has lost it.
