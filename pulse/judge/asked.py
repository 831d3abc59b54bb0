"""Tells whom the owner's own ask is put to."""

import re
from dataclasses import replace

from adapters.sources.contract import Owner
from adapters.sources.items import Message, Person
from adapters.sources.people import is_owner
from adapters.sources.relays import firm_behind
from canon.text import fold, slug_words
from pulse.judge.contract import Case
from pulse.language.names import mentions
from pulse.language.sentences import Extent, split_sentences
from pulse.language.tokens import split_words

MOST_ASKED = 3
_EVERYBODY = 8
"""A mail to more people than this is to everybody, and nobody owes an answer unless they are named."""
_MOST_NAMES = 50
_GREETING_CHARS = 30
_AND = ("and", "et", "en", "und", "y")
_NO_PERSON = re.compile(
    r"(?:^|[\s._-])(?:all|everyone|everybody|staff|employees|dl|list|announce|no[._-]?reply|tous|iedereen|alle|todos)"
    r"(?:$|[\s._-])|^team$",
    re.IGNORECASE,
)


def people_asked(case: Case, ask: Extent | None, owner: Owner) -> list[Person]:
    """Return those who are named for an ask, else its first few addressees. None for a note to self or to everybody."""
    message = case.message
    if message.to_self:
        return []
    speakers = [said.sender for said in case.earlier or () if not said.from_owner]
    addressees = [_with_name(person, message, speakers) for person in message.to[:_MOST_NAMES]]
    addressees = [person for person in addressees if not is_owner(person, owner) and not _is_no_person(person)]
    in_group = speakers if message.medium == "chat" and not message.direct else []
    present = [person for person in dict.fromkeys([*addressees, *message.cc, *in_group]) if person.name][:_MOST_NAMES]
    if named := _named(message.text, ask or Extent(0, len(message.text)), present):
        return named[:MOST_ASKED]
    if len(message.to) > _EVERYBODY or not (message.direct or is_own_mail_to_several(message)):
        return []
    # Of several, one without a name could not be told from anyone else when they answer.
    return [person for person in addressees if person.name or len(message.to) == 1][:MOST_ASKED]


def is_own_mail_to_several(message: Message) -> bool:
    """Whether the owner wrote to a few people. Such a mail is not `direct`, though each of them is spoken to."""
    return message.from_owner and message.medium == "mail" and not message.direct and bool(message.to)


def _named(text: str, ask: Extent, present: list[Person]) -> list[Person]:
    """Return those who were last called by name, as in "Bo, could you". In "ask Bo for it" he is only spoken of."""
    names = [person.name for person in present]
    for extent in reversed(split_sentences(text[: ask.end])):
        sentence = extent.of(text)
        if not (places := mentions(sentence, names)):
            continue
        called = [place for place in places if _is_called(sentence, place, places, in_ask=extent.overlaps(ask))]
        if called:
            words = " ".join(place.of(sentence) for place in called)
            return [person for person in present if mentions(words, [person.name])]
    return []


def _is_called(sentence: str, name: Extent, names: list[Extent], *, in_ask: bool) -> bool:
    before, after = sentence[: name.start], sentence[name.end :]
    others = {other.of(sentence) for other in names}
    lead = [word for word in split_words(before) if word not in others and word not in _AND]
    if before.endswith("@") or (before.endswith(", ") and not split_words(after)):
        return True
    if not lead and in_ask:
        return not after.startswith(("'", "’"))
    is_set_off = re.match(rf" *(?:$|[,:;!/&–—-]|(?:{'|'.join(_AND)}) )", after)
    # One word can be a verb as well as a greeting, so in the ask itself a name must be set off by a comma.
    return len(lead) <= (1 if in_ask else 2) and bool(is_set_off) and (not in_ask or "," in after[:_GREETING_CHARS])


def _with_name(person: Person, message: Message, speakers: list[Person]) -> Person:
    """Name a bare address as it signed earlier in the thread, by the word of the greeting that it holds, or by firm."""
    if person.name:
        return person
    signed = [other.name for other in speakers if other.handle == person.handle]
    spelt = slug_words(person.handle.partition("@")[0].replace("_", " "))
    greeted = [word for word in re.findall(r"\w{2,}", message.text[:_GREETING_CHARS]) if fold(word) in spelt]
    names = [*signed, *filter(str.istitle, greeted), firm_behind(person.handle)]
    return replace(person, name=next(filter(None, names), ""))


def _is_no_person(person: Person) -> bool:
    return bool(_NO_PERSON.search(person.name) or _NO_PERSON.search(person.handle.partition("@")[0]))
