"""Reads what a journal's layout settles alone: a bullet has its sub-bullets, and a link its commentary."""

import re
from collections.abc import Sequence

from canon.markdown.scanner import LIST_MARKER
from pulse.journal.section import Gap, JournalEntry, LineRole

URL = re.compile(r"\b[a-z][a-z\d]{1,9}+://[^\s<>()]++")
_MARKER = re.compile(rf"\s*+(?:{LIST_MARKER}|[•–])(?:\s++|$)(?:\[.\]\s*+)?")
_KIND_OF_NOTE = re.compile(
    r"[*_]*+(?:to ?do|ideas?|notes?|thoughts?|questions?|q|misc|random|reminders?|later|today|tomorrow|also|stuff"
    r"|update|personal|home|work|errands?|admin|bug|fyi|nb|ps|urgent|important|links?|read|\d\d?:\d\d"
    r"|[àa] faire|id[ée]e[sn]?|divers|rappel|aujourd['’]hui|demain|te doen|overig|vandaag|morgen|vraag"
    r"|zu erledigen|sonstiges|notiz|frage|heute|pendientes?|por hacer|varios|notas?|hoy|mañana)"
    r"[*_]*+\s*+(?::|[–-](?!\w))[*_]*+\s*+",
    re.IGNORECASE,
)
_ONLY_A_LINK = re.compile(rf"<?(?:{URL.pattern}|\[[^\]]*+\]\({URL.pattern}\))>?\s*+")
_NEW_TOPIC = re.compile(
    r"\W*+(?:(?:also|totally|completely|and)\W++)?(?:unrelated|separately|btw|by the way|off[ -]topic|in other news"
    r"|on (?:another|a different|a separate|an unrelated) (?:note|topic)|(?:different|separate|new) (?:topic|thing)"
    r"|(?:sans|aucun) rapport|rien [àa] voir|autre (?:chose|sujet)|au fait|(?:heel )?iets anders|los (?:daar|hier)van"
    r"|trouwens|ander onderwerp|(?:ganz )?(?:et)?was anderes|anderes thema|übrigens|unabhängig davon"
    r"|otra cosa|otro tema|por cierto|nada que ver|cambiando de tema)\b",
    re.IGNORECASE,
)
# Pronouns are left out: "that series about the lighthouse" goes on from nothing.
_CONJUNCTION = re.compile(
    r"[¿¡]?(?:but|so(?! (?:many|much|tired))|and|or|because|though|although|however|otherwise|then|instead|therefore"
    r"|in that case|if so|if not|on the other hand|for example|e\.g|i\.e|mais|donc|sinon|pourtant|par contre"
    r"|maar|dus|daarom|aan de andere kant|aber|oder|andererseits|allerdings|deshalb|pero|entonces|así que|sin embargo)"
    r"[ ,.:]|[-=]>|→",
    re.IGNORECASE,
)
_MAX_CHARS = 2000


def runs_of(entries: Sequence[JournalEntry]) -> list[list[int]]:
    """Return the indexes of neighbours that stay together whatever they say."""
    runs: list[list[int]] = []
    for index, entry in enumerate(entries):
        if runs and _continues_run(entries, index, entries[runs[-1][0]]):
            runs[-1].append(index)
        elif len(runs) > 1 and _returns_to_parent(entry, entries[runs[-2][0]], entries[runs[-1][0]]):
            runs.append([*runs.pop(-2), index])
        else:
            runs.append([index])
    return sorted(runs)


def starts_afresh(entry: JournalEntry) -> bool:
    """Whether a divider, a heading or its own first words part an entry from the one before."""
    return entry.gap is Gap.BREAK or entry.first.level in (1, 2, 3) or bool(_NEW_TOPIC.match(_without_marker(entry)))


def is_bullet(entry: JournalEntry) -> bool:
    return bool(_MARKER.match(entry.text))


def is_literal(entry: JournalEntry) -> bool:
    return entry.first.role is LineRole.CODE or entry.text.lstrip().startswith(("|", ">", "!["))


def wording(entry: JournalEntry) -> str:
    """Return what an entry says, without its marker or a label such as "Idea:", which any concern may have."""
    words = _without_marker(entry)[:_MAX_CHARS]
    kind = _KIND_OF_NOTE.match(words)
    return words[kind.end() :] if kind else words


def _continues_run(entries: Sequence[JournalEntry], index: int, head: JournalEntry) -> bool:
    """Whether an entry goes on with the run that `head` began."""
    previous, entry, *following = entries[index - 1 : index + 2]
    words = _without_marker(entry)
    if starts_afresh(entry) or (entry.thread and head.thread and entry.thread != head.thread):
        return False
    if _indent(entry) > _indent(head) or is_literal(entry) or not words or words.startswith(("^", "↑")):
        return True
    if entry.gap is Gap.BLANK:
        return bool(_CONJUNCTION.match(words)) and not is_bullet(entry) and not is_bullet(head)
    if is_bullet(entry):
        return _introduces_list(head)
    if wording(previous).rstrip().endswith((",", ":")) or _CONJUNCTION.match(words):
        return True
    if _ONLY_A_LINK.fullmatch(words):
        has_own_comment = any(after.gap is Gap.NOTHING and not is_bullet(after) for after in following)
        return not has_own_comment and not URL.search(head.text)
    return previous is head and bool(_ONLY_A_LINK.fullmatch(_without_marker(head)))


def _returns_to_parent(entry: JournalEntry, parent: JournalEntry, aside: JournalEntry) -> bool:
    """Whether an entry is its parent's again, after a sibling that changed the topic."""
    if aside.gap is Gap.BREAK or starts_afresh(entry) or (entry.thread and entry.thread != parent.thread):
        return False
    return _indent(parent) < _indent(entry) <= _indent(aside)


def _introduces_list(head: JournalEntry) -> bool:
    """Whether a line holds the list below it together, as "Packing for Oslo:" does and "To do:" does not."""
    return not is_bullet(head) and wording(head).strip("*_ ").endswith(":")


def _indent(entry: JournalEntry) -> int:
    line = entry.text[:200].expandtabs(4)
    return (len(line) - len(line.lstrip())) // 2  # One stray space is no indentation.


def _without_marker(entry: JournalEntry) -> str:
    marker = _MARKER.match(entry.text)
    return entry.text[marker.end() :] if marker else entry.text.strip()
