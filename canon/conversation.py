"""The Chief of Staff: the one conversation in which Pulse speaks to the owner."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from canon.database import Database
from canon.dates import stamp

MessageKind = Literal["morning", "evening", "task", "question", "reminder", "alert", "cleared", "owner", "answer"]
NUMBERED = ("reminder", "task", "question")
"""The kinds that a push lists by number, and so that a reply such as "2 done" can count."""


@dataclass(frozen=True, slots=True)
class ConversationMessage:
    key: str
    kind: MessageKind
    at: str
    text: str
    about: str | None
    """The Task, source reference or date that it concerns."""


class Conversation:
    """A message is committed as pending with its cause, and later either delivered or withdrawn."""

    def __init__(self, db: Database) -> None:
        self.db = db

    def add(self, key: str, kind: MessageKind, text: str, about: str | None = None) -> bool:
        """False if the key was ever used."""
        with self.db.transaction():
            row = {"key": key, "kind": kind, "at": self.db.now, "text": text, "about": about, "seq": self.db.seq}
            return self.db.insert("messages", row, on_conflict="ignore") is not None

    def get(self, key: str) -> ConversationMessage | None:
        return next(iter(self._where("key = ?", key)), None)

    def pending(self) -> list[ConversationMessage]:
        return self._where("settled_seq is null")

    def delivered(self, since: datetime | None = None) -> list[ConversationMessage]:
        """Oldest first."""
        return self._where("status = 'delivered' and at >= ?", stamp(since) if since else "")

    def last_delivery(self, before: int) -> list[ConversationMessage]:
        """What Pulse last delivered in one go, before a `seq`."""
        latest = self.db.value(
            """select settled_seq from messages where status = 'delivered' and kind != 'owner' and settled_seq < ?
               order by settled_seq desc limit 1""",
            before,
        )
        return self._where("settled_seq = ? and status = 'delivered'", latest)

    def settle(self, key: str, status: Literal["delivered", "withdrawn"]) -> None:
        with self.db.transaction():
            self.db.run("update messages set status = ?, settled_seq = ? where key = ?", status, self.db.seq, key)

    def reword(self, key: str, text: str) -> None:
        """Bring a pending message up to date."""
        self.db.run("update messages set text = ? where key = ? and settled_seq is null", text, key)

    def _where(self, condition: str, *parameters: object) -> list[ConversationMessage]:
        rows = self.db.rows(
            f"select key, kind, at, text, about from messages where {condition} order by +settled_seq, number",
            *parameters,
        )
        return [ConversationMessage(**row) for row in rows]
