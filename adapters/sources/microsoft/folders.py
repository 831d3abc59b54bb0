"""What an Outlook folder means for the mail in it. Well-known folders are found by role, in any language."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from adapters.sources.microsoft.graph import GraphShape, select

if TYPE_CHECKING:
    from adapters.sources.web import Web

_SKIPPED = ("drafts", "deleteditems", "junkemail", "outbox", "conversationhistory", "syncissues")
_TEAMS_CHATS = "TeamsMessagesData"  # A hidden folder that a listing of all mail takes in.
_MAX_DEPTH = 300


class Folder(NamedTuple):
    path: str
    sent: bool
    skipped: bool


class _Folder(GraphShape):
    id: str
    display_name: str | None = None
    parent_folder_id: str | None = None


class Folders:
    """Asks for each folder once, and only when there is mail to place."""

    def __init__(self) -> None:
        self._known: dict[str, _Folder | None] = {}

    def place(self, web: Web, folder_id: str) -> Folder:
        chain = self._chain(web, folder_id)
        names = [folder.display_name or "" for folder in reversed(chain)]

        def lies_in(role: str) -> bool:
            found = self._get(web, role)
            return found is not None and any(folder.id == found.id for folder in chain)

        skipped = not chain or _TEAMS_CHATS in names or any(map(lies_in, _SKIPPED))
        return Folder("/".join(names), sent=lies_in("sentitems"), skipped=skipped)

    def _chain(self, web: Web, folder_id: str) -> list[_Folder]:
        """The folder and those above it, short of the mailbox's root."""
        root = self._get(web, "msgfolderroot")
        chain: list[_Folder] = []
        folder = self._get(web, folder_id)
        while folder and folder not in chain and len(chain) < _MAX_DEPTH:
            chain.append(folder)
            parent = folder.parent_folder_id
            folder = self._get(web, parent) if parent and not (root and parent == root.id) else None
        return chain

    def _get(self, web: Web, name: str) -> _Folder | None:
        """By id or by role. Not every mailbox has a folder for every role."""
        if name not in self._known:
            reply = web.get(f"me/mailFolders/{quote(name, safe='')}", select(_Folder), expect=(404,))
            folder = self._known[name] = reply.parsed(_Folder) if reply.status == 200 else None
            if folder:
                self._known[folder.id] = folder
        return self._known[name]
