"""Canon as it was after one transaction, as plain data, and a scratch canon made from that."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from canon.database import Database
from canon.errors import BadInputError
from canon.history import MERGED, OWNER, History
from canon.kinds import Kind, file_stem
from canon.records import Record
from canon.store import VAULT_PATHS, Canon
from canon.sync import import_file
from canon.text import name_key
from canon.vault import ScratchVault

Snapshot = dict[str, list[dict[str, Any]]]

_LOGS = ("signals", "messages", "receipts", "marks", "evidence")
# Some plain notes matter: a wake may adopt one as a person's, and a note of the owner's own type is plain to canon.
_RECORDS_OF_USE = f"""select record from revisions where kind != '{Kind.NOTE}' or author like 'wake %'
                      union select record from links where relation in ('last_contact', 'follow_up')"""
# A Task or a wait needs its whole history. Of the rest, each side's last sound and broken revisions will do.
_REVISIONS = f"""select record, max(revision) as revision, seq, at, author, why, path, text, removed from revisions
                 where seq <= ? and record in ({_RECORDS_OF_USE})
                 group by record, sound, author = '{OWNER}', why = '{MERGED}',
                 iif(kind in ('{Kind.TASK}', '{Kind.WORK_THREAD}'), revision, 0)
                 order by seq, record, revision"""
_OTHER_NOTES = f"""select record, max(revision) as revision, seq, at, author, why, path, '' as text, removed
                   from revisions where seq <= ? and record not in ({_RECORDS_OF_USE}) group by record"""
_STATE = "select space, key, value, max(seq) as seq from state where seq <= ? group by space, key"
_UNSETTLED = {"status": "pending", "settled_seq": None, "result": None, "reason": None}


def snapshot(db: Database, seq: int) -> Snapshot:
    """Return canon's rows as of a `seq` that `Canon.pin` gave. Plain notes that no wake has use for are left out."""
    tables = {name: [_as_of(row, seq) for row in db.tables[name].rows_where("seq <= ?", [seq])] for name in _LOGS}
    tables["state"] = list(db.tables.query(_STATE, [seq]))
    tables["revisions"] = _with_whole_texts(db, list(db.tables.query(_REVISIONS, [seq]))) + _namesakes(db, seq)
    tables["counter"] = [{"seq": seq}]
    return tables


def restore(tables: Snapshot, clock: Callable[[], datetime]) -> Canon:
    """Build a canon in memory from a snapshot. Nothing done to it reaches a disk."""
    db = Database(None, clock)
    vault = ScratchVault()
    canon = Canon(db, vault)
    with db.transaction():
        for name in (*_LOGS, "state"):
            table = db.tables.table(name)
            columns = table.columns_dict.keys()
            if not all(row.keys() <= columns for row in tables[name]):
                raise BadInputError(f"The recording's {name} have columns that this Pulse does not know.")
            table.insert_all(tables[name])
        restored: dict[int, Record] = {}
        for row in tables["revisions"]:
            record = restored.pop(row["record"], None)  # Put back last, so that the order is that of the last writes.
            restored[row["record"]] = _restore_revision(canon, record, row)
        db.clock = clock
        _restore_files(canon, vault, list(restored.values()))
        db.run("update counter set seq = ?", tables["counter"][0]["seq"])
    return canon


def _with_whole_texts(db: Database, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Put its text in the place of each revision's delta."""
    packed = {(row["record"], row["revision"]): row for row in rows if isinstance(row["text"], bytes)}
    for record in {record for record, _ in packed}:
        for revision in History(db).newest_first(record):
            if row := packed.get((record, revision.revision)):
                row["text"] = revision.text
    return rows


def _namesakes(db: Database, seq: int) -> list[dict[str, Any]]:
    """Return, without their text, the plain notes for whose sake a later wake gave a person's note another name."""
    paths = db.column("select distinct path from revisions where seq > ? and path like '% (person)%'", seq)
    names = {name_key(file_stem(path).partition(" (person)")[0]) for path in paths}
    if not names:
        return []
    rows = db.tables.query(_OTHER_NOTES, [seq])
    return [row for row in rows if not row["removed"] and name_key(file_stem(row["path"])) in names]


def _as_of(row: dict[str, Any], seq: int) -> dict[str, Any]:
    """Return a row as it was at a `seq`: a signal or message that was settled later is pending again."""
    if (row.get("loose_seq") or 0) > seq:
        return row | dict.fromkeys(("loose_end", "loose_seq", "alias", "first_name", "addressees"))
    if (row.get("settled_seq") or 0) <= seq:
        return row
    return {name: _UNSETTLED.get(name, value) for name, value in row.items()}


def _restore_revision(canon: Canon, record: Record | None, row: dict[str, Any]) -> Record:
    """Add a revision as the write path would, then give it the number, `seq` and author that it had."""
    canon.db.clock = lambda: datetime.fromisoformat(row["at"])
    if record and row.get("removed"):
        record = canon.records.remove(record, author=row["author"], why=row["why"])
    else:
        record = import_file(canon.records, record, row["path"], row["text"].encode(), row["why"])
    update = "update revisions set revision = ?, seq = ?, author = ? where record = ? and revision = ?"
    canon.db.run(update, row["revision"], row["seq"], row["author"], record.number, record.revision)
    canon.records.set(record, revision=row["revision"], published=row["revision"])
    return canon.records.numbered(record.number)


def _restore_files(canon: Canon, vault: ScratchVault, records: list[Record]) -> None:
    """Give each record its file, or mark it missing. Of several at one path, the last to be written has the file."""
    missing = set(canon.state.get(VAULT_PATHS, "missing") or ())
    holders = {record.path: record for record in records}
    for record in records:
        if record.missing_since:
            continue
        if record.path in missing or holders[record.path] is not record:
            canon.records.set(record, missing_since=canon.db.now)
        else:
            vault.files[record.path] = canon.records.text(record).encode()
