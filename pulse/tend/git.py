"""Commits the vault, and pushes it where the owner asked for that."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from adapters.process import run_child
from pulse.config import TendSettings
from pulse.errors import PulseError

_SECONDS = 300
_CLOUD_FOLDER = re.compile(
    r"mobile documents|cloudstorage|icloud ?drive|(?:dropbox|onedrive)\b.*|google ?drive.*|my drive|nextcloud|owncloud"
    r"|pcloud ?drive|box sync|mega|seafile|proton ?drive.*",
    re.IGNORECASE,
)
_CLOUD_MARKS = (".stfolder", ".dropbox", ".dropbox.cache", ".sync", ".tmp.drivedownload")
# What changes by the minute, and the plugins' settings, which hold their tokens.
_EXCLUDED = ".DS_Store\n.trash/\n.*.pulse-tmp\n.obsidian/workspace*.json\n.obsidian/plugins/*/data.json\n"
_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # Run from one, git would act on its repository.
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


class VaultRepository:
    def __init__(self, root: Path, home: Path, settings: TendSettings) -> None:
        self._root = root.resolve()
        self._settings = settings
        home = home.resolve()
        self._paths = ["--", "."]
        if home.is_relative_to(self._root):
            self._paths.append(f":(exclude,literal){home.relative_to(self._root)}")

    def commit(self, summary: str) -> str | None:
        """Commit the vault and return the commit's id, or None if nothing had changed. Raises GitError."""
        self._require_repository()
        if not self._git("status", "--porcelain", *self._paths, options=["--no-optional-locks"]):
            return None
        self._git("add", "--all", *self._paths)
        if not self._git("diff", "--cached", "--name-only", *self._paths):
            return None
        author = []
        for key, fallback in (("user.name", "Pulse"), ("user.email", "pulse@localhost")):
            if not self._git_or_empty("config", key):
                author += ["-c", f"{key}={fallback}"]
        self._git("commit", "--quiet", "--message", f"heartbeat: {summary}", *self._paths, options=author)
        return self._git("rev-parse", "--short", "HEAD")

    def push(self) -> bool:
        """Push the current branch, and return whether the remote got something new. Raises GitError."""
        branch = self._git("symbolic-ref", "--short", "HEAD")
        remotes = self._git("remote").split()
        wanted = (self._git_or_empty("config", f"branch.{branch}.remote"), "origin", *remotes)
        remote = next((name for name in wanted if name in remotes), None)
        if remote is None:
            return False
        if Path(self._git("rev-parse", "--show-toplevel")) != self._root:
            raise GitError("Nothing was pushed, because the repository holds more than the vault.")
        remote_branch = self._git_or_empty("config", f"branch.{branch}.merge") or f"refs/heads/{branch}"
        return "[up to date]" not in self._git("push", "--porcelain", "--", remote, f"HEAD:{remote_branch}")

    def _require_repository(self) -> None:
        if not shutil.which("git"):
            raise GitError("Nothing was committed, because git is not installed. Install it, or set tend.git to never.")
        # A repository further up may track the vault already.
        if not (self._root / ".git").exists() and not self._git_or_empty("ls-files", "--", "."):
            if self._settings.git != "always" and self._is_in_synced_folder():
                raise GitError(
                    "No git repository was started, because a sync service could damage it. "
                    "Set tend.git to always or never."
                )
            self._create_repository()
        folder = Path(self._git("rev-parse", "--absolute-git-dir"))
        if any((folder / name).exists() for name in _UNFINISHED) or not self._git_or_empty("symbolic-ref", "HEAD"):
            raise GitError("Nothing was committed, because git is on no branch or in a merge. Finish that first.")

    def _create_repository(self) -> None:
        # It is made beside its place and renamed, so that a kill leaves no half of a repository.
        draft = self._root / ".git-draft"
        shutil.rmtree(draft, ignore_errors=True)
        self._git("init", "--quiet", str(draft))
        (draft / ".git/info").mkdir(exist_ok=True)
        (draft / ".git/info/exclude").write_text(f"{_EXCLUDED}/{draft.name}/\n", encoding="utf-8")
        (draft / ".git").rename(self._root / ".git")
        draft.rmdir()

    def _is_in_synced_folder(self) -> bool:
        # iCloud can also sync a Mac's Documents and Desktop where they are.
        icloud = Path.home() / "Library/Mobile Documents/com~apple~CloudDocs"
        in_icloud = [Path.home() / name for name in ("Documents", "Desktop") if (icloud / name).exists()]
        return any(
            _CLOUD_FOLDER.fullmatch(folder.name)
            or folder in in_icloud
            or (folder != Path.home() and any((folder / mark).exists() for mark in _CLOUD_MARKS))
            for folder in (self._root, *self._root.parents)
        )

    def _git_or_empty(self, *arguments: str) -> str:
        try:
            return self._git(*arguments)
        except GitError:
            return ""

    def _git(self, verb: str, *arguments: str, options: Sequence[str] = ()) -> str:
        env = {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}
        env |= {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        command = ["git", *options, verb, *arguments]
        try:
            # In its own session it asks no password, and outlives a kill of Pulse that would leave its lock.
            result = run_child(command, _SECONDS, environment=env, cwd=self._root, capture_stderr=True)
        except TimeoutError:
            raise GitError(f"The git {verb} failed: it took over {_SECONDS} seconds.") from None
        if result.returncode:
            causes = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, result.stdout + result.stderr))
            raise GitError(f"The git {verb} failed: {next(causes, 'run it in the vault to see why')}.")
        return result.stdout.strip()
