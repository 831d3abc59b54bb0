"""A wake's recording: what it was given, the owner's edits meanwhile, and what came of it. It holds no message body.

A *look* is one use of a file, or one scan of the vault. The same wake takes the same looks, so they serve as its clock:
an edit is recorded with the look that found it, and a replay makes it again just before that look.
"""

import json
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

RECORDING_VERSION = 2
_SCAN = ""
_LONGEST_TEXT = 8000


class ManualEdit(Frozen):
    look: tuple[str, int]
    """The path that was looked at (empty for a scan), and how often by then."""
    path: str
    text: str | None
    """None if the file was gone."""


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
    """Canon's `seq` at the start, which pins every revision, the queue and the checkpoints."""
    budget: tuple[float, float]
    clock_readings: list[float] = []
    surveys: dict[str, SourceStatus] = {}
    """The status of each source, by name."""
    readings: list[tuple[str, PollResult]] = []
    """Each poll in order, with its source's name."""
    edits: list[ManualEdit] = []
    account: WakeReport
    """The report that the wake gave."""
    effects: Effects
    canon: dict[str, list[dict[str, Any]]] | None = None
    """In an export, canon as of `seq`. A home works it out from its own history."""

    @model_validator(mode="before")
    @classmethod
    def _upgraded(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("version") in range(1, RECORDING_VERSION):
            from pulse.wake.upgrade import upgrade_recording

            upgrade_recording(values)
        return values


class Recorder:
    """Records all that reaches a wake from outside, by standing in for its reader and its vault."""

    def __init__(self, wake: Wake, resident: str) -> None:
        self.wake = wake
        self.resident = resident
        self.seq = wake.canon.pin()
        self.statuses: dict[str, SourceStatus] = {}
        self.polls: list[str] = []  # As JSON, which takes a quarter of the memory.
        self.reader = wake.reader
        self.vault = _WatchedVault(wake.canon)
        wake.reader = self
        wake.canon.vault = self.vault

    def open_sources(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        self.statuses = self.reader.open_sources(states)
        return self.statuses

    def freeze_windows(self, names: list[str]) -> None:
        self.reader.freeze_windows(names)

    def read(self, name: str, state: SourceState) -> PollResult:
        result = self.reader.read(name, state)
        self.polls.append(f"[{json.dumps(name)},{result.model_dump_json(exclude_defaults=True)}]")
        return result

    def finish(self) -> str:
        """Give the wake its vault back, and return the recording as JSON."""
        wake = self.wake
        wake.canon.vault = self.vault.base
        recording = Recording(
            version=RECORDING_VERSION,
            id=wake.id,
            at=wake.now,
            resident=self.resident,
            settings=_replay_settings(wake.config),
            seq=self.seq,
            budget=(wake.budget.soft, wake.budget.hard),
            clock_readings=wake.budget.recorded,
            surveys=self.statuses,
            # No wake reads a plain note.
            edits=[edit for edit in self.vault.edits if not wake.canon.history.was_always_a_plain_note(edit.path)],
            account=wake.report,
            effects=effects_of(wake, self.seq),
        )
        return f'{recording.model_dump_json(exclude_defaults=True)[:-1]},"readings":[{",".join(self.polls)}]}}'


def effects_of(wake: Wake, since: int) -> Effects:
    report = wake.report
    entries = wake.canon.ledger.of_wake(wake.id) if report.evidence else []
    changes = wake.canon.history.texts_by(wake.author, since, _shortened)
    sent = map(wake.canon.conversation.get, report.sent)
    return Effects(
        receipts=[(source.name, f"{source.outcome}, {source.items} items") for source in report.sources],
        verdicts=[(entry.ref, f"{entry.verdict}: {entry.reason}") for entry in entries],
        signals=[(signal.id, f"{signal.status}: {signal.reason}") for signal in report.signals],
        changes=changes,
        messages=[(message.key, message.text) for message in sent if message],
    )


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"(digest {digest(text)})"


def _replay_settings(config: Config) -> dict[str, Any]:
    """Return what a replay needs: no path, no channel's address, and no exclusion, which names other people."""
    settings = config.model_dump(mode="json", include={"version", "owner", "voice", "wake", "notes"})
    settings["push"] = config.push.model_dump(mode="json", include={"quiet_from", "quiet_until"})
    settings["judge"] = config.judge.model_dump(mode="json", exclude={"secret", "program"})
    common = {"kind", "every", "mirror"}
    return settings | {"sources": {name: entry.model_dump(include=common) for name, entry in config.sources.items()}}


class _CountingVault(Vault):
    """Passes each call on to another vault, and counts the looks."""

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


class _WatchedVault(_CountingVault):
    """Notes each file that is not as the wake last knew it."""

    def __init__(self, canon: Canon) -> None:
        super().__init__(canon.vault)
        self.canon = canon
        self.edits: list[ManualEdit] = []
        self._digests: dict[str, str | None] = {}

    def listing(self) -> Listing:
        listing = super().listing()
        for path in sorted(self.canon.index.paths(published_only=True)):
            if path not in listing.stats and path not in listing.evicted:
                self._compare(path, None)
        return listing

    def read(self, path: str) -> bytes | None:
        content = super().read(path)
        self._compare(path, content)
        return content

    def read_listed(self, path: str) -> bytes | None:
        content = super().read_listed(path)
        self._compare(path, content)
        return content

    def replace(self, path: str, content: bytes, expected: bytes | None) -> bool:
        if super().replace(path, content, expected):
            self._digests[path] = digest_of(content)
            return True
        self._compare(path, self.base.read(path))
        return False

    def _compare(self, path: str, content: bytes | None) -> None:
        if path not in self._digests:
            record = self.canon.records.at(path)
            self._digests[path] = record.digest if record and not record.missing_since else None
        found = None if content is None else digest_of(content)
        if found != self._digests[path]:
            text = None if content is None else content.decode(errors="replace")
            self.edits.append(ManualEdit(look=self.look, path=path, text=text))
            self._digests[path] = found


class EditedVault(_CountingVault):
    """A scratch vault that repeats the owner's recorded edits, each at its look."""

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
