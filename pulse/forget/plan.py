"""Decides what forgetting would change, in the vault and in the home. It writes nothing."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from canon.errors import BadInputError
from canon.hand_edits import SkippedFiles
from canon.records import Record
from canon.store import Canon, Change
from pulse.forget.loose import Loose, find_loose
from pulse.forget.mentions import Mentions
from pulse.forget.subject import ForgetTarget
from pulse.forget.traces import Traces, find_traces
from pulse.home import Home

_SHOWN_CHARS = 300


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
    loose: Loose
    changes: list[Change] = field(default_factory=list)
    """To the files that stay."""
    changed: list[ChangedLine] = field(default_factory=list)
    left: list[ChangedLine] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.subject.records or self.changes or self.loose.reach or any(self.traces.counts.values()))


def make_plan(home: Home, canon: Canon, subject: ForgetTarget, strays: SkippedFiles) -> Plan:
    mentions = Mentions(canon, subject)
    plan = Plan(subject, mentions, find_traces(canon, mentions), find_loose(home, canon, mentions))
    for record in canon.records.where("missing_since is null order by path"):
        if record.number not in mentions.numbers:
            _plan_file(canon, plan, record)
    plan.left += _out_of_reach(canon, mentions, strays)
    plan.left += (ChangedLine(str(place), None, "", why) for place, why in plan.loose.left)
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
