"""Tells when only an agent vouches for a claim's source: it cited one that Pulse has not read."""

import re
from functools import cached_property

from canon.database import Database
from canon.excerpts import Excerpt
from canon.history import History
from canon.ledger import Ledger
from canon.markdown.note import Note, without_sources
from canon.records import Record

ASSERTED_BY = "source asserted by"
_AGENT_ROLES = ("agent", "hand")
_UNREAD = "(source not read by Pulse)"
_MARK = re.compile(r"([^·•;,:()]++)\(source (not )?read by Pulse\)")


class Assertions:
    """Answers for the claims of one record.

    The note's own marks hold in any home. Its history tells of a source that an agent wrote without one, or whose
    mark an edit has lost.
    """

    def __init__(self, db: Database, record: Record) -> None:
        self._ledger, self._history = Ledger(db), History(db)
        self._record = record

    def agent_behind(self, claim: Excerpt) -> str | None:
        """Return the agent on whose word alone a claim has its source."""
        unread = [source for source in claim.sources if not self._ledger.with_ref(source)]
        if not unread:
            return None
        if _MARK.search(marks := without_sources(claim.marks)):
            return _unread_by(marks)
        return next(filter(None, map(self._brought_by, unread)), None)

    def _brought_by(self, source: str) -> str | None:
        """Return the agent that first cited a source in this record."""
        marks = self._entry_marks.get(source, "")
        if _MARK.search(marks) and not _unread_by(marks):
            return None  # Another home has read it.
        if not (marks or self._was_written_by_an_agent):
            return None
        cited = re.compile(rf"{re.escape(source)}(?![\w/-])")
        role, author, is_marked = "", "", False
        for revision in self._history.newest_first(self._record.number):
            if cited.search(revision.text):
                role, author, is_marked = revision.role, revision.author, _UNREAD in revision.text
        if role in _AGENT_ROLES:
            return author
        return _unread_by(marks) if is_marked else None

    @cached_property
    def _was_written_by_an_agent(self) -> bool:
        return any(self._history.was_edited_by(self._record.number, role) for role in _AGENT_ROLES)

    @cached_property
    def _entry_marks(self) -> dict[str, str]:
        """By source, who asserted the Log entry that cites it."""
        text = self._history.text(self._record.number, self._record.revision)
        entries = Note(text).entries if "read by Pulse)" in text else []
        return {source: entry.field("asserted_by") for entry in entries for source in entry.sources}


def assertion_remark(agent: str) -> str:
    return f"{ASSERTED_BY} {agent}, not read by Pulse"


def _unread_by(marks: str) -> str | None:
    return next((agent.strip() for agent, unread in _MARK.findall(marks) if unread), None)
