"""What the `gmail` and `gcal` sources share: signing in to Google, and what its failures mean."""

from datetime import timedelta
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeVar

from pydantic import AliasPath, Field

from adapters.http import parse_json
from adapters.sources.contract import Dialogue, LocalPath, Outcome, Settings, SourceError
from adapters.sources.local import reading
from adapters.sources.oauth import DOCS, OAuthClient
from adapters.sources.oauth.source import OAuthSource
from adapters.sources.web import Shape, WebReply, needs_login, provider_failed, rate_limited

_TESTING_LIFE = timedelta(days=7)
_MAX_CLIENT_FILE_CHARS = 100_000
_RATE_LIMITS = {"rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded", "quotaExceeded"}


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

    @property
    def endpoints(self) -> GoogleEndpoints:
        return ENDPOINTS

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
            authorize_url=self.endpoints.authorize,
            # Without the prompt, only an account's first sign-in brings a refresh token.
            authorize_params={"access_type": "offline", "prompt": "select_account consent"},
            redirect_host="127.0.0.1",
            token_url=self.endpoints.token,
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
