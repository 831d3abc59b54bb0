"""Shows that linting and writing notes cost in step with their size: ten times as much takes at most 12 times as long.

Each figure is a median of CPU times, taken within this process so that start-up does not flatter the ratio.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import UTC, date, datetime, timedelta
from itertools import count
from pathlib import Path

from canon.database import Database
from canon.kinds import TYPES
from canon.store import Canon
from canon.vault import Vault
from pulse.notes.lint import lint_notes
from pulse.notes.payload import Fact, Payload
from pulse.notes.writer import write_notes

TODAY = date(2026, 3, 2)
ROUNDS = 3
MAX_RATIO = 12

HEAD = """---
type: person
stage: 2-met
---

## State

- **stage:** 2-met · src: `gmail://1` · 2026-02-01 · score: 7.0

## Log
"""


def entry(number: int, about: int) -> str:
    return f"""
### {TODAY - timedelta(1 + number // 3)} — Call
- **src:** `gmail://{number}`
- **mentions:** [[Person {about}]]
- **summary:** Spoke with Person {about} about the renewal, and agreed to meet again soon.
- **facts-touched:** stage
- **fact-scores:** `stage=7.0(state_log)`
"""


@contextmanager
def linting(notes: int) -> Iterator[Callable[[], object]]:
    def run() -> None:
        assert sum(not report.findings for report in lint_notes(Path(folder), today=TODAY, types=TYPES)) == notes

    with tempfile.TemporaryDirectory() as folder:
        for number in range(notes):
            log = "".join(entry(n, (number + n + 1) % notes) for n in range(3))
            Path(folder, f"Person {number}.md").write_text(HEAD + log, encoding="utf-8")
        yield run


@contextmanager
def writing(size: int) -> Iterator[Callable[[], object]]:
    def run() -> None:
        fact = Fact(key="stage", value=f"stage {(number := next(numbers))}", score=8, route="state_log")
        payload = Payload(date=TODAY, title="Offer", src=f"gmail://new{number}", summary="An offer.", facts=(fact,))
        assert write_notes(canon, {"Ana.md": payload}, author="benchmark")

    numbers = count()
    with tempfile.TemporaryDirectory() as folder:
        log = "".join(entry(number, 1) for number in range(size // len(entry(1000, 1).encode())))
        Path(folder, "Ana.md").write_text(HEAD + log, encoding="utf-8")
        with closing(Database(Path(folder, "pulse.db"), lambda: datetime.now(UTC))) as database:
            canon = Canon(database, Vault(Path(folder)))
            canon.sync()
            yield run


def cpu_seconds(run: Callable[[], object], times: int) -> float:
    began = time.process_time()
    for _ in range(times):
        run()
    return (time.process_time() - began) / times


def ratio(label: str, prepare: Callable[[int], AbstractContextManager[Callable[[], object]]], size: int) -> float:
    """The sizes take turns and run equally long, so that a busy machine slows both alike."""
    with prepare(size) as run_small, prepare(10 * size) as run_large:
        rounds = [(cpu_seconds(run_small, 10), cpu_seconds(run_large, 1)) for _ in range(ROUNDS)]
    small, large = (float(statistics.median(times)) for times in zip(*rounds, strict=True))
    print(f"{label}: {size:,} in {small:.3f} s, {10 * size:,} in {large:.3f} s, ratio {large / small:.1f}")
    return large / small


if __name__ == "__main__":
    raise SystemExit(max(ratio("lint, notes", linting, 1_000), ratio("write, bytes", writing, 100_000)) > MAX_RATIO)
