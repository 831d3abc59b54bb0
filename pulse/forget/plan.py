"""Decides what forgetting would change, and carries that out in one transaction and steps that can be repeated."""

import logging
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from difflib import SequenceMatcher
from itertools import chain, count

from canon.copies import Traits, is_copy, stamped_original, traits_of
from canon.dates import stamp
from canon.errors import BadInputError, StorageError
from canon.history import OWNER
from canon.kinds import Kind
from canon.purge import Purge
from canon.records import Record
from canon.store import Canon, Change
from canon.sync import SkippedFiles
from pulse.forget import PROGRESS, Progress, unfinished
from pulse.forget.history import GitHistory, find_in_history, purge_history
from pulse.forget.marks import WHY, Forgotten, mark_of
from pulse.forget.mentions import Mentions
from pulse.forget.target import ForgetTarget, find_target
from pulse.forget.traces import OtherFiles, Traces, find_other_files, find_traces, purge_other_files, purge_traces
from pulse.home import Home

log = logging.getLogger(__name__)
_SHOWN_CHARS = 300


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
    history: GitHistory = field(default_factory=GitHistory)
    changes: list[Change] = field(default_factory=list)
    """To the files that stay."""
    untouched: set[str] = field(default_factory=set)
    """The notes that have the name and cannot be changed."""
    changed: list[PlanLine] = field(default_factory=list)
    left: list[PlanLine] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        in_files = self.target.records or self.changes or self.other_files.paths or self.history.will_be_purged
        return not (in_files or any(self.traces.counts.values()))


def make_plan(home: Home, canon: Canon, typed: str, also: Sequence[str]) -> Plan:
    """Work out what forgetting a person or a record would change."""
    skipped = canon.sync()
    target = find_target(home, canon, typed, also)
    mentions = Mentions(canon, target)
    copies = {path for path in skipped.copies if _is_their_copy(canon, target, path)}
    other_files = find_other_files(home, canon, mentions)
    other_files.removed.extend(canon.vault.root / path for path in sorted(copies))
    plan = Plan(target, mentions, find_traces(canon, mentions), other_files)
    for record in canon.index.present():
        if record.number not in mentions.numbers:
            _plan_file(canon, plan, record)
    out_of_reach = [line for line in _out_of_reach(canon, mentions, skipped) if line.path not in copies]
    plan.untouched.update(line.path for line in out_of_reach)
    plan.left += out_of_reach
    plan.left += (PlanLine(str(path), why) for path, why in plan.other_files.left)
    plan.history = find_in_history(canon, mentions, copies, plan.untouched)
    listed = {line.path for line in plan.left}
    why = "git has it, and only the text and name of a note are changed"
    plan.left += (PlanLine(path, why) for path in plan.history.left if path not in listed)
    return plan


def carry_out(home: Home, canon: Canon, plan: Plan) -> None:
    """Forget as planned. The caller keeps wakes and tending away, and has made the plan under that lock."""
    log.info("forgetting %d records, and changing %d", len(plan.target.records), len(plan.changes))
    forgotten = Forgotten(_evidence_keys(home, plan), [mark_of(canon, plan.target)])
    purge_history(canon, plan.history)
    purge_other_files(home, plan.other_files, plan.mentions)
    purge = Purge(canon.db)
    with canon.transaction():
        _change_files(canon, plan)
        forgotten.save(canon)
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
            purge.erase_outdated_vectors()
            canon.state.put(PROGRESS, "unfinished", Progress(records=[]))
        if not purge.compact():
            raise StorageError("Another program is reading the database. Close it, then run `pulse forget` again.")
        canon.state.put(PROGRESS, "unfinished", None)


def _is_their_copy(canon: Canon, target: ForgetTarget, path: str) -> bool:
    """Whether a file that the scan passed over as a copy is one of a record that goes."""
    if original := stamped_original(path):
        holder = canon.records.at(original)
        return holder is not None and any(record.number == holder.number for record in target.records)
    copy = Traits.of(path, (canon.vault.read(path) or b"").decode(errors="replace"))
    for record in target.records:
        revisions = traits_of((revision.path, revision.text) for revision in canon.history.of(record.number))
        if is_copy(copy, revisions, has_namesakes=record.kind is not Kind.TASK):
            return True
    return False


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
            plan.untouched.add(record.path)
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


def files_touched(plan: Plan) -> set[str]:
    files = {record.path for record in plan.target.records} | {change.path for change in plan.changes}
    return files | set(map(str, plan.other_files.removed))


def _change_files(canon: Canon, plan: Plan) -> None:
    for record in plan.target.records:
        current = canon.find(record.path)
        if current and current.number == record.number:
            canon.commit([Change(current.path, current.revision, None)], author=OWNER, why=WHY)
    for change in plan.changes:
        # Who last wrote the Portfolio or NOW.md tells a wake whose lines and whose order they hold.
        by_owner = canon.history.of(canon.get(change.path).number)[-1].author == OWNER
        canon.commit([change], author=OWNER if by_owner else "pulse", why=WHY)


def _evidence_keys(home: Home, plan: Plan) -> list[str]:
    """Return the keys of the forgotten messages that a new or restored home, with no entry for them, could act on."""
    recent = stamp(home.clock() - timedelta(days=home.config.wake.stale_days))
    keys = [entry.key for entry in plan.traces.evidence if entry.at >= recent or entry.verdict != "silent"]
    return keys + [key for record in plan.mentions.obligations for key in record.fields.get("evidence_keys", ())]
