"""Approves, starts, continues and stops hands, for the owner, a wake and `pulse tend`."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.runners import RunnerError, RunOrder, RunReport
from adapters.runners.run import locate
from canon.errors import BadInputError, ConflictError
from canon.history import OWNER
from canon.kinds import Kind
from canon.store import Canon
from canon.tasks import Task
from pulse.errors import UsageError
from pulse.hands.hand import MAX_BRIEF_CHARS, Brief, Hand, hand_of, hands, name_for
from pulse.hands.progress import author, collect_progress, conclude, write_plan
from pulse.hands.status import hand_statuses
from pulse.home import Home
from pulse.tasks.service import change_task

ID_SECONDS = 3
"""How long a new run's id is waited for. One that comes later is bound by the next wake."""


def approve_hand(
    home: Home, canon: Canon, typed: str, expect: int | None = None, *, fresh: bool = False
) -> tuple[Task, Brief]:
    """Only `pulse hand approve` calls this."""
    settings = home.config.hands
    with canon.db.lock():
        task = Task.of(canon.fresh(canon.tasks.resolve(typed).record))
        if expect is not None and expect != task.record.revision:
            raise ConflictError(task.record.path, expect, task.record.revision)
        brief = Brief.of(canon, task)
        _require_fit(task, brief)
        _require_runner(settings.argv)
        hand = hand_of(canon, task.record.number)
        hand = (
            collect_progress(home, canon, hand)
            if hand
            else Hand(record=task.record.number, name=name_for(task), runner="")
        )
        if hand.unsettled and (fresh or hand.approval != brief.digest):
            raise UsageError(
                f"Its hand is still at work on what you approved before. Run `pulse hand stop {task.id}` first."
            )
        if (fresh or hand.runner != settings.runner) and not hand.unsettled:
            hand = replace(hand, runner=settings.runner, thread=None)
        fields = {"next_actor": "agent", "active_thread_id": hand.thread}
        if task.status != "doing":
            fields["status"] = "todo"
        with canon.transaction():
            record = change_task(canon, task.record, fields, author=OWNER, why="approved")
            replace(hand, approval=brief.digest, runs_left=settings.runs, proposal=None).save(canon)
    return Task.of(record), brief


def stop_hand(home: Home, canon: Canon, hand: Hand) -> None:
    """End its run and take back the approval. The Task stays open, and is the owner's again."""
    with canon.db.lock():
        hand = replace(hand_of(canon, hand.record) or hand, approval=None).save(canon)
        if hand.unsettled:
            hand.run(home).stop()
        with suppress(BadInputError):  # A Task's file that waits to be mended must not keep a hand from stopping.
            task = collect_progress(home, canon, hand).task(canon)
            if task and task.is_open and task.next_actor == "agent" and not task.record.missing_since:
                fields = {"next_actor": "owner"}
                change_task(canon, task.record, fields, author=OWNER, why="stopped")


def _require_fit(task: Task, brief: Brief) -> None:
    if task.record.kind is not Kind.TASK:
        raise UsageError("The resident Task is Pulse's own plumbing, and takes no hand.")
    if not task.is_open:
        raise UsageError(f"{task.id} is {task.status}. Reopen it with `pulse task update {task.id} --status todo`.")
    if task.record.missing_since:
        raise UsageError(f"{task.record.path} is gone. Put the file back first.")
    if len(brief.text) > MAX_BRIEF_CHARS:
        raise UsageError(f"{task.record.path} says more than {MAX_BRIEF_CHARS:,} characters. Shorten or split it.")


def _require_runner(command: tuple[str, ...]) -> None:
    if not command:
        raise UsageError("No command is set for hands. Run `pulse config set hands.command 'PROGRAM ARGUMENTS'`.")
    try:
        locate(command[0])
    except RunnerError as error:
        raise UsageError(f"{error} `hands.runner` chooses between codex, claude and command.") from None


def dispatch(home: Home, canon: Canon, tasks: Iterable[Task], *, dry_run: bool = False) -> list[str]:
    """Give each of these Tasks that is approved and free its hand, and return their ids. Call it in no transaction."""
    ids = [task.id for task in tasks]
    if dry_run:
        return [one.task.id for one in hand_statuses(canon, ids) if one.state == "ready"]
    return Dispatcher(home, canon, lambda: math.inf).run(among=ids)


@dataclass(frozen=True, slots=True)
class Dispatcher:
    home: Home
    canon: Canon
    seconds_left: Callable[[], float]

    def run(self, *, among: list[str] | None = None, most_new: float = math.inf) -> list[str]:
        for hand in hands(self.canon):
            self._inspect(hand)
        started: dict[str, Hand] = {}
        with self.canon.db.lock():
            for one in hand_statuses(self.canon, among):
                is_new = not one.hand.runs
                if one.state != "ready" or (is_new and most_new < 1) or self.seconds_left() <= 0:
                    continue
                with suppress(BadInputError):  # A file that waits to be mended holds up its own hand alone.
                    if running := self._start(one.hand, one.task):
                        started[one.task.id] = running
                        most_new -= is_new
        deadline = time.monotonic() + min(ID_SECONDS, self.seconds_left())
        for hand in started.values():
            hand.run(self.home).await_thread(deadline - time.monotonic())
            self._inspect(hand)
        return list(started)

    def _inspect(self, hand: Hand) -> None:
        if self.seconds_left() <= 0:
            return
        with self.canon.db.lock(), suppress(BadInputError):
            hand = hand_of(self.canon, hand.record) or hand
            task = hand.task(self.canon)
            if task is None or not task.is_open:
                hand = replace(hand, approval=None).save(self.canon)
                hand.run(self.home).stop()
            collect_progress(self.home, self.canon, hand)

    def _start(self, hand: Hand, task: Task) -> Hand | None:
        """The run is noted before it exists, so that after a crash it is looked for rather than started again."""
        canon, settings, brief = self.canon, self.home.config.hands, Brief.of(self.canon, task)
        if canon.fresh(task.record).revision != task.record.revision:
            return None
        if brief.steps:
            write_plan(canon, hand, task, brief.steps)
        order = RunOrder(
            prompt=brief.prompt(task, continuing=hand.runs > 0),
            work=hand.work(self.home),
            thread=hand.thread,
            seconds=settings.minutes * 60,
            command=settings.argv,
            model=settings.model,
            passed=settings.environment,
        )
        hand = replace(hand, runs=self._next_run(hand), runs_left=hand.runs_left - 1, unsettled=True)
        begun = {} if task.status == "doing" else {"status": "doing", "started_by": "hand"}
        with canon.transaction():
            change_task(canon, task.record, begun, author=author(task), why="begun")
            hand.save(canon)
        try:
            if settings.runner != hand.runner or not settings.argv:
                raise RunnerError("The runner's settings have changed since you approved it.")
            hand.run(self.home).start(order)
        except (RunnerError, OSError) as error:
            reason = f"it could not be started ({error.strerror})" if isinstance(error, OSError) else str(error)
            conclude(self.home, canon, hand, RunReport(proposal="blocked", reason=reason))
            return None
        return hand

    def _next_run(self, hand: Hand) -> int:
        """Folders outlast a database that was rebuilt or restored."""
        number = hand.runs + 1
        while hand.run(self.home, number).folder.exists():
            number += 1
        return number
