"""The one place where tending writes, and the rule that no step can get around."""

import re

from canon.document import Document
from canon.errors import BadInputError
from canon.kinds import Kind
from canon.store import Change
from pulse.records.guidance import AGENTS, with_pulse_block
from pulse.tend.layout import within
from pulse.tend.pages import block_span
from pulse.tend.steps import MEMORY, Action, TendContext


def apply(tending: TendContext, action: Action) -> None:
    """Raises ConflictError if a file has changed since the step looked, and BadInputError if one must be left."""
    canon = tending.canon
    for change in action.changes:
        _check(tending, change)
    if action.changes or action.remember:
        why = ", ".join(dict.fromkeys(deed.verb.lower() for deed in action.deeds)) or "tended"
        with canon.transaction():
            canon.commit(action.changes, author=tending.author, why=why)
            for key, value in action.remember.items():
                canon.state.put(MEMORY, key, value)
    if action.effect and not tending.dry:
        action.effect()


def _check(tending: TendContext, change: Change) -> None:
    layout, record = tending.layout, tending.canon.find(change.path)
    if within(change.path, layout.daily) or within(change.to or "", layout.daily):
        raise BadInputError(f"{change.to or change.path} was not written, because the daily notes are yours alone.")
    if record is None or record.revision != change.expected or record.kind is Kind.TASK or change.path == layout.board:
        return
    note = tending.library.read(record)
    before, after = _owners_words(note.text), _owners_words(change.text or "")
    appended = within(change.path, layout.log) and after.startswith(before)
    guided = change.path == AGENTS and change.text == with_pulse_block(note.text)
    if change.text is None or not (note.by_ai or before == after or appended or guided):
        raise BadInputError(f"{change.path} was not changed, because its text is yours.")


def _owners_words(text: str) -> str:
    """A note's body, but for ticks and a marked index."""
    for name in ("index", "list"):
        if span := block_span(text, name):
            text = text[: span[0]] + text[span[1] :]
    return re.sub(r"\[[x\xa0]\]", "[ ]", Document(text).body)
