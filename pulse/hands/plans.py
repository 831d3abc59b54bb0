"""The checklist of a Task of several steps. It lies in a hidden folder, so it is no record, and no hand reads it."""

import re
from collections.abc import Callable
from contextlib import suppress

from canon.store import Canon
from canon.tasks import Task
from canon.text import escape
from pulse.hands.hand import Hand

_STEP = re.compile(r"^(\d{1,9})\. \[[ xX]\] ([^\r\n]*)", re.MULTILINE)


def plan_path(hand: Hand) -> str:
    return f".plans/{hand.name}.md"


def write_plan(canon: Canon, hand: Hand, task: Task, steps: list[str]) -> None:
    """A plan that is there is kept. If it has other steps than these, they follow it."""

    def planned(text: str) -> str:
        if [step for _, step in _STEP.findall(_current(text))] == steps:
            return text
        checklist = "".join(f"{number}. [ ] {step}\n" for number, step in enumerate(steps, 1))
        return (f"{text}\n## Revised\n\n" if text else f"# Plan: {escape(task.title)}\n\n") + checklist

    _change_plan(canon, hand, planned)


def tick_plan(canon: Canon, hand: Hand, done: list[int]) -> None:
    def ticked(text: str) -> str:
        current = _current(text)
        marked = _STEP.sub(lambda step: f"{step[1]}. [x] {step[2]}" if int(step[1]) in done else step[0], current)
        return text.removesuffix(current) + marked

    _change_plan(canon, hand, ticked)


def _current(text: str) -> str:
    return text.rpartition("## Revised")[2]


def _change_plan(canon: Canon, hand: Hand, decide: Callable[[str], str]) -> None:
    with suppress(OSError, UnicodeDecodeError):  # The plan only shows the work, which goes on without it.
        old = canon.vault.read(plan_path(hand))
        if (new := decide((old or b"").decode()).encode()) != (old or b""):
            canon.vault.replace(plan_path(hand), new, old)
