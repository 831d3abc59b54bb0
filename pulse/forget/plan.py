"""Decides what forgetting would change, and carries that out in one transaction and steps that can be repeated."""

import logging
import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from difflib import SequenceMatcher
from itertools import chain, count

from canon.dates import stamp
from canon.errors import BadInputError, StorageError
from canon.history import OWNER
from canon.kinds import Kind, as_list
from canon.markdown.document import Document
from canon.purge import Purge
from canon.records import Record
from canon.store import Canon, Change
from canon.sync import SkippedFiles
from pulse.errors import PulseError
from pulse.forget import PROGRESS, Progress, unfinished
from pulse.forget.mentions import Mentions
from pulse.forget.target import ForgetTarget, find_target
from pulse.forget.traces import OtherFiles, Traces, find_other_files, find_traces, purge_other_files, purge_traces
from pulse.home import Home

log = logging.getLogger(__name__)
_SHOWN_CHARS = 300
_WHY = "forgot something"
_KEYS_ID = "forgotten"
_KEYS_TEXT = "Digests of messages that you had Pulse forget, so that a new home makes no Task of them again.\n"


@dataclass(frozen=True, slots=True)
class PlanLine:
    path: str
    outcome: str
    """What it becomes, which is nothing if it goes. For one that is left, why."""
    text: str = ""
    line: int | None = None


@dataclass
class Plan:
    target: ForgetTarget
    mentions: Mentions
    traces: Traces
    other_files: OtherFiles
    changes: list[Change] = field(default_factory=list)
    """To the files that stay."""
    changed: list[PlanLine] = field(default_factory=list)
    left: list[PlanLine] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.target.records or self.changes or self.other_files.paths or any(self.traces.counts.values()))


def make_plan(home: Home, canon: Canon, typed: str, also: Sequence[str]) -> Plan:
    """Work out what forgetting a person or a record would change."""
    skipped = canon.sync()
    target = find_target(home, canon, typed, also)
    mentions = Mentions(canon, target)
    plan = Plan(target, mentions, find_traces(canon, mentions), find_other_files(home, canon, mentions))
    for record in canon.index.present():
        if record.number not in mentions.numbers:
            _plan_file(canon, plan, record)
    plan.left += _out_of_reach(canon, mentions, skipped)
    plan.left += (PlanLine(str(path), why) for path, why in plan.other_files.left)
    return plan


def apply(home: Home, canon: Canon, shown: Plan, plan_again: Callable[[], Plan]) -> None:
    """Plan again under the locks, and carry that out unless it touches a file that the owner was not shown."""
    with home.wake_lock() as locked, canon.db.lock():
        if not locked:
            raise PulseError("A wake is running, so nothing was forgotten. Try again in a minute.")
        plan = plan_again()
        if _files_touched(plan) - _files_touched(shown):
            raise PulseError("The vault has changed meanwhile, so nothing was forgotten. Run the command again.")
        log.info("forgetting %d records, and changing %d", len(plan.target.records), len(plan.changes))
        purge_other_files(home, plan.other_files, plan.mentions)
        purge = Purge(canon.db)
        with canon.transaction():
            _change_files(canon, plan)
            _keep_evidence_keys(home, canon, plan)
            purge_traces(canon, purge, plan.traces, plan.mentions)
            canon.state.put(PROGRESS, "unfinished", Progress(records=sorted(plan.mentions.numbers)))
        finish(canon)


def finish(canon: Canon) -> None:
    """Erase the records whose files `apply` deleted, and every stale copy of their bytes."""
    with canon.db.lock():
        purge = Purge(canon.db)
        numbers = unfinished(canon) or []
        for record in canon.records.unpublished():
            if record.leaving and record.number in numbers:
                raise StorageError(f"{record.leaving} could not be deleted. Delete it, then run `pulse forget` again.")
        with canon.db.transaction():
            purge.erase_records(numbers)
            canon.state.put(PROGRESS, "unfinished", Progress(records=[]))
        if not purge.compact():
            raise StorageError("Another program is reading the database. Close it, then run `pulse forget` again.")
        canon.state.put(PROGRESS, "unfinished", None)


def _plan_file(canon: Canon, plan: Plan, record: Record) -> None:
    """Add to the plan how a file that stays changes, and what is left in it."""
    old = canon.records.text(record)
    new = plan.mentions.redact_file(record, old)
    folder, name = posixpath.split(record.path)
    path = posixpath.join(folder, plan.mentions.certain.redact(name))
    renamed = []
    if path != record.path:
        path = _free_path(canon, plan, path)
        renamed.append(PlanLine(record.path, path, record.path))
    if renamed or new != old:
        if problem := record.problem or _problem_after(canon, record, path, new):
            plan.left.append(PlanLine(record.path, f"it cannot be changed, because {problem}"))
            return
        plan.changes.append(Change(record.path, record.revision, new, path))
        plan.changed += [*renamed, *_changed_lines(record.path, old, new)]
    if plan.mentions.certain.finds(folder):
        plan.left.append(PlanLine(path, "its folder has the name", folder))
    plan.left += _lines_left(plan.mentions, path, new)


def _free_path(canon: Canon, plan: Plan, path: str) -> str:
    taken = {change.to for change in plan.changes}
    candidates = chain([path], (f"{path[:-3]} {number}.md" for number in count(2)))
    return next(free for free in candidates if free not in taken and not canon.records.at(free))


def _problem_after(canon: Canon, record: Record, path: str, text: str) -> str | None:
    """Say, as a clause, why a record could not be read with this path and text."""
    try:
        canon.records.describe(record, path, text)
    except BadInputError as error:
        return f"without the name {error}"
    return None


def _changed_lines(path: str, old: str, new: str) -> Iterator[PlanLine]:
    before, after = old.splitlines(), new.splitlines()
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            continue
        remaining = after[new_start:new_end]
        for number in range(start, end):
            # Where some lines of a run go and others change, one that changed still begins as it did.
            stays = remaining and (len(remaining) == end - number or remaining[0][:3] == before[number][:3] != "- [")
            yield PlanLine(path, _excerpt(remaining.pop(0)) if stays else "", _excerpt(before[number]), number + 1)


def _lines_left(mentions: Mentions, path: str, text: str) -> Iterator[PlanLine]:
    rules = [rule for rule in mentions.ignore_rules if rule in text]
    if not rules and not mentions.doubtful.finds(text):
        return
    for number, line in enumerate(text.splitlines(), 1):
        if any(rule in line for rule in rules):
            yield PlanLine(path, "it keeps their messages unread", _excerpt(line), number)
        elif mentions.doubtful.finds(line):
            yield PlanLine(path, "it may mean someone else", _excerpt(line), number)


def _out_of_reach(canon: Canon, mentions: Mentions, skipped: SkippedFiles) -> Iterator[PlanLine]:
    for path, cause in sorted((skipped.copies | skipped.unreadable).items()):
        if path in skipped.unreadable:
            yield PlanLine(path, f"it was not searched, because {cause}")
        elif mentions.certain.finds(f"{path} {(canon.vault.read(path) or b'').decode(errors='replace')}"):
            yield PlanLine(path, f"it is no record, because {cause}")


def _excerpt(line: str) -> str:
    return line.strip()[:_SHOWN_CHARS]


def _files_touched(plan: Plan) -> set[str]:
    files = {record.path for record in plan.target.records} | {change.path for change in plan.changes}
    return files | set(map(str, plan.other_files.removed))


def _change_files(canon: Canon, plan: Plan) -> None:
    for record in plan.target.records:
        current = canon.find(record.path)
        if current and current.number == record.number:
            canon.commit([Change(current.path, current.revision, None)], author=OWNER, why=_WHY)
    for change in plan.changes:
        # Who last wrote the Portfolio or NOW.md tells a wake whose lines and whose order they hold.
        by_owner = canon.history.of(canon.get(change.path).number)[-1].author == OWNER
        canon.commit([change], author=OWNER if by_owner else "pulse", why=_WHY)


def _keep_evidence_keys(home: Home, canon: Canon, plan: Plan) -> None:
    """List the forgotten messages' keys in the vault, or a new home, which has no ledger, would read them afresh."""
    recent = stamp(home.clock() - timedelta(days=home.config.wake.stale_days))
    keys = [entry.key for entry in plan.traces.evidence if entry.at >= recent]
    keys += [key for record in plan.mentions.obligations for key in record.fields.get("evidence_keys", ())]
    if not keys:
        return

    def add_keys(document: Document) -> Document:
        known = as_list(document.fields.get("evidence_keys"))
        return document.with_fields({"evidence_keys": list(dict.fromkeys([*known, *keys]))})

    if record := canon.records.named(Kind.WORK_THREAD, _KEYS_ID):
        canon.edit(record, add_keys, author="pulse", why=_WHY)
    else:
        new = Document.new({"id": _KEYS_ID, "type": "workthread", "status": "dropped"}, "Forgotten")
        text = add_keys(new.with_lines(f"\n{_KEYS_TEXT}")).text
        canon.commit([Change(f"threads/{_KEYS_ID}.md", 0, text)], author="pulse", why=_WHY)
