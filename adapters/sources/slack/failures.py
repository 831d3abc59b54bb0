"""What Slack's failures mean. Most come under HTTP 200, as `{"ok": false, "error": CODE}`."""

import re
from typing import Literal

from adapters.http import parse_json
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.web import WAIT, Shape, WebReply, auth_failed, needs_login, provider_failed, rate_limited

PROVIDER = "Slack"
_SHORT_WAIT = 3
_UNSTATED_WAIT = 60
_BAD_TOKEN = (
    "account_inactive",
    "invalid_auth",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
)
_BARRED = ("accesslimited", "enterprise_is_restricted", "team_access_not_granted", "two_factor_setup_required")
_ONE_ITEM_ONLY = (
    "access_denied",
    "channel_is_limited_access",
    "channel_not_found",
    "ekm_access_denied",
    "is_archived",
    "no_permission",
    "not_in_channel",
    "thread_not_found",
    "user_not_found",
    "user_not_visible",
)
_PASSING = ("fatal_error", "internal_error", "request_timeout", "service_unavailable")
# Only what has these forms is repeated, since a reply might echo the token.
_CODE = re.compile(r"[a-z_]{1,40}")
_SCOPE = re.compile(r"\b(?:channels|groups|im|mpim|users):[a-z.]{1,20}")


class _Refusal(Shape):
    ok: Literal[False]
    error: str = ""
    needed: str = ""


class ClosedToUsError(SourceError):
    """One conversation, thread or person is gone, or hidden from the token."""

    def __init__(self, code: str) -> None:
        fix = "Ask the workspace's admin whether the app may read it."
        super().__init__(Outcome.PROVIDER_FAILED, f"{PROVIDER} answered {code}", fix)
        self.code = code


class MissingScopeError(SourceError):
    def __init__(self, needed: str, source_name: str) -> None:
        scopes = ", ".join(_SCOPE.findall(needed)[:10])
        cause = f"the token lacks the scope {scopes}" if scopes else "the token lacks a scope"
        fix = (
            "Add it to the app's User Token Scopes and reinstall the app. "
            f"Then run `pulse source login {source_name}`, which shows every scope."
        )
        super().__init__(Outcome.AUTH_FAILED, cause, fix)


def failure_in(reply: WebReply, source_name: str) -> SourceError | None:
    """Return the failure that a reply states, or None if it leaves that to its status."""
    if reply.status == 429:
        return _slow_down(reply)
    refusal = parse_json(_Refusal, reply.content) if b'"error"' in reply.content else None
    if refusal is None:
        return None
    code = refusal.error if _CODE.fullmatch(refusal.error) else "an error"
    if code in ("ratelimited", "rate_limited"):
        return _slow_down(reply)
    if code == "missing_scope":
        return MissingScopeError(refusal.needed, source_name)
    if code in _BAD_TOKEN:
        return needs_login(f"{PROVIDER} refused the token ({code})", source_name)
    if code in _BARRED:
        cause = f"the workspace's rules keep Pulse out ({code})"
        if code == "accesslimited":  # It is about the network, and a laptop moves to another.
            return provider_failed(cause, "Use a network that the workspace allows.")
        return auth_failed(cause, f"Ask the workspace's admin, then run `pulse source check {source_name}`.")
    if code in _ONE_ITEM_ONLY:
        return ClosedToUsError(code)
    error = provider_failed(f"{PROVIDER} answered {code}", WAIT)
    return error.retryable() if code in _PASSING else error


def _slow_down(reply: WebReply) -> SourceError:
    seconds = _UNSTATED_WAIT if reply.retry_after is None else reply.retry_after
    error = rate_limited(PROVIDER, seconds)
    # Before a longer wait, a poll hands over what it has.
    error.retry_now = seconds <= _SHORT_WAIT
    return error
