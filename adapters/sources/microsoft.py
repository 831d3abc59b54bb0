"""The `outlook-mail` and `outlook-calendar` sources, read through Microsoft Graph."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, time, timedelta
from typing import Any, Generic, Literal, NamedTuple, TypeVar
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import AliasPath, AwareDatetime, Field, NaiveDatetime, field_validator
from pydantic.alias_generators import to_camel

from adapters.http import parse_json
from adapters.sources.calendar import chosen_calendars
from adapters.sources.calendar.attendance import Guest
from adapters.sources.calendar.hosted import Occurrence
from adapters.sources.contract import Names, Outcome, Owner, Settings, SourceError, Visit
from adapters.sources.mail import folders
from adapters.sources.oauth import DOCS, OAuthAccount, OAuthClient
from adapters.sources.oauth.calendar import HostedCalendar
from adapters.sources.oauth.mailbox import HostedMailbox, ListedMail, MailPage, RawMail
from adapters.sources.oauth.source import OAuthSource
from adapters.sources.people import read_person
from adapters.sources.web import CamelShape, Shape, Web, WebReply, rate_limited, utc_text

_REFRESH_TOKEN_LIFE = timedelta(days=90)
_NO_MAILBOX = ("mailboxnotenabledforrestapi", "mailboxnotsupportedforrestapi")
_THROTTLED = ("toomanyrequests", "applicationthrottled", "activitylimitreached", "errorserverbusy")
_SKIPPED = ("drafts", "deleteditems", "junkemail", "outbox", "conversationhistory", "syncissues")
_TEAMS_CHATS = "TeamsMessagesData"  # A hidden folder that a listing of all mail takes in.
_MAX_DEPTH = 300
PAGE_SIZE = 500
_RECENT = timedelta(days=2)
_THREAD_TAIL = 50
"""Enough to find a context among drafts, copies and deleted mail."""

ItemT = TypeVar("ItemT")


class MicrosoftEndpoints(NamedTuple):
    login: str = "https://login.microsoftonline.com"
    graph: str = "https://graph.microsoft.com/v1.0/"


ENDPOINTS = MicrosoftEndpoints()
"""Tests replace these."""


class MicrosoftSettings(Settings):
    client_id: str | None = None
    tenant: str = "common"
    device_code: bool = False
    """Sign in with a code on another device, for a machine without a browser."""

    @field_validator("client_id")
    @classmethod
    def _is_a_guid(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", value.strip()):
            raise ValueError("give the Application (client) ID from the app's Overview page, and never a secret")
        return value.strip().lower() if value else None

    @field_validator("tenant")
    @classmethod
    def _names_a_directory(cls, value: str) -> str:
        if not re.fullmatch(r"[A-Za-z\d][A-Za-z\d.-]{0,252}", value.strip()):
            raise ValueError("give common, consumers, organizations, or a directory's id or domain")
        return value.strip().lower()


class OutlookCalendarSettings(MicrosoftSettings):
    calendars: Names = ()
    """None means the account's main calendar."""


MicrosoftSettingsT = TypeVar("MicrosoftSettingsT", bound=MicrosoftSettings)


class _GraphPage(Shape, Generic[ItemT]):
    value: list[ItemT]
    next_link: str | None = Field(default=None, alias="@odata.nextLink")
    """To be followed unchanged."""


class _GraphUser(CamelShape):
    id: str
    mail: str | None = None
    user_principal_name: str | None = None


class _GraphFailure(Shape):
    code: str = Field(validation_alias=AliasPath("error", "code"))


class MicrosoftSource(OAuthSource[MicrosoftSettingsT]):
    headers = {"prefer": 'IdType="ImmutableId"'}  # Else an id changes when its item is moved.

    def api_url(self) -> str:
        return ENDPOINTS.graph

    def registration(self) -> OAuthClient:
        if self.settings.client_id is None:
            fix = f"Register an app as {DOCS} shows, and give the source its id as client_id=ID."
            raise SourceError(Outcome.TOOL_ABSENT, "it has no Microsoft client registration", fix)
        authority = f"{ENDPOINTS.login}/{self.settings.tenant}/oauth2/v2.0"
        return OAuthClient(
            provider="Microsoft",
            id=self.settings.client_id,
            scopes=(self.scope, "User.Read"),
            unreported_scopes=("offline_access",),
            authorize_url=f"{authority}/authorize",
            authorize_params={"prompt": "select_account"},
            redirect_host="localhost",  # The portal takes this one, and lets it have any port.
            token_url=f"{authority}/token",
            device_url=f"{authority}/devicecode" if self.settings.device_code else None,
            refresh_token_life=_REFRESH_TOKEN_LIFE,
        )

    def identify(self, web: Web) -> OAuthAccount:
        user = web.get("me", _select(_GraphUser)).parsed(_GraphUser)
        return OAuthAccount(user.id, frozenset(name.lower() for name in (user.mail, user.user_principal_name) if name))

    def classify(self, reply: WebReply) -> SourceError | None:
        failure = parse_json(_GraphFailure, reply.content)
        code = failure.code.lower() if failure else ""
        if code in _NO_MAILBOX:
            fix = "Sign in with an account that Microsoft hosts mail for. For a personal one, use tenant=consumers."
            return SourceError(Outcome.TOOL_ABSENT, "the account has no mailbox at Microsoft", fix)
        return rate_limited(reply.provider, reply.retry_after) if code in _THROTTLED else None


class _GraphFolder(CamelShape):
    id: str
    display_name: str | None = None
    parent_folder_id: str | None = None


class _GraphMail(CamelShape):
    id: str
    parent_folder_id: str
    received_date_time: AwareDatetime | None = None
    conversation_id: str | None = None
    is_draft: bool | None = None


class OutlookMailSource(MicrosoftSource[MicrosoftSettings], HostedMailbox[MicrosoftSettings]):
    """An Outlook mailbox. Its cursor is the date on which all that is not stale was last listed.

    A delta query follows one folder, and misses mail that is filed elsewhere between two wakes. So each visit lists
    the recent mail of all folders, which needs no token that could expire. The daily listing finds what left junk late.
    """

    settings_model = MicrosoftSettings
    scope = "Mail.Read"

    def __init__(self, settings: MicrosoftSettings, visit: Visit) -> None:
        super().__init__(settings, visit)
        self._folders: dict[str, _GraphFolder | None] = {}
        self._items: dict[str, _GraphMail] = {}

    def page(self, web: Web, cursor: str | None, following: str | None) -> MailPage:
        today = self.visit.now.astimezone(UTC).date().isoformat()
        since = max(self.visit.list_from, self.visit.now - _RECENT) if cursor == today else self.visit.list_from
        query = _newest_first(f"receivedDateTime ge {utc_text(since)}", PAGE_SIZE)
        reply = web.get(following) if following else web.get("me/messages", query)
        found = reply.parsed(_GraphPage[_GraphMail])
        self._items.update((item.id, item) for item in found.value)
        mails = [ListedMail(item.id, item.parent_folder_id) for item in found.value if not item.is_draft]
        return MailPage(mails, today, found.next_link)

    def download(self, web: Web, native_id: str) -> RawMail | None:
        item = self._item(web, native_id)
        if item is None or item.is_draft:
            return None
        chain = self._folder_chain(web, item.parent_folder_id)
        names = [folder.display_name or "" for folder in reversed(chain)]
        path = "/".join(names)
        skipped = not chain or _TEAMS_CHATS in names or any(self._lies_in(web, chain, role) for role in _SKIPPED)
        if skipped or folders.is_named(self.settings.exclude_folders, path):
            return None
        sent = self._lies_in(web, chain, "sentitems")
        reply = web.get(f"{_path(native_id)}/$value", expect=(404,))
        if reply.status == 404:
            return None
        arrived = item.received_date_time or self.visit.now
        return RawMail(reply.content, arrived, item.conversation_id or item.id, sent, path)

    def earlier(self, web: Web, native_id: str, conversation: str) -> list[str]:
        item = self._item(web, native_id)
        if item is None or item.conversation_id is None or item.received_date_time is None:
            return []
        # Graph refuses a filter that does not begin with what is sorted on. It keeps finer times than it shows.
        before = utc_text(item.received_date_time + timedelta(seconds=1))
        literal = conversation.replace("'", "''")
        query = _newest_first(f"receivedDateTime lt {before} and conversationId eq '{literal}'", _THREAD_TAIL)
        items = web.get("me/messages", query).parsed(_GraphPage[_GraphMail]).value
        self._items.update((other.id, other) for other in items)
        ids = [other.id for other in items]
        return ids[ids.index(native_id) + 1 :] if native_id in ids else ids

    def _item(self, web: Web, native_id: str) -> _GraphMail | None:
        if native_id not in self._items:
            reply = web.get(_path(native_id), _select(_GraphMail), expect=(404,))
            if reply.status == 404:
                return None
            self._items[native_id] = reply.parsed(_GraphMail)
        return self._items[native_id]

    def _folder_chain(self, web: Web, folder_id: str) -> list[_GraphFolder]:
        """Return a folder and those above it, short of the mailbox's root."""
        root = self._folder(web, "msgfolderroot")
        chain: list[_GraphFolder] = []
        folder = self._folder(web, folder_id)
        while folder and folder not in chain and len(chain) < _MAX_DEPTH:
            chain.append(folder)
            parent = folder.parent_folder_id
            folder = self._folder(web, parent) if parent and not (root and parent == root.id) else None
        return chain

    def _lies_in(self, web: Web, chain: list[_GraphFolder], role: str) -> bool:
        found = self._folder(web, role)
        return found is not None and any(folder.id == found.id for folder in chain)

    def _folder(self, web: Web, name: str) -> _GraphFolder | None:
        """Return a folder by id, or by role, which works in any language. Not every mailbox has every role."""
        if name not in self._folders:
            reply = web.get(f"me/mailFolders/{quote(name, safe='')}", _select(_GraphFolder), expect=(404,))
            folder = self._folders[name] = reply.parsed(_GraphFolder) if reply.status == 200 else None
            if folder:
                self._folders[folder.id] = folder
        return self._folders[name]


class _GraphTime(CamelShape):
    date_time: NaiveDatetime
    time_zone: Literal["UTC", "tzone://Microsoft/Utc"]
    """Graph answers in UTC unless it is asked for a zone."""

    def local(self, zone: ZoneInfo, *, all_day: bool) -> datetime:
        if all_day:  # Given as midnight in UTC, whichever zone it is in.
            return datetime.combine(self.date_time.date(), time(), zone)
        return self.date_time.replace(tzinfo=UTC).astimezone(zone)


class _GraphGuest(CamelShape):
    name: str | None = Field(None, validation_alias=AliasPath("emailAddress", "name"))
    address: str | None = Field(None, validation_alias=AliasPath("emailAddress", "address"))
    type: str | None = None
    response: str | None = Field(None, validation_alias=AliasPath("status", "response"))

    @property
    def guest(self) -> Guest:
        person = read_person(self.name or "", self.address or "")
        return Guest(person, (self.response or "").lower(), is_room=self.type == "resource")


class _GraphEvent(CamelShape):
    id: str
    uid: str | None = Field(default=None, alias="iCalUId")
    """Differs for each occurrence of a series."""
    subject: str | None = None
    start: _GraphTime
    end: _GraphTime
    is_all_day: bool | None = None
    is_cancelled: bool | None = None
    response_status: str | None = Field(None, validation_alias=AliasPath("responseStatus", "response"))
    response_requested: bool | None = None
    organizer: _GraphGuest | None = None
    attendees: list[_GraphGuest] | None = None
    show_as: str | None = None
    series_master_id: str | None = None
    original_start: AwareDatetime | None = None
    last_modified_date_time: AwareDatetime | None = None

    @property
    def awaits_answer(self) -> bool | None:
        """Graph gives "none" for an appointment of one's own, and where it does not know."""
        if self.response_status in (None, "none"):
            return None
        return self.response_status == "notResponded" and self.response_requested is not False

    def slot(self, zone: ZoneInfo) -> datetime | None:
        """Return when its series would have it start. None for a single event."""
        if not self.series_master_id:
            return None
        if self.is_all_day or not self.original_start:  # The original start of a whole day is in no stated zone.
            return self.start.local(zone, all_day=bool(self.is_all_day))
        return self.original_start.astimezone(zone)


class OutlookCalendarSource(MicrosoftSource[OutlookCalendarSettings], HostedCalendar[OutlookCalendarSettings]):
    settings_model = OutlookCalendarSettings
    scope = "Calendars.Read"

    def listing(self, web: Web, calendar: str, start: str, end: str) -> Iterator[Mapping[str, Any]]:
        params = _select(_GraphEvent) | {"startDateTime": start, "endDateTime": end, "$top": "250"}
        return _items(web, f"{calendar}/calendarView", params)

    def occurrence(self, listed: Mapping[str, Any], owner: Owner) -> Occurrence:
        found = _GraphEvent.model_validate(listed)
        all_day = bool(found.is_all_day)
        return Occurrence(
            uid=found.uid or found.id,
            title=found.subject or "",
            start=found.start.local(owner.zone, all_day=all_day),
            end=found.end.local(owner.zone, all_day=all_day),
            all_day=all_day,
            original_start=found.slot(owner.zone),
            guests=[invited.guest for invited in (found.organizer, *(found.attendees or ())) if invited],
            free=found.show_as in ("free", "workingElsewhere"),
            off=bool(found.is_cancelled) or found.response_status == "declined",
            sequence=None,
            modified=found.last_modified_date_time,
            awaits_answer=found.awaits_answer,
        )

    def calendars(self, web: Web) -> list[str]:
        """Return the path of each chosen calendar."""
        if not self.settings.calendars:
            return ["me"]
        names = {
            entry["id"]: [entry.get("name") or "", "primary" if entry.get("isDefaultCalendar") else ""]
            for entry in _items(web, "me/calendars", {"$select": "id,name,isDefaultCalendar", "$top": "250"})
        }
        return [f"me/calendars/{quote(found, safe='')}" for found in chosen_calendars(self.settings.calendars, names)]


def _select(shape: type[CamelShape]) -> dict[str, str]:
    """Return the parameter that asks for a shape's fields and no others, so that no body is sent along."""
    return {"$select": ",".join(field.alias or to_camel(name) for name, field in shape.model_fields.items())}


def _newest_first(condition: str, count: int) -> dict[str, str]:
    return _select(_GraphMail) | {"$filter": condition, "$orderby": "receivedDateTime desc", "$top": str(count)}


def _path(native_id: str) -> str:
    return f"me/messages/{quote(native_id, safe='')}"


def _items(web: Web, path: str, params: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    page = web.get(path, params).parsed(_GraphPage[dict[str, Any]])
    yield from page.value
    while page.next_link:
        page = web.get(page.next_link).parsed(_GraphPage[dict[str, Any]])
        yield from page.value
