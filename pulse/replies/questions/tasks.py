"""Questions about one Task or wait: where it stands, and whether it came."""

from datetime import datetime

from canon.kinds import Kind
from canon.markdown.document import Document
from canon.records import Record
from pulse.clock import in_zone
from pulse.language.names import same_name
from pulse.language.phrasing import labelled, listed, sentence, shortened
from pulse.replies.context import Command, ReplyContext, Subject
from pulse.replies.finding.meetings import find_meetings
from pulse.replies.finding.people import people_named
from pulse.replies.finding.targets import match_title, may_be_title, record_of, subjects_of
from pulse.replies.questions import meetings, persons
from pulse.replies.questions.lists import as_answer, show_sections
from pulse.replies.questions.wording import due_words, on_day, section_of, source_line, state_of, title_of, unseen_line
from pulse.tasks.closings import closing_revision
from pulse.tasks.notices import reminder_time
from pulse.tasks.service import logged_events

_LATEST_NOTES = 3
_NOTE_CHARS = 200


def about(context: ReplyContext, command: Command) -> str:
    if not command.target and command.text:
        return meetings.meeting(context, command)
    if not command.target and command.person:
        return persons.between(context, command)
    records = by_title(context, command)
    if not records and may_be_title(command.target) and find_meetings(context.orientation, command.target):
        return meetings.meeting(context, command)
    return standing(context, records or records_meant(context, command))


def standing(context: ReplyContext, records: list[Record]) -> str:
    """Say where one Task or wait stands, or list several."""
    if len(records) > 1:
        return show_sections(context, section_of(context, "These fit", records))
    [record] = records
    context.speak_of(Subject.of(record))
    events = logged_events(Document(context.canon.records.text(record)))[1:][-_LATEST_NOTES:]
    notes = [f"- {context.time_name(day)}: {shortened(event, _NOTE_CHARS)}" for day, event in events]
    if not record.is_open:
        return as_answer(_closed_line(context, record), *notes[:-1], source_line(context, record))
    if record.kind is Kind.TASK:
        return as_answer(*_open_task_lines(context, record), *notes, source_line(context, record))
    headline = f"Not yet: “{title_of(record)}” is still open, and {_deadline(context, record)}."
    return as_answer(headline, *notes, source_line(context, record), unseen_line(context.orientation))


def records_meant(context: ReplyContext, command: Command) -> list[Record]:
    """Return the Tasks and waits that a question is about, open or closed, or ask."""
    if found := by_title(context, command):
        return found
    return [record_of(context.canon, subject, must_be_open=False) for subject in subjects_of(context, command)]


def by_title(context: ReplyContext, command: Command, kinds: tuple[str, ...] = ("task", "wait")) -> list[Record]:
    """Return the open ones that the target's words fit, or else the closed ones, newest first. A person narrows it."""
    if not may_be_title(command.target):
        return []
    canon = context.canon
    subjects = match_title(canon, command.target, kinds) or match_title(canon, command.target, kinds, closed=True)[::-1]
    records = [record_of(canon, subject, must_be_open=False) for subject in subjects]
    people = people_named(context, command.person) if len(records) > 1 else []
    theirs = [one for one in records if any(same_name(name, person) for name in one.people for person in people)]
    return theirs or records


def _open_task_lines(context: ReplyContext, task: Record) -> list[str]:
    fields = task.fields
    reminder = reminder_time(fields["remind_at"], context.config) if fields.get("remind_at") else None
    details = {
        "For": listed(task.people),
        "Next": fields.get("next_action", "") if fields.get("next_action") != task.title else "",
        "Reminder": context.time_name(reminder) if reminder and reminder > context.now else "",
    }
    headline = f"“{task.title}” is {state_of(task) or 'still open'}, and {_deadline(context, task)}."
    return [headline, " ".join(labelled(details))]


def _deadline(context: ReplyContext, record: Record) -> str:
    due = due_words(context, record)
    return f"is {due}" if due.startswith("due") else due or "has no date"


def _closed_line(context: ReplyContext, record: Record) -> str:
    revision = closing_revision(context.canon, record)
    was_seen = revision and not revision.created  # Else it was closed before Pulse found it.
    closed: datetime | None = in_zone(revision.at, context.config.zone) if revision and was_seen else None
    when = f" {on_day(context, closed)}" if closed else ""
    cause = f" ({revision.why})" if revision and was_seen and revision.role in ("wake", "reply") else ""
    title = title_of(record)
    if record.fields["status"] != "done":
        return sentence(f"“{title}” was dropped{when}{cause}")
    if record.kind is Kind.TASK:
        return f"“{title}” was marked done{when}{cause}."
    return f"It came: “{title}” was closed{when}{cause}."
