"""Finds files, notes and WorkThreads through the index, without reading them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import date, datetime, timedelta

from canon.database import Queries
from canon.dates import stamp
from canon.history import OWNER
from canon.kinds import OBLIGATION_KINDS, TERMINAL, Kind
from canon.records import Record, select_records

_OF_TYPES = """missing_since is null and exists (
    select 1 from links own, json_each(?) pattern
    where own.record = number and own.relation = 'type' and own.target glob pattern.value)"""
_IS_CLOSED = f"json_extract(fields, '$.status') in {TERMINAL}"


class Index(Queries):
    def every(self) -> list[Record]:
        """Return every record, also those whose file is gone."""
        return select_records(self.db, "true")

    def present(self, folder: str = "") -> list[Record]:
        """Return the records that have a file, in one folder or in all, by path."""
        condition = "path >= ? and path < ? and missing_since is null order by path"
        return select_records(self.db, condition, folder, f"{folder}\U0010ffff")

    def paths(self, *, published_only: bool = False) -> set[str]:
        query = "select path from records where missing_since is null and (published or not ?)"
        return set(self.db.column(query, published_only))

    def ending_in(self, name: str) -> list[Record]:
        """Return the files whose path ends so in any letter case, shortest path first."""
        condition = "substr(path, -length(?1)) = ?1 collate nocase and missing_since is null"
        return select_records(self.db, f"{condition} order by length(path), path", name)

    def unreadable(self) -> list[Record]:
        return select_records(self.db, "problem is not null and missing_since is null order by path")

    def missing_open_tasks(self) -> list[Record]:
        return select_records(self.db, "missing_since is not null and (select open from tasks where record = number)")

    def written_since(self, seq: int, author: str | None = None, *, only_new: bool = False) -> list[Record]:
        """Return the records with a revision after a `seq`: by anyone or by one author, and any or their first."""
        condition = """number in (select record from revisions where seq > ?1 and +author = coalesce(?2, author)
                                  and (revision = 1 or not ?3)) order by number"""
        return select_records(self.db, condition, seq, author, only_new)

    def has_revision_outside_wakes(self, seq: int) -> bool:
        """Whether anything but a wake has written a record after a `seq`."""
        return self.db.exists("select 1 from revisions where seq > ? and +author not like 'wake %'", seq)

    def revised_since(self, seq: int, why: str) -> list[Record]:
        """Return the records that got a revision for one reason after a `seq`."""
        condition = "number in (select record from revisions where seq > ? and why = ?) order by number"
        return select_records(self.db, condition, seq, why)

    def open_tasks_revised_since(self, seq: int, reasons: tuple[str, ...]) -> list[tuple[Record, int]]:
        """Return the open Tasks that got revisions for these reasons after a `seq`, each with the first of those."""
        query = f"""select record, min(revision) from revisions where seq > ? and kind = ? and revision > 1
                    and why in ({", ".join("?" * len(reasons))}) group by +record"""
        found = self.db.rows(query, seq, Kind.TASK, *reasons)
        pairs = ((select_records(self.db, "number = ?", number)[0], first) for number, first in found)
        return [(record, first) for record, first in pairs if record.is_open and not record.missing_since]

    def edited_to_hold(self, seq: int, words: str) -> list[Record]:
        """Return the files in which the owner has left some words after a `seq`."""
        condition = """number in (select record from revisions where seq > ? and +author = ? and instr(text, ?))
                       and missing_since is null order by number"""
        return select_records(self.db, condition, seq, OWNER, words)

    def gone_since(self, moment: datetime) -> list[Record]:
        """Return the Tasks and WorkThreads whose files have gone since a moment."""
        return select_records(self.db, "missing_since >= ? and +kind in (?, ?)", stamp(moment), *OBLIGATION_KINDS)

    def written_now_by_pulse(self) -> list[Record]:
        """Return what the open transaction has written, apart from the owner's edits that it imported."""
        condition = "number in (select record from revisions where seq = ? and author != ?) order by number"
        return select_records(self.db, condition, self.db.seq, OWNER)

    def threaded_tasks_edited_since(self, seq: int) -> list[Record]:
        """Return the Tasks of a WorkThread whose files the owner has edited after a `seq`."""
        condition = """number in (select record from revisions where seq > ? and +author = ? and revision > 1)
                       and json_extract(fields, '$.work_thread') is not null order by number"""
        return select_records(self.db, condition, seq, OWNER)

    def repeats_revised_since(self, seq: int) -> list[Record]:
        """Return the open Tasks with a `repeat` that were revised after a `seq`, unless a wake set their reminder."""
        condition = """number in (select record from revisions cross join tasks using (record)
                                  where seq > ? and +open and (+author not like 'wake %' or +remind_at is null))
                       and json_extract(fields, '$.repeat') is not null and +missing_since is null order by number"""
        return select_records(self.db, condition, seq)

    def open_waits(self) -> list[Record]:
        """Return the WorkThreads that wait on someone else."""
        condition = "number in (select record from links where relation = 'wait') and missing_since is null order by id"
        return select_records(self.db, condition)

    def obligations_with(self, words: Sequence[str], *, is_open: bool, limit: int) -> list[Record]:
        """Return the open or the closed Tasks and WorkThreads whose titles have all of some words, newest first."""
        condition = f"""number in (select rowid from search where title match ?) and +kind in (?, ?)
                        and +missing_since is null and ({_IS_CLOSED}) != ? order by number desc limit ?"""
        return select_records(self.db, condition, " ".join(map(quoted, words)), *OBLIGATION_KINDS, is_open, limit)

    def closed_and_revised(self, *, after_seq: int = 0, since: datetime | None = None) -> list[tuple[Record, int]]:
        """Return the closed Tasks and WorkThreads that a wake or an agent has revised, each with the first revision."""
        query = f"""select record, min(revisions.revision) from revisions cross join records on number = record
                    where seq > ? and at >= ? and revisions.kind in (?, ?) and missing_since is null
                    and (+author like 'wake %' or +author like 'agent %') and {_IS_CLOSED} group by +record"""
        found = self.db.rows(query, after_seq, stamp(since) if since else "", *OBLIGATION_KINDS)
        return [(select_records(self.db, "number = ?", number)[0], first) for number, first in found]

    def open_and_revised(self, after_seq: int, since: datetime) -> list[Record]:
        """Return the open Tasks and WorkThreads that a wake or an agent has changed since a `seq` and a moment."""
        condition = f"""number in (select record from revisions where seq > ? and at >= ? and revision > 1
                        and kind in (?, ?) and (+author like 'wake %' or +author like 'agent %'))
                        and +missing_since is null and not {_IS_CLOSED} order by number"""
        return select_records(self.db, condition, after_seq, stamp(since), *OBLIGATION_KINDS)

    def rechecks(self, first: date, last: date) -> list[Record]:
        """Return the open WorkThreads that are to be looked at again between two days, both included."""
        condition = """number in (select record from links where relation = 'recheck' and target >= ? and target < ?)
                       and missing_since is null order by id"""
        return select_records(self.db, condition, str(first), str(last + timedelta(days=1)))

    def due_at_an_hour(self, first: date, before: date) -> list[Record]:
        """Return the owner's open Tasks whose `due` has a time, between two days as it was typed."""
        condition = """number in (select record from tasks where open = 1 and next_actor = 'owner'
                       and due >= ? and due < ? and length(due) > length('YYYY-MM-DD')) order by id"""
        return select_records(self.db, condition, str(first), str(before))

    def open_with_an_hour(self) -> list[Record]:
        """Return the open Tasks whose `due` or `remind_at` has a time."""
        condition = """number in (select record from tasks where open = 1
                       and (length(due) > ?1 or length(remind_at) > ?1)) order by id"""
        return select_records(self.db, condition, len("YYYY-MM-DD"))

    def entities(self, types: Sequence[str]) -> list[Record]:
        """Return the notes with a type or tag that fits one of these patterns, by path."""
        return select_records(self.db, f"{_OF_TYPES} order by path", json.dumps(types))

    def names_of_people(self) -> dict[str, list[str]]:
        """Return the names in each person's note by its path, which costs far less than the records."""
        query = """select path, json_extract(fields, '$.names') from links cross join records on number = record
                   where relation = 'type' and target = 'person' and missing_since is null"""
        return {path: json.loads(names or "[]") for path, names in self.db.rows(query)}

    def entities_named(self, name_keys: Iterable[str], types: Sequence[str]) -> list[Record]:
        named = "select record from links where relation = 'name' and target in (select value from json_each(?))"
        condition = f"number in ({named}) and {_OF_TYPES} order by number"
        return select_records(self.db, condition, json.dumps(list(name_keys)), json.dumps(types))

    def entities_dated(self, key: str, latest: date, types: Sequence[str]) -> Iterator[Record]:
        """Yield the notes whose `last_contact` or `follow_up` is no later than a day, oldest first."""
        query = f"""select records.* from links cross join records on number = record
                    where relation = ? and target <= ? and {_OF_TYPES} order by target, path"""
        with closing(self.db.run(query, key, str(latest), json.dumps(types))) as rows:
            yield from map(Record.of, rows)

    def entities_linking_to(self, name: str, limit: int) -> list[Record]:
        condition = """number in (select record from links where relation = 'link' and target = ?) and +kind = 'entity'
                       and +missing_since is null order by path limit ?"""
        return select_records(self.db, condition, name, limit)

    def has_entity_in(self, folder: str) -> bool:
        query = "select 1 from records where path between ?1 || '/' and ?1 || '0' and +kind = 'entity'"
        return bool(self.db.value(query, folder))

    def with_phrase(self, words: str, limit: int = -1) -> dict[int, str]:
        """Return, by number, the paths of the records whose text has words with these stems in a row."""
        query = """select number, path from search cross join records on number = search.rowid
                   where search.body match ? and missing_since is null limit ?"""
        return {row["number"]: row["path"] for row in self.db.rows(query, quoted(words), limit)}

    def notes_known_as(self, note_id: str) -> list[Record]:
        """Return the notes with this id, else those with this title: a note that was renamed keeps its heading."""
        for kind in (Kind.ENTITY, Kind.NOTE):
            if found := select_records(self.db, "kind = ? and id = ? and missing_since is null", kind, note_id):
                return found
        condition = """number in (select rowid from search where title match ?) and title = ? and +kind = 'entity'
                       and +missing_since is null"""
        return select_records(self.db, condition, quoted(note_id), note_id)


def quoted(words: str) -> str:
    """Return words as one phrase of a full-text query, in which no character is an operator."""
    return '"' + words.replace('"', '""') + '"'
