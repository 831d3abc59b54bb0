"""The owner's two decisions about a hand: to approve it, and to stop it."""

from contextlib import suppress
from dataclasses import replace

from adapters.runners.contract import RunnerError
from adapters.runners.run import locate
from canon.errors import BadInputError, ConflictError
from canon.kinds import Kind
from canon.records import OWNER
from canon.store import Canon
from canon.tasks import Task
from pulse.errors import UsageError
from pulse.hands.brief import MAX_BRIEF_CHARS, Brief
from pulse.hands.hand import Hand, hand_of, name_for
from pulse.hands.progress import collect_progress
from pulse.home import Home


def approve(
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
        _require_runner(settings.words)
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
        status = task.status if task.status == "doing" else "todo"
        fields = {"status": status, "next_actor": "agent", "active_thread_id": hand.thread}
        with canon.transaction():
            record = canon.edit(task.record, lambda old: old.with_fields(fields), author=OWNER, why="approved")
            replace(hand, approval=brief.digest, runs_left=settings.runs, proposal=None).save(canon)
    return Task.of(record), brief


def stop(home: Home, canon: Canon, hand: Hand) -> None:
    """End its run and take back the approval. The Task stays open, and is the owner's again."""
    with canon.db.lock():
        hand = replace(hand_of(canon, hand.record) or hand, approval=None).save(canon)
        if hand.unsettled:
            hand.run(home).stop()
        with suppress(BadInputError):  # A Task's file that waits to be mended must not keep a hand from stopping.
            task = collect_progress(home, canon, hand).task(canon)
            if task and task.is_open and task.next_actor == "agent" and not task.record.missing_since:
                fields = {"next_actor": "owner"}
                canon.edit(task.record, lambda old: old.with_fields(fields), author=OWNER, why="stopped")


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
