"""What a claim about a person makes of a note's State. Code decides this from its few words, for every judge."""

import calendar
import re
from dataclasses import dataclass

from canon.markdown.note import Bullet, Note
from canon.text import escape, unescape
from pulse.judge.findings import Claim
from pulse.language.english import SAME, content_stems, overlap
from pulse.language.phrasing import sentence
from pulse.language.tokens import plain_words, stems
from pulse.notes.payload import Fact

DISPUTED = "_disputed"
"""Ends the key of what contradicts a fact, which stands beside it until the owner or a clear change settles it."""


@dataclass(frozen=True, slots=True)
class _Topic:
    keys: tuple[str, ...]
    """The first is used unless the note has one of the others."""
    words: str
    importance: int
    durability: int
    passing: bool = False
    """A new one follows the last, and does not contradict it."""


_TOPICS = (
    _Topic(("blocker",), r"blocked|stuck|held up", 8, 5, passing=True),
    _Topic(("away",), r"on (\w+ )?(leave|holiday|vacation|sabbatical)|away|out of (the )?office|^off", 8, 5, True),
    _Topic(("health",), r"hospital|surgery|operation|pregnant|baby", 8, 6, passing=True),
    _Topic(("diet",), r"vegetarian|vegan|(n.t|not) eat", 6, 9),
    _Topic(("location", "city", "lives_in"), r"(mov\w+|relocat\w+) (back )?to|(liv\w+|based) in", 7, 8),
    _Topic(("role", "job", "position"), r"promoted|join\w*|works?|working|started|left|leaving|role|job|head of", 8, 8),
    _Topic(("preference",), r"prefers?", 6, 8, passing=True),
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
_TOLD = "told_"
_WEEKDAYS = stems(" ".join(calendar.day_name))
_ASKING = stems("still right ok okay good coming going happening confirm work finally")


@dataclass(frozen=True)
class NoteChange:
    """A Log entry's worth."""

    title: str
    summary: str
    facts: tuple[Fact, ...] = ()
    extends: str | None = None


def update_from_fact(claim: Claim, note: Note) -> NoteChange | None:
    """None if State has it already."""
    value = escape(claim.title[:1].upper() + claim.title[1:]).rstrip(".")
    topic, sure = _topic(claim.title), not _HEDGE.search(claim.title)
    key = next((key for key in topic.keys if key in note.state), topic.keys[0])
    old = note.state.get(key)

    def fact(key: str) -> Fact:
        ratings = {"importance": topic.importance, "durability": topic.durability, "confidence": 8 if sure else 7}
        said = {"key": key, "value": value if sure else f"{value} (tentative)", "route": "state_log"}
        return Fact.model_validate(said | ratings)

    if old is None:
        return NoteChange(value, sentence(value), (fact(key),))
    if _says_the_same(old, claim.title) and not (sure and is_tentative(old)):
        return None
    by_owner = any("-said://" in source for source in old.sources)
    if is_tentative(old) or topic.passing or (sure and _CHANGE.search(claim.title) and not by_owner):
        settled = [Fact(key=key + DISPUTED, operation="DELETE")] * (key + DISPUTED in note.state)
        return NoteChange(value, f"{sentence(value)} Before: {sentence(old.value)}", (fact(key), *settled))
    if (other := note.state.get(key + DISPUTED)) and _says_the_same(other, claim.title):
        return None
    return NoteChange(value, f"{sentence(value)} This contradicts: {sentence(old.value)}", (fact(key + DISPUTED),))


def update_from_answer(claim: Claim, note: Note, name: str) -> NoteChange | None:
    """A yes confirms the one tentative fact that was asked about, and joy at good news resolves the one blocker."""
    confirms = claim.kind == "confirmed"
    if claim.facts.by_owner or not claim.facts.answers_proposal or _BAD_NEWS.search(claim.title):
        return None
    open_facts = filter(is_tentative if confirms else is_blocker, note.state.values())
    scored = [(_fit(claim, bullet), bullet) for bullet in open_facts]
    best = max((score for score, _ in scored), default=0)
    fitting = [bullet for score, bullet in scored if score == best > 0]
    if len(fitting) != 1 or not (confirms or claim.facts.known_sender):
        return None
    return _confirmed(fitting[0], name) if confirms else _resolved(fitting[0], name)


def is_tentative(bullet: Bullet) -> bool:
    return bool(_HEDGE.search(bullet.key) or _HEDGE.search(bullet.value)) and not bullet.key.endswith(DISPUTED)


def is_blocker(bullet: Bullet) -> bool:
    return "block" in bullet.key and not re.match(r"\W*(?:resolved|none|$)", bullet.value, re.IGNORECASE)


def _confirmed(bullet: Bullet, name: str) -> NoteChange:
    key = _HEDGE.sub("confirmed", bullet.key)
    bare = " ".join(re.sub(r"\( *\)", "", _HEDGE.sub("", bullet.value)).split()).strip(" ,;:—–-")
    bare = bare[:1].upper() + bare[1:] if bullet.value[:1].isupper() else bare
    value = f"{bare} (confirmed)" if bare else "confirmed"
    facts = [Fact(key=key, value=value, importance=8, durability=6, confidence=9, kind="decision")]
    facts += [Fact(key=bullet.key, operation="DELETE")] * (key != bullet.key)
    about = "" if key.startswith(_TOLD) else key.replace("_", " ")
    what = f"{bare} ({about})" if bare and about else bare or about
    return NoteChange(f"Confirmed: {what}", f"{name} said yes to your question: {what}.", tuple(facts))


def _resolved(bullet: Bullet, name: str) -> NoteChange:
    fact = Fact(
        key=bullet.key, value=f"resolved — {bullet.value}", importance=8, durability=6, confidence=7, kind="decision"
    )
    return NoteChange("Blocker resolved", f"{name} cheered your news about: {sentence(bullet.value)}", (fact,))


def _topic(title: str) -> _Topic:
    known = (topic for topic in _TOPICS if re.search(rf"\b(?:{topic.words})\b", title, re.IGNORECASE))
    key = "_".join(plain_words(_HEDGE.sub("", title))[:2])[:60] or "remark"
    # A sender's words must never name a key that means something to Pulse, such as `stage` or `next_action`.
    return next(known, _Topic((_TOLD + key,), "", 6, 7, passing=True))


def _says_the_same(bullet: Bullet, title: str) -> bool:
    old, new = (content_stems(_HEDGE.sub("", text)) for text in (unescape(bullet.value), title))
    negated = {bool(re.search(r"\bno\b|\bnot\b|n.t\b|\bleft\b", text, re.IGNORECASE)) for text in (bullet.value, title)}
    return len(negated) == 1 and (new <= old or old <= new)


def _fit(claim: Claim, bullet: Bullet) -> float:
    asked = content_stems(claim.title, claim.person) - _ASKING
    held = content_stems(_HEDGE.sub("", f"{bullet.key.replace('_', ' ')} {bullet.value}"), claim.person) - _ASKING
    days = asked & _WEEKDAYS, held & _WEEKDAYS
    if all(days) and not set.intersection(*days):
        return 0
    if claim.kind == "resolved":
        return len((asked & held) - stems("blocker blocked stuck waiting held") - _WEEKDAYS)
    return alike if (alike := overlap(asked, held)) >= SAME else 0
