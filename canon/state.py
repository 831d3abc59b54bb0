"""Small values that belong to this home and not to the vault. Earlier values stay, so that a wake can be replayed."""

import json
from typing import Any

from pydantic import BaseModel, ConfigDict

from canon.database import Database


class State:
    def __init__(self, db: Database) -> None:
        self.db = db

    def get(self, space: str, key: str) -> Any:
        value = self.db.value("select value from state where space = ? and key = ? order by seq desc", space, key)
        return json.loads(value) if value else None

    def all(self, space: str) -> dict[str, Any]:
        rows = self.db.rows("select key, value, max(seq) from state where space = ? group by key", space)
        return {key: json.loads(value) for key, value, _ in rows if value}

    def put(self, space: str, key: str, value: object) -> None:
        """None removes it."""
        with self.db.transaction():
            if self.get(space, key) != value:
                text = None if value is None else json.dumps(value, separators=(",", ":"))
                row = {"space": space, "key": key, "seq": self.db.seq, "value": text}
                self.db.insert("state", row, on_conflict="replace")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
