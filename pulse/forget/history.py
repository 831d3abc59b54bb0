"""Finds a target in the vault's git history. It is purged from a repository that is Pulse's alone."""

import re
import shlex
from collections import defaultdict
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, field, replace

from canon.copies import stamped_original
from canon.errors import BadInputError
from canon.kinds import OBLIGATION_KINDS, Kind, describe, file_stem
from canon.records import Record
from canon.store import Canon
from canon.text import printable
from pulse.forget.mentions import Mentions
from pulse.forget.redactor import MARK
from pulse.forget.target import people_of
from pulse.git import Git, GitError, is_installed
from pulse.git.leaks import leaked_backups, removal_command
from pulse.git.objects import Objects
from pulse.git.purge import can_purge, purge, was_cut_short
from pulse.git.rewriting import Filter, ReadText, Rewriter, files_written, text_of
from pulse.home.private_files import PLAN, is_visible_markdown
from pulse.language.names import is_among

_NO_RECORD = -1
_BY_PULSE = re.compile(r"^created[-_]by: ai\s*$", re.MULTILINE)


@dataclass(frozen=True)
class GitHistory:
    """What the vault's repository holds of a target."""

    commits: list[str] = field(default_factory=list)
    """Newest first."""
    has_remains: bool = False
    """Objects that no commit leads to hold something."""
    backups: list[str] = field(default_factory=list)
    """Those that an earlier release committed. Each holds a whole home."""
    left: list[str] = field(default_factory=list)
    """Files that have the name and keep it, as they would in the vault."""
    purging: "_TargetFilter | None" = None
    """None where Pulse must not rewrite the history."""
    command: str | None = None
    """With which the owner can."""
    problem: str | None = None
    """Why it could not be searched."""

    @property
    def will_be_purged(self) -> bool:
        return self.purging is not None and bool(self.commits or self.has_remains or self.backups)


def find_in_history(canon: Canon, mentions: Mentions, copies: Set[str], untouched: Set[str]) -> GitHistory:
    """Search it. `copies` go from the vault with the target's records, and the `untouched` notes stay as they are."""
    git = Git(canon.vault.root)
    if not git.may_be_in_repository:
        return GitHistory()
    if not is_installed():
        return GitHistory(problem="git is not installed.")
    try:
        return _search(git, canon, mentions, copies, untouched)
    except GitError as error:
        return GitHistory(problem=str(error))


def purge_history(canon: Canon, history: GitHistory) -> None:
    """Purge it. Call this before the database forgets the target, so that it can be repeated after a crash."""
    if history.purging and history.will_be_purged:
        try:
            purge(Git(canon.vault.root), history.purging)
        except GitError as error:
            raise GitError(f"{error} Nothing is forgotten until you run `pulse forget` again.") from None


def _search(git: Git, canon: Canon, mentions: Mentions, copies: Set[str], untouched: Set[str]) -> GitHistory:
    with Objects(git) as objects:
        wanted = _TargetFilter(canon, mentions, git.prefix, untouched)
        finder = _FormerRecords(mentions, git.prefix, wanted.known_paths | untouched)
        if mentions.target.names and any(finder.is_unknown(path) for path, _ in files_written(git, "A")):
            Rewriter(objects, finder, git.prefix).history(git)
        if finder.found:
            target = replace(mentions.target, records=[*mentions.target.records, *finder.found])
            wanted = _TargetFilter(canon, Mentions(canon, target), git.prefix, untouched)
        wanted.dropped.update(git.prefix + path for path in copies)
        rewriter = Rewriter(objects, wanted, git.prefix)
        rewriter.history(git)
        holding = rewriter.commits[::-1]
        backups = leaked_backups(git) if holding or mentions.target.records else set()
        wanted.dropped.update(backups)
        found = GitHistory(holding, backups=sorted(map(printable, backups)), left=sorted(map(printable, wanted.left)))
        if not can_purge(git):
            return replace(found, command=_command(git, rewriter, mentions, backups) if holding or backups else None)
        has_remains = not holding and (was_cut_short(git) or _has_remains(git, objects, wanted))
        return replace(found, has_remains=has_remains, purging=wanted)


def _has_remains(git: Git, objects: Objects, wanted: "_TargetFilter") -> bool:
    """Whether the target is in a ref's name, or in a file that is only staged or that nothing leads to."""
    every = git.run("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    reached = git.run("rev-list", "--all", "--reflog", "--objects", "--no-object-names").split()
    texts = (text_of(objects, object_id) or "" for object_id in set(every).difference(reached))
    return wanted.finds(git.run("for-each-ref")) or any(map(wanted.finds, texts))


def _command(git: Git, rewriter: Rewriter, mentions: Mentions, backups: set[str]) -> str:
    words = removal_command(git, map(printable, rewriter.dropped | backups))
    deepest_first = sorted(rewriter.renamed.items(), reverse=True)
    words += [f"--path-rename {shlex.quote(printable(f'{old}:{new}'))}" for old, new in deepest_first]
    rules = " ".join(shlex.quote(f"{text}==>{MARK}") for text in mentions.spellings)
    if rules:
        words += [f"--replace-{part} <(printf '%s\\n' {rules})" for part in ("text", "message")]
    return " ".join(words)


class _TargetFilter(Filter):
    """Does to each past version of a file what forgetting does to the file."""

    def __init__(self, canon: Canon, mentions: Mentions, prefix: str, untouched: Set[str]) -> None:
        self._mentions = mentions
        self._prefix = prefix
        self._untouched = untouched
        self._plans = {record.id for record in mentions.obligations}
        self._theirs: dict[str, set[str]] = defaultdict(set, {record.path: set() for record in mentions.target.records})
        """The texts of the records that go, by each path that they have had."""
        self._others: dict[str, Record] = {}
        self.dropped: set[str] = set()
        """More files that go."""
        self.left: set[str] = set()
        for record in canon.index.every():
            for revision in canon.history.of(record.number):
                if record.number in mentions.numbers:
                    self._theirs[revision.path].add(revision.text)
                else:
                    self._others[revision.path] = record

    @property
    def known_paths(self) -> set[str]:
        return self._theirs.keys() | self._others.keys()

    def finds(self, text: str) -> bool:
        is_theirs = bool(text.strip()) and any(text in texts for texts in self._theirs.values())
        return is_theirs or self._mentions.certain.finds(text)

    def drops(self, path: str, read: ReadText) -> bool:
        inner = path.removeprefix(self._prefix)
        if path in self.dropped or (PLAN.fullmatch(inner) and file_stem(inner) in self._plans):
            return True
        if inner in self._theirs and inner in self._others:  # One has taken the other's place.
            return read() in self._theirs[inner]
        if inner in self._others or inner in self._untouched:
            return False
        original = stamped_original(inner)
        return inner in self._theirs or (original in self._theirs and original not in self._others)

    def text(self, path: str, read: ReadText) -> str | None:
        inner, text = path.removeprefix(self._prefix), read()
        is_changeable = self._is_changeable(inner)
        staying = inner.rpartition("/")[0] if is_changeable else f"{inner}\n{text or ''}"
        if self._mentions.certain.finds(staying):
            self.left.add(inner)
        if text is None or not is_changeable:
            return None
        if record := self._others.get(inner):
            return self._mentions.redact_file(record, text)
        if PLAN.fullmatch(inner) or _BY_PULSE.search(text):
            return self._mentions.probable.redact(text)
        return self._mentions.certain.redact(text)

    def file_name(self, path: str) -> str:
        inner, name = path.removeprefix(self._prefix), super().file_name(path)
        redactor = self._mentions.probable if PLAN.fullmatch(inner) else self._mentions.certain
        return redactor.redact(name) if self._is_changeable(inner) else name

    def name(self, name: str) -> str:
        return self._mentions.certain.redact(name)

    def message(self, message: str) -> str:
        return self._mentions.redact_message(message)

    def _is_changeable(self, path: str) -> bool:
        return (is_visible_markdown(path) or bool(PLAN.fullmatch(path))) and path not in self._untouched


class _FormerRecords(Filter):
    """Collects a person's notes and Tasks that only git still has, as after a lost home or an earlier forgetting."""

    def __init__(self, mentions: Mentions, prefix: str, known_paths: set[str]) -> None:
        self._names = mentions.target.names
        self._certain = mentions.certain
        self._prefix = prefix
        self._known_paths = known_paths
        self.found: list[Record] = []

    def is_unknown(self, path: str) -> bool:
        return is_visible_markdown(path) and path not in self._known_paths

    def drops(self, path: str, read: ReadText) -> bool:
        inner = path.removeprefix(self._prefix)
        if self.is_unknown(inner):
            text = read() or ""
            if self._certain.finds(f"{inner} {text}"):
                with suppress(BadInputError):
                    self._consider(inner, text)
        return False

    def _consider(self, path: str, text: str) -> None:
        was = describe(path, text)
        unstored = dict.fromkeys(("problem", "digest", "stat", "missing_since", "overlap"))
        record = Record(_NO_RECORD, was.id, was.kind, path, 0, was.title, was.fields, published=0, **unstored)
        if was.kind not in OBLIGATION_KINDS:
            is_theirs = was.kind in (Kind.ENTITY, Kind.NOTE) and is_among(file_stem(path), self._names)
        elif record.people:
            is_theirs = all(is_among(name, self._names) for name in people_of(record))
        else:
            is_theirs = self._certain.finds(record.title)
        if is_theirs:
            self.found.append(record)
