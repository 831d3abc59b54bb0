"""Finds what the home holds of a subject beyond the vault's records: rows, recordings, logs and the files of hands."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from canon.kinds import TERMINAL
from canon.ledger import LedgerEntry
from canon.purge import Redact, redact_value, stored_state
from canon.signals import Signal
from canon.store import Canon
from canon.vault import MAX_FILE_BYTES
from pulse.forget import PROGRESS
from pulse.forget.mentions import Mentions
from pulse.forget.redactor import MARK, Redactor
from pulse.hands.hand import LIVE, PAST, Hand, hands
from pulse.home import Home
from pulse.home.identity import CONVERSATIONS, RESIDENT
from pulse.replies import ANSWERED
from pulse.replies.context import TOPICS
from pulse.sources.state import SOURCES
from pulse.tasks.notices import ALARMS, QUESTIONS
from pulse.tasks.person_notes import BINDINGS
from pulse.tasks.requests import LEARNED
from pulse.tasks.updates import UNMATCHED

_PLUMBING = (SOURCES.name, RESIDENT.name, CONVERSATIONS.name, PROGRESS.name)
"""Spaces of the state that hold no one's words, and would break if changed."""
_ONE_MATTER_EACH = (QUESTIONS.name, UNMATCHED.name, ALARMS.name, BINDINGS.name, LEARNED.name)
_BY_RECORD = (LIVE.name, PAST.name)
_ITEMIZED = ("morning", "evening", "task")
_LOGS = ("*.log", "tend.unlogged", "hands/*/runs/*/prompt", "hands/*/runs/*/output", "hands/*/runs/*/errors")


@dataclass(frozen=True, kw_only=True)
class Traces:
    evidence: list[LedgerEntry]
    revisions: dict[tuple[int, int], tuple[str, str, str]]
    """By record and revision, its path, reason and text without the subject."""
    own_revisions: int
    messages: dict[str, str]
    """By key, the text without the subject. Empty if the message goes."""
    signals: list[str]
    state: dict[tuple[str, str], bool]
    """By space and key, whether the value goes whole."""
    in_value: Redact
    """Takes the subject out of a value that stays."""
    wakes: list[str]

    @property
    def counts(self) -> dict[str, int]:
        return {
            "revisions": self.own_revisions + len(self.revisions),
            "messages": len(self.messages),
            "evidence": len(self.evidence),
            "signals": len(self.signals),
            "state": len(self.state),
            "recordings": len(self.wakes),
        }


def find_traces(canon: Canon, mentions: Mentions) -> Traces:
    evidence = _evidence(canon, mentions)
    marks = {*mentions.ids, *mentions.subject.keys, *(mark for one in evidence for mark in (one.key, one.ref))}
    messages = dict(_messages(canon, mentions, marks))
    messages |= dict.fromkeys(_exchanges(canon, mentions, messages), "")
    marks |= {key for key, text in messages.items() if not text}
    finder = _Finder(mentions, marks)
    _, signals = canon.signals.page(settled_too=True)
    return Traces(
        evidence=evidence,
        revisions=dict(_revisions(canon, mentions)),
        own_revisions=sum(len(canon.history.of(record.number)) for record in mentions.subject.records),
        messages=messages,
        signals=[signal.id for signal in signals if finder.holds(_words_of(signal))],
        state=dict(_state(canon, finder)),
        in_value=finder.redact,
        wakes=list(_wakes(canon, finder)),
    )


@dataclass(frozen=True, slots=True)
class _Finder:
    mentions: Mentions
    marks: set[str]
    """Ids, keys and references, which count only as a whole value."""

    def holds(self, data: Any) -> bool:
        texts = list(_texts(data))
        return not self.marks.isdisjoint(texts) or self.mentions.ours.finds(" | ".join(texts))

    def redact(self, text: str) -> str:
        return MARK if text in self.marks else self.mentions.ours.redact(text)


def _words_of(signal: Signal) -> list[str | None]:
    result_path = (signal.result or "").rpartition("@")[0]
    return [signal.id, signal.key, signal.ref, signal.result, signal.reason, result_path]


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _texts(inner)


def _evidence(canon: Canon, mentions: Mentions) -> list[LedgerEntry]:
    """Their messages, the owner's to them, and what the records that go cite, unless one that stays does too."""
    ledger = canon.ledger
    theirs = [entry for key in sorted(mentions.subject.keys) for entry in ledger.of_person(key)]
    refs = sorted({ref for matter in mentions.matters for ref in matter.fields.get("evidence", ())})
    only = [ref for ref in refs if all(one.number in mentions.numbers for one in canon.records.linked("source", ref))]
    cited = [entry for ref in only for entry in ledger.with_ref(ref)]
    return list({entry.key: entry for entry in (*theirs, *cited)}.values())


def _revisions(canon: Canon, mentions: Mentions) -> Iterator[tuple[tuple[int, int], tuple[str, str, str]]]:
    """A file that cannot be changed keeps its last revision, which must go on matching it."""
    for record in canon.index.every():
        for one in canon.history.of(record.number) if record.number not in mentions.numbers else ():
            if one.revision == record.revision and record.problem and not record.missing_since:
                continue
            path, why = mentions.certain.redact(one.path), mentions.ours.redact(one.why)
            if (redacted := (path, why, mentions.in_file(record, one.text))) != (one.path, one.why, one.text):
                yield (record.number, one.revision), redacted


def _messages(canon: Canon, mentions: Mentions, marks: set[str]) -> Iterator[tuple[str, str]]:
    ours = mentions.ours
    for message in canon.conversation.every():
        if message.about in marks:
            yield message.key, ""
        elif ours.finds(message.text):
            is_list = message.kind in _ITEMIZED
            yield message.key, ours.without_items(message.text) if is_list else ours.without_lines(message.text).strip()


def _exchanges(canon: Canon, mentions: Mentions, redacted: dict[str, str]) -> Iterator[str]:
    """A reply and its answer go together. The owner's "snooze the boat thing" names nobody, but its answer tells."""
    answers = {message.key: message.about or "" for message in canon.conversation.every() if message.kind == "answer"}
    for answer, reply in answers.items():
        topic, answered = canon.state.get(TOPICS, answer), canon.state.get(ANSWERED, answer)
        spoken_of = {subject.id for subject in topic.it} if topic else set()
        changed = answered.changed if answered else []
        about_them = answer in redacted and bool(spoken_of) and spoken_of <= mentions.ids
        if about_them or "" in (redacted.get(answer), redacted.get(reply)) or not mentions.ids.isdisjoint(changed):
            yield from (answer, reply)


def _state(canon: Canon, finder: _Finder) -> Iterator[tuple[tuple[str, str], bool]]:
    for space, key, value in stored_state(canon.db):
        if space in _BY_RECORD and int(key) in finder.mentions.numbers:
            yield (space, key), True
        elif space not in _PLUMBING and finder.holds([key, value]):
            yield (space, key), space in _ONE_MATTER_EACH or finder.holds(key)


def _wakes(canon: Canon, finder: _Finder) -> Iterator[str]:
    """Also those that ran while a Task of theirs was open: they counted it, so they could not be replayed alike."""
    lives = []
    for matter in finder.mentions.matters:
        first, last = canon.history.seq_span(matter.number)
        lives.append((first, last if matter.fields.get("status") in TERMINAL else canon.db.seq + 1))
    for recording in map(json.loads, canon.wakes.latest()):
        saw_one = recording["resident"] and any(first <= recording["seq"] < last for first, last in lives)
        if saw_one or finder.holds({**recording, "settings": None}):
            yield recording["id"]


@dataclass
class OtherFiles:
    hands: list[Hand] = field(default_factory=list)
    """Those whose Tasks go."""
    removed: list[Path] = field(default_factory=list)
    redacted: list[Path] = field(default_factory=list)
    renamed: list[tuple[Path, Path]] = field(default_factory=list)
    left: list[tuple[Path, str]] = field(default_factory=list)
    """Each with why."""

    @property
    def reach(self) -> list[Path]:
        return [*self.removed, *self.redacted, *(old for old, _ in self.renamed)]


def find_other_files(home: Home, canon: Canon, mentions: Mentions) -> OtherFiles:
    theirs = [hand for hand in hands(canon, include_stopped=True) if hand.record in mentions.numbers]
    # A new home knows no hand of the last one, but the plans are still in the vault.
    names = {hand.name for hand in theirs} | {matter.id for matter in mentions.matters}
    plans, folders = _real(canon.vault.root, "**/.plans/*.md"), _real(home.path, "hands/*")
    removed = [one for one in (*folders, *plans) if one.name.removesuffix(".md") in names]
    staying = [one for one in (*folders, *plans) if one not in removed]
    logs = [one for one in _real(home.path, *_LOGS) if not any(map(one.is_relative_to, removed))]
    texts = [*logs, *(one for one in plans if one in staying)]
    return OtherFiles(
        hands=theirs,
        removed=removed,
        redacted=[one for one in texts if one.is_file() and _without(mentions.ours, one) != one.read_bytes()],
        renamed=[(one, new) for one in staying if (new := one.with_name(mentions.ours.redact(one.name))) != one],
        left=list(_left(home, [one for one in folders if one in staying], mentions.certain)),
    )


def purge_other_files(home: Home, other_files: OtherFiles, mentions: Mentions) -> None:
    """This comes before the database forgets whose they are, so that it can be repeated after a crash."""
    for hand in other_files.hands:
        hand.run(home).stop()
    for place in other_files.removed:
        if place.is_dir():
            shutil.rmtree(place)
        else:
            place.unlink(missing_ok=True)
    for file in other_files.redacted:
        file.write_bytes(_without(mentions.ours, file))  # In place, since a hand may still be appending to it.
    for old, new in other_files.renamed:
        if not new.exists():
            old.rename(new)


def _real(root: Path, *patterns: str) -> list[Path]:
    """A link could lead anywhere, so nothing is reached through one."""
    found = (one for pattern in patterns for one in root.glob(pattern))
    return sorted(one for one in found if one.resolve() == root.resolve() / one.relative_to(root))


def _without(redactor: Redactor, file: Path) -> bytes:
    lines = file.read_bytes().decode(errors="surrogateescape").split("\n")
    return "\n".join(redact_value(line, redactor.redact) for line in lines).encode(errors="surrogateescape")


def _left(home: Home, folders: list[Path], names: Redactor) -> Iterator[tuple[Path, str]]:
    if _holds(home.config_path, names):
        yield home.config_path, "it is a setting; edit it"
    for folder in folders:
        for file in (Path(place, name) for place, _, files in os.walk(folder / "work") for name in sorted(files)):
            if _holds(file, names):
                yield file, "it is a hand's work on another Task; edit or delete it"
    for database in _real(home.path, f"*/{home.database_path.name}"):
        yield database.parent, "`pulse restore` set it aside, and it was not searched; delete it"


def _holds(file: Path, names: Redactor) -> bool:
    searched = file.is_file() and not file.is_symlink() and os.access(file, os.R_OK)
    content = file.read_bytes() if searched and file.stat().st_size <= MAX_FILE_BYTES else b""
    return names.finds(f"{file.name}\n{content.decode(errors='replace')}")
