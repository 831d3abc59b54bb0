"""One run of `pulse tend`: the lock and the proofs, the steps, then the log and git."""

import os
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from canon.errors import BadInputError, ConflictError
from canon.kinds import Kind
from canon.markdown.document import Document
from canon.store import Canon, Change
from pulse.home import Home, identity, why_paused
from pulse.home.starters import AGENTS, with_pulse_block
from pulse.tasks.service import commit_tasks
from pulse.tend import MEMORY
from pulse.tend.archive import archive
from pulse.tend.board import dispatch, keep_board, show_results
from pulse.tend.git import GitError, VaultRepository
from pulse.tend.health import check_health
from pulse.tend.inbox import triage
from pulse.tend.knowledge import consolidate
from pulse.tend.layout import read_layout, within
from pulse.tend.library import Library
from pulse.tend.log import Unlogged, grouped, log_entry, suggest_skills, told
from pulse.tend.note import plain
from pulse.tend.pages import marked
from pulse.tend.reviews import prepare_reviews
from pulse.tend.steps import Action, Advisor, OwnerQuestion, Remark, Step, TendContext

Progress = Callable[[str, int, int], None]
"""Told what begins, how many steps are done, and how many there are."""


class TendScope(StrEnum):
    FULL = "full"
    TASKS = "tasks"
    INBOX = "inbox"
    KNOWLEDGE = "knowledge"
    HEALTH = "health"


# No step makes work for an earlier one, or a second run would have some. The board is drawn again for that reason.
_STEPS: tuple[tuple[str, Step, set[TendScope]], ...] = (
    ("board", keep_board, {TendScope.TASKS}),
    ("dispatch", dispatch, {TendScope.TASKS}),
    ("archive", archive, {TendScope.TASKS}),
    ("reviews", prepare_reviews, set()),
    ("inbox", triage, {TendScope.INBOX}),
    ("knowledge", consolidate, {TendScope.KNOWLEDGE}),
    ("skills", suggest_skills, set()),
    ("health", check_health, {TendScope.HEALTH}),
    ("cards", show_results, set(TendScope)),
)


@dataclass
class TendReport:
    status: Literal["ok", "busy", "paused"] = "ok"
    id: str | None = None
    dry_run: bool = False
    done: dict[str, list[str]] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """What was not done, and why."""
    model_calls: int = 0
    commit: str | None = None
    pushed: bool = False


def tend(
    home: Home, scope: TendScope = TendScope.FULL, *, dry: bool = False, progress: Progress = lambda *_: None
) -> TendReport:
    """Raises IdentityError if this run is not the resident."""
    if why_paused(home):
        return TendReport(status="paused")
    with ExitStack() as stack:
        # Not the wakes' lock: they go on meanwhile, and compare-and-swap keeps the two apart.
        if not dry and not stack.enter_context(home.lock("tend")):
            return TendReport(status="busy")
        canon = stack.enter_context(identity.as_resident(home))
        if dry:
            canon = canon.scratch()
            stack.callback(canon.db.close)
        steps = [(name, step) for name, step, scopes in _STEPS if scope is TendScope.FULL or scope in scopes]
        progress("reading", 0, len(steps) + 2)
        canon.sync()
        run = _Run(_begin(home, canon, dry), Unlogged(None if dry else home.path / "tend.unlogged"))
        resident = identity.resident_id(home)  # Another machine may take over during a long run.
        for number, (name, step) in enumerate(steps, 1):
            progress(name, number, len(steps) + 2)
            identity.prove(canon, resident)
            run.perform(name, step)
        progress("git", len(steps) + 1, len(steps) + 2)
        identity.prove(canon, resident)
        return run.finish()


def _begin(home: Home, canon: Canon, dry: bool) -> TendContext:
    now, layout = home.clock().astimezone(home.config.zone), read_layout(canon)
    run_id = f"{now:%Y%m%d-%H%M}-{os.urandom(3).hex()}"
    library, advisor = Library(canon, layout, home.config.zone), Advisor(home, canon)
    return TendContext(
        id=run_id, home=home, canon=canon, now=now, layout=layout, library=library, advisor=advisor, dry=dry
    )


class _Run:
    def __init__(self, tending: TendContext, unlogged: Unlogged) -> None:
        self.tending, self.unlogged, self.began = tending, unlogged, tending.canon.db.seq
        self.report = TendReport(id=tending.id, dry_run=tending.dry)
        self.report.left += [
            f"AGENTS.md names {path}, which is no place in the vault." for path in tending.layout.refused
        ]

    def perform(self, name: str, step: Step) -> None:
        questions = []
        try:
            for outcome in step(self.tending):
                match outcome:
                    case OwnerQuestion():
                        questions.append(outcome)
                    case Remark():
                        self.report.left.append(outcome.text)
                    case Action():
                        self._apply(outcome)
        except BadInputError as error:
            self.report.left.append(str(error))
        else:
            self.tending.questions[name] = questions

    def finish(self) -> TendReport:
        tending, report = self.tending, self.report
        report.done = grouped(self.unlogged.runs.get(tending.id, []))
        report.questions = [plain(one.text) for questions in tending.questions.values() for one in questions]
        report.left += filter(None, [tending.advisor.trouble])
        report.model_calls = tending.advisor.calls
        lines = {run_id: told(deeds) for run_id, deeds in self.unlogged.runs.items()}
        counts = [f"{verb.lower()} ({len(subjects)})" for verb, subjects in report.done.items()]
        if lines and self._apply(log_entry(tending, lines)):
            self.unlogged.clear()
        if not tending.dry and tending.home.config.tend.git != "never":
            self._use_git(", ".join(counts[:4]) or "your edits")
        report.changed = sorted({path for path, _ in tending.canon.history.texts_by(tending.author, self.began)})
        report.left = list(dict.fromkeys(report.left))
        return report

    def _use_git(self, summary: str) -> None:
        tending, home = self.tending, self.tending.home
        repository, failure = VaultRepository(tending.canon.vault.root, home.path, home.config.tend), None
        try:
            self.report.commit = repository.commit(summary)
            self.report.pushed = home.config.tend.push and repository.push()
        except GitError as error:
            failure = str(error)
            self.report.left.append(failure)
        # The same failure is logged once, or each run would change the vault.
        if failure and failure != tending.canon.state.get(MEMORY, "git"):
            self._apply(log_entry(tending, {tending.id: [failure]}))
            with suppress(GitError):
                self.report.commit = repository.commit("logged a failure of git") or self.report.commit
        tending.canon.state.put(MEMORY, "git", failure)

    def _apply(self, action: Action) -> bool:
        try:
            apply(self.tending, action)
        except ConflictError as error:
            self.report.left.append(f"{error.path} changed meanwhile, and is left for the next run.")
        except BadInputError as error:
            self.report.left.append(str(error))
        else:
            self.unlogged.add(self.tending.id, action.deeds)
            return True
        return False


def apply(tending: TendContext, action: Action) -> None:
    """Raises ConflictError if a file has changed since the step looked, and BadInputError if one must be left."""
    canon = tending.canon
    for change in action.changes:
        _check(tending, change)
    if action.changes or action.remember:
        why = ", ".join(dict.fromkeys(deed.verb.lower() for deed in action.deeds)) or "tended"
        with canon.transaction():
            commit_tasks(canon, action.changes, author=tending.author, why=why)
            for key, value in action.remember.items():
                canon.state.put(MEMORY, key, value)
    if action.effect and not tending.dry:
        action.effect()


def _check(tending: TendContext, change: Change) -> None:
    layout, record = tending.layout, tending.canon.find(change.path)
    if within(change.path, layout.daily) or within(change.to or "", layout.daily):
        raise BadInputError(f"{change.to or change.path} was not written, because the daily notes are yours alone.")
    if record is None or record.revision != change.expected or record.kind is Kind.TASK or change.path == layout.board:
        return
    note = tending.library.read(record)
    before, after = _owners_words(note.text), _owners_words(change.text or "")
    appended = within(change.path, layout.log) and after.startswith(before)
    guided = change.path == AGENTS and change.text == with_pulse_block(note.text)
    if change.text is None or not (note.by_ai or before == after or appended or guided):
        raise BadInputError(f"{change.path} was not changed, because its text is yours.")


def _owners_words(text: str) -> str:
    """A note's body, but for ticks and a marked index."""
    for name in ("index", "list"):
        if found := marked(text, name):
            text = text[: found.start("inner")] + text[found.end("inner") :]
    return re.sub(r"\[[x\xa0]\]", "[ ]", Document(text).body)
