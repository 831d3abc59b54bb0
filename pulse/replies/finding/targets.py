"""Finds what a command is about: by number, by title, or as the last thing spoken of. In doubt it asks."""

import re
from collections.abc import Collection, Iterable
from itertools import islice

from canon.kinds import Kind
from canon.records import Record
from canon.store import Canon
from canon.tasks import Scope, Task
from pulse.language.tokens import plain_words, stem, stems
from pulse.replies.context import (
    EVERYTHING,
    HARMLESS,
    THEM,
    Command,
    NothingFitsError,
    ReplyContext,
    Subject,
    UnclearError,
)
from pulse.replies.finding.fillers import ANY_TASK, is_telling
from pulse.replies.finding.groups import group_of
from pulse.replies.finding.loose_targets import loose_targets, match_loose
from pulse.replies.finding.meetings import READS_CALENDAR_ONLY, is_a_meeting
from pulse.tasks.notices import open_questions
from pulse.voice.unanswered import awaiting_reply

RECORD_KINDS = {"task": Kind.TASK, "wait": Kind.WORK_THREAD}  # The subjects that are records in the vault.
_FOR_LOOSE_ENDS = ("no_reply", "make_task")
_NOT_FOR_MEETINGS = ("move", "snooze", "drop")
_MAY_GO_BY_PERSON = ("done", "did", "drop", "move", "snooze")
_BETWEEN_TITLES = r",? and | ?[,&] "
_MOST_CHOICES = 5
_MOST_CANDIDATES = 50
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
_PRONOUN = re.compile(r"(?:its?|this|thats?|them?)?(?: one| task)?(?: to (?:her|him|them))?")
_COUNTED_THINGS = re.compile(r"(.+['’]s) (?:two|three|four)(?: things| tasks| items| asks)?$")
_NUMBER_RANGE = re.compile(r"\b([1-9])(?: ?[-–] ?| (?:to|through|thru|à|tot|bis|a) )([1-9]|10)\b")
_NUMBER_FILLER = {"", "and", "the", "one", "number", "task", "of", "them"}


def subjects_of(context: ReplyContext, command: Command, kinds: Collection[str] = RECORD_KINDS) -> list[Subject]:
    """Return what a command is about, or ask. Several only if the owner gave several numbers or titles, or a group."""
    if picked := _picked(context, command):
        if unfit := [subject for subject in picked if subject.kind not in kinds]:
            title = title_of(context, unfit[0])
            raise UnclearError(f"That does not apply to “{title}”, so nothing has changed.")
        return picked
    words = command.person if command.person and is_pronoun(command.target) else command.target
    words = _COUNTED_THINGS.sub(r"all \1", words)
    if command.verb in _FOR_LOOSE_ENDS:
        found = _loose_ends_meant(context, words, kinds)
    elif is_pronoun(words):
        found = _last_spoken_of(context, command, kinds)
    else:
        found = _narrowed(context, command, _matching(context, command, words, kinds))
    if command.verb == "draft" and command.text and words == command.person:  # The owner gave all of its words.
        found = found[-1:]
    if len(found) > 1 and not _are_all_meant(words, found):
        raise ask_which(context, command, found)
    return found or _match_each_title(context, command, words, kinds) or [_nearest(context, command, words, kinds)]


def pick_by_number(choices: tuple[Subject, ...], target: str) -> list[Subject]:
    """Return the choices that words such as "1 and 3" or "the last" count to. Empty if they are no numbers."""
    if not (words := _number_words(target)):
        return []
    if not choices:
        raise UnclearError("I have no numbered list to count in. Say “list”, or some words of the title.")
    if words == ["both"] and len(choices) != 2:
        raise UnclearError(f"The last list had {len(choices)}, so say their numbers.")
    if words in (["all"], ["both"]):
        return list(choices)
    ordinals = {**_ORDINALS, "last": len(choices)}
    numbers = [ordinals.get(word) or int(word) for word in words]
    if missing := [number for number in numbers if not 1 <= number <= len(choices)]:
        raise UnclearError(f"There is no number {missing[0]}: the last list went up to {len(choices)}.")
    return [choices[number - 1] for number in dict.fromkeys(numbers)]


def match_title(canon: Canon, text: str, kinds: Collection[str] = RECORD_KINDS, closed: bool = False) -> list[Subject]:
    """Return the subjects whose title and person have all of the words. A title typed in full beats the others."""
    if not (words := [word for word in plain_words(text) if word not in ANY_TASK]):
        return []
    if task := canon.tasks.named(text):
        return [Subject.of(task.record)]
    wanted = set(map(stem, words))
    scope = Scope.CLOSED if closed else Scope.OPEN
    tasks = canon.tasks.with_title_like(words, scope, _MOST_CANDIDATES) + _match_with_person(canon, wanted, scope)
    waits = _closed_waits(canon, words) if closed else canon.index.open_waits()
    records = sorted([task.record for task in tasks] + waits, key=lambda record: record.number)
    described = {Subject.of(record): (record.title, record.person) for record in records}
    for key, question in open_questions(canon).items():
        if question.asked:
            described[Subject(kind="question", id=key)] = (question.claim.title, question.claim.person)
    may_name_person = any(map(is_telling, words))  # The "de" of "de was" is not that of De Smet.
    fitting = {
        subject: title
        for subject, (title, person) in described.items()
        if subject.kind in kinds and wanted <= stems(f"{title} {person}" if person and may_name_person else title)
    }
    return [subject for subject, title in fitting.items() if plain_words(title) == words] or list(fitting)


def is_pronoun(target: str) -> bool:
    return bool(_PRONOUN.fullmatch(target.lower()))


def may_be_title(target: str) -> bool:
    return bool(plain_words(target)) and not (target.startswith("id:") or is_pronoun(target) or _number_words(target))


def record_of(canon: Canon, subject: Subject, *, must_be_open: bool = True) -> Record:
    """Return a Task or a wait as its file has it now, or say why it cannot be used."""
    if not (record := canon.records.named(RECORD_KINDS.get(subject.kind, Kind.WORK_THREAD), subject.id)):
        raise UnclearError("That Task is no longer in the vault.")
    record = canon.fresh(record)
    if must_be_open and not record.is_open:
        status = record.fields["status"]
        raise UnclearError(f"“{record.title}” is already {status}. “Reopen” brings it back.", choices=(subject,))
    return record


def title_of(context: ReplyContext, subject: Subject) -> str:
    canon = context.canon
    if subject.kind == "loose":
        lines = (target.line for target in loose_targets(context.orientation) if target.subject == subject)
        return next(lines, "a message that is settled")
    if subject.kind in RECORD_KINDS:
        return record_of(canon, subject, must_be_open=False).title
    if subject.kind == "question":
        question = open_questions(canon).get(subject.id)
        return f"Is this a Task: {question.claim.title}?" if question else "a question that is settled"
    message = canon.conversation.get(subject.id)
    return message.text.partition("\n")[0][:80] if message else "Switch to the priority?"


def ask_which(context: ReplyContext, command: Command, found: list[Subject]) -> UnclearError:
    shown = tuple(found[:_MOST_CHOICES])
    lines = numbered_lines(title_of(context, subject) for subject in shown)
    hint = "\nOr give more of its title." if len(found) > len(shown) else ""
    return UnclearError(f"Which do you mean?\n{lines}{hint}", command, shown)


def ask_to_confirm(question: str, command: Command, subject: Subject) -> UnclearError:
    """Ask about what the owner probably means. Only a yes carries the command out."""
    return UnclearError(f"{question} Say yes or no.", command.about(subject), (subject,), "yes")


def ask_again(context: ReplyContext, question: Subject) -> UnclearError:
    return ask_to_confirm(f"Nothing has changed. {title_of(context, question)}", Command(verb="yes"), question)


def numbered_lines(lines: Iterable[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def _picked(context: ReplyContext, command: Command) -> list[Subject]:
    """Return the subjects that are given by id, by number or as a group."""
    if command.target == EVERYTHING and command.verb != "no_reply":
        return group_of(context, command, _spared(context, command.spared))
    if command.target == THEM and 1 < len(context.topic.it) <= _MOST_CHOICES and not context.topic.ranked:
        return list(context.topic.it)
    several = _several_loose_ends(context, command.target) if command.verb == "no_reply" else []
    return command.subjects or several or pick_by_number(context.topic.numbered, command.target)


def _spared(context: ReplyContext, words: str) -> list[Subject]:
    if not words:
        return []
    found = pick_by_number(context.topic.numbered, words) or match_title(context.canon, words)
    if not found:
        raise UnclearError(f"I cannot tell which Task to leave out by “{words[:60]}”, so nothing has changed.")
    return found


def _are_all_meant(words: str, found: list[Subject]) -> bool:
    """Whether it is as in "both invoices" or "all of Ana's things"."""
    first = words.lower().partition(" ")[0]
    return len(found) == 2 if first == "both" else first == "all" and len(found) <= _MOST_CHOICES


def _matching(context: ReplyContext, command: Command, words: str, kinds: Collection[str]) -> list[Subject]:
    found = match_title(context.canon, words, kinds, command.verb == "reopen")
    return found or (match_loose(context.orientation, words) if "loose" in kinds else [])


def _narrowed(context: ReplyContext, command: Command, found: list[Subject]) -> list[Subject]:
    """Of several that fit, keep those of the person who is named, and those of the kind that the deed is for."""
    preferred = [match_title(context.canon, command.person)] if command.person and len(found) > 1 else []
    if command.verb == "did":
        preferred.append([subject for subject in found if (subject.kind == "wait") == (command.deed == "get")])
    if command.person and not may_be_title(command.target) and len(context.topic.it) == 1:  # "Sent it to Ana".
        preferred.append(list(context.topic.it))
    for subjects in preferred:
        found = [subject for subject in found if subject in subjects] or found
    return found


def _nearest(context: ReplyContext, command: Command, words: str, kinds: Collection[str]) -> Subject:
    """Return the one that is meant though no title has all the words, ask if it is, or say why none is."""
    from pulse.replies.finding.near import best_fits  # It loads the encoder.

    closed = command.verb == "reopen"
    others = match_title(context.canon, words, kinds, not closed)
    if len(others) == 1 and others[0].kind in RECORD_KINDS:
        record = record_of(context.canon, others[0])  # It says so if that is closed.
        raise UnclearError(f"“{record.title}” is still open.", choices=(others[0],))
    if command.verb in _NOT_FOR_MEETINGS and is_a_meeting(context.orientation, words):
        raise UnclearError(f"{READS_CALENDAR_ONLY} Nothing has changed.")
    fits = {Subject.of(fit.record): fit for fit in best_fits(context, words, set(kinds), closed=closed)}
    found = _narrowed(context, command, list(fits))
    if len(found) > 1:
        raise ask_which(context, command, found)
    theirs = [] if found or closed else match_title(context.canon, command.person, kinds)
    if len(theirs) == 1 and command.verb in _MAY_GO_BY_PERSON:
        raise ask_to_confirm(f"Do you mean “{title_of(context, theirs[0])}”?", command, theirs[0])
    if not found:
        state = "closed" if closed else "open"
        raise NothingFitsError(
            f"No {state} Task fits “{words[:60]}”, so nothing has changed. “List” shows what is open."
        )
    if not fits[found[0]].is_sure and command.verb not in HARMLESS:
        raise ask_to_confirm(f"Do you mean “{fits[found[0]].record.title}”?", command, found[0])
    return found[0]


def _last_spoken_of(context: ReplyContext, command: Command, kinds: Collection[str]) -> list[Subject]:
    questions = open_questions(context.canon)
    unsettled = [subject for subject in context.topic.it if subject.kind != "question" or subject.id in questions]
    if found := [subject for subject in unsettled or context.topic.it if subject.kind in kinds]:
        return found
    if len(unsettled) == 1 and unsettled[0].kind == "question":
        raise ask_again(context, unsettled[0])
    if "loose" in kinds and context.topic.ranked and (targets := loose_targets(context.orientation)):
        return [target.subject for target in targets]  # A brief that lists no Task.
    raise UnclearError("Which Task do you mean? Say some words of its title.", command)


def _several_loose_ends(context: ReplyContext, target: str) -> list[Subject]:
    """Return those that "all" or "Aino and Priya" means. Empty if the words mean one at most, or count in a list."""
    view = context.orientation
    if (target == EVERYTHING or _number_words(target) == ["all"]) and not any(
        one.kind == "loose" for one in context.topic.numbered
    ):
        return [Subject(kind="loose", id=entry.first.key) for entry in awaiting_reply(view)]
    matches = [match_loose(view, part) for part in re.split(_BETWEEN_TITLES, target)]
    are_several = len(matches) > 1 and all(len(found) == 1 for found in matches)
    return list(dict.fromkeys(found[0] for found in matches)) if are_several else []


def _loose_ends_meant(context: ReplyContext, words: str, kinds: Collection[str]) -> list[Subject]:
    """Return the loose ends that a command may mean. Failing those, it is about the Task or question that it names."""
    if not is_pronoun(words):
        found = match_loose(context.orientation, words) or match_title(context.canon, words, kinds)
    else:
        found = [] if context.topic.ranked else [subject for subject in context.topic.it if subject.kind in kinds]
        tasks = [subject for subject in found if subject.kind == "task"]
        if tasks == found:  # These words fit a loose end better than a Task, whichever was spoken of last.
            still_open = [task for task in tasks if record_of(context.canon, task, must_be_open=False).is_open]
            found = [*still_open, *(target.subject for target in loose_targets(context.orientation))]
    if not found:
        raise UnclearError("No unanswered message or notice fits that, so nothing has changed. Try “unanswered”.")
    return found


def _match_each_title(context: ReplyContext, command: Command, words: str, kinds: Collection[str]) -> list[Subject]:
    """Return a subject for each title in "the lease and the budget". Empty unless each fits one."""
    matches = [_matching(context, command, part, kinds) for part in re.split(_BETWEEN_TITLES, words)]
    return list(dict.fromkeys(found[0] for found in matches)) if all(len(found) == 1 for found in matches) else []


def _closed_waits(canon: Canon, words: list[str]) -> list[Record]:
    found = canon.index.obligations_with(words, is_open=False, limit=_MOST_CANDIDATES)
    return [record for record in found if record.kind is Kind.WORK_THREAD and record.fields.get("evidence")]


def _match_with_person(canon: Canon, wanted: set[str], scope: Scope) -> list[Task]:
    people = [person for person in canon.tasks.people() if wanted & stems(person)]
    rows = ((row, person) for person in people for row in canon.tasks.rows(scope, person))
    numbers = (row.record for row, person in rows if wanted <= stems(f"{row.title} {person}"))
    # Cut short only after the filter, or one of many could look like the only one.
    return list(filter(None, map(canon.tasks.numbered, islice(numbers, _MOST_CANDIDATES))))


def _number_words(target: str) -> list[str]:
    """Return the numbers, ordinals, "all" or "both" in a target. Empty unless that is all there is."""
    spelt = _NUMBER_RANGE.sub(lambda span: " ".join(map(str, range(int(span[1]), int(span[2]) + 1))), target)
    words = [word for word in re.split(r"[\s,&#+]+", spelt.lower()) if word not in _NUMBER_FILLER]
    are_numbers = all(re.fullmatch(r"[0-9]{1,2}|last", word) or word in _ORDINALS for word in words)
    return words if are_numbers or words in (["all"], ["both"]) else []
