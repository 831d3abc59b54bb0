"""Finds a person's entries in the ledger, by the keyed hashes of their name or of their address."""

import json
from collections.abc import Collection

from canon.database import Queries
from canon.ledger import LedgerEntry
from canon.loose_ends import LooseEnd

_COLUMNS = ", ".join(LedgerEntry.__slots__)
_EACH = "(select value from json_each(?{}))"
_THEIRS = f"alias in {_EACH.format(1)} or person in {_EACH.format(2)}"


class People(Queries):
    def aliases_with_first_name(self, first_name: str) -> list[str]:
        """Return the whole names that begin so, with the one that was heard from last first."""
        query = "select alias from evidence where first_name = ? group by alias order by max(at) desc"
        return self.db.column(query, first_name)

    def keys_going_by(self, names: Collection[str]) -> list[str]:
        """Return who has gone by one of these names in its source. Older entries have only that kind of hash."""
        query = f"select distinct person from evidence where name in {_EACH.format(1)} and person is not null"
        return self.db.column(query, json.dumps(list(names)))

    def entries(self, aliases: Collection[str], keys: Collection[str] = (), limit: int = -1) -> list[LedgerEntry]:
        """Return the messages from and to someone, newest first."""
        query = f"select {_COLUMNS} from evidence where {_THEIRS} order by at desc, key limit ?3"
        rows = self.db.rows(query, json.dumps(list(aliases)), json.dumps(list(keys)), limit)
        return [LedgerEntry(**row) for row in rows]

    def loose_end(self, key: str) -> LooseEnd | None:
        stored = self.db.value("select loose_end from evidence where key = ?", key)
        return LooseEnd.model_validate_json(stored) if stored else None
