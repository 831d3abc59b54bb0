"""Starts and continues hands, for a wake and for `pulse tend`."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from adapters.runners.contract import Order, Report, RunnerError
from canon.errors import BadInputError
from canon.store import Canon
from canon.tasks import Task
from pulse.hands import plans
from pulse.hands.brief import Brief
from pulse.hands.hand import Hand, hand_of, hands
from pulse.hands.progress import author, collect_progress, conclude
from pulse.hands.standing import hand_statuses
from pulse.home import Home

ID_SECONDS = 3
"""How long a new run's id is waited for. One that comes later is bound by the next wake."""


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
            plans.write_plan(canon, hand, task, brief.steps)
        order = Order(
            prompt=brief.prompt(task, continuing=hand.runs > 0),
            work=hand.work(self.home),
            thread=hand.thread,
            seconds=settings.minutes * 60,
            command=settings.words,
            model=settings.model,
            passed=settings.environment,
        )
        hand = replace(hand, runs=self._next_run(hand), runs_left=hand.runs_left - 1, unsettled=True)
        begun = {} if task.status == "doing" else {"status": "doing", "started_by": "hand"}
        with canon.transaction():
            canon.edit(task.record, lambda old: old.with_fields(begun), author=author(task), why="begun")
            hand.save(canon)
        try:
            if settings.runner != hand.runner or not settings.words:
                raise RunnerError("The runner's settings have changed since you approved it.")
            hand.run(self.home).start(order)
        except (RunnerError, OSError) as error:
            reason = f"it could not be started ({error.strerror})" if isinstance(error, OSError) else str(error)
            conclude(self.home, canon, hand, Report(proposal="blocked", reason=reason))
            return None
        return hand

    def _next_run(self, hand: Hand) -> int:
        """Folders outlast a database that was rebuilt or restored."""
        number = hand.runs + 1
        while hand.run(self.home, number).folder.exists():
            number += 1
        return number
