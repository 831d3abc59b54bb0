"""Where each hand stands, and so which may run. Nothing here writes."""

from dataclasses import dataclass
from typing import Literal

from canon.kinds import as_list
from canon.markdown.document import Document
from canon.store import Canon
from canon.tasks import Task
from pulse.hands.hand import Brief, Hand, hands

State = Literal["ready", "running", "waiting", "held", "done", "blocked", "stopped"]


@dataclass(frozen=True, slots=True)
class HandStatus:
    hand: Hand
    task: Task
    state: State
    reason: str = ""


def hand_statuses(canon: Canon, among: list[str] | None = None, *, include_stopped: bool = False) -> list[HandStatus]:
    """Those under way first, then in the order of `among` or the Portfolio. One of each project is ready at most."""
    pairs = [(hand, task) for hand in hands(canon, include_stopped=include_stopped) if (task := hand.task(canon))]
    pairs = [(hand, task) for hand, task in pairs if among is None or hand.unsettled or task.id in among]
    pairs.sort(key=lambda pair: (not pair[0].unsettled, not pair[0].runs, _position(canon, pair[1], among)))
    found: list[HandStatus] = []
    taken: dict[str, str] = {}
    for hand, task in pairs:
        state, reason = _alone(canon, hand, task)
        if state in ("ready", "running"):
            projects = _named(canon, task, "work_thread", "project")
            ahead = next((taken[name.casefold()] for name in projects if name.casefold() in taken), None)
            if ahead and state == "ready":
                state, reason = "waiting", f"{ahead} of the same project goes first"
            else:
                taken |= {name.casefold(): task.id for name in projects}
        found.append(HandStatus(hand, task, state, reason))
    return found


def _alone(canon: Canon, hand: Hand, task: Task) -> tuple[State, str]:
    if hand.unsettled:
        return "running", ""
    if hand.approval is None or not task.is_open:
        return "stopped", "" if task.is_open else f"the Task is {task.status}"
    if hand.proposal:
        return hand.proposal.status, hand.proposal.reason
    if reason := _hold(canon, hand, task):
        return "held", reason
    for name in _named(canon, task, "depends_on"):
        needed = canon.tasks.named_in_any_case(name)
        if not needed or needed.status != "done":
            return "waiting", f"it depends on {name}, which is {needed.status if needed else 'no Task'}"
    return "ready", ""


def _hold(canon: Canon, hand: Hand, task: Task) -> str | None:
    if task.record.problem or task.record.missing_since:
        return f"{task.record.path} is missing or cannot be read"
    if hand.approval != Brief.of(canon, task).digest:
        return "the Task was rewritten since you approved it; approve it again"
    if task.active_thread_id not in (None, hand.thread):
        return "the Task is bound to another hand; approve it again to replace that one"
    if task.next_actor != "agent":
        return f"its next actor is {task.next_actor}"
    return None if task.status in ("todo", "doing") else f"the Task is {task.status}"


def _named(canon: Canon, task: Task, *keys: str) -> list[str]:
    """The names under some keys, whether they are plain, listed, or wikilinks with or without quotes."""
    fields = {} if task.record.problem else Document(canon.records.text(task.record)).fields
    values = [fields.get(key) for key in keys]
    for _ in range(3):
        values = [inner for value in values for inner in (value if isinstance(value, list) else [value])]
    links = (part.strip(" []").partition("|")[0] for text in as_list(values) for part in text.split(","))
    return [link.rpartition("/")[2].removesuffix(".md") for link in links if link]


def _position(canon: Canon, task: Task, among: list[str] | None) -> float:
    if among and task.id in among:
        return among.index(task.id)
    row = canon.tasks.row(task.record)
    return float("inf") if row is None or row.position is None else row.position
