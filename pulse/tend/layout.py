"""Where things are in the vault, as its AGENTS.md files say."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from canon.errors import BadInputError
from canon.markdown.document import Document
from canon.store import Canon
from canon.text import one_line
from pulse.home.starters import AGENTS

# By role: the names that such a place usually has, and the words that usually describe it. The first that fits wins.
_ROLES = {
    "board": (r"(?:task.?)?board|kanban", r"\bkanban\b|\bboard\b"),
    "processed": (r"processed", r"\bprocessed\b"),
    "log": (
        r"(?!)",
        r"\b(?:heartbeat|tend\w*|pulse|agent|run|activity|processing|inbox|housekeeping)\W+(?:s )?logs?\b|^logs?$",
    ),
    "inbox": (r"inbox", r"\binbox\b|\bcaptures?\b|\bunprocessed\b|\bunsorted\b|\bincoming\b"),
    "reviews": (r"reviews", r"\b(?:weekly|monthly|yearly|periodic)\b.*\breviews?\b|^reviews?$"),
    "daily": (r"daily(?:.notes)?|dailies", r"\bdaily\b|\bjournal\b|\bdiary\b"),
    "archive": (r"archives?", r"\barchiv"),
    "meta": (r"meta", r"\bpreferences?\b|^meta\b"),
    "notes": (
        r"notes|knowledge|zettel\w*",
        r"\b(?:knowledge|evergreen|atomic|permanent|zettel\w*)\b|^(?:notes|ideas)\b",
    ),
    "templates": (r"templates", r"^templates?\b"),
}
_PATH = re.compile(r"`([^`]+)`|\[\[([^\]|]+)|\]\(([^)]+)\)|^\**([^`*,;]+(?:/|\.md))\**$|^(\S+/\S+)$", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"[^/]*(?:[<{*]|YYYY).*")


@dataclass(frozen=True, slots=True)
class Route:
    """A row of a "What goes where" table."""

    path: str
    what: str


@dataclass(frozen=True, slots=True)
class Layout:
    """Folders end with a slash."""

    board: str
    inbox: str
    processed: str
    log: str
    notes: str
    meta: str
    reviews: str
    archive: str
    daily: str
    templates: str
    routes: list[Route] = field(default_factory=list)
    """The folders in which an item of the inbox may be filed, beside `notes` and `meta`."""
    refused: list[str] = field(default_factory=list)
    """Paths in a table that lead out of the vault."""


def within(path: str, *folders: str) -> bool:
    return path.casefold().startswith(tuple(folder.casefold() for folder in folders))


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def read_layout(canon: Canon) -> Layout:
    guides = canon.index.ending_in(AGENTS)
    texts = {folder_of(one.path): canon.records.text(one) for one in guides if is_guide(one.path)}
    rows = [row for folder, text in texts.items() for row in _rows(folder, Document(text))]
    rows = [row for row in rows if not re.match(r"\.\w", row.path)]  # Hidden folders are the tools' own.
    refused = [row.path for row in rows if not _is_inside(canon, row.path)]
    rows = [Route(_as_on_disk(canon, row.path), row.what) for row in rows if row.path not in refused]
    places = _obsidian_places(canon) | _places(rows)
    for role in ("board", "inbox", "notes", "meta", "reviews", "archive", "daily", "templates"):
        places.setdefault(role, _as_on_disk(canon, "Board.md" if role == "board" else f"{role}/"))
    for role in ("processed", "log"):
        places.setdefault(role, _as_on_disk(canon, f"{places['inbox']}{role}/"))
    closed = [path for role, path in places.items() if role not in ("notes", "meta")] + ["tasks/", "threads/"]
    routes = [
        Route(row.path, f"{row.what} {_purpose(texts.get(row.path, ''))}".strip())
        for row in rows
        if row.path.endswith("/") and not within(row.path, *closed) and row.path != places["meta"]
    ]
    return Layout(**places, routes=routes, refused=refused)


def is_guide(path: str) -> bool:
    return posixpath.basename(path).casefold() == AGENTS.casefold()


def _rows(folder: str, guide: Document) -> Iterator[Route]:
    for heading in (block for block in guide.blocks if block.level and "what goes where" in block.text.casefold()):
        for block in guide.under(heading)[1:]:
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", block.text[:1000].strip("|"))]
            if len(cells) > 1 and (row := _row(folder, cells)):
                yield row


def _row(folder: str, cells: list[str]) -> Route | None:
    found = [(cell, match) for cell in cells if (match := _PATH.search(cell))]
    if not found:
        return None
    # A description may hold code too. The place is the cell that looks most like a path.
    cell, match = max(found, key=lambda pair: (bool(re.search(r"/|\.md", pair[1][0])), len(pair[1][0]) / len(pair[0])))
    path = unquote(match[match.lastindex or 0]).strip().replace("\\", "/").removeprefix("./")
    path = _PLACEHOLDER.sub("", f"{path}.md" if match[2] and not path.endswith(("/", ".md")) else path, 1).strip("/")
    if not path:
        return None
    path = path if within(path, folder) else folder + path
    what = one_line(" ".join(other for other in cells if other is not cell)).strip("*")
    return Route(path if path.lower().endswith(".md") else f"{path}/", what)


def _places(rows: list[Route]) -> dict[str, str]:
    places: dict[str, str] = {}
    for by_name in (True, False):
        for role, (names, words) in _ROLES.items():
            free = (
                row for row in rows if row.path not in places.values() and row.path.endswith("/") != (role == "board")
            )
            for row in sorted(free, key=lambda row: row.path.count("/")):
                name = re.sub(r"^[\W\d_]+|(?:/|\.md)$", "", row.path.rstrip("/").rpartition("/")[2].casefold())
                if re.fullmatch(names, name) if by_name else re.search(words, row.what.casefold()):
                    places.setdefault(role, row.path)
    return places


def _obsidian_places(canon: Canon) -> dict[str, str]:
    places = {}
    for role, name in (("daily", "daily-notes"), ("templates", "templates")):
        try:
            folder = json.loads(canon.vault.read(f".obsidian/{name}.json") or b"{}")["folder"].strip("/")
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            continue
        if folder:
            places[role] = f"{folder}/"
    return places


def _is_inside(canon: Canon, path: str) -> bool:
    try:
        canon.vault.checked(f"{path}note.md" if path.endswith("/") else path)
    except BadInputError:
        return False
    return not path.startswith("~")


def _as_on_disk(canon: Canon, path: str) -> str:
    """A vault that has `Notes/` gets no `notes/` beside it."""
    found = canon.vault.root
    for part in path.rstrip("/").split("/"):
        names = {entry.name for entry in found.iterdir()} if found.is_dir() else set()
        found /= (
            part if part in names else min((name for name in names if name.casefold() == part.casefold()), default=part)
        )
    return found.relative_to(canon.vault.root).as_posix() + "/" * path.endswith("/")


def _purpose(guide: str) -> str:
    """The first words of a folder's own AGENTS.md."""
    lines = (block.visible for block in Document(guide).blocks if block.text and block.visible[0] not in "#|<")
    return one_line(next(lines, ""))[:200]
