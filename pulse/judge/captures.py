"""Reads a note to self. It is a to-do because of where it was written, so no judge is asked and no model sees it.

People also send themselves things to keep: links, pictures, codes, drafts. Those make no Task. So a plain short note
is always a to-do, and words beside something kept are one only if they plainly say so.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from adapters.sources.items import Message
from pulse.judge.contract import Case, Opinion, Proposal, Span
from pulse.judge.headers import bare_subject, own_subject
from pulse.language.any_day import day_in
from pulse.language.names import same_name
from pulse.language.phrasing import capitalised
from pulse.language.privacy import HIDDEN, MAX_CLAIM_CHARS
from pulse.language.privacy.credentials import holds_credentials, is_seed_phrase, without_passwords
from pulse.language.privacy.cues import CueKind, cues_in
from pulse.language.privacy.secrets import masked
from pulse.language.privacy.tokens import plain_signs, tokenize
from pulse.language.privacy.vocabulary import CHANGING, FOR, IS
from pulse.language.sentences import split_sentences
from pulse.language.to_dos import deed_done, is_to_do
from pulse.language.tokens import is_unspaced, split_words
from pulse.language.when import parse_when, split_when

_MOST_ITEMS = 12
"""A longer list is a document, and makes one Task."""
_NOTE_CHARS = 600
"""A longer text was pasted or drafted, and says nothing of when anything is due."""
_ITEM_CHARS = 70
_LABEL_WORDS = 2
_FEW_WORDS = 3
_SHORT_WORDS = 6
_PLAIN_LINES, _PLAIN_CHARS = 3, 80
_LAST_WESTERN_LETTER = "œ"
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
_FILE_IN_TEXT = re.compile(r"\w\.(?:pdf|docx?|xlsx?|pptx?|csv|txt|zip|jpe?g|png|heic)\b", re.IGNORECASE)
_RULE = re.compile(r"^_{20}", re.MULTILINE)
_RECORD = (
    r"notes|minutes|ideas?|thoughts?|quotes?|recipe|journal|diary|compte rendu|id[ée]es?|notulen|"
    r"aantekeningen|notizen|protokoll|ideen|notas|acta|direcci[oó]n"
)
_HEADS_A_RECORD = re.compile(
    rf"\W*(?:[\w:'’-]+ ){{0,3}}(?:{_RECORD})(?: ?[:,(–—-].*| (?:from|of|on|for|with|de|du|van|vom|\d).*)?",
    re.IGNORECASE,
)
_FOR_THE_RECORD = re.compile(r"\b(?:records?|reference|keep|copy|backup|archive|info|later)\b", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)?[.!?]*")


@dataclass(frozen=True, slots=True)
class _Item:
    words: str
    """As they stand in the message."""
    about: str = ""
    """The rest of the note, which may give it a date."""
    heading: str = ""
    confidence: float = _SURE
    is_listed: bool = False


def read_capture(case: Case, owner_name: str) -> Opinion:
    """Propose a commitment for each to-do in a note to self."""
    message = case.message
    if case.earlier and _announces_a_secret(case.earlier[-1], message):
        return Opinion()
    own_text = _RULE.split(message.text[: 10 * _NOTE_CHARS])[0]  # A provider's advertisement follows a rule.
    lines = [line.strip() for line in own_text.splitlines() if line.strip() and not same_name(line, owner_name)]
    items = list(_items(message, lines))
    if _is_record(own_subject(message), lines):
        items = [item for item in items if _says_so(item.words, message.at) or _opens_with_verb(item, message, lines)]
    elif not _is_announced(message, lines):
        items = list(filter(None, (_if_meant(item, message, lines) for item in items)))
    proposals = tuple(filter(None, (_proposal(item, message) for item in items)))
    return Opinion(proposals=proposals, score=max((proposal.confidence for proposal in proposals), default=0))


def _announces_a_secret(before: Message, message: Message) -> bool:
    """Whether the note just before is a bare label, such as "wifi password", so that this one is its value."""
    label = before.text[:_ITEM_CHARS]
    if message.at - before.at > _IN_ONE_GO or HIDDEN in masked(label):
        return False
    return _names_a_secret(label) and _is_label(f"{label} {HIDDEN}")


def _is_record(subject: str, lines: list[str]) -> bool:
    """Whether a note holds a login or recovery words, or is headed as minutes or an idea are."""
    heading, *below = [*filter(None, [subject]), *lines] or [""]
    if any(holds_credentials(masked(line)) for line in (heading, *below[: 2 * _MOST_ITEMS])):
        return True
    is_list = _LIST_TITLE.search(heading) or any(line.startswith(("-", "*", "•", "[")) for line in below)
    if not is_list and any(is_seed_phrase("\n".join(part)) for part in (below, [heading, *below])):
        return True
    has_content = below or ":" in heading.rstrip(":")
    return bool(has_content) and _heads_a_record(heading)


def _heads_a_record(line: str) -> bool:
    """Whether it reads as "Meeting notes" and "Call notes" do, and not as "Send Bo the notes"."""
    is_deed = is_to_do(line) and not line.casefold().startswith("call notes")
    return bool(_HEADS_A_RECORD.fullmatch(line[: 2 * _ITEM_CHARS])) and not is_deed


def _opens_with_verb(item: _Item, message: Message, lines: list[str]) -> bool:
    """Whether a note of one line opens with a verb. It heads nothing, so "order" is no noun there."""
    return len(lines) + bool(message.subject) == 1 and is_to_do(item.words, may_be_title=False)


def _is_announced(message: Message, lines: list[str]) -> bool:
    """Whether a short note is headed "Reminder", "To do" or the like."""
    heading = own_subject(message) or "".join(lines[:1])
    return bool(_ONLY_A_HEADING.fullmatch(heading)) and is_to_do(heading) and len(message.text) <= _NOTE_CHARS


def _if_meant(item: _Item, message: Message, lines: list[str]) -> _Item | None:
    """Return an item unless it merely names what it came with. Words that cannot be read are asked about."""
    if _says_so(item.words, message.at) or not _comes_with_something(item, message, lines):
        return item
    is_short = len(message.text) <= _NOTE_CHARS
    if item.words == own_subject(message) and is_short and lines and _says_so(lines[0], message.at, _FEW_WORDS):
        return item
    is_unreadable = any(char.isalpha() and char > _LAST_WESTERN_LETTER for char in item.words)
    return replace(item, confidence=_UNSURE) if is_unreadable else None


def _comes_with_something(item: _Item, message: Message, lines: list[str]) -> bool:
    """Whether an item stands above a file, a forward or a pasted text, or is part of one."""
    subject = own_subject(message)
    is_long = len(message.text) > _NOTE_CHARS
    if item.is_listed:
        has_prose = any(len(line) > _ITEM_CHARS and not _BULLET.match(line) for line in lines)
        has_prose = has_prose or (len(message.text) > _NOTE_CHARS / 2 and not any(map(_BULLET.match, lines)))
        return has_prose or (is_long and any(len(line) > _ITEM_CHARS for line in lines))
    if message.has_attachment or _FILE_IN_TEXT.search("\n".join(lines)):
        return True
    if item.words == subject:
        return _is_pasted(lines)
    if bare_subject(message) and not subject:  # A word or two above a forward are what to do with it.
        return is_long or len(split_words(item.words)) > _FEW_WORDS or bool(_FOR_THE_RECORD.search(item.words))
    return item.confidence == _SURE and len(lines) > _PLAIN_LINES


def _says_so(line: str, said_at: datetime, most_words: int = _SHORT_WORDS) -> bool:
    """Whether a line has the verb of a to-do, or a few words and a day that is near or a deadline."""
    hidden = masked(_without_bullet(line))
    rest = _without_day(hidden, said_at)
    if any(map(is_to_do, (hidden, rest, _OPENING.sub("", hidden, count=1)))):
        return True
    is_named = _HEADS_A_RECORD.fullmatch(rest) or holds_credentials(rest)
    return rest != hidden and len(split_words(rest)) <= most_words and not is_named


def _is_pasted(lines: list[str]) -> bool:
    """Whether a mail's body is more than a remark: a text, a letter, a link or a number."""
    body = "\n".join(lines)
    if len(lines) > _PLAIN_LINES or len(body) > _PLAIN_CHARS:
        return True
    return bool(_GREETING.match("".join(lines[:1]))) or HIDDEN in masked(body)


def _without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _items(message: Message, lines: list[str]) -> Iterator[_Item]:
    lines = [line for line in lines if not _ONLY_A_HEADING.fullmatch(line)]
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
            yield _Item(line, f"{opening}\n{subject}", opening or subject, is_listed=True)
        yield from (_Item(line) for line in others if line != opening and len(split_words(line)) >= _FEW_WORDS)
    elif rest and _LIST_TITLE.search(subject) and _is_plain_list(lines, message.at):
        yield from (_Item(line, subject, subject, is_listed=True) for line in lines)
    elif rest and _heads_a_record(subject or lines[0]) and len(lines) > 1:
        yield from map(_Item, lines[0 if subject else 1 : _MOST_ITEMS])
    elif subject:
        yield _Item(subject, rest)
    elif not lines or is_letter:
        return
    elif is_long or len(lines) > _MOST_ITEMS:
        # A short line on top may say what to do with the rest, or be its headline.
        if len(lines[0]) <= MAX_CLAIM_CHARS:
            is_list = len(bullets) > _MOST_ITEMS
            is_sure = is_list or day_in(lines[0], message.at)[0]
            yield _Item(lines[0], confidence=_SURE if is_sure else _UNSURE, is_listed=is_list)
    elif _is_plain_list(lines, message.at):
        heading = lines[0] if lines[0].endswith(":") or not _without_day(lines[0], message.at) else ""
        yield from (_Item(line, heading, heading, is_listed=True) for line in lines if line != heading)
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
    words = _OPENING.sub("", _without_bullet(item.words), count=1)
    due = _first_day([words, *item.about.splitlines()], message.at)
    hidden = without_passwords(masked(words))
    if not _has_words(hidden) or (_is_label(hidden) and not due):
        return None
    span = Span(message_id=message.id, quote=item.words)
    if not (due and due > message.at.date()) and (deed := deed_done(hidden)):
        return Proposal(kind="delivered", span=span, title=deed, confidence=_SURE)
    title = _without_day(_tidied(hidden), message.at) or _tidied(hidden)
    if f"{title} {HIDDEN}" in hidden and (len(title.split()) == 1 or _names_a_secret(title)):
        title += f" {HIDDEN}"  # Or it would read as if it were broken off.
    heading = _tidied(
        _without_day(_tidied(without_passwords(masked(_OPENING.sub("", item.heading, count=1)))), message.at)
    )
    if heading and len(title.split()) <= _LABEL_WORDS and not _ONLY_A_HEADING.fullmatch(heading):
        title = f"{heading}: {title}"
    elif not own_subject(message) and bare_subject(message) and len(title.split()) <= _FEW_WORDS:
        title = f"{title}: {bare_subject(message)}"  # "Pay this", above a forwarded bill.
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
