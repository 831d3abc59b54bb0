"""Runs git in the vault, and tells what kind of repository is there. Tending commits to it, and `forget` purges it."""

import os
import re
import shutil
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from adapters.process import run_child
from pulse.errors import PulseError

SECONDS = 300
DRAFT = ".git-draft"
"""Where a repository is made. Its line in `info/exclude` is a stored format: it shows that Pulse started it."""
SCRATCH = "pulse-scratch"
"""A folder in the repository for the files of one operation."""
# Run from a hook, git would act on that hook's repository.
_SET_BY_HOOKS = re.compile(r"GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|\w+_PATHSPECS)")
_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply")
# Git's own words may quote a remote's address with its password, so only these are told.
_CAUSES = {
    "index.lock": "git's index is locked. If no git is running, delete .git/index.lock",
    "fetch first|non-fast-forward": "the remote has commits that the vault lacks. Run `git pull` in the vault",
    "remote rejected": "the remote declined it. Run `git push` in the vault to see why",
    "Authentication|Permission denied|could not read Username": "the remote wants a login that needs no prompt",
    "dubious ownership": "the repository belongs to another user",
}


class GitError(PulseError):
    """Git failed or was not used. The message is a sentence for the log."""


class Git:
    """Git as it runs in one folder."""

    def __init__(self, root: Path, **variables: str) -> None:
        self.root = root.resolve()
        inherited = {name: value for name, value in os.environ.items() if not _SET_BY_HOOKS.fullmatch(name)}
        self.environment = inherited | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **variables}

    def run(self, verb: str, *arguments: str, options: Sequence[str] = (), stdin: bytes = b"") -> str:
        """Return what a command prints. Raises GitError."""
        command = ["git", *options, verb, *arguments]
        try:
            # In its own session it asks no password, and outlives a kill of Pulse that would leave its lock.
            result = run_child(
                command, SECONDS, environment=self.environment, cwd=self.root, stdin=stdin, capture_stderr=True
            )
        except TimeoutError:
            raise GitError(f"The git {verb} failed: it took over {SECONDS} seconds.") from None
        if result.returncode:
            causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, result.stdout + result.stderr))
            raise GitError(f"The git {verb} failed: {next(causes, 'run it in the vault to see why')}.")
        return result.stdout.removesuffix("\n")

    def answer(self, verb: str, *arguments: str, stdin: bytes = b"") -> str:
        """Return what a command prints, or nothing if it fails, which is how git says no."""
        try:
            return self.run(verb, *arguments, stdin=stdin)
        except GitError:
            return ""

    @property
    def may_be_in_repository(self) -> bool:
        return any((folder / ".git").exists() for folder in (self.root, *self.root.parents))

    @cached_property
    def top(self) -> Path:
        """The root of the working tree."""
        return Path(self.run("rev-parse", "--show-toplevel"))

    @cached_property
    def prefix(self) -> str:
        """The way from `top` to this folder, which is empty or ends with a slash."""
        return self.run("rev-parse", "--show-prefix")

    @cached_property
    def folder(self) -> Path:
        return Path(self.run("rev-parse", "--absolute-git-dir"))

    @property
    def head(self) -> str:
        """The id of the current commit, or nothing before the first."""
        return self.answer("rev-parse", "--verify", "--quiet", "HEAD")

    @property
    def is_unfinished(self) -> bool:
        """Whether a merge, a rebase or the like is under way, or has left a conflict."""
        return any((self.folder / name).exists() for name in _UNFINISHED) or bool(self.run("ls-files", "--unmerged"))

    @property
    def was_started_by_pulse(self) -> bool:
        excluded = self.root / ".git/info/exclude"
        return excluded.is_file() and f"/{DRAFT}/".encode() in excluded.read_bytes().split()

    @property
    def is_pulses_alone(self) -> bool:
        """Whether Pulse started this repository, and no remote or other working tree builds on its history."""
        return self.was_started_by_pulse and not self.run("remote") and not any(self.folder.glob("worktrees/*"))

    def wait_for_cleanup(self) -> None:
        """Wait for a `git gc` that a killed `forget` has left. It would prune the objects of a new commit."""
        deadline = time.monotonic() + SECONDS
        with suppress(OSError, ValueError):
            while True:
                process, host = (self.folder / "gc.pid").read_text(encoding="utf-8").split()
                if host != os.uname().nodename or time.monotonic() > deadline:
                    return
                os.kill(int(process), 0)
                time.sleep(0.05)

    def empty_scratch(self) -> Path:
        """Return the scratch folder, without what a killed run left there. Call it under the lock of tending."""
        shutil.rmtree(self.folder / SCRATCH, ignore_errors=True)
        (self.folder / SCRATCH).mkdir(exist_ok=True)
        return self.folder / SCRATCH


def is_installed() -> bool:
    return shutil.which("git") is not None


def split(output: str) -> list[str]:
    """Return the entries that a command printed with `-z`."""
    return [entry for entry in output.split("\0") if entry]


def joined(paths: Iterable[str]) -> bytes:
    """Return paths as a command reads them with `-z`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
