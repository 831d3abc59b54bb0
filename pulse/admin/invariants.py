"""The nine promises, as one checker that `pulse doctor`, the tests and the simulation share. It only reads."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from adapters.channels import Push
from canon.kinds import NOW, PORTFOLIO
from canon.ledger import latest_recordings
from canon.store import Canon
from canon.sync import SkippedFiles, digest_of


@dataclass(frozen=True, kw_only=True)
class Witness:
    """What only someone outside Pulse can know. Each part that is given makes a check stricter."""

    read: Collection[str] = ()
    """The keys of messages that a checkpoint must have passed by now."""
    asks: Collection[Collection[str]] | None = None
    """Every ask that there was, each as the keys of the messages that make it."""
    pushed: Mapping[str, Collection[Push]] = field(default_factory=dict)
    """By channel, all that arrived there. Only of channels that can tell what they hold."""
    typed: Collection[str] = ()
    """Words that the owner typed into the vault, and has not deleted."""
    bodies: Collection[str] = ()
    """Words that stand in message bodies and nowhere else."""


@dataclass(frozen=True, slots=True)
class Breach:
    invariant: str
    detail: str

    def __str__(self) -> str:
        return f"“{self.invariant}” does not hold: {self.detail}"


def breaches(canon: Canon, strays: SkippedFiles, witness: Witness | None = None) -> list[Breach]:
    """`strays` is what `canon.sync()` has just returned."""
    audit = _Audit(canon, strays, witness or Witness())
    return [Breach(name, detail) for name, check in INVARIANTS.items() for detail in check(audit)]


_BORN = "revisions.revision = 1 and author like 'wake %' and why in ('request', 'commitment', 'acceptance')"
_MOVED_AWAY = (
    "select 1 from revisions join records on number = record where revisions.path = ? and records.revision >= ?"
)
_NOTICE_LINE = re.compile(r"^(?:\d+\. )?(?:New Task: )?(.+?)\. (?:You |It is yours|.+ asked)", re.MULTILINE)


class _Audit:
    def __init__(self, canon: Canon, strays: SkippedFiles, witness: Witness) -> None:
        self.canon, self.db, self.strays, self.witness = canon, canon.db, strays, witness
        # `pulse forget` deletes rows, so the absence of one from before it proves nothing.
        self.purged: int = self.db.value("select max(seq) from state where space = 'forget'") or 0

    def _each(self, fault: str, query: str, *parameters: object) -> Iterator[str]:
        return (fault.format(*row) for row in self.db.rows(query, *parameters))

    def acknowledgements(self) -> Iterator[str]:
        yield from self._each(
            "{} was settled with no result and no reason",
            "select id from signals where status != 'pending' and result is null and coalesce(reason, '') = ''",
        )
        for signal_id, result in self.db.rows("select id, result from signals where result is not null"):
            path, _, revision = result.rpartition("@")
            latest = self.db.value("select max(revision) from records where path = ?", path)
            if latest and latest < int(revision) and not self.db.value(_MOVED_AWAY, path, int(revision)):
                yield f"{signal_id} names {result}, which was never written"
        yield from self._each(
            "{} was accepted and not answered",
            """select id from signals where kind = 'owner-said' and status = 'accepted' and seq > ? and not exists (
                   select 1 from messages where key = 'answer:' || substr(signals.key, 7) and seq <= signals.settled_seq
               )""",
            self.purged,
        )

    def checkpoints(self) -> Iterator[str]:
        yield from self._each(
            "on {1}, {0} was acknowledged past {2} before that was judged",
            """select source, at, passed.value from receipts, json_each(details, '$.passed') as passed
               where not exists (select 1 from evidence where key = passed.value and seq <= receipts.seq)""",
        )
        for key in self.witness.read:
            if not self.canon.evidence.where("key = ?", key):
                yield f"{key} was read, and is not in the ledger"

    def tasks(self) -> Iterator[str]:
        yield from self._each(
            "{} have the same title and come from the same message",
            f"""select group_concat(records.path, ' and ') from links join records on number = links.record
                join revisions on revisions.record = number and revisions.revision = 1
                where relation = 'evidence' and position = 0 and records.kind = 'task' and missing_since is null
                group by target, title having max(iif({_BORN}, number, 0)) > min(number)""",
        )
        if self.witness.asks is None:
            return
        unasked = {row[0]: row[1] for row in self.db.rows(f"select record, path from revisions where {_BORN}")}
        for keys in self.witness.asks:
            citing = {task.record.number: task.id for key in keys for task in self.canon.tasks.citing(key)}
            if len(citing) != 1:
                yield f"the ask in {', '.join(keys)} has {len(citing)} Tasks {sorted(citing.values())}"
            for number in citing:
                unasked.pop(number, None)
        yield from (f"nobody asked for {path}" for path in unasked.values())

    def notices(self) -> Iterator[str]:
        yield from self._each(
            "{} was born with no notice",
            f"""select path from revisions where {_BORN} and seq > ?
                and path not in (select 'tasks/' || about || '.md' from messages where kind = 'task')""",
            self.purged,
        )
        yield from self._each(
            "{} has {} notices", "select about, count(*) as n from messages where kind = 'task' group by 1 having n > 1"
        )
        yield from self._repeats(("task",), _NOTICE_LINE.findall)
        for channel, pushes in self.witness.pushed.items():
            arrived = {push.key for push in pushes}
            taken = self.db.rows("select key, push from pushes where channel = ? and status = 'taken'", channel)
            yield from (f"{key} never reached {channel}" for key, push in taken if push not in arrived)

    def briefs(self) -> Iterator[str]:
        yield from self._each(
            "{1} has {2} {0} briefs",
            """select kind, about, count(*) as n from messages where kind in ('morning', 'evening')
               and status = 'delivered' group by 1, 2 having n > 1""",
        )
        yield from self._repeats(("morning", "evening"))

    def alerts(self) -> Iterator[str]:
        """An incident is known by the source's own history, and not by the keys and markers that are on trial."""
        oldest = max(self.db.value("select min(seq) from wakes") or 0, self.purged)
        last_told: dict[tuple[str, str], int] = {}
        for key, seq in self.db.rows("select key, seq from messages where key like 'alert:%:%:%' and seq > ?", oldest):
            source, outcome = key.split(":")[1], key.rpartition(":")[2]
            before, last_told[source, outcome] = last_told.get((source, outcome)), seq
            if before and self._failed_throughout(source, before, seq):
                yield f"one failure of {source} ({outcome}) was told twice"
        yield from self._repeats(("alert", "cleared"))

    def _failed_throughout(self, source: str, since: int, until: int) -> bool:
        query = """select min(json_extract(value, '$.incident') is not null) from state
                   where space = 'source' and key = ?1 and seq <= ?3
                   and seq >= (select max(seq) from state where space = 'source' and key = ?1 and seq <= ?2)"""
        return bool(self.db.value(query, source, since, until))

    def _repeats(
        self, kinds: tuple[str, ...], parts: Callable[[str], list[str]] = lambda text: [text]
    ) -> Iterator[str]:
        """What a channel got more often than the conversation said it."""
        delivered = (
            [one for one in self.canon.conversation.delivered() if one.kind in kinds] if self.witness.pushed else []
        )
        said = Counter(part for message in delivered for part in parts(message.text))
        for channel, pushes in self.witness.pushed.items():
            got = Counter(part for push in pushes for part in parts(push.text))
            yield from (f"{channel} got “{part}” {got[part]} times" for part in said if got[part] > said[part])

    def files(self) -> Iterator[str]:
        records, strays = self.canon.records, self.strays
        listing = self.canon.vault.listing()
        excused = {*listing.evicted, *strays.copies, *strays.unreadable}
        unclaimed = set(listing.stats) - excused
        for record in records.where("missing_since is null"):
            unclaimed -= {record.path, record.leaving}
            if record.path in excused or record.path.startswith(tuple(listing.unreadable)) or record.problem:
                continue
            text = records.text(record).encode()
            if record.published < record.revision:
                if record.leaving not in excused:
                    yield f"{record.path} is behind its last revision"
            elif self._content(record.path) != text or record.digest != digest_of(text):
                yield f"{record.path} differs from its last revision"
        yield from (f"{path} has no record" for path in sorted(unclaimed) if path.isprintable())

    def edits(self) -> Iterator[str]:
        yield from self._each(
            "the history of {} has a hole",
            """select path from records where revision != (select count(*) from revisions where record = number)
               and not exists (select 1 from revisions where record = number and path in (?, ?))
               and path not in (?1, ?2)""",
            *(NOW, PORTFOLIO),
        )
        if self.witness.typed:
            vault = b"\n".join(self._content(path) or b"" for path in self.canon.vault.listing().stats)
            yield from (f"“{words}” is in no file" for words in self.witness.typed if words.encode() not in vault)

    def bodies(self) -> Iterator[str]:
        for place, content in self._stored() if self.witness.bodies else ():
            yield from (f"{place} holds “{words}”" for words in self.witness.bodies if words.encode() in content)

    def _stored(self) -> Iterator[tuple[str, bytes]]:
        """Raw bytes, so that a deleted row counts too."""
        for folder in (self.canon.vault.root, *([self.db.path.parent] if self.db.path else [])):
            yield from ((str(file), file.read_bytes()) for file in folder.rglob("*") if file.is_file())
        yield from (("a recording", text.encode()) for text in latest_recordings(self.db, -1))

    def _content(self, path: str) -> bytes | None:
        with suppress(OSError):
            return self.canon.vault.read(path)
        return None


INVARIANTS: dict[str, Callable[[_Audit], Iterator[str]]] = {
    "no acknowledgement without a result": _Audit.acknowledgements,
    "no checkpoint past unjudged evidence": _Audit.checkpoints,
    "one Task per ask": _Audit.tasks,
    "one notice per Task": _Audit.notices,
    "one brief of each kind per date": _Audit.briefs,
    "one alert per incident": _Audit.alerts,
    "files and database agree": _Audit.files,
    "no owner's edit lost": _Audit.edits,
    "no body stored": _Audit.bodies,
}
