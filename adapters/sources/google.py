"""The `gmail` and `gcal` sources, read through the Gmail and Google Calendar APIs."""

import base64
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar
from urllib.parse import quote
from zoneinfo import ZoneInfo

from pydantic import AliasPath, AwareDatetime, Field

from adapters.http import Params, parse_json
from adapters.sources.calendar import chosen_calendars
from adapters.sources.calendar.attendance import Guest, awaits_answer
from adapters.sources.calendar.hosted import Occurrence
from adapters.sources.contract import Dialogue, LocalPath, Names, Outcome, Owner, Settings, SourceError, Visit
from adapters.sources.local import UnreadableItemError, reading
from adapters.sources.mail import folders
from adapters.sources.oauth import DOCS, OAuthAccount, OAuthClient
from adapters.sources.oauth.source import HostedCalendar, HostedMailbox, ListedMail, MailPage, OAuthSource, RawMail
from adapters.sources.people import read_person
from adapters.sources.web import CamelShape, Shape, Web, WebReply, needs_login, provider_failed, rate_limited

_TESTING_LIFE = timedelta(days=7)
_MAX_CLIENT_FILE_CHARS = 100_000
_RATE_LIMITS = {"rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded", "quotaExceeded"}
PAGE_SIZE = 500
POLL_UNITS = 4500
"""Of the 6,000 quota units that Google allows a user in a minute. The rest is left for reading threads."""
_UNITS = {"profile": 1, "labels": 1, "history": 2, "messages": 5, "messages/": 20, "threads/": 40}
_SKIPPED = {"DRAFT", "SPAM", "TRASH", "CHAT"}
_FOLDERS = {"SENT": "Sent", "INBOX": "Inbox"}


class GoogleEndpoints(NamedTuple):
    authorize: str = "https://accounts.google.com/o/oauth2/v2/auth"
    token: str = "https://oauth2.googleapis.com/token"
    gmail: str = "https://gmail.googleapis.com/gmail/v1/users/me/"
    calendar: str = "https://www.googleapis.com/calendar/v3/"


ENDPOINTS = GoogleEndpoints()
"""Tests replace these. The addresses in a client file are never used."""


class GoogleSettings(Settings):
    client_file: LocalPath | None = None
    testing: bool = False
    """The app's publishing status is Testing, so a sign-in lasts a week."""


class GoogleCalendarSettings(GoogleSettings):
    calendars: Names = ()
    """Names or ids. None means the account's main calendar."""


GoogleSettingsT = TypeVar("GoogleSettingsT", bound=GoogleSettings)


class _DesktopClient(Shape):
    client_id: str = Field(min_length=1)
    client_secret: str | None = None


class _ClientFile(Shape):
    installed: _DesktopClient | None = None
    web: object = None


class _GoogleReason(Shape):
    reason: str = ""


class _GoogleFailure(Shape):
    errors: list[_GoogleReason] = Field(default=[], validation_alias=AliasPath("error", "errors"))
    details: list[_GoogleReason] = Field(default=[], validation_alias=AliasPath("error", "details"))


class GoogleSource(OAuthSource[GoogleSettingsT]):
    api_name: ClassVar[str]
    """As Google's console lists it."""

    def registration(self) -> OAuthClient:
        if self.settings.client_file is None:
            fix = f"Register one as {DOCS} shows, and give the source its file as client_file=PATH."
            raise SourceError(Outcome.TOOL_ABSENT, "it has no Google client registration", fix)
        desktop = _read_client_file(self.settings.client_file)
        return OAuthClient(
            provider="Google",
            id=desktop.client_id,
            secret=desktop.client_secret,
            scopes=(self.scope,),
            authorize_url=ENDPOINTS.authorize,
            # Without the prompt, only an account's first sign-in brings a refresh token.
            authorize_params={"access_type": "offline", "prompt": "select_account consent"},
            redirect_host="127.0.0.1",
            token_url=ENDPOINTS.token,
            refresh_token_life=_TESTING_LIFE if self.settings.testing else None,
        )

    def login(self, dialogue: Dialogue) -> None:
        super().login(dialogue)
        if ends := self.credential_expires_at():
            day = f"{ends.astimezone(self.visit.owner.zone):%a %d %b}"
            dialogue.tell(f"This sign-in ends on {day}. If the app is in Testing, publish it and sign in again.")

    def classify(self, reply: WebReply) -> SourceError | None:
        failure = parse_json(_GoogleFailure, reply.content) or _GoogleFailure()
        reasons = {entry.reason for entry in failure.errors + failure.details}
        if reasons & _RATE_LIMITS:  # These come as 403 too.
            return rate_limited(reply.provider, reply.retry_after)
        if reasons & {"accessNotConfigured", "SERVICE_DISABLED"}:
            fix = f"Enable it in Google's console, then run `pulse source check {self.visit.source_name}`."
            return SourceError(Outcome.TOOL_ABSENT, f"the {self.api_name} is not enabled in the client's project", fix)
        if reasons & {"insufficientPermissions", "ACCESS_TOKEN_SCOPE_INSUFFICIENT"}:
            return needs_login(f"the sign-in does not cover the {self.api_name}", self.visit.source_name)
        if "failedPrecondition" in reasons:  # Also sent now and then for a sound account, so it parks nothing.
            cause = f"the {self.api_name} does not serve this account"
            fix = "If it lasts, check that this service is turned on for the account."
            return provider_failed(cause, fix).retryable()
        return None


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
        return ENDPOINTS.gmail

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


class _GooglePage(CamelShape):
    kind: str
    """Required, so that some other JSON cannot pass for a free day."""
    items: list[dict[str, Any]] = []
    next_page_token: str | None = None


class _GoogleCalendar(CamelShape):
    id: str


class _GoogleTime(CamelShape):
    day: date | None = Field(None, alias="date")
    date_time: AwareDatetime | None = None

    def local(self, zone: ZoneInfo) -> datetime:
        if self.date_time:
            return self.date_time.astimezone(zone)
        if self.day is None:
            raise ValueError("neither a date nor a time")
        return datetime(self.day.year, self.day.month, self.day.day, tzinfo=zone)


class _GoogleGuest(CamelShape):
    email: str = ""
    display_name: str = ""
    response_status: str = ""
    resource: bool = False
    owns_calendar: bool = Field(default=False, alias="self")


class _GoogleEvent(CamelShape):
    id: str
    uid: str = Field(default="", alias="iCalUID")
    summary: str = ""
    start: _GoogleTime
    end: _GoogleTime
    original_start_time: _GoogleTime | None = None
    organizer: _GoogleGuest = Field(default_factory=_GoogleGuest)
    attendees: list[_GoogleGuest] = []
    transparency: str = ""
    sequence: int = 0
    updated: AwareDatetime | None = None


class GoogleCalendarSource(GoogleSource[GoogleCalendarSettings], HostedCalendar[GoogleCalendarSettings]):
    settings_model = GoogleCalendarSettings
    scope = "https://www.googleapis.com/auth/calendar.readonly"
    api_name = "Google Calendar API"

    def api_url(self) -> str:
        return ENDPOINTS.calendar

    def identify(self, web: Web) -> OAuthAccount:
        address = web.get("calendars/primary").parsed(_GoogleCalendar).id.lower()
        return OAuthAccount(address, frozenset({address}))

    def listing(self, web: Web, calendar: str, start: str, end: str) -> Iterator[Mapping[str, Any]]:
        params = {"timeMin": start, "timeMax": end, "singleEvents": "true", "showDeleted": "true", "maxResults": "2500"}
        return _items(web, f"calendars/{quote(calendar, safe='')}/events", params)

    def occurrence(self, listed: Mapping[str, Any], owner: Owner) -> Occurrence | None:
        cancelled = listed.get("status") == "cancelled"
        if listed.get("eventType") == "workingLocation" or (cancelled and not self._outdates_copies(listed)):
            return None
        found = _GoogleEvent.model_validate(listed)
        guests = [self._guest(found.organizer)._replace(need_not_answer=True), *map(self._guest, found.attendees)]
        return Occurrence(
            uid=found.uid or found.id,
            title=found.summary,
            start=found.start.local(owner.zone),
            end=found.end.local(owner.zone),
            all_day=found.start.date_time is None,
            original_start=found.original_start_time.local(owner.zone) if found.original_start_time else None,
            guests=guests,
            free=found.transparency == "transparent",
            off=cancelled,
            sequence=found.sequence,
            modified=None if cancelled else found.updated,  # Deleting a spare copy cancels no meeting.
            awaits_answer=awaits_answer(guests, owner),
        )

    def _outdates_copies(self, cancelled: Mapping[str, Any]) -> bool:
        """Whether a cancelled event tells of its copies elsewhere. Of some, only the id is left."""
        reads_one_calendar = len(self.settings.calendars) < 2  # Else it may just have been moved to another.
        return reads_one_calendar and {"iCalUID", "start", "end"} <= cancelled.keys()

    def _guest(self, guest: _GoogleGuest) -> Guest:
        # Google's flag knows the owner's aliases, but on a colleague's calendar it marks the colleague.
        is_owner = guest.owns_calendar and not self.settings.calendars
        person = read_person(guest.display_name, guest.email)
        return Guest(person, guest.response_status.lower(), guest.resource, is_owner)

    def calendars(self, web: Web) -> list[str]:
        if not self.settings.calendars:
            return ["primary"]
        names = {}
        for entry in _items(web, "users/me/calendarList", {"maxResults": "250", "showHidden": "true"}):
            role = "primary" if entry.get("primary") else ""
            names[entry["id"]] = [entry["id"], entry.get("summary", ""), entry.get("summaryOverride", ""), role]
        return chosen_calendars(self.settings.calendars, names)


def _read_client_file(path: Path) -> _DesktopClient:
    try:
        with reading(path, "Google client file"), path.open(encoding="utf-8-sig") as file:
            found = _ClientFile.model_validate_json(file.read(_MAX_CLIENT_FILE_CHARS))
    except ValueError:
        found = _ClientFile()
    except SourceError as error:
        fix = "Put a readable copy there, or correct client_file."
        raise SourceError(Outcome.TOOL_ABSENT, error.cause, fix) from None
    if found.installed is None:
        what = "is for a web application" if found.web else "is not a Google client file in UTF-8 JSON"
        fix = f"Download the JSON of a client of type Desktop app, as {DOCS} shows."
        raise SourceError(Outcome.TOOL_ABSENT, f"{path} {what}", fix)
    return found.installed


def _items(web: Web, path: str, params: dict[str, str]) -> Iterator[dict[str, Any]]:
    """Yield the items of all pages. A page may be empty and still not be the last."""
    while True:
        page = web.get(path, params).parsed(_GooglePage)
        yield from page.items
        if not page.next_page_token:
            return
        params = params | {"pageToken": page.next_page_token}
