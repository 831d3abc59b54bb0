"""Reads and writes git's objects, through one child process for each job, since a history has many thousands."""

import hashlib
import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple, Self

from pulse.git import Git, GitError

FOLDER_MODE = b"40000"
SUBMODULE_MODE = b"160000"
_DAMAGED = "The repository's history cannot be read or written. `git fsck` in the vault says why."


class TreeEntry(NamedTuple):
    mode: bytes
    name: str
    id: str


class Objects:
    """A repository's objects. Without a `scratch` folder it writes none, and only gives each new one an id."""

    def __init__(self, git: Git, scratch: Path | None = None) -> None:
        self._git = git
        self._scratch = scratch
        self._pipes: dict[tuple[str, ...], tuple[IO[bytes], IO[bytes]]] = {}
        self._children = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(BrokenPipeError):
            self._children.close()

    def describe(self, object_id: str) -> tuple[str, int]:
        """Return an object's type and size."""
        return _header(self._ask(("cat-file", "--batch-check"), object_id))

    def read(self, object_id: str) -> bytes:
        answer = self._ask(("cat-file", "--batch"), object_id)
        return answer.read(_header(answer)[1] + 1)[:-1]

    def write(self, kind: str, content: bytes) -> str:
        if self._scratch is None:
            return hashlib.sha256(content).hexdigest()
        file = self._scratch / "object"
        file.write_bytes(content)
        command = ("hash-object", "-w", "-t", kind, "--no-filters", "--stdin-paths")
        if object_id := self._ask(command, os.path.relpath(file, self._git.root)).readline().strip():
            return object_id.decode()
        raise GitError(_DAMAGED)

    def read_tree(self, tree: str) -> Iterator[TreeEntry]:
        content, start = self.read(tree), 0
        while start < len(content):
            end = content.index(b"\0", start)
            mode, _, name = content[start:end].partition(b" ")
            start = end + 1 + len(tree) // 2
            yield TreeEntry(mode, os.fsdecode(name), content[end + 1 : start].hex())

    def write_tree(self, entries: Iterable[TreeEntry]) -> str:
        ordered = sorted(entries, key=lambda entry: os.fsencode(entry.name) + b"/" * (entry.mode == FOLDER_MODE))
        parts = (b"%s %s\0%s" % (mode, os.fsencode(name), bytes.fromhex(id_)) for mode, name, id_ in ordered)
        return self.write("tree", b"".join(parts))

    def _ask(self, command: tuple[str, ...], line: str) -> IO[bytes]:
        """Give a command one line, and return where its answer comes."""
        if command not in self._pipes:
            child = subprocess.Popen(
                ["git", "--no-replace-objects", *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd=self._git.root,
                env=self._git.environment | {"GIT_FLUSH": "1"},
            )
            self._children.enter_context(child)
            assert child.stdin and child.stdout
            self._pipes[command] = child.stdin, child.stdout
        question, answer = self._pipes[command]
        try:
            question.write(f"{line}\n".encode())
            question.flush()
        except BrokenPipeError:
            raise GitError(_DAMAGED) from None
        return answer


def _header(answer: IO[bytes]) -> tuple[str, int]:
    words = answer.readline().split()
    if len(words) != 3:
        raise GitError(_DAMAGED)
    return words[1].decode(), int(words[2])
