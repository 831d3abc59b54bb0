"""Finds notes through the index, without reading their files: by name, by words, and by who has gone quiet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from unicodedata import normalize

from canon.markdown.note import WIKILINK, link_targets
from canon.records import Record
from canon.search import Hit
from canon.search import search as search_claims
from canon.store import Canon
from canon.text import name_key, one_line, unescape
from pulse.config import Config
from pulse.language.names import find_names, possible_names
from pulse.notes.loops import is_closed, is_deal, is_person
from pulse.notes.payload import search_weight

Known = Mapping[str, str]
"""By the `name_key` of a name or alias, the name of its note."""
MAX_NAME_WORDS = 6
_NOT_PROSE = re.compile(r"`[^`]*+`|(?<!\S)\S*?://\S*+")


def known_from(entities: Iterable[Sequence[str]]) -> Known:
    """Each entity is its note's name, then its aliases. An alias that two share means neither."""
    own: dict[str, str] = {}
    claims: dict[str, set[str]] = {}
    for name, *aliases in entities:
        if link_targets(wikilinks([name])) != [name]:
            continue  # No link can name it.
        own[name_key(name)] = name
        for alias in aliases:
            claims.setdefault(name_key(alias), set()).add(name)
    return {alias: min(names) for alias, names in claims.items() if len(names) == 1} | own


def named_in(text: str, known: Known) -> list[str]:
    """Return the notes that a text links to or names."""
    linked = [known[key] for key in map(name_key, link_targets(text)) if key in known]
    named = [name for name, _ in find_names(_prose(text), known, MAX_NAME_WORDS)] if known else []
    return list(dict.fromkeys(linked + named))


def unlinked(summary: str, mentions: Iterable[str], known: Known, own_name: str) -> list[str]:
    """Those whom a summary names and `mentions` lacks. A note need not link to itself."""
    linked = {name_key(known.get(name_key(name), name)) for name in (*mentions, own_name)}
    return [name for name in named_in(summary, known) if name_key(name) not in linked]


def wikilinks(names: Iterable[str]) -> str:
    return ", ".join(f"[[{name}]]" for name in names)


def _prose(text: str) -> str:
    """Return a text on one line, with a bar in place of each link, address and piece of code."""
    return normalize("NFC", unescape(one_line(_NOT_PROSE.sub("|", WIKILINK.sub("|", text)))))


def entities_named(canon: Canon, name: str, types: Sequence[str]) -> list[Record]:
    """The notes with this name, then those with it as an alias."""
    found = canon.index.entities_named([name_key(name)], types)
    return sorted(found, key=lambda record: name_key(record.fields["names"][0]) != name_key(name))


def known_in(canon: Canon, text: str, types: Sequence[str]) -> Known:
    """Look up the entities that a text may name."""
    prose = _prose(text)
    names = [*link_targets(text), *(place.of(prose) for place in possible_names(prose, MAX_NAME_WORDS))]
    return known_from(record.fields["names"] for record in canon.index.entities_named(set(map(name_key, names)), types))


@dataclass(frozen=True, slots=True)
class Silent:
    name: str
    path: str
    field: str
    """`follow_up` for a deal, `last_contact` for a person."""
    since: date
    days_overdue: int
    """Since that date."""
    next_action: str | None


def overdue_notes(canon: Canon, config: Config, today: date, limit: int | None = None) -> list[Silent]:
    """The most overdue first."""
    latest = {"follow_up": today - timedelta(1), "last_contact": today - timedelta(config.notes.silent_days)}
    found = [one for key, day in latest.items() for one in islice(_overdue(canon, config, key, day, today), limit)]
    return sorted(found, key=lambda one: one.since)[:limit]


def _overdue(canon: Canon, config: Config, key: str, latest: date, today: date) -> Iterator[Silent]:
    for note in canon.index.entities_dated(key, latest, config.notes.types):
        fields = note.fields
        counts = is_deal(fields["types"]) if key == "follow_up" else is_person(fields["types"])
        if counts and not is_closed(fields.get("stage", "")):
            since = date.fromisoformat(fields[key])
            yield Silent(fields["names"][0], note.path, key, since, (today - since).days, fields.get("next_action"))


def search(canon: Canon, text: str, limit: int = 20) -> list[Hit]:
    """Raises BadInputError for a text of too many words."""
    return search_claims(canon.db, text, limit, search_weight)
