"""The private files that Pulse has committed. Release 0.1.0 committed whatever lay in the vault."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from pulse.git import Git
from pulse.git.rewriting import Filter, ReadText, paths_in
from pulse.home import Home
from pulse.home.private_files import is_private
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
    paths = paths_in(git, f"--grep=^{SUBJECT}")
    return frozenset(git.prefix + path for path in paths if is_private(git.root, path) or git.root / path in secrets)


def removal_options(paths: Iterable[str]) -> list[str]:
    """Return the options with which `git filter-repo` takes files out of a history."""
    options = [f"--path {shlex.quote(path)}" for path in sorted(paths)]
    return ["--invert-paths", *options] if options else []
