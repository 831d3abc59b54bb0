"""Asks the owner's consent: in a browser that returns to this machine, or with a code on another device."""

import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler
from queue import Empty, SimpleQueue
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from authlib.common.security import generate_token
from authlib.oauth2.client import OAuth2Client

from adapters.sources.contract import Dialogue, SourceError
from adapters.sources.oauth import OAuthTokens, SignInRefusedError, SignInService, consent_fix
from adapters.sources.web import Shape, auth_failed

CONSENT_SECONDS = 600
_SLOW_DOWN_SECONDS = 5
_TOO_LATE = "the sign-in was not finished in time"
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


class _DeviceCode(Shape):
    device_code: str
    user_code: str
    verification_uri: str
    expires_in: int
    interval: int = 5


def sign_in(service: SignInService, dialogue: Dialogue) -> OAuthTokens:
    """Ask for consent, and return tokens that outlast the hour, for every scope that the source needs."""
    client = service.client
    tokens = _on_device(service, client.device_url, dialogue) if client.device_url else _in_browser(service, dialogue)
    granted = {_short(scope).lower() for scope in (tokens.scope or client.scope).split()}
    if missing := [_short(scope) for scope in client.scopes if _short(scope).lower() not in granted]:
        cause = f"{client.provider} did not grant {' and '.join(missing)}"
        raise auth_failed(cause, "Sign in again, and tick every box on the consent page.")
    if not tokens.refresh_token:
        cause = f"{client.provider} granted no lasting access"
        raise auth_failed(cause, "Remove the app's access from your account, and sign in again.")
    return tokens


def _in_browser(service: SignInService, dialogue: Dialogue) -> OAuthTokens:
    client = service.client
    oauth: OAuth2Client[Any, Any] = OAuth2Client(None, client.id, code_challenge_method="S256")
    verifier = generate_token(64)
    with _RedirectListener() as listener:
        port = listener.server_address[1]
        redirect_uri = f"http://{client.redirect_host}:{port}"
        asked = {"redirect_uri": redirect_uri, "scope": client.scope, **client.authorize_params}
        url, state = oauth.create_authorization_url(client.authorize_url, code_verifier=verifier, **asked)
        listener.state = state.encode()
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        try:
            dialogue.tell(f"Sign in to {client.provider} in your browser. If none opens, go to:\n\n{url}\n")
            tunnel = f"ssh -L {port}:127.0.0.1:{port} THIS-HOST"
            dialogue.tell(f"For a browser on another machine, first run there: {tunnel}")
            dialogue.open_browser(url)
            answer = listener.answers.get(timeout=CONSENT_SECONDS)
        except Empty:
            raise auth_failed(_TOO_LATE, consent_fix(service.source_name)) from None
        finally:
            listener.shutdown()
    if "code" not in answer:
        error, description = answer.get("error", ""), answer.get("error_description", "")
        raise SignInRefusedError(client.provider, service.source_name, error, description)
    return service.tokens("authorization_code", code=answer["code"], redirect_uri=redirect_uri, code_verifier=verifier)


def _on_device(service: SignInService, url: str, dialogue: Dialogue) -> OAuthTokens:
    device = service.post(url, scope=service.client.scope).parsed(_DeviceCode)
    dialogue.tell(f"On any device, open {device.verification_uri} and enter the code {device.user_code}")
    deadline = time.monotonic() + device.expires_in
    interval = device.interval
    while time.monotonic() < deadline:
        time.sleep(interval)
        try:
            return service.tokens(_DEVICE_GRANT, device_code=device.device_code)
        except SignInRefusedError as refusal:
            if refusal.code == "slow_down":
                interval += _SLOW_DOWN_SECONDS
            elif refusal.code != "authorization_pending":
                raise
        except SourceError as error:
            if not error.retry_now:
                raise
            interval += _SLOW_DOWN_SECONDS
    raise auth_failed(_TOO_LATE, consent_fix(service.source_name))


def _short(scope: str) -> str:
    """Return a scope without its resource's URL, which Microsoft may or may not give."""
    return scope.rpartition("/")[2]


class _RedirectListener(ThreadingTCPServer):
    """Awaits the browser's return. It has threads, because a browser opens connections that it never uses."""

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _RedirectHandler)
        self.state = b""
        self.answers: SimpleQueue[dict[str, str]] = SimpleQueue()


class _RedirectHandler(BaseHTTPRequestHandler):
    server: _RedirectListener
    timeout = 10

    def do_GET(self) -> None:
        answer = dict(parse_qsl(urlsplit(self.path).query))
        if not secrets.compare_digest(answer.get("state", "").encode(), self.server.state):
            self._show(400, "This is not the sign-in that Pulse is waiting for.")
            return
        try:
            self._show(200, "Pulse has the answer. Close this tab, and go back to the terminal.")
        finally:
            self.server.answers.put(answer)

    def _show(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("content-type", "text/plain; charset=utf-8")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        """Log nothing, as the request line holds the code."""
