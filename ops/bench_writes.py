"""What one write costs in a large home, against a small one: bench_writes.py [SIZE]

Each home has as many signals as Tasks. Figures are medians of CPU time, and the two homes take turns.
"""

import statistics
import sys
import time
from collections.abc import Callable

from scratch_home import MONDAY, Scratch, print_head, print_row, scratch_home, task_id

from canon.history import OWNER
from canon.signals import SignalResult
from canon.store import Canon
from pulse.home import Home

SMALL = 100
COMMAND_RUNS, CALL_RUNS = 5, 90

_NUMBERS = "with recursive n(i) as (select 1000 union all select i + 1 from n where i < ?1)"
_COPIES = (
    """insert into records (number, id, kind, path, revision, title, fields, published, digest)
       select i, i, kind, 'tasks/' || i || '.md', 1, title, fields, 1, digest from n, records where number = ?2""",
    """insert into revisions select i, 1, seq, at, author, why, 'tasks/' || i || '.md', kind, sound, text, created,
       removed from n, revisions where record = ?2""",
    """insert into tasks (record, id, stem, status, open, next_actor)
       select i, i, i, status, open, next_actor from n, tasks where record = ?2""",
    "insert into search (rowid, title, body) select i, title, title from n, records where number = ?2",
    """insert into signals (id, kind, key, at, seq)
       select 's-' || hex(randomblob(6)), 'change', 'old-' || i, at, seq from n, revisions where record = ?2""",
)


def fill(scratch: Scratch, canon: Canon, size: int) -> None:
    """Past the first hundred, Tasks are rows with no file, since taking in so many files takes minutes."""
    scratch.add_tasks(SMALL)
    canon.sync()
    with canon.transaction():
        for n in range(SMALL):
            canon.signals.add("change", f"old-{n}")
        for copy in _COPIES if size > SMALL else ():
            canon.db.run(f"{_NUMBERS} {copy}", 999 + size - SMALL, canon.tasks.resolve(task_id(0)).record.number)


def update(canon: Canon, n: int) -> None:
    record = canon.tasks.resolve(task_id(n)).record
    canon.sync_for(record)
    canon.edit(record, lambda task: task.with_fields({"status": "doing"}), author=OWNER, why="updated")


def add(canon: Canon, n: int) -> None:
    canon.signals.add("change", f"new-{n}")


def acknowledge(canon: Canon, n: int) -> None:
    signal_id, revision = _pending(canon, n)
    canon.signals.acknowledge(signal_id, revision, SignalResult("accepted", "integrated", ("MIND.md", 1)))


def _pending(canon: Canon, n: int) -> tuple[str, int]:
    return canon.signals.add("change", f"old-{n}"), canon.signals.revision


def command(name: str, canon: Canon, n: int) -> list[str]:
    signal_id, revision = _pending(canon, n)
    return {
        "Task update": ["task", "update", task_id(n), "--status", "doing"],
        "Signal add": ["signal", "add", "change", "--key", f"new-{n}"],
        "Signal acknowledgement": ["signal", "ack", signal_id, f"--queue-revision={revision}", "--result=MIND.md@1"],
    }[name]


def cpu(call: Callable[[Canon, int], None], canon: Canon, n: int) -> float:
    began = time.process_time()
    call(canon, n)
    return time.process_time() - began


def report(name: str, how: str, turns: list[list[float]]) -> None:
    small, large = map(statistics.median, zip(*turns, strict=True))
    print_row(name, how, f"{small * 1000:.2f} ms", f"{large * 1000:.2f} ms", f"{large / small:.2f}")


def main(size: int) -> None:
    with (
        scratch_home() as small,
        scratch_home() as large,
        Home(small.home, lambda: MONDAY).open() as small_canon,
        Home(large.home, lambda: MONDAY).open() as large_canon,
    ):
        fill(small, small_canon, SMALL)
        fill(large, large_canon, size)
        homes = [(small, small_canon), (large, large_canon)]
        print_head("Write", "As a", f"With {SMALL}", f"With {size:,}", "Ratio")
        for name, call in (("Task update", update), ("Signal add", add), ("Signal acknowledgement", acknowledge)):
            calls = [[cpu(call, canon, n) for _, canon in homes] for n in range(CALL_RUNS)]
            report(name, "call", calls)
            numbers = range(CALL_RUNS, CALL_RUNS + COMMAND_RUNS)
            commands = [[home.pulse(*command(name, canon, n)).cpu for home, canon in homes] for n in numbers]
            report(name, "command", commands)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
