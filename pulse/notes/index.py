"""Looks notes up in the index: those that a text names, those that hold some words, and those that are overdue."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from unicodedata import normalize

from canon.kinds import TYPES, has_type
from canon.markdown.links import WIKILINK, link_targets
from canon.markdown.scanner import prose
from canon.records import Record
from canon.search import Hit
from canon.search import search as search_claims
from canon.store import Canon
from canon.text import name_key, one_line, unescape
from pulse.config import Config
from pulse.language.names import find_names, possible_names
from pulse.notes.loops import is_closed, is_deal

_MAX_NAME_WORDS = 6
_MASK_OR_ADDRESS = re.compile(r"\x1a+|(?<!\S)\S*?://\S*+")
KnownNames = Mapping[str, str]
"""By the `name_key` of a name or alias, the name of its note."""


@dataclass(frozen=True, slots=True)
class OverdueNote:
    name: str
    path: str
    field: str
    """`follow_up` for a deal, `last_contact` for a person."""
    since: date
    days_overdue: int
    next_action: str | None


def entities_named(canon: Canon, name: str, types: Sequence[str]) -> list[Record]:
    """Return the notes with this name, then those with it as an alias."""
    found = canon.index.entities_named([name_key(name)], types)
    return sorted(found, key=lambda record: name_key(record.fields["names"][0]) != name_key(name))


def known_in(canon: Canon, text: str, types: Sequence[str]) -> KnownNames:
    """Look up the entities that a text may name."""
    words = _prose_line(text)
    names = [*link_targets(text), *(place.of(words) for place in possible_names(words, _MAX_NAME_WORDS))]
    return known_from(record.fields["names"] for record in canon.index.entities_named(set(map(name_key, names)), types))


def known_from(entities: Iterable[Sequence[str]]) -> KnownNames:
    """Index entities, each given as its note's name and then its aliases. An alias that two share means neither."""
    by_name: dict[str, str] = {}
    by_alias: dict[str, set[str]] = {}
    for name, *aliases in entities:
        if link_targets(wikilinks([name])) != [name]:
            continue  # No link can name it.
        by_name[name_key(name)] = name
        for alias in aliases:
            by_alias.setdefault(name_key(alias), set()).add(name)
    return {alias: min(names) for alias, names in by_alias.items() if len(names) == 1} | by_name


def named_in(text: str, known: KnownNames) -> list[str]:
    """Return the notes that a text links to or names."""
    if not known:
        return []
    linked = [known[key] for key in map(name_key, link_targets(text)) if key in known]
    return list(dict.fromkeys(linked + [name for name, _ in find_names(_prose_line(text), known, _MAX_NAME_WORDS)]))


def missing_mentions(summary: str, mentions: Iterable[str], known: KnownNames, own_name: str) -> list[str]:
    """Return the notes that a summary names and `mentions` lacks. A note need not link to itself."""
    linked = {name_key(known.get(name_key(name), name)) for name in (*mentions, own_name)}
    return [name for name in named_in(summary, known) if name_key(name) not in linked]


def wikilinks(names: Iterable[str]) -> str:
    return ", ".join(f"[[{name}]]" for name in names)


def search(canon: Canon, text: str, limit: int = 20) -> list[Hit]:
    """Search the vault, weighing each fact by its score. Raises BadInputError for a text of too many words."""
    return search_claims(canon.db, text, limit, lambda score: 1 if score is None else 0.85 + 0.03 * score)


def overdue_notes(canon: Canon, config: Config, today: date, limit: int | None = None) -> list[OverdueNote]:
    """Return the deals past their follow-up and the people gone quiet, the most overdue first."""
    deals = _overdue(canon, config, "follow_up", 1, today)
    people = _overdue(canon, config, "last_contact", config.notes.silent_days, today)
    return sorted([*islice(deals, limit), *islice(people, limit)], key=lambda note: note.since)[:limit]


def _overdue(canon: Canon, config: Config, key: str, days: int, today: date) -> Iterator[OverdueNote]:
    for note in canon.index.entities_dated(key, today - timedelta(days), config.notes.types):
        fields = note.fields
        # An entity type of the owner's own, such as `contact`, counts as a person.
        is_person = "person" in fields["types"] or not has_type(fields["types"], TYPES)
        applies = is_deal(fields["types"]) if key == "follow_up" else is_person
        if applies and not is_closed(fields.get("stage", "")):
            since = date.fromisoformat(fields[key])
            name = fields["names"][0]
            yield OverdueNote(name, note.path, key, since, (today - since).days, fields.get("next_action"))


def _prose_line(text: str) -> str:
    """Return a text on one line, with a bar in place of each link, address, comment and piece of code."""
    return normalize("NFC", unescape(one_line(_MASK_OR_ADDRESS.sub("|", WIKILINK.sub("|", prose(text))))))
