"""The numbered lists of answers. A list's numbers are those that the next reply counts in."""

from collections.abc import Sequence
from typing import NamedTuple

from canon.records import Record
from pulse.replies.context import ReplyContext, Subject

MOST_LISTED = 10
Row = tuple[str, Subject]


class RowGroup(NamedTuple):
    heading: str
    rows: Sequence[Row]
    total: int = 0
    """How many there are, if the rows are only the first of them."""


def show_list(context: ReplyContext, rows: Sequence[tuple[str, Record]], total: int) -> str:
    return show_sections(context, RowGroup("", [(line, Subject.of(record)) for line, record in rows], total))


def show_sections(context: ReplyContext, *sections: RowGroup, room: int = MOST_LISTED) -> str:
    """Return the sections that have rows, numbered throughout. They share the room evenly, and count the rest."""
    places = sorted((place, index) for index, section in enumerate(sections) for place in range(len(section.rows)))
    taken = [index for _, index in places[:room]]
    lines: list[str] = []
    subjects: list[Subject] = []
    for index, (heading, rows, total) in enumerate(sections):
        shown = rows[: taken.count(index)]
        lines += [f"{heading}:"] if heading and rows else []
        lines += [f"{number}. {line}" for number, (line, _) in enumerate(shown, len(subjects) + 1)]
        lines += the_rest(len(shown), max(total, len(rows)))
        subjects += [subject for _, subject in shown]
    context.speak_of(*subjects)  # Also if there are none, or "move it" would change a Task that was not named.
    if subjects:
        context.update_topic(numbered=tuple(subjects))
    return "\n".join(lines)


def the_rest(shown: int, total: int) -> list[str]:
    return [f"And {total - shown:,} more."] if total > shown else []


def as_answer(*lines: str) -> str:
    return "\n".join(filter(None, lines))
