"""Checks the promises that can be checked at rest, for `pulse doctor` and the simulation. It only reads."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from canon.kinds import NOW, PORTFOLIO
from canon.store import Canon
from canon.sync import SkippedFiles, digest_of

MADE_BY_A_WAKE = "revisions.revision = 1 and author like 'wake %' and why in ('request', 'commitment', 'acceptance')"
_PRUNED = f"('{NOW}', '{PORTFOLIO}')"  # Their old revisions are deleted on purpose.
_MOVED_AWAY = """select 1 from revisions join records on number = record
                 where revisions.path = ? and records.revision >= ?"""


@dataclass(frozen=True, slots=True)
class Breach:
    invariant: str
    detail: str

    def __str__(self) -> str:
        return f"“{self.invariant}” does not hold: {self.detail}"


class Audit:
    """Runs checks that each yield what breaks one promise. `skipped` is what `canon.sync()` has just returned."""

    def __init__(self, canon: Canon, skipped: SkippedFiles) -> None:
        self.canon = canon
        self.db = canon.db
        self.skipped = skipped
        # `pulse forget` deletes rows, so the absence of one from before it proves nothing.
        self.forget_seq: int = self.db.value("select max(seq) from state where space = 'forget'") or 0

    def breaches(self) -> list[Breach]:
        return [Breach(invariant, detail) for invariant, details in self.checks().items() for detail in details]

    def checks(self) -> dict[str, Iterator[str]]:
        return {
            "no acknowledgement without a result": self.acknowledgements(),
            "no checkpoint past unjudged evidence": self.checkpoints(),
            "one Task per ask": self.tasks(),
            "one notice per Task": self.notices(),
            "one brief of each kind per date": self.briefs(),
            "one alert per incident": self.alerts(),
            "files and database agree": self.files(),
            "no owner's edit lost": self.edits(),
        }

    def acknowledgements(self) -> Iterator[str]:
        yield from self._faults(
            "{} was settled with no result and no reason",
            "select id from signals where status != 'pending' and result is null and coalesce(reason, '') = ''",
        )
        for signal_id, result in self.db.rows("select id, result from signals where result is not null"):
            path, _, revision = result.rpartition("@")
            latest = self.db.value("select max(revision) from records where path = ?", path)
            if latest and latest < int(revision) and not self.db.exists(_MOVED_AWAY, path, int(revision)):
                yield f"{signal_id} names {result}, which was never written"
        yield from self._faults(
            "{} was accepted and not answered",
            """select id from signals where kind = 'owner-said' and status = 'accepted' and seq > ? and not exists (
                   select 1 from messages where key = 'answer:' || substr(signals.key, 7) and seq <= signals.settled_seq
               )""",
            self.forget_seq,
        )

    def checkpoints(self) -> Iterator[str]:
        yield from self._faults(
            "on {1}, {0} was acknowledged past {2} before that was judged",
            """select source, at, passed.value from receipts, json_each(details, '$.passed') as passed
               where not exists (select 1 from evidence where key = passed.value and seq <= receipts.seq)""",
        )

    def tasks(self) -> Iterator[str]:
        yield from self._faults(
            "{} have the same title and come from the same message",
            f"""select group_concat(records.path, ' and ') from links join records on number = links.record
                join revisions on revisions.record = number and revisions.revision = 1
                where relation = 'evidence' and position = 0 and records.kind = 'task' and missing_since is null
                group by target, title having max(iif({MADE_BY_A_WAKE}, number, 0)) > min(number)""",
        )

    def notices(self) -> Iterator[str]:
        yield from self._faults(
            "{} was created with no notice",
            f"""select path from revisions where {MADE_BY_A_WAKE} and seq > ?
                and path not in (select 'tasks/' || about || '.md' from messages where kind = 'task')""",
            self.forget_seq,
        )
        yield from self._faults(
            "{} has {} notices", "select about, count(*) as n from messages where kind = 'task' group by 1 having n > 1"
        )

    def briefs(self) -> Iterator[str]:
        yield from self._faults(
            "{1} has {2} {0} briefs",
            """select kind, about, count(*) as n from messages where kind in ('morning', 'evening')
               and status = 'delivered' group by 1, 2 having n > 1""",
        )

    def alerts(self) -> Iterator[str]:
        """Find failures told twice, by the source's own history and not by the keys and markers that are on trial."""
        oldest = max(self.db.value("select min(seq) from wakes") or 0, self.forget_seq)
        last_told: dict[tuple[str, str], int] = {}
        for key, seq in self.db.rows("select key, seq from messages where key like 'alert:%:%:%' and seq > ?", oldest):
            _, source, *_, outcome = key.split(":")
            before = last_told.get((source, outcome))
            last_told[source, outcome] = seq
            if before and self._failed_throughout(source, before, seq):
                yield f"one failure of {source} ({outcome}) was told twice"

    def _failed_throughout(self, source: str, since: int, until: int) -> bool:
        query = """select min(json_extract(value, '$.incident') is not null) from state
                   where space = 'source' and key = ?1 and seq <= ?3
                   and seq >= (select max(seq) from state where space = 'source' and key = ?1 and seq <= ?2)"""
        return bool(self.db.value(query, source, since, until))

    def files(self) -> Iterator[str]:
        listing = self.canon.vault.listing()
        excused = {*listing.evicted, *self.skipped.copies, *self.skipped.unreadable}
        unclaimed = set(listing.stats) - excused
        for record in self.canon.index.present():
            unclaimed -= {record.path, record.leaving}
            if record.path in excused or listing.hides(record.path) or record.problem:
                continue
            text = self.canon.records.text(record).encode()
            if record.published < record.revision:
                if record.leaving not in excused:
                    yield f"{record.path} is behind its last revision"
            elif self._content(record.path) != text or record.digest != digest_of(text):
                yield f"{record.path} differs from its last revision"
        yield from (f"{path} has no record" for path in sorted(unclaimed) if path.isprintable())

    def edits(self) -> Iterator[str]:
        yield from self._faults(
            "the history of {} has a hole",
            f"""select path from records where revision != (select count(*) from revisions where record = number)
                and path not in {_PRUNED}
                and not exists (select 1 from revisions where record = number and path in {_PRUNED})""",
        )

    def _faults(self, fault: str, query: str, *parameters: object) -> Iterator[str]:
        """Describe each row that a query finds, by filling its columns into `fault`."""
        return (fault.format(*row) for row in self.db.rows(query, *parameters))

    def _content(self, path: str) -> bytes | None:
        with suppress(OSError):
            return self.canon.vault.read(path)
        return None
