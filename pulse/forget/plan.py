"""Decides what forgetting would change, and carries that out in one transaction and steps that can be repeated."""

import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from difflib import SequenceMatcher

from canon.dates import stamp
from canon.errors import BadInputError, StorageError
from canon.history import OWNER
from canon.kinds import Kind, as_list
from canon.markdown.document import Document
from canon.purge import Purge
from canon.records import Record
from canon.store import Canon, Change
from canon.sync import SkippedFiles
from pulse.forget import PROGRESS, PURGED, Progress, unfinished
from pulse.forget.mentions import Mentions
from pulse.forget.subject import ForgetTarget
from pulse.forget.traces import OtherFiles, Traces, find_other_files, find_traces, purge_other_files
from pulse.home import Home

_SHOWN_CHARS = 300
_WHY = "forgot something"
_KEYS_ID = "forgotten"
_KEYS_TEXT = "Digests of messages that you had Pulse forget, so that a new home makes no Task of them again.\n"


@dataclass(frozen=True, slots=True)
class ChangedLine:
    path: str
    line: int | None
    text: str
    outcome: str
    """What it becomes, which is nothing if it goes. For one that is left, why."""


@dataclass
class Plan:
    subject: ForgetTarget
    mentions: Mentions
    traces: Traces
    other_files: OtherFiles
    changes: list[Change] = field(default_factory=list)
    """To the files that stay."""
    changed: list[ChangedLine] = field(default_factory=list)
    left: list[ChangedLine] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.subject.records or self.changes or self.other_files.reach or any(self.traces.counts.values()))


def make_plan(home: Home, canon: Canon, subject: ForgetTarget, strays: SkippedFiles) -> Plan:
    mentions = Mentions(canon, subject)
    plan = Plan(subject, mentions, find_traces(canon, mentions), find_other_files(home, canon, mentions))
    for record in canon.index.present():
        if record.number not in mentions.numbers:
            _plan_file(canon, plan, record)
    plan.left += _out_of_reach(canon, mentions, strays)
    plan.left += (ChangedLine(str(place), None, "", why) for place, why in plan.other_files.left)
    return plan


def _plan_file(canon: Canon, plan: Plan, record: Record) -> None:
    mentions, old = plan.mentions, canon.records.text(record)
    folder, name = posixpath.split(record.path)
    new, path = mentions.in_file(record, old), posixpath.join(folder, mentions.certain.redact(name))
    if (new, path) != (old, record.path):
        path = _vacant(canon, plan, path) if path != record.path else path
        if problem := record.problem or _problem(canon, record, path, new):
            plan.left.append(ChangedLine(record.path, None, "", f"it cannot be changed, because {problem}"))
            return
        plan.changes.append(Change(record.path, record.revision, new, path))
        plan.changed += [ChangedLine(record.path, None, record.path, path)] * (path != record.path)
        plan.changed += _differences(record.path, old, new)
    if mentions.certain.finds(folder):
        plan.left.append(ChangedLine(path, None, folder, "its folder has the name"))
    plan.left += _left_in(mentions, path, new)


def _vacant(canon: Canon, plan: Plan, path: str) -> str:
    taken, free, number = {change.to for change in plan.changes}, path, 1
    while free in taken or canon.records.at(free):
        number += 1
        free = f"{path[:-3]} {number}.md"
    return free


def _problem(canon: Canon, record: Record, path: str, text: str) -> str | None:
    try:
        canon.records.describe(record, path, text)
    except BadInputError as error:
        return f"without the name {error}"
    return None


def _differences(path: str, old: str, new: str) -> Iterator[ChangedLine]:
    before, after = old.splitlines(), new.splitlines()
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        become = after[new_start:new_end]
        for number in range(start, end) if tag != "equal" else ():
            # Where some lines of a run go and others change, one that changed still begins as it did.
            stays = become and (len(become) == end - number or become[0][:3] == before[number][:3] != "- [")
            yield ChangedLine(path, number + 1, _shown(before[number]), _shown(become.pop(0)) if stays else "")


def _left_in(mentions: Mentions, path: str, text: str) -> Iterator[ChangedLine]:
    orders = [order for order in mentions.standing_orders if order in text]
    for number, line in enumerate(text.splitlines(), 1) if orders or mentions.doubtful.finds(text) else ():
        if any(order in line for order in orders):
            yield ChangedLine(path, number, _shown(line), "it keeps their messages unread")
        elif mentions.doubtful.finds(line):
            yield ChangedLine(path, number, _shown(line), "it may mean someone else")


def _out_of_reach(canon: Canon, mentions: Mentions, strays: SkippedFiles) -> Iterator[ChangedLine]:
    for path, cause in sorted((strays.copies | strays.unreadable).items()):
        if path in strays.unreadable:
            yield ChangedLine(path, None, "", f"it was not searched, because {cause}")
        elif mentions.certain.finds(f"{path} {(canon.vault.read(path) or b'').decode(errors='replace')}"):
            yield ChangedLine(path, None, "", f"it is no record, because {cause}")


def _shown(line: str) -> str:
    return line.strip()[:_SHOWN_CHARS]


def apply(home: Home, canon: Canon, plan: Plan) -> None:
    """The caller holds the wake's lock and the write lock, and has held both since it made the plan."""
    purge_other_files(home, plan.other_files, plan.mentions)
    purge = Purge(canon.db)
    with canon.transaction():
        _change_files(canon, plan)
        _keep_keys(home, canon, plan)
        _purge_rows(purge, plan.traces, plan.mentions)
        _purge_recordings(canon, plan)
        canon.state.put(PROGRESS, "unfinished", Progress(records=sorted(plan.mentions.numbers)))
    finish(canon)


def finish(canon: Canon) -> None:
    """Once their files are gone, erase the records and every stale copy of their bytes."""
    with canon.db.lock():
        purge, numbers = Purge(canon.db), unfinished(canon) or []
        if stuck := [
            record.leaving for record in canon.records.unpublished() if record.leaving and record.number in numbers
        ]:
            raise StorageError(f"{stuck[0]} could not be deleted. Delete it, then run `pulse forget` again.")
        with canon.db.transaction():
            purge.erase_records(numbers)
            canon.state.put(PROGRESS, "unfinished", Progress(records=[]))
        if not purge.compact():
            raise StorageError("Another program is reading the database. Close it, then run `pulse forget` again.")
        canon.state.put(PROGRESS, "unfinished", None)


def _change_files(canon: Canon, plan: Plan) -> None:
    for record in plan.subject.records:
        if (current := canon.find(record.path)) and current.number == record.number:
            canon.commit([Change(current.path, current.revision, None)], author=OWNER, why=_WHY)
    for change in plan.changes:
        # Who last wrote the Portfolio or NOW.md tells a wake whose lines and whose order they hold.
        by_owner = canon.history.of(canon.get(change.path).number)[-1].author == OWNER
        canon.commit([change], author=OWNER if by_owner else "pulse", why=_WHY)


def _keep_keys(home: Home, canon: Canon, plan: Plan) -> None:
    """A home that is rebuilt from the vault has no ledger, and would read the last weeks' messages afresh."""
    recent = stamp(home.clock() - timedelta(days=home.config.wake.stale_days))
    keys = [entry.key for entry in plan.traces.evidence if entry.at >= recent]
    keys += [key for matter in plan.mentions.matters for key in matter.fields.get("evidence_keys", ())]
    if not keys:
        return

    def add(document: Document) -> Document:
        known = as_list(document.fields.get("evidence_keys"))
        return document.with_fields({"evidence_keys": list(dict.fromkeys([*known, *keys]))})

    if record := canon.records.named(Kind.WORK_THREAD, _KEYS_ID):
        canon.edit(record, add, author="pulse", why=_WHY)
    else:
        new = Document.new({"id": _KEYS_ID, "type": "workthread", "status": "dropped"}, "Forgotten")
        text = add(new.with_lines(f"\n{_KEYS_TEXT}")).text
        canon.commit([Change(f"threads/{_KEYS_ID}.md", 0, text)], author="pulse", why=_WHY)


def _purge_rows(purge: Purge, traces: Traces, mentions: Mentions) -> None:
    purge.rewrite_revisions(traces.revisions)
    purge.redact_hand_authors(mentions.in_author)
    purge.redact_stale_index(mentions.certain.redact)
    purge.blank_ledger_entries(entry.key for entry in traces.evidence)
    purge.rewrite_messages(traces.messages)
    purge.erase_signals(traces.signals)
    purge.redact_keys(mentions.certain.redact)
    purge.redact_reasons(mentions.ours.redact)
    for (space, key), goes in traces.state.items():
        if goes:
            purge.erase_state(space, key)
    for space in {space for (space, _), goes in traces.state.items() if not goes}:
        purge.redact_state(space, traces.in_value)


def _purge_recordings(canon: Canon, plan: Plan) -> None:
    """All that stays of one is its line in `pulse log`."""
    for wake_id in plan.traces.wakes:
        recording = json.loads(canon.wakes.recording(wake_id) or "{}")
        account = recording["account"]
        sources = [
            {name: value for name, value in source.items() if name in ("name", "outcome", "items")}
            for source in account.get("sources", ())
        ]
        kept = {name: recording[name] for name in ("version", "id", "at", "seq", "budget")} | {
            "resident": "",
            "settings": {},
            "account": {"id": wake_id, "at": recording["at"], "sources": sources, "unknown": [PURGED]},
            "effects": {},
        }
        canon.wakes.replace(wake_id, json.dumps(kept))
