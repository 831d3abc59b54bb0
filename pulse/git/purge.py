"""Replaces a repository's history by a filtered one, and leaves no copy of the old. It touches no file of the vault.

The repository is sound after each step, and a filtered history is its own result. So after a kill it is run again.
"""

import os
import re
import shutil
from collections.abc import Callable

from pulse.git import SCRATCH, Git, GitError, joined, split
from pulse.git.objects import Objects
from pulse.git.rewriting import Filter, Rewriter

_UNDER_WAY = "pulse-purging"
_REFLOG_ENTRY = re.compile(r"(\w+) (\w+) ([^\t]*)(.*)")
_LEFTOVERS = (
    *("COMMIT_EDITMSG", "TAG_EDITMSG", "NOTES_EDITMSG", "MERGE_MSG", "SQUASH_MSG"),
    *("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE"),
)
_LEFTOVER_FOLDERS = ("rr-cache", "lost-found", SCRATCH)
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_CLEANUP = ("gc.reflogExpire=never", "gc.reflogExpireUnreachable=never", "gc.bigPackThreshold=0")


def can_purge(git: Git) -> bool:
    """Whether the history is Pulse's to rewrite, and its reflogs are plain files."""
    return git.is_pulses_alone and not (git.folder / "reftable").exists()


def was_cut_short(git: Git) -> bool:
    return (git.folder / _UNDER_WAY).exists()


def purge(git: Git, wanted: Filter) -> None:
    """Filter the refs, reflogs, stashes and index, then delete all that they no longer lead to. Raises GitError."""
    if git.is_unfinished:
        raise GitError("The vault's repository is in a merge or a rebase. Finish that first.")
    git.wait_for_cleanup()
    staged = git.run("write-tree")
    refs = _refs(git)
    (git.folder / _UNDER_WAY).touch()
    with Objects(git, git.empty_scratch()) as objects:
        rewriter = Rewriter(objects, wanted)
        rewriter.history(git)
        targets = {ref: rewriter.target(old) for ref, old in refs.items()}
        new_staged = rewriter.tree(staged)
    moves = [f"update {ref} {new} {refs[ref]}" for ref, new in targets.items() if new != refs[ref]]
    # Between `start` and `commit`, so that git does nothing with a list that a kill has cut short.
    script = "\n".join(["start", *moves, "commit", ""])
    git.run("update-ref", "--no-deref", "--stdin", options=_NO_HOOKS, stdin=os.fsencode(script))
    _rename_refs(git, targets, wanted)
    moved = {refs[ref]: new for ref, new in targets.items()}
    _rewrite_reflogs(git, lambda old: moved.get(old) or rewriter.new_id(old), wanted)
    _replace_index(git, new_staged, wanted)
    _delete_unreachable(git)
    if rewriter.commits and git.answer("cat-file", "-t", rewriter.commits[-1]):
        raise GitError("Git keeps the old commits, as a .keep file in .git/objects/pack makes it. Delete that file.")
    (git.folder / _UNDER_WAY).unlink()


def _refs(git: Git) -> dict[str, str]:
    lines = git.run("for-each-ref", "--format=%(refname) %(objectname) %(symref)").split("\n")
    refs = {words[0]: words[1] for words in (line.split(" ") for line in lines if line) if not words[2]}
    if not git.answer("symbolic-ref", "--quiet", "HEAD"):
        refs["HEAD"] = git.head
    return refs


def _rename_refs(git: Git, targets: dict[str, str], wanted: Filter) -> None:
    for ref, target in targets.items():
        if wanted.name(ref) == ref:
            continue
        new = f"{wanted.name(ref)}-{target[:7]}"
        if ref.startswith("refs/heads/"):  # HEAD and the branch's settings follow it.
            git.run("branch", "-M", *(name.removeprefix("refs/heads/") for name in (ref, new)), options=_NO_HOOKS)
        else:
            git.run("update-ref", new, target, options=_NO_HOOKS)
            git.run("update-ref", "-d", ref, options=_NO_HOOKS)


def _rewrite_reflogs(git: Git, new_id: Callable[[str], str], wanted: Filter) -> None:
    """Keep each entry, and so the stashes and whatever else only a reflog leads to. No command of git edits one."""
    for file in sorted(path for path in (git.folder / "logs").rglob("*") if path.is_file()):
        lines = []
        for old, new, who, why in _REFLOG_ENTRY.findall(file.read_bytes().decode(errors="surrogateescape")):
            is_own_move = new_id(old) == new_id(new) and not why.strip()
            if not is_own_move:
                lines.append(f"{new_id(old)} {new_id(new)} {wanted.name(who)}{wanted.message(why)}\n")
        draft = git.folder / SCRATCH / "reflog"
        draft.write_bytes("".join(lines).encode(errors="surrogateescape"))
        draft.replace(file)


def _replace_index(git: Git, tree: str, wanted: Filter) -> None:
    """Make it anew, since an index also remembers untracked names and past conflicts. No tree holds an `add -N`."""
    intended = split(git.run("diff", "--name-only", "--no-renames", "--diff-filter=A", "-z"))
    staying = [path for path in intended if not wanted.drops(path, lambda: None)]
    kept = [path for path in staying if wanted.file_name(path) == path.rpartition("/")[2]]
    git.run("read-tree", tree)
    if kept:
        paths = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git.run("add", "--intent-to-add", "--force", *paths, options=["--literal-pathspecs"], stdin=joined(kept))
    git.answer("update-index", "-q", "--refresh")


def _delete_unreachable(git: Git) -> None:
    for name in _LEFTOVERS:
        (git.folder / name).unlink(missing_ok=True)
    for name in _LEFTOVER_FOLDERS:
        shutil.rmtree(git.folder / name, ignore_errors=True)
    settings = [word for setting in _CLEANUP for word in ("-c", setting)]
    git.run("gc", "--quiet", "--prune=now", options=[*_NO_HOOKS, *settings])
