"""Whether what the owner types, in English, is about the same thing as a title."""

import calendar

from pulse.words import overlap_ratio, stem, stems

SAME = 0.66

_MONTHS = {stem(name.lower()) for name in calendar.month_name if name}
_VAGUE = stems(
    """attachment both copy date deadline doc document everything file look matter pdf request something stuff task
    thing version"""
)
_VERB_FAMILIES = [
    stems(family)
    for family in (
        "send share forward email mail give resend return submit provide post upload deliver pass drop bring",
        "review check read proofread comment",
        "write draft prepare make create finish complete update",
        "book reserve schedule arrange organize organise",
        "pay settle transfer wire refund",
        "call phone ring",
        "buy order pick grab collect fetch",
        "cancel",
        "fix repair",
    )
]


def content_stems(text: str, *people: str | None) -> set[str]:
    """What a text speaks of, leaving out the people concerned and words that could mean anything."""
    return stems(text) - stems(" ".join(filter(None, people))) - _VAGUE


def object_of(title: str, *people: str | None) -> set[str]:
    """What a to-do is about, which is all but its verb."""
    return content_stems(title.partition(" ")[2], *people)


def overlap(some: set[str], others: set[str]) -> float:
    """From 0 to 1. The March invoice is not the April invoice, so differing months or numbers make it 0."""
    marks, other_marks = _marks(some), _marks(others)
    return 0 if marks - other_marks and other_marks - marks else overlap_ratio(some, others)


def todo_likeness(title: str, other: str, *people: str | None) -> float:
    """How alike two to-dos are. To review a thing is only half like sending it."""
    objects = object_of(title, *people), object_of(other, *people)
    verbs = [stem(one.partition(" ")[0].lower()) for one in (title, other)]
    family, other_family = (next((family for family in _VERB_FAMILIES if verb in family), {verb}) for verb in verbs)
    if not any(objects):
        return float(family == other_family)
    differ = family != other_family and family in _VERB_FAMILIES and other_family in _VERB_FAMILIES
    return overlap(*objects) / (2 if differ else 1)


def _marks(words: set[str]) -> set[str]:
    return {word for word in words if word in _MONTHS or any(char.isdigit() for char in word)}
