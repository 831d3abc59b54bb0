"""The judge that needs no model: layout makes passages, and passages that share distinctive words are one thread."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

from canon.markdown.links import WIKILINK
from canon.markdown.scanner import LIST_MARKER
from pulse.journal.section import Gap, JournalEntry, LineRole
from pulse.journal.tagging import EntryGroup
from pulse.language.english import AUXILIARIES, DETERMINERS, TASK_VERBS, word_set
from pulse.language.names import first_name
from pulse.language.tokens import fragments, plain_words, split_words, stem, stems

_URL = re.compile(r"https?://[^\s<>()]++")
_MARKER = re.compile(rf"\s*+(?:{LIST_MARKER}|[•–])(?:\s++|$)(?:\[.\]\s*+)?")
_KIND_OF_NOTE = re.compile(
    r"(?:to ?do|ideas?|notes?|thoughts?|questions?|q|misc|random|reminders?|later|today|tomorrow|also|stuff|update"
    r"|personal|home|errands?|admin|bug|fyi|nb|ps|urgent|important|links?|read|\d\d?:\d\d)\s*+[:–-]\s*+",
    re.IGNORECASE,
)
_ONLY_A_LINK = re.compile(rf"<?(?:{_URL.pattern}|\[[^\]]*+\]\({_URL.pattern}\))>?\s*+")
_CONTINUATION = re.compile(
    r"(?:but|so|and|or|because|which|though|although|however|otherwise|then|instead|therefore|in that case|if so|if not"
    r"|on the other hand|for example|e\.g|i\.e|it|its|they|that|this(?! (?:morning|afternoon|evening|week|month|year)))"
    r"\b|[-=]>|[→^↑]",
    re.IGNORECASE,
)
_NEW_TOPIC = re.compile(
    r"\W*+(?:(?:also|totally|completely|and)\W++)?(?:unrelated|separately|btw|by the way|off[ -]topic|in other news"
    r"|on (?:another|a different|a separate|an unrelated) (?:note|topic)|(?:different|separate|new) (?:topic|thing))\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"`[^`]*+`|\([^()]*+\)|\[[^\[\]]*+\]")
_SEPARATOR = re.compile(r" (?:/{1,2}|[|·•]) |; ")
_ONE_SUBJECT = re.compile(r":|\b(?:vs|versus|between|compare|choose|pick|either|options?)\b", re.IGNORECASE)
_COINED = re.compile(r"[A-Z][A-Za-z]*[A-Z][A-Za-z\d]+")
_ADJECTIVE_ENDING = re.compile(r"(?:ing|ed|ly|ful|ous|ive|ble|some|al|ic|est)$")
_EVERYDAY = stems(
    """asap fyi btw tbd eod omg lol pdf pdfs url api usd eur gbp invoice deadline appointment receipt reminder inbox
    errand checklist weird stupid awful crazy quick bunch"""
)
# Beyond the stop words. Compared whole, since "apart" is also the stem of "apartment".
_GRAMMAR = word_set("""
    across actually after against along already another anything anyway apart around away because behind between both
    btw but down during each everything he herself himself including inside itself later mine myself near once ones only
    ourselves outside per quickly re regarding round she since something soon than themselves though together under
    until via whenever whether which while who without yet yours yourself yourselves
""").union(AUXILIARIES)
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
_WRAPPED_LINE_CHARS = 55
_MAX_CHARS = 2000
_MAX_CANDIDATES = 12
_SAME_THREAD = 0.5


@dataclass(frozen=True, slots=True)
class _Passage:
    """Neighbouring entries that stay together. Its *terms* are the stems of its distinctive words."""

    members: list[int]
    is_tagged: bool
    is_prose: bool
    follows_break: bool
    words: list[str]
    """The stems of its first line, in order."""
    uncapitalized: set[str]
    subjects: set[str]
    first_line_terms: set[str]
    terms: set[str]
    names: set[str]
    keys: set[str]
    """What alone makes two passages one thread: a web address, a label such as "Taxes:", or the very same words."""


def judge(entries: Sequence[JournalEntry]) -> list[EntryGroup]:
    """Group entries into threads. A line of unrelated concerns is a thread of its own."""
    names = {name for entry in entries for name in _MID_SENTENCE_NAME.findall(entry.text[:_MAX_CHARS])}
    groups, passages = [], []
    for run in _runs(entries):
        if _is_multi(entries[run[0]]):
            groups.append(EntryGroup(run, multi=True))
        else:
            passages.append(_read_passage(run, entries, names))
    return groups + [EntryGroup(members) for members in _threads(passages)]


def _runs(entries: Sequence[JournalEntry]) -> list[list[int]]:
    """Return the indexes of neighbours that stay together, such as a bullet with its sub-bullets."""
    runs: list[list[int]] = []
    for index, entry in enumerate(entries):
        if runs and _continues_run(entries, index, entries[runs[-1][0]]):
            runs[-1].append(index)
        elif len(runs) > 1 and _returns_to_parent(entry, entries[runs[-2][0]], entries[runs[-1][0]]):
            runs.append([*runs.pop(-2), index])
        else:
            runs.append([index])
    return sorted(runs)


def _continues_run(entries: Sequence[JournalEntry], index: int, head: JournalEntry) -> bool:
    """Whether an entry goes on with the run that `head` began."""
    previous, entry, *following = entries[index - 1 : index + 2]
    words = _without_marker(entry)
    if entry.gap is Gap.BREAK or _NEW_TOPIC.match(words) or entry.first.level in (1, 2, 3):
        return False
    if _indent(entry) > _indent(head) or _is_literal(entry) or not words:
        return True
    if entry.gap is Gap.BLANK:
        return bool(_CONTINUATION.match(words)) and not _MARKER.match(entry.text) and not _MARKER.match(head.text)
    if _MARKER.match(entry.text):
        return _introduces_list(head) or words.startswith(("^", "↑"))
    if _CONTINUATION.match(words) or _is_unfinished(previous.text.rstrip(), words):
        return True
    if _ONLY_A_LINK.fullmatch(words):
        has_own_comment = any(after.gap is Gap.NOTHING and not _MARKER.match(after.text) for after in following)
        return not has_own_comment and not _URL.search(head.text)
    return previous is head and bool(_ONLY_A_LINK.fullmatch(_without_marker(head)))


def _returns_to_parent(entry: JournalEntry, parent: JournalEntry, aside: JournalEntry) -> bool:
    """Whether an entry is its parent's again, after a sibling that changed the topic."""
    if Gap.BREAK in (entry.gap, aside.gap) or _NEW_TOPIC.match(_without_marker(entry)):
        return False
    return _indent(parent) < _indent(entry) <= _indent(aside)


def _introduces_list(head: JournalEntry) -> bool:
    """Whether a line holds the list below it together, as "Packing for Oslo:" does and "To do:" does not."""
    line = head.text.strip("*_ ")
    return line.endswith(":") and not _MARKER.match(head.text) and not _KIND_OF_NOTE.fullmatch(line)


def _is_unfinished(previous: str, words: str) -> bool:
    is_wrapped = len(previous) >= _WRAPPED_LINE_CHARS and previous[-1] not in ".!?)" and words[0].islower()
    return is_wrapped or previous.endswith((",", ":"))


def _is_literal(entry: JournalEntry) -> bool:
    return entry.first.role is LineRole.CODE or entry.text.lstrip().startswith(("|", ">", "!["))


def _indent(entry: JournalEntry) -> int:
    line = entry.text[:200].expandtabs(4)
    return (len(line) - len(line.lstrip())) // 2  # One stray space is no indentation.


def _without_marker(entry: JournalEntry) -> str:
    marker = _MARKER.match(entry.text)
    return entry.text[marker.end() :] if marker else entry.text.strip()


def _is_multi(entry: JournalEntry) -> bool:
    """Whether a line lists unrelated concerns, as "VPN / taxes / new laptop" does."""
    if entry.thread:
        return entry.multi
    line = _KIND_OF_NOTE.sub("", _ASIDE.sub("", _URL.sub("", _without_marker(entry)[:1000])), 1)
    parts = [part.split() for part in _SEPARATOR.split(line) if part.strip()]
    if len(parts) < 2 or _is_literal(entry) or _ONE_SUBJECT.search(line):
        return False
    concerns = [stems(" ".join(part)) for part in parts]
    are_unrelated = all(concerns) and all(first.isdisjoint(second) for first, second in combinations(concerns, 2))
    are_short = all(len(part) <= 8 and any(word[0].isalpha() for word in part) for part in parts)
    are_errands = all(part[0].lower() in TASK_VERBS and part[1:] for part in parts) and "; " not in line
    return are_unrelated and are_short and (len(parts) > 2 or are_errands)


def _read_passage(members: list[int], entries: Sequence[JournalEntry], known_names: set[str]) -> _Passage:
    first = entries[members[0]]
    line, *rest = (_without_marker(entries[index])[:_MAX_CHARS] for index in members[:50])
    if kind := _KIND_OF_NOTE.match(line):
        line = line[kind.end() :]
    text = "\n".join([line, *rest])
    names = [name for name in _NAME.findall(text) if name in known_names]
    words = [stem(word) for word in plain_words(_URL.sub("", line))]
    keys = {url.rstrip(".,;") for url in _URL.findall(text)}
    if words:
        keys.add(f"={' '.join(words)}")
    label = _LABEL.match(_URL.sub("", line))
    if label and label[1] not in known_names and (label_terms := _terms(label[1], [])):
        keys.add(f":{' '.join(sorted(label_terms))}")
    return _Passage(
        members=members,
        is_tagged=bool(first.thread),
        is_prose=not _MARKER.match(first.text) and len(words) >= 6,
        follows_break=first.gap is Gap.BREAK,
        words=words,
        uncapitalized=stems(_NAME.sub("", line)),
        subjects=_subjects(line),
        first_line_terms=_terms(line, names),
        terms=_terms(text, names),
        names={term for name in [*names, *WIKILINK.findall(text)] for term in _terms(name, names)},
        keys=keys,
    )


def _terms(text: str, names: list[str]) -> set[str]:
    """Return the stems of a text's distinctive words. A full name is one term: it says no more than a first name."""
    text = _NAME.sub(lambda name: first_name(name[0]) if name[0] in names else name[0], _URL.sub("", text))
    words = {stem(word) for word in plain_words(text) if word not in _GRAMMAR and not word.isdigit()}
    return fragments(words - _COMMON)


def _subjects(line: str) -> set[str]:
    """Return the stems of a line's coined words and rare nouns. A noun opens the line or follows a determiner."""
    words = split_words(line)
    coined = [word.lower() for word in words if _COINED.fullmatch(word) and not line.isupper()]
    placed = [word.lower() for before, word in pairwise(["the", *words]) if before.lower() in DETERMINERS]
    nouns = [word for word in placed if word not in TASK_VERBS and not _ADJECTIVE_ENDING.search(word)]
    rare = [word for word in nouns if len(word) > 4 and stem(word) in _rare_stems(word[:3], len(word))]
    return {stem(word) for word in (*coined, *rare)} - _EVERYDAY


@cache
def _rare_stems(beginning: str, most_letters: int) -> set[str]:
    """Return the stems of some rare words. Stemming all takes half a second, and "kitchener" is not "kitchen"."""
    return {stem(word) for word in _rare_words() if word.startswith(beginning) and len(word) <= most_letters}


@cache
def _rare_words() -> list[str]:
    """Return the words of BERT's English vocabulary (Google, Apache-2.0) that come after its 9,000 commonest tokens."""
    return Path(__file__).with_name("rare_words.txt").read_text(encoding="utf-8").split()


def _threads(passages: list[_Passage]) -> list[list[int]]:
    """Join each passage to the most alike of those before it. Tagged ones come first, so that new ones can join any."""
    ordered = sorted(passages, key=lambda passage: not passage.is_tagged)
    holders: dict[str, list[int]] = defaultdict(list)
    thread_of: list[int] = []
    threads: dict[int, list[int]] = defaultdict(list)
    for index, passage in enumerate(ordered):
        features = passage.terms | passage.keys
        near = set() if passage.is_tagged else {other for key in features for other in holders[key][-_MAX_CANDIDATES:]}
        score, best = max(((_likeness(ordered[other], passage), other) for other in near), default=(0, 0))
        thread_of.append(thread_of[best] if score >= _SAME_THREAD else index)
        threads[thread_of[index]] += passage.members
        for key in features:
            holders[key].append(index)
    return list(threads.values())


def _likeness(earlier: _Passage, later: _Passage) -> float:
    if earlier.keys & later.keys:
        return 2
    shared = earlier.terms & later.terms
    names = earlier.names | later.names
    if shared <= names and len(shared) < 2:
        return 0
    are_neighbours = earlier.members[-1] + 1 == later.members[0] and not later.follows_break
    if are_neighbours and earlier.is_prose and later.is_prose and len(shared) >= 2:
        return 1
    if _are_contrasted(earlier, later):
        return 0
    # A line's first word may be a name, unless the other line has it in lower case.
    nouns = earlier.first_line_terms & later.first_line_terms & (earlier.uncapitalized | later.uncapitalized)
    are_short = max(len(earlier.first_line_terms), len(later.first_line_terms)) <= 6
    score = _SAME_THREAD if are_short and nouns & (earlier.subjects | later.subjects) else 0
    smaller, larger = sorted((passage.first_line_terms or passage.terms for passage in (earlier, later)), key=len)
    if len(shared) > 1:
        overlap = len(shared) / (len(smaller) + len(smaller - shared) / 4)
        return max(score, overlap * len(shared) / 2)
    is_just_that_noun = shared == smaller and shared <= nouns and len(larger - names) <= 2
    return _SAME_THREAD if is_just_that_noun else score


def _are_contrasted(first: _Passage, second: _Passage) -> bool:
    """Whether the word that differs is the point: the car's insurance and the home's, a flight to Rome and to Oslo."""
    only_first = first.first_line_terms - second.terms
    only_second = second.first_line_terms - first.terms
    if only_first and only_second and len(first.words) == len(second.words) > 1:
        differing = [word for word, other in zip(first.words, second.words, strict=True) if word != other]
        if len(differing) == 1:
            return True
    return bool(only_first & first.names and only_second & second.names)
