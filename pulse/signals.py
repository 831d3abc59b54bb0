"""Processes and acknowledges one signal, for a wake, a reply or another program."""

import contextlib
import logging
import sqlite3
from collections.abc import Callable

from canon.errors import AcknowledgementError, StorageError
from canon.kinds import NOW, RESIDENT_ID
from canon.signals import Signal, SignalResult
from canon.state import Frozen, Space
from canon.store import Canon
from pulse.config import Config
from pulse.sources.state import source_state

log = logging.getLogger(__name__)
MAX_TRIES = 3
_TRIES = Space("tries", int)


class SignalReport(Frozen):
    id: str
    status: str
    reason: str


def source_of(signal: Signal, config: Config) -> str | None:
    """Return the name of the source that a signal wants read, if it wants one."""
    return signal.ref if signal.kind in ("source-due", "change") and signal.ref in config.sources else None


def acknowledge(canon: Canon, config: Config, signal_id: str, queue_revision: int, result: SignalResult) -> None:
    """Acknowledge a signal, for a wake or for another program. A source's signal needs an attempt at that source."""
    signal = canon.signals.get(signal_id)
    if signal.kind == "source-due" and signal.status == "pending":
        name = source_of(signal, config)
        if name and not was_attempted(canon, config, name, signal):
            raise AcknowledgementError(f"{name} has not been attempted since {signal_id} was added. Run `pulse wake`.")
        if not name and result.status == "accepted":
            raise AcknowledgementError(f"There is no source named {signal.ref!r}, so {signal_id} can only be rejected.")
        record = canon.find(result.result[0]) if result.result else None
        if record and (record.path == NOW or record.id == RESIDENT_ID):
            fix = "Use --no-change, or name a Task."
            raise AcknowledgementError(f"{record.path} is no result of reading a source. {fix}")
    canon.signals.acknowledge(signal_id, queue_revision, result)


def process_signal(
    canon: Canon, config: Config, signal: Signal, queue_revision: int, handle: Callable[[Signal], SignalResult | None]
) -> SignalReport:
    """Handle a signal, read back what that wrote, and acknowledge it. One that keeps failing is rejected."""
    # Counted before the work, because a crash leaves no chance to count afterwards.
    tries = (canon.state.get(_TRIES, signal.id) or 0) + 1
    canon.state.put(_TRIES, signal.id, tries)
    before = canon.db.seq
    try:
        result = _give_up(canon, signal) if tries > MAX_TRIES else handle(signal)
        canon.read_back(before)
    except (StorageError, OSError, sqlite3.OperationalError):
        canon.state.put(_TRIES, signal.id, tries - 1)  # A full disk is not the signal's fault.
        raise
    except Exception as error:
        log.error("signal %s failed", signal.id, exc_info=error)
        # One bad signal must cost neither its neighbours nor the brief.
        reason = f"it failed with {type(error).__name__}, on try {tries} of {MAX_TRIES}"
        return SignalReport(id=signal.id, status="pending", reason=reason)
    with canon.transaction():
        canon.state.put(_TRIES, signal.id, None)
        if result:
            with contextlib.suppress(AcknowledgementError):  # Another program acknowledged it meanwhile.
                acknowledge(canon, config, signal.id, queue_revision, result)
    reason = result.reason if result else "its source was not attempted in this wake"
    return SignalReport(id=signal.id, status=canon.signals.get(signal.id).status, reason=reason)


def was_attempted(canon: Canon, config: Config, name: str, signal: Signal) -> bool:
    """Whether a source was tried since the signal came, or cannot be until the owner repairs it."""
    state = source_state(canon, name, config.sources[name].kind)
    waits_for_owner = state.incident is not None and state.due_at is None
    return waits_for_owner or canon.receipts.any_after(name, signal.seq)


def _give_up(canon: Canon, signal: Signal) -> SignalResult:
    text = (
        f"A {signal.kind} signal failed in {MAX_TRIES} wakes in a row, so I have rejected it and carried on. "
        f"What it asked for was not done: look for {signal.id} in `pulse signal list --all`."
    )
    canon.conversation.add(f"alert:signal:{signal.id}", "alert", text)
    return SignalResult("rejected", f"it failed in {MAX_TRIES} wakes")
