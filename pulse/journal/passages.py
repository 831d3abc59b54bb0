"""What a journal's layout and turns of phrase say: which lines go on from others, and which hold several concerns."""

import re
from collections.abc import Sequence
from itertools import combinations

from pulse.english import TASK_VERBS
from pulse.journal.section import Gap, JournalEntry
from pulse.words import stems

URL = re.compile(r"https?://[^\s<>()]++")
MARKER = re.compile(r"\s*+(?:[-*+•–]|\d++[.)])(?:\s++|$)(?:\[.\]\s*+)?")
KIND_OF_NOTE = re.compile(
    r"(?:to ?do|ideas?|notes?|thoughts?|questions?|q|misc|random|reminders?|later|today|tomorrow|also|stuff|update"
    r"|personal|home|errands?|admin|bug|fyi|nb|ps|urgent|important|links?|read|\d\d?:\d\d)\s*+[:–-]\s*+",
    re.IGNORECASE,
)

_LITERAL = re.compile(r"\s*+(?:```|~~~|\$\$|[|>]|!\[)")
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
    if len(parts) < 2 or _LITERAL.match(entry.text) or _ONE_SUBJECT.search(line):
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
    if entry.gap is Gap.BREAK or _NEW_TOPIC.match(words) or entry.text.startswith(("# ", "## ", "### ")):
        return False
    if _indent(entry) > _indent(head) or _LITERAL.match(entry.text) or not words:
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
