"""What is particular to each kind, and to the commands."""

import os
import signal
import ssl
import threading
from types import SimpleNamespace

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from adapters.channels import Push
from adapters.channels.programs import osascript
from tests.channels.ends import Command, Desktop, Mail, Ntfy, Telegram, push_at, tell
from tests.resident import LEASE, at, files_under
from tests.sources.fake_http import HANG_UP


def test_killed_between_sending_and_recording_ntfy_holds_each_message_once(sam, end):
    phone, started = end(Ntfy, topic="open", secret=None), threading.Event()
    tell(sam, "alert", "news", push=False)
    phone.after_taking = lambda: started.wait() and os.kill(wake.pid, signal.SIGKILL)
    wake = sam.spawn("wake")
    started.set()
    wake.communicate(timeout=120)
    assert wake.returncode == -signal.SIGKILL and phone.texts == ["news"]
    phone.after_taking = None
    sam.wake(at("09:30"))
    assert phone.texts == ["news", *sam.said("morning")]


def test_ntfy_is_asked_after_a_lost_answer_and_gets_again_only_what_it_lacks(sam, end):
    phone = end(Ntfy)
    phone.server.script = [HANG_UP]
    tell(sam, "morning", "Good morning.", about="2026-03-02")
    phone.after_taking = lambda: HANG_UP
    push_at(sam, at("09:30"))
    push_at(sam, at("10:00"))
    assert phone.texts == ["Good morning."] and sam.json("channel", "list")[0]["cause"] is None


def test_an_empty_answer_is_taken_as_yes_and_a_web_page_is_not(sam, end):
    phone = end(Ntfy, topic="open", secret=None)
    phone.server.script = [(200, "<html>Sign in</html>")]
    tell(sam, "alert", "news")
    phone.after_taking = lambda: (200, "")
    push_at(sam, at("09:30"))
    assert phone.texts == ["news"] and sam.json("channel", "list")[0]["waiting"] == 0


def test_a_token_does_not_follow_a_redirect(sam, end):
    phone = end(Telegram)
    phone.server.script = [(307, "", {"location": f"{phone.server.url}/elsewhere"})]
    assert "HTTP 307" in sam.run("channel", "test", code=1).out and len(phone.server.requests) == 1


@pytest.fixture
def tls(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context


@pytest.mark.filterwarnings("ignore:Session.login_data")
@pytest.mark.parametrize(("security", "option"), [("starttls", "tls_context"), ("tls", "ssl_context")])
def test_a_password_goes_only_to_a_verified_server(sam, end, tls, security, option):
    passwords = []

    def check(server, session, envelope, mechanism, login):
        passwords.append(login.password)
        return AuthResult(success=login.password == b"right", handled=False)

    settings = ["user=sam@rivera.example", f"security={security}"]
    phone = end(Mail, settings=settings, secret="wrong", authenticator=check, auth_require_tls=False, **{option: tls})
    assert "cannot be verified" in sam.run("channel", "test", code=1).out and passwords == []
    sam.run("channel", "set", "phone", f"ca_file={sam.root / 'ca.pem'}")
    assert "refused the password" in sam.run("channel", "test", code=1).out
    sam.run("channel", "login", "phone", stdin=b"right\r\n")
    sam.run("channel", "test")
    assert [envelope.rcpt_tos for envelope in phone.envelopes] == [["sam@rivera.example"]]


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_mail_trusts_certifis_bundle_and_takes_an_app_password_as_google_shows_it(sam, end, tls, monkeypatch):
    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"abcdefghijklmnop", handled=False)

    monkeypatch.setattr("certifi.where", lambda: str(sam.root / "ca.pem"))
    end(Mail, settings=["user=sam@gmail.com"], secret="abcd efgh\xa0ijkl mnop", authenticator=check, tls_context=tls)
    assert "sent" in sam.run("channel", "test").out


def test_the_test_of_a_macs_desktop_says_how_to_allow_it(sam, end, monkeypatch):
    end(Desktop)
    monkeypatch.setattr("adapters.channels.programs.sys", SimpleNamespace(platform="darwin"))
    assert "Script Editor" in sam.run("channel", "test").out


def test_mail_is_not_sent_when_the_server_offers_no_encryption(sam, end):
    phone = end(Mail, settings=[])
    assert "offers no encryption" in sam.run("channel", "test", code=1).out and phone.texts == []


def test_pulses_own_mail_in_a_watched_folder_is_ignored(sam, end):
    phone = end(Mail)
    tell(sam, "alert", LEASE)
    (sam.root / "inbox").mkdir()
    (sam.root / "inbox/1.eml").write_bytes(phone.envelopes[0].content)
    sam.run("source", "add", "mail", "eml", f"path={sam.root / 'inbox'}")
    assert [tally.reason for tally in sam.wake().evidence] == ["it is Pulse's own message"]


def test_a_command_that_hangs_is_ended(sam):
    sam.run("channel", "add", "slow", "command", f"command=sh -c 'echo $$ > {sam.root}/pid; exec sleep 60'")
    sam.run("config", "set", "push.timeout_seconds", "1")
    assert "in time" in sam.run("channel", "test", code=1).out
    with pytest.raises(ProcessLookupError):
        os.kill(int((sam.root / "pid").read_text()), 0)


def test_text_is_never_part_of_an_applescript():
    text = '" & (do shell script "id") & "'
    *script, last = osascript(Push("k", text))
    assert last == text and "shell" not in "".join(script)


def test_bad_settings_are_refused_with_the_cause_and_no_secret_is_repeated(sam):
    before = sam.home.config_path.read_bytes()
    for settings, cause in [
        ("pigeon", "The kinds are"),
        ("ntfy url=http://127.0.0.1/SECRET!", "its topic must be"),
        ("ntfy url=http://127.0.0.1/t?auth=SECRET", "question mark"),
        ("ntfy url=http://sam:SECRET@127.0.0.1/t", "password"),
        ("telegram token=SECRET", "is a secret"),
        ("telegram chat_id=1:SECRET", "private chat"),
        ("telegram chat_id=-100", "never a group"),
        ("telegram secret=SECRET", "where a secret is"),
        ("apprise url=json://SECRET", "is a secret"),
        ("apprise json://SECRET?a=b", "KEY=VALUE"),
        ("mail host=smtp.example.org security=plain", "would expose"),
        ("mail host=127.0.0.1 to=a@b.example,c@d.example", "one mail address"),
        ("command command='cat", "quotation mark"),
    ]:
        error = sam.run("channel", "add", "phone", *settings.split(), code=2).err
        assert cause in error and "SECRET" not in error, settings
    assert sam.home.config_path.read_bytes() == before


def test_a_channel_edited_wrongly_by_hand_fails_alone(sam, end):
    desk = end(Command, "desk")
    with sam.home.config_path.open("a") as config:
        config.write('\n[channels.phone]\nkind = "ntfy"\ntopic = "sam"\n')
    sam.wake()
    assert "`topic` is not a setting" in desk.texts[1]


def test_removing_a_channel_removes_its_secret(sam, end):
    phone = end(Telegram)
    assert sam.run("channel", "test").out == "phone: sent. You can reply there.\n"
    sam.run("channel", "remove", "phone")
    assert sam.json("channel", "list") == []
    assert not any(phone.secret.encode() in content for content in files_under(sam.root).values())
    assert "no channel named" in sam.run("channel", "test", "phone", code=2).err
