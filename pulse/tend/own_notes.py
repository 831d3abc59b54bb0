"""Finds the notes that are a Task's own, and so go into the archive with it and come back with it."""

from collections import Counter
from datetime import timedelta
from functools import cached_property

from canon.kinds import Kind
from canon.markdown.document import Document
from canon.markdown.links import links_in
from canon.markdown.scanner import blanked
from canon.tasks import Task
from pulse.tend.attached_links import spoken_links
from pulse.tend.board import REMOVED_CARDS
from pulse.tend.cards import TaskFinder, read_board
from pulse.tend.layout import within
from pulse.tend.note import VaultNote
from pulse.tend.plugin_marks import MarkStyle
from pulse.tend.steps import TendContext

_LASTING = {"permanent", "evergreen", "atom", "question", "preference", "reference"}
_MADE_FOR_IT = timedelta(days=30)
"""A note that is this much older than a Task, such as the recipe for a dinner, has a life of its own."""


class OwnNotes:
    def __init__(self, context: TendContext) -> None:
        self._context = context
        self._index = context.library.index()
        self._removed_cards = context.layout.archive + REMOVED_CARDS

    def of(self, task: Task) -> list[str]:
        """Return its progress log, and the notes that it links to or that name it, if nothing else needs them."""
        path = task.record.path
        naming = self._by_named_task.get(path, [])
        on_cards = [note for note, holders in self._on_cards.items() if path in holders]
        linked = [*self._index.graph.outbound(path), *on_cards]
        if task.is_open:  # Whatever went with it comes back.
            return [other for other in dict.fromkeys([*naming, *linked]) if other in self._index.everything]
        logs = [other for other in naming if self._index.everything[other].is_a("progress")]
        attached = set(linked) - self._spoken_of(task)
        own = {*naming, *(other for other in attached if self._may_be_own(other, task))}.difference(logs)
        # A note that stays needs those that it links to.
        while needed := {other for other in own if not self._users(other) <= {path, *logs, *own}}:
            own -= needed
        return sorted([*logs, *own])

    def _spoken_of(self, task: Task) -> set[str]:
        """Return the notes that only the words of its title link to, as in "Call Ana about [[Owls]]"."""
        path = task.record.path
        body = Document(self._context.canon.records.text(task.record)).body
        lines = list(filter(str.strip, blanked(body).splitlines()))
        # A title holds no links, so the line that the Task was made from stands under its heading.
        titles, others = lines[:2], lines[2:]
        for holder, text in self._cards:
            if holder == path:
                first, _, details = text.partition("\n")
                titles.append(blanked(first))
                others.append(details)
        spoken = Counter(link.target for line in titles for link in spoken_links(line, MarkStyle().marks(line)))
        every = Counter(link.target for line in (*titles, *others) for link in links_in(line))
        resolve = self._index.graph.resolve
        return {resolve(name, path) or "" for name in spoken} - {resolve(name, path) for name in every - spoken}

    def _may_be_own(self, path: str, task: Task) -> bool:
        note = self._index.notes.get(path)
        if note is None or note.record.kind is not Kind.NOTE or within(path, self._context.layout.meta):
            return False
        if note.is_hub or note.is_index or note.values("categories") or _LASTING & set(note.values("type", "tags")):
            return False
        arrived = self._context.library.arrived
        return arrived(task.record) - arrived(note.record) < _MADE_FOR_IT

    def _users(self, path: str) -> set[str]:
        return {*self._index.inbound(path), *self._on_cards.get(path, ())} - {self._removed_cards}

    @cached_property
    def _by_named_task(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for note in self._index.everything.values():
            name = _task_named_in(note)
            if name and not within(note.path, self._context.layout.daily) and not note.opted_out:
                files.setdefault(self._index.graph.resolve(name, note.path) or "", []).append(note.path)
        return files

    @cached_property
    def _cards(self) -> list[tuple[str, str]]:
        """The path of each card's Task, and the card's text. The board stands for the Task of a card without one."""
        canon, board = self._context.canon, self._context.layout.board
        finder = TaskFinder(canon)
        cards = [card for _, card in read_board(canon, board).cards if not card.question]
        texts = [(finder.find(card.parse()), f"{card.words}\n{card.details}") for card in cards]
        held = [(task.record.path if task else board, text) for task, text in texts]
        # Of a card that has left the board, the first link is the one to its Task.
        for text in canon.text_at(self._removed_cards).split("\n- ")[1:]:
            held += [(self._index.graph.resolve(link.target, board) or board, text) for link in links_in(text)[:1]]
        return held

    @cached_property
    def _on_cards(self) -> dict[str, set[str]]:
        """By each file that a card links to, the paths of those cards' Tasks."""
        board = self._context.layout.board
        holders: dict[str, set[str]] = {}
        for holder, text in self._cards:
            for link in links_in(text):
                holders.setdefault(self._index.graph.resolve(link.target, board) or "", set()).add(holder)
        return holders


def _task_named_in(note: VaultNote) -> str | None:
    names = note.values("task")
    if not names and note.is_a("progress"):
        names = [note.document.body]
    if len(names) != 1:
        return None
    return next((link.target for link in links_in(names[0])), names[0])
