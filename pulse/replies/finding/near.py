"""Finds the Tasks and waits that some words mean though no title has them all: with a typo, or by another name."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from canon.records import Record
from canon.tasks import Scope
from canon.text import fold
from pulse.language.deeds import deed_of, language_of
from pulse.language.english import has_same_verb
from pulse.language.names import name_words
from pulse.language.tokens import plain_words, stem
from pulse.replies.context import Deed, ReplyContext, Subject
from pulse.replies.finding.fillers import is_telling
from pulse.replies.finding.likeness import Sense, is_common_word, senses
from pulse.replies.reading.tagger import deed_in

_SAME = 0.62
"""The likeness from which two words name one thing."""
_AKIN = 0.45
"""From this one they may."""
_TYPO = 0.75
_AS_GOOD = 0.12
"""A fit this near to the best is as good."""
_MOST_BY_WORDS = 20
_MOST_BY_RANK = 30
"""Only so many titles are encoded, however many Tasks there are."""
_SHORTEST_PART = 4


@dataclass(frozen=True, slots=True)
class Fit:
    record: Record
    score: float
    is_sure: bool
    is_whole_errand: bool = False
    """Whether the words have what the title is about, and besides that a verb at most."""
    has_other_words: bool = False


def best_fits(context: ReplyContext, words: str, kinds: set[str], *, closed: bool = False) -> list[Fit]:
    """Return the fit that stands out, or those that are as good as each other. None if all are far."""
    found = [fit for fit in _fits(context, words, kinds, closed=closed) if fit.score >= _AKIN / 2]
    best = max((fit.score for fit in found), default=0)
    return [fit for fit in found if fit.score >= best - _AS_GOOD]


def same_errands(context: ReplyContext, errand: str, deed: Deed) -> list[Record]:
    """Return the open Tasks that are an errand in other words: the same kind of deed, done to the same thing."""
    # In English another verb is another errand: to thank someone for the deck is not to send it.
    is_foreign = language_of(errand) not in (None, "en")
    whole = [fit for fit in _fits(context, errand, {"task"}) if fit.is_whole_errand]
    same = [fit for fit in whole if is_foreign or not fit.has_other_words or has_same_verb(errand, fit.record.title)]
    return [fit.record for fit in same if deed_in(fit.record.title) == deed]


def _fits(context: ReplyContext, words: str, kinds: set[str], *, closed: bool = False) -> list[Fit]:
    said = _telling(words)
    records = [record for record in _candidates(context, words, closed) if Subject.of(record).kind in kinds]
    return [fit for record in (records if said else []) if (fit := _fit(said, record))]


def _candidates(context: ReplyContext, words: str, closed: bool) -> list[Record]:
    """Return those that share the start of a word with the owner's, and those that are most on their mind."""
    tasks, scope = context.canon.tasks, Scope.CLOSED if closed else Scope.OPEN
    plain = [word for word in plain_words(words) if is_telling(word)]
    found = tasks.with_title_like(plain, scope, _MOST_BY_WORDS) + tasks.with_title_starts(plain, scope, _MOST_BY_WORDS)
    if closed:
        return list({task.id: task.record for task in found}.values())
    spoken_of = (tasks.named(subject.id) for subject in (*context.topic.it, *context.topic.numbered))
    found += [task for task in spoken_of if task and task.is_open] + tasks.most_present(_MOST_BY_RANK)
    waits = sorted(context.canon.index.open_waits(), key=lambda wait: -wait.number)[:_MOST_BY_RANK]
    records = {record.id: record for record in [task.record for task in found] + waits}
    return sorted(records.values(), key=lambda record: record.number)


def _fit(said: list[Sense], record: Record) -> Fit | None:
    people = name_words(" ".join(filter(None, (record.person, *record.people))))
    title = [sense for sense in _telling(deed_of(record.title, record.people)) if fold(sense.word) not in people]
    named = [one for one in said if any(_is_spelt_like(one.word, name) for name in people)]
    rest = [one for one in said if one not in named]
    if not rest or not title:  # A misspelt name alone is a guess.
        return Fit(record, _AKIN, False) if named and not rest else None
    table = [[_likeness(one, other) for other in title] for one in rest]
    of_said, of_title = [max(row) for row in table], [max(column) for column in zip(*table, strict=True)]
    things = of_title[1:] or of_title  # A title's first word is mostly its verb, and "call" fits any call.
    if max(things) < _AKIN and min(of_said) < _SAME:
        return None
    strays = [one.word for one, likeness in zip(rest, of_said, strict=True) if likeness < _SAME]
    covers_title = min(things) >= _SAME
    # "The pitch deck" is the deck, but "the April deck" and "Bo's deck" may be another.
    is_sure = max(things) >= _SAME and (not strays or (covers_title and all(map(_is_plain, strays))))
    score = (sum(likeness for likeness in of_said if likeness >= _AKIN) + len(named)) / len(said)
    may_be_verb = len(strays) == 1 and of_title[0] < _SAME
    has_verb_and_thing = not strays and len(of_title) > 1 and min(of_title[0], max(things)) >= _SAME
    return Fit(
        record, score, is_sure, has_verb_and_thing or (covers_title and (not strays or may_be_verb)), bool(strays)
    )


def _telling(text: str) -> list[Sense]:
    return [sense for sense in senses(text) if is_telling(sense.word)]


def _likeness(said: Sense, other: Sense) -> float:
    if _is_spelt_like(said.word, other.word):
        return 1
    # Two names, months or numbers are alike in kind, and never one thing.
    are_particular = not _is_plain(said.word) and not _is_plain(other.word) and is_common_word(said.word) is False
    return 0 if are_particular or any(map(str.isdigit, said.word + other.word)) else said.likeness(other)


def _is_spelt_like(typed: str, written: str) -> bool:
    typed, written = fold(typed), fold(written)
    if stem(typed) == stem(written):
        return True
    if min(len(typed), len(written)) < _SHORTEST_PART - 1 or not (typed + written).isalpha():
        return False
    is_shortened = len(typed) >= _SHORTEST_PART and written.startswith(typed.removesuffix("s"))
    is_joined = len(written) >= _SHORTEST_PART and (typed.endswith(written) or typed.startswith(written))
    is_slip = typed[0] == written[0] and SequenceMatcher(None, typed, written).ratio() >= _TYPO
    is_swap = is_slip and sorted(typed) == sorted(written)  # "Tabel" is a slip here, though it is Dutch too.
    return is_swap or ((is_shortened or is_joined or is_slip) and not is_common_word(typed))


def _is_plain(word: str) -> bool:
    return word.isalpha() and word.islower()
