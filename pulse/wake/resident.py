"""A real wake: the lock, the proofs and the recording around `run_wake`."""

import contextlib
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, timedelta

from canon.errors import CanonError, StorageError
from canon.signals import OWNER_SAID
from canon.store import Canon
from pulse.channels import has_channels
from pulse.errors import IdentityError
from pulse.home import Home, identity, why_paused
from pulse.judge.contract import Judge
from pulse.judge.selector import JudgeSelector
from pulse.run import Budget
from pulse.signals import MAX_TRIES
from pulse.tasks.service import follow_work_threads
from pulse.timekeeping import Drift, Timekeeper, on_own_time
from pulse.voice.direction import note_goals
from pulse.voice.interruptions import report_stopped
from pulse.voice.vault_news import tell_vault_news
from pulse.wake.clock_check import check_clock
from pulse.wake.context import Wake, WakeReport
from pulse.wake.live_reader import LiveReader
from pulse.wake.recording import Recorder
from pulse.wake.run import run_wake

log = logging.getLogger(__name__)
_KILLED = "Several wakes in a row were ended before they finished. Run `pulse wake` in a terminal to see why."


@dataclass(frozen=True, slots=True)
class WakeStep:
    """What a feature does at the start of each wake, before the recording begins."""

    run: Callable[[Home, Wake], None]
    in_dry_run: bool
    """Whether it changes nothing but canon, and so can be done on a copy."""


def wake_up(
    home: Home, budget: Budget, steps: Sequence[WakeStep], judge: Callable[[], Judge] | None = None
) -> WakeReport:
    """Do one real wake: take in replies and edits, read the sources, speak, and push.

    Raises IdentityError if this run is not the resident. `judge` stands in for the embedded one.
    """
    if why_paused(home):
        return WakeReport(paused=True)
    with home.wake_lock() as has_lock:
        if not has_lock:
            log.info("another wake is running")
            return WakeReport(status="busy")
        resident = identity.resident_id(home)
        with home.open() as canon, _counting_kills(home) as kills:
            home, drift = _set_time(home, canon)
            wake = _prepare(home, canon, resident, budget, judge, drift)
            if kills > MAX_TRIES:  # Up to then, it may be a signal, which is rejected and told on its own.
                report_stopped(wake, "system", _KILLED)
                _push(home, canon, budget)  # This wake may not reach its end either.
            try:
                _prove_and_recover(home, wake, drift)
                _collect_replies(home, canon, budget)
                wake = _answer_replies(home, wake)
                for step in steps:
                    step.run(home, wake)
                note_goals(canon, wake.now.astimezone(wake.config.zone))
                recorder = Recorder(wake, resident)
                report = run_wake(wake)
            except Exception as error:
                with contextlib.suppress(CanonError, OSError, sqlite3.Error):  # The error itself matters more.
                    _report_error(wake, error)
                    _push(home, canon, budget)
                raise
            with canon.db.transaction():
                canon.wakes.add(wake.id, recorder.seq, recorder.finish())
                settled = Timekeeper(canon).settled_time(wake.now)
                canon.wakes.prune(settled - timedelta(days=home.config.wake.recording_days))
            _log_report(report, budget)
            _push(home, canon, budget)
            if home.config.push.dead_man_url:
                from pulse.channels.rounds import ping_dead_man

                ping_dead_man(home)
            return report


def dry_run(home: Home, budget: Budget, steps: Sequence[WakeStep]) -> tuple[WakeReport, Canon]:
    """Do a wake over the real sources and a scratch copy of canon, and return the copy as the wake left it.

    It asks no channel for replies and leaves the hands alone, since neither can be done on a copy.
    """
    resident = identity.resident_id(home)
    with home.open() as real:
        canon = real.scratch()
    home, drift = _set_time(home, canon)
    wake = _prepare(home, canon, resident, budget, None, drift)
    _prove_and_recover(home, wake, drift)
    wake = _answer_replies(home, wake)
    for step in steps:
        if step.in_dry_run:
            step.run(home, wake)
    return run_wake(wake), canon


def _collect_replies(home: Home, canon: Canon, budget: Budget) -> None:
    if has_channels(canon, home.config):
        from pulse.channels.rounds import collect_replies

        collect_replies(home, canon, budget)


def _push(home: Home, canon: Canon, budget: Budget) -> None:
    if has_channels(canon, home.config):
        from pulse.channels.rounds import push_pending

        push_pending(home, canon, budget)


@contextlib.contextmanager
def _counting_kills(home: Home) -> Iterator[int]:
    """Yield how many wakes in a row were killed, as by the watchdog. They could not say so, but each left a byte."""
    counter = home.path / "wake.unfinished"
    with counter.open("ab") as file:
        kills = file.tell()
        file.write(b".")
    try:
        yield kills
    finally:
        counter.unlink(missing_ok=True)


def _set_time(home: Home, canon: Canon) -> tuple[Home, Drift | None]:
    """Stop canon's clock at the wake's time. Return the home with the clock that this goes by, and any drift."""
    host = home.clock().astimezone(UTC).replace(microsecond=0)
    drift = Timekeeper(canon).drift_at(host)
    now = drift.own_time(host) if drift else host
    canon.db.clock = lambda: now
    return on_own_time(home, drift), drift


def _prepare(
    home: Home, canon: Canon, resident: str, budget: Budget, judge: Callable[[], Judge] | None, drift: Drift | None
) -> Wake:
    config = home.config
    now = canon.db.clock()
    # The judgment in hand may run on past the hard limit, though not into the watchdog.
    judges = JudgeSelector.of(home, canon, now, lambda: budget.hard * 9 / 8 - budget.elapsed())
    if judge:
        judges.embedded = judge
    return Wake(
        id=f"{now.astimezone(config.zone):%Y%m%d-%H%M}-{os.urandom(3).hex()}",
        now=now,
        canon=canon,
        config=config,
        budget=budget,
        reader=LiveReader(
            canon=canon, config=config, now=now, budget=budget, home=home, judges=judges, is_late=drift is not None
        ),
        prove_identity=lambda: identity.prove(canon, resident),
    )


def _prove_and_recover(home: Home, wake: Wake, drift: Drift | None) -> None:
    identity.prove_place(home)
    wake.prove_identity()
    check_clock(wake, drift)
    tell_vault_news(wake, wake.canon.sync())
    # A Task that was closed or reopened in its file has had nothing to tell its WorkThread.
    edited = wake.canon.index.threaded_tasks_edited_since(wake.canon.wakes.last_seq())
    follow_work_threads(wake.canon, edited, wake.author)


def _answer_replies(home: Home, wake: Wake) -> Wake:
    """Answer the owner, and return the wake with any settings that they changed.

    That is before the recording starts, so that a replay finds the effects in canon and asks no model.
    """
    if signals := wake.canon.signals.pending_of(OWNER_SAID):
        from pulse.replies.answering import answer_replies

        wake.report.replies = answer_replies(home, wake.canon, signals)
    if wake.config is home.config or not isinstance(wake.reader, LiveReader):
        return wake
    return replace(wake, config=home.config, reader=replace(wake.reader, config=home.config))


def _report_error(wake: Wake, error: Exception) -> None:
    if isinstance(error, IdentityError):
        report_stopped(wake, "resident", str(error))
    elif isinstance(error, StorageError):
        report_stopped(wake, "system", str(error), error.cause)  # A read-only vault stops each wake at another file.
    elif isinstance(error, CanonError):
        report_stopped(wake, "system", str(error))
    else:  # Any other error's text may quote a message.
        cause = error.strerror if isinstance(error, OSError) else type(error).__name__
        report_stopped(wake, "system", f"A wake failed ({cause}). Run `pulse doctor`.")


def _log_report(report: WakeReport, budget: Budget) -> None:
    sources = ", ".join(f"{source.name} {source.outcome}" for source in report.sources) or "no source read"
    counts = f"{report.judged} judged, {len(report.created)} created, {len(report.sent)} said"
    log.info("wake %s in %.1f s: %s; %s", report.id, budget.elapsed(), sources, counts)
