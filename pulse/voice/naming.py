"""Finds the few words by which the owner can name one Task or wait in a reply, as in "reopen lease"."""

import re
from collections.abc import Iterator
from datetime import datetime

from canon.kinds import Kind
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope
from pulse.language.tokens import plain_words, split_words, stems
from pulse.language.when import split_when
from pulse.tasks.notices import open_questions

OFFERED_REPLY = re.compile(r"(?<=“)(?:reopen|drop|move) [^“”]+(?=”)")
"""Finds, in a brief, the replies that are made with these words."""
_MOST_WORDS = 3
_WORDS_TRIED = 6
_MOST_RIVALS = 50
_LONGEST_WORD = 30
# A reply would read these as a count, a time or a part of some command.
_TAKEN = re.compile(
    r"\d{1,2}|.|first|second|third|fourth|fifth|last|both|number|top|priority|tasks?|thing|todo|due|date|deadline"
    r"|remind(?:er)?|ping|nudge|later|next|forward|until|till|but|not|no|isn|aren|mine|instead|thanks?|thx|pls|thats"
    r"|(?:day|week|month|year)s?"
)


def words_for(canon: Canon, record: Record, now: datetime) -> str:
    """Return words of a record's title that fit no other which is open, or closed, as it is. Failing that, its id."""
    for phrase in _phrases(record, now):
        if not split_when(phrase, now, after_a_target=True)[1] and _fits_only(canon, record, phrase):
            return phrase
    if record.kind is Kind.TASK and re.fullmatch(r"[\w-]+-[0-9a-f]{4}", record.id):
        return record.id
    return f"id:{'task' if record.kind is Kind.TASK else 'wait'}:{record.id}"


def _phrases(record: Record, now: datetime) -> Iterator[str]:
    """Yield runs of a title's words, short ones and late ones first, since a title mostly ends with its thing.

    Then yield them again after each part of its person's name.
    """
    names = _usable_words(record.person or "", now)[:_MOST_WORDS]
    title = re.sub(r" \(.*", "", record.title)  # What follows in brackets is a mail's subject, and may be cut off.
    words = [word for word in _usable_words(title, now) if word not in names][-_WORDS_TRIED:]
    sizes = range(1, _MOST_WORDS + 1)
    runs = [words[end - size : end] for size in sizes for end in range(len(words), size - 1, -1)]
    yield from (" ".join(run) for run in runs if not "".join(run).isdigit())  # A bare number reads as a count.
    for name in names:
        yield from (" ".join([name, *run]) for run in runs or [[]])


def _usable_words(text: str, now: datetime) -> list[str]:
    return list(dict.fromkeys(word for word in split_words(text) if _is_usable(word, now)))


def _is_usable(word: str, now: datetime) -> bool:
    plain = plain_words(word)
    if len(plain) != 1 or len(word) > _LONGEST_WORD or _TAKEN.fullmatch(plain[0]):
        return False
    return not split_when(word, now, after_a_target=True)[1]


def _fits_only(canon: Canon, record: Record, phrase: str) -> bool:
    """Whether the record, and nothing else that a reply could mean, has all of these words in its title or person."""
    wanted, words = stems(phrase), plain_words(phrase)
    like = canon.index.obligations_with(words, is_open=record.is_open, limit=_MOST_RIVALS)
    scope = Scope.OPEN if record.is_open else Scope.CLOSED
    people = [person for person in canon.tasks.people() if wanted & stems(person)]
    named = {other.number: f"{other.title} {other.person or ''}" for other in like}
    named |= {row.record: f"{row.title} {person}" for person in people for row in canon.tasks.rows(scope, person)}
    fitting = [number for number, name in named.items() if wanted <= stems(name)]
    if with_that_id := canon.tasks.named(phrase):  # An id wins over any title.
        return with_that_id.record.number == record.number
    if fitting != [record.number] or len(like) == _MOST_RIVALS:
        return False
    claims = [question.claim for question in open_questions(canon).values() if question.asked]
    return not any(wanted <= stems(f"{claim.title} {claim.person or ''}") for claim in claims)
