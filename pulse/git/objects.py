"""Reads and writes git's objects, through one child process for each job, since a history has many thousands."""

import hashlib
import os
import re
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple, Self

from pulse.git import Git, GitError

FOLDER_MODE = b"40000"
SUBMODULE_MODE = b"160000"
LINK_MODE = b"120000"
_DAMAGED = "The repository's history cannot be read or written. `git fsck` in the vault says why."


class TreeEntry(NamedTuple):
    mode: bytes
    name: str
    id: str

    @classmethod
    def parse(cls, stored: bytes) -> Self:
        head, _, object_id = stored.partition(b"\0")
        mode, _, name = head.partition(b" ")
        return cls(mode, os.fsdecode(name), object_id.hex())

    def stored(self) -> bytes:
        return b"%s %s\0%s" % (self.mode, os.fsencode(self.name), bytes.fromhex(self.id))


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

    def read_start(self, object_id: str, size: int) -> bytes:
        """Return an object's first bytes, without holding the rest."""
        answer = self._ask(("cat-file", "--batch"), object_id)
        whole = _header(answer)[1]
        start = answer.read(min(whole, size))
        for rest in range(whole + 1 - len(start), 0, -size):
            answer.read(min(rest, size))
        return start

    def write(self, kind: str, content: bytes) -> str:
        if self._scratch is None:
            return hashlib.sha256(content).hexdigest()
        file = self._scratch / "object"
        file.write_bytes(content)
        command = ("hash-object", "-w", "-t", kind, "--no-filters", "--stdin-paths")
        if object_id := self._ask(command, os.path.relpath(file, self._git.root)).readline().strip():
            return object_id.decode()
        raise GitError(_DAMAGED)

    def read_tree(self, tree: str) -> list[bytes]:
        """Return a tree's entries as they are stored. Most recur in many trees, and need to be parsed only once."""
        return re.findall(rb"[0-7]+ [^\0]+\0.{%d}" % (len(tree) // 2), self.read(tree), re.DOTALL)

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


def tree_order(stored: bytes) -> bytes:
    """Return the key by which git sorts a tree's entries."""
    name = stored[stored.index(b" ") + 1 : stored.index(b"\0")]
    return name + b"/" if stored.startswith(FOLDER_MODE) else name


def _header(answer: IO[bytes]) -> tuple[str, int]:
    words = answer.readline().split()
    if len(words) != 3:
        raise GitError(_DAMAGED)
    return words[1].decode(), int(words[2])
