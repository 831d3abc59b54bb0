"""Decides when a follow-up that has passed moves on. A cold contact's never does: it is surfaced instead."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from canon.entities import current_values, entity_labels
from canon.note import Note
from canon.note_words import DATE, first_day
from pulse.notes.loops import has_passed, is_closed, is_deal, meetings, open_loops
from pulse.notes.payload import Fact, Payload

ACTIVE_DAYS = 7
LATE_STAGE = 5


@dataclass(frozen=True, slots=True)
class Roll:
    old: date
    new: date
    reason: str
    value: str
    """The follow-up's words, with the new date in them."""

    @property
    def fact(self) -> Fact:
        return Fact(key="follow_up", value=self.value, score=6, route="state_log")

    def payload(self, today: date) -> Payload:
        summary = f"Moved follow_up from {self.old} to {self.new}: {self.reason}."
        return Payload(date=today, title="Follow-up rolled", src=own_source(today), summary=summary, facts=(self.fact,))


def own_source(today: date) -> str:
    return f"executor://{today}"


def roll(note: Note, today: date) -> Roll | None:
    """Pass the note as it is after a contact has been written, and write the result's `payload`."""
    values = current_values(note)
    due = first_day(values.get("follow_up", ""))
    if due is None or due > today or is_closed(values.get("stage", "")):
        return None
    moves = [(day, reason) for day, reason in _moves(note, values, due, today) if day > due]
    if not moves:
        return None
    day, reason = next((move for move in moves if move[0] >= today), moves[-1])
    return Roll(due, day, reason, DATE.sub(day.isoformat(), values["follow_up"], count=1))


def _moves(note: Note, values: dict[str, str], due: date, today: date) -> Iterator[tuple[date, str]]:
    """The more particular reason comes first."""
    late, soon = (today - due).days, today + timedelta(2)
    stage = re.search(r"\d{1,3}", values.get("stage", ""))
    closing = is_deal(entity_labels(note.document.fields)) and stage is not None and int(stage[0]) >= LATE_STAGE
    if late:
        for day in sorted(day for day, _ in meetings(note) if day):
            yield day + timedelta(1), f"the meeting of {day} awaits its debrief"
        if open_loops(note):
            yield soon, "a question or loop is open"
    if closing and late > 2:
        yield soon, f"the deal is at a late stage and {late} days overdue"
    if closing and not late and any(has_passed(one, today) for key, one in note.state.items() if _is_deadline(key)):
        yield soon, "the deal is at a late stage and its deadline has gone"
    contact = first_day(values.get("last_contact", ""))
    if late and contact and (today - contact).days <= ACTIVE_DAYS:
        yield today + timedelta(ACTIVE_DAYS), f"the last contact was on {contact}"


def _is_deadline(key: str) -> bool:
    return key == "next_action" or not {"deadline", "due"}.isdisjoint(key.split("_"))
