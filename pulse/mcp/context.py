"""The `context` tool. Every query is bounded, and so is the answer."""

import json
from typing import Any

from canon.dates import stamp
from canon.tasks import ACTIVE, Task
from pulse.hands.standing import hand_statuses
from pulse.home.pause import paused
from pulse.mcp.tool import DATA_NOTICE, Result, Tool, ToolCall, brief_task
from pulse.records.mind import Mind
from pulse.voice.orientation import Orientation
from pulse.voice.questions import open_questions
from pulse.voice.ranking import goals

MAX_CHARS = 11_000
_MAX_LINE_CHARS = 200
_FEW = 8


class Context(Tool):
    """Call this first: the most urgent Tasks, the focus, today's meetings, waits, and what Pulse cannot see."""

    reads_only = True

    def run(self, call: ToolCall) -> Result:
        canon, config = call.canon, call.home.config
        view = Orientation(canon, config, call.home.clock())
        waits, waiting = view.waits(_FEW)
        meetings = view.day(view.today).meetings
        questions = (question.claim.title for question in open_questions(canon).values() if question.asked)
        found = {
            "notice": DATA_NOTICE,
            "now": view.now.astimezone(config.zone).isoformat(timespec="minutes"),
            "owner": config.owner.name,
            "tasks": [brief_task(task) for task in _by_urgency(view)],
            "focus": view.focus and {"id": view.focus.task.id, "title": view.focus.task.title, "why": view.focus.why},
            "totals": {
                "owners_move": view.active_count,
                "overdue": canon.tasks.count(f"{ACTIVE} and due < ?", str(view.today)),
                "waiting": waiting,
            },
            "meetings": [
                f"{'all day' if one.all_day else format(one.start.astimezone(config.zone), '%H:%M')} {one.title}"
                for one in meetings[: 2 * _FEW]
            ],
            "waiting": waits,
            "asked_whether_a_task": list(questions)[:_FEW],
            "hands": [f"{one.task.id}: {one.state} {one.reason}".strip() for one in hand_statuses(canon)[:_FEW]],
            "goals": [f"this {horizon}: {aim}" for horizon, aims in goals(canon).items() for aim in aims[:3]],
            "mind": Mind(canon).sentences[: -2 * _FEW - 1 : -1],
            "unknown": list(filter(None, [paused(call.home), *view.unknown[:_FEW]])),
            "last_wake": canon.db.value("select max(at) from wakes where at <= ?", stamp(view.now)) or "never",
        }
        return _bounded({name: _clipped(value) for name, value in found.items() if value or name == "tasks"})


def _by_urgency(view: Orientation) -> list[Task]:
    """By date, then in the Portfolio's order. A long backlog is sampled at both ends, so that it cannot hide today."""
    tasks, today = view.canon.tasks, str(view.today)
    dated = [
        *tasks.where(f"{ACTIVE} and due < ?", today, order="due, position", limit=3),
        *tasks.where(f"{ACTIVE} and due < ?", today, order="due desc, position", limit=7),
        *tasks.where(f"{ACTIVE} and due >= ?", today, order="due, position", limit=12),
    ]
    rest = tasks.where(
        f"{ACTIVE} and due is null", order="status != 'doing', position is null, position, record", limit=10
    )
    return list({task.id: task for task in [*sorted(dated, key=lambda task: task.due or ""), *rest]}.values())


def _clipped(value: Any) -> Any:
    if isinstance(value, str) and len(value) > _MAX_LINE_CHARS:
        return f"{value[: _MAX_LINE_CHARS - 1]}…"
    if isinstance(value, dict):
        return {name: _clipped(inner) for name, inner in value.items()}
    return list(map(_clipped, value)) if isinstance(value, list) else value


def _bounded(context: dict[str, Any]) -> Result:
    """The longest list gives up its last item until all fits. It is measured escaped, as it travels."""
    lists = [value for value in context.values() if isinstance(value, list)]
    while len(json.dumps(json.dumps(context))) > MAX_CHARS and any(lists):
        max(filter(None, lists), key=lambda items: len(json.dumps(items[1:]))).pop()
    return context
