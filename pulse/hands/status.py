"""Where each hand stands, and so which may run. Nothing here writes."""

from dataclasses import dataclass
from typing import Literal

from canon.kinds import as_list
from canon.markdown.document import Document
from canon.store import Canon
from canon.tasks import Task
from pulse.hands.hand import Brief, Hand, hands

HandState = Literal["ready", "running", "waiting", "held", "done", "blocked", "stopped"]


@dataclass(frozen=True, slots=True)
class HandStatus:
    hand: Hand
    task: Task
    state: HandState
    reason: str


def hand_statuses(canon: Canon, among: list[str] | None = None, *, include_stopped: bool = False) -> list[HandStatus]:
    """Return where each hand stands: those under way first, then in the order of `among` or the Portfolio."""
    pairs = [(hand, hand.task(canon)) for hand in hands(canon, include_stopped=include_stopped)]
    wanted = [(hand, task) for hand, task in pairs if task and (among is None or hand.unsettled or task.id in among)]
    wanted.sort(key=lambda pair: (not pair[0].unsettled, not pair[0].runs, _position(canon, pair[1], among)))
    statuses = []
    busy_with: dict[str, str] = {}  # By project, the id of a Task. A project has one hand at work at most.
    for hand, task in wanted:
        state, reason = _state_and_reason(canon, hand, task)
        if state in ("ready", "running"):
            projects = [name.casefold() for name in _names_under(canon, task, "work_thread", "project")]
            ahead = [busy_with[project] for project in projects if project in busy_with]
            if ahead and state == "ready":
                state, reason = "waiting", f"{ahead[0]} of the same project goes first"
            else:
                busy_with |= dict.fromkeys(projects, task.id)
        statuses.append(HandStatus(hand, task, state, reason))
    return statuses


def _state_and_reason(canon: Canon, hand: Hand, task: Task) -> tuple[HandState, str]:
    if hand.unsettled:
        return "running", ""
    if not task.is_open:
        return "stopped", f"the Task is {task.status}"
    if hand.approval is None:
        return "stopped", ""
    if hand.proposal:
        return hand.proposal.status, hand.proposal.reason
    if task.record.problem or task.record.missing_since:
        return "held", f"{task.record.path} is missing or cannot be read"
    if hand.approval != Brief.of(canon, task).digest:
        return "held", "the Task was rewritten since you approved it; approve it again"
    if task.active_thread_id not in (None, hand.thread):
        return "held", "the Task is bound to another hand; approve it again to replace that one"
    if task.next_actor != "agent":
        return "held", f"its next actor is {task.next_actor}"
    if task.status not in ("todo", "doing"):
        return "held", f"the Task is {task.status}"
    for name in _names_under(canon, task, "depends_on"):
        needed = canon.tasks.named_in_any_case(name)
        if not needed or needed.status != "done":
            return "waiting", f"it depends on {name}, which is {needed.status if needed else 'no Task'}"
    return "ready", ""


def _names_under(canon: Canon, task: Task, *keys: str) -> list[str]:
    """Return the names under some keys, whether they are plain, listed, or wikilinks with or without quotes."""
    fields = {} if task.record.problem else Document(canon.records.text(task.record)).fields
    values = [fields.get(key) for key in keys]
    for _ in range(3):  # To YAML, a list of unquoted wikilinks is three lists deep.
        values = [inner for value in values for inner in (value if isinstance(value, list) else [value])]
    links = (part.strip(" []").partition("|")[0] for text in as_list(values) for part in text.split(","))
    return [link.rpartition("/")[2].removesuffix(".md") for link in links if link]


def _position(canon: Canon, task: Task, among: list[str] | None) -> float:
    if among and task.id in among:
        return among.index(task.id)
    row = canon.tasks.row(task.record)
    return float("inf") if row is None or row.position is None else row.position
