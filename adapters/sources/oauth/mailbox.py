"""The base class of the mailboxes that sign in with OAuth."""

import time
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from adapters.sources.contract import (
    CONTEXT_SIZE,
    Batch,
    Checkpoint,
    Outcome,
    SetAside,
    SettingsT,
    SourceError,
    Visit,
)
from adapters.sources.items import Message, digest
from adapters.sources.local import UnreadableItemError
from adapters.sources.oauth.source import OAuthSource
from adapters.sources.web import Web

BATCH_MAILS = 50
"""Each is a request of its own."""
_FAILED_DOWNLOADS = 3
"""More in one visit are the provider's trouble, and not those mails'."""
_QUOTA_SECONDS = 60


class ListedMail(NamedTuple):
    id: str
    state: str
    """A mail that was skipped is looked at again when this changes."""


class MailPage(NamedTuple):
    mails: list[ListedMail]
    """Newest first, as are the pages."""
    cursor: str
    following: str | None = None


class RawMail(NamedTuple):
    content: bytes
    arrived: datetime
    conversation: str
    sent: bool
    folder: str


class _OpenedMail(NamedTuple):
    message: Message
    link: str
    conversation: str


@dataclass
class _MailBatch:
    known: Mapping[str, str]
    marks: dict[str, str] = field(default_factory=dict)
    messages: list[Message] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)


class HostedMailbox(OAuthSource[SettingsT]):
    """Polling, context and fetching for a mailbox. A kind only lists its mails and hands them over.

    A visit lists once, which fixes its window. Marks say which of the listed mails were read, so listing too much
    costs no download, and the cursor moves only when all of them were.
    """

    def __init__(self, settings: SettingsT, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._listing: MailPage | None = None
        self._listed_since: str | None = None
        self._mails: dict[str, _OpenedMail | None] = {}
        self._polled: dict[str, str] = {}
        self._failures = 0
        self._mails_when_slowed = 0
        self._limit: SourceError | None = None

    @abstractmethod
    def page(self, web: Web, cursor: str | None, following: str | None) -> MailPage:
        """Return the first page of what may be unread since a cursor, or the one that a page named as following."""

    @abstractmethod
    def download(self, web: Web, native_id: str) -> RawMail | None:
        """Return a mail, or None if it is gone or lies where Pulse does not read."""

    @abstractmethod
    def earlier(self, web: Web, native_id: str, conversation: str) -> list[str]:
        """Return the mails that came before one in its conversation, newest first."""

    def reference(self, native_id: str) -> str:
        """Return the message's id, which is also the key of its mark."""
        return digest(native_id)

    def native_id(self, reference: str, marks: Mapping[str, str]) -> str | None:
        state, _, native_id = marks.get(reference, "").partition(" ")
        return native_id if state == "read" else None

    def pause(self) -> float:
        """Return the seconds until the quota has room for a poll's next download."""
        return 0

    def read(self, web: Web, checkpoint: Checkpoint) -> Batch:
        if self._limit:
            raise self._limit
        listing = self._list(web, checkpoint.cursor)
        if listing.following:
            return Batch(cursor=checkpoint.cursor, more=True)
        mails = {self.reference(listed.id): listed for listed in reversed(listing.mails)}
        unread = [(key, listed) for key, listed in mails.items() if self._is_unread(listed, checkpoint.marks.get(key))]
        batch = self._download_batch(web, unread, checkpoint.marks)
        more = any(key not in batch.marks for key, _ in unread)
        owed = more or any((batch.marks.get(key) or checkpoint.marks[key]).startswith("failed") for key in mails)
        cursor = checkpoint.cursor if owed else listing.cursor
        return Batch(cursor=cursor, marks=batch.marks, messages=batch.messages, set_aside=batch.set_aside, more=more)

    def context(self, message: Message, checkpoint: Checkpoint) -> list[Message]:
        native_id = self._polled.get(message.id) or self.native_id(message.id, checkpoint.marks)
        found: dict[object, Message] = {}
        with self.web() as web:
            own = self._readable(web, native_id)
            if not native_id or not own:
                return []
            for other_id in self.earlier(web, native_id, own.conversation):
                if len(found) == CONTEXT_SIZE:
                    break
                if other := self._readable(web, other_id):
                    # The same mail may lie in Sent and, delivered back, in the inbox.
                    copy = (other.link, other.message.at)
                    if copy != (own.link, message.at) and (copy not in found or other.message.from_owner):
                        found[copy] = replace(other.message, thread=message.thread)
        return list(found.values())[::-1]

    def fetch(self, message_id: str, checkpoint: Checkpoint) -> Message | None:
        with self.web() as web:
            mail = self._readable(web, self.native_id(message_id, checkpoint.marks))
        if mail is None:
            return None
        return replace(mail.message, thread=checkpoint.marks.get(_thread_key(mail), mail.message.thread))

    def _list(self, web: Web, cursor: str | None) -> MailPage:
        """Return the pages listed so far as one. A listing that outlasts one poll goes on in the next."""
        if self._listing is None or cursor not in (self._listed_since, self._listing.cursor):
            self._listing = self.page(web, cursor, None)
            self._listed_since = cursor
        while self._listing.following:
            page = self.page(web, cursor, self._listing.following)
            self._listing = MailPage(self._listing.mails + page.mails, self._listing.cursor, page.following)
            if not web.has_time:
                break
        return self._listing

    def _download_batch(self, web: Web, unread: list[tuple[str, ListedMail]], known: Mapping[str, str]) -> _MailBatch:
        batch = _MailBatch(known)
        # What failed before goes last, so that it holds up nothing.
        for key, listed in sorted(unread, key=lambda pair: known.get(pair[0], "").startswith("failed")):
            if batch.marks and (len(batch.messages) == BATCH_MAILS or not web.has_time or self.pause()):
                break
            if pause := self.pause():
                time.sleep(max(min(pause, web.seconds_left / 2), 0))
                break
            try:
                self._take(web, listed, batch)
            except SourceError as error:
                self._handle_failure(web, error, key, batch)
                break
        return batch

    def _take(self, web: Web, listed: ListedMail, batch: _MailBatch) -> None:
        key = self.reference(listed.id)
        try:
            mail = self._open(web, listed.id)
        except UnreadableItemError as error:
            batch.marks[key] = "unreadable"
            batch.set_aside.append(SetAside(f"mail {key}", str(error)))
            return
        batch.marks[key] = f"read {listed.id}" if mail else self._skipped_mark(listed)
        if mail:
            # Its first mail names a thread as any mail source would, and the provider says what else belongs to it.
            thread = batch.marks.get(_thread_key(mail)) or batch.known.get(_thread_key(mail)) or mail.message.thread
            batch.marks[_thread_key(mail)] = thread
            self._polled[key] = listed.id
            batch.messages.append(replace(mail.message, thread=thread))

    def _handle_failure(self, web: Web, error: SourceError, key: str, batch: _MailBatch) -> None:
        """End a batch after a failed download, or raise the failure if nothing is gained by going on."""
        if error.outcome is Outcome.RATE_LIMITED and len(self._mails) > self._mails_when_slowed:
            self._mails_when_slowed = len(self._mails)
            if error.retry_after and error.retry_after > web.seconds_left * 0.8:
                self._limit = error
            else:  # Waiting here, and not in the next poll, leaves room to read this batch's threads.
                time.sleep(max(min(error.retry_after or _QUOTA_SECONDS, web.seconds_left * 0.8), 0))
        elif error.outcome is not Outcome.PROVIDER_FAILED:
            raise error
        elif not batch.marks:  # It had a whole poll's time to itself.
            batch.marks[key] = self._failed_mark()
            if not batch.known.get(key, "").startswith("failed"):
                self._failures += 1
                if self._failures > _FAILED_DOWNLOADS:
                    raise error
                batch.set_aside.append(SetAside(f"mail {key}", f"{error.cause}, so later wakes try it again"))

    def _open(self, web: Web, native_id: str) -> _OpenedMail | None:
        from adapters.sources.mail.parse import parse_mail

        if native_id not in self._mails:
            mail = None
            if raw := self.download(web, native_id):
                owner = self.owner(web)
                read = parse_mail(raw.content, owner=owner, arrived=raw.arrived, sent=raw.sent, folder=raw.folder)
                mail = _OpenedMail(replace(read.message, id=self.reference(native_id)), read.link, raw.conversation)
            self._mails[native_id] = mail
        return self._mails[native_id]

    def _readable(self, web: Web, native_id: str | None) -> _OpenedMail | None:
        try:
            return self._open(web, native_id) if native_id else None
        except UnreadableItemError:
            return None

    def _is_unread(self, listed: ListedMail, mark: str | None) -> bool:
        return mark not in (f"read {listed.id}", "unreadable", self._skipped_mark(listed), self._failed_mark())

    def _skipped_mark(self, listed: ListedMail) -> str:
        return f"skipped {digest(listed.state, self.settings.exclude_folders)}"

    def _failed_mark(self) -> str:
        return f"failed {digest(self.visit.now)}"  # It holds for this visit only.


def _thread_key(mail: _OpenedMail) -> str:
    return f"thread {digest(mail.conversation)}"
