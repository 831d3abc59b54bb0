"""Runs a recorded wake again, on canon as it was, and compares what comes of it."""

import json
import sqlite3
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, repeat, zip_longest
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from adapters.sources.contract import Checkpoint, Source
from adapters.sources.items import Message
from canon.errors import CanonError
from canon.snapshot import restore, snapshot
from canon.store import Canon
from pulse.config import Config, SourceEntry, explain
from pulse.errors import IdentityError, UsageError
from pulse.home import Home, identity
from pulse.incidents import Failure
from pulse.judge.findings import Finding
from pulse.judge.selector import JudgeSelector
from pulse.run import Budget
from pulse.sources.state import SourceState
from pulse.wake.context import PollResult, SourceReader, SourceStatus, Wake
from pulse.wake.live_reader import LiveReader
from pulse.wake.recording import RECORDING_VERSION, EditedVault, Effects, Recording, effects_of
from pulse.wake.run import run_wake

MAX_RECORDING_BYTES = 1_000_000_000
_OWN_JSONL = ("signal", "vadimgest")
"""Kinds whose own files end in .jsonl."""


def recorded_wake(canon: Canon, wake_id: str) -> Recording:
    """A wake of this home, made whole with canon as it was."""
    text = canon.wakes.recording(wake_id)
    if text is None:
        raise UsageError(f"{wake_id!r} is neither a recorded wake nor a file. `pulse log` lists the wakes.")
    recording = Recording.model_validate_json(text)
    if not recording.resident:
        raise UsageError(f"{wake_id} cannot be replayed, because `pulse forget` purged its recording.")
    return recording.model_copy(update={"canon": snapshot(canon.db, recording.seq)})


def exported_wake(path: Path) -> Recording:
    unfit = f"{path} is not a recording that `pulse replay --export` wrote"
    if path.stat().st_size > MAX_RECORDING_BYTES:
        raise UsageError(f"{unfit}: it is over 1 GB.")
    try:
        values = json.loads(path.read_bytes())
        if (
            isinstance(values, dict)
            and isinstance(values.get("version"), int)
            and values["version"] > RECORDING_VERSION
        ):
            raise UsageError(f"{path} was recorded by a newer Pulse. Upgrade Pulse.")
        recording = Recording.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{unfit}: {explain(error)}.") from None
    except (LookupError, TypeError, AttributeError):
        raise UsageError(f"{unfit}: parts of it are missing.") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{unfit}: it is not whole JSON.") from None
    if not recording.canon:
        raise UsageError(f"{unfit}: it holds no canon.")
    return recording


@contextmanager
def as_usage_error(path: Path) -> Iterator[None]:
    """An export holds rows of every table, and only running it shows whether they fit together."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, sqlite3.Error, CanonError, IdentityError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else f"{type(error).__name__}: {error}"
        raise UsageError(f"{path} cannot be replayed ({cause}). If it was edited or cut, export it again.") from None


def replay(recording: Recording, fixtures: Path | None = None, home: Home | None = None) -> list[str]:
    """The differences, earliest cause first. Nothing is sent, and nothing is written to disk."""
    canon = restore(recording.canon or {}, lambda: recording.at)
    canon.vault = EditedVault(canon.vault, recording.edits)
    config = Config.model_validate({**recording.settings, "vault": canon.vault.root})
    readings = chain(recording.clock_readings, repeat(max(recording.clock_readings, default=0)))
    wake = Wake(
        id=recording.id,
        now=recording.at,
        canon=canon,
        config=config,
        budget=Budget(*recording.budget, lambda: next(readings)),
        reader=_from_fixtures(recording, canon, config, fixtures, home) if fixtures else _RecordedReader(recording),
        prove=lambda: identity.prove(canon, recording.resident),
    )
    run_wake(wake)
    replayed = effects_of(wake, recording.seq)
    canon.db.close()
    return list(_differences(recording.effects, replayed))


class _RecordedReader:
    def __init__(self, recording: Recording) -> None:
        self.surveys = recording.surveys
        self.readings: dict[str, deque[PollResult]] = defaultdict(deque)
        for name, reading in recording.readings:
            self.readings[name].append(reading)

    def survey(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        return self.surveys

    def freeze(self, names: list[str]) -> None:
        pass

    def read(self, name: str, state: SourceState) -> PollResult:
        if self.readings[name]:
            return self.readings[name].popleft()
        return PollResult(failure=Failure(cause="the recording has no such read", fix=""))


class _FixtureReader(LiveReader):
    """Reads the sources that have a fixture afresh, and the others as recorded."""

    recording: Recording
    recorded: _RecordedReader

    def survey(self, states: Mapping[str, SourceState]) -> dict[str, SourceStatus]:
        super().survey({name: states[name] for name in self.config.sources})
        return self.recording.surveys

    def freeze(self, names: list[str]) -> None:
        pass

    def read(self, name: str, state: SourceState) -> PollResult:
        # An outage is part of what the wake was given, and no fixture can show one.
        failed = bool(self.recorded.readings[name]) and self.recorded.readings[name][0].failure is not None
        recorded = self.recorded.read(name, state)
        return recorded if failed or name not in self.config.sources else super().read(name, state)

    def assess(
        self, name: str, source: Source[Any], checkpoint: Checkpoint, messages: Sequence[Message]
    ) -> list[Finding | None]:
        """A fixture copied later holds more than the wake could have seen."""
        seen = {finding.key for _, reading in self.recording.readings for finding in reading.findings}
        findings = super().assess(
            name, source, checkpoint, [one for one in messages if one.at <= self.now or one.key in seen]
        )
        return [
            one
            for one in findings
            if not one or one.key in seen or not self.canon.evidence.has_seen(one.key, one.echo, name)
        ]


def _from_fixtures(recording: Recording, canon: Canon, config: Config, folder: Path, home: Home | None) -> SourceReader:
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder. Give one with a file or folder named after each source.")
    sources = {}
    for name, entry in config.sources.items():
        if path := next((one for one in sorted(folder.iterdir()) if name in (one.name, one.stem)), None):
            current = home.config.sources.get(name) if home else None
            rules = {
                key: value for key, value in (current.settings if current else {}).items() if key.startswith("exclude_")
            }
            kind = "jsonl" if path.suffix.lower() == ".jsonl" and entry.kind not in _OWN_JSONL else entry.kind
            sources[name] = SourceEntry.model_validate({**rules, "kind": kind, "path": path})
    if not sources:
        raise UsageError(f"Nothing in {folder} is named after a source of that wake: {', '.join(config.sources)}.")
    reader = _FixtureReader(
        canon=canon,
        config=config.model_copy(update={"sources": sources}),
        now=recording.at,
        budget=Budget.starting_now(config.wake.soft_seconds, config.wake.hard_seconds),
        home=home,
        # Never the model that a recording names: someone else may have made it.
        judges=JudgeSelector.of(home, canon, recording.at) if home else JudgeSelector.without_model(recording.at),
        check_accounts=False,
    )
    reader.recording, reader.recorded = recording, _RecordedReader(recording)
    return reader


def _differences(recorded: Effects, replayed: Effects) -> Iterator[str]:
    for part in Effects.model_fields:
        then, now = _by_name(getattr(recorded, part)), _by_name(getattr(replayed, part))
        for name in then | now:
            if then[name] != now[name]:
                lines = zip_longest(then[name], now[name])
                old, new = next(pair for pair in lines if pair[0] != pair[1])
                old, new = ("nothing" if line is None else f"“{line}”" for line in (old, new))
                yield f"{part.removesuffix('s')} {name}: recorded {old}, replayed {new}"


def _by_name(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    lines: dict[str, list[str]] = defaultdict(list)
    for name, text in pairs:
        lines[name] += text.split("\n")
    return lines
