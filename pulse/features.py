"""The steps that features add to a wake. The core never imports a feature, so whoever starts a wake hands it these.

Each first looks whether it has anything to do, so that an idle wake loads nothing of the feature.
"""

from contextlib import suppress

from canon.errors import BadInputError, ConflictError
from pulse.hands import LIVE_HANDS
from pulse.home import Home
from pulse.tasks.service import commit_tasks
from pulse.tend import MEMORY
from pulse.wake.context import Wake
from pulse.wake.resident import WakeStep


def _follow_board(home: Home, wake: Wake) -> None:
    """Apply the owner's moves on the board, so that they count before the next brief and not only the next tend."""
    canon = wake.canon
    path = canon.state.get(MEMORY, "board")
    record = canon.find(path) if isinstance(path, str) else None
    if record is None or canon.state.get(MEMORY, "board taken in") == [record.number, record.revision]:
        return
    from pulse.tend.moves import owners_moves

    with suppress(BadInputError, ConflictError), canon.transaction():  # `pulse tend` names what is wrong with it.
        if moves := owners_moves(canon, record.path, wake.now.astimezone(wake.config.zone)):
            record = commit_tasks(canon, moves.changes, author=wake.author, why="followed the board")[-1]
        canon.state.put(MEMORY, "board taken in", [record.number, record.revision])


def _supervise_hands(home: Home, wake: Wake) -> None:
    """Take in what hands have done, continue those that are unfinished, and start at most one new one."""
    if wake.canon.state.has_any(LIVE_HANDS):
        from pulse.hands.dispatch import Dispatcher

        Dispatcher(home, wake.canon, lambda: wake.budget.soft - wake.budget.elapsed()).run(most_new=1)


WAKE_STEPS = (WakeStep(_follow_board, in_dry_run=True), WakeStep(_supervise_hands, in_dry_run=False))
