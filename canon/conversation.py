"""The one conversation in which Pulse speaks to the owner, and what became of each message on each channel."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from canon.database import Database, Queries
from canon.dates import stamp

MessageKind = Literal["morning", "evening", "task", "question", "reminder", "alert", "cleared", "owner", "answer"]
Proposed = Literal["switch", "done"]
"""What a plain yes to a message agrees to: changing the focus, or closing a hand's Task."""
BRIEFS = ("morning", "evening")
NUMBERED = ("reminder", "task", "question")
"""The kinds that a push lists by number, and so that a reply such as "2 done" can count."""
PushStatus = Literal["sending", "taken", "unsure", "skipped"]
"""`sending` is written before the attempt, so it outlasts a crash. `unsure` may have arrived, and is not repeated."""
_COLUMNS = "key, kind, at, text, about, tasks, proposes"
_NOT_SHOWN = -1  # The position of a message that a push only counts, or that was skipped.
_WAITING = """from messages where settled_seq > ?2 and status = 'delivered' and kind != 'owner' and not exists (
                  select 1 from pushes where channel = ?1 and key = messages.key and status != 'sending')"""


@dataclass(frozen=True, slots=True)
class ConversationMessage:
    key: str
    kind: MessageKind
    at: str
    text: str
    about: str | None
    """The Task, source reference or date that it concerns."""
    tasks: tuple[str, ...] = ()
    """The ids of the Tasks that a brief lists."""
    proposes: Proposed | None = None

    @classmethod
    def of(cls, row: sqlite3.Row) -> "ConversationMessage":
        return cls(**{**row, "tasks": tuple(json.loads(row["tasks"]))})

    @property
    def reason(self) -> str:
        """Why it was said, which begins its key: `emergency`, `blocked`, `question`, `hand` and so on."""
        return self.key.partition(":")[0]

    @property
    def question_id(self) -> str | None:
        is_question = self.kind == "question" and self.reason == "question"
        return self.key.split(":")[1] if is_question else None


class ConversationStore(Queries):
    """Keeps the messages. Each is committed as pending with its cause, and later either delivered or withdrawn."""

    def add(
        self,
        key: str,
        kind: MessageKind,
        text: str,
        about: str | None = None,
        *,
        tasks: Sequence[str] = (),
        proposes: Proposed | None = None,
    ) -> bool:
        """Add a pending message. False if its key was ever used."""
        insert = f"""insert or ignore into messages ({_COLUMNS}, seq)
                     values (:key, :kind, :now, :text, :about, :tasks, :proposes, :seq)"""
        row = {"key": key, "kind": kind, "text": text, "about": about, "tasks": json.dumps(tasks), "proposes": proposes}
        with self.db.transaction():
            return self.db.insert(insert, row)

    def every(self) -> list[ConversationMessage]:
        return self._where("true")

    def delivery_seq(self, key: str) -> int:
        """Return the `seq` at which a message was delivered or withdrawn, or 0."""
        return self.db.value("select settled_seq from messages where key = ?", key) or 0

    def get(self, key: str) -> ConversationMessage | None:
        return next(iter(self._where("key = ?", key)), None)

    def pending(self) -> list[ConversationMessage]:
        return self._where("settled_seq is null")

    def delivered(self, since: datetime | None = None) -> list[ConversationMessage]:
        """Return the delivered messages, oldest first."""
        return self._where("status = 'delivered' and at >= ?", stamp(since) if since else "")

    def last_brief(self, kind: MessageKind) -> tuple[date | None, int]:
        """Return the day of the last delivered brief of a kind, and the `seq` at which it was written."""
        # A brief that a wrong clock sent early has more than a day in `about`, and does not count.
        query = """select about, seq from messages where key between ?1 || ':' and ?1 || ';' and status = 'delivered'
                   and length(about) = 10 order by key desc limit 1"""
        row = self.db.row(query, kind)
        return (date.fromisoformat(row["about"]), row["seq"]) if row else (None, 0)

    def owner_last_wrote(self, before: datetime) -> datetime | None:
        query = "select at from messages where at < ? and kind = 'owner' order by at desc limit 1"
        at = self.db.value(query, stamp(before))
        return datetime.fromisoformat(at) if at else None

    def last_delivery(self, before: int) -> list[ConversationMessage]:
        """Return what Pulse last delivered in one go, before a `seq`."""
        latest = """select settled_seq from messages where status = 'delivered' and kind != 'owner' and settled_seq < ?
                    order by settled_seq desc limit 1"""
        return self._where(f"settled_seq = ({latest}) and status = 'delivered'", before)

    def settle(self, key: str, status: Literal["delivered", "withdrawn"]) -> None:
        with self.db.transaction():
            self.db.run("update messages set status = ?, settled_seq = ? where key = ?", status, self.db.seq, key)

    def reword(self, key: str, text: str) -> None:
        """Bring a pending message up to date."""
        self.db.run("update messages set text = ? where key = ? and settled_seq is null", text, key)

    def _where(self, condition: str, *parameters: object) -> list[ConversationMessage]:
        query = f"select {_COLUMNS} from messages where {condition} order by +settled_seq, number"
        return [ConversationMessage.of(row) for row in self.db.rows(query, *parameters)]


@dataclass(frozen=True, slots=True)
class Pushes:
    """What one channel has pushed. `after` is a `seq`: messages delivered up to it are not this channel's concern."""

    db: Database
    channel: str

    def waiting(self, after: int) -> list[ConversationMessage]:
        """Return the delivered messages that the channel has yet to push."""
        query = f"select {_COLUMNS} {_WAITING} order by settled_seq, number"
        return [ConversationMessage.of(row) for row in self.db.rows(query, self.channel, after)]

    def cleared_through(self, after: int) -> int:
        """Return the latest `seq` up to which nothing waits."""
        first_waiting = self.db.value(f"select min(settled_seq) {_WAITING}", self.channel, after)
        return (first_waiting or self.db.seq) - 1

    def begin(self, push: str, shown: Sequence[str], counted: Sequence[str], now: datetime) -> None:
        """Note that a push is about to be sent. The positions of the messages shown rise from push to push."""
        with self.db.transaction():
            last = self.db.value("select max(position) from pushes where channel = ?", self.channel) or 0
            for key in counted:
                self._put(key, push, _NOT_SHOWN, "sending", now)
            for position, key in enumerate(shown, last + 2):
                self._put(key, push, position, "sending", now)

    def finish(self, push: str, status: PushStatus, name: str | None = None) -> None:
        """Note how a push ended. `name` is what the channel calls it from now on."""
        query = "update pushes set status = ?, push = ? where channel = ? and push = ?"
        with self.db.transaction():
            self.db.run(query, status, name or push, self.channel, push)

    def abandon(self, push: str) -> None:
        """Drop a push that was not sent, so that its messages wait again."""
        with self.db.transaction():
            self.db.run("delete from pushes where channel = ? and push = ?", self.channel, push)

    def skip(self, keys: Sequence[str], now: datetime) -> None:
        with self.db.transaction():
            for key in keys:
                self._put(key, "", _NOT_SHOWN, "skipped", now)

    def in_doubt(self) -> dict[str, str]:
        """Return each push that was begun and not finished, with the kind of a message in it."""
        query = "select push, kind from pushes join messages using (key) where channel = ? and pushes.status = ?"
        return {row["push"]: row["kind"] for row in self.db.rows(query, self.channel, "sending")}

    def shown_in(self, push: str) -> list[str]:
        """Return the keys of the messages that a push showed, in the order of their numbers."""
        query = "select key from pushes where channel = ? and push = ? and position >= 0 order by position"
        return self.db.column(query, self.channel, push)

    def last_shown(self, before: datetime) -> list[str]:
        """Return the keys that the last push up to a time showed, or none if it is not known to have arrived."""
        query = "select push, status from pushes where channel = ? and at <= ? and position >= 0 order by position desc"
        last = self.db.row(query, self.channel, stamp(before))
        return self.shown_in(last["push"]) if last and last["status"] == "taken" else []

    def prune(self, after: int, before: datetime) -> None:
        """Delete the pushes from before a time whose messages are no longer this channel's concern."""
        query = """delete from pushes where channel = ? and at < ?
                   and not exists (select 1 from messages where key = pushes.key and settled_seq > ?)"""
        with self.db.transaction():
            self.db.run(query, self.channel, stamp(before), after)

    def clear(self) -> None:
        with self.db.transaction():
            self.db.run("delete from pushes where channel = ?", self.channel)

    def _put(self, key: str, push: str, position: int, status: PushStatus, now: datetime) -> None:
        insert = "insert or replace into pushes values (?, ?, ?, ?, ?, ?)"
        self.db.run(insert, self.channel, key, push, position, status, stamp(now))


def pushed_with(db: Database, keys: Sequence[str]) -> list[str]:
    """Return the keys of all that the latest push with any of these messages showed, on whichever channel."""
    query = "select channel, push from pushes where key in (select value from json_each(?)) and position >= 0"
    last = db.row(f"{query} order by at desc", json.dumps(keys))
    return Pushes(db, last["channel"]).shown_in(last["push"]) if last else []
