"""The private files that Pulse has committed. Release 0.1.0 committed whatever lay in the vault."""

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from pulse.git import Git
from pulse.git.objects import Objects
from pulse.git.rewriting import Filter, ReadText, files_added
from pulse.home import Home
from pulse.home.private_files import is_private, is_visible_markdown
from pulse.home.secrets import secret_files

SUBJECT = "heartbeat: "
"""How the message of each commit of Pulse's begins."""


@dataclass(frozen=True)
class WithoutFiles(Filter):
    paths: frozenset[str]

    def drops(self, path: str, read: ReadText) -> bool:
        return path in self.paths


def leaked_files(git: Git, home: Home) -> frozenset[str]:
    """Return the private files that a commit of Pulse's added, by their paths from the root of the repository."""
    secrets = {file.resolve() for file in secret_files(home.path, home.config)}
    leaked = set()
    with Objects(git) as objects:
        for path, blob in files_added(git, f"--grep=^{SUBJECT}").items():
            is_gone = not is_visible_markdown(path) and not os.path.lexists(git.root / path)
            if git.root / path in secrets or is_private(git.root, path, objects.read(blob) if is_gone else None):
                leaked.add(git.prefix + path)
    return frozenset(leaked)


def removal_options(paths: Iterable[str]) -> list[str]:
    """Return the options with which `git filter-repo` takes files out of a history."""
    options = [f"--path {shlex.quote(path)}" for path in sorted(paths)]
    return ["--invert-paths", *options] if options else []
