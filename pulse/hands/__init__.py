"""Hands: visible runs of an outside agent, on Tasks that the owner approved for one."""

from pulse.home import Home
from pulse.wake.context import Wake

LIVE = "hand"
"""The space of the home's state that holds the hands which are approved or at work."""


def supervise_hands(home: Home, wake: Wake) -> None:
    """Take in what hands have done, continue those that are unfinished, and start at most one new one."""
    if wake.canon.state.all(LIVE):
        from pulse.hands.dispatch import Dispatcher

        Dispatcher(home, wake.canon, lambda: wake.budget.soft - wake.budget.elapsed()).run(most_new=1)
