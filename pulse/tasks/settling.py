"""Decides what a yes, a cheer, good news or a thank-you settles among the facts that a note has open."""

import re
from collections.abc import Iterable
from datetime import date

from canon.markdown.note import Bullet, Note
from canon.text import unescape
from pulse.judge.findings import Claim
from pulse.judge.told import likeness
from pulse.language.days import MONTHS, WEEKDAYS
from pulse.language.differences import days
from pulse.language.english import SAME_THING, content_stems, overlap
from pulse.language.hedges import without_hedges
from pulse.language.phrasing import capitalised, sentence
from pulse.language.tokens import stems
from pulse.notes.away import absence_of, is_away_key, is_over
from pulse.notes.meetings import facts_of_held_meeting
from pulse.notes.payload import Fact
from pulse.tasks.facts import OTHER_TOPIC, NoteChange, is_blocker, is_tentative

_SAME_BY_MEANING = 0.45
"""The likeness from which an answer is about a bullet that has other words, as in another language."""
_CLEAR_LEAD = 0.08
_BAD_NEWS = re.compile(
    r"\b(?:not?|never|(?:is|are|was|has|have|does|did|wo|ca|do)n.?t|cancel\w*|postpon\w*|instead|refused|rejected|denied)\b",
    re.IGNORECASE,
)
_OF_ANY_MATTER = stems(
    """still right ok okay good coming going ahead happening confirm work finally blocker blocked stuck waiting held
    until morning afternoon today yesterday week came plan granted issued approved arrived got received cleared released
    signed sorted fixed news great"""
)


def update_from_answer(claim: Claim, note: Note, name: str, day: date) -> NoteChange | None:
    """Return what a message settles: a tentative fact, a blocker, an absence, or a meeting that was planned."""
    facts = claim.facts
    if facts.by_owner or (claim.kind == "met" and not facts.to_owner):
        return None
    if claim.kind == "met":
        held = tuple(facts_of_held_meeting(note, day, claim.title))
        return NoteChange("Meeting took place", f"{name} wrote of your meeting as held.", held) if held else None
    if claim.kind in ("back", "staying"):
        return _ended(claim, note, name, day)
    if not (facts.answers_proposal or claim.kind == "cleared") or _BAD_NEWS.search(claim.title):
        return None
    if claim.kind == "confirmed":
        tentative = _only_match(claim, filter(is_tentative, note.state.values()))
        return _confirmed(tentative, name) if tentative else None
    blocker = _only_match(claim, filter(is_blocker, note.state.values())) if facts.known_sender else None
    return _resolved(blocker, name, is_own_news=claim.kind == "cleared") if blocker else None


def _only_match(claim: Claim, bullets: Iterable[Bullet]) -> Bullet | None:
    """Return the bullet that an answer is about. None if it fits none, or two about as well."""
    fits = sorted(((_fit(claim, bullet), bullet) for bullet in bullets), key=lambda pair: -pair[0])
    runner_up = fits[1][0] if len(fits) > 1 else 0
    return fits[0][1] if fits and fits[0][0] - runner_up >= _CLEAR_LEAD else None


def _fit(claim: Claim, bullet: Bullet) -> float:
    """Score how well a bullet fits what was answered. 0 if they differ too much, or in a day or a number."""
    label = "" if re.fullmatch(rf"(?:blocker|plan)[_\d]*|{OTHER_TOPIC}.*", bullet.key) else bullet.key.replace("_", " ")
    noted = without_hedges(f"{label} {unescape(bullet.value)}")
    days_asked, days_noted = (days(text).intersection(WEEKDAYS) for text in (claim.title, noted))
    if claim.kind == "confirmed" and days_asked and days_noted and days_asked.isdisjoint(days_noted):
        return 0
    asked_stems, noted_stems = (content_stems(text, claim.person) - _OF_ANY_MATTER for text in (claim.title, noted))
    shared, alike = overlap(asked_stems, noted_stems), likeness(claim.title, noted)
    if shared >= SAME_THING:
        return shared + alike
    # The driving licence is very like the export licence, and lunch like dinner. So meaning decides only where no
    # word is shared, and confirms only a question in another language.
    may_differ_in_words = claim.kind != "confirmed" or claim.language not in (None, "en")
    return alike if may_differ_in_words and not asked_stems & noted_stems and alike >= _SAME_BY_MEANING else 0


def _ended(claim: Claim, note: Note, name: str, day: date) -> NoteChange | None:
    """Take out the absence that someone is back from, or the one to come that they call off."""
    months = days(claim.title).intersection(MONTHS)
    meant = []
    for bullet in note.state.values():
        absence = absence_of(bullet) if is_away_key(bullet.key) else None
        if not absence or is_over(absence, day):
            continue
        has_begun = (absence.first or day) <= day
        its_months = {MONTHS[end.month - 1] for end in absence[:2] if end}
        fits_month = not months or bool(months & its_months)
        is_meant = has_begun if claim.kind == "back" else fits_month
        if is_meant:
            meant.append(bullet)
    if len(meant) != 1:
        return None
    title, what = ("Back", "is back") if claim.kind == "back" else ("Absence called off", "will not be away after all")
    ended = Fact(key=meant[0].key, operation="DELETE")
    return NoteChange(title, f"{name} {what}. Before: {sentence(meant[0].value)}", (ended,))


def _confirmed(bullet: Bullet, name: str) -> NoteChange:
    key = without_hedges(bullet.key, "confirmed")
    unhedged = without_hedges(bullet.value)
    if bullet.value[:1].isupper():
        unhedged = capitalised(unhedged)
    value = f"{unhedged} (confirmed)" if unhedged else "confirmed"
    facts = [Fact(key=key, value=value, importance=8, durability=6, confidence=9, kind="decision")]
    if key != bullet.key:
        facts.append(Fact(key=bullet.key, operation="DELETE"))
    label = "" if key.startswith(OTHER_TOPIC) else key.replace("_", " ")
    what = f"{unhedged} ({label})" if unhedged and label else unhedged or label
    return NoteChange(f"Confirmed: {what}", f"{name} said yes to your question: {what}.", tuple(facts))


def _resolved(bullet: Bullet, name: str, *, is_own_news: bool) -> NoteChange:
    value = f"resolved — {bullet.value}"
    fact = Fact(key=bullet.key, value=value, importance=8, durability=6, confidence=7, kind="decision")
    how = "had good news about" if is_own_news else "cheered your news about"
    return NoteChange("Blocker resolved", f"{name} {how}: {sentence(bullet.value)}", (fact,))
