"""Replaces a repository's history by a filtered one, and leaves no copy of the old. It touches no file of the vault.

The repository is sound after each step, and a filtered history is its own result. So after a kill it is run again.
"""

import os
import shutil

from pulse.git import SCRATCH, Git, GitError, split
from pulse.git.objects import Objects
from pulse.git.rewriting import Filter, Rewriter, commits_in

_STASH = "refs/stash"
_LEFTOVERS = ("COMMIT_EDITMSG", "TAG_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE")
_LEFTOVER_FOLDERS = ("rr-cache", "lost-found", SCRATCH)
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
# The stash is a reflog, and the only one that holds the owner's work.
_CLEANUP = (
    "gc.reflogExpire=now",
    "gc.reflogExpireUnreachable=now",
    f"gc.{_STASH}.reflogExpire=never",
    f"gc.{_STASH}.reflogExpireUnreachable=never",
    "gc.bigPackThreshold=0",
)


def purge(git: Git, wanted: Filter) -> None:
    """Filter the branches, tags, stashes and index, then delete all that they no longer lead to. Raises GitError."""
    if git.is_unfinished:
        raise GitError("The vault's repository is in a merge or a rebase. Finish that first.")
    git.wait_for_cleanup()
    staged = git.run("write-tree")
    refs = _refs(git)
    stashes = _stashes(git) if refs.pop(_STASH, None) else []
    with Objects(git, git.empty_scratch()) as objects:
        rewriter = Rewriter(objects, wanted)
        for commit in commits_in(git):
            rewriter.commit(commit)
        targets = {ref: rewriter.target(old) for ref, old in refs.items()}
        new_stashes = [(rewriter.target(commit), wanted.message(message)) for commit, message in stashes]
        new_staged = rewriter.tree(staged)
    moves = [f"update {ref} {new} {refs[ref]}" for ref, new in targets.items() if new != refs[ref]]
    # Between `start` and `commit`, so that git does nothing with a list that a kill has cut short.
    script = "\n".join(["start", *moves, "commit", ""])
    git.run("update-ref", "--no-deref", "--stdin", options=_NO_HOOKS, stdin=os.fsencode(script))
    _rename_refs(git, targets, wanted)
    if new_stashes != stashes:
        _replace_stashes(git, list(dict.fromkeys(new_stashes)))
    git.run("read-tree", new_staged)  # Anew, since an index also remembers untracked names and past conflicts.
    git.answer("update-index", "-q", "--refresh")
    _delete_unreachable(git)
    if rewriter.commits and git.answer("cat-file", "-t", rewriter.commits[-1]):
        raise GitError("Git keeps the old commits, as a .keep file in .git/objects/pack makes it. Delete that file.")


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


def _stashes(git: Git) -> list[tuple[str, str]]:
    """Return the commit and message of each stash, oldest first."""
    entries = split(git.run("log", "--walk-reflogs", "--no-show-signature", "-z", "--format=%H %gs", _STASH, "--"))
    return [(commit, message) for commit, _, message in (entry.partition(" ") for entry in reversed(entries))]


def _replace_stashes(git: Git, stashes: list[tuple[str, str]]) -> None:
    """Put the new ones on top before the old ones go, so that a kill loses none."""
    for commit, message in stashes:
        git.run("update-ref", "--create-reflog", "-m", message or "stash", _STASH, commit, options=_NO_HOOKS)
    older = [f"{_STASH}@{{{number}}}" for number in reversed(range(len(stashes), len(_stashes(git))))]
    if older:
        git.run("reflog", "delete", "--rewrite", *older, options=_NO_HOOKS)


def _delete_unreachable(git: Git) -> None:
    for name in _LEFTOVERS:
        (git.folder / name).unlink(missing_ok=True)
    for name in _LEFTOVER_FOLDERS:
        shutil.rmtree(git.folder / name, ignore_errors=True)
    settings = [word for setting in _CLEANUP for word in ("-c", setting)]
    git.run("gc", "--quiet", "--prune=now", options=[*_NO_HOOKS, *settings])
