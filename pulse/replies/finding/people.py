"""Finds the people whom a typed name means, among those of Tasks, waits, notes, meetings and unanswered messages."""

import re

from canon.kinds import file_stem
from pulse.language.names import first_name, name_words, names_person, same_name
from pulse.replies.context import ReplyContext
from pulse.replies.finding.meetings import spelt_like

_POSSESSIVE = re.compile(r"['’]s?$", re.IGNORECASE)


def people_named(context: ReplyContext, typed: str, *, allow_typos: bool = True) -> list[str]:
    """Return the full names that a name, a part of one or a note's alias fits. Only failing those is it a typo.

    What is written down must allow none: Anna may be new, and no slip for Ana.
    """
    if not (words := name_words(_POSSESSIVE.sub("", typed.strip()))):
        return []
    known = _known_names(context)
    found = {name for spelling, name in known.items() if words <= spelling}
    if len(words) > 1 and words in known:
        return [known[words]]
    if not found and allow_typos:
        every_word = set().union(*known)
        choices = [spelt_like(word, every_word) for word in words]
        found = {name for spelling, name in known.items() if all(map(spelling.intersection, choices))}
    found = found or {name for name in known.values() if same_name(name, typed)}  # Known by a first name alone.
    # The "Ana" of a Task that the owner typed is no other person than Ana Silva.
    return sorted(name for name in found if not any(_is_short_for(name, other) for other in found))


def whole_name(context: ReplyContext, typed: str) -> str:
    """Return a name in full if one person has it, and otherwise as it was typed, with capitals."""
    people = people_named(context, typed, allow_typos=False)
    if len(people) == 1:
        return people[0]
    return typed.title() if typed.islower() else typed


def known_person_in(context: ReplyContext, errand: str) -> str:
    """Return the one person of a Task whom an errand names after its verb, if there is one."""
    named = [person for person in context.canon.tasks.people() if names_person(errand.partition(" ")[2], person)]
    return named[0] if len(named) == 1 else ""


def known_person_at_start(context: ReplyContext, sentence: str) -> str:
    """Return the one known person with whose first name a sentence begins, as "Tom is away" does."""
    first = sentence.partition(" ")[0]
    people = [name for name in people_named(context, first, allow_typos=False) if first_name(name) == first]
    return people[0] if len(people) == 1 else ""


def _known_names(context: ReplyContext) -> dict[frozenset[str], str]:
    """Return each person's name by the words of every name that they go by. A note's spelling wins."""
    canon, view = context.canon, context.orientation
    names = [person for agenda in view.agendas.values() for meeting in agenda.meetings for person in meeting.people]
    names += [one.end.person for one in view.loose_ends if one.end.person and one.end.kind != "notice"]
    names += [person for wait in canon.index.open_waits() for person in wait.people]
    known = {name_words(name): name for name in (*names, *canon.tasks.people())}
    notes = {file_stem(path): aliases for path, aliases in canon.index.names_of_people().items()}
    known |= {name_words(alias): name for name, aliases in notes.items() for alias in aliases}
    return known | {name_words(name): name for name in notes}


def _is_short_for(name: str, other: str) -> bool:
    return name_words(name) < name_words(other) and same_name(name, other)
