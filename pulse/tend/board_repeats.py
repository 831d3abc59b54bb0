"""Tells a card that was typed again from one that an older copy of the board has brought back without its link."""

from functools import cached_property
from itertools import islice

from canon.copies import comparable
from canon.history import OWNER
from canon.records import Record
from canon.store import Canon
from canon.tasks import Task
from pulse.tend.cards import Board, Card, TaskFinder

_REVISIONS_READ = 50


class BoardMemory:
    """What the board has said before. It reads nothing until a card needs it."""

    def __init__(self, canon: Canon, record: Record, drawn: set[str]) -> None:
        self.canon = canon
        self.record = record
        self.drawn = drawn  # The file names of the Tasks that have a card now.

    def closed_task_of(self, card: Card, title: str) -> Task | None:
        """Return the closed Task that a card once made, if its link is gone and the board is back at that time."""
        task = self._lost_cards.get(title.casefold())
        if task and any(card.words in typed for typed in self._typed_in_restored_texts):
            return task
        return None

    @cached_property
    def _lost_cards(self) -> dict[str, Task]:
        """By title, the closed Tasks that had a card when Pulse last drew the board, and have none now."""
        last_drawn = Board(self.canon.history.last_text_by_pulse(self.record.number) or "")
        cards = (card.parse() for _, card in last_drawn.cards)
        finder = TaskFinder(self.canon)
        tasks = (finder.find(parsed) for parsed in cards if parsed.mark and parsed.target not in self.drawn)
        return {task.title.casefold(): task for task in tasks if task and not task.is_open}

    @cached_property
    def _typed_in_restored_texts(self) -> list[set[str]]:
        """The cards of each earlier text whose every line is on the board again."""
        lines = _lines(self.canon.records.text(self.record))
        earlier = []
        is_before_a_drawing = False
        for revision in islice(self.canon.history.newest_first(self.record.number), _REVISIONS_READ):
            is_before_a_drawing |= revision.author != OWNER
            if is_before_a_drawing and _lines(revision.text) <= lines:
                earlier.append({card.words for _, card in Board(revision.text).cards})
        return earlier


def _lines(text: str) -> set[str]:
    return set(map(str.strip, comparable(text).splitlines()))
