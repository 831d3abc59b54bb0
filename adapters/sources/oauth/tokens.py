"""Speaks to a provider's token endpoint."""

import re
from urllib.parse import urlencode

from adapters.http import HttpError, classify_status, send
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.oauth.client import DOCS, Client, Tokens
from adapters.sources.web import WAIT, Shape, WebReply, login_fix

_MAX_BYTES = 1_000_000
_FORM = {"content-type": "application/x-www-form-urlencoded"}
_UNKNOWN_CLIENT = ("invalid_client", "deleted_client", "disabled_client", "AADSTS700016", "AADSTS90002")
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


class _OAuthProblem(Shape):
    error: str
    error_description: str = ""


class Authority:
    """A provider's sign-in service. Each request ends within `seconds`."""

    def __init__(self, client: Client, source_name: str, seconds: float) -> None:
        self.client = client
        self.source_name = source_name
        self._seconds = seconds

    def tokens(self, grant_type: str, **fields: str) -> Tokens:
        """Exchange a code or a refresh token for tokens."""
        return self.post(self.client.token_url, grant_type=grant_type, **fields).parsed(Tokens)

    def post(self, url: str, **fields: str) -> WebReply:
        """Post a form in the client's name. Authlib would know no deadline, and quote the provider in its errors."""
        fields["client_id"] = self.client.id
        if self.client.secret:
            fields["client_secret"] = self.client.secret
        form = urlencode(fields).encode()
        try:
            response = send(
                self.client.provider, "POST", url, self._seconds, max_bytes=_MAX_BYTES, body=form, headers=_FORM
            )
        except HttpError as error:
            if error.fault == "timeout":
                raise SourceError(Outcome.PROVIDER_FAILED, error.cause, WAIT) from None
            cause = f"there is no connection to {self.client.provider}"
            raise SourceError(Outcome.PROVIDER_FAILED, cause, "Check the network, and any proxy.").retryable() from None
        reply = WebReply(**vars(response))
        if classify_status(reply.status) != "success":
            raise self._failure(reply)
        return reply

    def _failure(self, reply: WebReply) -> SourceError:
        if reply.status not in (400, 401, 403):
            return reply.failure(self.source_name)
        problem = reply.parsed(_OAuthProblem)  # A proxy's page is unreadable, and says nothing about the sign-in.
        if problem.error in ("temporarily_unavailable", "server_error"):
            cause = f"{reply.provider} cannot sign anyone in just now"
            return SourceError(Outcome.PROVIDER_FAILED, cause, WAIT).retryable()
        return RefusalError(reply.provider, self.source_name, problem.error, problem.error_description)
