"""The vault's links, read from the index and resolved as Obsidian resolves them."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from canon.markdown.links import anchor
from canon.store import Canon
from canon.text import caseless


class Edge(NamedTuple):
    source: str
    target: str
    """As the link has it."""
    fragment: str
    path: str | None
    """The file that it leads to, if any."""

    def __str__(self) -> str:
        return f"[[{self.target}#{self.fragment}]]" if self.fragment else f"[[{self.target}]]"


class LinkResolver:
    """Finds the file that a link means. A whole path wins, then a file under the link's folder, then the shortest."""

    def __init__(self, paths: Iterable[str], aliases: Mapping[str, str]) -> None:
        self._aliases = {_folded(alias): path for alias, path in aliases.items()}
        self._whole: dict[str, str] = {}
        self._under: dict[tuple[str, str], str] = {}
        for path in sorted(paths, key=lambda path: (len(path), path)):
            parts = _folded(path).split("/")
            self._whole.setdefault("/".join(parts), path)
            for cut in range(len(parts)):
                for depth in range(cut + 1):
                    self._under.setdefault(("/".join(parts[:depth]), "/".join(parts[cut:])), path)

    def resolve(self, target: str, source: str) -> str | None:
        """Return the path of the note or attachment that a link in `source` leads to."""
        if not target:
            return source
        name, folder = _folded(target), _folded(posixpath.dirname(source))
        return self._file(name, folder) or self._file(f"{name}.md", folder) or self._aliases.get(name)

    def _file(self, name: str, folder: str) -> str | None:
        if name.startswith(("./", "../", "/")):
            return self._whole.get(posixpath.normpath(posixpath.join(folder, name)).lstrip("/"))
        return self._whole.get(name) or self._under.get((folder, name)) or self._under.get(("", name))


class Graph:
    """Canon's links at one moment. Making one reads the index once and no note, so make one and ask it often."""

    def __init__(self, canon: Canon) -> None:
        self._canon = canon
        notes = [path for (path,) in canon.db.rows("select path from records where missing_since is null")]
        self._files = [*notes, *canon.vault.attachments()]
        self._aliases = {alias: path for path, alias in reversed(self._indexed("alias"))}
        self.resolve = LinkResolver(self._files, self._aliases).resolve

    @cached_property
    def edges(self) -> list[Edge]:
        links = ((source, *link.partition("#")[::2]) for source, link in self._indexed("link", "portfolio"))
        return [Edge(source, target, fragment, self.resolve(target, source)) for source, target, fragment in links]

    def outbound(self, path: str) -> list[str]:
        """Return the paths of the other files that it links to."""
        return list(self._neighbours[0].get(path, ()))

    def inbound(self, path: str) -> list[str]:
        """Return the paths of the other notes that link to it."""
        return list(self._neighbours[1].get(path, ()))

    def broken(self) -> list[Edge]:
        """Return the links to no file, and (these have a `path`) to a heading or block that their note lacks."""
        rows = self._canon.db.rows("select path from records where missing_since is null and problem is null")
        readable = {path for (path,) in rows}
        anchors = set(self._indexed("anchor"))

        def lacks_anchor(edge: Edge) -> bool:
            return any((edge.path, anchor(part)) not in anchors for part in edge.fragment.split("#") if part)

        return [edge for edge in self.edges if edge.path is None or (edge.path in readable and lacks_anchor(edge))]

    def broken_by(self, moves: Mapping[str, str]) -> list[Edge]:
        """Return the links that would lead nowhere, or to another file, after these moves, given by old path."""
        after = {path: moves.get(path, path) for path in self._files}
        names = LinkResolver(after.values(), {alias: after[path] for alias, path in self._aliases.items()})
        resolved = ((edge, names.resolve(edge.target, after.get(edge.source, edge.source))) for edge in self.edges)
        return [edge for edge, path in resolved if edge.path and path != after.get(edge.path)]

    @cached_property
    def _neighbours(self) -> tuple[dict[str, dict[str, None]], dict[str, dict[str, None]]]:
        outbound: dict[str, dict[str, None]] = defaultdict(dict)
        inbound: dict[str, dict[str, None]] = defaultdict(dict)
        for edge in self.edges:
            if edge.path and edge.path != edge.source:
                outbound[edge.source][edge.path] = inbound[edge.path][edge.source] = None
        return outbound, inbound

    def _indexed(self, *relations: str) -> list[tuple[str, str]]:
        rows = self._canon.db.rows(
            f"""select path, target from links join records on number = record
                where relation in ({", ".join("?" * len(relations))}) and missing_since is null
                order by path, position""",
            *relations,
        )
        return [(path, target) for path, target in rows]


def files_named(canon: Canon, stem: str) -> list[str]:
    """Return the paths of the plain notes, in any folder and spelling, and the Tasks and WorkThreads of this name."""
    query = """select path from records where missing_since is null and (
                   kind = 'note' and ('/' || path glob ? or '/' || path glob ?)
                   or kind in ('task', 'workthread') and id = ?)"""
    spellings = (unicodedata.normalize(form, f"{stem}.md") for form in ("NFC", "NFD"))
    patterns = [f"*/{''.join(map(_in_any_case, spelling))}" for spelling in spellings]
    return canon.db.column(query, *patterns, stem.lower())


def _in_any_case(char: str) -> str:
    """Return a character as a pattern for `glob`, since SQLite's own `nocase` knows only ASCII."""
    if char in "]^":
        return char
    return f"[{''.join(case for case in {char, char.lower(), char.upper()} if len(case) == 1)}]"


def _folded(name: str) -> str:
    """Spell a name for comparison. Pasted text has no-break spaces."""
    return caseless(name).replace("\xa0", " ").replace("\u202f", " ")
