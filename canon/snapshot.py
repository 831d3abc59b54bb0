"""Canon as it was after one transaction, as plain data, and a scratch canon made from that."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from canon.database import Database
from canon.errors import BadInputError
from canon.history import MERGED
from canon.kinds import Kind
from canon.records import Record
from canon.store import VAULT_PATHS, Canon
from canon.sync import import_file
from canon.vault import ScratchVault

Snapshot = dict[str, list[dict[str, Any]]]

_LOGS = ("signals", "messages", "receipts", "marks", "evidence")
_OF_USE = """select record from revisions where kind != ?2 or author like 'wake %'
             union select record from links where relation in ('last_contact', 'follow_up')"""
"""A wake may adopt a plain note as a person's, and a note of one of the owner's own types is a plain one to canon."""
_UNSETTLED = {"status": "pending", "settled_seq": None, "result": None, "reason": None}


def snapshot(db: Database, seq: int) -> Snapshot:
    """`seq` is one that `Canon.pin` gave. Plain notes that no wake has use for are left out."""
    tables = {
        table: [_as_of(dict(row), seq) for row in db.rows(f"select * from {table} where seq <= ?", seq)]
        for table in _LOGS
    }
    state = db.rows("select space, key, value, max(seq) as seq from state where seq <= ? group by space, key", seq)
    # A Task needs its whole history. Of the rest, the owner's and Pulse's last sound and broken revisions will do.
    revisions = db.rows(
        f"""select record, max(revision) as revision, seq, at, author, why, path, text, removed from revisions
           where seq <= ?1 and record in ({_OF_USE})
           group by record, sound, author = 'owner', why = ?4, iif(kind = ?3, revision, 0)
           order by seq, record, revision""",
        seq,
        Kind.NOTE,
        Kind.TASK,
        MERGED,
    )
    return tables | {
        "state": [dict(row) for row in state],
        "revisions": [dict(row) for row in revisions],
        "counter": [{"seq": seq}],
    }


def _as_of(row: dict[str, Any], seq: int) -> dict[str, Any]:
    if (row.get("settled_seq") or 0) <= seq:
        return row
    return {name: _UNSETTLED.get(name, value) for name, value in row.items()}


def restore(tables: Snapshot, clock: Callable[[], datetime]) -> Canon:
    """A canon in memory. Nothing done to it reaches a disk."""
    vault = ScratchVault()
    canon = Canon(Database(None, clock), vault)
    db = canon.db
    with db.transaction():
        for table in (*_LOGS, "state"):
            if any(not row.keys() <= db.tables.table(table).columns_dict.keys() for row in tables[table][:1]):
                raise BadInputError(f"The recording's {table} have columns that this Pulse does not know.")
            db.tables.table(table).insert_all(tables[table])
        restored: dict[int, Record] = {}
        for row in tables["revisions"]:
            restored[row["record"]] = _restore_revision(canon, restored.pop(row["record"], None), row)
        db.clock = clock
        missing = set(canon.state.get(VAULT_PATHS, "missing") or ())
        holders = {record.path: record for record in restored.values()}  # The last to be written there.
        for record in restored.values():
            if record.missing_since:
                continue
            if record.path in missing or holders[record.path] is not record:
                canon.records.set(record, missing_since=db.now)
            else:
                vault.files[record.path] = canon.records.text(record).encode()
        db.run("update counter set seq = ?", tables["counter"][0]["seq"])
    return canon


def _restore_revision(canon: Canon, record: Record | None, row: dict[str, Any]) -> Record:
    canon.db.clock = lambda: datetime.fromisoformat(row["at"])
    if record and row.get("removed"):
        record = canon.records.remove(record, author=row["author"], why=row["why"])
    else:
        record = import_file(canon.records, record, row["path"], row["text"].encode(), row["why"])
    canon.db.run(
        "update revisions set revision = ?, seq = ?, author = ? where record = ? and revision = ?",
        *(row["revision"], row["seq"], row["author"], record.number, record.revision),
    )
    canon.records.set(record, revision=row["revision"], published=row["revision"])
    return canon.records.numbered(record.number)
