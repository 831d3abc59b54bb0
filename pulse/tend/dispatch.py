"""Gives each approved Task in the In Progress lane its hand, and shows what hands propose."""

from collections.abc import Iterator

from canon.text import escape
from pulse.hands import dispatch as hands
from pulse.hands.standing import hand_statuses
from pulse.tend.board.cards import Column, ParsedCard, TaskFinder, column_of, read_board
from pulse.tend.steps import Action, LogItem, OwnerQuestion, StepOutput, TendContext


def dispatch(tending: TendContext) -> Iterator[StepOutput]:
    canon = tending.canon
    board, finder = read_board(canon, tending.layout.board), TaskFinder(canon)
    cards = [card for lane, card in (board.cards if board else ()) if column_of(lane) is Column.DOING]
    tasks = {task.id: task for face in map(ParsedCard.of, cards) if face.mark and (task := finder.of(face))}
    # Hands keep their own books, which an undo does not reverse.
    if started := hands.dispatch(tending.home, canon, tasks.values(), dry_run=tending.dry):
        yield Action([LogItem("Started a hand on", tasks[task_id].title) for task_id in started if task_id in tasks])
    for one in hand_statuses(canon):
        if one.state in ("done", "blocked"):
            link = tending.library.shelf().link(one.task.record.path, one.task.title)
            text = f"Decide on {link}: its hand proposes {one.state.title()}. {escape(one.reason[:200])}"
            yield OwnerQuestion(f"hand-{one.hand.record}", text, [str(one.hand.runs)])
