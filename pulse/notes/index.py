"""Finds notes through the index, without reading their files: by name, by words, and by who has gone quiet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from unicodedata import normalize

from canon.markdown.note import WIKILINK, link_targets, name_key
from canon.records import Record
from canon.search import Hit
from canon.search import search as search_claims
from canon.store import Canon
from canon.text import one_line, unescape
from pulse.config import Config
from pulse.notes.loops import is_closed, is_deal, is_person
from pulse.notes.payload import search_weight

Known = Mapping[str, str]
"""By the `name_key` of a name or alias, the name of its note."""
MAX_NAME_WORDS = 6
_WORD = re.compile(r"\w+")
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


def phrases(text: str) -> set[str]:
    """Every `name_key` that could be a name in this text."""
    return {*map(name_key, link_targets(text)), *(one.casefold() for at in _spans(text) for _, one in at)}


def named_in(text: str, known: Known) -> list[str]:
    """The longest name wins. One word in lower case, such as "will", is not the name Will."""
    found = [known[key] for key in map(name_key, link_targets(text)) if key in known]
    done = 0
    for number, spans in enumerate(_spans(text) if known else ()):
        for words, phrase in spans if number >= done else ():
            name = known.get(phrase.casefold())
            if name and (words > 1 or not phrase.islower() or phrase == name):
                found.append(name)
                done = number + words
                break
    return list(dict.fromkeys(found))


def unlinked(summary: str, mentions: Iterable[str], known: Known, own_name: str) -> list[str]:
    """Those whom a summary names and `mentions` lacks. A note need not link to itself."""
    linked = {name_key(known.get(name_key(name), name)) for name in (*mentions, own_name)}
    return [name for name in named_in(summary, known) if name_key(name) not in linked]


def wikilinks(names: Iterable[str]) -> str:
    return ", ".join(f"[[{name}]]" for name in names)


def _spans(text: str) -> Iterator[list[tuple[int, str]]]:
    """For each word, the phrases that start with it and their lengths in words, the longest first."""
    prose = normalize("NFC", unescape(one_line(_NOT_PROSE.sub("|", WIKILINK.sub("|", text)))))
    words = [word.span() for word in _WORD.finditer(prose)]
    for number, (start, _) in enumerate(words):
        spans = []
        for count, (_, end) in enumerate(words[number : number + MAX_NAME_WORDS], 1):
            spans.append((count, prose[start:end]))
            if prose[end : end + 1] in (".", ")"):  # As in "Acme Inc." and "Ana (plumber)".
                spans.append((count, prose[start : end + 1]))
        yield spans[::-1]


def entities_named(canon: Canon, name: str, types: Sequence[str]) -> list[Record]:
    """The notes with this name, then those with it as an alias."""
    found = canon.index.entities_named([name_key(name)], types)
    return sorted(found, key=lambda record: name_key(record.fields["names"][0]) != name_key(name))


def known_in(canon: Canon, text: str, types: Sequence[str]) -> Known:
    """The entities that a text may name."""
    return known_from(record.fields["names"] for record in canon.index.entities_named(phrases(text), types))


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
