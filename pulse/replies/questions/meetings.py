"""Questions about one meeting: when it is, and what to know before it."""

from canon.assertions import ASSERTED_BY
from pulse.language.phrasing import sentence
from pulse.language.tokens import stems
from pulse.replies.context import Command, ReplyContext
from pulse.replies.finding.meetings import find_meetings
from pulse.replies.finding.people import people_named
from pulse.replies.questions.calendars import calendar_note, days_read, meeting_words, meetings_in
from pulse.replies.questions.dealings import names_of, open_sections
from pulse.replies.questions.lists import MOST_LISTED, as_answer, show_sections, the_rest
from pulse.replies.questions.notes import facts_about, note_of
from pulse.replies.questions.wording import period_name, period_of
from pulse.sources.agenda import Meeting
from pulse.voice.meetings import LARGEST_MEETING
from pulse.voice.orientation import Orientation

_FACTS_BEFORE_A_MEETING = 6


def meeting(context: ReplyContext, command: Command) -> str:
    view = context.orientation
    context.speak_of()  # "Move it" must not change the Task that was spoken of before.
    if not (found := _meetings_meant(context, view, command)):
        return _from_their_note(context, command) or _none_fits(context, view, command)
    if not command.when:
        found = found[: 2 if found[0].start <= view.now else 1]  # One that is under way may not be "the next".
    lines = [sentence(meeting_words(context, one)) for one in found[:MOST_LISTED]]
    period = period_of(context, command) if command.when else None
    return as_answer(*lines, *the_rest(len(lines), len(found)), calendar_note(context, view, period))


def prep(context: ReplyContext, command: Command) -> str:
    view = context.orientation
    found = _meetings_meant(context, view, command)
    named = people_named(context, command.person)
    if not found:
        context.speak_of()
        return as_answer(_none_fits(context, view, command), *_briefing(context, named))
    # Preparation is for what has yet to begin, unless the owner names the hour of what has.
    chosen = next((one for one in found if one.start >= view.now), found[0])
    guests = list(chosen.people) if len(chosen.people) <= LARGEST_MEETING else []
    people = guests or named
    unnamed = "It is too large to go through its people." if chosen.people else "The calendar names no guests."
    briefing = _briefing(context, people) or [unnamed]
    context.speak_of()  # "It" is the meeting, and none of the Tasks that are listed with it.
    return as_answer(sentence(meeting_words(context, chosen)), *briefing, calendar_note(context, view))


def next_meeting_line(context: ReplyContext, people: list[str]) -> str:
    view = context.orientation
    found = [one for person in people[:MOST_LISTED] for one in find_meetings(view, "", person)[:1]]
    if not found:
        return ""
    first = min(found, key=lambda one: one.start)
    return f"Next meeting: {meeting_words(context, first)}. {calendar_note(context, view)}"


def _meetings_meant(context: ReplyContext, view: Orientation, command: Command) -> list[Meeting]:
    words = command.text or command.target
    found = find_meetings(view, words, command.person)
    if not found:  # They may go by another name, or a title may have only their first.
        names = [part for name in people_named(context, command.person) for part in (name, name.split()[0])]
        found = next(filter(None, (_untold_or_theirs(view, words, name) for name in names)), [])
    if command.when:
        period = period_of(context, command)
        within = [one for one in meetings_in(view, period) if one in found]
        starting = [one for one in within if one.start >= period.start]
        # "My 4pm" may be tomorrow's.
        found = starting or [one for one in find_meetings(view, command.when) if one in found] or within
    return [one for one in found if not one.all_day] or found


def _untold_or_theirs(view: Orientation, words: str, name: str) -> list[Meeting]:
    """Return the meetings with someone. A first name counts only where no guest has it with another surname."""
    return [one for one in find_meetings(view, words, name) if " " in name or not one.people]


def _from_their_note(context: ReplyContext, command: Command) -> str:
    """Answer "when is Ana's birthday?" if her note tells."""
    people = people_named(context, command.person)
    note = note_of(context, people[0]) if len(people) == 1 else None
    wanted = stems(command.text or command.target) - stems(command.person)
    facts = [fact for fact in facts_about(context, note) if wanted <= _stems_said(fact)] if note and wanted else []
    return as_answer(f"From {note.path}:", *facts) if note and facts else ""


def _stems_said(fact: str) -> set[str]:
    """Leave out the remark on an asserted source, which is no answer to "who is Ana's agent?"."""
    return stems(fact.partition(ASSERTED_BY)[0])


def _none_fits(context: ReplyContext, view: Orientation, command: Command) -> str:
    period = period_of(context, command) if command.when else None
    if not (read := days_read(view)):
        return f"I cannot tell. {calendar_note(context, view)}"
    words = command.text or command.target
    what = f" that fits “{words[:60]}”" if words else ""
    if command.person and not words:
        what = f" with {names_of(people_named(context, command.person) or [command.person[:60]])}"
    when = period_name(context, command, period) if period else f"up to {context.time_name(read.last_day)}"
    return f"I see no meeting{what} {when}. {calendar_note(context, view, period)}"


def _briefing(context: ReplyContext, people: list[str]) -> list[str]:
    """Say what is open with some people, and what their notes hold."""
    if not people:
        return []
    lines = [show_sections(context, *open_sections(context, people)) or f"Nothing is open with {names_of(people)}."]
    for person in people:
        note = note_of(context, person)
        if note and (facts := facts_about(context, note)[: max(1, _FACTS_BEFORE_A_MEETING // len(people))]):
            lines += [f"From {note.path}:", *facts]
    return lines
