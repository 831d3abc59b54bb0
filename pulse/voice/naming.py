"""Finds the few words by which the owner can name one Task or wait in a reply, as in "reopen lease"."""

import re
from datetime import datetime

from canon.kinds import Kind
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope
from canon.text import fold
from pulse.language.tokens import plain_words, split_words, stems
from pulse.language.when import split_when
from pulse.tasks.notices import open_questions

_MOST_WORDS = 3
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
    person = plain_words(record.person or "")
    usable = [word for word in split_words(f"{record.title} {record.person or ''}") if _is_usable(word, now)]
    words = list(dict.fromkeys(map(str.lower, usable)))
    # What a title ends with is mostly its thing, and says more than its verb or its person.
    preferred = sorted(words, key=lambda word: (fold(word) in person, -words.index(word)))
    for size in range(1, _MOST_WORDS + 1):
        for start in range(len(preferred) - size + 1):
            phrase = " ".join(sorted(preferred[start : start + size], key=words.index))
            if not split_when(phrase, now, after_a_target=True)[1] and _fits_only(canon, record, phrase):
                return phrase
    if record.kind is Kind.TASK and re.fullmatch(r"[\w-]+-[0-9a-f]{4}", record.id):
        return record.id
    return f"id:{'task' if record.kind is Kind.TASK else 'wait'}:{record.id}"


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
