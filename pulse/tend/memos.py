"""Keeps what tending has worked out from one run to the next, so that a run costs what has changed."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from adapters.sources.items import digest
from canon.memos import VAULT
from canon.store import Canon

T = TypeVar("T")


class Memos:
    """A memo belongs to a record and has a name. Its stamp stands for all that its value depends on."""

    def __init__(self, canon: Canon) -> None:
        self._stored = canon.memos
        self._memos = {(record, name): (stamp, value) for record, name, stamp, value in canon.memos.every()}
        self._unsaved: set[tuple[int, str]] = set()
        if self._memos.get((VAULT, "maker"), ("",))[0] != (maker := _maker()):
            self._stored.erase()
            self._memos.clear()
            self.put(VAULT, "maker", maker, None)

    def recall(self, record: int, name: str, stamp: object, work_out: Callable[[], T]) -> T:
        """Return the value that has this stamp, after working it out if there is none. It is kept as JSON."""
        memo = self._memos.get((record, name))
        if memo is None or memo[0] != str(stamp):
            self.put(record, name, stamp, work_out())
        value: T = json.loads(self._memos[record, name][1])
        return value

    def last(self, record: int, name: str) -> Any:
        """Return a memo's value whatever its stamp, or None."""
        memo = self._memos.get((record, name))
        return json.loads(memo[1]) if memo else None

    def put(self, record: int, name: str, stamp: object, value: object) -> None:
        self._memos[record, name] = str(stamp), json.dumps(value, separators=(",", ":"))
        self._unsaved.add((record, name))

    def expire(self, record: int, name: str) -> None:
        if (record, name) in self._memos:
            self.put(record, name, "", None)

    def save(self) -> None:
        if self._unsaved:
            self._stored.put((*key, *self._memos[key]) for key in sorted(self._unsaved))
            self._unsaved.clear()


def _maker() -> str:
    """Name the code and the weights that work things out. Installing Pulse again changes their files' times."""
    from pulse.judge.embedded.encoder import MODEL_FOLDER

    files = sorted([*Path(__file__).parent.glob("*.py"), *MODEL_FOLDER.glob("*.onnx")])
    return digest(*(file.stat().st_mtime_ns for file in files))
