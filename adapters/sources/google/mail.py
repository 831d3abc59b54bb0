"""The `gmail` source: a mailbox read through the Gmail API. Its cursor is a history id."""

from __future__ import annotations

import base64
import re
import time
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from adapters.sources.contract import Visit
from adapters.sources.google import api
from adapters.sources.google.api import GoogleSettings, GoogleShape, GoogleSource
from adapters.sources.mail import folders
from adapters.sources.mail.limits import UnreadableMailError
from adapters.sources.oauth.mailbox import Download, Listed, Mailbox, Page
from adapters.sources.oauth.source import Account
from adapters.sources.web import WebReply

if TYPE_CHECKING:
    from adapters.sources.web import Web

PAGE_SIZE = 500
POLL_UNITS = 4500
"""Of the 6,000 quota units that Google allows a user in a minute. The rest is left for reading threads."""
_UNITS = {"profile": 1, "labels": 1, "history": 2, "messages": 5, "messages/": 20, "threads/": 40}
_SKIPPED = {"DRAFT", "SPAM", "TRASH", "CHAT"}
_FOLDERS = {"SENT": "Sent", "INBOX": "Inbox"}


class _Profile(GoogleShape):
    email_address: str
    history_id: str


class _Stub(GoogleShape):
    id: str
    label_ids: list[str] = []


class _Message(_Stub):
    thread_id: str
    internal_date: int = 0
    raw: str = ""


class _Messages(GoogleShape):
    messages: list[_Stub] = []
    next_page_token: str | None = None


class _Change(GoogleShape):
    message: _Stub
    label_ids: list[str] = []


class _Record(GoogleShape):
    messages_added: list[_Change] = []
    labels_removed: list[_Change] = []

    def arrivals(self) -> list[_Stub]:
        """A mail also arrives by being taken out of spam or trash."""
        rescued = [change for change in self.labels_removed if _SKIPPED.intersection(change.label_ids)]
        return [change.message for change in self.messages_added + rescued]


class _History(GoogleShape):
    history_id: str
    history: list[_Record] = []
    next_page_token: str | None = None


class _Thread(GoogleShape):
    messages: list[_Message] = []


class _Label(GoogleShape):
    id: str
    name: str


class _Labels(GoogleShape):
    labels: list[_Label] = []


class GmailSource(GoogleSource[GoogleSettings], Mailbox[GoogleSettings]):
    settings_model = GoogleSettings
    scope = "https://www.googleapis.com/auth/gmail.readonly"
    api_name = "Gmail API"

    def __init__(self, settings: GoogleSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._spent: deque[tuple[float, int]] = deque()
        self._listed_at = ""
        self._label_names: dict[str, str] | None = None
        self._threads: dict[str, list[_Message]] = {}

    def api_url(self) -> str:
        return api.ENDPOINTS.gmail

    def identify(self, web: Web) -> Account:
        address = self._get(web, "profile").parsed(_Profile).email_address.lower()
        return Account(address, frozenset({address}))

    def reference(self, native_id: str) -> str:
        return native_id

    def native_id(self, reference: str, marks: Mapping[str, str]) -> str | None:
        return reference if re.fullmatch(r"[\da-f]{1,32}", reference) else None

    def pause(self) -> float:
        now = time.monotonic()
        while self._spent and self._spent[0][0] <= now - 60:
            self._spent.popleft()
        if sum(units for _, units in self._spent) < POLL_UNITS:
            return 0
        return self._spent[len(self._spent) // 2][0] + 60 - now

    def page(self, web: Web, cursor: str | None, following: str | None) -> Page:
        """Mail outlives its history, so an expired cursor costs a listing by date and leaves no gap."""
        if following is None:
            if cursor and cursor.isdecimal() and (changes := self._history(web, cursor)):
                return changes
            # Taken first, so that what arrives during the listing is in the next history.
            self._listed_at = self._get(web, "profile").parsed(_Profile).history_id
        query = f"after:{max(int(self.visit.stale_before.timestamp()), 1)} -in:drafts -in:chats"
        params = {"q": query, "maxResults": str(PAGE_SIZE)} | ({"pageToken": following} if following else {})
        found = self._get(web, "messages", params).parsed(_Messages)
        return Page(
            [Listed(stub.id, self._listed_at) for stub in found.messages], self._listed_at, found.next_page_token
        )

    def download(self, web: Web, native_id: str) -> Download | None:
        reply = self._get(web, f"messages/{native_id}", {"format": "raw"}, expect=(400, 404))
        if reply.status != 200:
            return None
        mail = reply.parsed(_Message)
        if _SKIPPED.intersection(mail.label_ids):
            return None
        names = self._folders(web, mail.label_ids)
        if any(folders.is_named(self.settings.exclude_folders, name) for name in names):
            return None
        try:
            raw = base64.urlsafe_b64decode(mail.raw + "==")
            arrived = datetime.fromtimestamp(mail.internal_date / 1000, UTC) if mail.internal_date else self.visit.now
        except (ValueError, OverflowError):
            raise UnreadableMailError("Gmail sent it garbled") from None
        return Download(raw, arrived, mail.thread_id, "SENT" in mail.label_ids, names[0] if names else "")

    def earlier(self, web: Web, native_id: str, conversation: str) -> list[str]:
        if conversation not in self._threads:
            reply = self._get(web, f"threads/{conversation}", {"format": "minimal"}, expect=(404,))
            self._threads[conversation] = reply.parsed(_Thread).messages if reply.status == 200 else []
        mails = sorted(self._threads[conversation], key=lambda mail: mail.internal_date)
        place = next((place for place, mail in enumerate(mails) if mail.id == native_id), 0)
        return [mail.id for mail in reversed(mails[:place]) if not _SKIPPED.intersection(mail.label_ids)]

    def _history(self, web: Web, cursor: str) -> Page | None:
        """None if it has expired, or is so long that it may be an import of old mail, which a listing leaves out."""
        kinds = ["messageAdded", "labelRemoved"]
        params = {"startHistoryId": cursor, "historyTypes": kinds, "maxResults": str(PAGE_SIZE)}
        reply = self._get(web, "history", params, expect=(400, 404))
        if reply.status != 200 or (found := reply.parsed(_History)).next_page_token:
            return None
        mails = [
            Listed(stub.id, found.history_id)
            for record in found.history
            for stub in record.arrivals()
            if not _SKIPPED.intersection(stub.label_ids)
        ]
        return Page(mails[::-1], found.history_id)

    def _folders(self, web: Web, label_ids: list[str]) -> list[str]:
        """The labels that place a mail, as the owner sees them. The first is its folder."""
        own = [label for label in label_ids if label.startswith("Label_")]
        if own and self._label_names is None:
            self._label_names = {label.id: label.name for label in self._get(web, "labels").parsed(_Labels).labels}
        return [
            *(name for label, name in _FOLDERS.items() if label in label_ids),
            *sorted((self._label_names or {}).get(label, label) for label in own),
            *(label.removeprefix("CATEGORY_").title() for label in label_ids if label.startswith("CATEGORY_")),
        ]

    def _get(
        self, web: Web, path: str, params: Mapping[str, Sequence[str]] | None = None, expect: Sequence[int] = ()
    ) -> WebReply:
        self._spent.append((time.monotonic(), _UNITS["".join(path.partition("/")[:2])]))
        return web.get(path, params, expect=expect)
