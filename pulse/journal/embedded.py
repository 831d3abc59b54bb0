"""The judge that needs no model: layout makes passages, and passages that share their telling words are one thread."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

from canon.markdown.scanner import LIST_MARKER
from pulse.journal.section import Gap, JournalEntry, LineRole
from pulse.journal.tagging import EntryGroup
from pulse.language.english import AUXILIARIES, DETERMINERS, TASK_VERBS, word_set
from pulse.language.names import first_name
from pulse.language.tokens import fragments, plain_words, split_words, stem, stems

URL = re.compile(r"https?://[^\s<>()]++")
MARKER = re.compile(rf"\s*+(?:{LIST_MARKER}|[•–])(?:\s++|$)(?:\[.\]\s*+)?")
KIND_OF_NOTE = re.compile(
    r"(?:to ?do|ideas?|notes?|thoughts?|questions?|q|misc|random|reminders?|later|today|tomorrow|also|stuff|update"
    r"|personal|home|errands?|admin|bug|fyi|nb|ps|urgent|important|links?|read|\d\d?:\d\d)\s*+[:–-]\s*+",
    re.IGNORECASE,
)
_ONLY_A_LINK = re.compile(rf"<?(?:{URL.pattern}|\[[^\]]*+\]\({URL.pattern}\))>?\s*+")
_GOES_ON = re.compile(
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
_WRAPPED_FROM, _LONGEST_PART = 55, 8
_COINED = re.compile(r"[A-Z][A-Za-z]*[A-Z][A-Za-z\d]+")
_DESCRIBES = re.compile(r"(?:ing|ed|ly|ful|ous|ive|ble|some|al|ic|est)$")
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
_LINK = re.compile(r"\[\[([^\[\]|#]++)")
_LONGEST, _RECENT, _SHORT, _ENOUGH = 2000, 12, 6, 0.5


def words_of(entry: JournalEntry) -> str:
    return entry.text[marker.end() :] if (marker := MARKER.match(entry.text)) else entry.text.strip()


def passages(entries: Sequence[JournalEntry]) -> list[list[int]]:
    """Runs of neighbours that stay together, such as a bullet with its sub-bullets."""
    runs: list[list[int]] = []
    for place, entry in enumerate(entries):
        if runs and _goes_on(entry, entries[place - 1], entries[runs[-1][0]], entries[place + 1 : place + 2]):
            runs[-1].append(place)
        elif _returns_to_parent(entry, [entries[run[0]] for run in runs[-2:]]):
            runs[-2:] = runs[-1], [*runs[-2], place]
        else:
            runs.append([place])
    return sorted(runs)


def is_multi(entry: JournalEntry) -> bool:
    line = KIND_OF_NOTE.sub("", _ASIDE.sub("", URL.sub("", words_of(entry)[:1000])), 1)
    parts = [part.split() for part in _SEPARATOR.split(line) if part.strip()]
    if len(parts) < 2 or _is_literal(entry) or _ONE_SUBJECT.search(line):
        return False
    concerns = [stems(" ".join(part)) for part in parts]
    apart = all(concerns) and not any(one & other for one, other in combinations(concerns, 2))
    short = all(len(part) <= _LONGEST_PART and any(word[0].isalpha() for word in part) for part in parts)
    errands = all(part[0].lower() in TASK_VERBS and part[1:] for part in parts) and "; " not in line
    return apart and short and (len(parts) > 2 or errands)


def _goes_on(
    entry: JournalEntry, previous: JournalEntry, head: JournalEntry, following: Sequence[JournalEntry]
) -> bool:
    words = words_of(entry)
    if entry.gap is Gap.BREAK or _NEW_TOPIC.match(words) or entry.first.level in (1, 2, 3):
        return False
    if _indent(entry) > _indent(head) or _is_literal(entry) or not words:
        return True
    if MARKER.match(entry.text):
        return entry.gap is Gap.NOTHING and (_introduces(head) or words.startswith(("^", "↑")))
    if _GOES_ON.match(words):
        return entry.gap is Gap.NOTHING or not MARKER.match(head.text)
    link, after_link = (bool(_ONLY_A_LINK.fullmatch(text)) for text in (words, words_of(previous)))
    has_its_own = any(one.gap is Gap.NOTHING and not MARKER.match(one.text) for one in following)
    commentary = (link and not has_its_own and not URL.search(head.text)) or (
        after_link and previous is head and not link
    )
    return entry.gap is Gap.NOTHING and (commentary or _is_unfinished(previous.text.rstrip(), words))


def _is_literal(entry: JournalEntry) -> bool:
    return entry.first.role is LineRole.CODE or entry.text.lstrip().startswith(("|", ">", "!["))


def _returns_to_parent(entry: JournalEntry, heads: list[JournalEntry]) -> bool:
    """After a sub-bullet that changed the topic, its siblings are their parent's again."""
    if len(heads) < 2 or Gap.BREAK in (entry.gap, heads[1].gap) or _NEW_TOPIC.match(words_of(entry)):
        return False
    return _indent(heads[0]) < _indent(entry) <= _indent(heads[1])


def _introduces(head: JournalEntry) -> bool:
    """A lead-in such as "Packing for Oslo:" holds its list together, and "To do:" does not."""
    line = head.text.strip("*_ ")
    return line.endswith(":") and not MARKER.match(head.text) and not KIND_OF_NOTE.fullmatch(line)


def _is_unfinished(previous: str, words: str) -> bool:
    wrapped = len(previous) >= _WRAPPED_FROM and previous[-1] not in ".!?)" and words[0].islower()
    return wrapped or previous.endswith((",", ":"))


def _indent(entry: JournalEntry) -> int:
    """One stray space is no indentation."""
    line = entry.text[:200].expandtabs(4)
    return (len(line) - len(line.lstrip())) // 2


def subjects(line: str) -> set[str]:
    """Return the stems of a line's coined words and rare nouns. A noun opens the line or follows a determiner."""
    words = split_words(line)
    coined = [word.lower() for word in words if _COINED.fullmatch(word) and not line.isupper()]
    placed = [word for before, word in zip(["the", *words], words, strict=False) if before.lower() in DETERMINERS]
    nouns = [word for word in map(str.lower, placed) if word not in TASK_VERBS and not _DESCRIBES.search(word)]
    rare = [word for word in nouns if len(word) > 4 and stem(word) in _rare_stems(word[:3], len(word))]
    return {stem(word) for word in (*coined, *rare)} - _EVERYDAY


@cache
def _rare_stems(beginning: str, most_letters: int) -> set[str]:
    """Return the stems of some rare words. Stemming all takes half a second, and "kitchener" is not "kitchen"."""
    # They are the words of BERT's English vocabulary (Google, Apache-2.0) that come after its 9,000 commonest tokens.
    words = Path(__file__).with_name("rare_words.txt").read_text(encoding="utf-8").split()
    return {stem(word) for word in words if word.startswith(beginning) and len(word) <= most_letters}


@dataclass(frozen=True, slots=True)
class _Passage:
    members: list[int]
    words: list[str]
    """The stems of its first line, in order."""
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
    text = _NAME.sub(lambda name: first_name(name[0]) if name[0] in names else name[0], URL.sub("", text))
    words = {stem(word) for word in plain_words(text) if word not in _GRAMMAR and not word.isdigit()}
    return fragments(words - _COMMON)
