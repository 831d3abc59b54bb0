"""Speaks to a provider's OAuth token endpoint.

A *client* is the app that the owner registered with a provider. A *grant* is what a sign-in leaves behind.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import urlencode

from pydantic import AwareDatetime, Field

from adapters.http import HttpError, classify_status, send
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.web import WAIT, Shape, WebReply, login_fix, provider_failed

DOCS = "docs/sources/google-and-microsoft.md"
_MAX_BYTES = 1_000_000
_FORM = {"content-type": "application/x-www-form-urlencoded"}
_UNKNOWN_CLIENT = ("invalid_client", "deleted_client", "disabled_client", "AADSTS700016", "AADSTS90002")
_ASK_ADMIN = "Only an admin may consent here. Ask yours to grant admin consent for the app, then sign in again."
_FIXES = {
    "AADSTS90094": _ASK_ADMIN,
    "AADSTS90095": _ASK_ADMIN,
    "AADSTS50105": "Ask your organization's admin to assign you to the app, then sign in again.",
    "AADSTS50020": "That account is not in the app's directory. Use one that is, or register the app for its kind.",
    "AADSTS7000218": "In the app's registration, allow public client flows and use the mobile and desktop platform.",
    "AADSTS53003": "Your organization's policy blocks this sign-in. Try without device_code, or ask its admin.",
    "AADSTS65001": "Sign in and consent. If only an admin may, ask yours to consent for the app.",
    "AADSTS50194": "The app is for one organization, so give the source that directory's id as tenant=.",
    "AADSTS50059": "Give the source your directory's id as tenant=, or tenant=consumers for a personal account.",
    "admin_policy_enforced": "Ask your organization's admin to trust the app.",
}
_NO_CONSENT = ("access_denied", "authorization_declined", "consent_required", "AADSTS65004")
_IF_ADMIN_NEEDED = "If the page said that an admin must approve the app, first ask yours to grant admin consent for it."
"""Whoever leaves that page is reported to have declined, or never comes back."""


@dataclass(frozen=True, slots=True, kw_only=True)
class OAuthClient:
    provider: str
    id: str
    secret: str | None = field(default=None, repr=False)
    scopes: tuple[str, ...]
    """Each must be granted."""
    unreported_scopes: tuple[str, ...] = ()
    """Asked for too, but not always listed among those granted."""
    authorize_url: str
    authorize_params: Mapping[str, str]
    redirect_host: str
    token_url: str
    device_url: str | None = None
    """Given if the owner signs in with a code on another device."""
    refresh_token_life: timedelta | None = None
    """For a reply that states none."""

    @property
    def scope(self) -> str:
        return " ".join(self.scopes + self.unreported_scopes)


class OAuthTokens(Shape):
    """A token endpoint's reply."""

    access_token: str = Field(min_length=1, repr=False)
    refresh_token: str | None = Field(default=None, repr=False)
    refresh_token_expires_in: int | None = Field(default=None, lt=10**10)
    scope: str | None = None
    """None means that all was granted as asked."""


class Grant(Shape):
    """The stored credential. An access token would hardly outlive the time between wakes, so none is kept."""

    refresh_token: str = Field(min_length=1, repr=False)
    issued_at: AwareDatetime
    expires_at: AwareDatetime | None = None


class OAuthAccount(NamedTuple):
    id: str
    addresses: frozenset[str]
    """In lower case."""


class _OAuthProblem(Shape):
    error: str
    error_description: str = ""


class SignInRefusedError(SourceError):
    """The provider refused. Its description may hold an address, so only its codes are kept."""

    def __init__(self, provider: str, source_name: str, error: str, description: str = "") -> None:
        self.code = error if re.fullmatch(r"[a-z_]{1,40}", error) else "unknown_error"
        codes = [*re.findall(r"AADSTS\d{4,8}\b", description)[:1], self.code]
        fix = next((_FIXES[code] for code in codes if code in _FIXES), None)
        if not fix and any(code in _NO_CONSENT for code in codes):
            fix = consent_fix(source_name)
        if any(code in _UNKNOWN_CLIENT for code in codes):
            cause = f"{provider} refused the client registration ({', '.join(codes)})"
            super().__init__(Outcome.TOOL_ABSENT, cause, fix or f"Check it against {DOCS}.")
        else:
            cause = f"{provider} refused the sign-in ({', '.join(codes)})"
            super().__init__(Outcome.AUTH_FAILED, cause, fix or login_fix(source_name))


def consent_fix(source_name: str) -> str:
    return f"{login_fix(source_name)} {_IF_ADMIN_NEEDED}"


class SignInService(NamedTuple):
    """A provider's sign-in service. Each request ends within `seconds`."""

    client: OAuthClient
    source_name: str
    seconds: float

    def tokens(self, grant_type: str, **fields: str) -> OAuthTokens:
        """Exchange a code or a refresh token for tokens."""
        return self.post(self.client.token_url, grant_type=grant_type, **fields).parsed(OAuthTokens)

    def post(self, url: str, **fields: str) -> WebReply:
        """Post a form in the client's name. Authlib would know no deadline, and quote the provider in its errors."""
        fields["client_id"] = self.client.id
        if self.client.secret:
            fields["client_secret"] = self.client.secret
        form = urlencode(fields).encode()
        try:
            response = send(self.client.provider, "POST", url, self.seconds, _MAX_BYTES, body=form, headers=_FORM)
        except HttpError as error:
            if error.fault == "timeout":
                raise provider_failed(error.cause, WAIT) from None
            cause = f"there is no connection to {self.client.provider}"
            raise provider_failed(cause, "Check the network, and any proxy.").retryable() from None
        reply = WebReply(**vars(response))
        if classify_status(reply.status) != "success":
            raise self._failure(reply)
        return reply

    def _failure(self, reply: WebReply) -> SourceError:
        if reply.status not in (400, 401, 403):
            return reply.failure(self.source_name)
        problem = reply.parsed(_OAuthProblem)  # A proxy's page is unreadable, and says nothing about the sign-in.
        if problem.error in ("temporarily_unavailable", "server_error"):
            return provider_failed(f"{reply.provider} cannot sign anyone in just now", WAIT).retryable()
        return SignInRefusedError(reply.provider, self.source_name, problem.error, problem.error_description)
