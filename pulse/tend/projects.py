"""Tells when the owner's own repository is a place of other work, where people's names do not belong."""

import re

from pulse.git import Git, split
from pulse.home.private_files import is_hidden, is_visible_markdown

_USUAL_DEFAULTS = ("main", "master", "trunk")
_SOURCE = re.compile(
    r".*\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|scala|swift|c|cc|cpp|h|hpp|cs|rb|php|exs?|erl|hs|ml|clj|dart|zig|lua|vue"
    r"|svelte|tf|sh)"
)
_BUILD_FILE = re.compile(
    r"pyproject\.toml|setup\.py|package\.json|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(?:\.kts)?|CMakeLists\.txt"
    r"|Gemfile|composer\.json|mix\.exs|Package\.swift|pubspec\.yaml|[^/]*\.(?:sln|csproj)"
)
_NOTES_PER_SOURCE = 10
"""With a build file at its root, a repository is a vault only if it has more notes than this for each file of code."""


def is_software_project(git: Git) -> bool:
    tracked = [path for path in split(git.run("ls-files", "-z")) if not is_hidden(path)]
    notes = sum(map(is_visible_markdown, tracked))
    code = sum(1 for path in tracked if _SOURCE.fullmatch(path) or _BUILD_FILE.fullmatch(path))
    weight = _NOTES_PER_SOURCE if any(map(_BUILD_FILE.fullmatch, tracked)) else 1
    return code > 0 and code * weight >= notes


def is_on_side_branch(git: Git) -> bool:
    """Whether the repository has a default branch, by a remote's word or else by its name, and is on another."""
    branch = git.answer("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
    refs = git.run("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    names = re.sub(r"refs/(?:heads|remotes/[^/]+)/", "", refs)
    declared = set(re.findall(r"^HEAD (\S+)", names, re.MULTILINE))
    defaults = declared or set(names.split()) & {*_USUAL_DEFAULTS, git.answer("config", "init.defaultBranch")}
    return bool(branch and defaults) and branch not in defaults
