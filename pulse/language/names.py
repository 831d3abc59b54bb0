"""Compares people's names, finds them in a text, and tells whom an ask is aimed at."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from adapters.sources.calling import is_spoken_of
from canon.text import fold, slug_words
from pulse.language.sentences import Extent, split_sentences
from pulse.language.tokens import is_unspaced

# The trained reader sees what `mentions` finds, so its weights depend on this pattern and on `_forms`.
_LETTERS = re.compile(r"[^\W\d_]+")
# With the underscore, so that no name is found inside an identifier.
NAME_WORD = re.compile(r"\w+")
_GREETING_WORDS = 3
# Not compiled here, since an idle wake loads this module.
_HONORIFIC = r"(?i)(?:dr|dra|prof|mr|mrs|ms|miss|mme|madame|monsieur|meneer|mevrouw|herr|frau|sra?)\.?"
_ORGANISATION = r"(?i)&|^the |\b(?:ltd|llc|inc|gmbh|bv|nv|sa|srl|team|bank|office|services?|school|club)\b"
# Cyrillic and Greek letters that print as Latin ones do.
_LOOKALIKES = str.maketrans(
    "АВЕЅІЈКМНОРСТУХаеѕіјорсухΑΒΕΖΗΙΚΜΝΟΡΤΥΧαικνορυ",
    "ABESIJKMHOPCTYXaesijopcyxABEZHIKMNOPTYXaikvopu",
)
_LOOKALIKES_IN_LATIN = str.maketrans("l10", "iio")


def first_name(name: str) -> str:
    return name.split()[0]


def short_name(display_name: str | None) -> str:
    """Return what to call someone: "Ana", "Dr. Okafor", "Harbour Bank". Empty for an address or a number."""
    name = _without_affiliation((display_name or "")[:80]).strip(" \"'~")
    if re.search(r"(?i)@|\d{3}|^unknown\b", name):
        return ""
    words: list[str] = re.findall(r"[^\W_][\w'’.-]*|&", name)
    if not words or re.search(_ORGANISATION, name.partition(",")[0]):
        return " ".join(words[:4])
    if re.fullmatch(_HONORIFIC, words[0]):
        return f"{words[0]} {words[-1]}" if len(words) > 1 else words[0]
    is_surname_first = len(words) > 1 and name.startswith(f"{words[0]},")
    first = words[1] if is_surname_first else words[0]
    return " ".join(words[:3]) if len(first.rstrip(".")) == 1 else first[0].upper() + first[1:]


@lru_cache(100_000)
def name_words(name: str) -> frozenset[str]:
    """Return the words of a name, without case, accents or order."""
    return frozenset(slug_words(name))


def is_among(name: str, names: Iterable[str]) -> bool:
    """Whether one of the names has the very same words, as "Silva, Ana" has those of "Ana Silva"."""
    return name_words(name) in map(name_words, names)


def same_name(name: str | None, other: str | None) -> bool:
    """Whether two names fit one person: "Ana Silva" is also "Silva, Ana" and "Ana", but not "Ana Costa"."""
    shorter, longer = sorted((slug_words(name or ""), slug_words(other or "")), key=len)
    return bool(shorter) and (set(shorter) == set(longer) or shorter == longer[:1])


def likeness_key(display_name: str) -> tuple[str, ...]:
    """Return the words by which a name passes for another: no order, title or affiliation, and no lookalike letters."""
    latin = _without_affiliation(display_name[:100]).translate(_LOOKALIKES)
    visible = "".join(char for char in latin if unicodedata.category(char) != "Cf")
    if " " not in visible.strip():
        visible = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})", " ", visible)  # "AnaSilva"
    words = (word for word in slug_words(visible) if not re.fullmatch(_HONORIFIC, word))
    return tuple(sorted({word.translate(_LOOKALIKES_IN_LATIN).replace("rn", "m") for word in words}))


def aliases(display_name: str, keyed_hash: Callable[[str], str]) -> tuple[str | None, str | None]:
    """Return hashes of a whole name and of its first name, by which it is known again in any source."""
    whole, first = likeness_key(display_name), likeness_key(short_name(display_name))
    if not first:
        return None, None
    return keyed_hash(" ".join(("name", *whole))), keyed_hash(" ".join(("name", *first)))


def name_in_source(kind: str, words: tuple[str, ...]) -> str:
    """Spell a name's `likeness_key` for hashing. One person has another handle in each kind of source."""
    return " ".join((kind, *words))


def could_mean(name: str, other: str) -> bool:
    """Whether a name has the other's words, or is any one of them: unlike in `same_name`, a surname will do."""
    words, other_words = name_words(name), name_words(other)
    return words == other_words or (len(words) == 1 and words <= other_words)


def fits_sender(typed: str, handle: str, names: Iterable[str]) -> bool:
    """Whether what the owner typed is a sender's address, their domain, or words of one of their names."""
    handle, address = handle.casefold(), typed.casefold()
    if handle and (handle == address or handle.endswith(f"@{address.lstrip('@')}")):
        return True
    words = name_words(typed) - {"the", "group", "chat"}
    return bool(words) and any(words <= name_words(name) for name in names)


def names_person(text: str, person: str) -> bool:
    """Whether a text has a person's first name as it is spelled, so that nobody needs to be told who is meant."""
    return bool(re.search(rf"(?<!\w){re.escape(first_name(person))}(?!\w)", text))


def mentions(text: str, names: Iterable[str]) -> list[Extent]:
    """Find the words that are a first name, a surname, a nickname or a chat handle of one of these people."""
    forms = frozenset().union(*map(_forms, names))
    found = [Extent(*word.span()) for word in _LETTERS.finditer(text) if fold(word[0]) in forms]
    return found + [Extent(*run.span()) for form in forms if is_unspaced(form) for run in re.finditer(form, text)]


def possible_names(text: str, most_words: int, starts: Container[str] | None = None) -> Iterator[Extent]:
    """Yield each run of words, in order and the longest first. With `starts`, only those that begin with one."""
    words = list(NAME_WORD.finditer(text))
    for number, first in enumerate(words):
        if starts is None or first[0].casefold() in starts:
            for last in reversed(words[number : number + most_words]):
                if text.startswith((".", ")"), last.end()):  # As in "Acme Inc." and "Ana (plumber)".
                    yield Extent(first.start(), last.end() + 1)
                yield Extent(first.start(), last.end())


def find_names(
    text: str, known: Mapping[str, str], most_words: int, starts: Container[str] | None = None
) -> Iterator[tuple[str, Extent]]:
    """Yield the known names in a text, with their places. `known` is keyed in lower case, and the longest name wins."""
    end = 0
    for place in possible_names(text, most_words, starts):
        phrase = place.of(text)
        name = known.get(phrase.casefold()) if place.start >= end else None
        # One word in lower case, such as "will", is not the name Will.
        if name and (phrase == name or not phrase.islower() or len(NAME_WORD.findall(phrase)) > 1):
            end = place.end
            yield name, place


def is_aimed_at(text: str, ask: Extent, name: str, others: Sequence[str], writer: str = "") -> bool | None:
    """Whether an ask is for this person or for one of the others. None if the text names nobody for it."""
    asked = ask.of(text)
    for place in mentions(asked, [writer]):
        if asked.startswith(":", place.end) and not _LETTERS.search(asked, 0, place.start):
            return False  # An action item that its writer gives to themselves.
    for extent in reversed(split_sentences(text[: ask.end])):
        sentence = extent.of(text)
        named = mentions(sentence, [name])
        if any(_is_set_off(sentence, place) for place in named):
            return True
        if any(_opens(sentence, place) for place in mentions(sentence, others)):
            return False
        # "Send it to Sam" asks nothing of him, while "I would ask Sam to sign" does.
        if named and is_spoken_of(sentence, *named[0]) and not sentence.startswith(" to ", named[0].end):
            continue
        # "The office will close" does not name Will, unless its writer types no capitals at all.
        if extent.overlaps(ask) and any(sentence.islower() or not place.of(sentence).islower() for place in named):
            return True
    return None


def _is_set_off(sentence: str, name: Extent) -> bool:
    """Whether a name is called, as in "Sam, please", "Hi Sam" and "@sam"."""
    if not _LETTERS.search(sentence, name.end):
        # Whoever is only copied in comes last too, but after more words than a greeting has.
        return len(_LETTERS.findall(sentence, 0, name.start)) <= _GREETING_WORDS
    return bool(re.match(r" ?[,:–—，：、]| -", sentence[name.end :])) or sentence.endswith("@", 0, name.start)


def _opens(sentence: str, name: Extent) -> bool:
    """Whether a sentence begins by calling a name, as "Bo, could you" and "Dag Bo," do, and "Ask Bo for" does not."""
    return len(_LETTERS.findall(sentence, 0, name.start)) <= 1 and _is_set_off(sentence, name)


def _without_affiliation(display_name: str) -> str:
    """Cut off what follows the name, as in "Ana (Acme)", "Ana - Sales" and "Ana via Docs"."""
    return re.split(r"[(<|\[]| - | via ", display_name)[0]


@lru_cache(1024)
def _forms(name: str) -> frozenset[str]:
    words = [word for word in _LETTERS.findall(fold(_without_affiliation(name[:100]))) if len(word) > 1]
    if not words:
        return frozenset()
    first, last = words[0], words[-1]
    familiar = _nicknames().nicknames_of(first) | _nicknames().canonicals_of(first)
    return frozenset({first, last, first + last, first[0] + last, *filter(str.isalpha, familiar)})


@cache
def _nicknames() -> Any:
    from nicknames import NickNamer  # Not at the top, since an idle wake loads this module.

    return NickNamer()
