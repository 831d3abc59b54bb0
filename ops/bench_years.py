"""What time does to a home, with the real wake run in this process.

bench_years.py growth [KEPT DAYS]    its size after a year of idle wakes, extrapolated from 45 days with recordings kept
                                     for 15. With `90 365` nothing is extrapolated, and it takes eight times as long
bench_years.py queries               each query of a wake whose work grows with the home's past
"""

import json
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from datetime import timedelta
from typing import Any
from unittest import mock

from scratch_home import INTERVAL, Scratch, print_head, print_row, scratch_home, settle

from canon.database import Database
from canon.ledger import LedgerEntry
from canon.signals import SignalResult
from canon.state import Space
from pulse.features import WAKE_STEPS
from pulse.home import Home
from pulse.run import Budget
from pulse.wake.resident import wake_up

WAKES_A_DAY = 48
SMALL, LARGE = 100, 5000
NOTICEABLE_STEPS = 2000
_SIZES = "select tbl_name, sum(pgsize) from dbstat join sqlite_schema using (name) group by tbl_name"


def wake(scratch: Scratch, after: timedelta = INTERVAL) -> None:
    scratch.now += after
    wake_up(Home(scratch.home, lambda: scratch.now), Budget.starting_now(420, 480), WAKE_STEPS)


def growth(kept: int, days: int) -> None:
    """Until the first recording expires, all is scaled up to the real retention. What grows after that is lasting."""
    with scratch_home() as scratch:
        scratch.add_tasks(100)
        scratch.connect()
        usual = Home(scratch.home).config.wake.recording_days
        scratch.pulse("config", "set", "wake.recording_days", str(kept))
        settle()
        wake(scratch)
        sizes = [_sizes(scratch)]
        for stretch in (kept, days - kept):
            for _ in range(stretch * WAKES_A_DAY):
                wake(scratch)
            sizes.append(_sizes(scratch))
    print_head("Growth in MB", f"By day {kept}", f"By day {days}", f"In a year, with {usual} days kept")
    for part, _ in (sizes[2] - sizes[0]).most_common(7):
        full, last = ((size[part] - sizes[0][part]) / 1e6 for size in sizes[1:])
        year = full / kept * usual + max(last - full, 0) / (days - kept) * (365 - usual)
        print_row(part, *(f"{megabytes:.2f}" for megabytes in (full, last, year)))


def _sizes(scratch: Scratch) -> Counter[str]:
    whole = sum(path.stat().st_size for path in scratch.home.rglob("*") if path.is_file())
    with closing(sqlite3.connect(scratch.home / "pulse.db")) as database:
        return Counter({"The whole home": whole, **{f"`{table}`": size for table, size in database.execute(_SIZES)}})


def queries() -> None:
    small, large = _steps_of_a_day(SMALL), _steps_of_a_day(LARGE)
    print_head("Query", f"Steps with {SMALL} of each", f"With {LARGE:,}")
    for query, steps in large.most_common():
        if steps > 2 * small[query] + NOTICEABLE_STEPS:
            print_row(f"`{' '.join(query.split())}`", f"{small[query]:,}", f"{steps:,}")
    print(f"\nOf {len(large)} distinct queries, no other grew.")


def _steps_of_a_day(size: int) -> Counter[str]:
    """SQLite's own count of its work, by query, over an idle wake, both briefs, a Task's life and a wait."""
    steps: Counter[str] = Counter()
    run = Database.run

    def counted(database: Database, sql: str, *parameters: Any) -> sqlite3.Cursor:
        steps[sql] += 0
        database.connection.set_progress_handler(lambda: steps.update({sql: 10}), 10)
        return run(database, sql, *parameters)

    with scratch_home() as scratch:
        _give_a_past(scratch, size)
        with mock.patch.object(Database, "run", counted):
            wake(scratch)
            for line in (
                {"sender": "Ana Silva", "text": "Could you send me the signed lease by Friday?"},
                {"sender": "Ana Silva", "text": "I moved to Lisbon. I will send you the keys on Thursday."},
                {"sender": "Sam Rivera", "from_owner": True, "to": "Ana Silva", "text": "Here is the signed lease."},
            ):
                with (scratch.root / "feed.jsonl").open("a") as feed:
                    print(json.dumps({"id": line["text"], "thread": "t", "at": str(scratch.now), **line}), file=feed)
                wake(scratch, timedelta(hours=8))
    return steps


def _give_a_past(scratch: Scratch, size: int) -> None:
    """Closed Tasks, entity notes, judged mail, delivered messages, answered questions and settled signals."""
    scratch.now -= timedelta(days=200)
    scratch.add_tasks(20)
    scratch.add_tasks(size, "done")
    scratch.add_people(size)
    scratch.connect()
    settle()
    wake(scratch)
    with Home(scratch.home, lambda: scratch.now).open() as canon, canon.transaction():
        for key in map(str, range(size)):
            names = dict.fromkeys(("key", "wake", "ref", "echo", "thread", "person", "reason"), key)
            canon.ledger.add(LedgerEntry(**names, source="mail", from_owner=False, at=canon.db.now, verdict="silent"))
            canon.conversation.add(key, "task", "A notice", key)
            canon.conversation.settle(key, "delivered")
            canon.state.put(Space("question", str), key, key)
            canon.state.put(Space("question", str), key, None)
            canon.signals.acknowledge(canon.signals.add("change", key), canon.db.seq, SignalResult("accepted", key))
    scratch.pulse("channel", "remove", "desk")  # Added anew, it has no backlog.
    wake(scratch, timedelta(days=200))
    scratch.add_channel()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["growth"]:
            growth(15, 45)
        case ["growth", kept, days] if 0 < int(kept) < int(days):
            growth(int(kept), int(days))
        case ["queries"]:
            queries()
        case _:
            raise SystemExit(__doc__)
