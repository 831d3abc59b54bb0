"""Reverses what one wake, tend run or reply changed, as new revisions."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

from canon.errors import BadInputError, NotFoundError
from canon.kinds import PORTFOLIO, TERMINAL, Kind, describe
from canon.ledger import read_recording
from canon.markdown.document import Document
from canon.markdown.merge import reverse
from canon.records import OWNER, Record, Revision
from canon.store import Canon, Change
from pulse.language.phrasing import listed
from pulse.tasks.portfolio import keep_portfolio

_RUNS = ("wake", "tend", "reply")
# What has been said stays said: NOW.md holds its markers, and a reminder that has fired is cleared for good.
_REVERSIBLE = "kind not in ('now', 'resident') and why != 'reminded'"


@dataclass(frozen=True, slots=True)
class UndoneItem:
    path: str
    title: str
    what: str


@dataclass(slots=True)
class Undone:
    run: str
    """As history names it, such as "wake 20260302-0900-1a2b3c"."""
    reversed: list[UndoneItem] = field(default_factory=list)
    kept: list[UndoneItem] = field(default_factory=list)
    """What could not be reversed, and why."""
    repeated: bool = False

    @property
    def summary(self) -> str:
        done = [
            f"{item.what} “{item.title}”" for item in self.reversed if item.path != PORTFOLIO or not self.reversed[1:]
        ]
        left = [f"“{item.title}” ({item.what})" for item in self.kept]
        parts = [f"Undone: {listed(done[:3], len(done))}."] if done else []
        parts += [f"Not undone: {listed(left[:2], len(left), '; ')}."] if left else []
        return " ".join(parts) or ("That was already undone." if self.repeated else "There was nothing to undo.")


@dataclass(frozen=True, slots=True)
class _Step:
    record: Record
    change: Change | None = None
    done: str = ""
    kept: str = ""
    blocked: bool = False
    """Another try may do more, once a file is mended or out of the way."""


def undo_run(canon: Canon, run_id: str, *, dry_run: bool = False) -> Undone:
    """`run_id` may be `last`. Call `sync` first. Raises NotFoundError for a run that history does not have."""
    if dry_run:
        canon = canon.scratch()
    with canon.db.lock():
        run = _find_run(canon, run_id.strip())
        settled = set(canon.state.get("undone", run) or ())
        changed = f"number in (select record from revisions where author = ? and {_REVERSIBLE}) order by number"
        records = [record for record in canon.records.where(changed, run) if record.number not in settled]
        undone = Undone(run, repeated=bool(settled))
        if run.startswith("wake ") and all(record.kind is not Kind.TASK for record in records):
            records = [record for record in records if record.kind is not Kind.PORTFOLIO]  # It only followed.
        # A path may be free only once an earlier round has been published.
        while records:
            steps = [_plan(canon, canon.fresh(record), run) for record in records]
            ready = _one_for_each_path([step for step in steps if not step.blocked]) or steps
            _apply(canon, ready, undone)
            taken = {step.record.number for step in ready}
            records = [record for record in records if record.number not in taken]
        return undone


def _find_run(canon: Canon, typed: str) -> str:
    if typed.casefold() == "last":
        found: str | None = canon.db.value(
            f"""select author from revisions where substr(author, 1, instr(author, ' ') - 1) in (?, ?, ?)
                and {_REVERSIBLE} and not (kind = 'portfolio' and author like 'wake %') order by seq desc limit 1""",
            *_RUNS,
        )
        if found is None:
            raise NotFoundError("No wake, tend run or reply has changed anything yet, so there is nothing to undo.")
        return found
    for author in [typed] if typed.partition(" ")[0] in _RUNS else [f"{kind} {typed}" for kind in _RUNS]:
        if canon.db.value("select 1 from revisions where author = ?", author):
            return author
    if read_recording(canon.db, wake_id := typed.removeprefix("wake ")):
        return f"wake {wake_id}"
    raise NotFoundError(
        f"There is no run {typed!r}. `pulse log` lists wakes, `pulse history PATH` names the runs that changed a file, "
        "and `pulse undo last` needs no id."
    )


def _plan(canon: Canon, record: Record, run: str) -> _Step:
    history = canon.records.history(record)
    pairs = [pair for pair in pairwise([None, *history]) if pair[1] and pair[1].author == run]
    edits = [(before, after) for before, after in pairs if after and after.why != "reminded"]
    (first, opening), (_, last) = edits[0], edits[-1]
    is_new = first is None or (opening.created and record.kind is not Kind.TASK)
    if record.missing_since and not (last.removed and last.revision == record.revision):
        return _Step(record) if is_new else _Step(record, kept="its file is gone", blocked=True)
    if record.problem:
        return _Step(record, kept=f"mend the file first: {record.problem}", blocked=True)
    try:
        if is_new and record.kind is Kind.TASK:
            return _drop(canon, record, history, last)
        text, kept = history[-1].text, []
        for before, after in reversed(edits[is_new:]):
            text, parts = reverse(before.text if before else "", after.text, text)
            kept += parts
        if first is None or is_new:
            return _remove(record, untouched=(text, record.path) == (opening.text, last.path))
        return _restore(canon, record, text, list(dict.fromkeys(kept)), first.path, last.path)
    except BadInputError as error:
        return _Step(record, kept=f"it cannot be put back, because {error}", blocked=True)


def _drop(canon: Canon, task: Record, history: list[Revision], last: Revision) -> _Step:
    """Its evidence stays, which is what keeps it from being born again."""
    status = task.fields["status"]
    if status in TERMINAL:
        return _Step(task)
    for before, after in pairwise(history):
        by_owner = after.author == OWNER or after.author.startswith("reply ")
        if by_owner and after.revision > last.revision and _status(before) != _status(after) == status:
            return _Step(task, kept=f"you have since set it to {status}")
    document = Document(history[-1].text).with_fields({"status": "dropped"})
    if document.fields.get("work_thread") == Document(last.text).fields.get("work_thread"):
        document = document.with_fields({"work_thread": None})
    line = f"{canon.db.clock():%Y-%m-%d} · Dropped, by undoing {last.author}"
    return _Step(task, Change(task.path, task.revision, document.with_bullet("Log", line).text), "dropped")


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


def _restore(canon: Canon, record: Record, text: str, parts: list[str], origin: str, left_at: str) -> _Step:
    kept = [f"later changes to {listed(parts)} stay"] if parts and record.kind is not Kind.PORTFOLIO else []
    goes_back = record.missing_since is not None or origin != left_at == record.path
    blocked = goes_back and not canon.is_vacant(origin)
    if blocked:
        kept.append(f"another file is at {origin} now")
    elif record.path not in (origin, left_at) and origin != left_at:
        kept.append("it has been moved again")
    to = origin if goes_back and not blocked else None
    canon.records.describe(record, to or record.path, text)
    step = _Step(record, kept=", and ".join(kept), blocked=blocked)
    if record.missing_since:
        return replace(step, change=Change(origin, 0, text), done="brought back") if to else step
    if to is None and text == canon.records.text(record):
        return step
    done = "moved back" if to else "partly restored" if kept else "restored"
    return replace(step, change=Change(record.path, record.revision, text, to), done=done)


def _one_for_each_path(steps: list[_Step]) -> list[_Step]:
    """Of two files that left one path, the other is blocked in the next round."""
    by_path = {(step.change and (step.change.to or step.change.path)) or step.record.number: step for step in steps}
    return list(by_path.values())


def _apply(canon: Canon, steps: list[_Step], undone: Undone) -> None:
    author = f"undo {undone.run.partition(' ')[2]}"
    with canon.transaction():
        canon.commit([step.change for step in steps if step.change], author=author, why=f"undid {undone.run}")
        if any(step.change and step.record.kind in (Kind.TASK, Kind.PORTFOLIO) for step in steps):
            keep_portfolio(canon, author)
        settled = [step.record.number for step in steps if not step.blocked]
        canon.state.put("undone", undone.run, [*(canon.state.get("undone", undone.run) or ()), *settled])
    for step in steps:
        now = canon.records.numbered(step.record.number)
        title = step.record.title if now.missing_since else now.title
        undone.reversed += [UndoneItem(now.path, title, step.done)] if step.change else []
        undone.kept += [UndoneItem(now.path, title, step.kept)] if step.kept else []
