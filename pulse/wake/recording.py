"""A wake's recording: what it was given, and what came of it. It holds no message body."""

from collections.abc import Mapping
from typing import Any

from pydantic import AwareDatetime

from adapters.sources.items import digest
from pulse.config import Config
from pulse.frozen import Frozen
from pulse.sources.coverage import SourceState
from pulse.wake.context import Wake, WakeReport
from pulse.wake.edits import ManualEdit, WatchedVault
from pulse.wake.readings import PollResult, SourceStatus

RECORDING_VERSION = 2
_LONGEST_TEXT = 8000


class Effects(Frozen):
    """What two runs of one wake are compared by, each as pairs of a name and what became of it."""

    receipts: list[tuple[str, str]] = []
    verdicts: list[tuple[str, str]] = []
    signals: list[tuple[str, str]] = []
    changes: list[tuple[str, str]] = []
    messages: list[tuple[str, str]] = []


class Recording(Frozen):
    version: int
    id: str
    at: AwareDatetime
    resident: str
    settings: dict[str, Any]
    seq: int
    """Pins every frozen revision, the queue and the checkpoints."""
    budget: tuple[float, float]
    clock_readings: list[float] = []
    surveys: dict[str, SourceStatus] = {}
    readings: list[tuple[str, PollResult]] = []
    edits: list[ManualEdit] = []
    account: WakeReport
    effects: Effects
    canon: dict[str, list[dict[str, Any]]] | None = None
    """In an export, canon as of `seq`. A home works it out from its own history."""


class Recorder:
    """Stands between a wake and all that can surprise it: its reader and its vault."""

    def __init__(self, wake: Wake, resident: str) -> None:
        self.wake = wake
        self.resident = resident
        self.seq = wake.canon.pin()
        self.surveys: dict[str, SourceStatus] = {}
        self.readings: list[tuple[str, PollResult]] = []
        self.reader, wake.reader = wake.reader, self
        wake.canon.vault = self.vault = WatchedVault(wake.canon.vault, wake.canon.records)

    def survey(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        self.surveys = self.reader.survey(states)
        return self.surveys

    def freeze(self, names: list[str]) -> None:
        self.reader.freeze(names)

    def read(self, name: str, state: SourceState) -> PollResult:
        reading = self.reader.read(name, state)
        self.readings.append((name, reading))
        return reading

    def finish(self) -> Recording:
        wake = self.wake
        wake.canon.vault = self.vault.base
        return Recording(
            version=RECORDING_VERSION,
            id=wake.id,
            at=wake.now,
            resident=self.resident,
            settings=_settings(wake.config),
            seq=self.seq,
            budget=(wake.budget.soft, wake.budget.hard),
            clock_readings=wake.budget.readings,
            surveys=self.surveys,
            readings=self.readings,
            edits=self.vault.edits,
            account=wake.account,
            effects=effects_of(wake, self.seq),
        )


def effects_of(wake: Wake, since: int) -> Effects:
    db, account = wake.canon.db, wake.account
    verdicts = (
        db.rows("select ref, verdict, reason from evidence where wake = ? order by at, ref", wake.id)
        if account.evidence
        else []
    )
    changes = db.rows(
        "select path, text from revisions where seq > ? and author = ? order by seq, rowid", since, wake.author
    )
    said = [message for key in account.sent if (message := wake.canon.conversation.get(key))]
    return Effects(
        receipts=[(source.name, f"{source.outcome}, {source.items} items") for source in account.sources],
        verdicts=[(ref, f"{verdict}: {reason}") for ref, verdict, reason in verdicts],
        signals=[(signal.id, f"{signal.status}: {signal.reason}") for signal in account.signals],
        changes=[(path, text if len(text) <= _LONGEST_TEXT else f"(digest {digest(text)})") for path, text in changes],
        messages=[(message.key, message.text) for message in said],
    )


def _settings(config: Config) -> dict[str, Any]:
    """Only what a replay needs: no path, no channel's address, and no exclusion, which names other people."""
    settings = config.model_dump(mode="json", include={"version", "owner", "voice", "wake", "notes"})
    settings["judge"] = config.judge.model_dump(mode="json", exclude={"secret", "program"})
    common = {"kind", "every", "mirror"}
    return settings | {"sources": {name: entry.model_dump(include=common) for name, entry in config.sources.items()}}
