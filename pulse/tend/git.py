"""Commits the vault's visible Markdown and Pulse's plans, and pushes them where the owner asked for that."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from adapters.process import run_child
from canon.text import printable
from pulse.git import DRAFT, SECONDS, Git, GitError, is_installed, joined, split
from pulse.git.leaks import SUBJECT, leaked_secrets, removal_command
from pulse.home import Home
from pulse.home.private_files import PLAN, is_visible_markdown
from pulse.home.secrets import secret_files
from pulse.language.phrasing import listed
from pulse.tend.projects import is_on_side_branch, is_software_project

_CLOUD_FOLDER = re.compile(
    r"mobile documents|cloudstorage|icloud ?drive|(?:dropbox|onedrive)\b.*|google ?drive.*|my drive|nextcloud|owncloud"
    r"|pcloud ?drive|box sync|mega|seafile|proton ?drive.*",
    re.IGNORECASE,
)
_CLOUD_MARKS = (".stfolder", ".dropbox", ".dropbox.cache", ".sync", ".tmp.drivedownload")
# What changes by the minute, and the plugins' settings, which hold their tokens.
_EXCLUDED = ".DS_Store\n.trash/\n.*.pulse-tmp\n.obsidian/workspace*.json\n.obsidian/plugins/*/data.json\n"


class Commit(NamedTuple):
    id: str
    paths: list[str]


class VaultRepository:
    """The vault's repository. Every public method raises GitError, and `prepare` comes before `commit`."""

    def __init__(self, root: Path, home: Home) -> None:
        self._git = Git(root)
        self._root = self._git.root
        self._home = home
        self._always = home.config.tend.git == "always"
        self._private = [path.resolve() for path in (home.path, *secret_files(home.path, home.config))]

    def prepare(self) -> None:
        """Start a repository if one is needed, and check that it may be committed to."""
        shutil.rmtree(self._root / DRAFT, ignore_errors=True)
        if self._needs_repository():
            self._create_repository()
        self._require_branch()
        self._git.wait_for_cleanup()

    def would_commit(self, written: Iterable[str], removed: set[str]) -> list[str]:
        """Return the paths that a commit would hold once some more are written and removed. It changes nothing."""
        with tempfile.TemporaryDirectory() as empty:
            git = self._git
            if self._needs_repository():
                git.run("init", "--quiet", "--bare", empty)
                git = Git(self._root, GIT_DIR=empty, GIT_WORK_TREE=str(self._root))
            else:
                self._require_branch()
            paths = set(filter(self._may_commit, written))
            paths -= set(split(git.answer("check-ignore", "-z", "--stdin", stdin=joined(paths))))
            tracked = set(split(git.run("ls-files", "-z")))
            return _shown((paths.union(self._changed(git)) - removed) | (removed & tracked))

    def commit(self, summary: str) -> Commit | None:
        """Commit what has changed, if anything has. Whatever else the owner has staged stays staged."""
        paths = self._changed(self._git)
        if not paths:
            return None
        head = self._git.head
        scratch = self._git.empty_scratch()
        try:
            apart = Git(self._root, GIT_INDEX_FILE=str(scratch / "index"))
            if head:
                self._git.run("read-tree", "--reset", f"--index-output={scratch / 'index'}", head)
            for git in (self._git, apart):
                git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=joined(paths))
            staged = ("--cached", "--name-only", "--no-renames", "--relative", "--ignore-submodules", "-z")
            committed = split(apart.run("diff", *staged))
            if not committed:
                return None
            tree = apart.run("write-tree")
            self._ask_hook(apart)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        return Commit(self._record(tree, head, SUBJECT + summary), _shown(committed))

    def describe_leaks(self) -> str | None:
        """Return what to tell the owner of the private files that an earlier release committed, if there are any."""
        if not (is_installed() and self._git.may_be_in_repository and self._git.head):
            return None
        paths = _shown(leaked_secrets(self._git, self._home))
        if not paths:
            return None
        return (
            f"An earlier Pulse committed files that may hold secrets: {listed(paths[:5], len(paths))}. "
            "They are still in git's history. If that was ever shared, change those secrets. To purge them, commit "
            "your changes, copy these files elsewhere, since they leave the vault too, and run: "
            + " ".join(removal_command(self._git, paths))
        )

    def push(self) -> bool:
        """Push the current branch, and return whether the remote got something new."""
        git = self._git
        branch = git.run("symbolic-ref", "--short", "HEAD")
        remotes = git.run("remote").split()
        wanted = (git.answer("config", f"branch.{branch}.remote"), "origin", *remotes)
        remote = next((name for name in wanted if name in remotes), None)
        if remote is None:
            return False
        if git.prefix:
            raise GitError("Nothing was pushed, because the repository holds more than the vault.")
        remote_branch = git.answer("config", f"branch.{branch}.merge") or f"refs/heads/{branch}"
        return "[up to date]" not in git.run("push", "--porcelain", "--", remote, f"HEAD:{remote_branch}")

    def _may_commit(self, path: str) -> bool:
        if not (is_visible_markdown(path) or PLAN.fullmatch(path)):
            return False
        file = self._root / path
        return not file.is_dir() and not any(map(file.is_relative_to, self._private))

    def _changed(self, git: Git) -> list[str]:
        every = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules", "--", ".")
        entries = split(git.run("status", *every, options=["--no-optional-locks"]))
        paths = dict.fromkeys(entry[3:].removeprefix(git.prefix) for entry in entries)
        # A file that is deleted and now ignored was taken out with `git rm --cached`, and must not be added back.
        unstaged = joined(entry[3:].removeprefix(git.prefix) for entry in entries if entry.startswith("D "))
        ignored = set(split(git.answer("check-ignore", "-z", "--stdin", stdin=unstaged))) if unstaged else set()
        return [path for path in paths if path not in ignored and self._may_commit(path)]

    def _ask_hook(self, apart: Git) -> None:
        """Let the owner's pre-commit hook refuse the commit. The tree is written already, so it can add nothing."""
        hook = self._root / self._git.run("rev-parse", "--git-path", "hooks/pre-commit")
        if not (hook.is_file() and os.access(hook, os.X_OK)):
            return
        with suppress(OSError):  # Through a shell, as git runs a hook that has no #! line.
            command = ["sh", "-c", '"$0"', str(hook)]
            if not run_child(command, SECONDS, environment=apart.environment, cwd=self._git.top).returncode:
                return
        raise GitError("Nothing was committed, because the pre-commit hook refused. Run `git commit` to see why.")

    def _record(self, tree: str, head: str, message: str) -> str:
        """Make a commit of a tree, and return its short id. Unlike `git commit`, it runs no hook that might push."""
        git, author = self._git, []
        for key, fallback in (("user.name", "Pulse"), ("user.email", "pulse@localhost")):
            if not git.answer("config", key):
                author += ["-c", f"{key}={fallback}"]
        options = ["-p", head] if head else []
        if git.answer("config", "--bool", "commit.gpgsign") == "true":
            options.append("-S")
        commit = git.run("commit-tree", *options, "-m", message, tree, options=author)
        git.run("update-ref", "-m", f"commit: {message}", "HEAD", commit, head, options=author)
        with suppress(GitError):
            git.run("gc", "--auto", "--quiet", options=["-c", "gc.autoDetach=false"])
        return git.run("rev-parse", "--short", commit)

    def _needs_repository(self) -> bool:
        """Whether one must be started. Raises GitError where the settings allow no commit."""
        if not is_installed():
            raise GitError("Nothing was committed, because git is not installed. Install it, or set tend.git to never.")
        git = self._git
        has_own = (self._root / ".git").exists()
        is_tracked = has_own or (git.may_be_in_repository and bool(git.answer("ls-files", "--", ".")))
        if not self._always and self._is_in_larger_repository(is_tracked):
            raise GitError(
                "Nothing was committed, because the vault is part of a larger git repository. "
                "Set tend.git to always or never."
            )
        if has_own and not (self._always or git.was_started_by_pulse):
            self._refuse_a_project()
        if not (is_tracked or self._always) and self._is_in_synced_folder():
            raise GitError(
                "No git repository was started, because a sync service could damage it. "
                "Set tend.git to always or never."
            )
        return not is_tracked

    def _refuse_a_project(self) -> None:
        if is_software_project(self._git):
            raise GitError(
                "Nothing was committed, because the vault's repository is a software project. "
                "Set tend.git to always or never."
            )
        if is_on_side_branch(self._git):
            raise GitError(
                "Nothing was committed, because the vault's repository is not on its default branch. "
                "Switch to that, or set tend.git to always or never."
            )

    def _is_in_larger_repository(self, is_tracked: bool) -> bool:
        git = self._git
        if (self._root / ".git").is_dir() or not git.may_be_in_repository:
            return False
        if (self._root / ".git").is_file():  # A linked worktree, a submodule, or a repository that is kept elsewhere.
            is_linked = (git.folder / "commondir").exists()
            return is_linked or bool(git.run("rev-parse", "--show-superproject-working-tree"))
        if is_tracked:
            return True
        # One that ignores the vault, as a repository of dotfiles does, holds none of it.
        return bool(git.answer("rev-parse", "--show-toplevel")) and not git.answer(
            "check-ignore", "--", str(self._root)
        )

    def _require_branch(self) -> None:
        if self._git.is_unfinished or not self._git.answer("symbolic-ref", "HEAD"):
            raise GitError("Nothing was committed, because git is on no branch or in a merge. Finish that first.")

    def _create_repository(self) -> None:
        # It is made beside its place and renamed, so that a kill leaves no half of a repository.
        draft = self._root / DRAFT
        Git(self._root, GIT_DEFAULT_REF_FORMAT="files").run("init", "--quiet", str(draft))  # `forget` edits reflogs.
        (draft / ".git/info").mkdir(exist_ok=True)
        (draft / ".git/info/exclude").write_text(f"{_EXCLUDED}/{DRAFT}/\n", encoding="utf-8")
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


def _shown(paths: Iterable[str]) -> list[str]:
    return sorted(map(printable, paths))
