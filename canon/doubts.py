"""Which messages have been in doubt on a channel, so that none is sent there a third time."""

from dataclasses import dataclass

from canon.conversation import Pushes
from canon.database import Database


@dataclass(frozen=True, slots=True)
class Doubts:
    db: Database
    channel: str

    @property
    def earlier(self) -> Pushes:
        """The messages that were in doubt once. They are kept as pushes, under a name that no channel can have."""
        return Pushes(self.db, f"{self.channel}:doubted")

    def settle(self, push: str) -> int:
        """Let a push's messages wait again, except those that were in doubt before. Return how many those are.

        It goes by message, since a repeated one may share its push with newer ones.
        """
        in_push = "channel = ?1 and push = ?2 and status = 'sending'"
        repeated = f"{in_push} and key in (select key from pushes where channel = ?3)"
        note = f"insert into pushes select ?3, key, '', -1, 'skipped', at from pushes where {in_push}"
        values = self.channel, push, self.earlier.channel
        with self.db.transaction():
            given_up: int = self.db.value(f"select count(*) from pushes where {repeated}", *values)
            self.db.run(f"update pushes set status = 'unsure' where {repeated}", *values)
            self.db.run(note, *values)
            self.db.run(f"delete from pushes where {in_push}", self.channel, push)
        return given_up
