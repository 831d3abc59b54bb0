"""Runs a recorded wake again, on canon as it was, and compares what comes of it."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, repeat, zip_longest
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from adapters.sources.contract import Checkpoint, Source
from adapters.sources.items import Message
from canon.errors import CanonError
from canon.markdown.headings import using_headings
from canon.snapshot import restore, snapshot
from canon.store import Canon
from pulse.config import Config, NoteSettings, SourceEntry, explain
from pulse.errors import IdentityError, UsageError
from pulse.home import Home, identity
from pulse.incidents import Failure
from pulse.judge.findings import Finding
from pulse.judge.selector import JudgeSelector
from pulse.run import Budget
from pulse.sources.state import SourceState
from pulse.wake.context import PollResult, SourceStatus, Wake
from pulse.wake.live_reader import LiveReader
from pulse.wake.recording import RECORDING_VERSION, EditedVault, Effects, Recording, effects_of
from pulse.wake.run import run_wake

MAX_RECORDING_BYTES = 1_000_000_000
_OWN_JSONL = ("signal", "vadimgest")
"""Kinds whose own files end in .jsonl."""


def recorded_wake(canon: Canon, wake_id: str) -> Recording:
    """Return the recording of one of this home's wakes, with canon as it was then."""
    text = canon.wakes.recording(wake_id)
    if text is None:
        raise UsageError(f"{wake_id!r} is neither a recorded wake nor a file. `pulse log` lists the wakes.")
    recording = Recording.model_validate_json(text)
    if not recording.resident:
        raise UsageError(f"{wake_id} cannot be replayed, because `pulse forget` purged its recording.")
    if canon.wakes.was_restamped(recording.id, recording.at):
        raise UsageError(f"{wake_id} cannot be replayed, because it ran under a wrong clock and was taken back.")
    return recording.model_copy(update={"canon": snapshot(canon.db, recording.seq)})


def exported_wake(path: Path) -> Recording:
    """Read a recording from a file. Raises UsageError if it is not a whole export."""
    refusal = f"{path} is not a recording that `pulse replay --export` wrote"
    if path.stat().st_size > MAX_RECORDING_BYTES:
        raise UsageError(f"{refusal}: it is over 1 GB.")
    try:
        values = json.loads(path.read_bytes())
        match values:
            case {"version": int(version)} if version > RECORDING_VERSION:
                raise UsageError(f"{path} was recorded by a newer Pulse. Upgrade Pulse.")
        recording = Recording.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{refusal}: {explain(error)}.") from None
    except (LookupError, TypeError, AttributeError):
        raise UsageError(f"{refusal}: parts of it are missing.") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{refusal}: it is not whole JSON.") from None
    if not recording.canon:
        raise UsageError(f"{refusal}: it holds no canon.")
    return recording


@contextmanager
def as_usage_error(path: Path) -> Iterator[None]:
    """Blame a failed replay on the export, since only running it shows whether its rows fit together."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, sqlite3.Error, CanonError, IdentityError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"{path} cannot be replayed ({cause}). If it was edited or cut, export it again.") from None


def replay(recording: Recording, fixtures: Path | None = None, home: Home | None = None) -> list[str]:
    """Run a recorded wake again, and return the differences, earliest cause first. Nothing is sent or saved."""
    with using_headings(NoteSettings.model_validate(recording.settings.get("notes", {})).headings):
        return _replay(recording, fixtures, home)


def _replay(recording: Recording, fixtures: Path | None, home: Home | None) -> list[str]:
    canon = restore(recording.canon or {}, lambda: recording.at)
    canon.vault = EditedVault(canon.vault, recording.edits)
    config = Config.model_validate({**recording.settings, "vault": canon.vault.root})
    judges = JudgeSelector.without_model(recording.at)
    if fixtures and home:  # Never the model that a recording names: someone else may have made it.
        judges = JudgeSelector.of(home, canon, recording.at)
    reader = _ReplayReader(
        canon=canon,
        config=config.model_copy(update={"sources": _fixture_sources(config, fixtures, home) if fixtures else {}}),
        now=recording.at,
        budget=Budget.starting_now(config.wake.soft_seconds, config.wake.hard_seconds),
        home=home,
        judges=judges,
        recording=recording,
    )
    elapsed = chain(recording.clock_readings, repeat(max(recording.clock_readings, default=0)))
    wake = Wake(
        id=recording.id,
        now=recording.at,
        canon=canon,
        config=config,
        budget=Budget(*recording.budget, lambda: next(elapsed)),
        reader=reader,
        prove_identity=lambda: identity.prove(canon, recording.resident),
    )
    run_wake(wake)
    replayed = effects_of(wake, recording.seq)
    canon.db.close()
    return list(_differences(recording.effects, replayed))


@dataclass(kw_only=True)
class _ReplayReader(LiveReader):
    """Answers as the sources did in the recording. Those in its config have a fixture, and are read afresh."""

    recording: Recording
    check_accounts: bool = False
    _polls_taken: Counter[str] = field(default_factory=Counter, init=False)

    def open_sources(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        super().open_sources({name: states[name] for name in self.config.sources})
        return self.recording.surveys

    def read(self, name: str, state: SourceState) -> PollResult:
        polls = [result for source, result in self.recording.readings if source == name]
        left = polls[self._polls_taken[name] :]
        self._polls_taken[name] += 1
        if left and left[0].failure:  # An outage is part of what the wake was given, and no fixture can show one.
            return left[0]
        if name in self.config.sources:
            return super().read(name, state)
        return left[0] if left else PollResult(failure=Failure(cause="the recording has no such read", fix=""))

    def assess(
        self, name: str, source: Source[Any], checkpoint: Checkpoint, messages: Sequence[Message]
    ) -> list[Finding | None]:
        """Assess only what the wake could have seen, since a fixture that was copied later holds more."""
        seen = {finding.key for _, result in self.recording.readings for finding in result.findings}
        arrived = [message for message in messages if message.at <= self.now or message.key in seen]
        return [
            finding
            for finding in super().assess(name, source, checkpoint, arrived)
            if not finding or finding.key in seen or not self.canon.ledger.has_seen(finding.key, finding.echo, name)
        ]


def _fixture_sources(config: Config, folder: Path, home: Home | None) -> dict[str, SourceEntry]:
    """Return an entry for each source that has a fixture in the folder, with the home's present exclusions."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give one with a file or folder named after each source.")
    sources = {}
    for name, entry in config.sources.items():
        if path := next((path for path in sorted(folder.iterdir()) if name in (path.name, path.stem)), None):
            settings = home.config.sources[name].settings if home and name in home.config.sources else {}
            exclusions = {key: value for key, value in settings.items() if key.startswith("exclude_")}
            kind = "jsonl" if path.suffix.lower() == ".jsonl" and entry.kind not in _OWN_JSONL else entry.kind
            sources[name] = SourceEntry.model_validate({**exclusions, "kind": kind, "path": path})
    if not sources:
        raise UsageError(f"Nothing in {folder} is named after a source of that wake: {', '.join(config.sources)}.")
    return sources


def _differences(recorded: Effects, replayed: Effects) -> Iterator[str]:
    """Yield the first line that differs, for each name in each part of the effects."""
    for part in Effects.model_fields:
        then = _quoted_lines(getattr(recorded, part))
        now = _quoted_lines(getattr(replayed, part))
        for name in then | now:
            for old, new in zip_longest(then[name], now[name], fillvalue="nothing"):
                if old != new:
                    yield f"{part.removesuffix('s')} {name}: recorded {old}, replayed {new}"
                    break


def _quoted_lines(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    lines: dict[str, list[str]] = defaultdict(list)
    for name, text in pairs:
        lines[name] += [f"“{line}”" for line in text.split("\n")]
    return lines
