"""What the owner tells of their work: a deed that may finish a Task, a part of it, or a remark to keep."""

from canon.records import Record
from pulse.language.deeds import deed_of
from pulse.language.english import PAST_TENSES, content_stems, object_of
from pulse.language.names import could_mean, name_words
from pulse.language.phrasing import sentence
from pulse.language.tokens import plain_words, stem
from pulse.replies.changing import changes, facts, loose_ends
from pulse.replies.context import Command, NothingFitsError, ReplyContext, Subject
from pulse.replies.finding.targets import RECORD_KINDS, ask_to_confirm, is_pronoun, may_be_title, record_of, subjects_of
from pulse.tasks.service import edit_task, revised

_ENDED_BY_SENDING = ("make", "sign", "review")
"""Once the result has gone to who asked for it, these are done too."""


def did(context: ReplyContext, command: Command) -> str:
    """Close a Task to send the lease on "sent the lease". Ask first on "printed the lease" or "emailed Ana"."""
    subjects = subjects_of(context, command, (*RECORD_KINDS, "loose"))
    answers = []
    for subject in subjects:
        if subject.kind == "loose":
            answers.append(loose_ends.settle(context, command, subject))
            continue
        record = record_of(context.canon, subject)
        if not _finishes(command, record, subject):
            whose = f", for {record.person}" if subject.kind == "task" and _is_for_another(command, record) else ""
            raise ask_to_confirm(f"Does that finish “{record.title}”{whose}?", Command(verb="done"), subject)
        answers.append(changes.done(context, command, subject))
    return " ".join(answers)


def part(context: ReplyContext, command: Command) -> str:
    """Keep what was done so far in the Log. If it is of no Task, the rest of the reply may still stand."""
    try:
        return " ".join(f"{_noted(context, command, one)}, which stays open." for one in subjects_of(context, command))
    except NothingFitsError:
        context.speak_of()
        return f"No open Task fits “{(command.target or command.person)[:60]}”, so I have noted nothing."


def note(context: ReplyContext, command: Command) -> str:
    if command.person and not command.target and command.person not in command.text:  # As in "note on Ana: …".
        return facts.tell(context, command)
    subjects = subjects_of(context, command.changed(person=""))
    return " ".join(f"{_noted(context, command, subject)}: {sentence(command.text)}" for subject in subjects)


def not_yet(context: ReplyContext, command: Command) -> str:
    """Change nothing, and say how it stands. A date that follows is then for this Task."""
    if is_pronoun(command.target) and [subject.kind in RECORD_KINDS for subject in context.topic.it] != [True]:
        return "Then I will leave it as it is."
    subjects = subjects_of(context, command)
    context.speak_of(*subjects)
    records = [record_of(context.canon, subject, must_be_open=False) for subject in subjects]
    if [record.fields["status"] for record in records] == ["done"]:
        raise ask_to_confirm(f"“{records[0].title}” is marked done. Reopen it?", Command(verb="reopen"), subjects[0])
    return " ".join(changes.status_line(context, record) for record in records)


def _noted(context: ReplyContext, command: Command, subject: Subject) -> str:
    record = record_of(context.canon, subject)
    line = context.log_line(f"You said: {command.text}")
    why = f"Noted, {context.why}"
    edit_task(context.canon, record, lambda task: revised(task, {}, log=line), author=context.author, why=why)
    context.speak_of(subject)
    return f"Noted on “{record.title}”"


def _finishes(command: Command, record: Record, subject: Subject) -> bool:
    from pulse.replies.reading.tagger import deed_in  # It loads the encoder.

    if _is_for_another(command, record):
        return False
    errand = deed_of(record.title, record.people) if subject.kind == "wait" else record.title
    names_thing = content_stems(command.target, record.person) or not (may_be_title(command.target) or command.person)
    is_it = command.target.startswith("id:") or not (command.target or command.deed == "contact")
    said = {stem(PAST_TENSES.get(word, word)) for word in plain_words(command.text)}
    if not (names_thing or is_it) and object_of(errand, record.person, command.person) - said:
        return False
    has_its_verb = not said.isdisjoint(map(stem, plain_words(errand.split()[0])))
    if subject.kind == "wait":
        return command.deed == "get" or (has_its_verb and command.deed != "send")
    wanted = deed_in(errand)
    if command.deed == "send" and wanted in _ENDED_BY_SENDING:
        return has_its_verb or bool(command.person) or wanted == "make"
    if "other" in (command.deed, wanted):
        return has_its_verb and (command.deed != "get" or wanted in ("get", "other"))
    return command.deed == wanted


def _is_for_another(command: Command, record: Record) -> bool:
    """Whether the owner names someone who is neither its person nor in its title."""
    people = [person for person in (record.person, *record.people) if person]
    is_theirs = any(could_mean(command.person, person) or could_mean(person, command.person) for person in people)
    return (
        bool(command.person and people) and not is_theirs and not name_words(command.person) <= name_words(record.title)
    )
