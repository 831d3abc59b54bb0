"""The few CalDAV requests that find calendars and read their events."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree.ElementTree import Element, ParseError, fromstring

from adapters.sources.contract import Outcome, SourceError
from adapters.sources.web import Web, WebReply, unreadable

_NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "s": "http://calendarserver.org/ns/"}
_DECLARED = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMES.items())
_WHERE = "<d:resourcetype/><d:current-user-principal/><c:calendar-home-set/>"
_WHAT = "<d:resourcetype/><d:displayname/><c:supported-calendar-component-set/><s:getctag/><d:sync-token/>"
_DATA = "<d:prop><d:getetag/><c:calendar-data/></d:prop>"
_NOT_HERE = (400, 403, 404, 405, 501)
# XML forbids these, yet servers pass on what was pasted into an event.
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))


@dataclass(frozen=True, slots=True)
class Resource:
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
    def is_calendar(self) -> bool:
        return self.properties.find("d:resourcetype/c:calendar", _NAMES) is not None

    @property
    def holds_events(self) -> bool:
        """A list of reminders is a calendar too."""
        kinds = self.properties.findall("c:supported-calendar-component-set/c:comp", _NAMES)
        return self.is_calendar and (not kinds or any(kind.get("name", "").upper() == "VEVENT" for kind in kinds))

    @property
    def slug(self) -> str:
        return path_of(self.url).rpartition("/")[2]

    @property
    def name(self) -> str:
        return self.text("d:displayname") or self.slug

    @property
    def version(self) -> str:
        """Changes with any event. Empty if the server does not say."""
        return self.text("s:getctag") + self.text("d:sync-token")


@dataclass(frozen=True, slots=True)
class Account:
    principal: str | None
    places: Sequence[str]
    """Home sets, or one calendar."""
    depth: int = 1


def path_of(url: str) -> str:
    return unquote(urlsplit(url).path).rstrip("/")


def find_account(web: Web, url: str) -> Account:
    """From the address of a server, a principal, a home set or a calendar."""
    start = _look_at(web, url, _NOT_HERE)
    if start is None or not (start.is_calendar or start.links("d:current-user-principal") or _homes(start)):
        # A mistyped calendar must not turn into all calendars.
        start = start if path_of(url) else _look_at(web, "/.well-known/caldav", (400, 404, 405, 501))
    if start is None:
        raise _not_caldav()
    principal = next(iter(start.links("d:current-user-principal")), None)
    if start.is_calendar:
        return Account(principal, [start.url], depth=0)
    if homes := _homes(start):
        return Account(principal, homes)
    if path_of(start.url) and any(one.is_calendar for one in _propfind(web, start.url, _WHAT, 1, _NOT_HERE)):
        return Account(principal, [start.url])
    if principal and (found := _look_at(web, principal, ())) and (homes := _homes(found)):
        return Account(principal, homes)
    raise _not_caldav()


def calendars_of(web: Web, account: Account) -> list[Resource]:
    found: dict[str, Resource] = {}
    for place in account.places:
        listed = _resources(_ask(web, "PROPFIND", place, "d:propfind", f"<d:prop>{_WHAT}</d:prop>", account.depth))
        found |= {one.url: one for one in listed if one.holds_events}
    return [found[url] for url in sorted(found)]


def events_between(web: Web, calendar: Resource, start: datetime, end: datetime) -> list[bytes] | None:
    """The text of each series that has an occurrence then. None if the server will not show this calendar."""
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


def _items(reply: WebReply, calendar: Resource) -> list[Resource]:
    """iCloud lists the calendar among its own items. One with status 404 was deleted meanwhile."""
    return [one for one in _resources(reply) if path_of(one.url) != path_of(calendar.url) and one.status != "404"]


def _homes(resource: Resource) -> list[str]:
    return resource.links("c:calendar-home-set")


def _look_at(web: Web, url: str, expect: Container[int]) -> Resource | None:
    return next(iter(_propfind(web, url, _WHERE, 0, expect)), None)


def _propfind(web: Web, url: str, properties: str, depth: int, expect: Container[int]) -> list[Resource]:
    reply = _ask(web, "PROPFIND", url, "d:propfind", f"<d:prop>{properties}</d:prop>", depth, expect)
    return _resources(reply) if reply.status == 207 else []


def _ask(web: Web, method: str, url: str, root: str, inner: str, depth: int, expect: Container[int] = ()) -> WebReply:
    body = f'<?xml version="1.0" encoding="utf-8"?><{root} {_DECLARED}>{inner}</{root}>'.encode()
    headers = {"depth": str(depth), "content-type": "application/xml; charset=utf-8"}
    return web.request(method, url, body=body, headers=headers, expect=expect)


def _resources(reply: WebReply) -> list[Resource]:
    content = reply.content.translate(None, _CONTROL_BYTES).lstrip()
    try:
        root = fromstring(content)  # It fetches no outside entity, and bounds the growth of inner ones.
        found = list(_responses(root, reply.url))
    except (ParseError, ValueError, LookupError):
        raise unreadable(reply.provider) from None
    if root.tag != "{DAV:}multistatus":
        raise unreadable(reply.provider)
    if any(one.status == "507" for one in found):
        fix = "Read fewer calendars with `calendars=`, or raise the server's limit."
        raise SourceError(Outcome.PROVIDER_FAILED, f"{reply.provider} cut its answer short", fix)
    return found


def _responses(root: Element, base: str) -> Iterator[Resource]:
    for response in root.findall("d:response", _NAMES):
        properties = Element("properties")
        for group in response.findall("d:propstat", _NAMES):
            if _status(group) == "200":
                properties.extend(group.findall("d:prop/*", _NAMES))
        yield Resource(urljoin(base, response.findtext("d:href", "", _NAMES).strip()), _status(response), properties)


def _status(element: Element) -> str:
    return "".join(element.findtext("d:status", "", _NAMES).split()[1:2])


def _not_caldav() -> SourceError:
    fix = "Check the source's url and user. Your provider's help names its CalDAV address."
    return SourceError(Outcome.PROVIDER_FAILED, "no calendars can be found from the source's url", fix)
