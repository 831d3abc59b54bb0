"""What the home knows of each hand. None of it is in the vault, so no file can approve a Task."""

import re
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal

from adapters.runners.run import Run
from adapters.sources.items import digest
from canon.store import Canon
from canon.tasks import Task
from canon.text import slug
from pulse.hands.supervise import LIVE
from pulse.home import Home

_PAST = "past hand"


@dataclass(frozen=True, slots=True)
class HandVerdict:
    status: Literal["done", "blocked"]
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Hand:
    record: int
    """Its one Task, by the number that survives a change of name or id."""
    name: str
    """Of its folder, plan and progress log."""
    runner: str
    approval: str | None = None
    """The digest of the brief that the owner approved."""
    runs_left: int = 0
    thread: str | None = None
    runs: int = 0
    unsettled: bool = False
    """The end of its last run has not been taken in."""
    proposal: HandVerdict | None = None

    def folder(self, home: Home) -> Path:
        return home.path / "hands" / self.name

    def work(self, home: Home) -> Path:
        return self.folder(home) / "work"

    def run(self, home: Home, number: int | None = None) -> Run:
        return Run(self.runner, self.folder(home) / "runs" / str(number or self.runs))

    def task(self, canon: Canon) -> Task | None:
        return next(iter(canon.tasks.where("record = ?", self.record)), None)

    def save(self, canon: Canon) -> "Hand":
        live = self.approval is not None or self.unsettled
        with canon.db.transaction():
            canon.state.put(LIVE, str(self.record), asdict(self) if live else None)
            canon.state.put(_PAST, str(self.record), None if live else asdict(self))
        return self


def hand_of(canon: Canon, record: int) -> Hand | None:
    stored = canon.state.get(LIVE, str(record)) or canon.state.get(_PAST, str(record))
    return _loaded(stored) if stored else None


def hands(canon: Canon, *, past_too: bool = False) -> list[Hand]:
    stored = canon.state.all(LIVE) | (canon.state.all(_PAST) if past_too else {})
    return sorted(map(_loaded, stored.values()), key=lambda hand: hand.record)


def name_for(task: Task) -> str:
    """An id is any text, and this is part of a path."""
    plain = re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", task.id)
    return task.id if plain else f"{slug(task.id, 40) or 'task'}-{digest(task.id)[:6]}"


def _loaded(stored: dict[str, Any]) -> Hand:
    hand = Hand(**stored)
    return replace(hand, proposal=HandVerdict(**stored["proposal"])) if hand.proposal else hand
