"""Reverses what one wake, tend run or reply changed, as new revisions."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise

from canon.errors import BadInputError, NotFoundError
from canon.history import FOLLOWED, OWNER, REMINDED, UNDOABLE_ROLES, Revision
from canon.kinds import PORTFOLIO, TERMINAL, Kind, describe
from canon.markdown.document import Document
from canon.markdown.merge import reverse
from canon.records import Record
from canon.store import Canon, Change
from pulse.language.phrasing import listed
from pulse.tasks.portfolio import UNDONE, update_portfolio
from pulse.tasks.service import commit_tasks, follow_work_threads, log_line, revised


@dataclass(frozen=True, slots=True)
class UndoneItem:
    path: str
    title: str
    what: str


@dataclass(slots=True)
class UndoReport:
    run: str
    """As history names it, such as "wake 20260302-0900-1a2b3c"."""
    reversed: list[UndoneItem] = field(default_factory=list)
    kept: list[UndoneItem] = field(default_factory=list)
    """What could not be reversed, and why."""
    repeated: bool = False

    @property
    def summary(self) -> str:
        shown = [item for item in self.reversed if item.path != PORTFOLIO or len(self.reversed) == 1]
        done = [f"{item.what} “{item.title}”" for item in shown]
        kept = [f"“{item.title}” ({item.what})" for item in self.kept]
        if not done and not kept:
            return "That was already undone." if self.repeated else "There was nothing to undo."
        parts = {"Undone": listed(done[:3], len(done)), "Not undone": listed(kept[:2], len(kept), "; ")}
        return " ".join(f"{label}: {text}." for label, text in parts.items() if text)


@dataclass(frozen=True, slots=True)
class _Step:
    """What undoing does to one record, with the words for what is `done` and for why anything is `kept`."""

    record: Record
    change: Change | None = None
    done: str = ""
    kept: str = ""
    blocked: bool = False
    """Whether another try may do more, once a file is mended or out of the way."""


def undo_run(canon: Canon, run_id: str, now: datetime, *, dry_run: bool = False) -> UndoReport:
    """Reverse a run, or the `last` one. Call `sync` first. Raises NotFoundError for a run that history lacks."""
    if dry_run:
        canon = canon.scratch()
    with canon.db.lock():
        run = _find_run(canon, run_id.strip())
        settled = set(canon.state.get(UNDONE, run) or ())
        numbers = [number for number in canon.history.reversible_by(run) if number not in settled]
        records = [canon.records.numbered(number) for number in numbers]
        undone = UndoReport(run, repeated=bool(settled))
        if run.startswith("wake ") and all(record.kind is not Kind.TASK for record in records):
            records = [record for record in records if record.kind is not Kind.PORTFOLIO]  # It only followed.
        # A path may be free only once an earlier round has been published.
        while records:
            steps = [_plan(canon, canon.fresh(record), run, now) for record in records]
            ready = _one_for_each_path([step for step in steps if not step.blocked]) or steps
            _apply(canon, ready, undone)
            taken = {step.record.number for step in ready}
            records = [record for record in records if record.number not in taken]
        return undone


def _find_run(canon: Canon, typed: str) -> str:
    """Return the author under which history has a run."""
    if typed.casefold() == "last":
        found = canon.history.last_undoable_author()
        if found is None:
            raise NotFoundError("No wake, tend run or reply has changed anything yet, so there is nothing to undo.")
        return found
    has_role = typed.partition(" ")[0] in UNDOABLE_ROLES
    authors = [typed] if has_role else [f"{role} {typed}" for role in UNDOABLE_ROLES]
    for author in authors:
        if canon.history.has_author(author):
            return author
    wake_id = typed.removeprefix("wake ")
    if canon.wakes.recording(wake_id):
        return f"wake {wake_id}"
    raise NotFoundError(
        f"There is no run {typed!r}. `pulse log` lists wakes, `pulse history PATH` names the runs that changed a file, "
        "and `pulse undo last` needs no id."
    )


def _plan(canon: Canon, record: Record, run: str, now: datetime) -> _Step:
    """Decide how to take a run's edits out of one record."""
    history = canon.history.milestones(record.number)
    pairs = zip([None, *history], history, strict=False)
    edits = [(before, after) for before, after in pairs if after.author == run and after.why != REMINDED]
    original, first = edits[0]
    _, last = edits[-1]
    is_new = original is None or (first.created and record.kind is not Kind.TASK)
    if record.missing_since and not (last.removed and last.revision == record.revision):
        return _Step(record) if is_new else _Step(record, kept="its file is gone", blocked=True)
    if record.problem:
        return _Step(record, kept=f"mend the file first: {record.problem}", blocked=True)
    try:
        if is_new and record.kind is Kind.TASK:
            return _drop(record, history, last, now)
        text = history[-1].text
        changed_since = []
        for before, after in reversed(edits[1:] if is_new else edits):
            text, parts = reverse(before.text if before else "", after.text, text)
            changed_since += parts
        if original is None or is_new:
            untouched = text == first.text or _has_only_followed(history, last)
            return _remove(record, untouched=untouched and record.path == last.path)
        return _restore(canon, record, text, list(dict.fromkeys(changed_since)), original.path, last.path)
    except BadInputError as error:
        return _Step(record, kept=f"it cannot be put back, because {error}", blocked=True)


def _drop(task: Record, history: list[Revision], last: Revision, now: datetime) -> _Step:
    """Drop a Task that the run created. Its evidence stays, which keeps it from being created again."""
    status = task.fields["status"]
    if status in TERMINAL:
        return _Step(task)
    for before, after in pairwise(history):
        by_owner_since = after.role in (OWNER, "reply") and after.revision > last.revision
        if by_owner_since and _status(after) == status and _status(before) != status:
            return _Step(task, kept=f"you have since set it to {status}")
    document = Document(history[-1].text)
    fields: dict[str, object] = {"status": "dropped"}
    if document.fields.get("work_thread") == Document(last.text).fields.get("work_thread"):
        fields["work_thread"] = None
    dropped = revised(document, fields, log=log_line(now, f"Dropped, by undoing {last.author}"))
    return _Step(task, Change(task.path, task.revision, dropped.text), "dropped")


def _has_only_followed(history: list[Revision], last: Revision) -> bool:
    """Whether a WorkThread has done nothing since a revision but keep up with the Tasks that it had then."""
    later = [revision for revision in history if revision.revision > last.revision]
    if not later or any(revision.why != FOLLOWED for revision in later):
        return False
    return Document(later[-1].text).fields.get("tasks") == Document(last.text).fields.get("tasks")


def _status(revision: Revision) -> object:
    try:
        return describe(revision.path, revision.text, Kind.TASK).fields.get("status")
    except BadInputError:
        return None


def _remove(record: Record, untouched: bool) -> _Step:
    if record.kind is Kind.PORTFOLIO:  # It follows the Tasks, and its older revisions may have been let go.
        return _Step(record)
    if not untouched:
        return _Step(record, kept="it was created then, but has been changed since")
    return _Step(record, Change(record.path, record.revision, None), "removed")


def _restore(canon: Canon, record: Record, text: str, changed_since: list[str], origin: str, left_at: str) -> _Step:
    """Give a record its earlier text, and move it back to `origin` if it is gone or still where the run left it."""
    kept = []
    if changed_since and record.kind is not Kind.PORTFOLIO:
        kept.append(f"later changes to {listed(changed_since)} stay")
    was_moved = origin != left_at
    goes_back = record.missing_since is not None or (was_moved and record.path == left_at)
    blocked = goes_back and not canon.is_vacant(origin)
    if blocked:
        kept.append(f"another file is at {origin} now")
    elif was_moved and record.path not in (origin, left_at):
        kept.append("it has been moved again")
    moves = goes_back and not blocked
    canon.records.describe(record, origin if moves else record.path, text)  # Raises if the text cannot stand there.
    step = _Step(record, kept=", and ".join(kept), blocked=blocked)
    if moves and record.missing_since:
        return replace(step, change=Change(origin, 0, text), done="brought back")
    if moves:
        return replace(step, change=Change(record.path, record.revision, text, origin), done="moved back")
    if record.missing_since or text == canon.records.text(record):
        return step
    done = "partly restored" if kept else "restored"
    return replace(step, change=Change(record.path, record.revision, text), done=done)


def _one_for_each_path(steps: list[_Step]) -> list[_Step]:
    """Keep one step for each path that is written. Of two files that left a path, the other is blocked next round."""
    by_path: dict[str | int, _Step] = {}
    for step in steps:
        target = (step.change.to or step.change.path) if step.change else step.record.number
        by_path[target] = step
    return list(by_path.values())


def _apply(canon: Canon, steps: list[_Step], undone: UndoReport) -> None:
    """Commit the steps, and report them in `undone`."""
    author = f"undo {undone.run.partition(' ')[2]}"
    with canon.transaction():
        commit_tasks(canon, [step.change for step in steps if step.change], author=author, why=f"undid {undone.run}")
        follow_work_threads(canon, [step.record for step in steps], author)  # A dropped Task no longer names its own.
        if any(step.change and step.record.kind in (Kind.TASK, Kind.PORTFOLIO) for step in steps):
            update_portfolio(canon, author)
        settled = [step.record.number for step in steps if not step.blocked]
        canon.state.put(UNDONE, undone.run, [*(canon.state.get(UNDONE, undone.run) or ()), *settled])
    for step in steps:
        record = canon.records.numbered(step.record.number)
        title = step.record.title if record.missing_since else record.title
        if step.change:
            undone.reversed.append(UndoneItem(record.path, title, step.done))
        if step.kept:
            undone.kept.append(UndoneItem(record.path, title, step.kept))
