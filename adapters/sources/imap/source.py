"""The IMAP source. Each call has a connection of its own, and what it learns is kept for the rest of the wake."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from adapters.sources import imap
from adapters.sources.contract import Batch, Checkpoint, Dialogue, Source, SourceError, Visit
from adapters.sources.imap import ImapSettings, Position, Positions
from adapters.sources.imap.folders import FolderPlan, plan_folders
from adapters.sources.items import Message, digest

if TYPE_CHECKING:
    from adapters.sources.imap.mailbox import ImapMailbox
    from adapters.sources.imap.session import Session

_CONTEXTS_PER_CONNECTION = 50


class ImapSource(Source[ImapSettings]):
    settings_model = ImapSettings
    secret_name = "password"

    def __init__(self, settings: ImapSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._plan = FolderPlan((), (), ())
        self._ends: Positions = {}
        """The window, fixed by the first poll."""
        self._polled: Sequence[Message] = ()
        self._contexts: dict[str, list[Message]] = {}
        self._context_failure: SourceError | None = None

    def condition(self) -> str:
        try:
            return digest(self.settings.ca_file and self.settings.ca_file.read_bytes())
        except OSError as error:
            return type(error).__name__

    def login(self, dialogue: Dialogue) -> None:
        if hint := self.settings.password_hint:
            dialogue.tell(f"{hint}.")
        super().login(dialogue)

    def account(self) -> str:
        """Return the login. IMAP cannot be asked whose mailbox it shows, but a poll succeeds only for this one."""
        return f"{self.settings.user.casefold()} {self.settings.server}"

    def poll(self, checkpoint: Checkpoint) -> Batch:
        with self._session() as session:
            if not self._ends:
                polled = [folder for folder in self._plan.folders if folder.polled]
                self._ends = {folder: Position(*session.status(folder)) for folder in polled}
                self._expect_window(session)
            starts = imap.load_cursor(checkpoint.cursor, self._ends)
            if starts == self._ends:
                return Batch(cursor=imap.dump_cursor(starts, self._plan.blind_spots))
            batch = self._mailbox.batch(session, starts, self._ends, checkpoint.marks)
        self._polled = batch.messages
        self._context_failure = None
        return batch

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        is_known = bool(self._plan.folders) and message.id in self._mailbox.origins
        if not is_known and not self.fetch(message.id, checkpoint):
            return []
        if self._lacks_context(message):
            self._read_contexts(message)
        return [replace(earlier, thread=message.thread) for earlier in self._contexts.get(message.id, [])]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        with self._session() as session:
            return self._mailbox.find(session, message_id, checkpoint.marks)

    def _lacks_context(self, message: Message) -> bool:
        return bool(self._mailbox.origins[message.id].ancestors) and message.id not in self._contexts

    def _read_contexts(self, message: Message) -> None:
        """Read a reply's context, and that of the replies after it, which so share its login and its searches."""
        if self._context_failure:
            raise self._context_failure  # One failure must not become a login for each message of the batch.
        later = [other for other in self._polled if other.at >= message.at and not other.bulk]
        following = [other.id for other in later if self._lacks_context(other)]
        ids = list(dict.fromkeys([message.id, *following]))[:_CONTEXTS_PER_CONNECTION]
        try:
            with self._session() as session:
                self._contexts |= self._mailbox.contexts(session, ids)
        except SourceError as error:
            self._context_failure = error
            raise

    @cached_property
    def _mailbox(self) -> ImapMailbox:
        """Not to be used before a session has listed the folders."""
        from adapters.sources.imap.mailbox import ImapMailbox

        visit = replace(self.visit, owner=self.visit.owner.also_at(self.settings.user))
        return ImapMailbox(visit, self._plan, self.settings.exclude_folders)

    @contextmanager
    def _session(self) -> Iterator[Session]:
        from adapters.sources.imap.session import connected

        with connected(self.settings, self.visit) as session:
            if not self._plan.folders:
                self._plan = plan_folders(session.listing(), self.settings, is_gmail=session.is_gmail)
            self._expect_window(session)
            yield session

    def _expect_window(self, session: Session) -> None:
        session.validities = {folder: end.validity for folder, end in self._ends.items()}
