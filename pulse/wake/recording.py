"""A wake's recording: what it was given, the owner's edits meanwhile, and what came of it. It holds no message body."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import AwareDatetime, model_validator

from adapters.sources.items import digest
from canon.state import Frozen
from canon.store import Canon
from canon.sync import digest_of
from canon.vault import Listing, Vault
from pulse.config import Config
from pulse.sources.state import SourceState
from pulse.wake.context import PollResult, SourceStatus, Wake, WakeReport

_SCAN = ""
RECORDING_VERSION = 2
_LONGEST_TEXT = 8000


class ManualEdit(Frozen):
    look: tuple[str, int]
    """What was looked at, and how often by then."""
    path: str
    text: str | None
    """None if the file was gone."""


class _CountingVault(Vault):
    def __init__(self, base: Vault) -> None:
        super().__init__(base.root)
        self.base = base
        self.look = (_SCAN, 0)
        self._looks: Counter[str] = Counter()

    def count(self, what: str) -> None:
        self._looks[what] += 1
        self.look = what, self._looks[what]

    def listing(self) -> Listing:
        self.count(_SCAN)
        return self.base.listing()

    def attachments(self) -> list[str]:
        return self.base.attachments()

    def read(self, path: str) -> bytes | None:
        self.count(path)
        return self.base.read(path)

    def read_listed(self, path: str) -> bytes | None:
        return self.base.read(path)

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        self.count(path)
        return self.base.replace(path, content, expected)

    def move(self, path: str, to: str) -> bool:
        return self.base.move(path, to)

    def remove(self, path: str, expected: bytes) -> bool:
        return self.base.remove(path, expected)

    def discard(self, leftover: str) -> None:
        self.base.discard(leftover)


class WatchedVault(_CountingVault):
    """Notes each file that is not as the wake last knew it."""

    def __init__(self, base: Vault, canon: Canon) -> None:
        super().__init__(base)
        self.canon = canon
        self._edits: list[ManualEdit] = []
        self._digests: dict[str, str | None] = {}

    @property
    def edits(self) -> list[ManualEdit]:
        """Without those of plain notes, which no wake reads."""
        return [edit for edit in self._edits if not self.canon.history.was_always_a_plain_note(edit.path)]

    def listing(self) -> Listing:
        listing = super().listing()
        for path in sorted(self.canon.index.paths(published_only=True)):
            if path not in listing.stats and path not in listing.evicted:
                self._compare(path, None)
        return listing

    def read(self, path: str) -> bytes | None:
        self._compare(path, content := super().read(path))
        return content

    def read_listed(self, path: str) -> bytes | None:
        if (content := super().read_listed(path)) is not None:  # A scan takes no notice of a file that goes meanwhile.
            self._compare(path, content)
        return content

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        if replaced := super().replace(path, content, expected):
            self._digests[path] = digest_of(content)
        else:
            self._compare(path, self.base.read(path))
        return replaced

    def _compare(self, path: str, content: bytes | None) -> None:
        if path not in self._digests:
            record = self.canon.records.at(path)
            self._digests[path] = record.digest if record and not record.missing_since else None
        if (found := None if content is None else digest_of(content)) != self._digests[path]:
            text = None if content is None else content.decode(errors="replace")
            self._edits.append(ManualEdit(look=self.look, path=path, text=text))
            self._digests[path] = found


class EditedVault(_CountingVault):
    """A scratch vault in which the owner does again what they did."""

    def __init__(self, base: Vault, edits: Sequence[ManualEdit]) -> None:
        super().__init__(base)
        self._edits = edits

    def count(self, what: str) -> None:
        super().count(what)
        for edit in self._edits:
            if edit.look == self.look:
                found = self.base.read(edit.path)
                if edit.text is None:
                    self.base.remove(edit.path, found or b"")
                else:
                    self.base.replace(edit.path, edit.text.encode(), found)

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        return self.read(path) == expected and self.base.replace(path, content, expected)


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

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("version") == 1:
            from pulse.wake.upgrade import upgrade_recording

            upgrade_recording(values)
        return values


class Recorder:
    """Stands between a wake and all that can surprise it: its reader and its vault."""

    def __init__(self, wake: Wake, resident: str) -> None:
        self.wake = wake
        self.resident = resident
        self.seq = wake.canon.pin()
        self.surveys: dict[str, SourceStatus] = {}
        self.readings: list[tuple[str, PollResult]] = []
        self.reader, wake.reader = wake.reader, self
        wake.canon.vault = self.vault = WatchedVault(wake.canon.vault, wake.canon)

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
    account = wake.account
    entries = wake.canon.evidence.of_wake(wake.id) if account.evidence else []
    changes = wake.canon.history.texts_by(wake.author, since)
    said = [message for key in account.sent if (message := wake.canon.conversation.get(key))]
    return Effects(
        receipts=[(source.name, f"{source.outcome}, {source.items} items") for source in account.sources],
        verdicts=[(entry.ref, f"{entry.verdict}: {entry.reason}") for entry in entries],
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
