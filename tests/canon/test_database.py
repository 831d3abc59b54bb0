import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest
import sqlite_utils

from canon import vault
from canon.database import SCHEMA_VERSION
from canon.errors import BadInputError, StorageError
from canon.ledger import LedgerEntry
from canon.migrations import migrate
from canon.purge import Purge
from canon.search import search
from canon.snapshot import restore, snapshot
from canon.state import Space
from canon.tasks import Scope
from tests.canon.desk import task
from tests.resident import LEASE, at, files_under

BIKE = "tasks/bike.md"
STAT_SCAN = "select path, stat from records where missing_since is null"
SPACE = Space("space", str | int)


def test_the_schema_version_is_the_number_of_migrations():
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
        migrate(sqlite_utils.Database(connection))
        migrate(sqlite_utils.Database(connection))
        assert connection.execute("pragma user_version").fetchone() == (SCHEMA_VERSION,)


def test_a_newer_schema_is_refused(desk):
    desk.canon.db.run(f"pragma user_version = {SCHEMA_VERSION + 1}")
    with pytest.raises(StorageError, match="Upgrade Pulse"):
        desk.open()


def test_commits_are_durable(desk):
    assert [desk.canon.db.value(f"pragma {name}") for name in ("journal_mode", "synchronous")] == ["wal", 2]


def test_search_takes_no_character_for_an_operator(desk):
    desk.put("a.md", '# Plans\n\nOther.\n- What\'s the follow-up on "café" leases, not near?\n')
    for text in ["follow-up", "what's", '"cafe', "LEASE", "NOT", "NEAR(", "lease*", "lease -", "^lease", "lease\0"]:
        assert [hit.text for hit in search(desk.canon.db, text)] == [
            'What\'s the follow-up on "café" leases, not near?'
        ]
    for text in ["", '"', "*", "lease OR boat", "title:plans"]:
        assert search(desk.canon.db, text) == []


def test_search_follows_edits_and_deletions(desk):
    desk.put("a.md", "boat")
    desk.put("b.md", "boat")
    desk.save("a.md", "train")
    (desk.vault / "b.md").unlink()
    desk.canon.sync()
    assert (search(desk.canon.db, "boat"), [hit.path for hit in search(desk.canon.db, "train")]) == ([], ["a.md"])


def test_pruning_keeps_what_the_remaining_wakes_and_the_owner_need(desk):
    canon, db = desk.canon, desk.canon.db
    desk.save("NOW.md", "mine")
    canon.sync()
    canon.state.put(SPACE, "old", "kept")
    for day, status in enumerate(["todo", "doing", "waiting", "done"]):
        desk.now += timedelta(days=1)
        with canon.transaction():
            desk.put("NOW.md", f"day {day}")
            desk.put(BIKE, task("bike", status))
            canon.state.put(SPACE, "day", day)
            canon.state.put(SPACE, "passing", None if day else "soon removed")
            canon.receipts.add("mail", "empty", 0, {})
            canon.wakes.add(f"w{day}", db.seq, f"recording {day}")
            canon.wakes.prune(desk.now - timedelta(days=1))
    assert list(canon.wakes.latest(9)) == ["recording 3", "recording 2"]
    assert [revision.text for revision in desk.history("NOW.md")] == ["mine", "day 2", "day 3"]
    assert len(desk.history(BIKE)) == 4
    assert [value for (value,) in db.rows("select value from state order by seq")] == ['"kept"', "2", "3"]
    assert len(canon.receipts.since("mail", desk.now - timedelta(days=9))) == 2


def test_a_snapshot_restores_canon_as_it_was_and_reaches_no_disk(desk):
    canon = desk.canon
    desk.add("bike", "roof")
    desk.put(BIKE, task("bike", "doing"))
    signal = canon.signals.add("change", "key")
    canon.conversation.add("notice", "task", "New")
    canon.state.put(SPACE, "key", 1)
    seq, tasks = canon.db.seq, desk.tasks()
    desk.put(BIKE, task("bike", "done"))
    desk.add("boat")
    canon.conversation.settle("notice", "delivered")
    canon.state.put(SPACE, "key", 2)
    files = files_under(desk.vault)
    past = restore(snapshot(canon.db, seq), lambda: desk.now)
    past.sync()
    assert {found.id: (found.record.path, found.status) for found in past.tasks.every()} == tasks
    assert (past.state.get(SPACE, "key"), past.signals.get(signal).status) == (1, "pending")
    assert [message.key for message in past.conversation.pending()] == ["notice"]
    assert past.edit(past.get(BIKE), lambda text: text.with_title("New"), author="pulse", why="").revision == 3
    assert files_under(desk.vault) == files
    past.db.close()


def test_a_snapshot_with_an_unknown_column_in_any_row_is_refused(desk):
    for key in "ab":
        desk.canon.signals.add("change", key)
    tables = snapshot(desk.canon.db, desk.canon.db.seq)
    tables["signals"][1]["priority"] = 1
    with pytest.raises(BadInputError, match="does not know"):
        restore(tables, lambda: desk.now)


def test_a_task_that_the_portfolio_does_not_list_comes_last_unless_it_is_underway(desk):
    for name in ("bike", "roof", "boat"):
        desk.put(f"tasks/{name}.md", task(name, "doing"))
    desk.put("Portfolio.md", "- [[boat]]\n- [[bike]]\n")
    assert [found.id for found in desk.canon.tasks.by_position(Scope.OPEN)] == ["boat", "bike", "roof"]
    assert [found.id for found in desk.canon.tasks.by_position(Scope.UNDERWAY)] == ["roof", "boat", "bike"]


def test_a_task_with_a_blank_person_is_not_everybodys(desk):
    desk.put(BIKE, task("bike").replace("Ana", '" "'))
    assert desk.canon.tasks.open_with("Bob") == []


def test_a_forgotten_message_no_longer_counts_as_one_in_an_unknown_language(desk):
    ledger, db = desk.canon.ledger, desk.canon.db
    names = dict.fromkeys(("key", "wake", "source", "ref", "echo", "thread", "person", "reason"), "x")
    ledger.add(LedgerEntry(**names, from_owner=False, at=db.now, verdict="silent", unknown_language=True))
    assert ledger.count_unknown_language(desk.now) == 1
    Purge(db).blank_ledger_entries(["x"])
    assert ledger.count_unknown_language(desk.now) == 0


def test_an_idle_sync_reads_no_file_and_writes_nothing(desk, monkeypatch):
    monkeypatch.setattr(vault, "_SETTLE_NS", -(10**12))
    desk.add("bike")
    desk.canon.sync()
    seq = desk.canon.db.seq
    monkeypatch.setattr(vault.Vault, "read", lambda _, path: pytest.fail(f"read {path}"))
    desk.canon.sync()
    assert desk.canon.db.seq == seq


def walks_among(statements, db):
    """Return the statements that SQLite answers by going through a table that grows."""
    bounded = ("counter", "VIRTUAL TABLE", "records_unpublished", "search_config")
    return {
        statement
        for statement in set(statements)
        if statement.startswith(("select", "update", "delete"))
        for step in db.rows(f"explain query plan {statement}")
        if step["detail"].startswith("SCAN") and not any(name in step["detail"] for name in bounded)
    }


def test_only_the_stat_scan_walks_a_whole_table(sam, monkeypatch):
    sam.hear("1", LEASE)
    sam.run("task", "add", "Fix the bike")
    sam.wake(at("09:00"))
    statements, connect = [], sqlite3.connect

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(statements.append)
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", traced)
        sam.wake(at("09:30"))
    with sam.canon() as canon:
        assert walks_among(statements, canon.db) == {STAT_SCAN}


def test_moves_writes_and_look_ups_walk_no_other_table(desk):
    canon, db = desk.canon, desk.canon.db
    bike, _ = desk.add("bike", "roof")
    statements = []
    db.connection.set_trace_callback(statements.append)
    desk.move("tasks/roof.md", "tasks/top.md")
    desk.save("note.md", "new")
    canon.sync()
    desk.close_task(bike)
    desk.put("Portfolio.md", "- [[top]]\n")
    canon.read_back(db.seq - 2)
    canon.signals.add("change", "key")
    canon.signals.page(10)
    canon.conversation.pending()
    canon.conversation.last_delivery(db.seq)
    canon.tasks.count_overdue(date(2026, 3, 2))
    canon.ledger.records_in_thread("a", 1), canon.tasks.citing("a"), canon.tasks.with_title_like(["a"])
    with db.transaction():
        canon.wakes.add("wake", db.seq, "")
        canon.wakes.prune(desk.now + timedelta(days=1))
    db.connection.set_trace_callback(None)
    assert walks_among(statements, db) == {STAT_SCAN}
