"""A real wake: the lock, the proofs and the recording around `run_wake`."""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from canon.errors import CanonError
from canon.ledger import keep_recording, prune_recordings
from canon.signals import OWNER_SAID
from canon.store import Canon
from pulse.channels.rounds import collect_replies, ping_dead_man, push_pending
from pulse.errors import IdentityError
from pulse.hands import supervise_hands
from pulse.home import Home, identity, paused
from pulse.judge.contract import Judge
from pulse.judge.selector import JudgeSelector
from pulse.run import Budget
from pulse.signals import MAX_TRIES
from pulse.tend import follow_board
from pulse.voice.interruptions import report_stopped
from pulse.wake.context import Wake, WakeReport
from pulse.wake.live_reader import LiveReader
from pulse.wake.recording import Recorder
from pulse.wake.run import run_wake

_KILLED = "Several wakes in a row were ended before they finished. Run `pulse wake` in a terminal to see why."


def wake_up(home: Home, budget: Budget, judge: Callable[[], Judge] | None = None) -> WakeReport:
    """Raises IdentityError if this run is not the resident."""
    now = _whole_second(home)
    if paused(home):
        return WakeReport(paused=True)
    with home.wake_lock() as ours:
        if not ours:
            return WakeReport(status="busy")
        resident = identity.resident_id(home)
        with home.open(lambda: now) as canon, _counting_kills(home) as kills:
            wake = _prepare(home, canon, resident, budget, judge)
            if kills > MAX_TRIES:  # Up to then, it may be a signal, which is rejected and told on its own.
                report_stopped(canon, wake.id, "system", _KILLED)
                push_pending(home, canon, budget)  # This wake may not reach its end either.
            try:
                _prove_and_recover(home, wake)
                collect_replies(home, canon, budget)
                _answer_replies(home, wake)
                follow_board(wake)
                supervise_hands(home, wake)
                recorder = Recorder(wake, resident)
                account = run_wake(wake)
            except Exception as error:
                with contextlib.suppress(CanonError, OSError, sqlite3.Error):  # The error itself matters more.
                    report_stopped(canon, wake.id, *_diagnosis(error))
                    push_pending(home, canon, budget)
                raise
            with canon.db.transaction():
                keep_recording(
                    canon.db, wake.id, recorder.seq, recorder.finish().model_dump_json(exclude_defaults=True)
                )
                prune_recordings(canon.db, now - timedelta(days=home.config.wake.recording_days))
            push_pending(home, canon, budget)
            ping_dead_man(home)
            return account


def dry_run(home: Home, budget: Budget) -> tuple[WakeReport, Canon]:
    """A wake over the real sources and a scratch copy of canon, which is returned as the wake left it.

    It asks no channel for replies and leaves the hands alone, since neither can be done on a copy.
    """
    now = _whole_second(home)
    resident = identity.resident_id(home)
    with home.open() as real:
        canon = real.scratch(lambda: now)
    wake = _prepare(home, canon, resident, budget, None)
    _prove_and_recover(home, wake)
    _answer_replies(home, wake)
    follow_board(wake)
    return run_wake(wake), canon


@contextlib.contextmanager
def _counting_kills(home: Home) -> Iterator[int]:
    """How many wakes in a row were killed, as by the watchdog. They had no chance to say so themselves."""
    tally = home.path / "wake.unfinished"
    with tally.open("ab") as file:
        kills = file.tell()
        file.write(b".")
    try:
        yield kills
    finally:
        tally.unlink(missing_ok=True)


def _whole_second(home: Home) -> datetime:
    return home.clock().astimezone(UTC).replace(microsecond=0)


def _prepare(home: Home, canon: Canon, resident: str, budget: Budget, judge: Callable[[], Judge] | None) -> Wake:
    config, now = home.config, canon.db.clock()
    # The judgment in hand may run on past the hard limit, though not into the watchdog.
    bench = JudgeSelector.of(home, canon, now, lambda: budget.hard * 9 / 8 - budget.elapsed())
    reader = LiveReader(
        canon=canon,
        config=config,
        now=now,
        budget=budget,
        home=home,
        bench=replace(bench, embedded=judge) if judge else bench,
    )
    return Wake(
        id=f"{now.astimezone(config.zone):%Y%m%d-%H%M}-{os.urandom(3).hex()}",
        now=now,
        canon=canon,
        config=config,
        budget=budget,
        reader=reader,
        prove=lambda: identity.prove(canon, resident),
    )


def _prove_and_recover(home: Home, wake: Wake) -> None:
    identity.prove_place(home)
    wake.prove()
    wake.canon.sync()


def _answer_replies(home: Home, wake: Wake) -> None:
    """Before the recording starts, so a replay finds their effects in canon and asks no model."""
    if signals := wake.canon.signals.pending_of(OWNER_SAID):
        from pulse.replies.answering import answer_replies

        wake.account.replies = answer_replies(home, wake.canon, signals)


def _diagnosis(error: Exception) -> tuple[str, str]:
    if isinstance(error, IdentityError):
        return "resident", str(error)
    if isinstance(error, CanonError):
        return "system", str(error)
    # Any other error's text may quote a message.
    cause = error.strerror if isinstance(error, OSError) else type(error).__name__
    return "system", f"A wake failed ({cause}). Run `pulse doctor`."
