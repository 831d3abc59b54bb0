"""The `outlook-mail` source: a mailbox read through Microsoft Graph.

A delta query follows one folder, and misses mail that a rule or the owner files elsewhere between two wakes. So each
visit lists the recent mail of all folders, which needs no token that could expire. Once a day it lists all that is
not stale, to find what was taken out of junk late. The cursor is the date on which that was last done.
"""

from __future__ import annotations

from datetime import UTC, timedelta
from typing import TYPE_CHECKING
from urllib.parse import quote

from pydantic import AwareDatetime

from adapters.sources.contract import Visit
from adapters.sources.mail import folders
from adapters.sources.microsoft.folders import Folders
from adapters.sources.microsoft.graph import GraphPage, GraphShape, MicrosoftSettings, MicrosoftSource, select
from adapters.sources.oauth.agenda import utc_text
from adapters.sources.oauth.mailbox import Download, Listed, Mailbox, Page

if TYPE_CHECKING:
    from adapters.sources.web import Web

PAGE_SIZE = 500
_RECENT = timedelta(days=2)
_THREAD_TAIL = 50
"""Enough to find a context among drafts, copies and deleted mail."""


class _Item(GraphShape):
    id: str
    parent_folder_id: str
    received_date_time: AwareDatetime | None = None
    conversation_id: str | None = None
    is_draft: bool | None = None


class _Items(GraphPage):
    value: list[_Item]


class OutlookMailSource(MicrosoftSource[MicrosoftSettings], Mailbox[MicrosoftSettings]):
    settings_model = MicrosoftSettings
    scope = "Mail.Read"

    def __init__(self, settings: MicrosoftSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._folders = Folders()
        self._items: dict[str, _Item] = {}

    def page(self, web: Web, cursor: str | None, following: str | None) -> Page:
        today = self.visit.now.astimezone(UTC).date().isoformat()
        since = max(self.visit.stale_before, self.visit.now - _RECENT) if cursor == today else self.visit.stale_before
        query = _newest_first(f"receivedDateTime ge {utc_text(since)}", PAGE_SIZE)
        found = (web.get(following) if following else web.get("me/messages", query)).parsed(_Items)
        self._items.update((item.id, item) for item in found.value)
        mails = [Listed(item.id, item.parent_folder_id) for item in found.value if not item.is_draft]
        return Page(mails, today, found.next_link)

    def download(self, web: Web, native_id: str) -> Download | None:
        item = self._item(web, native_id)
        if item is None or item.is_draft:
            return None
        folder = self._folders.place(web, item.parent_folder_id)
        if folder.skipped or folders.is_named(self.settings.exclude_folders, folder.path):
            return None
        reply = web.get(f"{_path(native_id)}/$value", expect=(404,))
        if reply.status == 404:
            return None
        arrived = item.received_date_time or self.visit.now
        return Download(reply.content, arrived, item.conversation_id or item.id, folder.sent, folder.path)

    def earlier(self, web: Web, native_id: str, conversation: str) -> list[str]:
        item = self._item(web, native_id)
        if item is None or item.conversation_id is None or item.received_date_time is None:
            return []
        # Graph refuses a filter that does not begin with what is sorted on. It keeps finer times than it shows.
        before = utc_text(item.received_date_time + timedelta(seconds=1))
        literal = conversation.replace("'", "''")
        query = _newest_first(f"receivedDateTime lt {before} and conversationId eq '{literal}'", _THREAD_TAIL)
        items = web.get("me/messages", query).parsed(_Items).value
        self._items.update((other.id, other) for other in items)
        ids = [other.id for other in items]
        return ids[ids.index(native_id) + 1 :] if native_id in ids else ids

    def _item(self, web: Web, native_id: str) -> _Item | None:
        if native_id not in self._items:
            reply = web.get(_path(native_id), select(_Item), expect=(404,))
            if reply.status == 404:
                return None
            self._items[native_id] = reply.parsed(_Item)
        return self._items[native_id]


def _newest_first(condition: str, count: int) -> dict[str, str]:
    return select(_Item) | {"$filter": condition, "$orderby": "receivedDateTime desc", "$top": str(count)}


def _path(native_id: str) -> str:
    return f"me/messages/{quote(native_id, safe='')}"
