"""Settings, TLS, logins, and servers that misbehave."""

import socket
from contextlib import closing

import pytest
import trustme
from pydantic import ValidationError

from adapters.sources.contract import MemoryCredential, Outcome, SourceError
from adapters.sources.imap import ImapSettings
from adapters.sources.mail.store import MaildirSource
from tests.sources.dovecot import HOST, PASSWORD
from tests.sources.imap_stores import imap_fixture, wire_fixture  # noqa: F401
from tests.sources.mail_stores import MONDAY, make_maildir
from tests.sources.scripted_imap import Scripted
from tests.sources.stores import Reader, open_source


def failure_of(store, **visit):
    with pytest.raises(SourceError) as raised:
        Reader(store).read(open_source(store, **visit))
    error = raised.value
    assert not any(secret in error.cause + error.fix for secret in ("@", "quokka"))
    return error


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"user": "Sam@GMail.com"}, ("imap.gmail.com", 993, "tls")),
        ({"user": "sam@me.com"}, ("imap.mail.me.com", 993, "tls")),
        ({"user": "sam@rivera.example", "preset": "Fastmail"}, ("imap.fastmail.com", 993, "tls")),
        ({"user": "sam", "host": "Mail.Rivera.example", "port": "143"}, ("mail.rivera.example", 143, "starttls")),
        ({"user": "sam", "host": "localhost", "security": "plain"}, ("127.0.0.1", 143, "plain")),
    ],
)
def test_the_server_follows_from_the_settings(settings, expected):
    read = ImapSettings(**settings)
    assert (read.server, read.server_port, read.protection) == expected


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"user": "sam@rivera.example"}, "`host` is missing"),
        ({"user": "sam@hotmail.co.uk"}, "outlook-mail"),
        ({"user": "sam@rivera.example", "host": "outlook.office365.com"}, "outlook-mail"),
        ({"user": "sam", "host": "127.0.0.1.rivera.example", "security": "plain"}, "would expose"),
        ({"user": "sam@gmail.com", "security": "plain"}, "would expose"),
        ({"user": "sam", "host": "mail.rivera.example:993"}, "port="),
        ({"user": "sam\r\nx LOGOUT", "host": "mail.rivera.example"}, "login name"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, told):
    with pytest.raises(ValidationError, match=told):
        ImapSettings(**settings)


@pytest.mark.parametrize("security", ["starttls", "plain"])
def test_the_plain_port_is_upgraded_unless_asked_otherwise(imap, wire, security):
    imap.add("Hello", at=MONDAY)
    imap.settings |= {"port": imap.account.server.port, "security": security}
    assert Reader(imap).texts() == ["Hello"] and ("STARTTLS" in wire.commands) == (security == "starttls")


@pytest.mark.parametrize("security", ["tls", "starttls"])
@pytest.mark.parametrize("flaw", ["no authority", "another authority", "another name"])
def test_no_password_goes_to_a_server_that_is_not_verified(imap, wire, monkeypatch, security, flaw):
    if security == "starttls":
        imap.settings |= {"port": imap.account.server.port, "security": security}
    if flaw == "another authority":
        trustme.CA().cert_pem.write_to_path(imap.ca_file)
    elif flaw == "another name":
        look_up = socket.getaddrinfo
        monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: look_up(HOST, *rest))
        imap.settings["host"] = "mail.rivera.example"
    else:
        del imap.settings["ca_file"]
    wire.clear()
    error = failure_of(imap)
    assert "certificate" in error.cause and "ca_file=" in error.fix and wire.logins == 0


def test_certifis_bundle_is_trusted_beside_the_systems(imap, monkeypatch):
    monkeypatch.setattr("certifi.where", lambda: str(imap.ca_file))
    del imap.settings["ca_file"]
    assert Reader(imap).read() == []


def test_tls_to_the_plain_port_suggests_starttls(imap):
    imap.settings["port"] = imap.account.server.port
    assert "security=starttls" in failure_of(imap).fix


def test_a_ca_file_without_a_certificate_is_found_before_a_missing_password(imap):
    imap.ca_file.write_text("not a certificate")
    assert failure_of(imap, credential=MemoryCredential()).outcome == Outcome.TOOL_ABSENT


@pytest.mark.parametrize(("password", "logins"), [(None, 0), ("quokka", 2)])
def test_a_missing_or_twice_refused_password_has_its_fix(imap, wire, password, logins):
    imap.settings["preset"] = "gmail"
    wire.clear()
    error = failure_of(imap, credential=MemoryCredential(password))
    assert (error.outcome, wire.logins) == (Outcome.AUTH_FAILED, logins)
    assert "`pulse source login test`" in error.fix and "app password" in error.fix


@pytest.mark.parametrize(
    ("command", "answer", "outcome"),
    [
        ("LOGIN", "TAG NO [UNAVAILABLE] Maximum number of connections for sam@x", Outcome.RATE_LIMITED),
        ("LOGIN", "TAG NO [ALERT] Too many simultaneous connections. (Failure)", Outcome.RATE_LIMITED),
        ("LOGIN", "TAG NO Temporary failure for quokka", Outcome.PROVIDER_FAILED),
        ("LOGIN", "* BYE Shutting down", Outcome.PROVIDER_FAILED),
        ("LOGIN", None, Outcome.PROVIDER_FAILED),
        ("SEARCH", "TAG NO [LIMIT] Slow down", Outcome.RATE_LIMITED),
        ("FETCH", "TAG NO [THROTTLED] Slow down", Outcome.RATE_LIMITED),
        ("FETCH", "* BYE Account exceeded command or bandwidth limits", Outcome.RATE_LIMITED),
        ("FETCH", "* BYE Shutting down", Outcome.PROVIDER_FAILED),
        ("EXAMINE", "TAG NO Mailbox is gone", Outcome.PROVIDER_FAILED),
    ],
)
def test_a_busy_or_broken_server_is_neither_a_wrong_password_nor_a_quiet_day(command, answer, outcome):
    with closing(Scripted((command, answer))) as server:
        assert failure_of(server).outcome == outcome
        assert Reader(server).texts() == ["1", "2", "3"]


def test_a_greeting_can_throttle():
    with closing(Scripted(greeting="* BYE Too many connections")) as server:
        assert failure_of(server).outcome == Outcome.RATE_LIMITED


def test_a_silent_server_is_given_up():
    with closing(Scripted(("LIST", ""))) as server:
        assert "did not answer in time" in failure_of(server, timeout=0.2).cause


def test_one_refused_login_is_not_believed():
    with closing(Scripted(("LOGIN", "TAG NO [AUTHENTICATIONFAILED] Invalid credentials"))) as server:
        assert Reader(server).texts() == ["1", "2", "3"]


def test_microsofts_refusal_points_to_its_own_kind():
    with closing(Scripted(*[("LOGIN", "TAG NO LOGIN failed.")] * 2)) as server:
        assert "outlook-mail" in failure_of(server).fix


def test_a_server_that_takes_no_password_gets_none(wire):
    with closing(Scripted(*[("CAPABILITY", "* CAPABILITY IMAP4rev1 LOGINDISABLED\r\nTAG OK done")] * 2)) as server:
        assert "security=starttls" in failure_of(server).fix and wire.logins == 0


def test_a_server_without_starttls_gets_no_password(wire):
    with closing(Scripted()) as server:
        server.settings["security"] = "starttls"
        assert "does not offer STARTTLS" in failure_of(server).cause and wire.logins == 0


def test_a_password_that_login_cannot_carry_is_not_sent(wire):
    with closing(Scripted()) as server:
        assert "ASCII" in failure_of(server, credential=MemoryCredential(PASSWORD)).cause and wire.logins == 0


def test_a_mail_that_the_server_refuses_costs_no_neighbour():
    with closing(Scripted(damaged="2")) as server:
        reader = Reader(server)
        assert (reader.texts(), [item.cause for item in reader.set_aside]) == (
            ["1", "3"],
            ["the server would not give it"],
        )


def test_maildirs_are_discovered_once_each_in_the_usual_places(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MAILDIR", str(make_maildir(tmp_path / "post")))
    make_maildir(tmp_path / ".mail/work/INBOX")
    (tmp_path / "Maildir").symlink_to(tmp_path / "post")
    (tmp_path / "Mail/notes").mkdir(parents=True)
    (tmp_path / ".maildir").write_text("a file")
    assert MaildirSource.discover() == [{"path": str(tmp_path / name)} for name in ("post", ".mail")]
