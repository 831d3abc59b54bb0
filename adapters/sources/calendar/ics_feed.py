"""Reads a calendar that is published at a web address."""

from adapters.sources.calendar.agenda import ServerCursor, view_of
from adapters.sources.calendar.blocks import NotACalendarError
from adapters.sources.contract import Batch, Checkpoint, Outcome, SourceError, Visit
from adapters.sources.items import digest
from adapters.sources.web import Web, WebReply

_PROVIDER = "the calendar's server"


def poll_feed(url: str, visit: Visit, checkpoint: Checkpoint, fix: str) -> Batch:
    """`fix` says how the owner gives this source another address."""
    cursor = ServerCursor.read(checkpoint.cursor, digest(url, view_of(visit)))
    asked = {"if-none-match": cursor.etag, "if-modified-since": cursor.modified}
    known = {name: value for name, value in asked.items() if value}
    with Web(visit, _PROVIDER, url, classify=lambda reply: _dead_address(reply, fix)) as web:
        reply = web.get(url, headers={"accept": "text/calendar, */*;q=0.5", **known}, expect=(304,) if known else ())
    if reply.status == 304:
        return Batch(cursor=checkpoint.cursor)

    from adapters.sources.calendar.expansion import expand

    try:
        events, set_aside = expand(reply.content, visit.owner, visit.agenda)
    except NotACalendarError as error:
        raise SourceError(Outcome.PROVIDER_FAILED, f"what {_PROVIDER} sent {error}", fix) from None
    return cursor.batch(events, set_aside, reply.validator("etag"), reply.validator("last-modified"))


def _dead_address(reply: WebReply, fix: str) -> SourceError | None:
    if reply.status in (401, 403):
        return SourceError(Outcome.AUTH_FAILED, f"{_PROVIDER} refused the address (HTTP {reply.status})", fix)
    if reply.status in (404, 410):  # A reset address looks so, but so does a server being moved: keep trying.
        return SourceError(Outcome.PROVIDER_FAILED, f"there is no calendar at the address (HTTP {reply.status})", fix)
    return None
