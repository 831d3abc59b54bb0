"""One run of `pulse tend`: it takes the lock, applies what each step yields, then writes the log and commits to git."""

import logging
import os
import re
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Literal

from adapters.models import ModelError
from canon.errors import BadInputError, ConflictError
from canon.kinds import Kind
from canon.markdown.document import Document
from canon.store import Canon, Change
from canon.vault import Vault
from pulse.git import GitError
from pulse.home import Home, identity, why_paused
from pulse.home.starters import AGENTS, with_pulse_block
from pulse.meaning import vectors
from pulse.tasks.service import commit_tasks
from pulse.tend import MEMORY, Remembered
from pulse.tend.archive import archive_tasks
from pulse.tend.board import keep_board, show_results
from pulse.tend.dispatch import dispatch_hands
from pulse.tend.git import VaultRepository
from pulse.tend.health import check_health
from pulse.tend.inbox import empty_inbox
from pulse.tend.knowledge import consolidate
from pulse.tend.layout import read_layout, within
from pulse.tend.library import Library
from pulse.tend.log import PendingLog, append_to_log, log_lines, subjects_by_verb
from pulse.tend.note import marked, plain
from pulse.tend.pages import indexes_owed
from pulse.tend.preferences import check_preferences
from pulse.tend.reviews import prepare_reviews, suggest_skills
from pulse.tend.steps import Action, Advisor, OwnerQuestion, Remark, Step, TendContext

log = logging.getLogger(__name__)
_SEARCHED = "git searched for private files"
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
    ("dispatch", dispatch_hands, {TendScope.TASKS}),
    ("archive", archive_tasks, {TendScope.TASKS}),
    ("reviews", prepare_reviews, set()),
    ("inbox", empty_inbox, {TendScope.INBOX}),
    ("knowledge", consolidate, {TendScope.KNOWLEDGE}),
    ("preferences", check_preferences, {TendScope.INBOX, TendScope.KNOWLEDGE}),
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
    left: list[str] = field(default_factory=list)  # What was not done, and why.
    model_calls: int = 0
    commit: str | None = None
    committed: list[str] = field(default_factory=list)  # In a dry run, what would be.
    pushed: bool = False


def tend(
    home: Home, scope: TendScope = TendScope.FULL, *, dry: bool = False, progress: Progress = lambda *_: None
) -> TendReport:
    """Run the steps of a scope. Raises IdentityError if this installation is not the resident."""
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
        total = len(steps) + 3
        progress("reading", 0, total)
        canon.sync()
        run = _Run(home, canon, dry)
        resident = identity.resident_id(home)  # Another machine may take over during a long run.
        for number, (name, step) in enumerate(steps, 1):
            progress(name, number, total)
            identity.prove(canon, resident)
            run.perform(name, step)
        progress("git", total - 2, total)
        identity.prove(canon, resident)
        report = run.finish()
        if not dry and scope in (TendScope.FULL, TendScope.KNOWLEDGE):
            progress("search", total - 1, total)
            run.make_vectors()  # Last, so that what this run wrote leaves none to the next.
        return report


def apply(context: TendContext, action: Action) -> None:
    """Commit an action. Raises ConflictError if a file changed meanwhile, and BadInputError if one is the owner's."""
    canon = context.canon
    for change in action.changes:
        _require_allowed(context, change)
    if action.changes or action.remember:
        why = ", ".join(dict.fromkeys(item.verb.lower() for item in action.log_items)) or "tended"
        with canon.transaction():
            commit_tasks(canon, action.changes, author=context.author, why=why)
            for key, value in action.remember.items():
                canon.state.put(MEMORY, key, value)
    if action.effect and not context.dry:
        action.effect()


class _Run:
    def __init__(self, home: Home, canon: Canon, dry: bool) -> None:
        now = home.local_now()
        run_id = f"{now:%Y%m%d-%H%M}-{os.urandom(3).hex()}"
        layout = read_layout(canon)
        library = Library(canon, layout, home.config.zone)
        self.context = TendContext(run_id, home, canon, now, layout, library, Advisor(home, canon), dry)
        self.pending = PendingLog(canon)
        self.first_seq = canon.db.seq
        refusals = [f"AGENTS.md names {path}, which is no place in the vault." for path in layout.refused]
        self.report = TendReport(id=run_id, dry_run=dry, left=refusals)

    def perform(self, name: str, step: Step) -> None:
        """Apply what a step yields. Its questions count only if it ran to its end."""
        log.debug("step %s", name)
        questions = []
        try:
            for output in step(self.context):
                match output:
                    case OwnerQuestion():
                        questions.append(output)
                    case Remark():
                        self.report.left.append(output.text)
                    case Action():
                        self._try_apply(output)
            self.context.questions[name] = questions
        except BadInputError as error:
            log.info("step %s stopped", name, exc_info=True)
            self.report.left.append(str(error))
        except ModelError as error:
            self.report.left.append(f"{error.cause} {error.fix}")
        self.context.memos.save()

    def finish(self) -> TendReport:
        """Write the day's log, commit to git, and complete the report."""
        context, report = self.context, self.report
        unlogged = self.pending.by_run()
        report.done = subjects_by_verb(unlogged.get(context.id, []))
        report.questions = [plain(question.text) for asked in context.questions.values() for question in asked]
        report.model_calls = context.advisor.calls
        if context.advisor.stop_reason:
            report.left.append(context.advisor.stop_reason)
        lines = {run_id: log_lines(items) for run_id, items in unlogged.items()}
        if lines:
            self._try_apply(replace(append_to_log(context, lines), remember=self.pending.cleared()))
        if context.home.config.tend.git != "never":
            repository = VaultRepository(context.canon.vault.root, context.home)
            self._name_leaks(repository)
            if context.dry:
                self._foresee_commit(repository)
            else:
                self._commit_and_push(repository)
        report.changed = self._changed()
        report.left = list(dict.fromkeys(report.left))
        log.info("%s: %d changed, %d left, dry=%s", context.author, len(report.changed), len(report.left), context.dry)
        return report

    def make_vectors(self) -> None:
        """Make the vectors that a search by meaning still lacks."""
        try:
            vectors.refresh(self.context.canon)
        except ModelError as error:
            if (sentence := f"{error.cause} {error.fix}") not in self.report.left:
                self.report.left.append(sentence)

    def _changed(self) -> list[str]:
        return sorted({path for path, _ in self.context.canon.history.texts_by(self.context.author, self.first_seq)})

    def _foresee_commit(self, repository: VaultRepository) -> None:
        scratch = self.context.canon.vault
        removed = Vault(scratch.root).listing().stats.keys() - scratch.listing().stats.keys()
        try:
            self.report.committed = repository.would_commit(self._changed(), removed)
        except GitError as error:
            self.report.left.append(str(error))

    def _commit_and_push(self, repository: VaultRepository) -> None:
        canon, home = self.context.canon, self.context.home
        counts = [f"{verb.lower()} ({len(subjects)})" for verb, subjects in self.report.done.items()]
        failure = None
        try:
            repository.prepare()
            self._commit(repository, ", ".join(counts[:4]) or "your edits")
            self.report.pushed = home.config.tend.push and repository.push()
        except GitError as error:
            failure = str(error)
            self.report.left.append(failure)
        # The same failure is logged once, or each run would change the vault.
        if failure and failure != canon.state.get(MEMORY, "git"):
            self._log(failure, {"git": failure})
            with suppress(GitError):
                repository.prepare()
                self._commit(repository, "logged a failure of git")
        canon.state.put(MEMORY, "git", failure)

    def _name_leaks(self, repository: VaultRepository) -> None:
        """Look through the history once, since no commit adds a private file any more."""
        state = self.context.canon.state
        if state.get(MEMORY, _SEARCHED):
            return
        with suppress(GitError):  # The next run looks again.
            if told := repository.describe_leaks():
                self.report.left.append(told)
                self._log(told, {_SEARCHED: "done"})
            else:
                state.put(MEMORY, _SEARCHED, "done")

    def _commit(self, repository: VaultRepository, summary: str) -> None:
        if commit := repository.commit(summary):
            self.report.commit = commit.id
            self.report.committed = sorted({*self.report.committed, *commit.paths})

    def _log(self, sentence: str, remember: dict[str, Remembered]) -> None:
        self._try_apply(replace(append_to_log(self.context, {self.context.id: [sentence]}), remember=remember))

    def _try_apply(self, action: Action) -> None:
        """Apply an action. What it leaves for later is committed with it, so the next run finishes a killed one."""
        later = self.pending.entry(self.context.id, action.log_items) | indexes_owed(self.context, action)
        try:
            apply(self.context, replace(action, remember={**action.remember, **later}))
        except ConflictError as error:
            self.report.left.append(f"{error.path} changed meanwhile, and is left for the next run.")
        except BadInputError as error:
            self.report.left.append(str(error))


def _require_allowed(context: TendContext, change: Change) -> None:
    """Raise BadInputError for a change to a daily note or to the owner's own words, whichever step asks for it."""
    layout = context.layout
    if within(change.path, layout.daily) or within(change.to or "", layout.daily):
        raise BadInputError(f"{change.to or change.path} was not written, because the daily notes are yours alone.")
    record = context.canon.find(change.path)
    if record is None or record.revision != change.expected or record.kind is Kind.TASK or change.path == layout.board:
        return
    note = context.library.read(record)
    before, after = _owners_words(note.text), _owners_words(change.text or "")
    appends_to_log = within(change.path, layout.log) and after.startswith(before)
    renews_guidance = change.path == AGENTS and change.text == with_pulse_block(note.text)
    if change.text is None or not (note.by_ai or before == after or appends_to_log or renews_guidance):
        raise BadInputError(f"{change.path} was not changed, because its text is yours.")


def _owners_words(text: str) -> str:
    """Return a note's body, without its ticks and the contents of its marked blocks."""
    for name in ("index", "list"):
        if found := marked(text, name):
            text = text[: found.start("inner")] + text[found.end("inner") :]
    return re.sub(r"\[[x\xa0]\]", "[ ]", Document(text).body)
