"""Writes what the owner says of a person into that person's note."""

from canon.kinds import file_stem
from pulse.judge.told import told_in
from pulse.language.names import short_name
from pulse.language.phrasing import listed, sentence
from pulse.notes import shape
from pulse.notes.payload import Payload
from pulse.notes.writer import new_note, write_notes
from pulse.replies.context import Command, ReplyContext, UnclearError
from pulse.replies.finding.people import people_named, whole_name
from pulse.tasks.bindings import new_note_path, notes_named
from pulse.tasks.facts import Statement, update_from

_AS_TYPED = "a new person"
_WHO = "Who is that about? Say it with their name, as in “Tom is away until the 16th”."


def tell(context: ReplyContext, command: Command) -> str:
    canon = context.canon
    _check_spelling(context, command)
    path = _note_path(context, command.person)
    note = shape.read_note(canon.text_at(path) or new_note(path))
    said = Statement(command.text, told_in(command.text, context.written_at), context.written_at.date(), by_owner=True)
    change = update_from(said, note)
    if change is None:
        return f"{path} already says that."
    payload = Payload(date=said.day, src=context.source, type="person", **vars(change))
    write_notes(canon, {path: payload}, author=context.author, why=context.why, types=context.config.notes.types)
    return f"Noted in {path}: {sentence(change.summary)}"


def _check_spelling(context: ReplyContext, command: Command) -> None:
    """Ask whether a name that nobody has is a slip for one that somebody has."""
    typed = command.person
    if command.target == _AS_TYPED or people_named(context, typed, allow_typos=False):
        return
    if len(like := people_named(context, typed)) == 1:
        mended = command.changed(person=like[0], text=command.text.replace(typed, short_name(like[0])))
        question = f"Do you mean {like[0]}? If not, I will start a note on {typed}. Say yes or no."
        raise UnclearError(question, mended, awaits="yes", otherwise=command.changed(target=_AS_TYPED))


def _note_path(context: ReplyContext, typed: str) -> str:
    if not typed:
        raise UnclearError(_WHO)
    people = people_named(context, typed, allow_typos=False) or [whole_name(context, typed)]
    notes = [note for person in people for note in notes_named(context.canon, person)]
    if len(people) > 1 or len(notes) > 1:
        names = people if len(people) > 1 else [file_stem(note.path) for note in notes]
        raise UnclearError(f"That could be {listed(names[:3], len(names))}. Say it again with the whole name.")
    if path := notes[0].path if notes else new_note_path(context, people[0]):
        return path
    raise UnclearError(_WHO)
