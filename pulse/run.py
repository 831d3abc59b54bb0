"""What a wake and the handling of a reply have in common, and the time that a wake may take."""

import math
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime

from canon.store import Canon
from pulse.config import Config


@dataclass(kw_only=True)
class Run:
    """One episode that changes canon, and can be undone as one: a wake, or the handling of a reply."""

    id: str
    now: datetime
    """Read once. Every time that the run writes is this one."""
    canon: Canon
    config: Config

    @property
    def author(self) -> str:
        return f"wake {self.id}"

    @property
    def today(self) -> date:
        return self.now.astimezone(self.config.zone).date()


@dataclass
class Budget:
    """A wake's seconds: after `soft` it starts nothing new, and after `hard` it stops waiting."""

    soft: float
    hard: float
    elapsed: Callable[[], float]
    recorded: list[float] = field(default_factory=list)

    @classmethod
    def starting_now(cls, soft: float, hard: float) -> "Budget":
        began = time.monotonic()
        return cls(soft, hard, lambda: time.monotonic() - began)

    def record_elapsed(self) -> float:
        """Return the seconds used, and keep them so that a replay makes the same decisions."""
        self.recorded.append(round(self.elapsed(), 3))
        return self.recorded[-1]

    def remaining(self) -> float:
        return max(self.hard - self.elapsed(), 0)


@contextmanager
def watchdog(seconds: float) -> Iterator[None]:
    """Have the kernel end the process. That works even when Python itself is stuck, and a wake survives any kill."""
    previous = signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(math.ceil(seconds))
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
