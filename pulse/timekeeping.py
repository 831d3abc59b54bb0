"""Decides what time it is when the host's clock has jumped.

A long sleep and a wrong clock look alike. A *jump* ahead is followed, and noted, so that what it caused can be
taken back if the clock returns. One of over 400 days, or one into the past, is a *drift*: Pulse keeps its own time,
counting on from its last wake, until the clock returns or the dates of new messages bear it out.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from canon.state import Frozen, Space
from canon.store import Canon
from pulse.home import Home

DAY = timedelta(days=1)
STEP = timedelta(hours=14)
"""No wrong time zone moves a clock further."""
_LONGEST_SLEEP = timedelta(days=400)
_JUMP_DOUBTED_FOR = timedelta(days=7)
_JUMPS_IN_A_ROW = 3
_WITNESSES = 3
"""One message proves no time: spam has any date, and a local program stamps by the same clock."""
_KEY = ""


class Jump(Frozen):
    before: datetime
    after: datetime
    seq: int
    count: int = 1
    """How many jumps in a row it stands for."""


class Drift(Frozen):
    host: datetime
    """What the host's clock showed when it began."""
    own: datetime
    """Pulse's own time at that moment."""
    seq: int
    is_confirmed: bool = False
    """The owner says that the host's clock is right."""

    def own_time(self, host: datetime) -> datetime:
        return self.own + (host - self.host)


_JUMPS = Space("clock-jump", Jump)
_DRIFTS = Space("clock-drift", Drift)


@dataclass(frozen=True, slots=True)
class Timekeeper:
    """Compares the host's clock with the times that canon has seen."""

    canon: Canon

    @property
    def jump(self) -> Jump | None:
        """The latest jump, which may be long past."""
        return self.canon.state.get(_JUMPS, _KEY)

    @property
    def drift(self) -> Drift | None:
        return self.canon.state.get(_DRIFTS, _KEY)

    def set_jump(self, jump: Jump | None) -> None:
        self.canon.state.put(_JUMPS, _KEY, jump)

    def set_drift(self, drift: Drift | None) -> None:
        self.canon.state.put(_DRIFTS, _KEY, drift)

    def last_time(self, now: datetime) -> datetime:
        """Return the time of the last wake, even of one killed after a jump. Before any, that of the set-up."""
        woke = self.canon.wakes.last_at()
        if jump := self.jump:
            return max(jump.after, woke or jump.after)
        return woke or min(self.canon.history.first_at() or now, now)

    def drift_at(self, host: datetime) -> Drift | None:
        """Return the drift that goes on or begins at this reading of the host's clock. None if that can be followed."""
        drift = self.drift
        last = self.last_time(host)
        if _follows(host, last) or self.has_returned(host, last) or (drift and self._is_borne_out(drift, host)):
            return None
        if drift and _follows(drift.own_time(host), last):
            return drift
        return Drift(host=host, own=last, seq=drift.seq if drift else self.canon.db.seq)

    def note_jump(self, now: datetime) -> None:
        """Note a jump ahead, if there is one. A few in a row count as one, since the clock may return from them all."""
        last, earlier = self.last_time(now), self.jump
        if now - last <= STEP:
            return
        if earlier and last - earlier.after < _JUMP_DOUBTED_FOR and earlier.count < _JUMPS_IN_A_ROW:
            self.set_jump(earlier.model_copy(update={"after": now, "count": earlier.count + 1}))
        else:
            self.set_jump(Jump(before=last, after=now, seq=self.canon.db.seq))

    def settled_time(self, now: datetime) -> datetime:
        """Return a time that has surely been reached, by which things may be deleted."""
        jump = self.jump
        return min(jump.before, now) if jump and now - jump.after < _JUMP_DOUBTED_FOR else now

    def has_returned(self, host: datetime, last: datetime) -> bool:
        """Whether the clock is back from a jump, and no messages show that the later time was the true one."""
        jump = self.jump
        if jump is None or not jump.before - DAY <= host < last - STEP:
            return False
        return len({at for at in self.canon.ledger.times_since(jump.seq) if at > host + STEP}) < _WITNESSES

    def _is_borne_out(self, drift: Drift, host: datetime) -> bool:
        """Whether the owner or a new message agrees with the host's clock, or one that is ahead has run for a day."""
        times = self.canon.ledger.times_since(drift.seq)
        if drift.is_confirmed:
            return True
        is_witnessed = any(abs(at - host) <= DAY for at in times)
        if drift.host < drift.own:  # A message can be late, so one that agrees with Pulse's own time weighs more.
            return is_witnessed and not any(abs(at - drift.own_time(host)) <= DAY for at in times)
        return is_witnessed or (not times and DAY <= host - drift.host <= _LONGEST_SLEEP)


def on_own_time(home: Home, drift: Drift | None) -> Home:
    """Return the home with a clock that is corrected for a drift."""
    return Home(home.path, lambda: drift.own_time(home.clock())) if drift else home


def with_checked_clock(home: Home) -> Home:
    """Return the home with the clock that a wake would go by."""
    with home.open() as canon:
        return on_own_time(home, Timekeeper(canon).drift_at(home.clock()))


def follow_known_drift(home: Home, canon: Canon) -> Home:
    """Correct canon's clock for a drift that a wake has found, and return the home with the same clock.

    It looks for no new one, since on a host that has stopped waking, the last wake proves nothing.
    """
    keeper = Timekeeper(canon)
    home = on_own_time(home, keeper.drift_at(home.clock()) if keeper.drift else None)
    canon.db.clock = home.clock
    return home


def confirm_clock(canon: Canon) -> bool:
    """Take the owner's word that the host's clock is right. Return whether it was doubted."""
    keeper = Timekeeper(canon)
    if drift := keeper.drift:
        keeper.set_drift(drift.model_copy(update={"is_confirmed": True}))
    return drift is not None


def _follows(moment: datetime, last: datetime) -> bool:
    return last - DAY <= moment <= last + _LONGEST_SLEEP
