"""Looks at sources and judges messages outside a wake. Nothing here writes to the home or the vault."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from adapters.patience import within
from adapters.sources.contract import Batch, Checkpoint, Source, SourceError
from canon.database import Database
from canon.document import Document
from canon.kinds import DIRECTION, MIND
from canon.store import Canon, Change
from canon.vault import ScratchVault
from pulse.clock import Clock
from pulse.errors import PulseError
from pulse.home import Home
from pulse.sources import entry_named, open_source, visit_for

T = TypeVar("T")

LONG_AGO = datetime(1970, 1, 2, tzinfo=UTC)


class UnreadableSourceError(PulseError):
    pass


@dataclass
class SourceWalk:
    """Reads a source from its start, keeping its place in memory alone."""

    source: Source[Any]
    checkpoint: Checkpoint = field(default_factory=Checkpoint)

    @classmethod
    def of(cls, home: Home, name: str, since: datetime, agenda_until: datetime | None = None) -> "SourceWalk":
        entry = entry_named(home.config, name)
        visit = visit_for(home.config, name, home.clock(), None, home)
        agenda = (since, agenda_until or visit.agenda[1])
        return cls(open_source(entry, replace(visit, stale_before=since, agenda=agenda)))

    def batches(self) -> Iterator[Batch]:
        marks: dict[str, str] = {}
        more = True
        self.call(self.source.account)  # As in a wake: an adapter may learn from it which messages are the owner's.
        while more:
            batch = self.call(lambda: self.source.poll(self.checkpoint))
            marks |= batch.marks
            self.checkpoint, more = Checkpoint(batch.cursor, marks), batch.more
            yield batch

    def call(self, action: Callable[[], T]) -> T:
        visit = self.source.visit
        try:
            return within(visit.timeout + 1, action)
        except SourceError as error:
            raise UnreadableSourceError(f"{visit.source_name} cannot be read: {error.cause}. {error.fix}") from None
        except TimeoutError:
            raise UnreadableSourceError(f"{visit.source_name} did not answer in time. Try again.") from None


def scratch_canon(clock: Clock, home: Home | None) -> Canon:
    """Empty but for the owner's instructions and goals, as their files have them now."""
    canon = Canon(Database(None, clock), ScratchVault())
    for path in (MIND, DIRECTION) if home else ():
        if home and (file := home.config.vault / path).is_file():
            body = Document(file.read_text(encoding="utf-8", errors="replace")).body
            canon.commit([Change(path, 0, f"\n{body}")], author="pulse", why="copied")
    return canon
