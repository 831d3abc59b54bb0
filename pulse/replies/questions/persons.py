"""Questions about a person: who they are, and where things stand with them."""

from datetime import date

from canon.people import People
from canon.records import Record
from pulse.clock import in_zone
from pulse.language.names import aliases
from pulse.replies.context import Command, ReplyContext, UnclearError
from pulse.replies.finding.people import people_named
from pulse.replies.questions.away import ABOUT_ABSENCE, absence_answer
from pulse.replies.questions.dealings import names_of, open_sections, people_meant
from pulse.replies.questions.lists import MOST_LISTED, as_answer, show_sections, the_rest
from pulse.replies.questions.meetings import next_meeting_line
from pulse.replies.questions.notes import facts_about, note_of
from pulse.replies.questions.wording import unseen_line

_MOST_CHOICES = 5
_OPEN_BESIDE_FACTS = 4


def between(context: ReplyContext, command: Command) -> str:
    people = people_meant(context, command)
    shown = show_sections(context, *open_sections(context, people))
    contact = _last_contact(context, people[0], note_of(context, people[0])) if len(people) == 1 else ""
    nothing = f"Nothing is open with {names_of(people)}. {contact}".strip()
    return as_answer(shown or nothing, next_meeting_line(context, people), unseen_line(context.orientation))


def who(context: ReplyContext, command: Command) -> str:
    # The answer to "Which Ana?" comes as the target.
    people = people_named(context, command.target) or people_meant(context, command)
    if len(people) > 1:
        choices = ", ".join(people[: min(len(people), _MOST_CHOICES) - 1])
        last = people[-1] if len(people) <= _MOST_CHOICES else "another"
        raise UnclearError(f"Whom do you mean: {choices} or {last}?", command)
    [person] = people
    if command.text == ABOUT_ABSENCE:
        return absence_answer(context, person)
    note = note_of(context, person)
    facts = facts_about(context, note) if note else []
    shown = facts[: MOST_LISTED - _OPEN_BESIDE_FACTS]
    still_open = show_sections(context, *open_sections(context, people), room=MOST_LISTED - len(shown))
    contact, meeting = _last_contact(context, person, note), next_meeting_line(context, people)
    if not (note or still_open or contact or meeting):
        return f"I know nobody called “{person}”."
    headline = f"{person} ({note.path})." if note else f"{person}. You have no note on them."
    return as_answer(headline, *shown, *the_rest(len(shown), len(facts)), contact, still_open, meeting)


def _last_contact(context: ReplyContext, person: str, note: Record | None) -> str:
    """Say when the latest message passed. The note may know of later contact, by another way."""
    alias, _ = aliases(person, context.home.keyed_hash)
    noted = date.fromisoformat(note.fields["last_contact"]) if note and "last_contact" in note.fields else None
    for entry in People(context.canon.db).entries([alias] if alias else [], limit=1):
        day = in_zone(entry.at, context.config.zone).date()
        if not noted or noted <= day:
            writer = "you wrote" if entry.from_owner else "they wrote"
            return f"Last contact: {context.time_name(day)}, when {writer} ({entry.ref})."
    return f"Last contact: {context.time_name(noted)}." if noted else ""
