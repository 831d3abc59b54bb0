"""Approves, starts, continues and stops hands, for the owner, a wake and `pulse tend`."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.errors import AdapterError
from adapters.runners import RunReport, RunRequest
from adapters.runners.run import locate
from canon.errors import BadInputError, ConflictError
from canon.history import OWNER
from canon.kinds import Kind
from canon.store import Canon
from canon.tasks import Task
from pulse.errors import UsageError
from pulse.hands.hand import MAX_BRIEF_CHARS, Brief, Hand, hand_of, hands, name_for
from pulse.hands.progress import collect_progress, conclude_run, hand_author, write_plan
from pulse.hands.status import hand_statuses
from pulse.home import Home
from pulse.tasks.service import change_task

ID_SECONDS = 3
"""How long a new run's id is waited for. One that comes later is bound by the next wake."""


def approve_hand(
    home: Home, canon: Canon, typed: str, expect: int | None = None, *, fresh: bool = False
) -> tuple[Task, Brief]:
    """Approve a Task, as it is worded now, for a hand. Only `pulse hand approve` may call this."""
    settings = home.config.hands
    with canon.db.lock():
        task = Task.of(canon.fresh(canon.tasks.resolve(typed).record))
        if expect is not None and expect != task.record.revision:
            raise ConflictError(task.record.path, expect, task.record.revision)
        brief = Brief.of(canon, task)
        _require_approvable(task, brief, settings.argv)
        hand = hand_of(canon, task.record.number) or Hand(record=task.record.number, name=name_for(task), runner="")
        hand = collect_progress(home, canon, hand)
        if hand.unsettled and (fresh or hand.approval != brief.digest):
            fix = f"Run `pulse hand stop {task.id}` first."
            raise UsageError(f"Its hand is still at work on what you approved before. {fix}")
        if not hand.unsettled and (fresh or hand.runner != settings.runner):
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
                change_task(canon, task.record, {"next_actor": "owner"}, author=OWNER, why="stopped")


def dispatch(home: Home, canon: Canon, tasks: Iterable[Task], *, dry_run: bool = False) -> list[str]:
    """Start the hands of those Tasks that are approved and free, and return their ids. Call it in no transaction."""
    ids = [task.id for task in tasks]
    if dry_run:
        return [status.task.id for status in hand_statuses(canon, ids) if status.state == "ready"]
    return Dispatcher(home, canon, lambda: math.inf).run(among=ids)


@dataclass(frozen=True, slots=True)
class Dispatcher:
    home: Home
    canon: Canon
    seconds_left: Callable[[], float]

    def run(self, *, among: list[str] | None = None, most_new: float = math.inf) -> list[str]:
        """Take in what hands have done, start those that are ready while there is time, and return their Tasks' ids."""
        for hand in hands(self.canon):
            self._check_on(hand)
        started: dict[str, Hand] = {}
        with self.canon.db.lock():
            for status in hand_statuses(self.canon, among):
                is_new = not status.hand.runs
                if status.state != "ready" or (is_new and most_new < 1) or self.seconds_left() <= 0:
                    continue
                with suppress(BadInputError):  # A file that waits to be mended holds up its own hand alone.
                    if running := self._start(status.hand, status.task):
                        started[status.task.id] = running
                        if is_new:
                            most_new -= 1
        deadline = time.monotonic() + min(ID_SECONDS, self.seconds_left())
        for hand in started.values():
            hand.run(self.home).await_thread(deadline - time.monotonic())
            self._check_on(hand)
        return list(started)

    def _check_on(self, hand: Hand) -> None:
        """Take in a hand's progress, after stopping it if its Task is closed or gone."""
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
        """Start a hand's next run. None if its Task has just been edited, or the runner cannot be started."""
        if self.canon.fresh(task.record).revision != task.record.revision:
            return None
        brief = Brief.of(self.canon, task)
        if brief.steps:
            write_plan(self.canon, hand, task, brief.steps)
        prompt = brief.prompt(task, continuing=hand.runs > 0)
        hand = replace(hand, runs=hand.runs + 1, runs_left=hand.runs_left - 1, unsettled=True)
        while hand.run(self.home).folder.exists():  # Folders outlast a database that was rebuilt or restored.
            hand = replace(hand, runs=hand.runs + 1)
        fields = {} if task.status == "doing" else {"status": "doing", "started_by": "hand"}
        # The run is noted before it exists, so that after a crash it is looked for rather than started again.
        with self.canon.transaction():
            change_task(self.canon, task.record, fields, author=hand_author(task), why="begun")
            hand.save(self.canon)
        if problem := self._launch(hand, prompt):
            conclude_run(self.home, self.canon, hand, RunReport(proposal="blocked", reason=problem))
            return None
        return hand

    def _launch(self, hand: Hand, prompt: str) -> str | None:
        """Start the runner's process, or return why that cannot be done."""
        settings = self.home.config.hands
        if settings.runner != hand.runner or not settings.argv:
            return "The runner's settings have changed since you approved it."
        order = RunRequest(
            prompt=prompt,
            work=hand.work(self.home),
            thread=hand.thread,
            seconds=settings.minutes * 60,
            command=settings.argv,
            model=settings.model,
            passed=settings.environment,
            private=(self.home.path, self.canon.vault.root),
        )
        try:
            hand.run(self.home).start(order)
        except AdapterError as error:
            return _cannot_start(error)
        except OSError as error:
            return f"it could not be started ({error.strerror})"
        return None


def _require_approvable(task: Task, brief: Brief, command: tuple[str, ...]) -> None:
    if task.record.kind is not Kind.TASK:
        raise UsageError("The resident Task is Pulse's own plumbing, and takes no hand.")
    if not task.is_open:
        raise UsageError(f"{task.id} is {task.status}. Reopen it with `pulse task update {task.id} --status todo`.")
    if task.record.missing_since:
        raise UsageError(f"{task.record.path} is gone. Put the file back first.")
    if len(brief.text) > MAX_BRIEF_CHARS:
        raise UsageError(f"{task.record.path} says more than {MAX_BRIEF_CHARS:,} characters. Shorten or split it.")
    if not command:
        raise UsageError("No command is set for hands. Run `pulse config set hands.command 'PROGRAM ARGUMENTS'`.")
    try:
        locate(command[0])
    except AdapterError as error:
        raise UsageError(f"{_cannot_start(error)} `hands.runner` chooses between codex, claude and command.") from None


def _cannot_start(error: AdapterError) -> str:
    return f"The runner cannot be started: {error.cause}. {error.fix}"
