"""What Outlook's mail and calendar share: the owner's app registration, and the ways of Microsoft Graph."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from pydantic import ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from adapters.sources.contract import Outcome, Settings, SourceError
from adapters.sources.oauth.client import DOCS, Client
from adapters.sources.oauth.source import Account, OAuthSource
from adapters.sources.web import Shape, WebReply, rate_limited

if TYPE_CHECKING:
    from adapters.sources.web import Web


@dataclass(frozen=True, slots=True)
class Endpoints:
    login: str = "https://login.microsoftonline.com"
    graph: str = "https://graph.microsoft.com/v1.0/"


ENDPOINTS = Endpoints()
"""Tests replace these."""

_REFRESH_TOKEN_LIFE = timedelta(days=90)
_NO_MAILBOX = ("mailboxnotenabledforrestapi", "mailboxnotsupportedforrestapi")
_THROTTLED = ("toomanyrequests", "applicationthrottled", "activitylimitreached", "errorserverbusy")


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
        return value and value.strip().lower()

    @field_validator("tenant")
    @classmethod
    def _names_a_directory(cls, value: str) -> str:
        if not re.fullmatch(r"[A-Za-z\d][A-Za-z\d.-]{0,252}", value.strip()):
            raise ValueError("give common, consumers, organizations, or a directory's id or domain")
        return value.strip().lower()


class GraphShape(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class GraphPage(Shape):
    next_link: str | None = Field(default=None, alias="@odata.nextLink")
    """To be followed unchanged."""


class _User(GraphShape):
    id: str
    mail: str | None = None
    user_principal_name: str | None = None


class _Error(Shape):
    code: str


class _Failure(Shape):
    error: _Error


MicrosoftSettingsT = TypeVar("MicrosoftSettingsT", bound=MicrosoftSettings)


class MicrosoftSource(OAuthSource[MicrosoftSettingsT]):
    headers = {"prefer": 'IdType="ImmutableId"'}  # Else an id changes when its item is moved.

    def api_url(self) -> str:
        return ENDPOINTS.graph

    def registration(self) -> Client:
        if self.settings.client_id is None:
            fix = f"Register an app as {DOCS} shows, and give the source its id as client_id=ID."
            raise SourceError(Outcome.TOOL_ABSENT, "it has no Microsoft client registration", fix)
        authority = f"{ENDPOINTS.login}/{self.settings.tenant}/oauth2/v2.0"
        return Client(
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

    def identify(self, web: Web) -> Account:
        user = web.get("me", select(_User)).parsed(_User)
        return Account(user.id, frozenset(name.lower() for name in (user.mail, user.user_principal_name) if name))

    def classify(self, reply: WebReply) -> SourceError | None:
        try:
            code = _Failure.model_validate_json(reply.content).error.code.lower()
        except ValidationError:
            return None
        if code in _NO_MAILBOX:
            fix = "Sign in with an account that Microsoft hosts mail for. For a personal one, use tenant=consumers."
            return SourceError(Outcome.TOOL_ABSENT, "the account has no mailbox at Microsoft", fix)
        return rate_limited(reply.provider, reply.retry_after) if code in _THROTTLED else None


def select(shape: type[GraphShape]) -> dict[str, str]:
    """Asks for a shape's fields and no others, so that no body is sent along."""
    return {"$select": ",".join(field.alias or to_camel(name) for name, field in shape.model_fields.items())}
