"""Where things are in the vault, as its AGENTS.md files say."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from urllib.parse import unquote

from canon.errors import BadInputError
from canon.markdown.document import Document
from canon.store import Canon
from canon.text import one_line
from pulse.home.starters import AGENTS
from pulse.tend.note import is_heading_or_tags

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
_IN_TEMPLATES = re.compile(r"(?:^|/)[^a-z/]*(?:templates?|templater|sjablonen|vorlagen|plantillas)/", re.IGNORECASE)
_DAILY_NOTE = re.compile(r"(?:^|/)[^a-z/]*(?:daily(?:.notes)?|dailies)/(?:.*/)?\d{4}-\d\d-\d\d[^/]*$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Route:
    """A row of a "What goes where" table."""

    path: str
    what: str


@dataclass(frozen=True, slots=True)
class Layout:
    """The path of each place that tending uses. Folders end with a slash."""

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
    routes: list[Route]
    """The folders in which an item of the inbox may be filed, beside `notes` and `meta`."""
    refused: list[str]
    """Paths in a table that lead out of the vault."""

    def is_template(self, path: str) -> bool:
        """Tell whether a file is in the folder of templates, or in one of that name at any depth."""
        return within(path, self.templates) or bool(_IN_TEMPLATES.search(path))

    def is_daily(self, path: str) -> bool:
        """Tell whether a file is in the daily folder, or is named by its day in one of that name at any depth."""
        return within(path, self.daily) or bool(_DAILY_NOTE.search(path))


def within(path: str, *folders: str) -> bool:
    return path.casefold().startswith(tuple(folder.casefold() for folder in folders))


def folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def read_layout(canon: Canon) -> Layout:
    """Return the layout that the guides' tables name. Obsidian's settings, then the defaults, fill the gaps."""
    records = (record for record in canon.index.ending_in(AGENTS) if is_guide(record.path))
    guides = {folder_of(record.path): canon.records.text(record) for record in records}
    rows = [row for folder, text in guides.items() for row in _table_rows(folder, Document(text))]
    rows = [row for row in rows if not re.match(r"\.\w", row.path)]  # Hidden folders are the tools' own.
    refused = [row.path for row in rows if not _is_in_vault(canon, row.path)]
    rows = [Route(_as_on_disk(canon, row.path), row.what) for row in rows if row.path not in refused]
    places = _obsidian_places(canon) | _assign_roles(rows)
    places.setdefault("board", _as_on_disk(canon, "Board.md"))
    for role in ("inbox", "notes", "meta", "reviews", "archive", "daily", "templates"):
        places.setdefault(role, _as_on_disk(canon, f"{role}/"))
    for role in ("processed", "log"):
        places.setdefault(role, _as_on_disk(canon, f"{places['inbox']}{role}/"))
    reserved = [path for role, path in places.items() if role not in ("notes", "meta")] + ["tasks/", "threads/"]
    routes = [
        Route(row.path, f"{row.what} {_purpose(guides.get(row.path, ''))}".strip())
        for row in rows
        if row.path.endswith("/") and not within(row.path, *reserved) and row.path != places["meta"]
    ]
    return Layout(**places, routes=routes, refused=refused)


def is_guide(path: str) -> bool:
    return posixpath.basename(path).casefold() == AGENTS.casefold()


def _table_rows(folder: str, guide: Document) -> Iterator[Route]:
    for heading in (block for block in guide.blocks if block.level and "what goes where" in block.text.casefold()):
        for block in guide.under(heading)[1:]:
            cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", block.text[:1000].strip("|"))]
            if len(cells) > 1 and (row := _read_row(folder, cells)):
                yield row


def _read_row(folder: str, cells: list[str]) -> Route | None:
    matches = list(filter(None, map(_PATH.search, cells)))
    if not matches:
        return None
    # A description may hold code too. The place is the cell that looks most like a path.
    match = max(matches, key=lambda match: (bool(re.search(r"/|\.md", match[0])), len(match[0]) / len(match.string)))
    path = unquote(match[match.lastindex or 0]).strip().replace("\\", "/").removeprefix("./")
    if match[2] and not path.endswith(("/", ".md")):  # A wikilink names a note.
        path += ".md"
    path = _PLACEHOLDER.sub("", path, 1).strip("/")
    if not path:
        return None
    path = path if within(path, folder) else folder + path
    what = one_line(" ".join(cell for cell in cells if cell is not match.string)).strip("*")
    return Route(path if path.lower().endswith(".md") else f"{path}/", what)


def _assign_roles(rows: list[Route]) -> dict[str, str]:
    """Give each role the shallowest free place with a fitting name, or else with a fitting description."""
    rows = sorted(rows, key=lambda row: row.path.count("/"))
    places: dict[str, str] = {}
    for by_name, role in product((True, False), _ROLES):
        names, words = _ROLES[role]
        for row in rows:
            name = re.sub(r"^[\W\d_]+|(?:/|\.md)$", "", row.path.rstrip("/").rpartition("/")[2].casefold())
            fits = re.fullmatch(names, name) if by_name else re.search(words, row.what.casefold())
            if fits and row.path.endswith("/") == (role != "board") and row.path not in places.values():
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


def _is_in_vault(canon: Canon, path: str) -> bool:
    try:
        canon.vault.checked(f"{path}note.md" if path.endswith("/") else path)
    except BadInputError:
        return False
    return not path.startswith("~")


def _as_on_disk(canon: Canon, path: str) -> str:
    """Spell a path in the case that the disk has it, so that a vault with `Notes/` gets no `notes/` beside it."""
    found = canon.vault.root
    for part in path.rstrip("/").split("/"):
        names = {entry.name for entry in found.iterdir()} if found.is_dir() else set()
        if part not in names:
            part = min((name for name in names if name.casefold() == part.casefold()), default=part)
        found /= part
    spelled = found.relative_to(canon.vault.root).as_posix()
    return f"{spelled}/" if path.endswith("/") else spelled


def _purpose(guide: str) -> str:
    """Return the first words of a folder's own AGENTS.md that are no heading, table or HTML."""
    lines = (block.visible for block in Document(guide).blocks if block.text and not is_heading_or_tags(block))
    return one_line(next((line for line in lines if line[0] not in "|<"), ""))[:200]
