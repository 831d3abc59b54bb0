"""What Google's and Microsoft's stand-ins share: OAuth 2.0 for an installed app, and a browser to walk through it."""

import base64
import hashlib
import secrets
from http.client import HTTPConnection
from urllib.parse import parse_qsl, urlencode, urlsplit

from adapters.sources.contract import Dialogue
from tests.sources.fake_http import FakeHttp


def refusal(error, description="For sam@rivera.example", status=400):
    return status, {"error": error, "error_description": description}


class FakeProvider(FakeHttp):
    """A subclass answers `sign_in(request)` and `api(request)`. `interfere(request)` may answer in their place."""

    client_id = client_secret = redirect_host = None

    def __init__(self):
        super().__init__(self.route)
        self.codes, self.refresh_tokens, self.access_tokens = {}, {}, {}
        self.withheld = set()
        self.denies = False
        self.denial = {"error": "access_denied"}
        self.page_size = 1000
        self.exchanges = []
        self.interfere = lambda request: None

    def route(self, request):
        answer = self.interfere(request) or self.sign_in(request) or self.api(request)
        self.exchanges.append((request, answer))
        return answer

    def asked(self, part):
        return [request for request in self.requests if part in request.target]

    def scopes_of(self, request):
        return self.access_tokens.get(request.headers.get("authorization", "").removeprefix("Bearer "))

    def grant(self, scopes):
        token = f"refresh-{secrets.token_hex(8)}"
        self.refresh_tokens[token] = scopes
        return token

    def revoke(self):
        self.refresh_tokens.clear()
        self.access_tokens.clear()

    def authorize(self, query):
        if query["client_id"] != self.client_id or urlsplit(query["redirect_uri"]).hostname != self.redirect_host:
            return 400, "The redirect does not belong to this client."
        if query["response_type"] != "code" or query.get("code_challenge_method") != "S256":
            return 400, "A code with PKCE is required."
        code = secrets.token_hex(8)
        self.codes[code] = query
        answer = self.denial if self.denies else {"code": code}
        return 302, "", {"location": f"{query['redirect_uri']}/?{urlencode(answer | {'state': query['state']})}"}

    def token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        if (form.get("client_id"), form.get("client_secret")) != (self.client_id, self.client_secret):
            return self.unknown_client()
        if form["grant_type"] == "refresh_token" and form["refresh_token"] in self.refresh_tokens:
            return self.issue(self.refresh_tokens[form["refresh_token"]], None)
        if form["grant_type"] == "authorization_code" and (asked := self.codes.pop(form["code"], None)):
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
            if (proof.decode(), form["redirect_uri"]) == (asked["code_challenge"], asked["redirect_uri"]):
                return self.issue(set(asked["scope"].split()) - self.withheld, asked)
        return refusal("invalid_grant")

    def issue(self, scopes, consent):
        token = f"access-{secrets.token_hex(8)}"
        self.access_tokens[token] = scopes
        return 200, {"access_token": token, "token_type": "Bearer", "expires_in": 3599, **self.extras(scopes, consent)}


def browse(url):
    """Follows redirects between this machine's ports, and gives the last status."""
    parts = urlsplit(url)
    assert parts.hostname in ("127.0.0.1", "localhost")
    connection = HTTPConnection("127.0.0.1", parts.port, timeout=10)
    connection.request("GET", f"{parts.path or '/'}?{parts.query}")
    response = connection.getresponse()
    response.read()
    connection.close()
    return browse(response.headers["location"]) if response.status == 302 else response.status


def dialogue(told, browser=browse):
    return Dialogue(tell=told.append, ask_secret=None, open_browser=browser)
