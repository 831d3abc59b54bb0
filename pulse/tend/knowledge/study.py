"""What the passes over the notes share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from adapters.sources.items import digest
from pulse.tend.library import NoteIndex
from pulse.tend.note import VaultNote
from pulse.tend.steps import MEMORY, Action, TendContext

SHOWN = 20
"""How many suggestions of one kind the owner gets at a time."""


@dataclass
class KnowledgePass:
    """One round of passes."""

    tending: TendContext
    shelf: NoteIndex
    suggestions: dict[str, list[str]] = field(default_factory=dict)
    """Lines for the owner, by heading."""

    def suggest(self, heading: str, line: str) -> None:
        self.suggestions.setdefault(heading, []).append(line)

    def current(self, path: str) -> VaultNote | None:
        """The note as the passes so far have left it."""
        note = self.tending.library.at(path)
        return note if note and path in self.shelf.notes and "superseded_by" not in note.fields else None

    def ours(self) -> Iterator[VaultNote]:
        """The notes whose bodies may be edited."""
        return (note for path, one in self.shelf.notes.items() if one.by_ai and (note := self.current(path)))

    def verdict(self, key: str) -> str | None:
        found: str | None = self.tending.canon.state.get(MEMORY, key)
        return found


Pass = Callable[[KnowledgePass], Iterator[Action]]


def question_key(about: str, *texts: str) -> str:
    """A model is asked once about the same words. So what the owner undoes or turns down is not done again."""
    return f"{about} {digest(*sorted(texts))}"
