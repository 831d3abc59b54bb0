"""The private files that Pulse has committed. Release 0.1.0 committed whatever lay in the vault."""

import shlex
from collections.abc import Iterable, Iterator

from pulse.git import Git
from pulse.git.objects import Objects
from pulse.git.rewriting import files_written
from pulse.home import Home
from pulse.home.private_files import SNIFFED_BYTES, begins_a_backup, is_visible_markdown, shows_secret
from pulse.home.secrets import secret_files

SUBJECT = "heartbeat: "
"""How the message of each commit of Pulse's begins."""


def leaked_secrets(git: Git, home: Home) -> set[str]:
    """Return the files that showed a secret in a commit of Pulse's, by their paths from the root of the repository."""
    secrets = {file.resolve() for file in secret_files(home.path, home.config)}
    written = _written_by_pulse(git)
    leaked = {path for path, _ in written if git.root / path in secrets}
    leaked.update(path for path, start in _starts(git, written) if shows_secret(path, start))
    return {git.prefix + path for path in leaked}


def leaked_backups(git: Git) -> set[str]:
    return {git.prefix + path for path, start in _starts(git, _written_by_pulse(git)) if begins_a_backup(start)}


def removal_command(git: Git, paths: Iterable[str]) -> list[str]:
    """Return the words of a `git filter-repo` that takes files out of the history."""
    command = ["git", "-C", shlex.quote(str(git.top)), "filter-repo", "--force"]
    options = [f"--path {shlex.quote(path)}" for path in sorted(paths)]
    return [*command, "--invert-paths", *options] if options else command


def _written_by_pulse(git: Git) -> set[tuple[str, str]]:
    return files_written(git, "AM", f"--grep=^{SUBJECT}")


def _starts(git: Git, files: Iterable[tuple[str, str]]) -> Iterator[tuple[str, bytes]]:
    """Yield the path and first bytes of each that is no note."""
    with Objects(git) as objects:
        for path, blob in files:
            if not is_visible_markdown(path):
                yield path, objects.read_start(blob, SNIFFED_BYTES)
