"""The `gmail` source, read through the Gmail API."""

import base64
import re
import time
from collections import deque
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from adapters.http import Params
from adapters.sources.contract import Visit
from adapters.sources.google import GoogleSettings, GoogleSource
from adapters.sources.local import UnreadableItemError
from adapters.sources.mail import folders
from adapters.sources.oauth import OAuthAccount
from adapters.sources.oauth.mailbox import HostedMailbox, ListedMail, MailPage, RawMail
from adapters.sources.web import CamelShape, Web, WebReply

PAGE_SIZE = 500
POLL_UNITS = 4500
"""Of the 6,000 quota units that Google allows a user in a minute. The rest is left for reading threads."""
_UNITS = {"profile": 1, "labels": 1, "history": 2, "messages": 5, "messages/": 20, "threads/": 40}
_SKIPPED = {"DRAFT", "SPAM", "TRASH", "CHAT"}
_FOLDERS = {"SENT": "Sent", "INBOX": "Inbox"}


class _GmailProfile(CamelShape):
    email_address: str
    history_id: str


class _GmailStub(CamelShape):
    id: str
    internal_date: int = 0
    label_ids: list[str] = []


class _GmailMessage(_GmailStub):
    thread_id: str
    raw: str = ""


class _GmailMessages(CamelShape):
    messages: list[_GmailStub] = []
    next_page_token: str | None = None


class _GmailChange(CamelShape):
    message: _GmailStub
    label_ids: list[str] = []


class _GmailRecord(CamelShape):
    messages_added: list[_GmailChange] = []
    labels_removed: list[_GmailChange] = []

    def arrivals(self) -> list[_GmailStub]:
        """Return the mails that were added, or taken out of spam or trash."""
        rescued = [change for change in self.labels_removed if _SKIPPED.intersection(change.label_ids)]
        return [change.message for change in self.messages_added + rescued]


class _GmailHistory(CamelShape):
    history_id: str
    history: list[_GmailRecord] = []
    next_page_token: str | None = None


class _GmailLabel(CamelShape):
    id: str
    name: str


class _GmailLabels(CamelShape):
    labels: list[_GmailLabel] = []


class GmailSource(GoogleSource[GoogleSettings], HostedMailbox[GoogleSettings]):
    """A Gmail mailbox. Its cursor is a history id; when that has expired, a listing by date leaves no gap."""

    settings_model = GoogleSettings
    scope = "https://www.googleapis.com/auth/gmail.readonly"
    api_name = "Gmail API"

    def __init__(self, settings: GoogleSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._spent: deque[tuple[float, int]] = deque()
        self._listed_at = ""
        self._label_names: dict[str, str] | None = None
        self._threads: dict[str, list[_GmailStub]] = {}

    def api_url(self) -> str:
        return self.endpoints.gmail

    def identify(self, web: Web) -> OAuthAccount:
        address = self._get(web, "profile").parsed(_GmailProfile).email_address.lower()
        return OAuthAccount(address, frozenset({address}))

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

    def page(self, web: Web, cursor: str | None, following: str | None) -> MailPage:
        if following is None:
            changes = self._history(web, cursor) if cursor and cursor.isdecimal() else None
            if changes:
                return changes
            # Taken first, so that what arrives during the listing is in the next history.
            self._listed_at = self._get(web, "profile").parsed(_GmailProfile).history_id
        query = f"after:{max(int(self.visit.list_from.timestamp()), 1)} -in:drafts -in:chats"
        params = {"q": query, "maxResults": str(PAGE_SIZE)}
        if following:
            params["pageToken"] = following
        found = self._get(web, "messages", params).parsed(_GmailMessages)
        mails = [ListedMail(stub.id, self._listed_at) for stub in found.messages]
        return MailPage(mails, self._listed_at, found.next_page_token)

    def download(self, web: Web, native_id: str) -> RawMail | None:
        reply = self._get(web, f"messages/{native_id}", {"format": "raw"}, expect=(400, 404))
        if reply.status != 200:
            return None
        mail = reply.parsed(_GmailMessage)
        if _SKIPPED.intersection(mail.label_ids):
            return None
        names = self._folders(web, mail.label_ids)
        if any(folders.is_named(self.settings.exclude_folders, name) for name in names):
            return None
        try:
            raw = base64.urlsafe_b64decode(mail.raw + "==")
            arrived = datetime.fromtimestamp(mail.internal_date / 1000, UTC) if mail.internal_date else self.visit.now
        except (ValueError, OverflowError):
            raise UnreadableItemError("Gmail sent it garbled") from None
        return RawMail(raw, arrived, mail.thread_id, "SENT" in mail.label_ids, names[0] if names else "")

    def earlier(self, web: Web, native_id: str, conversation: str) -> list[str]:
        if conversation not in self._threads:
            reply = self._get(web, f"threads/{conversation}", {"format": "minimal"}, expect=(404,))
            self._threads[conversation] = reply.parsed(_GmailMessages).messages if reply.status == 200 else []
        mails = sorted(self._threads[conversation], key=lambda mail: mail.internal_date)
        place = next((place for place, mail in enumerate(mails) if mail.id == native_id), 0)
        return [mail.id for mail in reversed(mails[:place]) if not _SKIPPED.intersection(mail.label_ids)]

    def _history(self, web: Web, cursor: str) -> MailPage | None:
        """Return the mails since a cursor. None if it expired, or so many came that they may be an import."""
        kinds = ["messageAdded", "labelRemoved"]
        params = {"startHistoryId": cursor, "historyTypes": kinds, "maxResults": str(PAGE_SIZE)}
        reply = self._get(web, "history", params, expect=(400, 404))
        found = reply.parsed(_GmailHistory) if reply.status == 200 else None
        if not found or found.next_page_token:  # A listing by date leaves out old mail that was imported.
            return None
        arrivals = [stub for record in found.history for stub in record.arrivals()]
        mails = [ListedMail(stub.id, found.history_id) for stub in arrivals if _SKIPPED.isdisjoint(stub.label_ids)]
        return MailPage(mails[::-1], found.history_id)

    def _folders(self, web: Web, label_ids: list[str]) -> list[str]:
        """Return the labels that place a mail, as the owner sees them. The first is its folder."""
        own = [label for label in label_ids if label.startswith("Label_")]
        if own and self._label_names is None:
            self._label_names = {label.id: label.name for label in self._get(web, "labels").parsed(_GmailLabels).labels}
        return [
            *(name for label, name in _FOLDERS.items() if label in label_ids),
            *sorted((self._label_names or {}).get(label, label) for label in own),
            *(label.removeprefix("CATEGORY_").title() for label in label_ids if label.startswith("CATEGORY_")),
        ]

    def _get(self, web: Web, path: str, params: Params | None = None, expect: Sequence[int] = ()) -> WebReply:
        self._spent.append((time.monotonic(), _UNITS["".join(path.partition("/")[:2])]))
        return web.get(path, params, expect=expect)
