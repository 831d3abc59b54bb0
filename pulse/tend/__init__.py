"""The housekeeping that a wake is too short for. Each step decides, and `run` applies."""

from contextlib import suppress

from canon.errors import BadInputError, ConflictError
from pulse.wake.context import Wake


def follow_board(wake: Wake) -> None:
    """Three look-ups in the index, unless the board has changed since it was last taken in."""
    canon = wake.canon
    path = canon.state.get("tend", "board")
    record = canon.find(path) if path else None
    if record is None or canon.state.get("tend", "board taken in") == [record.number, record.revision]:
        return
    from pulse.tend.moves import owners_moves

    with suppress(BadInputError, ConflictError), canon.transaction():  # `pulse tend` names what is wrong with it.
        if moves := owners_moves(canon, path, wake.now.astimezone(wake.config.zone)):
            record = canon.commit(moves.changes, author=wake.author, why="followed the board")[-1]
        canon.state.put("tend", "board taken in", [record.number, record.revision])
