"""The `caldav` source: the calendars of an account at iCloud, Fastmail, Nextcloud or any other CalDAV server."""

from base64 import b64encode
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from adapters.http import checked_address
from adapters.sources.calendar.agenda import MARGIN, ServerCursor, view_of
from adapters.sources.contract import (
    Batch,
    Checkpoint,
    Names,
    Outcome,
    SetAside,
    Settings,
    Source,
    SourceError,
    matches,
)
from adapters.sources.items import Event, digest, safe_id
from adapters.sources.web import WebReply, login_fix

if TYPE_CHECKING:
    from adapters.sources.calendar.caldav_protocol import Account, Resource
    from adapters.sources.web import Web

PRESETS = {"icloud": "https://caldav.icloud.com/", "fastmail": "https://caldav.fastmail.com/dav/calendars/"}
_ICLOUD_DOMAINS = ("icloud.com", "icloud.com.cn")
_PROVIDER = "the CalDAV server"


def _server_address(typed: str) -> str:
    instead = "Give the name as user=, and the password to `pulse source login`"
    return PRESETS.get(typed.strip().lower()) or checked_address(typed, instead_of_password=instead)


def _user_name(typed: str) -> str:
    if ":" in typed:
        raise ValueError("it cannot hold a colon. Give the password to `pulse source login`")
    return typed.strip()


class CalDavSettings(Settings):
    url: Annotated[str, AfterValidator(_server_address)]
    user: Annotated[str, AfterValidator(_user_name)]
    calendars: Names = ()

    @model_validator(mode="before")
    @classmethod
    def _preset_is_a_url(cls, given: dict[str, object]) -> dict[str, object]:
        """`imap` calls it a preset, so people write that here too."""
        return {"url" if key == "preset" and "url" not in given else key: value for key, value in given.items()}


class CalDavSource(Source[CalDavSettings]):
    settings_model = CalDavSettings
    calendar = True
    secret_name = "app password"
    _found: "Account | None" = None

    def account(self) -> str:
        from adapters.sources.calendar.caldav_protocol import path_of

        with self._web() as web:
            principal = self._account(web).principal
        # Not the principal's own host: iCloud moves accounts between its servers.
        return f"{urlsplit(self.settings.url).hostname} {path_of(principal) if principal else self.settings.user}"

    def poll(self, checkpoint: Checkpoint) -> Batch:
        from adapters.sources.calendar.caldav_protocol import calendars_of

        cursor = ServerCursor.read(checkpoint.cursor, digest(view_of(self.visit), self.settings.user))
        events: list[Event] = []
        set_aside: list[SetAside] = []
        with self._web() as web:
            calendars = self._chosen(calendars_of(web, self._account(web)))
            versions = {calendar.url: calendar.version for calendar in calendars}
            etag = digest(versions) if all(versions.values()) else ""
            if etag and etag == cursor.etag:
                return Batch(cursor=checkpoint.cursor)
            for calendar in calendars:
                found, skipped = self._read(web, calendar)
                events += found
                set_aside += skipped
        return cursor.batch(events, set_aside, etag)

    def _web(self) -> "Web":
        from adapters.sources.web import Web

        password = self.visit.credential.read()
        if not password:
            raise SourceError(Outcome.AUTH_FAILED, "no password is stored", login_fix(self.visit.source_name))
        basic = "Basic " + b64encode(f"{self.settings.user}:{password}".encode()).decode()
        url = self.settings.url
        return Web(self.visit, _PROVIDER, url, authorization=lambda: basic, classify=self._refusal, trusted=kin(url))

    def _refusal(self, reply: WebReply) -> SourceError | None:
        if reply.status != 401:
            return None
        offered = reply.headers.get("www-authenticate", "").lower()
        if offered and "basic" not in offered and "digest" in offered:
            fix = f"Switch the server to Basic, then run `pulse source check {self.visit.source_name}`."
            return SourceError(Outcome.AUTH_FAILED, f"{_PROVIDER} takes only Digest authentication", fix)
        fix = f"{login_fix(self.visit.source_name)} Most providers want an app password, not your usual one."
        return SourceError(Outcome.AUTH_FAILED, f"{_PROVIDER} refused the user or the password", fix)

    def _account(self, web: "Web") -> "Account":
        from adapters.sources.calendar.caldav_protocol import find_account

        self._found = self._found or find_account(web, self.settings.url)
        return self._found

    def _chosen(self, calendars: list["Resource"]) -> list["Resource"]:
        """A calendar that is missing must not pass for free days."""
        wanted, unwanted = self.settings.calendars, self.settings.exclude_folders
        if not calendars:
            fix = "Make one, or correct the source's url."
            raise SourceError(Outcome.PROVIDER_FAILED, "the account has no calendar of events", fix)
        for number, pattern in enumerate(wanted, 1):
            if not any(matches([pattern], one.name, one.slug) for one in calendars):
                fix = f"Correct `calendars`. The account has {', '.join(map(_label, calendars))}."
                raise SourceError(Outcome.PROVIDER_FAILED, f"no calendar fits name {number} in `calendars`", fix)
        chosen = [one for one in calendars if matches(wanted or ["*"], one.name, one.slug, one.url)]
        return [one for one in chosen if not matches(unwanted, one.name, one.slug)]

    def _read(self, web: "Web", calendar: "Resource") -> tuple[list[Event], list[SetAside]]:
        from adapters.sources.calendar.blocks import NotACalendarError
        from adapters.sources.calendar.caldav_protocol import events_between
        from adapters.sources.calendar.expansion import expand

        agenda, owner, label = self.visit.agenda, self.visit.owner.also_at(self.settings.user), _label(calendar)
        items = events_between(web, calendar, agenda[0] - MARGIN, agenda[1] + MARGIN)
        if items is None:
            fix = "Get access to it, or leave it out with `exclude_folders`."
            raise SourceError(Outcome.PROVIDER_FAILED, f"{_PROVIDER} will not show the events of {label}", fix)
        events: list[Event] = []
        causes: list[str] = []
        for item in items:
            try:
                found, skipped = expand(item, owner, agenda)
            except NotACalendarError as error:
                causes.append(f"it {error}")
            else:
                events += found
                causes += [one.cause for one in skipped]
        return events, [SetAside(f"an event in {label}", cause) for cause in causes]


def kin(url: str) -> list[str]:
    """Further origins that get the password. iCloud keeps each account on a numbered server."""
    host = urlsplit(url).hostname or ""
    return [f"https://*caldav.{domain}" for domain in _ICLOUD_DOMAINS if host.endswith(f".{domain}")]


def _label(calendar: "Resource") -> str:
    """A calendar is often named after an address."""
    return "a calendar named by an address" if safe_id(calendar.name) == digest(calendar.name) else repr(calendar.name)
