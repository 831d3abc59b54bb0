import gzip
import logging
import ssl
from types import SimpleNamespace

import pytest
import trustme
from freezegun import freeze_time

from adapters.sources import web as http
from adapters.sources.contract import Outcome, SourceError
from adapters.sources.web import Web, rate_limited
from tests.sources.fake_http import HANG, HANG_UP, FakeHttp

OK = (200, "fine")


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(http, "FIRST_PAUSE", 0)


@pytest.fixture
def server():
    with FakeHttp(lambda request: OK) as server:
        yield server


@pytest.fixture
def stranger():
    with FakeHttp(lambda request: OK) as server:
        yield server


def web(server, timeout=20, **options):
    visit = SimpleNamespace(source_name="work", timeout=timeout)
    return Web(visit, "Acme", server.url, **{"authorization": lambda: "Bearer zebra", **options})


def get(server, *script, url="/zebra?key=zebra", expect=(), **options):
    server.script = list(script)
    with web(server, **options) as client:
        return client.get(url, expect=expect)


def failure(server, *script, **options):
    with pytest.raises(SourceError) as raised:
        get(server, *script, **options)
    assert "zebra" not in raised.value.cause + raised.value.fix
    return raised.value


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE", "PROPPATCH"])
def test_a_writing_request_is_never_sent(server, method):
    with web(server) as client, pytest.raises(ValueError, match="only reads"):
        client.request(method, "/")
    assert server.requests == []


def test_a_redirect_at_home_keeps_method_body_and_credential(server):
    server.script = [(301, "", {"location": "/dav/"})]
    with web(server) as client:
        assert client.request("PROPFIND", "/", body=b"<x/>").url == f"{server.url}/dav/"
    last = server.requests[-1]
    assert (last.method, last.body, last.headers["authorization"]) == ("PROPFIND", b"<x/>", "Bearer zebra")


def test_the_credential_goes_only_to_trusted_origins(server, stranger):
    away = (302, "", {"location": f"{stranger.url}/zebra"})
    assert stranger.url in failure(server, away).cause and stranger.url in failure(server, url=stranger.url).cause
    assert stranger.requests == []
    get(server, away, authorization=None)
    get(server, away, trusted=[stranger.url])
    assert [request.headers["authorization"] for request in stranger.requests] == [None, "Bearer zebra"]


def test_plain_http_carries_no_credential_off_this_machine(server, monkeypatch):
    monkeypatch.setattr(http, "THIS_HOST", ())
    assert "without encryption" in failure(server).cause and server.requests == []


def test_a_certificate_is_verified_and_encryption_is_never_dropped(server, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with FakeHttp(lambda request: OK, tls=context) as secure:
        assert "certificate" in failure(secure).cause and secure.requests == []
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert get(secure).content == b"fine"
        assert "without encryption" in failure(secure, (302, "", {"location": server.url}), authorization=None).cause


def test_passing_failures_are_retried_a_few_times(server):
    assert get(server, HANG_UP, (503, "")).content == b"fine"
    assert failure(server, *[(502, "zebra")] * 3).outcome == Outcome.PROVIDER_FAILED
    assert "404" in failure(server, (404, "zebra")).cause and len(server.requests) == 7


def test_a_refusal_is_confirmed_with_a_renewed_token(server):
    tokens = ["old", "new"]
    get(server, (401, ""), authorization=lambda: tokens[0], renew=lambda: tokens.pop(0))
    assert [request.headers["authorization"] for request in server.requests] == ["old", "new"]
    error = failure(server, (401, "zebra"), (401, "zebra"))
    assert (error.outcome, error.fix) == (Outcome.AUTH_FAILED, "Run `pulse source login work`.")


def test_a_short_wait_is_sat_out_and_a_long_one_handed_on(server):
    assert get(server, (429, "", {"retry-after": "0.01"})).content == b"fine"
    error = failure(server, (429, "", {"retry-after": "120.5"}))
    assert (error.outcome, error.retry_after) == (Outcome.RATE_LIMITED, 120.5)
    with freeze_time("2026-03-02 09:00:00"):
        assert failure(server, (429, "", {"retry-after": "Mon, 02 Mar 2026 11:00:00 GMT"})).retry_after == 7200
    assert failure(server, (429, "", {"retry-after": "nan"})).retry_after is None


def test_a_source_gives_statuses_its_own_meaning(server):
    assert get(server, (410, ""), expect=(410,)).status == 410
    error = failure(server, (403, ""), expect=(403,), classify=lambda reply: rate_limited("Acme", 900))
    assert (error.outcome, len(server.requests)) == (Outcome.RATE_LIMITED, 2)


def test_time_size_and_redirects_are_bounded(server, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1000)
    assert "at once" in failure(server, (200, gzip.compress(bytes(1001)), {"content-encoding": "gzip"})).cause
    assert "without end" in failure(server, *[(302, "", {"location": "/zebra"})] * 10).cause
    assert "in time" in failure(server, HANG, timeout=0.2).cause


def test_no_secret_reaches_a_log_or_an_error(server, caplog):
    with caplog.at_level(logging.INFO):
        get(server)
    assert "zebra" not in caplog.text
    assert failure(server, authorization=lambda: "zebra\nzebra").outcome == Outcome.AUTH_FAILED
