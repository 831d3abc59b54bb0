"""Speaks to a provider's token endpoint through Authlib. It is slow to import, so import it where it is used."""

import re
import ssl
from collections.abc import Mapping
from typing import Any

import httpx
from authlib.common.errors import AuthlibBaseError
from authlib.common.security import generate_token
from authlib.oauth2.client import OAuth2Client
from pydantic import ValidationError

from adapters.process import call_with_timeout
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.http.reply import WAIT, PassingError, Reply, Shape, failure, login_fix, unreadable
from adapters.sources.oauth.client import DOCS, Client, Tokens

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_UNKNOWN_CLIENT = ("invalid_client", "deleted_client", "disabled_client", "AADSTS700016", "AADSTS90002")
_PASSING = ("temporarily_unavailable", "server_error")
_FIXES = {
    "AADSTS7000218": "In the app's registration, allow public client flows and use the mobile and desktop platform.",
    "AADSTS53003": "Your organization's policy blocks this sign-in. Try without device_code, or ask its admin.",
    "AADSTS65001": "Sign in and consent. If only an admin may, ask yours to consent for the app.",
    "AADSTS50194": "The app is for one organization, so give the source that directory's id as tenant=.",
    "AADSTS50059": "Give the source your directory's id as tenant=, or tenant=consumers for a personal account.",
    "admin_policy_enforced": "Ask your organization's admin to trust the app.",
}


class RefusalError(SourceError):
    """The provider's no. Its description may hold an address, so only its codes are kept."""

    def __init__(self, provider: str, source_name: str, error: str, description: str = "") -> None:
        self.code = error if re.fullmatch(r"[a-z_]{1,40}", error) else "unknown_error"
        codes = [*re.findall(r"AADSTS\d{4,8}\b", description)[:1], self.code]
        if any(code in _UNKNOWN_CLIENT for code in codes):
            outcome, refused, fix = Outcome.TOOL_ABSENT, "client registration", f"Check it against {DOCS}."
        else:
            outcome, refused, fix = Outcome.AUTH_FAILED, "sign-in", login_fix(source_name)
        fix = next((_FIXES[code] for code in codes if code in _FIXES), fix)
        super().__init__(outcome, f"{provider} refused the {refused} ({', '.join(codes)})", fix)


class DeviceCode(Shape):
    device_code: str
    user_code: str
    verification_uri: str
    expires_in: int
    interval: int = 5


class _Problem(Shape):
    error: str
    error_description: str = ""


class Authority:
    """A provider's sign-in service. Each request ends within `seconds`."""

    def __init__(self, client: Client, source_name: str, seconds: float) -> None:
        self.client = client
        self.source_name = source_name
        self._seconds = seconds
        self._verifier = generate_token(64)
        self._oauth: OAuth2Client[Any, Any] = OAuth2Client(self, client.id, code_challenge_method="S256")

    def consent_url(self, redirect_uri: str) -> tuple[str, str]:
        """The page to open, and the state that its answer must bear."""
        return self._oauth.create_authorization_url(
            self.client.authorize_url,
            code_verifier=self._verifier,
            redirect_uri=redirect_uri,
            scope=self.client.scope,
            **self.client.authorize_params,
        )

    def redeem(self, code: str, redirect_uri: str) -> Tokens:
        return self._fetch("authorization_code", code=code, redirect_uri=redirect_uri, code_verifier=self._verifier)

    def refresh(self, refresh_token: str) -> Tokens:
        return self._fetch("refresh_token", refresh_token=refresh_token)

    def device_code(self, url: str) -> DeviceCode:
        return self._reply(self.post(url, {"scope": self.client.scope})).parsed(DeviceCode)

    def redeem_device_code(self, device: DeviceCode) -> Tokens:
        return self._fetch(_DEVICE_GRANT, device_code=device.device_code)

    def post(self, url: str, data: Mapping[str, str], **_: object) -> httpx.Response:
        """Authlib's transport. Its own would word failures with the provider's text, and know no deadline."""
        form = {**data, "client_id": self.client.id}
        if self.client.secret:
            form["client_secret"] = self.client.secret
        provider = self.client.provider
        try:
            response = call_with_timeout(self._seconds, lambda: self._send(url, form))
        except (TimeoutError, httpx.TimeoutException):
            raise SourceError(Outcome.PROVIDER_FAILED, f"{provider} did not answer in time", WAIT) from None
        except (httpx.HTTPError, ImportError, OSError, ValueError):  # The last three come from a proxy's settings.
            cause = f"there is no connection to {provider}"
            raise PassingError(Outcome.PROVIDER_FAILED, cause, "Check the network, and any proxy.") from None
        if not response.is_success:
            raise self._failure(self._reply(response))
        return response

    def _send(self, url: str, form: Mapping[str, str]) -> httpx.Response:
        secure = url.startswith("https:")  # Only a stand-in on this machine is not, and it needs no certificates.
        verify = secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return httpx.post(url, data=form, timeout=self._seconds, verify=verify, trust_env=secure)

    def _fetch(self, grant_type: str, **fields: Any) -> Tokens:
        try:
            return Tokens.model_validate(
                self._oauth.fetch_token(self.client.token_url, grant_type=grant_type, **fields)
            )
        except (ValueError, TypeError, AuthlibBaseError):
            raise unreadable(self.client.provider) from None

    def _reply(self, response: httpx.Response) -> Reply:
        return Reply(self.client.provider, response.status_code, response.headers, response.content, "")

    def _failure(self, reply: Reply) -> SourceError:
        if reply.status not in (400, 401, 403):
            return failure(reply, self.source_name)
        try:
            problem = _Problem.model_validate_json(reply.content)
        except ValidationError:
            return unreadable(reply.provider)  # A proxy's page says nothing about the sign-in.
        if problem.error in _PASSING:
            return PassingError(Outcome.PROVIDER_FAILED, f"{reply.provider} cannot sign anyone in just now", WAIT)
        return RefusalError(reply.provider, self.source_name, problem.error, problem.error_description)
