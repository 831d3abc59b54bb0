"""Decides what a stated fact changes in a note's State. Code does this, the same for every judge."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from difflib import get_close_matches

from canon.markdown.note import Bullet, Note
from canon.text import escape, slug_words, unescape
from pulse.judge.findings import Told, Topic
from pulse.judge.told import likeness
from pulse.language.absences import Absence
from pulse.language.differences import days, is_negated, names, numbers, swaps_a_word
from pulse.language.hedges import is_hedged, without_hedges
from pulse.language.phrasing import capitalised, sentence
from pulse.language.tokens import plain_words, shared_ratio, word_keys
from pulse.notes.away import AWAY, absence_of, is_away_key, is_over, spell_days
from pulse.notes.loops import has_passed
from pulse.notes.payload import Fact

DISPUTED = "_disputed"
"""Ends the key of a value that contradicts a fact. Both stand until the owner or a clear change settles it."""
OTHER_TOPIC = "told_"
"""Begins the key of a fact on none of the known topics."""
_NEAR_MATTER, _SAME_MATTER, _SAME_WORDS = 0.25, 0.5, 0.8
"""Degrees of likeness between two values."""
_MORE_IF_SHARED, _RESPELLED = 0.15, 0.8
_FOLLOWS_UP_WITHIN = timedelta(days=14)
_DAY = timedelta(days=1)
_OFFICE = re.compile(r"\b(?:offices?|desk|bureaux?|locaux|kantoor|büros?|oficinas?|despacho)\b", re.IGNORECASE)
_BLOCKED = re.compile(
    r"\W*(?:(?:still )?(?:blocked|stuck|held up|on hold|waiting (?:on|for))|bloqu|en attente|geblokkeerd|wacht op"
    r"|blockiert|wartet auf|a la espera)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class NoteChange:
    """One entry for a note's Log, with the facts that it changes in State."""

    title: str
    summary: str
    facts: tuple[Fact, ...] = ()
    extends: str | None = None


@dataclass(frozen=True, slots=True)
class _Place:
    """Where State keeps a topic."""

    keys: tuple[str, ...]
    """The first is used unless the note has one of the others."""
    importance: int
    durability: int
    room: int = 1
    """How many values stand side by side. The oldest then gives way, and stays in the Log."""
    is_exclusive: bool = False
    """Another value on the same matter contradicts it, unless that tells of a change."""


_PLACES: dict[Topic, _Place] = {
    "away": _Place((AWAY,), 8, 5, room=3),
    "role": _Place(("role", "job", "position"), 8, 8, room=3, is_exclusive=True),
    "home": _Place(("location", "city", "lives_in"), 7, 8, is_exclusive=True),
    "preference": _Place(("preference",), 6, 8, room=3),
    "diet": _Place(("diet",), 6, 9, room=3),
    "health": _Place(("health",), 8, 6, room=3),
    "decision": _Place(("decision",), 8, 7, room=3),
    "blocker": _Place(("blocker",), 8, 5, room=3),
    "deal": _Place(("news",), 9, 6),
    "plan": _Place(("plan",), 7, 5, room=3),
}


@dataclass(frozen=True, slots=True)
class Statement:
    """A fact as someone put it."""

    words: str
    told: Told
    day: date
    by_owner: bool = False


def update_from(statement: Statement, note: Note) -> NoteChange | None:
    """Return what a statement adds to a note, replaces or disputes. None if State has it already."""
    told, place = statement.told, _place_for(statement)
    first_key = next((key for key in place.keys if key in note.state), place.keys[0])
    keys = [first_key, *(f"{first_key}_{number}" for number in range(2, place.room + 1))]
    held = [note.state[key] for key in keys if key in note.state]
    if any(_is_repeated(statement, bullet) for bullet in held):
        return None
    followed = _followed(statement, held)
    if place.is_exclusive and followed and _contradicts(statement, followed):
        return _disputed(statement, place, followed, note.state.get(followed.key + DISPUTED))
    free_key = next((key for key in keys if key not in note.state), None)
    old = followed or next((bullet for bullet in held if _is_spent(bullet, statement.day)), None)
    if not old and not free_key:
        old = min(held, key=lambda bullet: bullet.day or date.min)
    facts = [_fact(old.key if old else free_key or first_key, statement, place, _days(told.days, followed))]
    if old and old.key + DISPUTED in note.state:
        facts.append(Fact(key=old.key + DISPUTED, operation="DELETE"))
    said = _said(statement)
    is_one_event = followed and (told.topic not in ("home", "role", "deal") or _is_same_matter(statement, followed))
    if followed and is_one_event and (source := _entry_to_extend(followed, note, statement.day)):
        return NoteChange(said, sentence(f"{statement.day}: {said}"), tuple(facts), extends=source)
    before = f" Before: {sentence(old.value)}" if old and old is followed else ""
    return NoteChange(said, sentence(said) + before, tuple(facts))


def is_blocker(bullet: Bullet) -> bool:
    """Whether a bullet, under any key, holds a blocker that is not resolved."""
    if re.match(r"\W*(?:resolved|none|$)", bullet.value, re.IGNORECASE):
        return False
    return "block" in bullet.key or bool(_BLOCKED.match(bullet.value))


def is_tentative(bullet: Bullet) -> bool:
    return (is_hedged(bullet.key) or is_hedged(bullet.value)) and not bullet.key.endswith(DISPUTED)


def _place_for(statement: Statement) -> _Place:
    told = statement.told
    if told.topic == "home" and _OFFICE.search(statement.words):
        return replace(_PLACES["home"], keys=("office",))
    # A sender's words must never name a key that means something to Pulse, such as `stage` or `next_action`.
    opening = "_".join(plain_words(without_hedges(statement.words))[:2])[:60] or "remark"
    return _PLACES.get(told.topic, _Place((OTHER_TOPIC + opening,), 6, 7, room=99))


def _said(statement: Statement) -> str:
    return escape(capitalised(statement.words)).rstrip(".")


def _fact(key: str, statement: Statement, place: _Place, absence: Absence | None = None) -> Fact:
    value = f"{spell_days(absence)} — {_said(statement)}" if absence else _said(statement)
    fields = {"key": key, "route": "state_log", "importance": place.importance, "durability": place.durability}
    is_sure = not statement.told.is_hedged
    stated = {"value": value, "confidence": 8} if is_sure else {"value": f"{value} (tentative)", "confidence": 7}
    return Fact.model_validate(fields | stated)


def _days(new: Absence | None, followed: Bullet | None) -> Absence | None:
    """Return an absence's days. "I'm back on the 27th" keeps the first day of the absence that it follows up."""
    old = absence_of(followed) if followed else None
    if not new or not old:
        return new
    if new.first is None and old.first and new.last and old.first <= new.last:
        return new._replace(first=old.first)
    return new._replace(last=old.last) if new.last is None and new.first == old.first else new


def _is_repeated(statement: Statement, bullet: Bullet) -> bool:
    if is_tentative(bullet) and not statement.told.is_hedged:
        return False
    if statement.told.days:
        old = absence_of(bullet)
        return bool(old) and _is_same_matter(statement, bullet) and _days(statement.told.days, bullet) == old
    new, known = without_hedges(statement.words), without_hedges(unescape(bullet.value))
    if is_negated(new) != is_negated(known) or not numbers(new) <= numbers(known):
        return False
    new_keys, known_keys = word_keys(new).keys(), word_keys(known).keys()
    # "Ghent" is borne out by "I live in Ghent", and not by "I am leaving Ghent".
    is_borne_out = statement.told.topic in ("home", "role") and known_keys <= new_keys and not statement.told.is_change
    if new_keys <= known_keys or is_borne_out:
        return True
    # A translation respells names, as "Gent" does "Ghent".
    has_new_name = any(not get_close_matches(name, slug_words(known), cutoff=_RESPELLED) for name in names(new))
    if statement.told.topic == "home" and names(new) and not has_new_name and not statement.told.is_change:
        return True
    is_changed = has_new_name or swaps_a_word(new, known) or not days(new) <= days(known)
    # Sentences with few words in common are alike for their meaning, and not for those words.
    return not is_changed and likeness(new, known) >= _SAME_WORDS + shared_ratio(new, known) * _MORE_IF_SHARED


def _followed(statement: Statement, held: list[Bullet]) -> Bullet | None:
    """Return the bullet of which a statement gives the later state."""
    told = statement.told
    if same := next((bullet for bullet in held if _is_same_matter(statement, bullet)), None):
        return same
    if told.topic in ("home", "deal") or (told.topic == "role" and told.is_change):
        return held[0] if held else None
    current = [bullet for bullet in held if not _is_spent(bullet, statement.day)]
    if told.is_change and len(current) == 1 and told.topic in ("away", "decision", "preference", "plan"):
        is_near = told.topic == "away" or likeness(statement.words, unescape(current[0].value)) >= _NEAR_MATTER
        return current[0] if is_near else None
    return None


def _is_same_matter(statement: Statement, bullet: Bullet) -> bool:
    if statement.told.topic in ("other", "diet"):
        return False  # These add up, however alike they sound.
    if statement.told.topic == "away":
        return _is_same_absence(statement, bullet)
    known = unescape(bullet.value)
    # Whoever has decided to sell the car, and then the house, sells both.
    is_another = statement.told.topic in ("decision", "blocker") and swaps_a_word(statement.words, known)
    return not is_another and likeness(statement.words, known) >= _SAME_MATTER


def _is_same_absence(statement: Statement, bullet: Bullet) -> bool:
    new, old = statement.told.days, absence_of(bullet)
    if not new or not old:
        return not new and not old
    # An absence with only an end is the present one, or one that was told of just now.
    start = new.first or (statement.day if bullet.day != statement.day else old.first or statement.day)
    if new.first is None and old.first and old.last and new.last and old.first <= new.last <= old.last + 7 * _DAY:
        return True
    overlaps = start <= (old.last or date.max - _DAY) + _DAY and (old.first or date.min) <= (new.last or start) + _DAY
    return overlaps and not is_over(old, statement.day - _DAY)


def _is_spent(bullet: Bullet, today: date) -> bool:
    if is_away_key(bullet.key):
        absence = absence_of(bullet)
        return is_over(absence, today) if absence else has_passed(bullet, today)
    return bullet.key.startswith("blocker") and not is_blocker(bullet)


def _entry_to_extend(bullet: Bullet, note: Note, today: date) -> str | None:
    """Return the source of the recent Log entry that a bullet came from."""
    recent = (entry for entry in note.entries if entry.day and timedelta(0) <= today - entry.day <= _FOLLOWS_UP_WITHIN)
    return next((entry.sources[0] for entry in recent if set(entry.sources) & set(bullet.sources)), None)


def _contradicts(statement: Statement, old: Bullet) -> bool:
    if is_tentative(old) or (statement.by_owner and not statement.told.is_hedged):
        return False
    is_owners_word = any("-said://" in source for source in old.sources)
    return is_owners_word or statement.told.is_hedged or not statement.told.is_change


def _disputed(statement: Statement, place: _Place, old: Bullet, dispute: Bullet | None) -> NoteChange | None:
    if dispute and _is_repeated(statement, dispute):
        return None
    said = _said(statement)
    fact = _fact(old.key + DISPUTED, statement, place)
    return NoteChange(said, f"{sentence(said)} This contradicts: {sentence(old.value)}", (fact,))
