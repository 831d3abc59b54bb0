"""What is open between the owner and other people, in both directions."""

from typing import NamedTuple

from canon.records import Record
from canon.tasks import Scope
from canon.text import slug_words
from pulse.language.names import first_name, name_words, same_name
from pulse.language.phrasing import listed
from pulse.replies.context import Command, ReplyContext, UnclearError
from pulse.replies.finding.people import people_named
from pulse.replies.finding.targets import RECORD_KINDS, is_pronoun, record_of
from pulse.replies.questions.lists import MOST_LISTED, RowGroup
from pulse.replies.questions.wording import by_date, section_of, unanswered_section
from pulse.tasks.matching import waits_on
from pulse.voice.unanswered import awaiting_reply

_MOST_NAMED = 3
_MOST_BY_TITLE = 50


class Dealings(NamedTuple):
    """What is open with some people, nearest date first. A list may be cut short, and its count is not."""

    owed: list[Record]
    owed_count: int
    awaited: list[Record]
    """The waits on them, and the Tasks that they hold up."""


def people_meant(context: ReplyContext, command: Command) -> list[str]:
    """Return whom a question is about: by name, else the person of what was last spoken of. Otherwise ask."""
    typed = command.person or command.text or command.target
    if name_words(typed) and not is_pronoun(typed):
        return people_named(context, typed) or [typed[:60]]  # Titles may still name them.
    subjects = [subject for subject in context.topic.it if subject.kind in RECORD_KINDS]
    records = [record_of(context.canon, subject, must_be_open=False) for subject in subjects]
    people = {person for record in records for person in record.people}
    if len(people) != 1:
        raise UnclearError("Whom do you mean? Say their name.", command)
    return list(people)


def names_of(people: list[str]) -> str:
    return listed(people[:_MOST_NAMED], len(people))


def dealings_with(context: ReplyContext, people: list[str]) -> Dealings:
    tasks = context.canon.tasks
    spellings = [name for name in tasks.people() if any(same_name(name, person) for person in people)]
    count, theirs = tasks.open_for(spellings, _MOST_BY_TITLE)
    named = _naming(context, people, [task.record for task in theirs])
    held_up = [task.record for task in tasks.waiting(_MOST_BY_TITLE) if _is_held_up_by(task.next_action or "", people)]
    waits = waits_on(people, context.canon.index.open_waits())
    owed = [record for record in (*(task.record for task in theirs), *named) if record not in held_up]
    return Dealings(by_date(owed), len(owed) + count - len(theirs), by_date([*waits, *held_up]))


def open_sections(context: ReplyContext, people: list[str]) -> list[RowGroup]:
    """Return what the owner owes some people, what they owe, and their messages that have no reply."""
    view, dealings = context.orientation, dealings_with(context, people)
    entries = [entry for entry in awaiting_reply(view) if any(same_name(entry.person, person) for person in people)]
    return [
        section_of(context, f"You owe {names_of(people)}" if len(people) == 1 else "You owe", *dealings[:2]),
        section_of(context, "You are waiting for", dealings.awaited),
        unanswered_section(view, entries),
    ]


def _naming(context: ReplyContext, people: list[str], known: list[Record]) -> list[Record]:
    """Return the open Tasks that are for nobody but name one of the people, as "Call Dad" does."""
    words = {first_name(person) if person.istitle() else person for person in people[:MOST_LISTED]}
    found = (task.record for task in context.canon.tasks.with_title_like(words, Scope.FOR_NOBODY, _MOST_BY_TITLE))
    return [record for record in found if record not in known and _names_any(record.title, people)]


def _names_any(title: str, people: list[str]) -> bool:
    """Whether a title names someone. "Mark the essays" does not, since any title begins with a capital."""
    later_words = set(slug_words(title.partition(" ")[2]))
    return any(name_words(first_name(person)) <= later_words or title.startswith(f"{person}'") for person in people)


def _is_held_up_by(next_action: str, people: list[str]) -> bool:
    return next_action.startswith("Wait") and _names_any(next_action, people)
