"""The judge that needs no model: layout makes passages, and passages that share their telling words are one thread."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pulse.english import FUNCTION_WORDS
from pulse.journal.passages import KIND_OF_NOTE, MARKER, URL, is_multi, passages, words_of
from pulse.journal.rarity import subjects
from pulse.journal.section import Gap, JournalEntry
from pulse.journal.tagging import EntryGroup
from pulse.words import fragments, plain_words, stem, stems

# Words that turn up in any concern.
_COMMON = stems(
    """need want think thought idea maybe still really today tomorrow yesterday tonight week weekend month year day time
    morning afternoon evening monday tuesday wednesday thursday friday saturday sunday next last good bad better great
    thing stuff note todo done make go going went got try look see say said tell told ask call email text message send
    sent check find buy get book order pay fix finish start read write remember forget follow reply talk work use take
    put keep know feel like lot way first not no yes dont didnt im ive id ill cant wont how what why where figure update
    review plan schedule meeting meet asap am pm long much more very"""
)
_NAME = re.compile(r"\b[A-Z][a-z]++(?: [A-Z][a-z]++)*+\b")
_MID_SENTENCE_NAME = re.compile(rf"(?<=[a-z,] ){_NAME.pattern}")
_LABEL = re.compile(r"[*_]*+(\w[\w ]{1,30}+)[*_]*+:")
_LINK = re.compile(r"\[\[([^\[\]|#]++)")
_LONGEST, _RECENT, _SHORT, _ENOUGH = 2000, 12, 6, 0.5


@dataclass(frozen=True, slots=True)
class _Passage:
    members: list[int]
    words: list[str]
    """The roots of its first line, in order."""
    uncapitalized: set[str]
    subjects: set[str]
    head: set[str]
    terms: set[str]
    """The telling words of its first line, and of all its lines."""
    names: set[str]
    keys: set[str]
    """What settles it alone: a web address, a label such as "Taxes:", or the very same words."""
    is_prose: bool


def judge(entries: Sequence[JournalEntry]) -> list[EntryGroup]:
    names = {name for entry in entries for name in _MID_SENTENCE_NAME.findall(entry.text[:_LONGEST])}
    runs = passages(entries)
    multi = {run[0] for run in runs if _is_multi(entries[run[0]])}
    single = [_passage(run, entries, names) for run in runs if run[0] not in multi]
    groups = [EntryGroup(run, multi=True) for run in runs if run[0] in multi]
    return groups + [EntryGroup(members) for members in _threads(single, entries)]


def _is_multi(entry: JournalEntry) -> bool:
    return entry.multi if entry.thread else is_multi(entry)


def _threads(found: list[_Passage], entries: Sequence[JournalEntry]) -> list[list[int]]:
    """Each passage joins the most alike of those before it. Tagged ones come first, so that new ones can join any."""
    holders: dict[str, list[int]] = defaultdict(list)
    ordered = sorted(found, key=lambda passage: not entries[passage.members[0]].thread)
    leaders: list[int] = []
    threads: dict[int, list[int]] = defaultdict(list)
    for place, passage in enumerate(ordered):
        marks = passage.terms | passage.keys
        tagged = entries[passage.members[0]].thread
        near = set() if tagged else {other for mark in marks for other in holders[mark][-_RECENT:]}
        score, best = max(((_likeness(ordered[other], passage, entries), other) for other in near), default=(0, 0))
        leaders.append(leaders[best] if score >= _ENOUGH else place)
        threads[leaders[place]] += passage.members
        for mark in marks:
            holders[mark].append(place)
    return list(threads.values())


def _likeness(earlier: _Passage, later: _Passage, entries: Sequence[JournalEntry]) -> float:
    if earlier.keys & later.keys:
        return 2
    shared, names = earlier.terms & later.terms, earlier.names | later.names
    if not shared - names and len(shared) < 2:
        return 0
    follows = earlier.members[-1] + 1 == later.members[0] and entries[later.members[0]].gap < Gap.BREAK
    if follows and earlier.is_prose and later.is_prose and len(shared) >= 2:
        return 1
    if _are_contrasted(earlier, later):
        return 0
    smaller, larger = sorted((earlier.head or earlier.terms, later.head or later.terms), key=len)
    if len(shared) > 1:
        share = len(shared) / (len(smaller) + len(smaller - shared) / 4)
        return max(share * len(shared) / 2, _ENOUGH * _share_a_subject(earlier, later))
    bare = shared == smaller and len(larger - names) <= 2 and shared <= _common_nouns(earlier, later)
    return _ENOUGH * (bare or _share_a_subject(earlier, later))


def _share_a_subject(one: _Passage, other: _Passage) -> bool:
    shared = _common_nouns(one, other)
    if not shared or max(len(one.head), len(other.head)) > _SHORT:
        return False
    return bool(shared & (one.subjects | other.subjects))


def _common_nouns(one: _Passage, other: _Passage) -> set[str]:
    """Shared words that are no names. A line's first word may be one, unless the other line has it in lower case."""
    return one.head & other.head & (one.uncapitalized | other.uncapitalized)


def _are_contrasted(one: _Passage, other: _Passage) -> bool:
    """Much alike, but for the word that matters: the car's insurance and the home's, the flight to Rome and to Oslo."""
    only_one, only_other = one.head - other.terms, other.head - one.terms
    swapped = len(one.words) == len(other.words) > 1 and sum(map(str.__ne__, one.words, other.words)) == 1
    return bool(only_one and only_other and swapped) or bool(only_one & one.names and only_other & other.names)


def _passage(members: list[int], entries: Sequence[JournalEntry], known_names: set[str]) -> _Passage:
    first = entries[members[0]]
    line = words_of(first)[:_LONGEST]
    line = line[kind.end() :] if (kind := KIND_OF_NOTE.match(line)) else line
    text = "\n".join([line, *(words_of(entries[place])[:_LONGEST] for place in members[1:50])])
    names = [name for name in _NAME.findall(text) if name in known_names]
    words = [stem(word) for word in plain_words(URL.sub("", line))]
    label = _LABEL.match(URL.sub("", line))
    keys = {url.rstrip(".,;") for url in URL.findall(text)} | ({f"={' '.join(words)}"} if words else set())
    if label and label[1] not in known_names and (telling := _terms(label[1], [])):
        keys.add(f":{' '.join(sorted(telling))}")
    is_prose = not MARKER.match(first.text) and len(words) >= 6
    named = {term for name in [*names, *_LINK.findall(text)] for term in _terms(name, names)}
    head, terms, uncapitalized = _terms(line, names), _terms(text, names), stems(_NAME.sub("", line))
    return _Passage(members, words, uncapitalized, subjects(line), head, terms, named, keys, is_prose)


def _terms(text: str, names: list[str]) -> set[str]:
    """A name of two words is one term, since sharing it says no more than sharing a first name."""
    text = _NAME.sub(lambda name: name[0].split()[0] if name[0] in names else name[0], URL.sub("", text))
    words = {stem(word) for word in plain_words(text) if word not in FUNCTION_WORDS and not word.isdigit()}
    return fragments(words - _COMMON)
