"""The contract of a step. It looks at the vault and yields what should happen; it writes nothing.

What it yields is applied before it goes on, so each decision sees the ones before it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from canon.store import Canon, Change
from pulse.home import Home
from pulse.tend.advisor import Advisor
from pulse.tend.layout import Layout
from pulse.tend.library import Library

MEMORY = "tend"
"""The space of `Canon.state` that holds what was asked already, of the owner or of a model."""


@dataclass(frozen=True, slots=True)
class LogItem:
    """Something done, as the log tells it: "Filed" and "Sourdough"."""

    verb: str
    subject: str


@dataclass(frozen=True, slots=True)
class Action:
    """Changes that happen together or not at all."""

    deeds: Sequence[LogItem]
    changes: Sequence[Change] = ()
    remember: dict[str, object] = field(default_factory=dict)
    effect: Callable[[], object] | None = None
    """What it does outside canon, which a dry run leaves out."""

    @classmethod
    def of(cls, verb: str, subject: str, *changes: Change) -> "Action":
        return cls([LogItem(verb, subject)], changes)


@dataclass(frozen=True, slots=True)
class OwnerQuestion:
    """A Blocked card for the owner. It stands for as long as its step yields it, or until they take it away."""

    key: str
    text: str
    """Markdown, worded so that it can become a Task's title."""
    about: Sequence[str] = ("",)
    """Once taken away, it comes back only if this holds something new."""


@dataclass(frozen=True, slots=True)
class Remark:
    """A sentence about what was left undone."""

    text: str


StepOutput = Action | OwnerQuestion | Remark


@dataclass(kw_only=True)
class TendContext:
    """One run."""

    id: str
    home: Home
    canon: Canon
    now: datetime
    """In the owner's zone."""
    layout: Layout
    library: Library
    advisor: Advisor
    dry: bool
    questions: dict[str, list[OwnerQuestion]] = field(default_factory=dict)
    """By the name of each step that has run."""

    @property
    def today(self) -> date:
        return self.now.date()

    @property
    def author(self) -> str:
        return f"tend {self.id}"


Step = Callable[[TendContext], Iterable[StepOutput]]
