"""Checks the clock before a wake, and tells the owner when it has moved."""

import logging
from datetime import datetime

from pulse.incidents import Alerts
from pulse.language.phrasing import listed
from pulse.run import Run
from pulse.timekeeping import DAY, STEP, Drift, Timekeeper

log = logging.getLogger(__name__)
_SUBJECT = "pulse-clock"
_NAMED = 5


def check_clock(run: Run, drift: Drift | None) -> None:
    """Tell when a drift begins or ends, and note a jump or take it back. `run.now` is already corrected."""
    keeper = Timekeeper(run.canon)
    last = keeper.last_time(run.now)
    earlier = keeper.drift
    if drift == earlier and abs(run.now - last) <= STEP:
        return
    log.debug("the clock has moved by %s; drifting: %s", run.now - last, drift is not None)
    with run.canon.transaction():
        keeper.set_drift(drift)
        if drift:
            Alerts(run.canon.conversation, _SUBJECT, drift.seq).alert("drift", _drift_text(run, drift))
        elif earlier:
            Alerts(run.canon.conversation, _SUBJECT, earlier.seq).clear("I go by this machine's clock again.")
        if last - run.now > DAY or keeper.has_returned(run.now, last):
            _take_back(run, keeper, last)
        else:
            keeper.note_jump(run.now)


def _drift_text(run: Run, drift: Drift) -> str:
    return (
        f"This machine's clock says {_long_date(run, drift.host)}, but my last wake was on "
        f"{_long_date(run, drift.own)}. I count on from then, so reminders may come late, and I give no briefs. "
        "Set the clock or, if it is right, run `pulse resume`."
    )


def _long_date(run: Run, moment: datetime) -> str:
    local = moment.astimezone(run.config.zone)
    return f"{local.day} {local:%B %Y}"


def _take_back(run: Run, keeper: Timekeeper, shown: datetime) -> None:
    from pulse.wake.clock_return import take_back  # Few wakes ever need it.

    suspects = take_back(run, keeper)
    text = f"This machine's clock went back from {_long_date(run, shown)}. Reminders that came early will come again."
    if suspects:
        text += f" Check the dates of {listed([f'“{title}”' for title in suspects[:_NAMED]], len(suspects))}."
    Alerts(run.canon.conversation, _SUBJECT, run.canon.db.seq).alert("returned", text)
