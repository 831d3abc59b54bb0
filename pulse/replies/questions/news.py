"""Answers "what did I miss?": what came, closed, moved or went unanswered."""

from datetime import datetime, timedelta

from canon.records import Record
from pulse.clock import midnight
from pulse.language.phrasing import sentence
from pulse.replies.context import Command, ReplyContext, Subject
from pulse.replies.questions import persons
from pulse.replies.questions.calendars import meeting_words
from pulse.replies.questions.lists import MOST_LISTED, Row, RowGroup, as_answer, show_sections, the_rest
from pulse.replies.questions.wording import due_words, period_of, section_of, title_of, unanswered_section, unseen_line
from pulse.sources.agenda import current_meetings
from pulse.tasks.closings import closings
from pulse.tasks.notices import with_details
from pulse.voice.orientation import Orientation
from pulse.voice.unanswered import awaiting_reply, unread_clauses

_SAME_SITTING = timedelta(minutes=30)
"""After "hi", the owner still wants to hear what came before it."""
_MOST_MOVED_MEETINGS = 3


def missed(context: ReplyContext, command: Command) -> str:
    if command.person:
        return persons.between(context, command)
    canon, view = context.canon, context.orientation
    since = _start(context, command)
    name = context.time_name(since.date() if since == midnight(since.date(), context.config.zone) else since)
    seq = canon.wakes.seq_before(since)
    new = [task.record for task in canon.tasks.created_since(since, MOST_LISTED)]
    waits = [wait for wait in canon.index.open_waits() if canon.history.first_seen(wait.number) >= since]
    closed = closings(canon, after_seq=seq, since=since)[::-1]
    revised = canon.index.open_and_revised(seq, since)
    changed = [record for record in revised if canon.history.first_seen(record.number) < since]
    unanswered = [entry for entry in awaiting_reply(view) if entry.messages[-1].at >= since]
    moved = _moved_meetings(context, view, since)
    listing = show_sections(
        context,
        section_of(context, "New", new, canon.tasks.count_changes(since)["new"]),
        RowGroup("Changed", [_change_row(context, record) for record in changed[:MOST_LISTED]], len(changed)),
        RowGroup("Closed", [(f"{title_of(one.record)} ({one.cause})", Subject.of(one.record)) for one in closed]),
        section_of(context, "Now waiting for", waits),
        unanswered_section(view, unanswered),
        room=MOST_LISTED - len(moved),
    )
    start = "midnight" if name == "today" else name
    headline = f"Since {start}:" if listing or moved else f"Nothing has come, closed or moved since {start}."
    return as_answer(headline, listing, *moved, unseen_line(view), *map(sentence, unread_clauses(view)))


def _start(context: ReplyContext, command: Command) -> datetime:
    if command.when:
        return period_of(context, command, past=True).start
    if wrote := context.canon.conversation.owner_last_wrote(before=context.written_at - _SAME_SITTING):
        return wrote.astimezone(context.config.zone) + timedelta(seconds=1)  # What that reply made is no news.
    return midnight(context.today - timedelta(days=1), context.config.zone)


def _change_row(context: ReplyContext, record: Record) -> Row:
    revisions = context.canon.history.newest_first(record.number)
    why = next(revision.why for revision in revisions if revision.role in ("wake", "agent"))
    details = list(filter(None, [why, due_words(context, record)]))
    return with_details(title_of(record), details, "; "), Subject.of(record)


def _moved_meetings(context: ReplyContext, view: Orientation, since: datetime) -> list[str]:
    lines = [
        f"Moved from {context.time_name(view.local(move.was))}: {meeting_words(context, meeting)}."
        for meeting, move in current_meetings(list(view.agendas.values()))
        if move and move.noticed >= since and meeting.end > view.now
    ]
    return lines[:_MOST_MOVED_MEETINGS] + the_rest(_MOST_MOVED_MEETINGS, len(lines))
