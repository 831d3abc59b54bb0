"""Finds Tasks through the index, without reading their files."""

from collections.abc import Iterable

from canon.database import Database
from canon.errors import NotFoundError
from canon.kinds import Kind, TaskFields
from canon.records import Record, Records

ACTIVE = "open = 1 and next_actor = 'owner' and status in ('todo', 'doing')"
"""The Tasks on which the next move is the owner's."""
WAITING = "open = 1 and status != 'someday' and (next_actor != 'owner' or status = 'waiting')"


class Task(TaskFields):
    id: str
    title: str
    record: Record

    @classmethod
    def of(cls, record: Record) -> "Task":
        # The fields were validated when they were indexed.
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in record.fields.items()}
        return cls.model_construct(None, **fields, id=record.id, title=record.title, record=record)


class Tasks:
    def __init__(self, db: Database) -> None:
        self.db = db

    def where(self, condition: str, *parameters: object, order: str = "record", limit: int = -1) -> list[Task]:
        """`condition` and `order` speak of the `tasks` table."""
        numbers = self.db.rows(
            f"select record from tasks where {condition} order by {order} limit ?", *parameters, limit
        )
        records = Records(self.db)
        return [Task.of(records.numbered(number)) for (number,) in numbers]

    def count(self, condition: str, *parameters: object) -> int:
        return int(self.db.value(f"select count(*) from tasks where {condition}", *parameters))

    def named(self, task_id: str) -> Task | None:
        return next(iter(self.where("id = ?", task_id)), None)

    def resolve(self, typed: str) -> Task:
        """The Task with this id, file name or path, or the only one whose id holds these words."""
        if resident := Records(self.db).named(Kind.RESIDENT, typed):
            return Task.of(resident)
        part = "-".join(typed.lower().split())
        found = (
            self.where("id = ?", typed)
            or self.where("stem = ?", typed)
            or self.where("record in (select number from records where path = ?)", typed)
        )
        if not found:
            self._refuse_if_broken(typed)
            holding = "instr(lower(id), ?)"
            found = self.where(f"open and {holding}", part, limit=6) or self.where(holding, part, limit=6)
        if not found or not part:
            raise NotFoundError(f"There is no Task {typed!r}. `pulse task list --all` shows their ids.")
        if len(found) > 1:
            raise NotFoundError(f"{typed!r} fits several Tasks. Name one: {', '.join(task.id for task in found)}.")
        return found[0]

    def _refuse_if_broken(self, typed: str) -> None:
        """A file of that very name is what was meant, rather than some Task whose id holds it."""
        record = Records(self.db).at(f"tasks/{typed}.md")
        if record and record.problem and not record.missing_since:
            raise NotFoundError(f"{record.path} is no Task yet, because {record.problem}. Mend the file first.")

    def in_thread(self, thread: str) -> list[Task]:
        """Those with evidence in a conversation."""
        return self.where(
            """record in (select record from evidence join links on relation = 'evidence' and target = key
                          where thread = ?)""",
            thread,
        )

    def citing(self, evidence_key: str) -> list[Task]:
        return self.where(
            "record in (select record from links where relation = 'evidence' and target = ?)", evidence_key
        )

    def like(self, words: Iterable[str], limit: int = 20, condition: str = "true") -> list[Task]:
        """The Tasks whose titles share most with these words, best first."""
        from canon.search import any_of

        rows = self.db.rows(
            f"""select record from search join tasks on record = search.rowid
               where search.title match ? and {condition} order by rank limit ?""",
            any_of(words) or '""',
            limit,
        )
        return [task for (number,) in rows for task in self.where("record = ?", number)]
