"""The `ics` source: an iCalendar file, a folder of them, or a calendar's web address."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from adapters.http import HttpResponse, checked_address, classify_status
from adapters.sources.calendar import ServerCursor, view_of
from adapters.sources.calendar.blocks import NotACalendarError
from adapters.sources.calendar.copies import joined
from adapters.sources.contract import Batch, Checkpoint, Dialogue, LocalPath, Outcome, Settings, Source, SourceError
from adapters.sources.items import digest, safe_id
from adapters.sources.local import reading

MAX_CALENDAR_BYTES = 100_000_000
_PROVIDER = "the calendar's server"
_USER_AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36 pulse"
)
"""Outlook answers 500 unless this names a browser. It serves under many host names, and behind redirects."""


def _feed_address(typed: str) -> str:
    instead = "Use the calendar's private address, which needs neither, or the kind caldav"
    return checked_address(typed, instead_of_password=instead, plain_http=True)


def _not_an_address(path: object) -> object:
    if "://" in str(path):
        raise ValueError("it is a web address. Give it as url=")
    return path


class IcsSettings(Settings):
    """A path or an address. With neither, the address is the source's secret."""

    path: Annotated[LocalPath, BeforeValidator(_not_an_address)] | None = None
    url: Annotated[str, AfterValidator(_feed_address)] | None = None

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.path and self.url:
            raise ValueError("give `path` or `url`, not both")
        return self


class IcsSource(Source[IcsSettings]):
    settings_model = IcsSettings
    calendar = True
    secret_name = "private calendar address"
    secret_setting = "url"

    def condition(self) -> str:
        if self.settings.path is None:
            return ""
        with suppress(SourceError):
            return str(all(os.access(file, os.R_OK) for file in _calendar_files(self.settings.path)))
        return "absent"

    def login(self, dialogue: Dialogue) -> None:
        if self.settings.path or self.settings.url:
            key = "path" if self.settings.path else "url"
            fix = f"To store an address in its place, first run `pulse source set {self.visit.source_name} {key}=`."
            raise SourceError(Outcome.AUTH_FAILED, f"this calendar is read from its `{key}` and needs no login", fix)
        self.visit.credential.store(self._checked(dialogue.ask_secret("private calendar address")))

    def poll(self, checkpoint: Checkpoint) -> Batch:
        if self.settings.path:
            return self._poll_files(self.settings.path, checkpoint)
        return self._poll_feed(self.settings.url or self._stored_address(), checkpoint)

    def _poll_files(self, path: Path, checkpoint: Checkpoint) -> Batch:
        files = _calendar_files(path)
        # Taken before reading, so a change in between is read again next time.
        with reading(path, "calendar"):
            stats = [(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in map(os.stat, files)]
        cursor = digest(stats, view_of(self.visit))
        if cursor == checkpoint.cursor:
            return Batch(cursor=cursor)
        from adapters.sources.calendar.parsing import IcsReader

        reader = IcsReader(self.visit.owner, self.visit.agenda)
        calendars = []
        for number, file in enumerate(files, 1):
            # Google names an exported file after the calendar's address.
            label = f"file {number} by name" if safe_id(file.name) == digest(file.name) else file.name
            try:
                with reading(path, "calendar"):
                    if file.stat().st_size > MAX_CALENDAR_BYTES:
                        raise NotACalendarError(f"is larger than {MAX_CALENDAR_BYTES // 10**6} MB")
                    found = reader.read(file.read_bytes())
            except NotACalendarError as error:
                # Even in a folder: without this file's events, the day would pass for free.
                which = path if file == path else f"{label} in {path}"
                raise SourceError(Outcome.PROVIDER_FAILED, f"{which} {error}", "Export or sync it again.") from None
            within = "" if file == path else f"{label}, "
            for content in found:
                content.set_aside = [replace(item, place=within + item.place) for item in content.set_aside]
            calendars += found
        return joined(calendars, self.visit.agenda[0]).batch(cursor)

    def _poll_feed(self, url: str, checkpoint: Checkpoint) -> Batch:
        from adapters.sources.web import Web

        cursor = ServerCursor.read(checkpoint.cursor, digest(url, view_of(self.visit)))
        asked = {"if-none-match": cursor.etag, "if-modified-since": cursor.modified}
        known = {name: value for name, value in asked.items() if value}
        headers = {"accept": "text/calendar, */*;q=0.5", "user-agent": _USER_AGENT, **known}
        with Web(self.visit, _PROVIDER, url, classify=self._dead_address) as web:
            reply = web.get(url, headers=headers, expect=(304,) if known else ())
        if reply.status == 304:
            return Batch(cursor=checkpoint.cursor)
        from adapters.sources.calendar.parsing import expand

        try:
            content = expand(reply.content, self.visit.owner, self.visit.agenda)
        except NotACalendarError as error:
            raise SourceError(Outcome.PROVIDER_FAILED, f"what {_PROVIDER} sent {error}", self._fix) from None
        return cursor.batch(content, reply.validator("etag"), reply.validator("last-modified"))

    def _dead_address(self, reply: HttpResponse) -> SourceError | None:
        status = f"(HTTP {reply.status})"
        if classify_status(reply.status) == "refused":
            return SourceError(Outcome.AUTH_FAILED, f"{_PROVIDER} refused the address {status}", self._fix)
        if reply.status in (404, 410):  # A reset address looks so, but so does a server being moved: keep trying.
            return SourceError(Outcome.PROVIDER_FAILED, f"there is no calendar at the address {status}", self._fix)
        if "unsupported" in reply.headers.get("x-owa-error", "").casefold():
            fix = "Read this calendar with the kind outlook-calendar, which signs in."
            return SourceError(Outcome.PROVIDER_FAILED, f"Outlook serves this address only to browsers {status}", fix)
        return None

    @property
    def _fix(self) -> str:
        name = self.visit.source_name
        command = f"set {name} url=ADDRESS" if self.settings.url else f"login {name}"
        return f"Copy the calendar's private iCal (.ics) address, and run `pulse source {command}`."

    def _stored_address(self) -> str:
        if stored := self.visit.credential.read():
            return self._checked(stored)
        raise SourceError(Outcome.AUTH_FAILED, "it has no `path`, no `url` and no stored address", self._fix)

    def _checked(self, address: str) -> str:
        try:
            return _feed_address(address)
        except ValueError as error:
            raise SourceError(Outcome.AUTH_FAILED, f"the address cannot be used, as {error}", self._fix) from None


def _calendar_files(path: Path) -> list[Path]:
    with reading(path, "calendar"):
        files = [path] if path.is_file() else sorted(_calendars_under(path))
    if not files:
        fix = "Put the calendar back, or correct the source's path."
        raise SourceError(Outcome.TOOL_ABSENT, f"there is no .ics file in {path}", fix)
    return files


def _calendars_under(folder: Path) -> list[Path]:
    found = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                found += _calendars_under(Path(entry))
            elif entry.name.lower().endswith(".ics") and entry.is_file():
                found.append(Path(entry))
    return found
