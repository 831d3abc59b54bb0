"""Finds and purges what the home holds of a target besides its records: rows, recordings, logs and hands' files."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from canon.conversation import BRIEFS
from canon.kinds import TERMINAL
from canon.ledger import LedgerEntry
from canon.people import People
from canon.purge import Purge, Redact, redact_value, stored_state
from canon.signals import Signal
from canon.store import Canon
from canon.vault import MAX_FILE_BYTES
from pulse.forget import PROGRESS, PURGED
from pulse.forget.mentions import Mentions
from pulse.forget.redactor import MARK, Redactor
from pulse.hands.hand import LIVE, PAST, Hand, hands
from pulse.home import Home
from pulse.home.identity import CONVERSATIONS, RESIDENT
from pulse.replies import ANSWERED
from pulse.replies.context import TOPICS
from pulse.sources.state import SOURCES
from pulse.tasks.bindings import BINDINGS
from pulse.tasks.dismissals import LEARNED
from pulse.tasks.notices import ALARMS, QUESTIONS
from pulse.tasks.updates import UNMATCHED
from pulse.voice.naming import OFFERED_REPLY

_UNTOUCHED_SPACES = (SOURCES.name, RESIDENT.name, CONVERSATIONS.name, PROGRESS.name)
"""Spaces of the state that hold no one's words, and would break if changed."""
_ONE_TOPIC_SPACES = (QUESTIONS.name, UNMATCHED.name, ALARMS.name, BINDINGS.name, LEARNED.name)
"""Spaces in which a value is about one thing, and so goes whole."""
_SPACES_BY_RECORD = (LIVE.name, PAST.name)
_ITEMIZED_KINDS = ("morning", "evening", "task")
_LOGS = ("*.log", "*.log.1", "tend.unlogged")
_RUN_FILES = ("hands/*/runs/*/prompt", "hands/*/runs/*/output", "hands/*/runs/*/errors")


@dataclass(frozen=True, kw_only=True)
class Traces:
    """What the database holds of a target."""

    evidence: list[LedgerEntry]
    revisions: dict[tuple[int, int], tuple[str, str, str]]
    """By record and revision, its path, reason and text without the target."""
    own_revisions: int
    messages: dict[str, str]
    """By key, the text without the target. Empty if the message goes."""
    signals: list[str]
    state: dict[tuple[str, str], bool]
    """By space and key, whether the value goes whole."""
    redact_state: Redact
    """Takes the target out of a value that stays."""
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


@dataclass(frozen=True, kw_only=True)
class OtherFiles:
    """The plans, logs and hands' folders that hold something of a target."""

    hands: list[Hand]
    """Those whose Tasks go."""
    removed: list[Path]
    redacted: list[Path]
    renamed: dict[Path, Path]
    left: list[tuple[Path, str]]
    """Each with why."""

    @property
    def paths(self) -> list[Path]:
        return [*self.removed, *self.redacted, *self.renamed]


@dataclass(frozen=True, slots=True)
class _DataMatcher:
    """Finds a target in stored data."""

    mentions: Mentions
    identifiers: set[str]
    """Ids, keys and references, which count only as a whole value."""

    def finds(self, data: Any) -> bool:
        texts = list(_texts_in(data))
        return not self.identifiers.isdisjoint(texts) or self.mentions.probable.finds(" | ".join(texts))

    def redact(self, text: str) -> str:
        return MARK if text in self.identifiers else self.mentions.probable.redact(text)


def find_traces(canon: Canon, mentions: Mentions) -> Traces:
    evidence = _evidence(canon, mentions)
    identifiers = {*mentions.ids, *mentions.target.keys}
    identifiers |= {name for entry in evidence for name in (entry.key, entry.ref)}
    messages = dict(_messages(canon, mentions.probable, identifiers))
    messages |= dict.fromkeys(_replies_and_answers(canon, mentions, messages), "")
    matcher = _DataMatcher(mentions, identifiers | {key for key, text in messages.items() if not text})
    _, signals = canon.signals.page(settled_too=True)
    return Traces(
        evidence=evidence,
        revisions=dict(_revisions(canon, mentions)),
        own_revisions=sum(len(canon.history.of(record.number)) for record in mentions.target.records),
        messages=messages,
        signals=[signal.id for signal in signals if matcher.finds(_signal_texts(signal))],
        state=dict(_state(canon, matcher)),
        redact_state=matcher.redact,
        wakes=list(_wakes(canon, matcher)),
    )


def purge_traces(canon: Canon, purge: Purge, traces: Traces, mentions: Mentions) -> None:
    """Take a target out of the database, in the caller's transaction."""
    purge.rewrite_revisions(traces.revisions)
    purge.redact_hand_authors(mentions.redact_author)
    purge.redact_stale_index(mentions.certain.redact)
    purge.blank_ledger_entries(entry.key for entry in traces.evidence)
    purge.erase_addressees(mentions.target.keys)
    purge.rewrite_messages(traces.messages)
    purge.erase_signals(traces.signals)
    purge.redact_keys(mentions.certain.redact)
    purge.redact_listed_tasks(mentions.redact_task_id)
    purge.redact_reasons(mentions.probable.redact)
    for (space, key), goes_whole in traces.state.items():
        if goes_whole:
            purge.erase_state(space, key)
    for space in {space for (space, _), goes_whole in traces.state.items() if not goes_whole}:
        purge.redact_state(space, traces.redact_state)
    for wake_id in traces.wakes:
        recording = json.loads(canon.wakes.recording(wake_id) or "{}")
        canon.wakes.replace(wake_id, json.dumps(_emptied(recording)))


def find_other_files(home: Home, canon: Canon, mentions: Mentions) -> OtherFiles:
    theirs = [hand for hand in hands(canon, include_stopped=True) if hand.record in mentions.numbers]
    # A new home knows no hand of the last one, but the plans are still in the vault.
    names = {hand.name for hand in theirs} | {record.id for record in mentions.obligations}
    folders = _glob(home.path, "hands/*")
    plans = _glob(canon.vault.root, "**/.plans/*.md")
    removed = [path for path in (*folders, *plans) if path.name.removesuffix(".md") in names]
    texts = [*_glob(home.path, *_LOGS, *_RUN_FILES), *plans]
    texts = [path for path in texts if path.is_file() and not any(map(path.is_relative_to, removed))]
    new_names = {path: mentions.probable.redact(path.name) for path in (*folders, *plans) if path not in removed}
    return OtherFiles(
        hands=theirs,
        removed=removed,
        redacted=[path for path in texts if _redacted_bytes(path, mentions.probable) != path.read_bytes()],
        renamed={path: path.with_name(name) for path, name in new_names.items() if name != path.name},
        left=list(_files_left(home, [folder for folder in folders if folder not in removed], mentions.certain)),
    )


def purge_other_files(home: Home, files: OtherFiles, mentions: Mentions) -> None:
    """Purge the files. Call it before the database forgets whose they are, so that it can be repeated after a crash."""
    for hand in files.hands:
        hand.run(home).stop()
    for path in files.removed:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    for path in files.redacted:
        path.write_bytes(_redacted_bytes(path, mentions.probable))  # In place, since a hand may be appending to it.
    for old, new in files.renamed.items():
        if not new.exists():
            old.rename(new)


def _texts_in(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict):
        yield from _texts_in(list(data.values()))
    elif isinstance(data, list):
        for inner in data:
            yield from _texts_in(inner)


def _signal_texts(signal: Signal) -> list[str | None]:
    result_path = (signal.result or "").rpartition("@")[0]
    return [signal.id, signal.key, signal.ref, signal.result, signal.reason, result_path]


def _evidence(canon: Canon, mentions: Mentions) -> list[LedgerEntry]:
    """Return their messages, the owner's to them, and what the records that go cite, unless one that stays does too."""
    entries = [entry for key in sorted(mentions.target.keys) for entry in canon.ledger.of_person(key)]
    entries += People(canon.db).entries(mentions.target.aliases)
    entries += filter(None, map(canon.ledger.get, mentions.target.loose_keys))
    for ref in sorted(mentions.refs):
        if all(record.number in mentions.numbers for record in canon.records.linked("source", ref)):
            entries += canon.ledger.with_ref(ref)
    return list({entry.key: entry for entry in entries}.values())


def _revisions(canon: Canon, mentions: Mentions) -> Iterator[tuple[tuple[int, int], tuple[str, str, str]]]:
    for record in (record for record in canon.index.every() if record.number not in mentions.numbers):
        for old in canon.history.of(record.number):
            if old.revision == record.revision and record.problem and not record.missing_since:
                continue  # The file cannot be changed, and its last revision must go on matching it.
            path = mentions.certain.redact(old.path)
            redacted = (path, mentions.probable.redact(old.why), mentions.redact_file(record, old.text))
            if redacted != (old.path, old.why, old.text):
                yield (record.number, old.revision), redacted


def _without_offers(redacted: str, original: str) -> str:
    """Take out of each line that lost a title the replies that it offers, since they hold words of that title."""
    kept = set(original.splitlines())
    return "\n".join(line if line in kept else OFFERED_REPLY.sub(MARK, line) for line in redacted.split("\n"))


def _messages(canon: Canon, redactor: Redactor, identifiers: set[str]) -> Iterator[tuple[str, str]]:
    for message in canon.conversation.every():
        if message.about in identifiers and message.kind not in BRIEFS:  # A brief is about a date, as a daily note is.
            yield message.key, ""
        elif message.kind in _ITEMIZED_KINDS and redactor.finds(message.text):
            yield message.key, _without_offers(redactor.without_items(message.text), message.text)
        elif redactor.finds(message.text):
            yield message.key, redactor.without_lines(message.text).strip()


def _replies_and_answers(canon: Canon, mentions: Mentions, redacted: dict[str, str]) -> Iterator[str]:
    """Yield the keys of those that go, in pairs. A reply "snooze the boat thing" names nobody, but its answer tells."""
    answers = {message.key: message.about or "" for message in canon.conversation.every() if message.kind == "answer"}
    for answer, reply in answers.items():
        topic = canon.state.get(TOPICS, answer)
        spoken_of = {subject.id for subject in topic.it} if topic else set()
        is_about_them = answer in redacted and bool(spoken_of) and spoken_of <= mentions.ids
        answered = canon.state.get(ANSWERED, answer)
        changed_theirs = answered is not None and not mentions.ids.isdisjoint(answered.changed)
        if is_about_them or changed_theirs or "" in (redacted.get(answer), redacted.get(reply)):
            yield from (answer, reply)


def _state(canon: Canon, matcher: _DataMatcher) -> Iterator[tuple[tuple[str, str], bool]]:
    for space, key, value in stored_state(canon.db):
        if space in _SPACES_BY_RECORD and int(key) in matcher.mentions.numbers:
            yield (space, key), True
        elif space not in _UNTOUCHED_SPACES and matcher.finds([key, value]):
            yield (space, key), space in _ONE_TOPIC_SPACES or matcher.finds(key)


def _wakes(canon: Canon, matcher: _DataMatcher) -> Iterator[str]:
    """Yield the wakes that name the target, or that counted an open Task of theirs and so could not replay alike."""
    open_spans = []
    for record in matcher.mentions.obligations:
        first, last = canon.history.seq_span(record.number)
        if record.fields.get("status") not in TERMINAL:
            last = canon.db.seq + 1
        open_spans.append((first, last))
    for recording in map(json.loads, canon.wakes.latest()):
        counted_one = recording["resident"] and any(first <= recording["seq"] < last for first, last in open_spans)
        if counted_one or matcher.finds({**recording, "settings": None}):
            yield recording["id"]


def _emptied(recording: dict[str, Any]) -> dict[str, Any]:
    """Return no more of a recording than its line in `pulse log` needs."""
    sources = [
        {name: value for name, value in source.items() if name in ("name", "outcome", "items")}
        for source in recording["account"].get("sources", ())
    ]
    report = {"id": recording["id"], "at": recording["at"], "sources": sources, "unknown": [PURGED]}
    kept = {name: recording[name] for name in ("version", "id", "at", "seq", "budget")}
    return kept | {"resident": "", "settings": {}, "account": report, "effects": {}}


def _glob(root: Path, *patterns: str) -> list[Path]:
    """Return the paths that fit, but none that is reached through a link, which could lead anywhere."""
    paths = (path for pattern in patterns for path in root.glob(pattern))
    return sorted(path for path in paths if path.resolve() == root.resolve() / path.relative_to(root))


def _redacted_bytes(file: Path, redactor: Redactor) -> bytes:
    lines = file.read_bytes().decode(errors="surrogateescape").split("\n")
    return "\n".join(redact_value(line, redactor.redact) for line in lines).encode(errors="surrogateescape")


def _files_left(home: Home, hand_folders: list[Path], redactor: Redactor) -> Iterator[tuple[Path, str]]:
    if _has_mention(home.config_path, redactor):
        yield home.config_path, "it is a setting; edit it"
    for folder in hand_folders:
        for file in (Path(parent, name) for parent, _, names in os.walk(folder / "work") for name in sorted(names)):
            if _has_mention(file, redactor):
                yield file, "it is a hand's work on another Task; edit or delete it"


def _has_mention(file: Path, redactor: Redactor) -> bool:
    is_readable = file.is_file() and not file.is_symlink() and os.access(file, os.R_OK)
    content = file.read_bytes() if is_readable and file.stat().st_size <= MAX_FILE_BYTES else b""
    return redactor.finds(f"{file.name}\n{content.decode(errors='replace')}")
