"""Reads a note to self. It is a to-do because of where it was written, so no judge is asked and no model sees it.

People also send themselves things to keep: links, pictures, codes, drafts. Those make no Task.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from adapters.sources.items import Message
from pulse.judge.contract import Case, Opinion, Proposal, Span
from pulse.judge.headers import bare_subject, own_subject
from pulse.language.any_day import day_in
from pulse.language.names import same_name
from pulse.language.phrasing import capitalised
from pulse.language.privacy import HIDDEN, MAX_CLAIM_CHARS
from pulse.language.privacy.cues import CueKind, cues_in
from pulse.language.privacy.secrets import masked
from pulse.language.privacy.tokens import plain_signs, tokenize
from pulse.language.privacy.vocabulary import CHANGING, FOR, IS
from pulse.language.sentences import split_sentences
from pulse.language.tokens import is_unspaced, split_words
from pulse.language.when import parse_when, split_when

_MOST_ITEMS = 12
"""A longer list is a document, and makes one Task."""
_NOTE_CHARS = 600
"""A longer text was pasted or drafted, and says nothing of when anything is due."""
_ITEM_CHARS = 70
_LABEL_WORDS = 2
_FEW_WORDS = 3
_IN_ONE_GO = timedelta(minutes=3)
_SURE, _UNSURE = 0.95, 0.5

_BULLET = re.compile(
    r"(?:[-*•–—◦▪☐□] ?(?=\D)|\(?\d\d?[.)] |(?=\[[ xX]?\]|[☑✅✔✓]))(?:(?P<done>\[[xX]\]|[☑✅✔✓])|\[ ?\])? *"
)
_HEADING = (
    r"(?:a )?notes?(?: (?:to|for) (?:my)?self)?|nts|to[ -]?dos?(?: list)?|reminders?|tasks?|memo|fyi|no subject|"
    r"remember|don['’]?t forget|[àa] faire|rappel|sans objet|ne pas oublier|te doen|herinnering|notitie|geen onderwerp|"
    r"niet vergeten|notiz|erinnerung|aufgaben?|kein betreff|nicht vergessen|nota|recordatorio|pendientes?|sin asunto"
)
_ONLY_A_HEADING = re.compile(rf"\W*(?:{_HEADING})\W*", re.IGNORECASE)
_OPENING = re.compile(
    rf"(?:(?:{_HEADING}) ?(?::|, | [-–—] ) *)?(?:(?:remind me|remember|don['’]?t forget|I (?:need|have)) to |todo )?",
    re.IGNORECASE,
)
_GREETING = re.compile(
    r"(?:hi|hello|hey|dear|bonjour|salut|ch[eè]re?|hallo|hoi|dag|beste|geachte|liebe[r]?|sehr geehrter?|hola|"
    r"estimad[oa]|querid[oa])(?: [\w.'’-]+){0,3} ?(?:[,!]|[:.]?$)",
    re.IGNORECASE,
)
_SAYS_NOTHING = re.compile(
    r"(?:(?:test(?:ing)?|ok(?:ay)?|yes|no|done|thanks|hi|hello|draft|scan|photo|\d++)\W*+)++|"
    r"(?:scanned (?:image|document|from)|scan from|message from \S*\d).*",  # A scanner that uses the owner's account.
    re.IGNORECASE,
)
_LIST_TITLE = re.compile(r"\b(?:things|list[ea]?|to[ -]?dos?|errands|groceries|shopping|lijst(?:je)?)\b", re.IGNORECASE)
_SOON_STALE = re.compile(r"(?:by|before|due|until) .+|to(?:day|night|morrow)|tmrw?|(?:this|next|in) .+", re.IGNORECASE)
_FILE_NAME = re.compile(
    r"(?:\S+|(?:screenshot|scan|whatsapp|img|image|photo)\b.*\d.*)\.[a-z][a-z\d]{1,3}", re.IGNORECASE
)
_COLUMNS = re.compile(r"\t| {3}")
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)?[.!?]*")


@dataclass(frozen=True, slots=True)
class _Item:
    words: str
    """As they stand in the message."""
    about: str = ""
    """The rest of the note, which may give it a date."""
    heading: str = ""
    confidence: float = _SURE


def read_capture(case: Case, owner_name: str) -> Opinion:
    """Propose a commitment for each to-do in a note to self."""
    message = case.message
    if case.earlier and _announces_a_secret(case.earlier[-1], message):
        return Opinion()
    proposals = tuple(filter(None, (_proposal(item, message) for item in _items(message, owner_name))))
    return Opinion(proposals=proposals, score=max((proposal.confidence for proposal in proposals), default=0))


def _announces_a_secret(before: Message, message: Message) -> bool:
    """Whether the note just before is a bare label, such as "wifi password", so that this one is its value."""
    label = before.text[:_ITEM_CHARS]
    if message.at - before.at > _IN_ONE_GO or HIDDEN in masked(label):
        return False
    return _names_a_secret(label) and _is_label(f"{label} {HIDDEN}")


def _items(message: Message, owner_name: str) -> Iterator[_Item]:
    lines = [line.strip() for line in message.text[: 10 * _NOTE_CHARS].splitlines() if line.strip()]
    lines = [line for line in lines if not same_name(line, owner_name) and not _ONLY_A_HEADING.fullmatch(line)]
    subject = own_subject(message)
    if subject and not _without_day(subject, message.at):
        lines.insert(0, subject)
        subject = ""
    if _ONLY_A_HEADING.fullmatch(subject) or _SAYS_NOTHING.fullmatch(subject) or _FILE_NAME.fullmatch(subject):
        subject = ""
    is_long = len(message.text) > _NOTE_CHARS
    is_letter = bool(lines and _GREETING.match(lines[0]))
    rest = "" if is_long or is_letter else "\n".join(lines)
    bullets = [line for line in lines if _BULLET.match(line)]
    others = [line for line in lines if not _BULLET.match(line)]
    if not subject and not bullets and sum(map(bool, map(_COLUMNS.search, lines))) > 1:
        return  # A pasted table.
    if _is_something_kept(subject or "".join(lines[:1]), lines if subject else lines[1:]):
        return
    if 1 < len(bullets) <= _MOST_ITEMS and len(others) <= len(bullets) and not is_letter:
        opening = lines[0] if lines[0] in others else ""
        for line in bullets:
            yield _Item(line, f"{opening}\n{subject}", opening or subject)
        yield from (_Item(line) for line in others if line != opening and len(split_words(line)) >= _FEW_WORDS)
    elif rest and _LIST_TITLE.search(subject) and _is_plain_list(lines, message.at):
        yield from (_Item(line, subject, subject) for line in lines)
    elif subject:
        yield _Item(subject, rest)
    elif not lines or is_letter:
        return
    elif is_long or len(lines) > _MOST_ITEMS:
        # A short line on top may say what to do with the rest, or be its headline.
        if len(lines[0]) <= MAX_CLAIM_CHARS:
            is_meant = len(bullets) > _MOST_ITEMS or day_in(lines[0], message.at)[0]
            yield _Item(lines[0], confidence=_SURE if is_meant else _UNSURE)
    elif _is_plain_list(lines, message.at):
        heading = lines[0] if lines[0].endswith(":") or not _without_day(lines[0], message.at) else ""
        yield from (_Item(line, heading, heading) for line in lines if line != heading)
    else:
        yield from _first_with_words(rest)


def _is_plain_list(lines: list[str], said_at: datetime) -> bool:
    """Whether each line stands by itself, and does not go on from the one above or merely date it."""
    is_short = 1 < len(lines) <= _MOST_ITEMS and all(len(line) <= _ITEM_CHARS for line in lines)
    if not is_short or any(line.endswith((",", ".")) for line in lines[:-1]):
        return False
    return all(_without_day(line, said_at) and _has_words(masked(line)) for line in lines[1:])


def _first_with_words(text: str) -> Iterator[_Item]:
    """Yield the opening line, or its first sentence if it is too long for a title. A link on top is passed over."""
    for line in text.splitlines():
        if _has_words(masked(line)):
            is_whole = len(line) <= MAX_CLAIM_CHARS
            yield _Item(line if is_whole else split_sentences(line)[0].of(line), text)
            return


def _is_something_kept(first: str, rest: list[str]) -> bool:
    """Whether it is a mere label above secrets, as in "Netflix", then a login and a password."""
    if not rest or len(split_words(first)) > _LABEL_WORDS + 1:
        return False
    hidden = masked("\n".join([first, *rest]))
    label, *below = hidden.splitlines()
    names_a_secret = any(cue.kind is not CueKind.CODE for cue in cues_in(tokenize(plain_signs(hidden))))
    are_values = all(HIDDEN in line and len(split_words(line)) <= _FEW_WORDS for line in below)
    return names_a_secret and are_values and (len(split_words(label)) <= _LABEL_WORDS or _is_label(label + HIDDEN))


def _proposal(item: _Item, message: Message) -> Proposal | None:
    bullet = _BULLET.match(item.words)
    if bullet and bullet["done"]:
        return None
    words = _OPENING.sub("", item.words[bullet.end() if bullet else 0 :], count=1)
    due = _first_day([words, *item.about.splitlines()], message.at)
    hidden = masked(words)
    if not _has_words(hidden) or (_is_label(hidden) and not due):
        return None
    title = _without_day(_tidied(hidden), message.at) or _tidied(hidden)
    if f"{title} {HIDDEN}" in hidden and (len(title.split()) == 1 or _names_a_secret(title)):
        title += f" {HIDDEN}"  # Or it would read as if it were broken off.
    heading = _tidied(_without_day(_tidied(masked(_OPENING.sub("", item.heading, count=1))), message.at))
    if heading and len(title.split()) <= _LABEL_WORDS and not _ONLY_A_HEADING.fullmatch(heading):
        title = f"{heading}: {title}"
    elif not own_subject(message) and bare_subject(message) and len(title.split()) <= _FEW_WORDS:
        title = f"{title}: {bare_subject(message)}"  # "Pay this", above a forwarded bill.
    span = Span(message_id=message.id, quote=item.words)
    return Proposal(kind="commitment", span=span, title=capitalised(title), due=due, confidence=item.confidence)


def _names_a_secret(words: str) -> bool:
    return any(cues_in(tokenize(plain_signs(words))))


def _first_day(lines: list[str], said_at: datetime) -> date | None:
    return next(filter(None, (day_in(masked(line), said_at)[0] for line in lines if line)), None)


def _has_words(hidden: str) -> bool:
    """Whether a line says anything, once its secrets are hidden. One odd word alone is a code or a file's name."""
    words = [word for word in _tidied(hidden).split() if any(map(str.isalpha, word))]
    if not words or _SAYS_NOTHING.fullmatch(hidden) or _FILE_NAME.fullmatch(hidden):
        return False
    if len(words) > 1 or is_unspaced(words[0]):
        return True
    word = words[0]
    is_plainly_cased = word[1:].islower() or word.isupper()
    return len(word) > 2 and is_plainly_cased and bool(_PLAIN_WORD.fullmatch(word))


def _is_label(hidden: str) -> bool:
    """Whether a line only says what its secret is: "the wifi password is …", and not "change the wifi password"."""
    if HIDDEN not in hidden:
        return False
    tokens = tokenize(plain_signs(hidden))
    cue = next((cue for cue in cues_in(tokens) if not cue.is_doubtful), None)
    if cue is None:
        return len(split_words(hidden)) == 1 and (":" in hidden or hidden.split()[0].isupper())
    leads_to_value = tokens.key(cue.last + 1) in {"", *IS, *FOR} or ":" in hidden or cue.first == 0
    if tokens.keys(0, cue.first) & CHANGING or not leads_to_value:
        return False
    return cue.first <= _LABEL_WORDS and len(split_words(hidden.rpartition(HIDDEN)[2])) < _FEW_WORDS


def _without_day(words: str, said_at: datetime) -> str:
    """Drop the day that a line begins or ends with, since "tomorrow" is wrong by tomorrow. An hour stays."""
    day, extent = day_in(words, said_at)
    if extent:
        before, after = words[: extent.start], words[extent.end :]
        return words if split_words(before) and split_words(after) else _tidied(before + after)
    rest, when = split_when(_tidied(words), said_at)
    if not day or not when or parse_when(when, said_at) != day:
        return words
    if rest.endswith(" due") or not rest:
        return _tidied(rest.removesuffix(" due"))
    # In "the party is on Friday" the day is part of what is said.
    return _tidied(rest) if _SOON_STALE.fullmatch(when) and len(split_sentences(words)) == 1 else words


def _tidied(words: str) -> str:
    """Drop the punctuation at either end, and the marks of what was hidden there."""
    return words.strip(f" .,:;-–—!{HIDDEN}。").removesuffix(f"({HIDDEN})").removesuffix(f"<{HIDDEN}>").strip()
