"""Finds how Obsidian's plugins are set up for a board, in the order in which the Kanban plugin looks."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from canon.markdown.document import Document
from pulse.tend.date_formats import ISO, DateFormat
from pulse.tend.plugin_marks import BOXES, BoxState, MarkKind, MarkStyle

SETTINGS_START = "%% kanban:settings"
_KEYS = ("date-format", "date-trigger", "time-trigger", "link-date-to-daily-note")
_MAX_BYTES = 5_000_000
_UNKNOWN = {"date-format": "?", "format": "?", "dateFormat": "?"}
"""Stands in for settings that cannot be read, so that no other format is taken for theirs."""


def style_of(board: Path, text: str, today: date) -> MarkStyle:
    """Return the style of the board at a path. Obsidian's vault may be a folder above Pulse's."""
    folder = next((parent / ".obsidian" for parent in board.parents if (parent / ".obsidian").is_dir()), None)
    fields = Document(text).fields
    in_frontmatter = {key: fields[name] for key in _KEYS if (name := key.replace("-", "_")) in fields}
    settings = _object(folder, "plugins/obsidian-kanban/data.json") | _own_settings(text) | in_frontmatter
    style = MarkStyle(
        dates=DateFormat(_text(settings, "date-format") or _fallback_format(folder)),
        date_trigger=_text(settings, "date-trigger") or "@",
        time_trigger=_text(settings, "time-trigger") or "@@",
        links_dates=str(settings.get("link-date-to-daily-note")).lower() == "true",
        boxes=BOXES | _custom_boxes(folder),
        today=today,
    )
    if not re.search("MMM|dd|Do", style.dates.text):
        return style
    dates = [mark.value for line in text.splitlines() for mark in style.marks(line) if mark.kind is MarkKind.DATE]
    return replace(style, dates=style.dates.in_language_of(dates, today))


def _own_settings(text: str) -> dict[str, Any]:
    _, found, block = text.rpartition(SETTINGS_START)
    if not found or "{" not in block:
        return {}
    with suppress(ValueError, RecursionError):
        return dict(json.loads(block[block.index("{") : block.rindex("}") + 1].replace("\xa0", " ")))
    return _UNKNOWN


def _fallback_format(folder: Path | None) -> str:
    """Return the format of Daily notes, Natural Language Dates or Templates, whichever is on and has one."""
    core = _json(folder, "core-plugins.json")
    all_on = core is None or core is _UNKNOWN
    community = _json(folder, "community-plugins.json")
    choices = [
        (all_on or _is_on("daily-notes", core), "daily-notes.json", "format"),
        (_is_on("nldates-obsidian", community), "plugins/nldates-obsidian/data.json", "format"),
        (all_on or _is_on("templates", core), "templates.json", "dateFormat"),
    ]
    formats = (_text(_object(folder, name), key) for is_on, name, key in choices if is_on)
    return next(filter(None, formats), ISO)


def _custom_boxes(folder: Path | None) -> dict[str, BoxState]:
    boxes = {}
    with suppress(KeyError, TypeError, AttributeError):
        statuses = _object(folder, "plugins/obsidian-tasks-plugin/data.json")["statusSettings"]
        for status in statuses["customStatuses"]:
            if status["type"] in list(BoxState) and status["symbol"].strip():
                boxes[status["symbol"]] = BoxState(status["type"])
    return boxes


def _is_on(plugin: str, listed: object) -> bool:
    """Whether a plugin is switched on. Obsidian has kept both a list of those that are, and a flag for each."""
    if isinstance(listed, dict):
        return bool(listed.get(plugin))
    return isinstance(listed, list) and plugin in listed


def _text(settings: dict[str, Any], key: str) -> str:
    value = settings.get(key)
    return value if isinstance(value, str) and value.isprintable() else ""


def _object(folder: Path | None, name: str) -> dict[str, Any]:
    found = _json(folder, name)
    return found if isinstance(found, dict) else {}


def _json(folder: Path | None, name: str) -> object:
    """Return a settings file's value, or None if there is no such file."""
    if folder is None or not (folder / name).is_file():
        return None
    with suppress(OSError, ValueError, RecursionError):
        if (folder / name).stat().st_size <= _MAX_BYTES:
            return json.loads((folder / name).read_bytes())
    return _UNKNOWN
