"""Tells who wrote a WhatsApp message that vadimgest gives under its chat's own id.

In the history that it gets when it is linked, wacli puts that id on the owner's messages too, and vadimgest drops the
flag that tells them apart. Messages that come later bear their real sender.
"""

import json
import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from adapters.sources.contract import Visit
from adapters.sources.database import as_text, read_store
from adapters.sources.local import UnreadableItemError
from adapters.sources.moments import read_time_field
from adapters.sources.whatsapp.wacli import Wacli

_FIRST_LINE_BYTES = 4_000_000
_COMPARED_CHARS = 1000
"""vadimgest cuts long texts."""


@dataclass
class Authors:
    """The authors of the messages in one of vadimgest's files."""

    file: Path
    visit: Visit

    def is_owners(self, chat_jid: str, at: datetime, text: str) -> bool | None:
        """Ask wacli's store, from which vadimgest took the message. None if that does not say. Raises SourceError."""

        def flags(db: sqlite3.Connection) -> set[bool]:
            sql = f"select from_me, {as_text('text')} from messages where chat_jid = ? and ts = ?"
            rows = db.execute(sql, (chat_jid, int(at.timestamp())))
            return {bool(from_me) for from_me, words in rows if words[:_COMPARED_CHARS] == text[:_COMPARED_CHARS]}

        found = read_store(self._store, "wacli store", self.visit.timeout, flags) if self._store else set()
        return found.pop() if len(found) == 1 else None

    def may_be_history(self, at: datetime) -> bool:
        """Whether a message is older than vadimgest's first run, by which time wacli was linked."""
        return self._first_run is not None and at < self._first_run

    @cached_property
    def _store(self) -> Path | None:
        database = Wacli.at(None, "wacli").database
        return database if os.access(database, os.R_OK) else None

    @cached_property
    def _first_run(self) -> datetime | None:
        with suppress(OSError, ValueError, UnreadableItemError), self.file.open("rb") as lines:
            match json.loads(lines.readline(_FIRST_LINE_BYTES)):
                case {"_ingested_at": str(written)}:
                    return read_time_field("_ingested_at", written, self.visit.owner.zone)
        return None
