"""The `ics` source: an iCalendar file, a folder of them, or a calendar's web address."""

import os
from contextlib import suppress
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from adapters.http import checked_address
from adapters.sources.calendar.ics_files import calendar_files, poll_files
from adapters.sources.contract import Batch, Checkpoint, Dialogue, LocalPath, Outcome, Settings, Source, SourceError


def _feed_address(typed: str) -> str:
    instead = "Use the calendar's private address, which needs neither, or the kind caldav"
    return checked_address(typed, instead_of_password=instead, plain_http=True)


def _not_an_address(path: object) -> object:
    if "://" in str(path):
        raise ValueError("it is a web address. Give it as url=")
    return path


class IcsSettings(Settings):
    """With neither, the address is the source's secret."""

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
            return str(all(os.access(file, os.R_OK) for file in calendar_files(self.settings.path)))
        return "absent"

    def login(self, dialogue: Dialogue) -> None:
        if self.settings.path or self.settings.url:
            key = "path" if self.settings.path else "url"
            fix = f"To store an address in its place, first run `pulse source set {self.visit.source_name} {key}=`."
            raise SourceError(Outcome.AUTH_FAILED, f"this calendar is read from its `{key}` and needs no login", fix)
        self.visit.credential.store(self._checked(dialogue.ask_secret("private calendar address")))

    def poll(self, checkpoint: Checkpoint) -> Batch:
        if self.settings.path:
            return poll_files(self.settings.path, self.visit, checkpoint)
        url = self.settings.url or self._stored_address()

        from adapters.sources.calendar.ics_feed import poll_feed

        return poll_feed(url, self.visit, checkpoint, self._fix)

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
