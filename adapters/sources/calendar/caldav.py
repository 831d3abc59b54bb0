"""The `caldav` source: the calendars of an account at iCloud, Fastmail, Nextcloud or any other CalDAV server."""

from base64 import b64encode
from collections.abc import Container, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from html import escape
from typing import TYPE_CHECKING, Annotated, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

from pydantic import AfterValidator, model_validator

from adapters.http import checked_address
from adapters.sources.calendar import MOVED_BACK, ServerCursor, view_of
from adapters.sources.calendar.blocks import NotACalendarError
from adapters.sources.calendar.copies import CalendarContent, joined
from adapters.sources.contract import Batch, Checkpoint, Names, SetAside, Settings, Source, SourceError, matches
from adapters.sources.items import digest, safe_id
from adapters.sources.web import Web, WebReply, auth_failed, login_fix, needs_login, provider_failed, unreadable

if TYPE_CHECKING:
    from adapters.sources.calendar.parsing import IcsReader

PRESETS = {"icloud": "https://caldav.icloud.com/", "fastmail": "https://caldav.fastmail.com/dav/calendars/"}
_ICLOUD_DOMAINS = ("icloud.com", "icloud.com.cn")
_PROVIDER = "the CalDAV server"
_NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "s": "http://calendarserver.org/ns/"}
_DECLARED = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMES.items())
_WHERE = "<d:resourcetype/><d:current-user-principal/><c:calendar-home-set/>"
_WHAT = "<d:resourcetype/><d:displayname/><c:supported-calendar-component-set/><s:getctag/><d:sync-token/>"
_DATA = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"
_MOVED_AHEAD = timedelta(days=180)
"""Read this far past the agenda, to find what another calendar still has at its old time."""
_NOT_HERE = (400, 403, 404, 405, 501)
# XML forbids these, yet servers pass on what was pasted into an event.
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))


class _DavResource(NamedTuple):
    url: str
    status: str
    """Empty unless the server says something of the resource as a whole."""
    properties: Element

    def text(self, name: str) -> str:
        return self.properties.findtext(name, "", _NAMES).strip()

    def links(self, name: str) -> list[str]:
        found = self.properties.findall(f"{name}/d:href", _NAMES)
        return [urljoin(self.url, link.text.strip()) for link in found if link.text]

    @property
    def homes(self) -> list[str]:
        return self.links("c:calendar-home-set")

    @property
    def is_calendar(self) -> bool:
        return self.properties.find("d:resourcetype/c:calendar", _NAMES) is not None

    @property
    def holds_events(self) -> bool:
        """Whether it is a calendar of events. A list of reminders is a calendar too."""
        kinds = self.properties.findall("c:supported-calendar-component-set/c:comp", _NAMES)
        return self.is_calendar and (not kinds or any(kind.get("name", "").upper() == "VEVENT" for kind in kinds))

    @property
    def names(self) -> tuple[str, str]:
        """The name that it is shown by, and the last part of its path."""
        slug = _path_of(self.url).rpartition("/")[2]
        return self.text("d:displayname") or slug, slug

    @property
    def version(self) -> str:
        """A text that changes with any event. Empty if the server does not say."""
        return self.text("s:getctag") + self.text("d:sync-token")


class _CalDavAccount(NamedTuple):
    principal: str | None
    places: Sequence[str]
    """Home sets, or one calendar."""
    depth: int = 1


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
        """Take `preset` for `url`: `imap` calls it that, so people write it here too."""
        return {"url" if key == "preset" and "url" not in given else key: value for key, value in given.items()}


class CalDavSource(Source[CalDavSettings]):
    settings_model = CalDavSettings
    calendar = True
    secret_name = "app password"
    _found: _CalDavAccount | None = None

    def account(self) -> str:
        with self._web() as web:
            principal = self._account(web).principal
        # Not the principal's own host: iCloud moves accounts between its servers.
        return f"{urlsplit(self.settings.url).hostname} {_path_of(principal) if principal else self.settings.user}"

    def poll(self, checkpoint: Checkpoint) -> Batch:
        cursor = ServerCursor.read(checkpoint.cursor, digest(view_of(self.visit), self.settings.user))
        with self._web() as web:
            calendars = self._chosen(_calendars_of(web, self._account(web)))
            versions = {calendar.url: calendar.version for calendar in calendars}
            etag = digest(versions) if all(versions.values()) else ""
            if etag and etag == cursor.etag:
                return Batch(cursor=checkpoint.cursor)
            from adapters.sources.calendar.parsing import IcsReader

            reader = IcsReader(self.visit.owner.also_at(self.settings.user), self.visit.agenda)
            contents = [content for calendar in calendars for content in self._read(web, calendar, reader)]
        return cursor.batch(joined(contents, self.visit.agenda[0]), etag)

    def _web(self) -> Web:
        password = self.visit.credential.read()
        if not password:
            raise needs_login("no password is stored", self.visit.source_name)
        auth = "Basic " + b64encode(f"{self.settings.user}:{password}".encode()).decode()
        url = self.settings.url
        return Web(self.visit, _PROVIDER, url, trusted_origins(url), authorization=lambda: auth, classify=self._refusal)

    def _refusal(self, reply: WebReply) -> SourceError | None:
        if reply.status != 401:
            return None
        offered = reply.headers.get("www-authenticate", "").lower()
        if offered and "basic" not in offered and "digest" in offered:
            fix = f"Switch the server to Basic, then run `pulse source check {self.visit.source_name}`."
            return auth_failed(f"{_PROVIDER} takes only Digest authentication", fix)
        fix = f"{login_fix(self.visit.source_name)} Most providers want an app password, not your usual one."
        return auth_failed(f"{_PROVIDER} refused the user or the password", fix)

    def _account(self, web: Web) -> _CalDavAccount:
        self._found = self._found or _find_account(web, self.settings.url)
        return self._found

    def _chosen(self, calendars: list[_DavResource]) -> list[_DavResource]:
        """Return the calendars to read. One that is missing is a failure, as it must not pass for free days."""
        wanted, unwanted = self.settings.calendars, self.settings.exclude_folders
        if not calendars:
            raise provider_failed("the account has no calendar of events", "Make one, or correct the source's url.")
        for number, pattern in enumerate(wanted, 1):
            if not any(matches([pattern], *calendar.names) for calendar in calendars):
                fix = f"Correct `calendars`. The account has {', '.join(map(_label, calendars))}."
                raise provider_failed(f"no calendar fits name {number} in `calendars`", fix)
        chosen = [calendar for calendar in calendars if matches(wanted or ["*"], *calendar.names, calendar.url)]
        return [calendar for calendar in chosen if not matches(unwanted, *calendar.names)]

    def _read(self, web: Web, calendar: _DavResource, reader: "IcsReader") -> list[CalendarContent]:
        start, end = self.visit.agenda
        items = _events_between(web, calendar, start - MOVED_BACK, end + _MOVED_AHEAD)
        if items is None:
            fix = "Get access to it, or leave it out with `exclude_folders`."
            raise provider_failed(f"{_PROVIDER} will not show the events of {_label(calendar)}", fix)
        place = f"an event in {_label(calendar)}"
        contents = []
        for item in items:
            try:
                contents += reader.read(item)
            except NotACalendarError as error:
                contents.append(CalendarContent(set_aside=[SetAside(place, f"it {error}")]))
        for content in contents:
            content.set_aside = [SetAside(place, item.cause) for item in content.set_aside]
        return contents


def trusted_origins(url: str) -> list[str]:
    """Return the further origins that get the password. iCloud keeps each account on a numbered server."""
    host = urlsplit(url).hostname or ""
    return [f"https://*caldav.{domain}" for domain in _ICLOUD_DOMAINS if host.endswith(f".{domain}")]


def _find_account(web: Web, url: str) -> _CalDavAccount:
    """Find the account from the address of a server, a principal, a home set or a calendar."""
    start = _look_at(web, url, _NOT_HERE)
    if start is None or not (start.is_calendar or start.links("d:current-user-principal") or start.homes):
        # A mistyped calendar must not turn into all calendars.
        start = start if _path_of(url) else _look_at(web, "/.well-known/caldav", (400, 404, 405, 501))
    if start is None:
        raise _not_caldav()
    principal = next(iter(start.links("d:current-user-principal")), None)
    if start.is_calendar:
        return _CalDavAccount(principal, [start.url], depth=0)
    if start.homes:
        return _CalDavAccount(principal, start.homes)
    if _path_of(start.url) and any(item.is_calendar for item in _propfind(web, start.url, _WHAT, 1, _NOT_HERE)):
        return _CalDavAccount(principal, [start.url])
    found = _look_at(web, principal, ()) if principal else None
    if found and found.homes:
        return _CalDavAccount(principal, found.homes)
    raise _not_caldav()


def _calendars_of(web: Web, account: _CalDavAccount) -> list[_DavResource]:
    found: dict[str, _DavResource] = {}
    for place in account.places:
        listed = _resources(_ask(web, "PROPFIND", place, "d:propfind", f"<d:prop>{_WHAT}</d:prop>", account.depth))
        found |= {item.url: item for item in listed if item.holds_events}
    return [found[url] for url in sorted(found)]


def _events_between(web: Web, calendar: _DavResource, start: datetime, end: datetime) -> list[bytes] | None:
    """Return the text of each series that has an occurrence then. None if the server will not show this calendar."""
    span = f'<c:time-range start="{start.astimezone(UTC):%Y%m%dT%H%M%SZ}" end="{end.astimezone(UTC):%Y%m%dT%H%M%SZ}"/>'
    events = f'<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">{span}</c:comp-filter></c:comp-filter>'
    query = f"{_DATA}<c:filter>{events}</c:filter>"
    reply = _ask(web, "REPORT", calendar.url, "c:calendar-query", query, 1, (403, 404))
    if reply.status in (403, 404):
        return None
    items = _items(reply, calendar)
    # Some servers answer a query with names alone.
    if bare := [item for item in items if not item.text("c:calendar-data")]:
        links = "".join(f"<d:href>{escape(urlsplit(item.url).path)}</d:href>" for item in bare)
        again = _ask(web, "REPORT", calendar.url, "c:calendar-multiget", _DATA + links, 1)
        items = [item for item in items if item.text("c:calendar-data")] + _items(again, calendar)
    return [item.text("c:calendar-data").encode() for item in sorted(items, key=lambda item: item.url)]


def _items(reply: WebReply, calendar: _DavResource) -> list[_DavResource]:
    """Return a calendar's items. iCloud lists the calendar among them, and one with 404 was deleted meanwhile."""
    return [item for item in _resources(reply) if _path_of(item.url) != _path_of(calendar.url) and item.status != "404"]


def _look_at(web: Web, url: str, expect: Container[int]) -> _DavResource | None:
    return next(iter(_propfind(web, url, _WHERE, 0, expect)), None)


def _propfind(web: Web, url: str, properties: str, depth: int, expect: Container[int]) -> list[_DavResource]:
    reply = _ask(web, "PROPFIND", url, "d:propfind", f"<d:prop>{properties}</d:prop>", depth, expect)
    return _resources(reply) if reply.status == 207 else []


def _ask(web: Web, method: str, url: str, root: str, inner: str, depth: int, expect: Container[int] = ()) -> WebReply:
    body = f'<?xml version="1.0" encoding="utf-8"?><{root} {_DECLARED}>{inner}</{root}>'.encode()
    headers = {"depth": str(depth), "content-type": "application/xml; charset=utf-8"}
    return web.request(method, url, body=body, headers=headers, expect=expect)


def _resources(reply: WebReply) -> list[_DavResource]:
    content = reply.content.translate(None, _CONTROL_BYTES).lstrip()
    try:
        root = fromstring(content)  # It fetches no outside entity, and bounds the growth of inner ones.
        found = list(_responses(root, reply.url))
    except (ParseError, ValueError, LookupError):
        raise unreadable(reply.provider) from None
    if root.tag != "{DAV:}multistatus":
        raise unreadable(reply.provider)
    if any(item.status == "507" for item in found):
        fix = "Read fewer calendars with `calendars=`, or raise the server's limit."
        raise provider_failed(f"{reply.provider} cut its answer short", fix)
    return found


def _responses(root: Element, base: str) -> Iterator[_DavResource]:
    for response in root.findall("d:response", _NAMES):
        properties = Element("properties")
        for group in response.findall("d:propstat", _NAMES):
            if _status(group) == "200":
                properties.extend(group.findall("d:prop/*", _NAMES))
        link = response.findtext("d:href", "", _NAMES).strip()
        yield _DavResource(urljoin(base, link), _status(response), properties)


def _status(element: Element) -> str:
    return "".join(element.findtext("d:status", "", _NAMES).split()[1:2])


def _path_of(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/")


def _label(calendar: _DavResource) -> str:
    name = calendar.names[0]
    return "a calendar named by an address" if safe_id(name) == digest(name) else repr(name)


def _not_caldav() -> SourceError:
    fix = "Check the source's url and user. Your provider's help names its CalDAV address."
    return provider_failed("no calendars can be found from the source's url", fix)
