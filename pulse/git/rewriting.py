"""Works out a history without certain files and words. Every commit stays, with its parents, author and dates."""

import os
import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, filterfalse
from pathlib import PurePosixPath

from canon.vault import MAX_FILE_BYTES
from pulse.git import Git
from pulse.git.objects import FOLDER_MODE, LINK_MODE, SUBMODULE_MODE, Objects, TreeEntry, tree_order

ReadText = Callable[[], str | None]
"""Returns a file's text, or None if it is binary or too large."""
_NOTES = "--glob=refs/notes/*"
_SIGNATURE_HEADER = re.compile(r"^(?:gpgsig\S*|mergetag) .*\n(?: .*\n)*", re.MULTILINE)
_TAG_SIGNATURE = re.compile(
    r"^-----BEGIN (?:PGP SIGNATURE|SSH SIGNATURE|SIGNED MESSAGE)-----.*", re.MULTILINE | re.DOTALL
)


class Filter:
    """What goes from a history. This one keeps everything. Paths are from the root of the repository."""

    def drops(self, path: str, read: ReadText) -> bool:
        return False

    def text(self, path: str, read: ReadText) -> str | None:
        """Return a file's new text, or None to leave it."""
        return None

    def file_name(self, path: str) -> str:
        """Return a file's new name. It stays in its folder."""
        return path.rpartition("/")[2]

    def name(self, name: str) -> str:
        """Return the new name of a branch, tag or author."""
        return name

    def message(self, message: str) -> str:
        return message


class Rewriter:
    """Gives the id that each object has after a filter. One that the filter leaves alone keeps its id."""

    def __init__(self, objects: Objects, wanted: Filter, within: str = "") -> None:
        self._objects = objects
        self._filter = wanted
        self._within = within
        self._commits: dict[str, str] = {}
        self._notes: dict[str, str] = {}
        self._trees: dict[tuple[str, str], str] = {}
        self._entries: dict[str, dict[bytes, bytes]] = defaultdict(dict)
        """By folder, what each entry becomes. Empty if it goes."""
        self._renamed_entries: set[bytes] = set()
        self._emptied: set[str] = set()
        self.commits: list[str] = []
        """Those whose own files or words change, oldest first."""
        self.dropped: set[str] = set()
        self.renamed: dict[str, str] = {}

    def history(self, git: Git) -> None:
        """Rewrite every commit. Those of `git notes` come last, since they name the others by their ids."""
        earlier = git.answer("rev-list", "--walk-reflogs", _NOTES)
        notes = set(git.run("rev-list", _NOTES, "--stdin", stdin=earlier.encode()).split())
        for commit in sorted(commits_in(git), key=notes.__contains__):
            self._commit(commit, is_notes=commit in notes)

    def new_id(self, commit: str) -> str:
        return self._commits.get(commit, commit)

    def _commit(self, commit: str, *, is_notes: bool) -> None:
        """Rewrite a commit. Its parents come first."""
        old = _decoded(self._objects.read(commit))
        head, _, message = old.partition("\n\n")
        tree_line, *others = head.split("\n")
        tree = tree_line.removeprefix("tree ")
        if is_notes:
            new_tree, is_changed = self._notes_tree(tree)
        else:
            new_tree = self.tree(tree)
            is_changed = new_tree != tree
        lines = [f"tree {new_tree}", *map(self._header_line, others)]
        new_message = self._filter.message(message)
        differing = (new for new, was in zip(lines[1:], others, strict=True) if new != was)
        if is_changed or new_message != message or any(not line.startswith("parent ") for line in differing):
            self.commits.append(commit)
        new_head = "\n".join(lines)
        self._commits[commit] = commit
        if (new_head, new_message) != (head, message):
            unsigned = _SIGNATURE_HEADER.sub("", f"{new_head}\n")
            self._commits[commit] = self._objects.write("commit", _encoded(f"{unsigned}\n{new_message}"))

    def target(self, object_id: str) -> str:
        """Return what a ref should point to, once the commits are rewritten."""
        kind, _ = self._objects.describe(object_id)
        if kind == "tree":
            return self.tree(object_id)
        if kind != "tag":
            return self.new_id(object_id)
        old = _decoded(self._objects.read(object_id))
        head, _, message = old.partition("\n\n")
        new = "\n".join([*map(self._header_line, head.split("\n")), "", self._filter.message(message)])
        return object_id if new == old else self._objects.write("tag", _encoded(_TAG_SIGNATURE.sub("", new)))

    def tree(self, tree: str, folder: str = "") -> str:
        if (folder, tree) not in self._trees:
            self._trees[folder, tree] = self._new_tree(tree, folder)
        return self._trees[folder, tree]

    def _header_line(self, line: str) -> str:
        key, _, value = line.partition(" ")
        match key:
            case "parent":
                return f"parent {self.new_id(value)}"
            case "object":
                return f"object {self.target(value)}"
            case "author" | "committer" | "tagger" | "tag":
                return f"{key} {self._filter.name(value)}"
        return line

    def _notes_tree(self, tree: str) -> tuple[str, bool]:
        """Return a tree with each note on its commit's new id, and whether the words of any have changed."""
        old = list(self._notes_in(tree))
        new = [note._replace(name=self.new_id(note.name), id=self._new_note(note.id)) for note in old]
        if new == old:
            return tree, False
        by_name = {note.name: note.stored() for note in new}
        is_reworded = [note.id for note in new] != [note.id for note in old]
        return self._objects.write("tree", b"".join(sorted(by_name.values(), key=tree_order))), is_reworded

    def _notes_in(self, tree: str, start: str = "") -> Iterator[TreeEntry]:
        """Git may spread an id over folders, and reads it in one piece too."""
        for entry in map(TreeEntry.parse, self._objects.read_tree(tree)):
            if entry.mode == FOLDER_MODE:
                yield from self._notes_in(entry.id, start + entry.name)
            else:
                yield entry._replace(name=start + entry.name)

    def _new_note(self, blob: str) -> str:
        if blob not in self._notes:
            old = text_of(self._objects, blob) or ""
            new = self._filter.message(old)
            self._notes[blob] = blob if new == old else self._objects.write("blob", _encoded(new))
        return self._notes[blob]

    def _new_tree(self, tree: str, folder: str) -> str:
        old, known = self._objects.read_tree(tree), self._entries[folder]
        for stored in set(old).difference(known):
            was = TreeEntry.parse(stored)
            entry = self._new_entry(folder + was.name, was)
            known[stored] = entry.stored() if entry else b""
            if entry and entry.name != was.name:
                self._renamed_entries.add(stored)
        new = list(map(known.__getitem__, old))
        if new == old:
            return tree
        if renamed := self._renamed_entries.intersection(old):
            others = [known[stored] for stored in old if stored not in renamed]
            new = _with_renamed(others, [known[stored] for stored in sorted(renamed)])
        new_tree = self._objects.write("tree", b"".join(new))
        if not any(new):
            self._emptied.add(new_tree)
        return new_tree

    def _new_entry(self, path: str, entry: TreeEntry) -> TreeEntry | None:
        if self._within.startswith(f"{path}/") and entry.mode == FOLDER_MODE:
            return entry._replace(id=self.tree(entry.id, f"{path}/"))
        if not path.startswith(self._within) or entry.mode in (SUBMODULE_MODE, LINK_MODE):
            return entry
        new_id = self._new_folder(path, entry.id) if entry.mode == FOLDER_MODE else self._new_file(path, entry.id)
        if new_id is None:
            return None
        name = entry.name if entry.mode == FOLDER_MODE else self._filter.file_name(path)
        if name != entry.name:
            self.renamed[path] = path.removesuffix(entry.name) + name
        return TreeEntry(entry.mode, name, new_id)

    def _new_folder(self, path: str, tree: str) -> str | None:
        new = self.tree(tree, f"{path}/")
        return None if new in self._emptied else new

    def _new_file(self, path: str, blob: str) -> str | None:
        texts: list[str | None] = []

        def read() -> str | None:
            if not texts:
                texts.append(text_of(self._objects, blob))
            return texts[0]

        if self._filter.drops(path, read):
            self.dropped.add(path)
            return None
        text = self._filter.text(path, read)
        if text is None or text == read():
            return blob
        return self._objects.write("blob", _encoded(text))


def commits_in(git: Git) -> list[str]:
    """Return the commits that a ref or a reflog leads to, parents first. In a larger repository, the vault's only."""
    limit = ["--full-history", "--", "."] if git.prefix else []
    every = ("--all", "--reflog", "--topo-order", "--reverse")
    return git.run("rev-list", *every, *limit, options=["--no-replace-objects"]).split()


def files_written(git: Git, how: str, *limits: str) -> set[tuple[str, str]]:
    """Return the vault's paths and blobs that commits have added ("A") or modified ("M"). `limits` go to `git log`."""
    raw = (f"--diff-filter={how}", "--no-renames", "--root", "-m", "--raw", "--no-abbrev", "--relative", "-z")
    output = git.run("log", "--all", "--reflog", "--no-show-signature", "--no-notes", "--format=", *limits, *raw)
    return {(path, blob) for blob, path in re.findall(r":\d+ 1[02]\d+ \w+ (\w+) [AM]\0([^\0]+)", output)}


def text_of(objects: Objects, blob: str) -> str | None:
    if objects.describe(blob)[1] > MAX_FILE_BYTES:
        return None
    content = objects.read(blob)
    return None if b"\0" in content else _decoded(content)


def _with_renamed(others: list[bytes], renamed: Iterable[bytes]) -> list[bytes]:
    """Sort renamed entries in among a tree's others. One whose new name is taken gets a number."""
    entries = list(filter(None, others))

    def is_taken(name: str) -> bool:
        keys = (os.fsencode(name), os.fsencode(f"{name}/"))
        places = (bisect_left(entries, key, key=tree_order) for key in keys)
        return any(tree_order(stored) in keys for place in places for stored in entries[place : place + 1])

    for entry in map(TreeEntry.parse, filter(None, renamed)):
        wanted = PurePosixPath(entry.name)
        names = chain([entry.name], (f"{wanted.stem} {number}{wanted.suffix}" for number in count(2)))
        insort(entries, entry._replace(name=next(filterfalse(is_taken, names))).stored(), key=tree_order)
    return entries


def _decoded(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
