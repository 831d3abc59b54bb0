"""Tells which lines of an inbox item were taken in before, and have only come back through a sync tool or git."""

from collections import Counter
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

from canon.copies import Traits, is_copy, shorter_names, traits_of
from canon.history import Revision
from canon.markdown.document import Document
from canon.tasks import Scope, Task
from canon.text import caseless, name_key
from pulse.tend import inbox_reading as reading
from pulse.tend.note import VaultNote, task_from_line
from pulse.tend.steps import TendContext

_RECENT = timedelta(days=3)
"""For this long, the same item, or line of a note, is an older copy. Later the owner may well have typed it again."""
_REVISIONS_READ = 50


class InboxMemory:
    """What one run knows of the inbox's files, also of those that were put away."""

    def __init__(self, context: TendContext) -> None:
        self.context = context

    def original_of(self, note: VaultNote) -> VaultNote | None:
        """Return the standing list or recent item of which this one is a copy."""
        traits = Traits.of(note.path, note.text)
        for name in shorter_names(note.path):
            for other in self._by_name.get(caseless(name), []):
                # Of two files with one name, the one that came first is the original.
                is_earlier = name != note.name or other.record.number < note.record.number
                if is_earlier and self._is_copied(other, traits):
                    return other
        return None

    def lines_of(self, note: VaultNote) -> set[str]:
        """Return all that a note has said of late, line by line."""
        return {line for revision in self._revisions(note) for line in lines_in(revision.text)}

    def lost_ticks(self, note: VaultNote) -> set[str]:
        """Return the unticked lines of a note that tending has ticked before."""
        unticked, ticked = _boxes(note.text)
        if not unticked:
            return set()
        lost = set()
        unbroken = set(unticked)  # A line that was taken off the list and is there again was typed again.
        revisions = ((revision, *_boxes(revision.text)) for revision in reversed(self._revisions(note)))
        for (revision, open_after, after), (_, open_before, before) in pairwise(revisions):
            unbroken &= open_after.keys() | after.keys()
            if revision.role == "undo" or not unbroken:
                break
            back = {line for line in unbroken if after[line] > max(before[line], ticked[line])}
            if revision.role != "tend" or not back:
                continue
            is_whole_list = len(open_before.keys() & unticked.keys()) > 1
            was_saved_before = self.context.canon.vault.was_saved_before(note.path, datetime.fromisoformat(revision.at))
            lost |= {line for line in back if is_whole_list or was_saved_before or self._is_repeat(line, revision)}
        return lost

    def open_task(self, title: str) -> Task | None:
        """Return the open Task with this title, if a line of the inbox or the board made it."""
        canon = self.context.canon
        number = self._open_titles.get(name_key(title))
        task = canon.tasks.numbered(number) if number else None
        if task is None or task.record.problem or task.record.missing_since:
            return None
        return task if Document(canon.records.text(task.record)).fields.get("created_by") == "ai" else None

    def _is_repeat(self, line: str, ticked: Revision) -> bool:
        """Whether a line that is unticked again asks for nothing new, when nothing shows that its list is older."""
        title = task_from_line(self.context.canon, line, {}, "", self.context.now, "").title
        if self.open_task(title):
            return True
        return self._is_recent(ticked) and name_key(title) not in self._all_titles

    def _is_copied(self, original: VaultNote, traits: Traits) -> bool:
        revisions = self._revisions(original)
        if not (reading.is_capture_list(original) or self._is_recent(revisions[-1])):
            return False
        return is_copy(traits, traits_of((old.path, old.text) for old in revisions), has_namesakes=True)

    def _revisions(self, note: VaultNote) -> list[Revision]:
        return self.context.canon.history.of(note.record.number)[-_REVISIONS_READ:]

    def _is_recent(self, revision: Revision) -> bool:
        return self.context.now - datetime.fromisoformat(revision.at) < _RECENT

    @cached_property
    def _by_name(self) -> dict[str, list[VaultNote]]:
        library, layout = self.context.library, self.context.layout
        notes = {note.path: note for folder in (layout.inbox, layout.processed) for note in library.under(folder)}
        found: dict[str, list[VaultNote]] = {}
        for note in notes.values():
            found.setdefault(caseless(note.name), []).append(note)
        return found

    @cached_property
    def _open_titles(self) -> dict[str, int]:
        return {name_key(row.title): row.record for row in self.context.canon.tasks.rows(Scope.OPEN)}

    @cached_property
    def _all_titles(self) -> set[str]:
        return {name_key(row.title) for row in self.context.canon.tasks.rows(Scope.ALL)}


def lines_in(text: str) -> set[str]:
    """Return a text's lines as they are compared: without markers, boxes or letter case."""
    return {name_key(block.text) for block in Document(text).blocks if block.text}


def _boxes(text: str) -> tuple[Counter[str], Counter[str]]:
    """Count a text's unticked lines, and its ticked ones."""
    items = [block for block in Document(text).blocks if block.checkbox]
    unticked = Counter(name_key(item.text) for item in items if item.checkbox.isspace())
    return unticked, Counter(name_key(item.text) for item in items) - unticked
