"""Small values that belong to this home and not to the vault. Earlier values stay, so that a wake can be replayed."""

import json
from dataclasses import dataclass
from functools import cached_property
from types import UnionType
from typing import Generic, TypeVar, cast

from pydantic import BaseModel, ConfigDict, TypeAdapter

from canon.database import Queries

T = TypeVar("T")


class Frozen(BaseModel):
    """The base of what is proposed, recorded or kept as state: closed, unchanging, and built on first use."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@dataclass(frozen=True)
class Space(Generic[T]):
    """Values of one type, by key. The name and the type's fields are a stored format."""

    name: str
    shape: type[T] | UnionType

    def load(self, stored: str) -> T:
        return self._adapter.validate_json(stored)

    def dump(self, value: T) -> str:
        return json.dumps(self._adapter.dump_python(value, mode="json", exclude_defaults=True), separators=(",", ":"))

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(cast("type[T]", self.shape))


class State(Queries):
    def get(self, space: Space[T], key: str) -> T | None:
        stored = self._stored(space.name, key)
        return space.load(stored) if stored else None

    def all(self, space: Space[T]) -> dict[str, T]:
        rows = self.db.rows("select key, value, max(seq) from state where space = ? group by key", space.name)
        return {key: space.load(stored) for key, stored, _ in rows if stored}

    def has_any(self, space_name: str) -> bool:
        """Whether a space holds anything, for a caller that would rather not load its type."""
        return any(self.db.column("select value, max(seq) from state where space = ? group by key", space_name))

    def ever_held(self, space: Space[T]) -> list[T]:
        """Return every value that is still stored, also those since replaced or removed."""
        query = "select value from state where space = ? and value is not null"
        return [space.load(stored) for stored in self.db.column(query, space.name)]

    def put(self, space: Space[T], key: str, value: T | None) -> None:
        """Store a value, or remove it for None. One that is unchanged writes nothing."""
        stored = None if value is None else space.dump(value)
        if stored != self._stored(space.name, key):
            with self.db.transaction():
                self.db.run("insert or replace into state values (?, ?, ?, ?)", space.name, key, self.db.seq, stored)

    def put_back(self, space: Space[T], since: int) -> None:
        """Give each key that was removed after a `seq` its last value again."""
        query = """select key, value, max(seq) from state where space = ?1 and value is not null
                   and key in (select key from state where space = ?1 and value is null and seq > ?2) group by key"""
        for key, stored, _ in self.db.rows(query, space.name, since):
            if not self._stored(space.name, key):
                self.put(space, key, space.load(stored))

    def _stored(self, space: str, key: str) -> str | None:
        query = "select value from state where space = ? and key = ? order by seq desc"
        stored: str | None = self.db.value(query, space, key)
        return stored
