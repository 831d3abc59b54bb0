"""Tells a note about a person, organization, deal or project, and what the index keeps of it."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from canon.document import Document
from canon.fields import as_list
from canon.text import one_line

if TYPE_CHECKING:
    from canon.note import Note

TYPES = ("person", "org", "deal", "project-hub", "*-deal")
CACHED = ("stage", "last_contact", "follow_up", "next_action")
"""The State keys that the frontmatter mirrors."""
DATED = ("last_contact", "follow_up")


def entity_labels(fields: dict[str, Any]) -> list[str]:
    """A note's type and tags, in lower case."""
    tags = [tag for listed in as_list(fields.get("tags")) for tag in re.split(r"[,\s]+", listed)]
    return [label for name in (*as_list(fields.get("type")), *tags) if (label := name.strip("# ").casefold())]


def has_type(note_labels: Iterable[str], types: Iterable[str]) -> bool:
    return any(fnmatchcase(label, pattern) for pattern in types for label in note_labels)


def is_entity(fields: dict[str, Any], types: Iterable[str] = TYPES) -> bool:
    return has_type(entity_labels(fields), types)


def entity_names(stem: str, fields: dict[str, Any]) -> list[str]:
    aliases = [*as_list(fields.get("aliases")), *as_list(fields.get("alias"))]
    return list(dict.fromkeys(filter(None, map(one_line, (stem, *aliases)))))


def field_text(value: object) -> str:
    """A frontmatter value as one line. YAML reads an unquoted [[wikilink]] as a list in a list."""
    if isinstance(value, dict):
        return ", ".join(f"{key}: {field_text(inner)}" for key, inner in value.items())
    if not isinstance(value, list):
        return one_line(value) if isinstance(value, str) else ""
    if len(value) == 1 and isinstance(value[0], list):
        return f"[[{field_text(value[0])}]]"
    return ", ".join(map(field_text, value))


def current_values(note: "Note") -> dict[str, str]:
    """The cached keys that have a value. State wins over the frontmatter."""
    fields = note.document.fields
    values = {key: note.state[key].value if key in note.state else field_text(fields.get(key)) for key in CACHED}
    return {key: value for key, value in values.items() if value}


def entity_index(stem: str, document: Document) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The fields and the look-up values to keep.

    Which types count is a setting, so every note with a type or tag is kept, and queries choose among them.
    """
    types = entity_labels(document.fields)
    if not types:
        return {}, {}
    from canon.note import Note
    from canon.note_words import first_day, mirror, name_key

    values = {key: mirror(value) for key, value in current_values(Note(document.text)).items()}
    days = {key: day.isoformat() for key in DATED if (day := first_day(values.pop(key, "")))}
    known_as = entity_names(stem, document.fields)
    links = {"type": types, "name": list(map(name_key, known_as))} | {key: [day] for key, day in days.items()}
    return {"types": types, "names": known_as, **values, **days}, links
