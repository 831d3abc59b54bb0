"""Decides what a claim about a person changes in their note's State. Code does this, the same for every judge."""

import calendar
import re
from collections.abc import Iterable
from dataclasses import dataclass

from canon.markdown.note import Bullet, Note
from canon.text import escape, unescape
from pulse.judge.findings import Claim
from pulse.language.english import SAME_THING, content_stems, overlap
from pulse.language.phrasing import capitalised, sentence
from pulse.language.tokens import plain_words, stems
from pulse.notes.payload import Fact

DISPUTED = "_disputed"
"""Ends the key of a value that contradicts a fact. Both stand until the owner or a clear change settles it."""
OTHER_TOPIC = "told_"
"""Begins the key of a fact on none of the known topics."""


@dataclass(frozen=True)
class NoteChange:
    """One entry for a note's Log, with the facts that it changes in State."""

    title: str
    summary: str
    facts: tuple[Fact, ...] = ()
    extends: str | None = None


@dataclass(frozen=True, slots=True)
class _Topic:
    keys: tuple[str, ...]
    """The first is used unless the note has one of the others."""
    pattern: str
    importance: int
    durability: int
    transient: bool = False
    """Whether a new value follows the last, and does not contradict it."""


_TOPICS = (
    _Topic(("blocker",), r"blocked|stuck|held up", 8, 5, transient=True),
    _Topic(("away",), r"on (\w+ )?(leave|holiday|vacation|sabbatical)|away|out of (the )?office|^off", 8, 5, True),
    _Topic(("health",), r"hospital|surgery|operation|pregnant|baby", 8, 6, transient=True),
    _Topic(("diet",), r"vegetarian|vegan|(n.t|not) eat", 6, 9),
    _Topic(("location", "city", "lives_in"), r"(mov\w+|relocat\w+) (back )?to|(liv\w+|based) in", 7, 8),
    _Topic(("role", "job", "position"), r"promoted|join\w*|works?|working|started|left|leaving|role|job|head of", 8, 8),
    _Topic(("preference",), r"prefers?", 6, 8, transient=True),
)
_HEDGE = re.compile(
    r"(?<![a-z])(?:tentative(?:ly)?|provisional(?:ly)?|unconfirmed|not (?:yet )?confirmed|to be confirmed|tbc|proposed"
    r"|pencill?ed(?: in)?|maybe|perhaps|possibly|probably|might|(?-i:may)|^may(?= [a-z]))(?![a-z])|\?$",
    re.IGNORECASE,
)
_CHANGE = re.compile(r"\b(?:now|new|no longer|mov|relocat|promoted|join|start|left|leaving)", re.IGNORECASE)
_BAD_NEWS = re.compile(
    r"\b(?:not?|never|(?:is|are|was|has|have|does|did|wo|ca|do)n.?t|cancel\w*|postpon\w*|instead|refused|rejected|denied)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\bno\b|\bnot\b|n.t\b|\bleft\b", re.IGNORECASE)
_WEEKDAYS = stems(" ".join(calendar.day_name))
_QUESTION_WORDS = stems("still right ok okay good coming going happening confirm work finally")


def update_from_fact(claim: Claim, note: Note) -> NoteChange | None:
    """Return what a stated fact adds to a note, replaces or disputes. None if State has it already."""
    value = escape(capitalised(claim.title)).rstrip(".")
    topic = _topic(claim.title)
    is_sure = not _HEDGE.search(claim.title)
    key = next((key for key in topic.keys if key in note.state), topic.keys[0])
    old = note.state.get(key)
    if old is None:
        return NoteChange(value, sentence(value), (_fact(key, value, topic, is_sure),))
    if _says_the_same(old, claim.title) and not (is_sure and _is_tentative(old)):
        return None
    disputed = note.state.get(key + DISPUTED)
    is_owners_word = any("-said://" in source for source in old.sources)
    if _is_tentative(old) or topic.transient or (is_sure and _CHANGE.search(claim.title) and not is_owners_word):
        facts = [_fact(key, value, topic, is_sure)]
        if disputed:
            facts.append(Fact(key=key + DISPUTED, operation="DELETE"))
        return NoteChange(value, f"{sentence(value)} Before: {sentence(old.value)}", tuple(facts))
    if disputed and _says_the_same(disputed, claim.title):
        return None
    dispute = _fact(key + DISPUTED, value, topic, is_sure)
    return NoteChange(value, f"{sentence(value)} This contradicts: {sentence(old.value)}", (dispute,))


def update_from_owner(said: str, name: str, note: Note) -> NoteChange | None:
    """Return what the owner's own words add to a note. They replace a fact only if they say that it has changed."""
    value = escape(capitalised(said)).rstrip(".")
    if any(unescape(bullet.value).casefold() == unescape(value).casefold() for bullet in note.state.values()):
        return None
    topic = _topic(said)
    key = next((key for key in topic.keys if key in note.state), topic.keys[0])
    old = note.state.get(key)
    replaces = old and (key == "away" or _is_tentative(old) or _CHANGE.search(said))
    if key.startswith(OTHER_TOPIC) or (old and not replaces):
        words = [word for word in plain_words(said) if word not in plain_words(name)]
        keys = (OTHER_TOPIC + "_".join(words[:count])[:60] for count in range(2, len(words) + 2))
        key = next((key for key in keys if key not in note.state), f"{OTHER_TOPIC}{len(note.state)}")
        old = None
    summary = sentence(value) + (f" Before: {sentence(old.value)}" if old else "")
    return NoteChange(value, summary, (_fact(key, value, topic, not _HEDGE.search(said)),))


def update_from_answer(claim: Claim, note: Note, name: str) -> NoteChange | None:
    """Return what an answer to the owner settles: a yes confirms a tentative fact, and joy resolves a blocker."""
    if claim.facts.by_owner or not claim.facts.answers_proposal or _BAD_NEWS.search(claim.title):
        return None
    if claim.kind == "confirmed":
        if tentative := _only_match(claim, filter(_is_tentative, note.state.values())):
            return _confirmed(tentative, name)
    elif claim.facts.known_sender and (blocker := _only_match(claim, filter(is_blocker, note.state.values()))):
        return _resolved(blocker, name)
    return None


def is_blocker(bullet: Bullet) -> bool:
    """Whether a bullet holds a blocker that is not resolved."""
    return "block" in bullet.key and not re.match(r"\W*(?:resolved|none|$)", bullet.value, re.IGNORECASE)


def _is_tentative(bullet: Bullet) -> bool:
    return bool(_HEDGE.search(bullet.key) or _HEDGE.search(bullet.value)) and not bullet.key.endswith(DISPUTED)


def _topic(title: str) -> _Topic:
    known = (topic for topic in _TOPICS if re.search(rf"\b(?:{topic.pattern})\b", title, re.IGNORECASE))
    key = "_".join(plain_words(_HEDGE.sub("", title))[:2])[:60] or "remark"
    # A sender's words must never name a key that means something to Pulse, such as `stage` or `next_action`.
    return next(known, _Topic((OTHER_TOPIC + key,), "", 6, 7, transient=True))


def _fact(key: str, value: str, topic: _Topic, is_sure: bool) -> Fact:
    fields = {"key": key, "route": "state_log", "importance": topic.importance, "durability": topic.durability}
    stated = {"value": value, "confidence": 8} if is_sure else {"value": f"{value} (tentative)", "confidence": 7}
    return Fact.model_validate(fields | stated)


def _says_the_same(bullet: Bullet, title: str) -> bool:
    old, new = (content_stems(_HEDGE.sub("", text)) for text in (unescape(bullet.value), title))
    return bool(_NEGATION.search(bullet.value)) == bool(_NEGATION.search(title)) and (new <= old or old <= new)


def _only_match(claim: Claim, bullets: Iterable[Bullet]) -> Bullet | None:
    """Return the bullet that an answer fits best. None if none fits, or several fit equally."""
    scored = [(score, bullet) for bullet in bullets if (score := _fit(claim, bullet))]
    best = max((score for score, _ in scored), default=0)
    matches = [bullet for score, bullet in scored if score == best]
    return matches[0] if len(matches) == 1 else None


def _fit(claim: Claim, bullet: Bullet) -> float:
    """Score how well a bullet fits what was answered. 0 if they differ too much, or name different weekdays."""
    bullet_text = _HEDGE.sub("", f"{bullet.key.replace('_', ' ')} {bullet.value}")
    asked, noted = (content_stems(text, claim.person) - _QUESTION_WORDS for text in (claim.title, bullet_text))
    if asked & _WEEKDAYS and noted & _WEEKDAYS and not asked & noted & _WEEKDAYS:
        return 0
    if claim.kind == "resolved":
        return len((asked & noted) - stems("blocker blocked stuck waiting held") - _WEEKDAYS)
    likeness = overlap(asked, noted)
    return likeness if likeness >= SAME_THING else 0


def _confirmed(bullet: Bullet, name: str) -> NoteChange:
    key = _HEDGE.sub("confirmed", bullet.key)
    unhedged = " ".join(re.sub(r"\( *\)", "", _HEDGE.sub("", bullet.value)).split()).strip(" ,;:—–-")
    if bullet.value[:1].isupper():
        unhedged = capitalised(unhedged)
    value = f"{unhedged} (confirmed)" if unhedged else "confirmed"
    facts = [Fact(key=key, value=value, importance=8, durability=6, confidence=9, kind="decision")]
    if key != bullet.key:
        facts.append(Fact(key=bullet.key, operation="DELETE"))
    label = "" if key.startswith(OTHER_TOPIC) else key.replace("_", " ")
    what = f"{unhedged} ({label})" if unhedged and label else unhedged or label
    return NoteChange(f"Confirmed: {what}", f"{name} said yes to your question: {what}.", tuple(facts))


def _resolved(bullet: Bullet, name: str) -> NoteChange:
    value = f"resolved — {bullet.value}"
    fact = Fact(key=bullet.key, value=value, importance=8, durability=6, confidence=7, kind="decision")
    return NoteChange("Blocker resolved", f"{name} cheered your news about: {sentence(bullet.value)}", (fact,))
